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
WILD_MOVES, WILD_RANGES = 100, 3
"""A wild move is over this many usual moves, and over this many times the tag's usual range."""
LARGEST_VALUE = 1e9
"""In usual moves. Beyond it lie only error codes such as 3.4e38, whose squares would overflow."""


@dataclass
class Habit(Storable):
    """How a tag behaves over the whole series. Every window uses the same figures."""

    dead_band: float
    """A move of this size or less counts as none."""
    usual_move: float
    usual_level: float
    wild_move: float
    """A larger move is a glitch or an error code such as -9999, and would decide a slope alone."""
    is_coarse: bool = False
    """Whether its usual move is the smallest that it can make."""


def habit_of(values: np.ndarray, usable: np.ndarray, dead_band: float | None = None) -> Habit:
    """A pinned stretch says nothing of how a tag moves, so flat lines are left out."""
    stride = len(values) // SAMPLE_ROWS | 1
    sizes = np.abs(values[1::stride] - values[:-1:stride])
    known = usable[1::stride] & usable[:-1:stride] & ~np.isnan(sizes)
    if not known.any():
        return Habit(dead_band or 0.0, 1.0, 0.0, np.inf)
    levels = values[1::stride][known]
    low, level, high = np.quantile(levels[:: len(levels) // 2000 | 1], [0.02, 0.5, 0.98]).tolist()
    if (sizes[known] == 0).any():
        free = known & ~flat_line(values)[1::stride]
        known = free if free.any() else known
    sizes = np.sort(sizes[known])
    band = _dead_band(sizes, level) if dead_band is None else dead_band
    moves = sizes[np.searchsorted(sizes, band, side="right") :]
    if not len(moves):
        return Habit(band, 1.0, level, np.inf)
    usual = float(moves[len(moves) // 2])
    is_coarse = bool(sizes[0] == 0 and usual < 1.5 * sizes[np.searchsorted(sizes, 0, side="right")])
    return Habit(band, usual, level, max(WILD_MOVES * usual, WILD_RANGES * (high - low)), is_coarse)


def _dead_band(sizes: np.ndarray, level: float) -> float:
    """The cut that comes nearest to calling a third of the moves none, between two sizes.

    Rounded values have few sizes, each blurred by floating point: a cut never runs through one of them.
    """
    target = int(HOLD_SHARE * len(sizes))
    size = sizes[target]
    blur = max(min(3e-7 * abs(level), 0.1 * size), 1e-6 * size, 1e-13 * abs(level))
    first, last = np.searchsorted(sizes, size - blur), np.searchsorted(sizes, size + blur, "right")
    if last == len(sizes):  # no size is larger: a constant, or a switch that flips most of the time
        return float(max(size / 2, blur))
    if size > blur and sizes[last] - sizes[last - 1] < blur / 2:  # not rounded
        return float(size + sizes[target + 1]) / 2
    if first < 0.1 * len(sizes) or last - target < target - first:
        return float(sizes[last - 1] + min(sizes[last] - sizes[last - 1], size + 2 * blur) / 2)
    return float(sizes[first - 1] + sizes[first]) / 2


def wild_moves(values: np.ndarray, usable: np.ndarray, habit: Habit) -> int:
    """How many moves `link_rows` leaves out as glitches."""
    if not np.fmax.reduce(values) - np.fmin.reduce(values) > habit.wild_move:
        return 0
    return int(np.count_nonzero((np.abs(np.diff(values)) > habit.wild_move) & usable[1:] & usable[:-1]))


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
            largest = min(habit.wild_move / habit.usual_move if is_move else np.inf, LARGEST_VALUE)
            complete &= np.abs(table[place]) <= largest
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
