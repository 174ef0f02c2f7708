"""Tags that are another tag again, perhaps in other units."""

from collections.abc import Hashable

import numpy as np

FEWEST_ROWS, SAMPLE_ROWS = 10, 4000


def find_copies(columns: dict[Hashable, np.ndarray]) -> dict[Hashable, Hashable]:
    """Each tag that is a straight-line function of an earlier one, with that original."""
    if len(columns) < 2:
        return {}
    tags = list(columns)
    table = np.array([values[:: len(values) // SAMPLE_ROWS | 1] for values in columns.values()])
    known = np.isfinite(table)
    table, weights = np.where(known, table, 0), known.astype(float)
    centred = (table - table.sum(1, keepdims=True) / weights.sum(1, keepdims=True).clip(1)) * known
    # Correlations over the rows that both tags have, to find the few pairs worth a closer look.
    count, total = weights @ weights.T, centred @ weights.T
    spread = count * (centred**2 @ weights.T) - total**2
    alike = (count * (centred @ centred.T) - total * total.T) ** 2 > 0.98 * spread * spread.T
    copies: dict[Hashable, Hashable] = {}
    for first, second in np.argwhere(np.triu(alike & (count >= FEWEST_ROWS), 1)):
        both = known[first] & known[second]
        if not {tags[first], tags[second]} & copies.keys() and _is_copy(
            table[first, both], table[second, both]
        ):
            copies[tags[second]] = tags[first]
    return copies


def _is_copy(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether the two lie on a straight line, to within their rounding."""
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return False
    x_off, y_off = x - x.mean(), y - y.mean()
    slope = x_off @ y_off / (x_off @ x_off)
    misfit = np.var(y_off - slope * x_off)
    return bool(misfit < 0.01 * y_off.var() and misfit <= 1.3 * (_rounding(y) + slope**2 * _rounding(x)))


def _rounding(values: np.ndarray) -> float:
    """The variance that rounding adds: to the smallest step seen, or at least to single precision."""
    step = np.diff(np.unique(values)).min()
    return float(step**2 / 12 + (1e-7 * np.abs(values).max()) ** 2 + 1e-11 * values.var())
