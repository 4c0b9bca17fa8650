"""A pool of forked processes. Unlike threads, they never wait for each other's Python code."""

import mmap
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

MAILBOX_BYTES = 16 << 20  # only the pages that are written take memory
PR_SET_PDEATHSIG = 1  # from Linux's prctl.h

allowed = False  # a command may fork; a library may not fork its caller


def allow() -> None:
    global allowed
    allowed = sys.platform == "linux"


def semaphore(value: int) -> Any:
    from multiprocessing import get_context

    return get_context("fork").Semaphore(value)


class ForkedPool:
    """Runs one function, which the workers inherit, on at most `window` items at a time.

    Items and results go by shared memory: a pipe would cost a fifth of the time that parsing does.
    """

    def __init__(self, function: Callable[[Any], Any], workers: int, window: int) -> None:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        self._mailboxes = [mmap.mmap(-1, MAILBOX_BYTES) for _ in range(window)]
        self._turns = count()
        inherited = function, self._mailboxes, os.getpid()
        self._pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, inherited)
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        """The pool's first thread starts a second. If it cannot, Python 3.11 waits for ever."""
        settled, usual_hook = threading.Event(), threading.excepthook
        threading.excepthook = lambda _: settled.set()
        try:
            trial = self._pool.submit(os.getpid)
            trial.add_done_callback(lambda _: settled.set())
            settled.wait()
        except RuntimeError:  # no room for the first
            raise MemoryError from None
        finally:
            threading.excepthook = usual_hook
        if not trial.done() or trial.exception():
            raise MemoryError

    def submit(self, item: Any) -> Future[Any]:
        at = next(self._turns) % len(self._mailboxes)
        mailbox, result = self._mailboxes[at], Future[Any]()

        def collect(done: Future[list[Any]]) -> None:
            try:
                result.set_result(_receive(done.result(), mailbox))
            except BaseException as error:
                result.set_exception(error)

        self._pool.submit(_run, at, _send(item, mailbox)).add_done_callback(collect)
        return result

    def close(self) -> None:
        with suppress(RuntimeError):  # its thread never started
            self._pool.shutdown(cancel_futures=True)
        for mailbox in self._mailboxes:
            mailbox.close()


_function: Callable[[Any], Any]
_mailboxes: list[mmap.mmap]


def _start_worker(function: Callable[[Any], Any], mailboxes: list[mmap.mmap], parent: int) -> None:
    """It leaves signals to its parent, and dies with it."""
    import ctypes

    global _function, _mailboxes
    _function, _mailboxes = function, mailboxes
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def _run(at: int, by_pipe: list[Any]) -> list[Any]:
    return _send(_function(_receive(by_pipe, _mailboxes[at])), _mailboxes[at])


def _send(content: Any, mailbox: mmap.mmap) -> list[Any]:
    """Returns what is left for the pipe: the content, if it is too large."""
    mailbox.seek(0)
    try:
        pickle.dump(content, mailbox, protocol=5)
    except ValueError:
        return [content]
    return []


def _receive(by_pipe: list[Any], mailbox: mmap.mmap) -> Any:
    return by_pipe[0] if by_pipe else pickle.loads(mailbox)
