import contextvars
import threading

import pytest

from causalnb import DataError
from causalnb.core.progress import check_stop, tracked
from causalnb.core.tasks import run_tasks
from causalnb.widgets.kit.job import Job

PATIENCE = 30


class Endless:
    """Work that ends only when it is stopped."""

    def __init__(self):
        self.started = threading.Event()

    def __call__(self, _task=None):
        while True:
            self.started.set()
            check_stop()
            threading.Event().wait(0.005)


def running(work, **options):
    job = Job()
    job.run(work, **options)
    assert work.started.wait(PATIENCE)
    return job


def test_work_runs_off_the_callers_thread_but_in_its_context():
    cell, seen, job = contextvars.ContextVar("cell"), [], Job()
    cell.set("third")
    job.run(lambda: (cell.get(), threading.current_thread() is threading.main_thread()), seen.append)
    job.wait(PATIENCE)
    assert seen == [("third", False)]
    assert not job.busy


def test_stop_ends_the_work_and_leaves_the_job_usable():
    seen = []
    job = running(Endless(), then=seen.append, stopped=lambda: seen.append("stopped"))
    assert job.busy
    job.stop_button.click()
    job.wait(PATIENCE)
    assert job.status.value == "Stopped."
    job.run(lambda: 42, seen.append)
    job.wait(PATIENCE)
    assert seen == ["stopped", 42]
    assert job.status.value == ""


def test_stop_reaches_tasks_on_other_threads():
    work, job = Endless(), Job()
    job.run(lambda: run_tasks(work, range(4), "Tasks"))
    assert work.started.wait(PATIENCE)
    job.stop()
    job.wait(PATIENCE)
    assert job.status.value == "Stopped."


@pytest.mark.parametrize(("interrupt", "shown"), [(True, [999]), (False, ["first", 999])])
def test_a_thousand_requests_queue_nothing_and_the_latest_wins(interrupt, shown):
    started, release, ran, seen, job = threading.Event(), threading.Event(), [], [], Job()
    job.run(lambda: (started.set(), release.wait(PATIENCE), "first")[-1], seen.append)
    assert started.wait(PATIENCE)
    threads = set(threading.enumerate())
    for number in range(1000):
        job.run(lambda n=number: ran.append(n) or n, seen.append, interrupt=interrupt)
    assert set(threading.enumerate()) <= threads
    release.set()
    job.wait(PATIENCE)
    assert (ran, seen) == ([999], shown)


def test_two_jobs_compute_at_once_and_stop_apart():
    first, second = running(Endless()), running(Endless())
    first.stop()
    first.wait(PATIENCE)
    with pytest.raises(TimeoutError):
        second.wait(0.1)
    second.stop()
    second.wait(PATIENCE)


def test_progress_shows_the_label_as_text(monkeypatch):
    monkeypatch.setattr("causalnb.widgets.kit.job.SECONDS_BETWEEN_REPORTS", -1)
    job, seen = Job(), []
    job.run(lambda: [job.status.value for _ in tracked(range(3), "<b>")], seen.extend)
    job.wait(PATIENCE)
    assert seen[2] == '&lt;b&gt; <progress value="2" max="3"></progress>'


def test_an_error_is_reported_and_raised_by_wait_until_the_next_run():
    def fail():
        raise DataError("No rows.")

    errors = []
    job = Job(errors.append)
    job.run(fail)
    with pytest.raises(DataError, match="No rows"):
        job.wait(PATIENCE)
    assert errors == [job.error]
    job.run(lambda: None)
    job.wait(PATIENCE)


def test_a_failed_request_that_was_replaced_says_nothing():
    def fail_late():
        started.set()
        release.wait(PATIENCE)
        raise DataError("Stale.")

    started, release, errors = threading.Event(), threading.Event(), []
    job = Job(errors.append)
    job.run(fail_late)
    assert started.wait(PATIENCE)
    job.run(lambda: None)
    release.set()
    job.wait(PATIENCE)
    assert errors == []


def test_interrupting_a_cell_that_waits_stops_the_work(monkeypatch):
    def interrupt(_seconds):
        raise KeyboardInterrupt

    job = running(Endless())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job._idle, "wait", interrupt)
        job.wait()
    job.wait(PATIENCE)
    assert job.status.value == "Stopped."
