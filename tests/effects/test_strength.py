"""The timeline's figures against the truth of simulated plants."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from benchmarks import effect_plants as plants
from benchmarks.effect_plants import clocked, coupled

DAY = 1440
XY = ("x", "y")


def simulated(plant, days, seed=0):
    return plant(np.random.default_rng(seed), days * DAY)


@pytest.mark.parametrize("plant", plants.PLANTS)
def test_slopes_are_within_a_tenth_and_intervals_cover(plant):
    data, edges, truth = simulated(plant, 401)
    timeline = cnb.effect_timeline(data, edges, step="24h", scale="slope")
    for edge, slope in truth.items():
        assert timeline.att[edge].iloc[:30].median() == pytest.approx(slope, rel=0.1, abs=0.02)
        assert 0.90 <= ((timeline.low[edge] <= slope) & (slope <= timeline.high[edge])).mean() <= 0.98


def test_a_common_cause_misleads_regression_and_a_graph_that_omits_it():
    data, edges, _ = simulated(plants.common_cause, 10)
    assert np.polyfit(data.x, data.y, 1)[0] > 4 * 0.5
    assert cnb.effect_timeline(data, [XY], scale="slope").att[XY].median() > 4 * 0.5
    assert cnb.effect_timeline(data, edges).att["x", "null"].median() == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("late", [1, 2, 7])
@pytest.mark.parametrize("shape", [np.array, np.cumsum])
def test_a_common_cause_is_adjusted_for_though_the_graph_omits_its_delay(shape, late):
    z, own, noise = map(shape, np.random.default_rng(late).normal(size=(3, 30 * DAY)))
    x = np.roll(z, late) + 0.5 * own
    data = pd.DataFrame({"z": z, "x": x, "y": 0.5 * x + 1.9 * np.roll(z, late) + 0.3 * noise})
    data.index = pd.date_range("2024", periods=len(data), freq="1min")
    timeline = cnb.effect_timeline(data[late:], [("z", "x"), ("z", "y"), XY], step="24h", scale="slope")
    assert timeline.att[XY].median() == pytest.approx(0.5, rel=0.1)


def test_the_direction_equals_a_count_of_coded_moves_when_nothing_confounds():
    data, edges, _ = simulated(plants.random_walk, 20)
    timeline = cnb.effect_timeline(data, edges, dead_band={"x": 0.5, "y": 1.0})
    moves = data.diff()
    x, y = (np.sign(moves[tag]) * (moves[tag].abs() > band) for tag, band in timeline.dead_band.items())
    assert timeline.att[XY].mean() == pytest.approx((x * y)[x != 0].mean(), abs=0.005)


@pytest.mark.parametrize("gain", [3, -3])
def test_a_perfect_link_has_direction_one(gain):
    x = np.random.default_rng(0).normal(size=3 * DAY).cumsum()
    data = clocked(x=x, y=gain * x)
    assert np.allclose(cnb.effect_timeline(data, [XY]).att, np.sign(gain), atol=0.01)
    assert np.allclose(cnb.effect_timeline(data, [XY], scale="slope").att, gain, rtol=1e-3)


@given(st.integers(-12, 12), st.integers(-12, 12), st.sampled_from([0, -300, 1e6]))
def test_units_and_offsets_change_only_the_slopes_unit(x_power, y_power, offset):
    data = coupled(np.ones(2 * DAY))
    other = clocked(x=(data.x.to_numpy() + offset) * 10.0**x_power, y=data.y.to_numpy() * 10.0**y_power)
    plain, scaled = (cnb.effect_timeline(each, [XY], step="6h", running=True) for each in (data, other))
    assert np.allclose(scaled.att, plain.att, atol=0.01)
    slopes = [each.with_options(scale="slope").att for each in (plain, scaled)]
    assert np.allclose(slopes[1], slopes[0] * 10.0 ** (y_power - x_power), rtol=0.02, atol=0)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("move", [0.03, 0.1, 0.3, 2])
def test_the_dead_band_never_splits_one_rounding_step(move, dtype):
    x = np.round(500 + plants.remembered(np.random.default_rng(0).normal(0, move, 3 * DAY), 0.99), 1)
    band = cnb.effect_timeline(clocked(x=x.astype(dtype), y=2 * x), [XY]).dead_band["x"]
    steps, moved = np.abs(np.diff(x) * 10).round(), np.abs(np.diff(x.astype(dtype).astype(float))) > band
    assert steps[~moved].max() < steps[moved].min()
    assert 0.1 < moved.mean() < 0.9


def test_an_edge_is_silent_at_the_wrong_delay():
    data, _, _ = simulated(plants.thermal_lag, 10)
    slopes = {
        delay: cnb.effect_timeline(data, [("x", "y", delay)], scale="slope").att[XY].median()
        for delay in (0, 4, "4min", pd.Timedelta("240s"))
    }
    assert slopes.pop(0) == pytest.approx(0, abs=0.02)
    assert list(slopes.values()) == pytest.approx([0.3] * 3, rel=0.05)


def test_watching_the_reverse_of_an_edge_leaves_the_graphs_edges_alone():
    data, edges, _ = simulated(plants.common_cause, 5)
    plain = cnb.effect_timeline(data, edges, scale="slope")
    watching = cnb.effect_timeline(data, edges, scale="slope", watch=[("y", "x")])
    assert watching.edges == [*plain.edges, ("y", "x")]
    assert watching.att["z", "x"].median() == pytest.approx(1, rel=0.03)
    assert watching.att[XY].equals(plain.att[XY])
    assert any("loop" in note and "y → x" in note for note in watching.notes)


def test_an_opened_window_shows_the_matching_that_made_its_estimate():
    data, edges, _ = simulated(plants.common_cause, 3)
    timeline = cnb.effect_timeline(data, edges)
    window = timeline.inspect("x", "y", "2024-03-02 12:20")
    end = pd.Timestamp("2024-03-02 12:00")
    assert (window.end, window.att) == (end, timeline.att.loc[end, XY])
    assert window.counts.loc["matched"].sum() == timeline.matched.loc[end, XY]
    assert window.counts.loc["treated"].sum() + window.counts.loc["controls", "rises"] == DAY
    confounder = window.balance.loc["z: move now", "rises"]
    assert confounder.before > 1.5 > 0.3 > abs(confounder.after)
