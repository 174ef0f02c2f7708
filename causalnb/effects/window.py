"""One link's strength in each window: rises and falls of the cause, each matched against its holds."""

from typing import NamedTuple

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.effects.algebra import dot
from causalnb.effects.matching import CALIPER, Pair, contrast, fit_outcomes, match, ratio, remove_expected
from causalnb.effects.propensity import fit_propensity, logits

FALL, HOLD, RISE = range(3)
OUTCOMES = 3
"""The last rows of a table: the cause's move, the effect's move, and the effect's move as -1, 0 or 1."""

DIRECTION, DIRECTION_ERROR, SLOPE, SLOPE_ERROR, MATCHED, TREATED, CONTROLS, IMBALANCE, STATUS = range(9)
SCALES = {"direction": DIRECTION, "slope": SLOPE}
OK, PINNED, STOPPED, FROZEN, NO_DATA, MISSING, CAUSE_STILL, FEW_MATCHES = range(8)
STATUS_WORDS = [
    "ok",
    "pinned",
    "stopped",
    "frozen",
    "no data",
    "missing values",
    "cause did not move",
    "too few matches",
]

BATCHES = 20
FEWEST_MATCHED = 20
FEWEST_CONTROLS = 5
"""As an effective number: controls that are reused a lot count for less."""
MOST_REUSE = 8.0
"""Times the even share. Where controls are scarcer than that, a few of them would decide the estimate."""
SMALLEST_DOSE = 0.02
"""In usual moves. With less, the covariates alone explain the cause's moves."""
PROPENSITY_ROWS = 512


class Rows(NamedTuple):
    """A link's usable rows: first the cause's falls, then its holds, then its rises, each in time order."""

    table: np.ndarray
    before: np.ndarray
    """before[kind, i]: where in the table the rows of that kind start, from the i-th usable row on."""


@kernel
def group_of(table: np.ndarray, start: int, stop: int, centre: np.ndarray) -> np.ndarray:
    """These rows with ones put first, and centred so that float32 sums keep their digits."""
    group = np.empty((len(table) + 1, stop - start), np.float32)
    for i in range(stop - start):
        group[0, i] = 1
    for j in range(len(table)):
        source, target, middle = table[j, start:stop], group[j + 1], centre[j]
        for i in range(stop - start):
            target[i] = source[i] - middle
    return group


@kernel
def centre_of(table: np.ndarray, start: int, stop: int) -> np.ndarray:
    centre = np.empty(len(table), np.float32)
    for j in range(len(table)):
        source, total = table[j, start:stop], np.float32(0)
        for i in range(stop - start):
            total += source[i] - source[0]
        centre[j] = source[0] + total / (stop - start)
    return centre


@kernel
def match_moves(moves: np.ndarray, holds: np.ndarray) -> tuple[np.ndarray, Pair, Pair]:
    """The propensity's coefficients, and what `match` gives. Too few controls give no weights."""
    most_rows = min(PROPENSITY_ROWS, moves.shape[1] + holds.shape[1])  # a bare constant would compile twice
    coefficients = fit_propensity(moves, holds, len(moves) - OUTCOMES, most_rows, 2.0)
    most_reuse = MOST_REUSE * max(moves.shape[1] / holds.shape[1], 1.0)
    weights, grades = match(logits(moves, coefficients), logits(holds, coefficients), CALIPER, most_reuse)
    if not dot(weights[0], weights[0]) ** 2 > FEWEST_CONTROLS * dot(weights[1], weights[1]):
        weights[0].fill(0)
        weights[1].fill(0)
    return coefficients, weights, grades


@kernel
def _batch_cuts(before: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Batches in time, as positions within each kind's rows. Moves and holds have an equal say in them,
    so that one busy hour does not fall into a single batch and show no scatter."""
    holds = before[HOLD, stop] - before[HOLD, start]
    moves = stop - start - holds
    cuts = np.zeros((3, BATCHES + 1), np.int64)
    low = start
    for b in range(1, BATCHES + 1):
        high = stop
        while low < high:
            middle = (low + high) // 2
            held = before[HOLD, middle] - before[HOLD, start]
            if (held * moves + (middle - start - held) * holds) * BATCHES < 2 * b * holds * moves:
                low = middle + 1
            else:
                high = middle
        for kind in range(3):
            cuts[kind, b] = before[kind, low] - before[kind, start]
    return cuts


@kernel
def _estimate(table: np.ndarray, before: np.ndarray, start: int, stop: int, out: np.ndarray) -> None:
    size = len(table) + 1 - OUTCOMES
    cuts = _batch_cuts(before, start, stop)
    centre = centre_of(table, before[HOLD, start], before[HOLD, stop])
    holds = group_of(table, before[HOLD, start], before[HOLD, stop], centre)
    factor, model = fit_outcomes(holds, size)
    remove_expected(holds, model)

    totals, imbalance = np.zeros((1 + OUTCOMES, BATCHES)), 0.0
    for kind in range(FALL, RISE + 1, 2):
        if cuts[kind, BATCHES] < FEWEST_CONTROLS:
            continue
        moves = group_of(table, before[kind, start], before[kind, stop], centre)
        _, weights, grades = match_moves(moves, holds)
        remove_expected(moves, model)
        batches, left = contrast((moves, holds), weights, grades, (cuts[kind], cuts[HOLD]), factor)
        for b in range(BATCHES):
            out[MATCHED] += batches[b, 0]
            for k in range(1 + OUTCOMES):
                totals[k, b] += batches[b, k] * (kind - HOLD if k else 1)
        worst = 0.0
        for j in range(1, size):
            variance = 0.0
            for i in range(1, j + 1):
                variance += factor[i, j] ** 2 / holds.shape[1]
            if variance:
                worst = max(worst, abs(left[j]) / np.sqrt(variance))
        imbalance += worst

    dose = 0.0
    for b in range(BATCHES):
        dose += totals[1, b]
    if out[MATCHED] >= FEWEST_MATCHED and dose > SMALLEST_DOSE * out[MATCHED]:
        out[DIRECTION], out[DIRECTION_ERROR] = ratio(totals[3], totals[0], holds.shape[1], size)
        out[SLOPE], out[SLOPE_ERROR] = ratio(totals[2], totals[1], holds.shape[1], size)
        out[IMBALANCE], out[STATUS] = imbalance / out[MATCHED], OK


@kernel
def _estimate_each(
    table: np.ndarray, before: np.ndarray, bounds: np.ndarray, chosen: np.ndarray, out: np.ndarray
) -> None:
    for window in chosen:
        _estimate(table, before, bounds[window, 0], bounds[window, 1], out[window])


def estimate_windows(rows: Rows, bounds: np.ndarray) -> np.ndarray:
    """A row of figures for each (start, stop) among the usable rows. Slopes are in usual moves."""
    firsts, lasts = rows.before[:, bounds[:, 0]], rows.before[:, bounds[:, 1]]
    counts = lasts - firsts
    effect_moves = np.r_[0, np.cumsum(rows.table[-1] != 0)]
    out = np.full((len(bounds), STATUS + 1), np.nan)
    out[:, MATCHED], out[:, TREATED], out[:, CONTROLS] = 0, counts[FALL] + counts[RISE], counts[HOLD]
    enough_controls = out[:, CONTROLS] >= len(rows.table) + FEWEST_CONTROLS
    cause_moves = out[:, TREATED] >= FEWEST_MATCHED
    is_still = ~cause_moves & (out[:, CONTROLS] > 9 * out[:, TREATED]) & enough_controls
    is_pinned = cause_moves & (effect_moves[lasts] == effect_moves[firsts]).all(axis=0)
    out[:, STATUS] = np.select([is_pinned, is_still], [PINNED, CAUSE_STILL], FEW_MATCHES)
    out[is_pinned, :MATCHED] = 0
    _estimate_each(*rows, bounds, np.flatnonzero(cause_moves & enough_controls & ~is_pinned), out)
    return out
