"""Finding a machine's stops without being told which tag shows them."""

from collections.abc import Hashable

import numpy as np

from causalnb.historian.runs import rows_in, runs_of

AT_REST = 0.15
"""A tag is at rest below this share of its running level."""
WITNESS_SHARE = 0.25
"""The share of the other tags that must fall or go quiet with it."""
SAMPLE_ROWS = 4000


def find_stops(columns: dict[Hashable, np.ndarray]) -> tuple[np.ndarray, Hashable | None]:
    """The stopped rows, and the tag that shows them.

    In a stop a tag such as the current rests near zero, well apart from its running range, and other
    tags leave theirs. One valve that closes while the rest carry on is no stop.
    """
    rows = len(next(iter(columns.values())))
    best: tuple[float, int] = (0, 0)
    stops, witness = np.empty((0, 2), int), None
    for tag, values in columns.items():
        resting = _resting(values)
        if resting is None:
            continue
        at_rest, running = _sample(np.flatnonzero(resting)), _sample(np.flatnonzero(~resting))
        others = [_goes_down(each[at_rest], each[running]) for name, each in columns.items() if name != tag]
        votes = [vote for vote in others if vote is not None]
        # Of two tags that show the same stop, the one that shows more of it falls first and rises last.
        score = (sum(votes), int(np.count_nonzero(resting)))
        if score[0] >= max(1, WITNESS_SHARE * len(votes)) and _is_better(score, best):
            best, stops, witness = score, _with_ramps(values, resting, running), tag
    return rows_in(stops, rows), witness


def _is_better(score: tuple[float, int], best: tuple[float, int]) -> bool:
    return score[0] > best[0] + 1 or (score[0] >= best[0] - 1 and score[1] > best[1])


def _sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // SAMPLE_ROWS) | 1]


def _resting(values: np.ndarray) -> np.ndarray | None:
    """The rows in which the tag rests near zero, if it has two such clearly separate states."""
    sample = _sample(values)
    sample = sample[~np.isnan(sample)]
    if len(sample) < 10 or (high := np.quantile(sample, 0.99)) <= 0:
        return None
    working = sample[sample > 0.25 * high]
    limit = AT_REST * np.median(working)
    is_a_state = working.min() == working.max()  # a mode flag, whose zero need not mean "off"
    if is_a_state or np.quantile(sample, 0.002) < -limit:
        return None
    resting = values <= limit
    count = np.count_nonzero(resting)
    if count < 3 or np.count_nonzero(values <= 2 * limit) > 1.3 * count:
        return None
    runs_by_chance = count * (1 - count / len(values))
    return resting if len(runs_of(resting)) < 0.35 * runs_by_chance else None


def _goes_down(at_rest: np.ndarray, running: np.ndarray) -> bool | None:
    """Whether a tag sinks below its running range or goes quiet in the rest. None if it cannot tell."""
    at_rest, running = at_rest[~np.isnan(at_rest)], running[~np.isnan(running)]
    if len(at_rest) < 3 or len(running) < 3:
        return None
    low, lower, upper = np.quantile(running, [0.05, 0.25, 0.75])
    rest_lower, rest_middle, rest_upper = np.quantile(at_rest, [0.25, 0.5, 0.75])
    if lower == upper == rest_middle:
        return None
    return bool(rest_middle < low or rest_upper - rest_lower < 0.05 * (upper - lower))


def _with_ramps(values: np.ndarray, resting: np.ndarray, running: np.ndarray) -> np.ndarray:
    """Each stop with its run-down and run-up, and one row more on either side."""
    lower, middle = np.nanquantile(values[running], [0.05, 0.5])
    low = runs_of(~(values >= min(0.9 * lower, 0.5 * middle)) | resting)
    rests = runs_of(resting)
    rests = rests[rests[:, 1] - rests[:, 0] >= 2]
    return low[np.unique(np.searchsorted(low[:, 0], rests[:, 0], side="right") - 1)] + [-1, 1]
