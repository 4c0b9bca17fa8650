"""Writing files: each appears whole or not at all, and never in place of an input."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from linreg_cli.errors import DataError, UsageError
from linreg_cli.files.descriptors import STANDARD_INPUT, STANDARD_OUTPUT, named_descriptor, writer

PathLike = str | os.PathLike[str]
WRITE_BITS = 0o222
PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".gif")


def check_report_name(path: PathLike, for_a_picture: str) -> None:
    """HTML under a picture's name would open in no viewer."""
    if os.fspath(path).lower().endswith(PICTURE_SUFFIXES):
        raise UsageError(
            f"The report is an HTML page, so end its name in .html, unlike {os.fspath(path)!r}. "
            f"A browser can print it to PDF. For the pictures alone, use {for_a_picture}."
        )


def check_outputs(outputs: Mapping[str, PathLike | None], inputs: Sequence[PathLike]) -> None:
    """Before any work is done. `outputs` has each file under the flag that names it."""
    taken = {_identity(path): f"the input {os.fspath(path)}" for path in inputs if _is_file(path)}
    if _identity(STANDARD_OUTPUT) in taken:  # `>> data.csv` would read its own rows without end
        raise UsageError("Standard output is one of the input files. Send it somewhere else.")
    for flag, path in outputs.items():
        if path is None:
            continue
        with _writing(path):
            descriptor = named_descriptor(os.fspath(path))
            if (identity := _identity(path if descriptor is None else descriptor)) in taken:
                raise UsageError(f"{flag} would write over {taken[identity]}. Choose another name.")
            if descriptor is not None:
                os.stat(descriptor)  # were it closed, a file of our own might take its number
            elif not _is_device(path):
                taken[identity] = f"the file of {flag}"
                _require_writable(path)


def _require_writable(path: PathLike) -> None:
    if os.path.isdir(path) or not os.path.basename(path):
        raise DataError(f"Cannot write {path}: it is a folder. Name a file in it.")
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise DataError(f"Cannot write {path}: its folder does not exist.")
    # Renaming over a file asks for no permission on it, and root has access to any.
    if os.path.exists(path) and not (
        os.stat(path).st_mode & WRITE_BITS and os.access(path, os.W_OK)
    ):
        raise DataError(f"Cannot write {path}: it is read-only. Choose another name, or remove it.")


def _identity(path: PathLike | int) -> object:
    """The same for every name of one file, and for a stream that is redirected to or from it."""
    with suppress(OSError):
        status = os.stat(STANDARD_INPUT if path == "-" else path)
        if status.st_ino:  # on Windows, pipes and the files of some network drives all have 0
            return status.st_dev, status.st_ino
    return path if isinstance(path, int) else os.path.normcase(os.path.realpath(path))


def _is_file(path: PathLike) -> bool:
    return os.path.isfile(STANDARD_INPUT if path == "-" else path)


def _is_device(path: PathLike) -> bool:
    """A pipe or a terminal, which cannot be replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def whole_file(path: PathLike) -> Iterator[IO[bytes]]:
    with _writing(path):
        descriptor = named_descriptor(os.fspath(path))
        if descriptor is not None or _is_device(path):
            # Opened again, a descriptor of ours would lose its place in its file.
            with writer(descriptor) if isinstance(descriptor, int) else open(path, "ab") as file:
                yield file
            return
        _require_writable(path)
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".linreg-{os.urandom(6).hex()}.tmp")
        try:
            with open(draft, "xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()


def write_file(path: PathLike, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)
