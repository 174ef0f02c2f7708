"""Stop, interrupts and two engines at once. How long they take is measured by scripts/check_stops.py."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from causalnb.core.kernels import kernel
from causalnb.core.progress import Stopped, Watcher, watched_by

EXPERT = cnb.Expert(required=[("current", "damper")])


@pytest.fixture(scope="module")
def fan():
    return cnb.datasets.fan(12, "2min", start="2023-06-26")


def exported(fan, folder):
    fan.data.to_parquet(folder / "fan.parquet")
    return folder / "fan.parquet"


def timeline(fan):
    return cnb.effect_timeline(fan.data, fan.graph)


CALLS = {
    "read": lambda fan, folder: cnb.read_historian(exported(fan, folder), every="5min").data,
    "var": lambda fan, _: cnb.discover(fan.data, groups=3).votes.edges,
    "direct": lambda fan, _: cnb.discover(fan.data, model="direct", groups=5).votes.edges,
    "compare": lambda fan, _: cnb.compare_models(fan.data, EXPERT, ["ica"], groups=3).table,
    "changes": lambda fan, _: timeline(fan).changes(),
    "refute": lambda fan, _: timeline(fan).refute(4),
    "valve": lambda fan, _: cnb.fit_valve_curve(fan.data, "current", "vib_x", (1, 3)).curve.knot_table(),
    "monitor": lambda fan, _: cnb.FaultMonitor().fit(fan.data[:3000]).score(fan.data).residuals,
    "sliding": lambda fan, _: cnb.sliding_networks(fan.data, "8h").metrics,
    "fleet": lambda fan, _: cnb.analyse_fleet(dict.fromkeys("abc", fan.data), fan.graph).changes(),
}


def task_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("ThreadPoolExecutor")}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("ending", [Stopped, KeyboardInterrupt])
def test_a_call_shows_progress_ends_when_asked_and_then_works_as_before(name, ending, fan, tmp_path):
    steps, others = [], task_threads()
    with watched_by(Watcher(lambda *step: steps.append(step))):
        usual = CALLS[name](fan, tmp_path)
    halfway, seen = len(steps) // 2 or 1, []

    def report(*step):
        seen.append(step)
        if len(seen) == halfway:
            watcher.stop.set() if ending is Stopped else signal.raise_signal(signal.SIGINT)

    with watched_by(watcher := Watcher(report)), pytest.raises(ending):
        CALLS[name](fan, tmp_path)
    assert len(seen) == halfway
    for thread in task_threads() - others:
        thread.join(60)
        assert not thread.is_alive()
    pd.testing.assert_frame_equal(CALLS[name](fan, tmp_path), usual, check_exact=True)


def test_engines_in_two_threads_give_their_usual_answers_while_a_third_is_stopped(fan, tmp_path):
    usual = {name: call(fan, tmp_path) for name, call in CALLS.items()}

    def run(names, folder):
        folder.mkdir()
        return {name: CALLS[name](fan, folder) for name in names}

    def stopped():
        with watched_by(watcher := Watcher(lambda *_: watcher.stop.set())), pytest.raises(Stopped):
            cnb.discover(fan.data, model="direct", groups=1000)

    with ThreadPoolExecutor(3) as pool:
        both = [pool.submit(run, list(CALLS)[::way], tmp_path / str(way)) for way in (1, -1)]
        pool.submit(stopped).result()
    for answers in both:
        for name, answer in answers.result().items():
            pd.testing.assert_frame_equal(answer, usual[name], check_exact=True)


def test_stop_ends_another_librarys_estimator(fan):
    watcher, ended, given_up = Watcher(), threading.Event(), threading.Event()

    class Endless:
        def fit(self, rows):
            watcher.stop.set()
            try:
                while not given_up.wait(0.01):
                    pass
            finally:
                ended.set()

    with watched_by(watcher), pytest.raises(Stopped):
        cnb.discover(fan.data, model=Endless(), groups=1)
    has_ended = ended.wait(30)
    given_up.set()
    assert has_ended


@kernel
def waiting(flags):
    flags[0] = 1
    while flags[1] == 0:
        flags[2 + (random.random() > 0.5)] += 1  # or the compiler would read the flag only once
    return np.empty(2), np.empty(2)


def test_an_interrupt_during_a_kernel_is_an_interrupt():
    flags = np.array([0, 1, 0, 0])
    waiting(flags)
    flags[:] = 0

    def interrupt():
        while not flags[0]:
            threading.Event().wait(0.001)
        signal.raise_signal(signal.SIGINT)
        flags[1] = 1

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        waiting(flags)
