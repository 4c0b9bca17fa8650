"""An ordered, bounded `map` on threads or processes."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from linreg_cli.reading.relay import Relay
from linreg_cli.running import forking

MOST_DEFAULT_JOBS = 8  # each holds a few blocks in memory
MOST_JOBS = 64
WORTH_A_FORK = 4  # items


class LocalWorkers:
    """Results come in order, so they never depend on the number of workers."""

    def __init__(self, jobs: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = min(jobs, MOST_JOBS) if jobs else min(cores or 1, MOST_DEFAULT_JOBS)
        self.window = self.count + max(2, self.count // 2)  # the most items under way at once

    def map(
        self,
        function: Callable[[Any], Any],
        items: Iterable[Any],
        relays: Sequence[Relay[Any]] = (),
    ) -> Iterator[Any]:
        quiet, items = np.errstate(all="ignore")(function), iter(items)
        firsts = deque(islice(items, 1 if self.count == 1 else WORTH_A_FORK))
        forks, is_alone = forking.allowed and len(firsts) == WORTH_A_FORK, len(firsts) < 2
        items = chain((firsts.popleft() for _ in range(len(firsts))), items)
        if is_alone:
            yield from map(quiet, items)
            return
        for relay in relays:
            relay.share(self.window, forking.semaphore if forks else threading.Semaphore)
        pool: forking.ForkedPool | _Threads
        if forks:
            pool = forking.ForkedPool(quiet, self.count, self.window)
        else:
            pool = _Threads(quiet, self.count, relays)
        with closing(pool):
            yield from self._in_order(pool.submit, items)

    def _in_order(
        self, submit: Callable[[Any], Callable[[], Any]], items: Iterator[Any]
    ) -> Iterator[Any]:
        pending: deque[Callable[[], Any]] = deque()
        for wait in map(submit, items):  # and so no item is kept once it is submitted
            pending.append(wait)
            if len(pending) == self.window:
                yield pending.popleft()()
        yield from (wait() for wait in pending)


class _Threads:
    """As `ForkedPool`. But a thread cannot be killed, so none may be left waiting for a relay."""

    def __init__(
        self, function: Callable[[Any], Any], workers: int, relays: Sequence[Relay[Any]]
    ) -> None:
        self._function, self._relays = function, relays
        self._pool = ThreadPoolExecutor(workers)
        self._latest: Future[Any] | None = None

    def submit(self, item: Any) -> Callable[[], Any]:
        self._latest = self._pool.submit(self._run, item, self._latest)
        return self._latest.result

    def close(self) -> None:
        if self._latest and not self._latest.done():
            self._abandon_relays()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, item: Any, previous: Future[Any] | None) -> Any:
        try:
            return self._function(item)
        except BaseException:
            # Here and not in `close`, which a caller that holds a traceback may never reach.
            if previous:
                previous.exception()  # waits, since the earlier items' results are still wanted
            self._abandon_relays()
            raise

    def _abandon_relays(self) -> None:
        for relay in self._relays:
            relay.abandon()


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def local_workers(jobs: int | None) -> Iterator[LocalWorkers]:
    """BLAS keeps to one thread meanwhile, since its own would compete with ours."""
    usual = {library: library.num_threads for library in _blas_libraries()}
    try:
        for library in usual:
            library.set_num_threads(1)
        yield LocalWorkers(jobs)
    finally:
        for library, threads in usual.items():
            library.set_num_threads(threads)
