"""`start`, `end` and `every`, applied to each batch so that a file need not fit in memory."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.historian.cells.times import MINUTE, Stamps, as_index, micros_of
from causalnb.historian.cells.words import is_empty
from causalnb.historian.request import Request

STEPS_KEPT = 64
ZONE_GRAIN = 15 * MINUTE
"""Every zone is a whole number of these from UTC, so slots of this length fit a grid on any clock."""


@dataclass
class Piece:
    """Samples of tags that share their stamps, in the order of the file."""

    stamps: Stamps
    values: dict[str, np.ndarray]
    is_long: bool = False
    steps: np.ndarray | None = None
    """Some of the times between samples, noted before they were thinned out."""

    def __getitem__(self, rows: np.ndarray) -> "Piece":
        values = {tag: each[rows] for tag, each in self.values.items()}
        return Piece(self.stamps[rows], values, self.is_long, self.steps)


def narrowed(piece: Piece, request: Request) -> tuple[list[Piece], Piece]:
    """The samples that the result can depend on, and those within the period, for counting."""
    if not (request.start or request.end or request.every):
        return [piece], piece
    never = np.zeros(len(piece.stamps.wall), bool)
    early = _compared(piece.stamps, request.start, request) < 0 if request.start else never
    late = _compared(piece.stamps, request.end, request) > 0 if request.end else never
    within = piece[~(early | late)] if early.any() or late.any() else piece
    if not request.every:
        rows = _needed(piece.stamps, early, late)
        return [Piece(piece.stamps, piece.values, piece.is_long, _steps(piece.stamps))[rows]], within

    def needed_of(filled: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        stamps = piece.stamps[filled]
        rows = _needed(stamps, early[filled], late[filled])
        rows = rows[_slot_edges(stamps.wall[rows], math.gcd(micros_of(request.every), ZONE_GRAIN))]
        return (rows if isinstance(filled, slice) else filled[rows]), _steps(stamps)

    pieces, of_full_column = [], None
    for tag, values in piece.values.items():
        empty = is_empty(values)  # in a wide table, no sample; in a long one, a sample without a value
        if empty.any() and not piece.is_long:
            rows, steps = needed_of(np.flatnonzero(~empty))
        else:
            rows, steps = of_full_column = of_full_column or needed_of(slice(None))
        pieces.append(Piece(piece.stamps[rows], {tag: values[rows]}, piece.is_long, steps))
    return pieces, within


def _compared(stamps: Stamps, moment: pd.Timestamp, request: Request) -> np.ndarray:
    """Microseconds from the moment to each stamp."""
    if stamps.offset is not None and moment.tz:
        return stamps.instants() - micros_of(moment)
    wall = stamps.wall
    if stamps.offset is not None and request.tz:
        wall = as_index(stamps.instants()).tz_localize("UTC").tz_convert(request.tz).tz_localize(None).asi8
    return wall - micros_of(request.on_wall(moment))


def _needed(stamps: Stamps, early: np.ndarray, late: np.ndarray) -> np.ndarray:
    """The period's rows, the last before it, which may still hold, and one to show that data goes on."""
    needed = ~(early | late)
    if late.any():
        after = np.flatnonzero(late)
        needed[after[stamps.wall[after].argmin()]] = True
    if early.any():
        before = np.flatnonzero(early)
        needed[before[stamps.wall[before].argmax()]] = True
    return np.flatnonzero(needed)


def _slot_edges(wall: np.ndarray, slot: int) -> np.ndarray:
    """The rows next to a change of slot, a repeated stamp or a turn of the clock."""
    if len(wall) < 3:
        return np.arange(len(wall))
    steps = np.sign(np.diff(wall))
    forward = 1 if steps.sum() >= 0 else -1
    breaks = (np.diff(-(-wall // slot)) != 0) | (steps != forward)
    return np.flatnonzero(np.r_[True, breaks] | np.r_[breaks, True])


def _steps(stamps: Stamps) -> np.ndarray:
    steps = np.diff(stamps.wall)
    if (steps < 0).any():
        steps = np.diff(np.sort(stamps.wall))
    steps = steps[steps > 0]
    return steps[:: max(1, len(steps) // STEPS_KEPT) | 1].copy()
