"""Results go to standard output; errors, warnings and progress go to standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from linreg_cli.cli.groups import Output
from linreg_cli.cli.process import after_imports
from linreg_cli.errors import DataError
from linreg_cli.render.document import Page
from linreg_cli.wording import printable

if TYPE_CHECKING:
    from linreg_cli.running.passes import Progress

PROGRESS_AFTER_SECONDS = 0.7
LINES_AT_ONCE = 1000


def _say(tag: str, style: str, message: str) -> None:
    from rich.text import Text

    from linreg_cli.render.terminal import console_on

    with suppress(OSError):  # there is nowhere left to report that
        console_on(sys.stderr).print(
            Text.assemble((f"{tag}: ", style), printable(message)), soft_wrap=True
        )


def complain(message: str) -> None:
    _say("Error", "bold red", message)


def remark(quiet: bool, notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
    if not quiet:
        for note in notes:
            _say("Note", "bold", note)
        for warning in warnings:
            _say("Warning", "bold yellow", warning)


def write(content: bytes) -> None:
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write to standard output: {error.strerror}.") from None


def write_text(text: str) -> None:
    """For people, so in the terminal's encoding; data is always UTF-8."""
    write(text.encode(sys.stdout.encoding or "utf-8", "backslashreplace"))


def print_result(
    result: Any,
    output: Output,
    page: Callable[[Any], Page],
    rows: Callable[[Any], Any],
    unseen: Iterable[str] = (),
    unseen_notes: Iterable[str] = (),
) -> None:
    """CSV has no room for notes, or for what else is `unseen`, so they go to standard error."""
    from linreg_cli.render import formats, markdown

    if output.format == "json":
        for piece in formats.json_pieces(result):
            write(piece)
    elif output.format == "csv":
        header, body = rows(result)
        lines = formats.as_csv(header, body, output.verbatim)
        while text := "".join(islice(lines, LINES_AT_ONCE)):
            write(shown_safely(text.encode()))
        remark(output.quiet, [*result.notes, *unseen_notes], unseen)
    elif output.format == "markdown":
        write(markdown.as_markdown(page(result)).encode())
    else:
        from linreg_cli.render import terminal

        write_text(terminal.as_text(page(result), sys.stdout) + "\n")
    remark(output.quiet, warnings=getattr(result, "warnings", ()))


def shown_safely(csv: bytes) -> bytes:
    """Cells stay as typed in a file or a pipe, but no control code may reach a terminal."""
    if not sys.stdout.isatty():
        return csv
    lines = ("\t".join(map(printable, line.split("\t"))) for line in csv.decode().split("\n"))
    return "\n".join(lines).encode()


@contextmanager
def working(quiet: bool) -> Iterator["Progress | None"]:
    """Around a job. Its progress bar appears only on a terminal, once the job has proved slow."""
    after_imports()
    if quiet or not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    bars: list[Any] = []

    def update(doing: str, done: float, total: float | None) -> None:
        if not bars and time.monotonic() - started > PROGRESS_AFTER_SECONDS:
            from rich.progress import Progress

            from linreg_cli.render.terminal import console_on

            bar = Progress(console=console_on(sys.stderr), transient=True, redirect_stdout=False)
            bars.append(stack.enter_context(bar))
        for bar in bars:
            if not bar.tasks or bar.tasks[-1].description != doing:
                for earlier in bar.task_ids:
                    bar.remove_task(earlier)
                bar.add_task(doing, total=total)
            bar.update(bar.task_ids[-1], completed=done)

    with ExitStack() as stack:
        yield update
