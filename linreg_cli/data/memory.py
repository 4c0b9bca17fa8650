"""Memory that arrays have freed, which glibc would keep for other arrays."""

import ctypes
import sys
from contextlib import suppress


def give_back_free_memory() -> None:
    """Before many Python objects are made, since they get their memory elsewhere."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc has it
            ctypes.CDLL(None).malloc_trim(0)
