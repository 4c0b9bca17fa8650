"""A pool of forked processes. Unlike threads, they never wait for each other's Python code.

The standard library's pools pass every item through a pipe and two more threads. Those take the
workers' cores, and cost a fifth of the time that parsing does.
"""

import ctypes
import mmap
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from typing import Any

from linreg_cli.errors import LinregError

MAILBOX_BYTES = 16 << 20  # only the pages that are written take memory
HUGE_ARRAY_BYTES = 30 << 20  # just under the size that malloc would map apart
PR_SET_PDEATHSIG = 1  # from Linux's prctl.h
PATIENCE = 0.1  # seconds between looks for a killed worker
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")

allowed = False  # a command may fork; a library may not fork its caller
while_waiting: list[Callable[[], object]] = []  # to do once, when workers first have their fill


def allow() -> None:
    global allowed
    allowed = sys.platform == "linux"


def semaphore(value: int) -> Any:
    return _context().Semaphore(value)


def _context() -> Any:
    from multiprocessing import get_context  # a small fit does without it

    return get_context("fork")


class _Mailbox:
    """Shared memory that carries an item to a worker, and then its result back."""

    def __init__(self) -> None:
        self.answered = semaphore(0)
        self._memory = mmap.mmap(-1, MAILBOX_BYTES)
        self._overflow = os.memfd_create("mailbox")  # slower, but it grows

    def put(self, content: Any) -> None:
        try:
            self._memory.seek(0)
            pickle.dump(content, self._memory, protocol=5)
        except ValueError:
            self._memory[0] = 0  # as no pickle starts
            with open(self._overflow, "wb", closefd=False) as overflow:
                overflow.seek(0)
                pickle.dump(content, overflow, protocol=5)

    def get(self) -> Any:
        if self._memory[0]:
            return pickle.loads(self._memory)
        with open(self._overflow, "rb", closefd=False) as overflow:
            overflow.seek(0)
            return pickle.load(overflow)

    def close(self) -> None:
        self._memory.close()
        os.close(self._overflow)


class ForkedPool:
    """Runs one function, which the workers inherit, on at most `window` items at a time."""

    def __init__(self, function: Callable[[Any], Any], workers: int, window: int) -> None:
        self._function, self._count, self._parent = function, workers, os.getpid()
        self._mailboxes = [_Mailbox() for _ in range(window)]
        self._turns = cycle(range(window))
        self._calls, self._caller = os.pipe()  # a byte names the mailbox that has an item
        self._workers: list[Any] = []

    def submit(self, item: Any) -> Callable[[], Any]:
        """Returns a function that waits for the result."""
        at = next(self._turns)
        self._mailboxes[at].put(item)
        os.write(self._caller, bytes([at]))
        return partial(self._result, self._mailboxes[at])

    def _start(self) -> None:
        """Only once the first items are in their mailboxes, or workers would keep copies."""
        with _stop_signals_deferred():
            for _ in range(self._count):
                worker = _context().Process(target=self._serve)
                worker.start()
                self._workers.append(worker)

    def _result(self, mailbox: _Mailbox) -> Any:
        if not self._workers:
            self._start()
        while while_waiting:
            while_waiting.pop()()
        while all(worker.exitcode is None for worker in self._workers):
            if mailbox.answered.acquire(timeout=PATIENCE):
                result, error = mailbox.get()
                if error:
                    raise error
                return result
        raise LinregError(
            "A worker process was killed, perhaps for lack of memory. Try --jobs 1 instead."
        )

    def close(self) -> None:
        """Workers own nothing that needs tidying, so they are simply killed."""
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            worker.join()
        for mailbox in self._mailboxes:
            mailbox.close()
        os.close(self._calls)
        os.close(self._caller)

    def _serve(self) -> None:
        _depend_on(self._parent)
        _prefer_huge_pages()
        while True:
            mailbox = self._mailboxes[os.read(self._calls, 1)[0]]
            try:
                mailbox.put((self._function(mailbox.get()), None))
            except Exception as error:
                error.add_note(traceback.format_exc())  # which would not travel with it
                mailbox.put((None, error))
            mailbox.answered.release()


@contextmanager
def _stop_signals_deferred() -> Iterator[None]:
    """Python runs hooks around a fork, and would print and ignore a Ctrl-C that came in one."""
    received: list[int] = []
    numbers = [signal.Signals[name] for name in STOP_SIGNALS]
    usual = [signal.signal(each, lambda number, _: received.append(number)) for each in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, usual, strict=True):
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def _prefer_huge_pages() -> None:
    """numpy asks for them under a large array, and malloc then reuses that room for all else.

    A new worker is spared thousands of page faults. Room that it never uses takes no memory.
    """
    import numpy as np  # which `--help` does without

    with suppress(MemoryError):
        [np.empty(HUGE_ARRAY_BYTES, np.uint8) for _ in range(2)]


def _depend_on(parent: int) -> None:
    """A worker leaves signals to its parent, and dies with it."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
