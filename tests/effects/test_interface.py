"""Graphs in every form, bad input, saving, showing, stopping and Dask."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from benchmarks import effect_plants as plants
from causalnb.core.progress import Stopped, Watcher, watched_by
from causalnb.effects import study

DAY = 1440
XY = ("x", "y")
HOSTILE = "<img src=x onerror=alert(1)> $a$ 温度"


@pytest.fixture(scope="module")
def data():
    return plants.coupled(np.repeat([1, 2], 4 * DAY))


def test_every_form_of_graph_gives_the_same_timeline():
    data, edges, _ = plants.control_loop(np.random.default_rng(0), 2 * DAY)
    expected = cnb.effect_timeline(data, edges).att
    minute = pd.Timedelta("1min")
    for details in ({"lag": 1}, {"delay": 1}, {"delay": minute}, {"lag": 12, "delay": minute}):
        graph = nx.DiGraph([("u", "y"), ("y", "u", details), ("y", "y")])
        for form in (graph, SimpleNamespace(graph=graph.copy), graph.edges(data=True)):
            assert cnb.effect_timeline(data, form).att.equals(expected)
    table = pd.DataFrame({"cause": ["u", "y"], "effect": ["y", "u"], "lag": [np.nan, 1]})
    assert cnb.effect_timeline(data, table).att.equals(expected)


def test_a_discovered_graph_and_descriptions_are_understood():
    fan = cnb.datasets.fan(days=6)
    timeline = cnb.effect_timeline(fan.history, cnb.discover(fan.history), scale="slope")
    assert timeline.att["current", "damper"].median() == pytest.approx(0.8, rel=0.05)
    assert timeline.inspect("Motor current", "Damper position", "2023-01-03").edge == ("current", "damper")
    assert "% per A" in timeline._repr_html_()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"graph": []}, "no edges"),
        ({"graph": XY}, "list of"),
        ({"graph": None}, "list of"),
        ({"graph": nx.Graph([XY])}, "no direction"),
        ({"graph": [("x", "yy")]}, "Did you mean 'y'"),
        ({"graph": [("x", "y", -1)]}, "lag of x → y"),
        ({"graph": [("x", "y", 1), ("x", "y", 2)]}, "two delays"),
        ({"scale": "slop"}, "Did you mean 'slope'"),
        ({"window": "a day"}, "length of time"),
        ({"window": 24}, "with its unit"),
        ({"window": "24"}, "with its unit"),
        ({"window": "1min"}, "too short"),
        ({"window": "30d"}, "less than one window"),
        ({"step": "0h"}, "longer than zero"),
        ({"dead_band": 0.1}, "by tag"),
        ({"dead_band": {"x": -1}}, "dead band of x"),
    ],
)
def test_bad_options_are_explained(data, options, words):
    with pytest.raises(cnb.DataError, match=words):
        cnb.effect_timeline(data, **{"graph": [XY], **options})


@pytest.mark.filterwarnings("error", "ignore:The 'generic' unit")  # pandas 2's own, under numpy 2.5
@pytest.mark.parametrize("window", ["1d", "1D", "24H", "1 day", "24 hours", "1440min", pd.Timedelta(days=1)])
def test_a_day_can_be_typed_in_many_ways(data, window):
    assert cnb.effect_timeline(data[: 2 * DAY], [XY], window, "12h").settings["window"] == "24h"


def test_a_table_without_a_clock_is_told_to_count_rows(data):
    with pytest.raises(cnb.DataError, match="window=1440"):
        cnb.effect_timeline(data.reset_index(drop=True), [XY])


def test_too_many_estimates_are_refused_before_any_work(data):
    stray = pd.concat([data, data[-1:].shift(freq="36500D")])
    with pytest.raises(cnb.DataError, match="over the limit"):
        cnb.effect_timeline(stray, [XY], step="1min")


def test_the_input_is_untouched_and_its_order_does_not_matter(data):
    shuffled = data.sample(frac=1, random_state=0)[["z", "y", "x"]]
    before = shuffled.copy()
    assert cnb.effect_timeline(shuffled, [XY]).att.equals(cnb.effect_timeline(data, [XY]).att)
    assert shuffled.equals(before)


def test_the_answer_does_not_depend_on_how_the_work_is_cut_or_where_it_runs(data, monkeypatch):
    distributed = pytest.importorskip("distributed")
    local = cnb.effect_timeline(data, [XY])
    monkeypatch.setattr(study, "VALUES_PER_TASK", 5e5)
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.Client(processes=False, protocol="tcp", n_workers=2, **loopback) as client:
        spread = cnb.effect_timeline(data, [XY], client=client)
        assert spread.refute(5, client=client).equals(local.refute(5))
    assert np.array_equal(spread.figures, local.figures, equal_nan=True)


def test_stop_ends_the_work(data):
    watcher = Watcher()
    watcher.report = lambda *_: watcher.stop.set()
    with watched_by(watcher), pytest.raises(Stopped):
        cnb.effect_timeline(data, [XY, ("x", "z")])


def test_a_saved_timeline_can_be_refuted_and_extended(data, tmp_path):
    data = data.tz_localize("Asia/Shanghai").set_axis([HOSTILE, 7, ("a", "b")], axis=1)
    timeline = cnb.effect_timeline(data[: 7 * DAY], [(HOSTILE, 7), (HOSTILE, ("a", "b"))])
    verdicts = timeline.refute(5)
    loaded = cnb.load(timeline.save(tmp_path / "timeline.cnb"))
    assert loaded.changes().equals(timeline.changes())
    assert loaded.refutation.equals(verdicts)
    assert loaded.extend(data).att.equals(timeline.extend(data).att)


def test_a_saved_effect_is_the_same(data, tmp_path):
    effect = cnb.estimate_att(data.assign(x=data.x > 60), "x", "y", ["z"])
    loaded = cnb.load(effect.save(tmp_path / "effect.cnb"))
    assert (loaded.verdict, loaded.interval) == (effect.verdict, effect.interval)
    assert loaded.scores.equals(effect.scores)
    assert len(loaded.plot().axes) == 2


@pytest.mark.parametrize("clock", ["zoned", "none"])
def test_figures_show_the_estimates_and_names_stay_text(data, clock):
    data = data.rename(columns={"y": HOSTILE})
    data.iloc[DAY : DAY + 300] = 0
    if clock == "zoned":
        timeline, events = (
            cnb.effect_timeline(data.tz_localize("Asia/Shanghai"), [("x", HOSTILE)]),
            {"2024-03-05": "new"},
        )
    else:
        timeline, events = (
            cnb.effect_timeline(data.reset_index(drop=True), [("x", HOSTILE)], DAY, 60),
            {5000: "new"},
        )
    figure = timeline.plot(events=events)
    assert figure._repr_png_()
    (axes,) = figure.axes
    assert np.array_equal(axes.lines[0].get_ydata(), timeline.att.iloc[:, 0])
    assert {text.get_text() for text in figure.legends[0].texts} >= {"change", "stopped", "your events"}
    assert [axes.get_title() for axes in timeline.plot_refutation().axes][2] == "Placebo: 1 of 1 pass"
    assert "<img" not in timeline._repr_html_()
