"""The same passes on a Dask cluster: a task for each file, and only their totals travel."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import accumulate
from typing import Any

from linreg_cli.errors import ClusterError, UsageError
from linreg_cli.running.passes import Codec, Input, LocalPasses, Progress, T, Work, merge_files
from linreg_cli.running.workers import local_workers
from linreg_cli.version import __version__

CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 20  # how long to wait for a worker to join, or to come back


class ClusterPasses:
    def __init__(
        self, client: Any, inputs: Sequence[Input], count_rows: bool, progress: Progress | None
    ) -> None:
        self._client, self._inputs, self._progress = client, inputs, progress
        self._rows_before = [0] * len(inputs)
        if count_rows:  # folds go by a row's position among all the files
            counts = self._results([(_count_rows, each) for each in inputs])
            self._rows_before = [0, *accumulate(counts)][:-1]

    def reduce(self, codec: Codec, work: Work, start: Callable[[], T]) -> T:
        placed = zip(self._inputs, self._rows_before, strict=True)
        totals = self._results(
            [(_reduce_file, each, before, codec, work, start) for each, before in placed]
        )
        return merge_files(self._learning_from(totals), start)

    def _learning_from(self, results: Iterator[tuple[T, Any]]) -> Iterator[T]:
        for each, (total, learned) in zip(self._inputs, results, strict=True):
            each.source.learn(learned)
            yield total

    def _results(self, calls: list[tuple[Any, ...]]) -> Iterator[Any]:
        """In the files' order. Dask runs a lost worker's tasks again on another."""
        from distributed import KilledWorker

        futures = [self._client.submit(_task(*call), pure=False) for call in calls][::-1]
        try:
            while futures:
                if self._progress:
                    self._progress("Reading on the cluster", len(calls) - len(futures), len(calls))
                worker, version, result = self._wait_for(futures.pop())
                if version != __version__:
                    raise _wrong_worker(worker, version)
                yield result
        except ImportError as error:
            raise ClusterError(
                f"A Dask worker cannot load linreg ({error}). Install it there again, with the "
                "libraries that it needs."
            ) from None
        except (CancelledError, KilledWorker, OSError) as error:
            raise ClusterError(f"The Dask cluster could not finish the work: {error!r}") from None

    def _wait_for(self, future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                try:
                    self._client.wait_for_workers(1, timeout=WORKERLESS_SECONDS)
                except TimeoutError:
                    raise ClusterError(
                        "The Dask cluster has no workers. Start some with: dask worker ADDRESS"
                    ) from None


def _task(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """A call that gives its worker's address, its version of linreg, and any result.

    A nested function travels as code, and the call stays packed until the version is known. So
    the scheduler needs no linreg, and a worker that joins late is checked like any other.
    """
    import cloudpickle

    packed, wanted = cloudpickle.dumps(partial(function, *arguments)), __version__

    def linreg_task() -> Any:
        from distributed import get_worker

        try:
            version = import_module("linreg_cli").__version__  # the worker's, of any age
        except ImportError:
            return get_worker().address, None, None
        result = cloudpickle.loads(packed)() if version == wanted else None
        return get_worker().address, version, result

    return linreg_task


def _wrong_worker(address: str, version: str | None) -> ClusterError:
    has = f"has linreg {version}" if version else "has no linreg"
    return ClusterError(
        f"The Dask worker at {address} {has}. Install linreg {__version__}, the version that "
        "runs here, for every worker, and start them again."
    )


def _reduce_file(
    each: Input, rows_before: int, codec: Codec, work: Work, start: Callable[[], T]
) -> tuple[T, Any]:
    with local_workers(1) as workers:
        total = LocalPasses([each], workers, rows_before=rows_before).reduce(codec, work, start)
    return total, each.source.learned()


def _count_rows(each: Input) -> int:
    with local_workers(1) as workers:
        return sum(each.source.map_blocks(each.request, len, workers.map))


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '--scheduler needs Dask. In a clone of linreg, run: pip install ".[dask]"'
        ) from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report its errors
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise UsageError(f"--scheduler must be like tcp://127.0.0.1:8786: {error}") from None
    except OSError:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Check the address, and that it is running."
        ) from None
    with client:
        yield client
