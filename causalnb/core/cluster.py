"""Tasks on a Dask cluster: a few in flight at a time, stopped on request, and safe from a worker's death."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice
from typing import Any

from causalnb.core.errors import DataError, require
from causalnb.core.progress import POLL_SECONDS, Stopped, Watcher, check_stop, watched_by

Numbered = tuple[int, Any]

TASKS_PER_THREAD = 2
_config_lock = threading.Lock()


def on_cluster(
    function: Callable[[Any], Any], tasks: Iterable[Any], client: Any, if_crashed: Callable[[Any], Any] | None
) -> Generator[Numbered, None, None]:
    """Each task's place and outcome, as they finish. Dask itself reruns the tasks of a worker that dies."""
    if not hasattr(client, "get_executor"):
        raise DataError(
            f"client must be a dask.distributed.Client, not a {type(client).__name__}. "
            "Make one with Client(cluster) or Client(address)."
        )
    executor = client.get_executor(pure=False)
    try:
        suspects: list[Numbered] = []
        for (place, task), future in _finished(executor, function, enumerate(tasks), client):
            if _has_crashed(future):
                suspects.append((place, task))
            else:
                yield place, future.result()
        # Dask blames every task that a dying worker held, so each gets a last try alone.
        for place, task in suspects:
            [(_, future)] = _finished(executor, function, iter([(place, task)]), client)
            yield place, if_crashed(task) if if_crashed and _has_crashed(future) else future.result()
    finally:
        if client.status == "running":
            executor.shutdown(wait=False)  # cancels what is left


def _finished(
    executor: Any, function: Callable[[Any], Any], waiting: Iterator[Numbered], client: Any
) -> Iterator[tuple[Numbered, Future]]:
    running: dict[Future, Numbered] = {}
    while True:
        # Asked each time, since a cluster's workers may arrive late.
        room = TASKS_PER_THREAD * max(1, sum(client.nthreads().values())) - len(running)
        for place, task in islice(waiting, max(room, 0)):
            check_stop()
            running[_submit(executor, partial(function, task))] = place, task
        if not running and room > 0:
            return
        check_stop()
        for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
            if future.cancelled():
                raise ConnectionError("The Dask cluster was closed or restarted before the work was done.")
            yield running.pop(future), future


def _submit(executor: Any, work: Callable[[], Any]) -> Future:
    """A task's rows travel inside it, not scattered, because Dask cannot replace lost scattered data.

    Its warning on large graphs is about data sent again and again. These rows go once, and few at a time.
    """
    unwarned = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with _config_lock, require("dask", "dask").config.set(unwarned):
        return executor.submit(_causalnb_task, work)


def _has_crashed(future: Future) -> bool:
    return isinstance(future.exception(), require("distributed", "dask").KilledWorker)


def _causalnb_task(work: Callable[[], Any]) -> Any:
    """Runs on a worker. The dashboard shows this name."""
    try:
        with watched_by(Watcher(stop=_Cancelled())):
            return work()
    except Stopped:
        return None


class _Cancelled(threading.Event):
    """Set once nobody wants this thread's task: Dask marks a cancelled task, but lets it run on."""

    def __init__(self) -> None:
        super().__init__()
        worker = require("distributed", "dask").get_worker()
        self._task = worker.state.tasks.get(worker.get_current_task())

    def is_set(self) -> bool:
        return self._task is not None and self._task.state == "cancelled"
