"""The effect of one yes-or-no treatment on the treated."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted, listing
from causalnb.core.kernels import kernel
from causalnb.core.result import Result
from causalnb.effects.comparison import Comparison, compare
from causalnb.effects.matching import (
    CALIPER,
    contrast,
    fit_outcomes,
    margin_factor,
    match,
    ratio,
    remove_expected,
)
from causalnb.effects.propensity import fit_propensity, logits
from causalnb.effects.treatment import sample_of
from causalnb.effects.window import BATCHES
from causalnb.historian.table import Data, Tag

MOST_BATCHES = 1000
PROPENSITY_ROWS = 100_000
FEWEST_MATCHED = 5


@dataclass(kw_only=True, eq=False, repr=False)
class MatchedEffect(Result):
    title: ClassVar[str] = "Effect on the treated"

    att: float
    interval: tuple[float, float]
    """95%."""
    comparison: Comparison
    index: pd.Index
    rows: np.ndarray
    """The positions, in the data, of the rows that had every value."""

    @property
    def scores(self) -> pd.Series:
        """Each row's propensity: its chance of being treated, given its covariates."""
        return self._by_row(self.comparison.scores, "score")

    @property
    def weights(self) -> pd.Series:
        """1 for a matched treated row; for a control, how many treated rows it stands for."""
        return self._by_row(self.comparison.weights, "weight")

    @property
    def balance(self) -> pd.DataFrame:
        """Treated minus controls per covariate, before and after, in the treated's standard deviations."""
        return self.comparison.balance

    @property
    def counts(self) -> dict[str, int]:
        return self.comparison.counts

    def _by_row(self, values: np.ndarray, name: str) -> pd.Series:
        spread = np.full(len(self.index), np.nan)
        spread[self.rows] = values
        return pd.Series(spread, self.index, name=name)

    @property
    def verdict(self) -> str:
        (low, high), counts = self.interval, self.counts
        doubt = ", so there may be no effect" if low <= 0 <= high else ""
        return (
            f"Among the treated, {self.settings['treatment']} changes {self.settings['outcome']} by "
            f"{self.att:.4g} (95% interval {low:.4g} to {high:.4g}{doubt}). {counts['matched']:,} of "
            f"{counts['treated']:,} treated rows were matched with {counts['controls used']:,} of "
            f"{counts['controls']:,} controls, {counts['controls reused']:,} of them more than once."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Balance, in standard deviations": self.balance, "Rows": pd.DataFrame([self.counts])}

    def plot(self) -> Any:
        from causalnb.views.effects import matching_figure

        return matching_figure({str(self.settings["treatment"]): self.comparison})

    def explore(self) -> Any:
        from causalnb.widgets.effects.matching import MatchingViewer

        return MatchingViewer(self)


def estimate_att(
    data: Data,
    treatment: Tag,
    outcome: Tag,
    covariates: Iterable[Tag] = (),
    *,
    caliper: float | None = CALIPER,
) -> MatchedEffect:
    """The mean effect of a 0/1 treatment on those treated, by propensity-score matching.

    Covariates may be numbers or categories; with none, the groups are compared directly. A treated row is
    dropped when no control lies within `caliper` standard deviations of its logit; None keeps them all.
    With a clock the interval allows for autocorrelation; without one, rows are taken as independent.
    """
    if caliper is not None:
        check_number("caliper", caliper, 0, 100)
    sample = sample_of(data, treatment, outcome, covariates)
    groups, size = sample.groups, len(sample.names) + 1
    coefficients = fit_propensity(*groups, size, PROPENSITY_ROWS, 1e-4)
    scores = logits(groups[0], coefficients), logits(groups[1], coefficients)
    weights, grades = match(*scores, np.inf if caliper is None else float(caliper), np.inf)
    comparison = compare(sample.treated, groups, weights, scores, sample.names, scaled_by=0)
    _check_overlap(comparison, scores, weights)

    factor, model = fit_outcomes(groups[1], size)
    for group in groups:
        remove_expected(group, model)
    cuts = _cuts(sample.treated, groups[0].shape[1], BATCHES if sample.has_clock else MOST_BATCHES)
    batches, _ = contrast(groups, weights, grades, cuts, factor)
    effects, counts = batches[:, 1].copy(), batches[:, 0].copy()
    att, error = (sample.unit * figure for figure in ratio(effects, counts, groups[1].shape[1], size))
    margin = error * margin_factor(_independent_parts(counts, weights[1]))
    settings = {"treatment": treatment, "outcome": outcome, "covariates": sample.names, "caliper": caliper}
    if dropped := int(len(weights[0]) - weights[0].sum()):
        sample.notes.append(f"Left out {counted(dropped, 'treated row')} with no control inside the caliper.")
    return MatchedEffect(
        att=att,
        interval=(att - margin, att + margin),
        comparison=comparison,
        index=sample.index,
        rows=sample.rows,
        notes=sample.notes,
        settings=settings,
    )


@kernel
def _cuts(treated: np.ndarray, ones: int, batches: int) -> tuple[np.ndarray, np.ndarray]:
    """Batches in row order. Both groups have an equal say, so that a short trial spans several."""
    rows, zeros = len(treated), len(treated) - ones
    cuts, count, seen = np.zeros((2, batches + 2), np.int64), 1, 0
    share = due = 2 * ones * zeros / batches
    for row in range(1, rows + 1):
        seen += treated[row - 1]
        said = seen * zeros + (row - seen) * ones
        if said >= due or rows <= batches or row == rows:
            cuts[0, count], cuts[1, count] = seen, row - seen
            count, due = count + 1, max(said // share + 1, count + 1) * share
    return cuts[0, :count], cuts[1, :count]


def _independent_parts(counts: np.ndarray, loads: np.ndarray) -> int:
    """The interval is no surer than its scarcest ingredient: batches with treated rows, or controls."""
    return max(min(np.count_nonzero(counts), round(loads.sum() ** 2 / (loads @ loads))), 3)


def _check_overlap(comparison: Comparison, scores: tuple, weights: tuple) -> None:
    if weights[0].sum() >= min(FEWEST_MATCHED, len(weights[0])) and scores[0].min() <= scores[1].max():
        return
    apart = comparison.balance.before.abs().nlargest(3).index
    raise DataError(
        f"The treated and the controls do not overlap, so they cannot be compared: they differ most in "
        f"{listing(apart)}. Leave out any covariate that is a copy or a result of the treatment."
    )
