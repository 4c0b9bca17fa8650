"""What each block of a file must learn from the one before it, such as its first line's number."""

import mmap
import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Relay(Generic[T]):
    """A value that workers hand on in turn. Turn 0 takes it first, and the others wait for it."""

    def __init__(self, value: T, most_bytes: int = mmap.PAGESIZE) -> None:
        self._value, self._most_bytes = value, most_bytes
        self._memory: mmap.mmap | None = None
        self._ready: list[Any] = []  # a semaphore for each turn that can be under way
        self._is_abandoned = False

    def share(self, turns: int, semaphore: Callable[[int], Any]) -> None:
        """Before workers start. A fork shares the memory, of which only the used pages are real."""
        self._memory = mmap.mmap(-1, self._most_bytes)
        self._ready = [semaphore(0) for _ in range(turns)]
        self.hand_on(-1, self._value)

    def take(self, turn: int) -> T:
        if self._memory is None:
            return self._value
        self._ready[turn % len(self._ready)].acquire()
        if self._is_abandoned:
            raise CancelledError
        return pickle.loads(self._memory)

    def hand_on(self, turn: int, value: T) -> None:
        if self._memory is None:
            self._value = value
        else:
            packed = pickle.dumps(value)
            self._memory[: len(packed)] = packed
            self._ready[(turn + 1) % len(self._ready)].release()

    def abandon(self) -> None:
        """A turn has failed, or will never be taken, so the later threads must stop waiting."""
        self._is_abandoned = True
        for each in self._ready:
            each.release()
