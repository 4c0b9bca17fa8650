"""The `linreg` process, from start to exit."""

import os
import sys
from contextlib import suppress


def run() -> None:
    try:
        from linreg_cli.cli import process

        process.prepare()
        from linreg_cli.cli.main import main

        code = main(sys.argv[1:])
    except KeyboardInterrupt:
        code = 130
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(code)  # tearing down pandas takes a tenth of a small fit, and all files are closed


if __name__ == "__main__":
    run()
