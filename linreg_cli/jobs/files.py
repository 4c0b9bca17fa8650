"""Writing files: each appears whole or not at all, and never in place of an input."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from linreg_cli.errors import DataError, UsageError

PathLike = str | os.PathLike[str]
STANDARD_INPUT, STANDARD_OUTPUT = 0, 1


def check_outputs(outputs: Mapping[str, PathLike | None], inputs: Sequence[PathLike]) -> None:
    """Before any work is done. `outputs` has each file under the flag that names it."""
    taken = {_identity(path): f"the input {os.fspath(path)}" for path in inputs if _is_file(path)}
    if _identity(STANDARD_OUTPUT) in taken:  # `>> data.csv` would read its own rows without end
        raise UsageError("Standard output is one of the input files. Send it somewhere else.")
    for flag, path in outputs.items():
        if path is None or _is_device(path):
            continue
        if _identity(path) in taken:
            raise UsageError(
                f"{flag} would write over {taken[_identity(path)]}. Choose another name."
            )
        taken[_identity(path)] = f"the file of {flag}"
        if not Path(path).resolve().parent.is_dir():
            raise DataError(f"Cannot write {path}: its folder does not exist.")
        if Path(path).is_dir():
            raise DataError(f"Cannot write {path}: it is a folder. Name a file in it.")


def _identity(path: PathLike | int) -> object:
    """The same for every name of one file, and for a stream that is redirected to or from it."""
    with suppress(OSError):
        status = os.stat(STANDARD_INPUT if path == "-" else path)
        return status.st_dev, status.st_ino
    return path if isinstance(path, int) else os.path.realpath(path)


def _is_file(path: PathLike) -> bool:
    return os.path.isfile(STANDARD_INPUT if path == "-" else path)


def _is_device(path: PathLike) -> bool:
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return special or os.fspath(path) in ("/dev/stdout", "/dev/stderr")


@contextmanager
def whole_file(path: PathLike) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".linreg-{os.urandom(6).hex()}.tmp")
    try:
        if _is_device(path):  # a pipe or a terminal cannot be replaced
            with open(path, "ab") as file:
                yield file
            return
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(path: PathLike, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)
