"""Finding a machine's stops without being told which tag shows them."""

from collections.abc import Hashable

import numpy as np

from causalnb.core.progress import check_stop
from causalnb.historian.runs import rows_in, runs_of

AT_REST = 0.15
"""A tag is at rest below this share of its running level."""
WITNESS_SHARE = 0.25
"""The share of the other tags that must fall or go quiet with it."""
SAME_STOP = 0.05
"""Two tags show the same stop when their rests differ by less than this share."""
SAMPLE_ROWS = 4000


def find_stops(columns: dict[Hashable, np.ndarray]) -> tuple[np.ndarray, Hashable | None]:
    """The stopped rows, and the tag that shows them.

    In a stop a tag such as the current rests near zero, well apart from its running range, and other
    tags leave theirs. One valve that closes while the rest carry on is no stop.
    """
    rows = len(next(iter(columns.values())))
    rests = {tag: resting for tag, values in columns.items() if (resting := _resting(values)) is not None}
    stopped, witness, most_votes = np.zeros(rows, bool), None, 0
    # A tag that rests for longer takes over only if its further rows look like a stop too.
    for tag in sorted(rests, key=lambda tag: np.count_nonzero(rests[tag])):
        resting = rests[tag]
        further, running = np.flatnonzero(resting & ~stopped), _sample(np.flatnonzero(~resting))
        shows_more = len(further) > SAME_STOP * np.count_nonzero(resting)
        if shows_more:
            check_stop()
            at_rest = _sample(further)
            others = [
                _goes_down(each[at_rest], each[running]) for name, each in columns.items() if name != tag
            ]
            votes = [vote for vote in others if vote is not None]
            if sum(votes) < max(1, WITNESS_SHARE * len(votes), most_votes - 1):
                continue
            witness, most_votes = tag, max(most_votes, sum(votes))
        stopped = rows_in(_with_ramps(columns[tag], resting, running), rows)
    return stopped, witness


def _sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(1, len(rows) // SAMPLE_ROWS) | 1]


def _resting(values: np.ndarray) -> np.ndarray | None:
    """The rows in which the tag rests near zero, if it has two such clearly separate states."""
    if values.min() > AT_REST * values.max():  # most tags never come near zero
        return None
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
    at_rest = _sample(np.flatnonzero(resting))
    jitter = np.nanmedian(np.abs(values[at_rest] - values[at_rest - 1]))
    if np.ptp(np.quantile(values[at_rest], [0.25, 0.75])) > max(0.15 * limit, 2 * jitter):
        return None  # a tag that wanders near zero is not at rest; one with a noisy sensor is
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


def least_running_level(running_values: np.ndarray) -> float:
    """Below this, the tag that shows the stops is at rest or on its way there or back."""
    low, middle = np.nanquantile(running_values, [0.05, 0.5])
    return float(min(0.9 * low, 0.5 * middle))


def _with_ramps(values: np.ndarray, resting: np.ndarray, running: np.ndarray) -> np.ndarray:
    """Each stop with its run-down and run-up, and one row more on either side."""
    low = runs_of(~(values >= least_running_level(values[running])) | resting)
    rests = runs_of(resting)
    rests = rests[rests[:, 1] - rests[:, 0] >= 2]
    return low[np.unique(np.searchsorted(low[:, 0], rests[:, 0], side="right") - 1)] + [-1, 1]
