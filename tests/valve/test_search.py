"""The search for the segment count, and the result that it leaves."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from benchmarks.valve_cases import rows_on
from causalnb.core.progress import Stopped, Watcher, watched_by
from causalnb.valve import passes


def fit_of(rows, *arguments, **options):
    return cnb.fit_valve_curve(rows, "command", "flow", *arguments, **options)


def test_no_count_is_tried_twice_and_the_one_below_the_best_is_tried(fit):
    assert fit.trials.segments.is_unique
    assert fit.segments == 4 and 3 in fit.trials.segments.tolist()


def test_guided_trials_go_where_the_acquisition_was_lowest(fit):
    guided = [place for place, trial in enumerate(fit.steps) if trial.why == "lower confidence bound"]
    assert guided
    for place in guided:
        state, tried = fit.steps[place - 1].surrogate, fit.trials.segments[:place]
        assert fit.steps[place].segments == state.acquisition.drop(tried).idxmin()
        assert state["mean"][tried].tolist() == pytest.approx(fit.trials.rmse[:place].tolist(), rel=0.05)
        assert (state.low <= state["mean"]).all() and (state["mean"] <= state.high).all()


def test_three_tenths_of_the_rows_validate(fit):
    assert fit.cleaned.sums.validation.rows / fit.cleaned.sums.rows == pytest.approx(0.3, abs=0.005)


def test_a_threshold_takes_the_fewest_segments_that_reach_it(rows):
    errors = {count: fit_of(rows, count).rmse for count in (1, 2, 3)}
    assert fit_of(rows, threshold=(errors[2] + errors[3]) / 2).segments == 3
    assert "did not reach" in " ".join(fit_of(rows, threshold=0.1).notes)


def test_the_budget_limits_the_trials(rows):
    assert [len(fit_of(rows, budget=budget).trials) for budget in (1, 3)] == [1, 3]


def test_a_tolerance_takes_fewer_segments_for_a_smooth_curve():
    commands = np.linspace(40, 100, 200)
    rows = rows_on(cnb.Curve(commands, commands**2 / 100), 100_000)
    # Lines over stretches of width h miss this parabola by 0.01 h² / √180: 0.30 with three, 0.17 with four.
    assert fit_of(rows, tolerance=0.2).segments == 4 < fit_of(rows).segments


def test_a_bend_at_a_rare_load_is_found():
    curve = cnb.Curve(np.array([20.0, 30, 60, 100]), np.array([20.0, 25, 55, 115]))
    rng = np.random.default_rng(0)
    command = np.r_[rng.uniform(29, 100, 1_000_000), rng.uniform(26, 29, 40)]
    rng.shuffle(command)
    rows = pd.DataFrame({"command": command, "flow": curve(command) + rng.normal(0, 0.45, len(command))})
    assert fit_of(rows, tolerance=0.015).segments == 3


def test_the_stairs_of_a_rounded_flow_are_not_fitted(truth):
    assert fit_of(rows_on(truth, 100_000, noise=0.1).round({"flow": 0})).segments == 4


def test_the_search_does_not_read_the_rows_again(rows, monkeypatch):
    read, add_up = [], passes.add_up
    monkeypatch.setattr(passes, "add_up", lambda *given: read.append(len(given[0])) or add_up(*given))
    fit_of(rows).with_segments(7).with_knots([60])
    assert sum(read) == len(rows)


def test_the_same_call_gives_the_same_answer_and_leaves_the_data_alone(rows):
    before = rows.copy()
    first, second = fit_of(rows), fit_of(rows)
    assert first.trials.equals(second.trials) and (first.curve.flows == second.curve.flows).all()
    assert rows.equals(before)


def test_units_do_not_matter(rows):
    plain, scaled = fit_of(rows), fit_of(rows * [0.01, 1e4] + [0, 1e6])
    assert scaled.curve.knots == pytest.approx(plain.curve.knots / 100, abs=1e-4)
    assert scaled.correction().corrected.tolist() == pytest.approx(
        plain.correction().corrected / 100, abs=0.02
    )


def test_stop_ends_the_search(rows):
    watcher = Watcher()
    watcher.report = lambda label, done, total: done == 2 and watcher.stop.set()
    with watched_by(watcher), pytest.raises(Stopped):
        fit_of(rows)


def test_moving_a_knot_away_raises_the_error(fit):
    moved = fit.with_knots([50, 70, 85])
    assert moved.curve.knots[1:-1] == pytest.approx([50, 70, 85])
    assert moved.rmse > 1.3 * fit.rmse
    with pytest.raises(cnb.DataError, match="between 40"):
        fit.with_knots([120])


def test_a_saved_fit_can_be_corrected_and_refitted(fit, tmp_path):
    again = cnb.load(fit.save(tmp_path / "fit.cnb"))
    assert again.verdict == fit.verdict and again.trials.equals(fit.trials)
    assert again.correction().equals(fit.correction())
    assert again.with_segments(6).rmse == fit.with_segments(6).rmse
    assert cnb.load(fit.correct().save(tmp_path / "table.cnb")).table.equals(fit.correction())


def test_figures_and_the_report_keep_names_as_text(rows, tmp_path):
    name = "<img src=x onerror=alert(1)> $閥位"
    fit = cnb.fit_valve_curve(rows.rename(columns={"command": name}), name, "flow")
    assert name in [axes.get_xlabel() for axes in fit.plot().axes]
    cnb.report(fit, fit.correct({name: ([0, 100], [0, 100])}), path=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x" in page and "<img src=x" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flow": "flw"}, "Did you mean 'flow'"),
        ({"flow": None}, "Give either flow"),
        ({"flow": "command"}, "same tag"),
        ({"main_pressure": "flow"}, "Give either flow"),
        ({"segments": 0}, "from 1 to 40"),
        ({"segments": (5, 2)}, "The most segments"),
        ({"segments": 2.5}, "whole number"),
        ({"solver": "exakt"}, "Did you mean 'exact'"),
        ({"trunk": "paper"}, "network solver"),
        ({"mode": "single"}, "mode_tag"),
        ({"mode_tag": "flow"}, "does not look like a mode tag"),
        ({"slope_bounds": (0, 2)}, "above 0"),
        ({"fixed": [1, 2]}, "fixed must list"),
        ({"steady": "yes"}, "steady must be"),
    ],
)
def test_bad_options_are_named(rows, options, message):
    rows.index = pd.date_range("2024", periods=len(rows), freq="5s")
    with pytest.raises(cnb.DataError, match=message):
        cnb.fit_valve_curve(rows, **{"command": "command", "flow": "flow", **options})
