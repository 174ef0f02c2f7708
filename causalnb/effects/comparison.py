"""What one matching did, for reading: scores, weights, counts and balance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.core.storage import Storable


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
    treated: np.ndarray,
    groups: tuple[np.ndarray, np.ndarray],
    weights: tuple[np.ndarray, np.ndarray],
    coefficients: np.ndarray,
    names: list,
    scaled_by: int,
) -> Comparison:
    """Pairs are (treated, controls); `scaled_by` picks the group whose spread scales the balance."""
    scores, row_weights = np.empty(len(treated)), np.empty(len(treated))
    size, plain, matched = len(coefficients), [], []
    for rows, group, weight in zip(
        (np.flatnonzero(treated), np.flatnonzero(~treated)), groups, weights, strict=True
    ):
        scores[rows], row_weights[rows] = coefficients.astype(np.float32) @ group[:size], weight
        plain.append(group[1:size] @ group[0] / len(rows))
        matched.append(group[1:size] @ weight / (weight.sum() or np.nan))
    deviations = groups[scaled_by][1:size] - plain[scaled_by][:, None]
    spread = np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / max(deviations.shape[1] - 1, 1))
    scores = 1 / (1 + np.exp(-np.clip(scores, -50, 50)))
    means = np.array([*plain, *matched, spread], float)
    return Comparison(treated=treated, scores=scores, weights=row_weights, names=names, means=means)
