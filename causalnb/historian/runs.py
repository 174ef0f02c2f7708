"""Runs of equal rows, and flat lines among them."""

import numpy as np

SHORTEST_FLAT_LINE = 10
TIMES_THE_USUAL_HOLD = 8


def runs_of(mask: np.ndarray) -> np.ndarray:
    """(start, stop) positions of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def rows_in(runs: np.ndarray, rows: int) -> np.ndarray:
    """The mask of these (start, stop) runs, which may overlap or pass the ends."""
    mask = np.zeros(rows, bool)
    for start, stop in runs.tolist():
        mask[max(start, 0) : stop] = True
    return mask


def flat_line(values: np.ndarray) -> np.ndarray:
    """The rows in which a tag holds one value for far longer than it usually does.

    A rounded, slow tag holds each value for a while, so the yardstick is the tag's own habit.
    """
    repeats = values[1:] == values[:-1]
    holds = runs_of(repeats)
    holds[:, 1] += 1
    lengths = holds[:, 1] - holds[:, 0]
    if not len(holds) or lengths.max() < SHORTEST_FLAT_LINE:
        return np.zeros(len(values), bool)
    missing = np.count_nonzero(np.isnan(values))
    if lengths.sum() + missing == len(values) and (values[holds[:, 0]] == values[holds[0, 0]]).all():
        return np.ones(len(values), bool)
    holds_by_length = np.bincount(np.minimum(lengths, 100_000))
    holds_by_length[1] = len(values) - missing - lengths.sum()
    usual = np.searchsorted(np.cumsum(holds_by_length), 0.9 * holds_by_length.sum())
    return rows_in(holds[lengths >= max(SHORTEST_FLAT_LINE, TIMES_THE_USUAL_HOLD * usual)], len(values))
