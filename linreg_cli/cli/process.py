"""Settings for the whole process, which a command may make and a library may not."""

import ctypes
import gc
import io
import os
import signal
import sys
from contextlib import suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h

interrupted = False


def _interrupt(*_: object) -> None:
    global interrupted
    interrupted = True
    raise KeyboardInterrupt


def prepare() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads would compete with ours
    gc.disable()  # importing pandas would set off dozens of collections, which find nothing
    signal.signal(signal.SIGTERM, _interrupt)  # so that drafts are removed
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        setattr(sys, name, stream)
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


def resume_collection() -> None:
    """Once the libraries are loaded. The collector then leaves them alone."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
