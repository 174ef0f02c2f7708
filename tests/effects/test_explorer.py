"""The explorer's Python side. tests/browser drives it with a mouse."""

import threading

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from benchmarks.effect_plants import coupled
from causalnb.core.progress import check_stop
from causalnb.effects.study import Study

DAY = 1440
XY, XZ = ("x", "y"), ("x", "z")


@pytest.fixture
def timeline():
    return cnb.effect_timeline(coupled(np.repeat([1, 2], 4 * DAY)).tz_localize("Asia/Shanghai"), [XY, XZ])


@pytest.fixture
def explorer(timeline):
    explorer = timeline.explore(events={"2024-03-05": "<b>overhaul</b>"})
    yield explorer
    explorer.close()


def test_the_code_repeats_the_options_and_the_selection(timeline, explorer):
    explorer._length.value, explorer._scale.value = pd.Timedelta("12h"), "slope"
    explorer.wait()
    explorer.edges, explorer.span = [XZ], ("2024-03-03", "2024-03-04")
    options, _, in_view = explorer.code.partition("  # in view: ")
    assert eval(options).att.equals(explorer.result.att)
    assert eval(options + in_view).equals(explorer.selection)
    assert explorer.selection.shape == (25, 1)
    assert explorer.selection[XZ].median() == pytest.approx(0.5, abs=0.05)


def test_stop_keeps_the_timeline_and_puts_the_controls_back(timeline, explorer, monkeypatch):
    started = threading.Event()

    def endless(*_):
        started.set()
        while True:
            check_stop()

    monkeypatch.setattr(Study, "estimate", endless)
    explorer._length.value = pd.Timedelta("12h")
    assert started.wait(30)
    explorer.job.stop()
    assert explorer.wait().result is timeline
    assert explorer._length.value == pd.Timedelta("24h")


def test_the_open_window_follows_the_last_picked_link(explorer):
    explorer.open_window("2024-03-07 12:00")
    assert (explorer.window.edge, explorer.window.end.hour) == (XZ, 12)
    explorer.edges = [XY]
    assert explorer.window.edge == XY
    explorer.edges = []
    assert explorer.window is None
    assert explorer.selection.shape[1] == 0
    assert not explorer.error


def test_it_works_without_a_clock_and_on_gaps():
    data = coupled(np.ones(3 * DAY)).reset_index(drop=True).assign(x=5.0)
    explorer = cnb.effect_timeline(data, [XY], DAY, 60).explore()
    explorer.span = (2000.5, 3000.5)
    explorer.open_window(2500.2)
    assert explorer.selection.index[[0, -1]].tolist() == [2039, 2999]
    assert "no estimate (cause did not move)" in explorer.window.verdict
    explorer.close()


def test_a_binary_effect_has_a_viewer():
    data = coupled(np.ones(DAY))
    effect = cnb.estimate_att(data.assign(x=data.x > 60), "x", "y", ["z"])
    viewer = effect.explore()
    assert (viewer.result, viewer.verdict) == (effect, effect.verdict)
    viewer.close()


def test_wrong_arguments_are_explained(timeline):
    with pytest.raises(cnb.DataError, match="result of effect_timeline"):
        cnb.widgets.EffectExplorer(timeline.att)
    with pytest.raises(cnb.DataError, match="not a time"):
        timeline.explore(events={"overhaul": "2024-03-05"})
    with pytest.raises(cnb.DataError, match="no edge 'y → x'"):
        timeline.explore(edges=[("y", "x")])


def test_it_opens_on_links_with_a_strength_and_counts_only_tests_that_ran():
    data = coupled(np.ones(4 * DAY)).assign(still=np.repeat([0.0, 1.0], 2 * DAY))
    explorer = cnb.effect_timeline(data, [("still", "z"), XY, XZ]).explore()
    assert explorer.edges == [XY, XZ]
    explorer._refute()
    assert "of 6 tests passed" in explorer.wait()._refuted.value
    explorer.close()
