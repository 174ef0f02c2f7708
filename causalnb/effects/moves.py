"""A tag's moves from row to row, the dead band that codes them, and a link's table of usable rows."""

from dataclasses import dataclass

import numpy as np

from causalnb.core.storage import Storable
from causalnb.effects.links import Link
from causalnb.effects.window import FALL, HOLD, RISE, Rows
from causalnb.historian.runs import flat_line
from causalnb.historian.table import Tag

HOLD_SHARE = 1 / 3
SAMPLE_ROWS = 200_000
LARGEST_VALUE = 1e9
"""In usual moves. Beyond it lie only error codes such as 3.4e38, whose squares would overflow."""


@dataclass
class Habit(Storable):
    """How a tag behaves over the whole series. Every window uses the same figures."""

    dead_band: float
    """A move of this size or less counts as none."""
    usual_move: float
    usual_level: float


def habit_of(values: np.ndarray, usable: np.ndarray, dead_band: float | None = None) -> Habit:
    """A pinned stretch says nothing of how a tag moves, so flat lines are left out."""
    stride = len(values) // SAMPLE_ROWS | 1
    sizes = np.abs(values[1::stride] - values[:-1:stride])
    known = usable[1::stride] & usable[:-1:stride] & ~np.isnan(sizes)
    if not known.any():
        return Habit(dead_band or 0.0, 1.0, 0.0)
    levels = values[1::stride][known]
    level = float(np.median(levels[:: len(levels) // 1000 | 1]))
    if (sizes[known] == 0).any():
        free = known & ~flat_line(values)[1::stride]
        known = free if free.any() else known
    sizes = np.sort(sizes[known])
    band = _dead_band(sizes, level) if dead_band is None else dead_band
    moves = sizes[np.searchsorted(sizes, band, side="right") :]
    return Habit(band, float(moves[len(moves) // 2]) if len(moves) else 1.0, level)


def _dead_band(sizes: np.ndarray, level: float) -> float:
    """The cut that comes nearest to calling a third of the moves none, halfway between two sizes.

    Rounded values have few sizes, each blurred by floating point: a cut never runs through one of them.
    """
    target = int(HOLD_SHARE * len(sizes))
    blur = max(min(3e-7 * abs(level), 0.02 * sizes[target]), 1e-6 * sizes[target], 1e-13 * abs(level))
    first, last = (
        np.searchsorted(sizes, sizes[target] - blur),
        np.searchsorted(sizes, sizes[target] + blur, "right"),
    )
    too_few_below = first < 0.1 * len(sizes)
    if last == len(sizes):  # no size is larger: a constant, or a switch that flips most of the time
        return float(sizes[-1] / 2 if sizes[-1] > blur else blur)
    if too_few_below or last - target < target - first:
        return float(sizes[last - 1] + min(sizes[last] - sizes[last - 1], sizes[last - 1] + 2 * blur) / 2)
    return float(sizes[first - 1] + sizes[first]) / 2


def link_rows(
    link: Link, columns: dict[Tag, np.ndarray], habits: dict[Tag, Habit], usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The link's terms and the effect's coded move, in usual moves; the kind of each row; and its position.

    A row takes part when it has every term, and the machine ran without a gap through all that they span.
    """
    reach, rows = link.reach, len(usable)
    if rows <= reach:
        return np.empty((len(link.terms) + 1, 0), np.float32), np.empty(0, np.int8), np.empty(0, np.int64)
    unusable = np.r_[0, np.cumsum(~usable, dtype=np.int32)]
    complete = unusable[reach + 1 :] == unusable[: rows - reach]
    table = np.empty((len(link.terms) + 1, rows - reach), np.float32)
    codes = []
    with np.errstate(over="ignore", invalid="ignore"):
        for place, (tag, back, is_move) in enumerate(link.terms):
            values, habit = columns[tag], habits[tag]
            base = values[reach - back - 1 : rows - back - 1] if is_move else habit.usual_level
            term = values[reach - back : rows - back] - base
            np.multiply(term, 1 / habit.usual_move, out=table[place], casting="same_kind")
            complete &= np.abs(table[place]) < LARGEST_VALUE
            if place >= len(link.covariates):
                codes.append((term > habit.dead_band).view(np.int8) - (term < -habit.dead_band).view(np.int8))
    table[-1] = codes[1]
    kept = np.flatnonzero(complete)
    return table if complete.all() else table.take(kept, axis=1), codes[0][kept] + HOLD, kept + reach


def by_kind(table: np.ndarray, kinds: np.ndarray) -> Rows:
    before, first = np.zeros((3, len(kinds) + 1), np.int32), 0
    for kind in (FALL, HOLD, RISE):
        before[kind, 0], before[kind, 1:] = first, kinds == kind
        first = np.cumsum(before[kind], out=before[kind])[-1]
    return Rows(table.take(np.argsort(kinds, kind="stable"), axis=1), before)
