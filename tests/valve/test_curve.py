"""The curve and its solvers, against the truth of simulations and against pwlf."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

import causalnb as cnb
from benchmarks.valve_cases import random_curve, rms_error, rows_on


def fit_of(rows, *arguments, **options):
    return cnb.fit_valve_curve(rows, "command", "flow", *arguments, **options)


@pytest.mark.parametrize("segments", range(1, 11))
def test_a_million_rows_give_the_true_count_and_curve(segments):
    truth = random_curve(segments, seed=50)
    fit = fit_of(rows_on(truth, 1_000_000, seed=segments, clock=segments % 2 == 0))
    assert fit.segments == segments
    assert rms_error(fit.curve, truth) < 0.008
    assert fit.rmse == pytest.approx(0.45, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_fifty_rows_give_a_sensible_curve(truth, seed):
    fit = fit_of(rows_on(truth, 50, seed))
    commands = np.linspace(*fit.curve.support)
    assert 3 <= fit.segments <= 5
    assert np.abs(fit.curve(commands) - truth(commands)).mean() < 0.4


def test_rows_without_noise_give_the_knots_themselves(truth):
    fit = fit_of(rows_on(truth, 2000, noise=0, outliers=0))
    assert fit.curve.knots[1:-1] == pytest.approx([55, 70, 85], abs=0.01)
    assert fit.cleaned.counts["kept"] == 2000


def test_the_fit_is_no_worse_than_pwlf():
    pwlf = pytest.importorskip("pwlf")
    rows = rows_on(random_curve(3, 1), 600, outliers=0)
    peer = pwlf.PiecewiseLinFit(rows.command, rows.flow, seed=1)
    knots = peer.fit(3)
    curve = fit_of(rows, 3).curve
    assert ((curve(rows.command) - rows.flow) ** 2).sum() <= 1.001 * peer.ssr
    assert curve.knots == pytest.approx(knots, abs=0.1)


@given(st.integers(0, 1000), st.integers(50, 400), st.integers(1, 20), st.floats(0.1, 4))
def test_any_fit_rises_within_its_bounds_and_inverts(seed, count, segments, noise):
    rows = rows_on(random_curve(3, seed), count, seed, noise, outliers=0)
    curve = fit_of(rows, segments, slope_bounds=(0.3, 2), mode="mixed").curve
    commands = np.linspace(-50, 200, 101)
    assert curve.segments == segments
    assert (curve.slopes > 0.3 - 1e-6).all() and (curve.slopes < 2 + 1e-6).all()
    assert curve.inverse(curve(commands)) == pytest.approx(commands, abs=1e-9)


def test_bounded_slopes_match_a_bounded_least_squares_solver(rows):
    curve = fit_of(rows, 4, slope_bounds=(0.8, 1.2)).with_knots([55, 70, 85]).curve
    ramps = np.clip(rows.command.to_numpy()[:, None] - curve.knots[:-1], 0, np.diff(curve.knots))
    bounds = ([-np.inf, *[0.8] * 4], [np.inf, *[1.2] * 4])
    best = lsq_linear(np.c_[np.ones(len(rows)), ramps], rows.flow, bounds).x
    assert np.r_[curve.flows[0], curve.slopes] == pytest.approx(best, abs=1e-3)


def test_the_curve_passes_through_fixed_points(rows):
    curve = fit_of(rows, fixed=[(0, 0), (62, 65), (100, 100)]).curve
    assert curve([0, 62, 100]) == pytest.approx([0, 65, 100], abs=1e-5)
    assert curve.support[0] == pytest.approx(40, abs=0.05)
    with pytest.raises(cnb.DataError, match="every fixed point"):
        fit_of(rows, 1, fixed=[(0, 0), (50, 60), (100, 100)])
    with pytest.raises(cnb.DataError, match="joins the fixed points"):
        fit_of(rows, fixed=[(0, 50), (100, 40)])


def test_end_segments_extend_and_the_input_keeps_its_kind(truth):
    assert truth(30) == pytest.approx(26) and isinstance(truth(30), float)
    assert truth.inverse(106) == pytest.approx(110)
    assert truth(pd.Series([40.0, np.nan], ["a", "b"])).equals(pd.Series([40.0, np.nan], ["a", "b"]))
    with pytest.raises(cnb.DataError, match="rise strictly"):
        cnb.Curve([0, 1, 2], [0, 1, 1])


def test_the_curve_says_where_it_has_no_data(rows):
    fit = fit_of(rows[~rows.command.between(58, 68)])
    assert np.ravel(fit.curve.gaps) == pytest.approx([58, 68], abs=0.1)
    assert fit.curve.has_data([20, 50, 63, 90, 110]).tolist() == [False, True, False, True, False]
    assert "except 57.9" in fit.verdict


@pytest.mark.parametrize("memory", [0, 0.9])
def test_intervals_cover_the_truth_also_when_noise_lingers(truth, memory):
    from scipy.signal import lfilter

    covered = []
    for seed in range(30):
        rows = rows_on(truth, 20_000, noise=0, outliers=0, clock=True)
        noise = np.random.default_rng(seed).normal(0, 0.45 * np.sqrt(1 - memory**2), len(rows))
        curve = fit_of(rows.assign(flow=rows.flow + lfilter([1], [1, -memory], noise)), 4).curve
        knots, slopes = curve.knot_table()[1:-1], curve.segment_table()
        assert (knots.high - knots.low).max() < 1.5
        covered += [*((knots.low < truth.knots[1:-1]) & (truth.knots[1:-1] < knots.high))]
        covered += [*((slopes["slope low"] < truth.slopes) & (truth.slopes < slopes["slope high"]))]
    assert 0.9 < np.mean(covered) < 0.995


@pytest.mark.parametrize(("trunk", "error"), [(None, 0.02), ((32, 32), 0.15)])
def test_the_network_solver_finds_the_curve(truth, rows, trunk, error):
    torch = pytest.importorskip("torch", reason="the network solver needs the torch extra")
    state = torch.get_rng_state()
    fit = fit_of(rows, 4, "network", trunk=trunk)
    assert fit.segments == 4 and rms_error(fit.curve, truth) < error
    assert torch.equal(state, torch.get_rng_state())


def test_the_network_solver_is_searched_too_and_repeats_itself(rows):
    pytest.importorskip("torch", reason="the network solver needs the torch extra")
    fit = fit_of(rows, (3, 5), "network")
    assert fit.segments == 4
    assert fit.with_segments(4).curve.knots.tolist() == fit.curve.knots.tolist()
