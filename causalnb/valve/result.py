"""A fitted valve curve, and what can be done with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted, listing, unknown
from causalnb.core.result import Result
from causalnb.valve import comparison
from causalnb.valve.cleaning import Cleaned
from causalnb.valve.correction import Correction, correct, largest_departure
from causalnb.valve.curve import Curve
from causalnb.valve.exact import curve_with_knots, solve_exact
from causalnb.valve.network import PAPER_TRUNK, NetworkSolver
from causalnb.valve.problem import Problem, Solver
from causalnb.valve.search import Trial, trial_of
from causalnb.valve.sums import with_intervals

MOVED = "knots moved"


def solver_for(settings: dict[str, Any]) -> Solver:
    trunk = settings["trunk"]
    if settings["solver"] == "exact":
        return solve_exact
    if trunk not in (None, "paper") and not isinstance(trunk, list | tuple):
        raise unknown("trunk", trunk, ["paper", PAPER_TRUNK])
    return NetworkSolver(PAPER_TRUNK if trunk == "paper" else tuple(trunk or ()), settings["seed"])


@dataclass(kw_only=True, eq=False, repr=False)
class ValveFit(Result):
    title = "Valve flow curve"

    curve: Curve
    """Fitted on every row that was kept."""
    rmse: float
    """On the validation rows, of the same fit made without them. In the flow's unit."""
    steps: list[Trial]
    """The trials in order, each with its curve and the surrogate's state."""
    cleaned: Cleaned

    @classmethod
    def of(cls, cleaned: Cleaned, steps: list[Trial], chosen: Trial, settings: dict[str, Any]) -> "ValveFit":
        """The chosen trial, fitted again on all the rows."""
        problem = Problem.of(cleaned.sums, settings["slope_bounds"], settings["fixed"])
        if chosen.why == MOVED:
            curve = curve_with_knots(problem, chosen.curve.knots[1:-1])
        else:
            curve = solver_for(settings)(problem, chosen.segments, chosen.curve)
        if not problem.meets_fixed_points(curve):
            raise DataError(
                f"A curve of {counted(curve.segments, 'segment')} within the slope bounds cannot pass "
                "through every fixed point. Allow more segments, or fix fewer points."
            )
        curve = with_intervals(curve, cleaned.sums)
        fit = cls(curve=curve, rmse=chosen.rmse, steps=steps, cleaned=cleaned, settings=settings)
        fit.notes = [*cleaned.notes, *fit._remarks(problem)]
        return fit

    @property
    def segments(self) -> int:
        return self.curve.segments

    @property
    def trials(self) -> pd.DataFrame:
        """A row per trial: its errors, why it was tried, and what the surrogate had expected of it."""
        rows = []
        for before, trial in zip([None, *self.steps], self.steps, strict=False):
            state = before.surrogate if before else None
            belief = [np.nan] * 4 if state is None else state.loc[trial.segments].tolist()
            rows.append([trial.segments, trial.rmse, trial.training_rmse, trial.why, *belief])
        belief = ["surrogate_mean", "surrogate_low", "surrogate_high", "acquisition"]
        return pd.DataFrame(rows, columns=["segments", "rmse", "training_rmse", "why", *belief])

    @property
    def cleaning(self) -> pd.DataFrame:
        """The rows that each step set aside, and how many were left after it."""
        counts = pd.Series(self.cleaned.counts).rename_axis("step")
        aside = counts.drop("kept")
        return pd.DataFrame({"set aside": aside, "left": counts.sum() - aside.cumsum()})

    def with_segments(self, segments: int) -> "ValveFit":
        """The fit with another count. The rows are not read again."""
        problem = self._problem
        check_number("segments", segments, 1, problem.most_segments, whole=True)
        curve = solver_for(self.settings)(problem.training, segments)
        return self._with(trial_of(curve, problem.sums, "given"))

    def with_knots(self, knots: Sequence[float]) -> "ValveFit":
        """The fit whose inner knots are at these commands."""
        problem, inner = self._problem, np.sort(np.asarray(knots, float).ravel())
        low, high = problem.ends
        if len(inner) > 100 or not (np.diff(np.r_[low, inner, high]) > 1e-4 * (high - low)).all():
            raise DataError(
                f"Give up to 100 inner knots, apart from each other, between {low:.5g} and {high:.5g}."
            )
        return self._with(trial_of(curve_with_knots(problem.training, inner), problem.sums, MOVED))

    def correct(
        self,
        management: Any = None,
        points: int = 11,
        *,
        span: tuple[float, float] | None = None,
        ideal: Callable[[np.ndarray], np.ndarray] | None = None,
        droop: float = 5.0,
    ) -> Correction:
        """The corrected table with its error, the flow and droop before and after, and export.

        Args:
            management: The present tables: a DataFrame of the command and a column per valve, or
                {valve: (commands, positions)} where each valve has its own breakpoints. A single table
                may be (commands, positions) or a list of points.
                With None, the table is one correction on total demand.
            points: How many points the DCS function block takes.
            span: The commands for closed and fully open, without `management`. By default 0 and 100.
            ideal: The shape that the flow should have, as a function of the command. By default straight.
            droop: The governor's droop setting, in percent.
        """
        return correct(self, management, points, span, ideal, droop)

    def correction(self, management: Any = None, points: int = 11, **options: Any) -> pd.DataFrame:
        """The table for the DCS; `attrs["error"]` is the flow error that the limit on points costs."""
        return self.correct(management, points, **options).table

    def hysteresis(self, zones: int = 10) -> pd.DataFrame:
        """The flow after opening and after closing, in zones of the command."""
        return comparison.opening_against_closing(self.curve, self.cleaned.by_direction, zones)

    def compare(self, later: "ValveFit", points: int = 21) -> pd.DataFrame:
        """This period's curve against another's, where both have data."""
        return comparison.period_against_period(self.curve, later.curve, points)

    @property
    def verdict(self) -> str:
        (low, high), (departure, where) = self.curve.support, largest_departure(self.curve)
        mode = f" for {self.cleaned.mode}" if self.cleaned.mode else ""
        shape = (
            f"The flow departs from a straight line by up to {departure:.3g} at command {where:.4g}, and its "
            f"slope runs from {self.curve.slopes.min():.3g} to {self.curve.slopes.max():.3g}."
            if self.segments > 1
            else "The flow is straight, so it needs no correction."
        )
        return (
            f"{counted(self.segments, 'segment')}{mode}, with a validation RMSE of {self.rmse:.3g}. {shape} "
            f"The data cover commands from {low:.4g} to {high:.4g}{self._gaps()}.{self._doubt()}"
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Segments": self.curve.segment_table(), "Knots": self.curve.knot_table()}
        if self.cleaned.by_direction is not None:
            tables["Opening against closing"] = self.hysteresis()
        return {**tables, "Cleaning": self.cleaning, "Trials": self.trials}

    def plot(self) -> Any:
        from causalnb.views.valve import plot_fit

        return plot_fit(self)

    def explore(self) -> Any:
        from causalnb.widgets.valve.fitter import ValveFitter

        return ValveFitter(self)

    @property
    def _problem(self) -> Problem:
        return Problem.of(self.cleaned.sums, self.settings["slope_bounds"], self.settings["fixed"])

    def _with(self, trial: Trial) -> "ValveFit":
        return self.of(self.cleaned, self.steps, trial, self.settings)

    def _gaps(self) -> str:
        ends = [f"{end:.4g}" for gap in self.curve.gaps for end in gap]
        ends = [end for end in ends if ends.count(end) == 1]  # gaps that touch read as one
        gaps = [f"{start} to {end}" for start, end in zip(ends[::2], ends[1::2], strict=False)]
        return f", except {listing(gaps, 4)}" if gaps else ""

    def _doubt(self) -> str:
        """Signs of a second curve that were too weak to refuse the data for."""
        advice = "If valve modes are mixed, or the valves were serviced, fit each apart."
        counts = self.cleaned.counts
        share = counts["outlier"] / (counts["outlier"] + counts["kept"])
        if share > 0.03 and counts["outlier"] > 20:
            return f" As many as {share:.0%} of the rows lie off this curve. {advice}"
        drift = comparison.drift(self.curve, self.cleaned.sample)
        if drift < max(0.005 * np.ptp(self.curve(self.curve.support)), 0.5 * self.rmse):
            return ""
        return f" The curve is not the same throughout: it shifts by about ±{drift:.2g} over time. {advice}"

    def _remarks(self, problem: Problem) -> list[str]:
        remarks, threshold = [], self.settings["threshold"]
        slopes = self.curve.slopes * problem.sums.scale[0] / problem.sums.scale[1]
        held = np.flatnonzero(np.isclose(slopes[:, None], problem.slopes, rtol=1e-3).any(axis=1)) + 1
        if len(held):
            remarks.append(
                f"Held at a slope bound: segment {listing(held)}. The flow there may be flat or jump."
            )
        if threshold is not None and self.rmse > threshold:
            remarks.append(f"The RMSE did not reach the threshold of {threshold:g}.")
        if self.curve.gaps:
            remarks.append("Where the data have gaps, the curve and its correction are interpolated.")
        return remarks
