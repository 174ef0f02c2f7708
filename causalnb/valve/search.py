"""Bayesian optimisation of the segment count."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.storage import Storable
from causalnb.valve.curve import Curve
from causalnb.valve.problem import Problem, Solver
from causalnb.valve.sums import ROWS, Sums

GUIDED_TRIALS = 8
KAPPA = 1.96
STANDARD_ERRORS = 2.5
PRICE_OF_A_KNOT = 10
"""In variances of the noise. A knot that is fitted to pure noise gains about 4."""
TOLERANCE = 1e-4
"""By default, curves that differ by less than this share of the flow's range, RMS, are equally good."""
RARE_BEND = 3
"""In tolerances: the difference that counts when every visited command has an equal say."""


@dataclass(kw_only=True, eq=False, repr=False)
class Trial(Storable):
    """One count, fitted on the training rows, and what the search believed once it knew the outcome."""

    curve: Curve
    rmse: float
    """On the validation rows."""
    training_rmse: float
    why: str
    surrogate: pd.DataFrame | None = None
    """Per count: the Gaussian process's `mean` RMSE, its band from `low` to `high`, and the `acquisition`."""
    choice: int = 0
    """The count that would be chosen from the trials so far."""

    @property
    def segments(self) -> int:
        return self.curve.segments


def trial_of(curve: Curve, sums: Sums, why: str) -> Trial:
    training_rmse = sums.training.rmse(curve)
    rmse = sums.validation.rmse(curve) if sums.validation.rows else training_rmse
    return Trial(curve=curve, rmse=rmse, training_rmse=training_rmse, why=why, choice=curve.segments)


@dataclass(kw_only=True)
class Search:
    """Iterating runs the trials. No count is tried twice."""

    problem: Problem
    solver: Solver
    counts: range
    budget: int
    threshold: float | None = None
    tolerance: float | None = None
    trials: list[Trial] = field(default_factory=list)

    def __iter__(self) -> Iterator[Trial]:
        while len(self.trials) < self.budget and (proposal := self._next()):
            count, why = proposal
            trial = trial_of(self.solver(self.problem.training, count), self.problem.sums, why)
            self.trials.append(trial)
            trial.choice = self.chosen().segments
            if len(self.counts) > 1:
                trial.surrogate = _surrogate(self.trials, self.counts, self.problem.sums)
            yield trial

    @property
    def finished(self) -> bool:
        return len(self.trials) >= self.budget or self._next() is None

    def chosen(self) -> Trial:
        """The fewest segments that meet the threshold, or else are not measurably worse than the best."""
        best = min(self.trials, key=lambda trial: trial.rmse)
        by_count = sorted(self._within_threshold() or self.trials, key=lambda trial: trial.segments)
        if self._within_threshold():
            return by_count[0]
        return next((each for each in by_count if not self._is_worse(each, best)), best)

    def _within_threshold(self) -> list[Trial]:
        return [each for each in self.trials if self.threshold is not None and each.rmse <= self.threshold]

    def _next(self) -> tuple[int, str] | None:
        tried = [trial.segments for trial in self.trials]
        untried = [count for count in self.counts if count not in tried]
        if len(self.counts) == 1:
            return (untried[0], "given") if untried else None
        if untried and len(tried) < min(GUIDED_TRIALS, 2 * self.budget / 3) and not self._within_threshold():
            low, high = self.counts[0], self.counts[-1]
            if starts := [count for count in (round(np.sqrt(low * high)), low, high) if count in untried]:
                return starts[0], "start"
            surrogate: Any = self.trials[-1].surrogate
            return int(surrogate.acquisition[untried].idxmin()), "lower confidence bound"
        # The error is flat past the true count, so the search ends by halving the way down to a worse one.
        choice = self.trials[-1].choice
        worse = max((count for count in tried if count < choice), default=self.counts[0] - 1)
        return ((worse + choice) // 2, "below the best") if choice - worse > 1 else None

    def _is_worse(self, trial: Trial, best: Trial) -> bool:
        """Whether the best trial beats this one on the validation rows, by a paired test.

        Those rows can miss a bend, so any larger count may also beat it on all rows, at a stiff price a knot.
        """
        sums, least = self.problem.sums, self._tolerance(best) ** 2
        apart, variance = _difference(trial.curve, best.curve, sums, best.rmse)
        error = (
            2 * np.sqrt(variance * (apart**2 @ sums.validation.total[:, ROWS])) / max(sums.validation.rows, 1)
        )
        if trial.rmse**2 - best.rmse**2 > max(STANDARD_ERRORS * error, least):
            return True
        for other in (each for each in self.trials if each.segments > trial.segments):
            gain = sums.rmse(trial.curve) ** 2 - sums.rmse(other.curve) ** 2
            price = PRICE_OF_A_KNOT * (1 + other.segments - trial.segments) / sums.rows
            apart, variance = _difference(trial.curve, other.curve, sums, best.rmse)
            # The table serves a rare load like a common one, so a bend there counts though few rows show it.
            matters = gain > least or np.mean(apart[sums.total[:, ROWS] > 0] ** 2) > RARE_BEND**2 * least
            if matters and gain > price * variance:
                return True
        return False

    def _tolerance(self, best: Trial) -> float:
        sums = self.problem.sums
        if self.tolerance is not None:
            return self.tolerance
        # A flow that is rounded more coarsely than it scatters climbs in stairs, which are not the valve's.
        stairs = sums.rounding / 4 if best.rmse < 0.4 * sums.rounding else 0
        return max(TOLERANCE * sums.scale[1], stairs)


def _difference(curve: Curve, better: Curve, sums: Sums, rmse: float) -> tuple[np.ndarray, float]:
    """How two curves differ in each bin, and the variance per row of the noise that could make them.

    The folds of time show a larger variance than the rows do when neighbouring rows are near copies.
    """
    apart = better(sums.commands) - curve(sums.commands)
    by_folds = np.var(sums.residuals(better) @ apart) * len(sums.folds)
    return apart, max(rmse**2, by_folds / max(apart**2 @ sums.total[:, ROWS], 1e-300))


def _surrogate(trials: list[Trial], counts: range, sums: Sums) -> pd.DataFrame:
    """A Gaussian process of log RMSE over log count: each segment matters less than the one before."""
    from skopt.acquisition import gaussian_lcb
    from skopt.learning import GaussianProcessRegressor
    from skopt.learning.gaussian_process.kernels import Matern

    def likeliest(objective: Any, start: Any, bounds: Any) -> tuple[np.ndarray, float]:
        lengths = np.log([[0.7], [1.4], [2.8]])
        return min(
            ((each, objective(each, eval_gradient=False)) for each in lengths), key=lambda pair: pair[1]
        )

    errors = np.log([max(trial.rmse, 1e-6 * sums.scale[1]) for trial in trials])
    # Before there is a spread to learn from, the error is expected to vary by about a half.
    level, spread = errors.mean(), max(errors.std(), 0.5 if len(trials) < 3 else 1e-4)
    process = GaussianProcessRegressor(Matern(nu=2.5), alpha=1e-4, optimizer=likeliest)
    process.fit(np.log([[trial.segments] for trial in trials]), (errors - level) / spread)
    places = np.log(counts)[:, None]
    mean, bound = process.predict(places), gaussian_lcb(places, process, kappa=KAPPA)
    columns = {"mean": mean, "low": bound, "high": 2 * mean - bound}
    surrogate = {name: np.exp(level + spread * values) for name, values in columns.items()}
    return pd.DataFrame({**surrogate, "acquisition": bound}, index=pd.Index(list(counts), name="segments"))
