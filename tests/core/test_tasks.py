import threading

import pytest

from causalnb.core.progress import Stopped, Watcher, check_stop, watched_by
from causalnb.core.tasks import core_count, run_tasks


def test_outcomes_keep_the_order_of_the_tasks_and_progress_is_reported():
    steps = []
    with watched_by(Watcher(lambda *step: steps.append(step))):
        assert run_tasks(abs, [-3, 2, -1], "Sizing") == [3, 2, 1]
    assert steps == [("Sizing", 0, 3), ("Sizing", 1, 3), ("Sizing", 2, 3)]


def test_stop_ends_running_tasks_and_draws_no_more():
    watcher, drawn, ended = Watcher(), [], threading.Event()

    def endless(task):
        watcher.stop.set()
        try:
            while not ended.wait(0.01):
                check_stop()
        finally:
            ended.set()

    with watched_by(watcher), pytest.raises(Stopped):
        run_tasks(endless, (drawn.append(task) for task in range(10_000)), "Waiting")
    assert ended.wait(30)
    assert len(drawn) <= 2 * core_count()


def test_a_tasks_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_tasks(lambda task: 1 / task, [1, 0, 2], "Dividing")
