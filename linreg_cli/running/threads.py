"""An ordered, bounded `map` on a pool of threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from linreg_cli.reading.source import Mapper

MOST_DEFAULT_JOBS = 8  # each holds a few blocks in memory


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def thread_map(jobs: int | None) -> Iterator[Mapper]:
    """Results come in order, so they never depend on the number of threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = jobs or min(cores or 1, MOST_DEFAULT_JOBS)
    pool = ThreadPoolExecutor(workers)

    def ordered(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        quiet = np.errstate(all="ignore")(function)
        items = iter(items)
        firsts = deque(islice(items, 2))
        alone = workers == 1 or len(firsts) < 2
        items = chain((firsts.popleft() for _ in range(len(firsts))), items)
        if alone:
            yield from map(quiet, items)
            return
        pending: deque[Future[Any]] = deque()
        for item in items:
            pending.append(pool.submit(quiet, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    try:
        with _blas().limit(limits=1):  # its own threads would compete with ours
            yield ordered
    finally:
        pool.shutdown(cancel_futures=True)
