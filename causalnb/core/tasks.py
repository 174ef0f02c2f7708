"""Independent tasks, run on this machine's cores or on a Dask cluster through one door."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from causalnb.core.progress import POLL_SECONDS, Watcher, check_stop, tracked, watched_by

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_has_one_thread = ContextVar("has_one_thread", default=False)


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    label: str,
    *,
    total: int | None = None,
    client: Any = None,
    threads: int | None = None,
    if_crashed: Callable[[Task], Outcome] | None = None,
) -> list[Outcome]:
    """`function(task)` for every task, in order, with progress.

    Tasks are drawn only a little ahead of the workers, so a generator keeps few of them in memory.
    For a Dask `client`, each task carries its own slice of the data and its own seed, and `if_crashed`
    gives the outcome of a task that kills its workers. Without one, at most `threads` tasks run at once.
    """
    if total is None and isinstance(tasks, Sized):
        total = len(tasks)
    if client is not None:
        from causalnb.core.cluster import on_cluster

        with closing(on_cluster(partial(_in_one_thread, function), tasks, client, if_crashed)) as numbered:
            by_place = dict(tracked(numbered, label, total))
        return [by_place[place] for place in range(len(by_place))]
    if _has_one_thread.get():
        return [function(task) for task in tracked(tasks, label, total)]
    outcomes = _on_threads(function, tasks, min(threads or core_count(), core_count()))
    with closing(outcomes):  # type: ignore[type-var]
        return list(tracked(outcomes, label, total))


def _in_one_thread(function: Callable[[Task], Outcome], task: Task) -> Outcome:
    """Dask fills a worker's cores itself, so the tasks within a task run one after another."""
    token = _has_one_thread.set(True)
    try:
        with single_threaded_blas():
            return function(task)
    finally:
        _has_one_thread.reset(token)


@cache
def core_count() -> int:
    """The cores that this process may use, a container's quota included."""
    from joblib import cpu_count

    return int(cpu_count())


def _on_threads(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int
) -> Iterator[Outcome]:
    # Threads suffice: the kernels release the GIL. numba's own pool is not safe to enter from two widgets.
    watcher = Watcher()

    def run(task: Task) -> Outcome:
        with watched_by(watcher):
            return function(task)

    pool = ThreadPoolExecutor(threads)
    try:
        with single_threaded_blas():
            yield from _in_order(lambda task: pool.submit(run, task), tasks, 2 * threads)
    finally:
        watcher.stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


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
def single_threaded_blas() -> Iterator[None]:
    """The tasks already fill the cores. The limit is process-wide, so the last one out lifts it."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()
