import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _instances as open_widgets

from causalnb.widgets.kit.series import Reducer, min_max
from causalnb.widgets.kit.trend import TimeAxis, Trend


def series(zone=None, start="2024-10-26", rows=5000):
    index = pd.date_range(start, periods=rows, freq="1min", tz=zone)
    return pd.Series(np.sin(np.arange(rows) / 50), index)


@given(rows=st.integers(1, 400_000), seed=st.integers(0, 99))
def test_reduction_keeps_each_spike_where_it_was(rows, seed):
    random = np.random.default_rng(seed)
    x, y = np.arange(rows, dtype=float), random.random(rows)
    spike = random.integers(rows)
    y[spike] = 9
    few_x, few_y = min_max(x, y, 100)
    assert len(few_x) <= 200
    assert (few_y.min(), few_y.max()) == (y.min(), 9)
    assert abs(few_x[few_y.argmax()] - spike) <= rows / 100 + 64


@pytest.mark.parametrize("rows", [300, 30_000, 900_000])
def test_a_line_breaks_at_missing_rows_and_nowhere_else(rows):
    x = np.arange(rows, dtype=float)
    x[rows // 3 :] += rows
    few_x, few_y = min_max(x, np.ones(rows))
    assert few_x[np.isnan(few_y)].tolist() == [rows // 3 - 1]


def test_zooming_in_gives_the_raw_rows():
    x, y = np.arange(100_000.0), np.random.default_rng(0).random(100_000)
    np.testing.assert_array_equal(Reducer(x, y).between(500, 900)[1], y[499:902])


@pytest.mark.parametrize("zone", [None, "Asia/Shanghai", "Europe/Berlin"])
def test_times_are_drawn_on_the_plants_clock_and_come_back_in_its_zone(zone):
    values = series(zone, "2024-06-01")
    axis = TimeAxis(values.index)
    trend, clicked = Trend(axis), []
    trend.plot({"a": values})
    trend.on_brush(axis.zoom)
    trend.on_click(clicked.append)
    assert trend.figure.marks[1].x[0] == np.datetime64("2024-06-01T00:00")
    trend.pointer._handle_custom_msg({"event": "brush", "start": 0, "end": 120 / 4999}, [])
    trend.pointer._handle_custom_msg({"event": "click", "at": 0.5}, [])
    assert axis.span == (values.index[0], values.index[120])
    assert clicked == [values.index[60]]
    np.testing.assert_array_equal(trend.figure.marks[1].y, values[:122])
    trend.pointer._handle_custom_msg({"event": "reset"}, [])
    assert not axis.zoomed


def test_the_repeated_autumn_hour_never_runs_backwards():
    values = series("Europe/Berlin")
    trend = Trend(TimeAxis(values.index))
    trend.plot({"a": values})
    assert (np.diff(trend.figure.marks[1].x).astype(int) >= 0).all()


def test_shading_joins_overlaps_and_is_cut_to_the_view():
    axis = TimeAxis(pd.RangeIndex(10_001))
    trend = Trend(axis)
    trend.shade("Stopped", [(7000, 8000), (1000, 3000), (2000, 2500), (2800, 4000)])
    assert trend.figure.marks[0].x[::2].tolist() == [1000, 4000, 7000, 8000]
    axis.zoom(3500, 5000)
    assert trend.figure.marks[0].x[::2].tolist() == [3500, 4000]
    trend.shade("Stopped", [])
    assert "Stopped" not in trend.legend.value


def test_redrawing_reuses_the_marks():
    values = series()
    trend = Trend(TimeAxis(values.index))
    counts = []
    for turn in range(6):
        trend.plot(dict.fromkeys("ab"[turn % 2 :], values), bands={"b": (values - 1, values + 1)})
        trend.mark("Change", [values.index[turn]])
        counts.append(len(open_widgets))
    assert len(set(counts)) == 1
    assert [len(mark.x) > 0 for mark in trend.figure.marks[:4]] == [True, True, False, False]


def test_an_axis_without_a_clock_says_what_its_numbers_are():
    indexes = [pd.RangeIndex(3), pd.Index([0.0, 0.5]), pd.Index([0.0, 0.5], name="Hours")]
    assert [TimeAxis(index).label for index in indexes] == ["Row", "Time", "Hours"]
