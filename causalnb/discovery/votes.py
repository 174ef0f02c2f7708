"""The groups' votes, and the paper's scores of them: confidence S, CRR and DDA."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.core.storage import Storable
from causalnb.discovery.expert import Expert
from causalnb.historian.table import Tag


@dataclass(eq=False)
class Votes(Storable):
    """All that the fits leave behind. Any expert can be scored against it without a refit."""

    tags: list[Tag]
    edges: pd.DataFrame
    """One row per edge that a group found: group, and the fields of EDGE. Tags are positions."""
    non_gaussianity: np.ndarray
    """Per group and tag; NaN where the tag sat the group out."""
    dependence: np.ndarray
    starts: pd.Index | None

    @property
    def took_part(self) -> np.ndarray:
        return ~np.isnan(self.non_gaussianity)

    def statements(self, expert: Expert) -> list[tuple[int, int, str]]:
        """The expert's statements by position, leaving out those on tags that were set aside."""
        place = {tag: at for at, tag in enumerate(self.tags)}
        return [
            (place[a], place[b], kind)
            for (a, b), kind in expert.statements().items()
            if {a, b} <= place.keys()
        ]

    def confidence(self, expert: Expert) -> np.ndarray:
        """S = 1 - (h + l) / M per group, over the statements whose tags both took part in it."""
        took_part = self.took_part
        group, cause, effect, vote = (
            self.edges[name].to_numpy() for name in ("group", "cause", "effect", "vote")
        )
        wrong, judged = np.zeros(len(took_part)), np.zeros(len(took_part))
        for a, b, kind in self.statements(expert):
            if kind == "no_influence":
                found = self._reach(a)[:, b]
            else:
                is_it = (cause == a) & (effect == b)
                found = np.bincount(group[is_it], vote[is_it], len(took_part))
            both = took_part[:, a] & took_part[:, b]
            judged += both
            wrong += both * (1 - found if kind == "required" else found)
        return 1 - wrong / np.maximum(judged, 1)

    def crr(self, expert: Expert, confidence: np.ndarray, counted: pd.Series | None = None) -> np.ndarray:
        """Each edge's share of the groups: weighted by S, unless the expert named it or all S are 0."""
        edges = self.edges if counted is None else self.edges[counted]
        plain, _ = self._share(edges, np.ones(len(confidence)))
        weighted, has_weight = self._share(edges, confidence)
        for a, b, _kind in self.statements(expert):
            has_weight[a, b] = False
        return np.where(has_weight, weighted, plain)

    def _share(self, edges: pd.DataFrame, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size, took_part = len(self.tags), self.took_part.astype(float)
        pair = edges["cause"].to_numpy(int) * size + edges["effect"].to_numpy(int)
        found = np.bincount(
            pair, edges["vote"].to_numpy() * weights[edges["group"].to_numpy(int)], size * size
        )
        possible = (took_part.T * weights) @ took_part
        # Rounded, so that 4 groups of 20 pass a threshold of 0.2 whatever the order of the sums.
        return (found.reshape(size, size) / np.maximum(possible, 1e-300)).round(12), possible > 0

    def _reach(self, source: int) -> np.ndarray:
        """Per group and tag, the weakest vote on the best path from the source."""
        group, cause, effect, vote = (
            self.edges[name].to_numpy() for name in ("group", "cause", "effect", "vote")
        )
        reach, before = np.zeros(self.non_gaussianity.shape), -1.0
        reach[:, source] = 1
        while reach.sum() > before:
            before = reach.sum()
            np.maximum.at(reach, (group, effect), np.minimum(reach[group, cause], vote))
        return reach


def asymmetry(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """DDA. It is 0 for a pair that no group links."""
    return (np.abs(forward - backward) / np.maximum(forward + backward, 1e-300)).round(12)
