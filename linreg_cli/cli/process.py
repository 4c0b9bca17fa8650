"""Settings for the whole process, which a command may make and a library may not."""

import ctypes
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType

from linreg_cli.files.descriptors import ON_WINDOWS, Descriptor, writer
from linreg_cli.running import forking

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
# Lesser garbage collections to each full one. At the usual 10, many groups cost seconds in those.
FULL_COLLECTION_AFTER = 1000

interrupted = False
_is_prepared = False  # the process is ours, and ends with its command
_kept: list[object] = []


def _interrupt(number: int, _: object) -> None:
    global interrupted
    if interrupted and number != signal.SIGINT:
        return  # a closing terminal hangs up twice, and the second would stop the tidying
    interrupted = True
    raise KeyboardInterrupt


def prepare() -> None:
    global _is_prepared
    _is_prepared = True
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would compete with ours
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # to reuse what numpy frees
    _before_imports()
    # Caught so that drafts are removed; unless they are ignored, as by nohup.
    for name in forking.STOP_SIGNALS:
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    _reopen_streams()
    forking.allow()
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # a larger pipe lets its writer run on while we parse
            fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 1 << 20)
        # glibc hands each block's memory back to the system, to be faulted in again for the next.
        with suppress(AttributeError):
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(M_MMAP_THRESHOLD, 32 << 20)
            mallopt(M_TRIM_THRESHOLD, 256 << 20)
            mallopt(M_ARENA_MAX, 1)  # so that what one thread frees, another can use


def keep_until_exit(value: object) -> None:
    """Freeing the results of many groups, one by one, would take a twentieth of their time."""
    if _is_prepared:
        _kept.append(value)


def _reopen_streams() -> None:
    """Python's own lose bytes when they are unbuffered, or their pipe is non-blocking."""
    for name, number in (("stdout", 1), ("stderr", 2)):
        given = getattr(sys, name)
        stream = given or open(os.devnull, "w")  # noqa: SIM115
        is_console = ON_WINDOWS and stream.isatty()  # which takes text, not bytes
        if given and given is getattr(sys, f"__{name}__") and not is_console:
            stream = io.TextIOWrapper(writer(number), given.encoding, line_buffering=True)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        setattr(sys, name, stream)
    if sys.stdin and sys.stdin is sys.__stdin__ and os.name == "posix":
        reader = io.BufferedReader(Descriptor(0, "rb"))
        sys.stdin = io.TextIOWrapper(reader, "utf-8")


def _before_imports() -> None:
    gc.disable()  # importing pandas would set off dozens of collections, which find nothing
    # pandas loads pyarrow wherever that is installed, at a cost of 50 ms and 25 MB.
    sys.modules.setdefault("pyarrow", None)  # type: ignore[arg-type]


def before_command() -> None:
    """scipy touches all of numpy, and so would load two large parts that no fit uses."""
    if not _is_prepared:
        return
    _load_on_first_use("numpy.f2py")
    _load_on_first_use("numpy.testing")


def load_statistics_later() -> None:
    """Only the last steps of a fit need scipy, so it can load while workers read the first rows."""
    if _is_prepared and (special := _load_on_first_use("scipy.special")):
        forking.while_waiting.append(lambda: special.stdtr)


def _load_on_first_use(name: str) -> ModuleType | None:
    if name in sys.modules or not (spec := find_spec(name)) or not spec.loader:
        return None
    spec.loader = LazyLoader(spec.loader)
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    package, _, child = name.rpartition(".")
    setattr(sys.modules[package], child, module)
    return module


def after_imports() -> None:
    """Once the libraries are loaded. The collector then leaves them alone."""
    if not gc.isenabled():
        if sys.modules.get("pyarrow") is None:
            sys.modules.pop("pyarrow", None)
        gc.freeze()
        gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_AFTER)
        gc.enable()
