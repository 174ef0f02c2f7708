"""Raw data: stops, holes, pinned and flat tags, error codes, clocks."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from benchmarks.effect_plants import coupled

DAY = 1440
XY, XZ = ("x", "y"), ("x", "z")
INSIDE = slice("2024-03-05 00:00", "2024-03-06 23:00")
"""The windows that lie wholly within HOLE."""
HOLE = slice("2024-03-04 00:00", "2024-03-07 00:00")


@pytest.fixture
def data():
    return coupled(np.ones(10 * DAY))


@pytest.mark.parametrize(
    ("spoil", "reason", "spared"),
    [
        (lambda rows: rows * 0, "stopped", False),
        (lambda rows: rows * 0 + rows.iloc[0], "frozen", False),
        (lambda rows: rows * np.nan, "no data", False),
        (lambda rows: rows.iloc[:0], "no data", False),
        (lambda rows: rows.assign(y=np.nan), "missing values", True),
        (lambda rows: rows.assign(x=60.0), "cause did not move", False),
    ],
)
def test_a_gap_is_never_zero_and_has_its_reason(data, spoil, reason, spared):
    data = pd.concat([data.drop(data[HOLE].index), spoil(data[HOLE])]).sort_index()
    timeline = cnb.effect_timeline(data, [XY, XZ], scale="slope")
    assert timeline.att.loc[INSIDE, XY].isna().all()
    assert set(timeline.status.loc[INSIDE, XY]) == {reason}
    assert reason in set(timeline.gaps().reason)
    assert timeline.att.loc[INSIDE, XZ].notna().all() == spared
    assert timeline.att[XY].dropna().between(0.7, 1.3).mean() > 0.85
    assert timeline.changes().empty
    assert timeline.alarms().empty


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_a_pinned_effect_is_zero_named_and_leaves_the_other_edges_alone(data, jitter):
    pinned = data.copy()
    pinned.loc[HOLE, "y"] = 100 + jitter * np.random.default_rng(0).normal(size=len(data[HOLE]))
    timeline = cnb.effect_timeline(pinned, [XY, XZ])
    inside = slice("2024-03-05 01:00", INSIDE.stop)
    assert (timeline.att.loc[inside, XY] == 0).all()
    assert set(timeline.status.loc[inside, XY]) == {"pinned"}
    assert timeline.att[XZ].equals(cnb.effect_timeline(data, [XY, XZ]).att[XZ])
    changes = timeline.changes().sort_values("time")
    assert changes.kind.tolist() == ["pinned", "freed"]
    assert (abs(changes.time - pd.to_datetime([HOLE.start, HOLE.stop])) <= pd.Timedelta("1h")).all()
    assert "y is pinned" in timeline.verdict


def test_constant_empty_and_copied_tags_spoil_no_other_edge(data):
    data = data.assign(flat=7.0, copy=data.z * 1.8 + 32, empty=np.nan)
    graph = [XY, ("flat", "y"), ("z", "y"), ("copy", "y"), ("x", "flat"), ("x", "empty")]
    timeline = cnb.effect_timeline(data, graph, scale="slope")
    assert timeline.att[XY].median() == pytest.approx(1, rel=0.05)
    assert timeline.status.iloc[:, 1:].mode().iloc[0].tolist() == [
        "cause did not move",
        "too few matches",
        "too few matches",
        "pinned",
        "missing values",
    ]
    assert timeline.att["z", "y"].isna().all()
    assert "Pinned throughout: flat" in timeline.verdict


def test_a_parent_that_goes_missing_for_good_is_named(data):
    timeline = cnb.effect_timeline(data.assign(z=np.nan), [XY, ("z", "y")])
    assert "z has no values" in " ".join([timeline.verdict, *timeline.notes])


def test_scattered_holes_and_error_codes_do_not_bias_the_slope(data):
    random = np.random.default_rng(1)
    data = data.mask(random.random(data.shape) < 0.1).mask(random.random(data.shape) < 0.001, 3.4e38)
    timeline = cnb.effect_timeline(data, [XY], scale="slope")
    assert timeline.att[XY].between(0.75, 1.25).all()


def test_no_move_spans_a_gap_in_the_clock(data):
    session = np.arange(len(data)) // 120
    shifted = data.assign(x=data.x + 30 * (session % 2), y=data.y - 30 * (session % 2))
    timeline = cnb.effect_timeline(shifted[np.arange(len(data)) % 120 < 100], [XY], scale="slope")
    assert timeline.att[XY].median() == pytest.approx(1, rel=0.05)


def test_a_running_condition_replaces_the_search_for_stops(data):
    data["mode"] = 1.0
    data.loc[HOLE, "mode"] = 0
    assert set(cnb.effect_timeline(data, [XY], running="mode == 1").status.loc[INSIDE, XY]) == {"stopped"}


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_windows_end_on_the_plants_round_hours_across_a_clock_change(data, unit):
    index = pd.date_range("2024-03-26 07:13", periods=len(data), freq="1min", tz="Europe/Berlin", unit=unit)
    timeline = cnb.effect_timeline(data.set_axis(index), [XY])
    ends = timeline.att.index
    assert ends[0] == pd.Timestamp("2024-03-27 08:00", tz="Europe/Berlin")
    assert set(ends[1:] - ends[:-1]) == {pd.Timedelta("1h")}
    assert index[-1] - pd.Timedelta("1h") < ends[-1] <= index[-1]
    assert timeline.inspect(*XY, "2024-04-01 12:00").end == pd.Timestamp(
        "2024-04-01 12:00", tz="Europe/Berlin"
    )


def test_one_day_gives_one_window(data):
    assert cnb.effect_timeline(data.iloc[:DAY], [XY]).att.index.tolist() == [data.index[DAY - 1]]


def test_without_a_clock_windows_count_rows():
    data = coupled(np.repeat([1, 2], 5 * DAY)).reset_index(drop=True).set_axis([0, 1, 2], axis=1)
    timeline = cnb.effect_timeline(data, [(0, 1)], window=1000, step=100, scale="slope")
    assert timeline.att.index[:2].tolist() == [999, 1099]
    (change,) = timeline.changes().itertuples()
    assert (change.cause, change.effect, change.time) == (0, 1, pytest.approx(5 * DAY, abs=200))
    assert timeline.verdict.startswith("Row 7,")


def test_the_real_air_handler_whose_fan_stops_every_night(public_data):
    history = cnb.read_historian(sorted((public_data / "air_handler").glob("*.csv")))
    working, stuck = ("VAV-6_DPR-O", "VAV-6-SUPFLOW"), ("VAV-3_DPR-O", "VAV-3-SUPFLOW")
    timeline = cnb.effect_timeline(history, [working, stuck])
    assert timeline.att[working].notna().mean() > 0.4
    assert timeline.att[working].median() > 0.4
    assert timeline.att[stuck].isna().all()
    assert set(timeline.status[stuck]) == {"cause did not move"}
    assert timeline.changes().empty


def test_windows_too_thin_to_match_are_gaps_with_advice(data):
    timeline = cnb.effect_timeline(data[::60], [XY])
    assert timeline.att[XY].isna().all()
    assert "(too few matches). Take a window of some hundred rows" in timeline.verdict
    assert timeline.changes().empty


def test_a_cause_that_is_rounded_too_coarsely_for_a_slope_is_named(data):
    fine, coarse = (
        cnb.effect_timeline(data.assign(x=(data.x / step).round() * step), [XY]) for step in (0.1, 3)
    )
    assert [any("read low" in note for note in each.notes) for each in (fine, coarse)] == [False, True]


SPOILERS = st.tuples(
    st.sampled_from(["x", "y", ["x", "y", "z"]]),
    st.sampled_from([0.0, 55.0, np.nan, -9999.0]),
    st.integers(0, 6000),
    st.integers(1, 3000),
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    st.lists(SPOILERS, max_size=5),
    st.integers(30, 3000),
    st.integers(10, 1500),
    st.integers(0, 5),
    st.booleans(),
)
def test_any_spoilt_data_give_estimates_or_reasons(spoilers, window, step, lag, has_clock):
    data = coupled(np.repeat([1, 2], 3000))
    for tags, value, start, rows in spoilers:
        data.loc[data.index[start : start + rows], tags] = value
    lengths = [f"{length}min" for length in (window, step)] if has_clock else [window, step]
    timeline = cnb.effect_timeline(
        data if has_clock else data.reset_index(drop=True), [XY, ("z", "y", lag)], *lengths
    )
    assert np.isfinite(timeline.att).equals(timeline.status.isin(["ok", "pinned"]))
    assert (timeline.low <= timeline.high).equals(timeline.att.notna())
    changes = timeline.changes()
    assert ((changes.earliest <= changes.time) & (changes.time <= changes.latest)).all()
    assert changes.confidence.between(0.99, 1).all()
    assert timeline.alarms().time.isin(timeline.att.index).all()
    assert timeline.refute(2).verdict.str.match("Passed|Failed|Not tested").all()
    assert timeline.inspect(*XY, timeline.att.index[-1]).status == timeline.status[XY].iloc[-1]
    assert "Strength over time" in timeline._repr_html_()
