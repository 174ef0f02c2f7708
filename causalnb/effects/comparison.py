"""What one matching did, for reading: scores, weights, counts and balance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.core.kernels import kernel
from causalnb.core.storage import Storable
from causalnb.effects.algebra import dot
from causalnb.effects.matching import Pair
from causalnb.effects.propensity import chance_of


@dataclass(kw_only=True, eq=False, repr=False)
class Comparison(Storable):
    """Rows in the data's order."""

    treated: np.ndarray
    scores: np.ndarray
    weights: np.ndarray
    """1 for a matched treated row; for a control, how many treated rows it stands for."""
    names: list
    means: np.ndarray
    """Per covariate: treated, control, matched treated, matched control, and the spread that scales them."""

    @property
    def balance(self) -> pd.DataFrame:
        """The covariates' differences in standard deviations. Under 0.1 is good."""
        treated, control, matched_treated, matched_control, spread = self.means
        spread = np.where(spread > 0, spread, np.inf)
        differences = {
            "before": (treated - control) / spread,
            "after": (matched_treated - matched_control) / spread,
        }
        return pd.DataFrame(differences, index=pd.Index(self.names, name="covariate", tupleize_cols=False))

    @property
    def counts(self) -> dict[str, int]:
        loads = self.weights[~self.treated]
        return {
            "treated": int(self.treated.sum()),
            "matched": int(np.count_nonzero(self.weights[self.treated])),
            "controls": len(loads),
            "controls used": int(np.count_nonzero(loads)),
            "controls reused": int(np.count_nonzero(loads > 1)),
            "effective controls": round(float(loads.sum() ** 2 / (loads**2).sum())) if loads.any() else 0,
        }

    def overlap(self, bins: int = 20) -> pd.DataFrame:
        """Counts by propensity score. The matched controls should follow the treated."""
        edges = np.linspace(self.scores.min() - 1e-9, self.scores.max() + 1e-9, bins + 1)
        if edges[-1] - edges[0] < 0.02:
            edges = np.linspace(edges[0] - 0.01, edges[-1] + 0.01, bins + 1)
        weights = {
            "treated": self.treated,
            "controls": ~self.treated,
            "matched controls": self.weights * ~self.treated,
        }
        counts = {
            name: np.histogram(self.scores, edges, weights=each * 1.0)[0] for name, each in weights.items()
        }
        return pd.DataFrame(counts, index=pd.Index((edges[1:] + edges[:-1]) / 2, name="propensity"))


def compare(
    treated: np.ndarray, groups: Pair, weights: Pair, logits: Pair, names: list, scaled_by: int
) -> Comparison:
    """Pairs are (treated, controls); `scaled_by` picks the group whose spread scales the balance."""
    scores, row_weights = _by_row(treated, logits, weights)
    means = _means(groups, weights, len(names), scaled_by)
    return Comparison(treated=treated, scores=scores, weights=row_weights, names=names, means=means)


@kernel
def _by_row(treated: np.ndarray, logits: Pair, weights: Pair) -> Pair:
    """Scores and weights in the data's order. It has no branch, as the groups alternate at random."""
    places, ones, zeros = np.empty(len(treated), np.uint32), 0, len(logits[0])
    for row in range(len(treated)):
        places[np.uint64(zeros + treated[row] * (ones - zeros))] = row
        ones, zeros = ones + treated[row], zeros + 1 - treated[row]
    scores, row_weights = np.empty(len(treated)), np.empty(len(treated))
    for k in range(2):
        own, logit, weight = places[k * ones :], logits[k], weights[k]
        for i in range(len(logit)):
            scores[own[i]], row_weights[own[i]] = logit[i], weight[i]
    for row in range(len(scores)):
        scores[row] = chance_of(scores[row])
    return scores, row_weights


@kernel
def _means(groups: Pair, weights: Pair, covariates: int, scaled_by: int) -> np.ndarray:
    means = np.empty((5, covariates))
    for k in range(2):
        group, rows, matched = groups[k], groups[k].shape[1], dot(groups[k][0], weights[k])
        for j in range(covariates):
            values = group[1 + j]
            means[k, j], means[2 + k, j] = dot(values, group[0]) / rows, dot(values, weights[k]) / matched
            if k == scaled_by:
                squares = 0.0
                for i in range(rows):
                    squares += (values[i] - means[k, j]) ** 2
                means[4, j] = np.sqrt(squares / max(rows - 1, 1))
    return means
