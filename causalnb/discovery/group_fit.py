"""What a model finds in one group of rows, and the rules that all models share."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from causalnb.discovery.entropy import negentropies


class Edge(NamedTuple):
    cause: int
    effect: int
    vote: float
    """1, or a half for each direction of a link that the group cannot direct."""
    lag: int
    strength: float
    share: float


EDGE = np.dtype(list(Edge.__annotations__.items()))
CHECKED_ROWS = 8192
_UNEVEN = np.arange(CHECKED_ROWS) + np.random.default_rng(0).random(CHECKED_ROWS)
GAUSSIAN_PAIR = 18.5
"""Chi-squared with four degrees of freedom: two Gaussian residuals pass it once in a thousand."""


@dataclass
class GroupFit:
    tags: np.ndarray
    """The positions of the tags that took part. Everything below counts within these."""
    rows: int
    edges: np.ndarray
    non_gaussianity: np.ndarray
    """Of each tag's residual; chi-squared with two degrees of freedom if it is Gaussian."""
    dependence: np.ndarray
    """The correlation between the sizes of two residuals, which is zero if they are independent."""


def no_fit() -> GroupFit:
    return GroupFit(np.empty(0, int), 0, np.empty(0, EDGE), np.empty(0), np.empty((0, 0)))


def checked_rows(rows: int) -> np.ndarray:
    """Enough of the rows to check the assumptions. On more, any rounding would pass for non-Gaussian.

    They are unevenly spaced, or they could fall in step with a logger's or an operator's rhythm.
    """
    return np.arange(rows) if rows <= CHECKED_ROWS else (_UNEVEN * (rows / CHECKED_ROWS)).astype(int)


def check_residuals(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`non_gaussianity` and `dependence` of residuals at the checked rows."""
    centred = np.ascontiguousarray(residuals - residuals.mean(axis=1, keepdims=True), np.float32)
    sizes = np.abs(centred)
    sizes -= sizes.mean(axis=1, keepdims=True)
    products = sizes @ sizes.T
    spread = np.sqrt(np.maximum(products.diagonal(), 1e-30))
    return 2 * centred.shape[1] * negentropies(centred), products / np.outer(spread, spread)


def lack_direction(edges: np.ndarray, non_gaussianity: np.ndarray, rows: int) -> np.ndarray:
    """Per edge: is LiNGAM blind to its direction? It needs noise, and not Gaussian noise at both ends."""
    is_gaussian = non_gaussianity[edges["cause"]] + non_gaussianity[edges["effect"]] < GAUSSIAN_PAIR
    return is_gaussian | (rows * (1 - edges["share"]) < 2)


def chance_share(rows: int, candidates: int) -> float:
    """The share of variance that chance gives any of these candidates about once in twenty tables."""
    return float(2 * np.log(10 * candidates) / rows)


def with_open_directions(edges: np.ndarray, is_open: np.ndarray) -> np.ndarray:
    """Split the vote of each open edge between its two directions."""
    back = edges[is_open]
    back["cause"], back["effect"] = edges["effect"][is_open], edges["cause"][is_open]
    back["strength"] = back["share"] / back["strength"]  # the slope of the same regression, run backwards
    back["vote"] = edges["vote"][is_open] = 0.5
    taken = set(edges[["cause", "effect"]].tolist())
    return np.concatenate([edges, back[[pair not in taken for pair in back[["cause", "effect"]].tolist()]]])


def enough_rows(tags: int) -> int:
    return max(20, tags + 10)


def taking_part(present: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The tags (rows of `present`) to fit together, and the samples in which all of them have a value.

    The most patchy tags sit out, so that `least` samples stay whole.
    """
    whole = np.ones(present.shape[1], bool)
    kept: list[int] = []
    for tag in np.argsort(-np.count_nonzero(present, axis=1), kind="stable"):
        both = whole & present[tag]
        if np.count_nonzero(both) >= max(
            min(least, 0.98 * np.count_nonzero(whole)), enough_rows(len(kept) + 1)
        ):
            whole = both
            kept.append(tag)
    return np.array(sorted(kept), int), whole
