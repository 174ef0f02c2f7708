"""Independent tasks, run on this machine's cores or on a Dask cluster through one door."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from causalnb.core.progress import Watcher, check_stop, tracked, watched_by

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.1


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    label: str,
    *,
    total: int | None = None,
    client: Any = None,
) -> list[Outcome]:
    """`function(task)` for every task, in order, with progress.

    Tasks are drawn only a little ahead of the workers, so a generator keeps few of them in memory.
    For a Dask `client`, each task carries its own slice of the data and its own seed.
    """
    if total is None and isinstance(tasks, Sized):
        total = len(tasks)
    outcomes = _on_threads(function, tasks) if client is None else _on_cluster(function, tasks, client)
    with closing(outcomes):  # type: ignore[type-var]
        return list(tracked(outcomes, label, total))


@cache
def core_count() -> int:
    """The cores that this process may use, a container's quota included."""
    from joblib import cpu_count

    return int(cpu_count())


def _on_threads(function: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
    # Threads suffice: the kernels release the GIL. numba's own pool is not safe to enter from two widgets.
    watcher = Watcher()

    def run(task: Task) -> Outcome:
        with watched_by(watcher):
            return function(task)

    pool = ThreadPoolExecutor(core_count())
    try:
        with _single_threaded_blas():
            yield from _in_order(lambda task: pool.submit(run, task), tasks, 2 * core_count())
    finally:
        watcher.stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _on_cluster(function: Callable[[Task], Outcome], tasks: Iterable[Task], client: Any) -> Iterator[Outcome]:
    ahead = 2 * max(1, sum(client.nthreads().values()))
    with client.get_executor(pure=False) as executor:
        yield from _in_order(lambda task: executor.submit(function, task), tasks, ahead)


def _in_order(submit: Callable[[Task], Any], tasks: Iterable[Task], ahead: int) -> Iterator[Any]:
    running: deque[Any] = deque()
    try:
        for task in tasks:
            running.append(submit(task))
            if len(running) >= ahead:
                yield _outcome(running[0])
                running.popleft()
        while running:
            yield _outcome(running[0])
            running.popleft()
    finally:
        for future in running:
            future.cancel()


def _outcome(future: Any) -> Any:
    while not wait([future], POLL_SECONDS).done:
        check_stop()
    return future.result()


_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _single_threaded_blas() -> Iterator[None]:
    """The tasks already fill the cores. The limit is process-wide, so the last one out lifts it."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
