"""The adaptive lasso with BIC, by which `lingam` prunes its edges, on a correlation matrix."""

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.discovery.regression import COLLINEAR, regression_of, sweep


@kernel
def adaptive_lasso(correlation: np.ndarray, target: int, candidates: np.ndarray, rows: int) -> np.ndarray:
    """Which candidates stay. Follows the lasso's path from knot to knot and keeps the knot of least BIC."""
    size = len(candidates)
    matrix, active = regression_of(correlation, target, candidates)
    noise = matrix[size, size] / max(rows - size - 1, 1)
    cost = np.full(size, np.inf)  # a coefficient's penalty is the inverse of its least-squares size
    for term in range(size):
        if active[term]:
            cost[term] = 1 / max(abs(matrix[term, size]), COLLINEAR)
    for term in range(size):
        if active[term]:
            sweep(matrix, term)
            active[term] = False

    best, least = active.copy(), matrix[size, size] / noise
    pull = np.zeros(size)  # the signed penalty of each active term
    level, moved = np.inf, -1
    for _ in range(8 * size + 1):
        level, moved, sign, shrinkage = _next_knot(matrix, active, pull, cost, level, moved)
        count = 0
        for term in range(size):
            count += active[term] and term != moved
        criterion = (matrix[size, size] + shrinkage * level**2) / noise + np.log(rows) * count
        if criterion < least:
            least = criterion
            for term in range(size):
                best[term] = active[term] and term != moved
        if moved < 0:
            break
        sweep(matrix, moved)
        active[moved] = not active[moved]
        pull[moved] = sign * cost[moved] if active[moved] else 0.0
    return best


@kernel
def _next_knot(
    matrix: np.ndarray, active: np.ndarray, pull: np.ndarray, cost: np.ndarray, level: float, last: int
) -> tuple[float, int, float, float]:
    """The next lower penalty level at which a term enters or leaves, that term, and its sign.

    Also how fast the residual variance grows with the level squared, up to there.
    """
    size = len(active)
    knot, moved, moved_sign, shrinkage = 0.0, -1, 0.0, 0.0
    for term in range(size):
        # An active term's coefficient, or another's covariance with the residual, is start - level * drift.
        start, drift = matrix[term, size], 0.0
        for other in range(size):
            drift += matrix[term, other] * pull[other]
        shrinkage += pull[term] * drift
        for sign in (1.0, -1.0):
            at = start / drift if active[term] else start / (drift + sign * cost[term])
            if knot < at < level * (1 - 1e-7 if term == last else 1.0):
                knot, moved, moved_sign = at, term, sign
    return knot, moved, moved_sign, shrinkage
