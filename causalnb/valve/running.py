"""Which rows show the valve at work: not stopped, not frozen, and steady."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number
from causalnb.historian.runs import flat_line, runs_of
from causalnb.valve.passes import block_ranges, last_directions
from causalnb.valve.signals import glimpse

NO_FLOW = 0.15
"""Below this share of its highest level, the flow may be at rest."""
FEWEST_AT_REST = 20
"""Fewer rows can stand apart from the others by chance."""
STEADY_WINDOW, STEADY_SHARE = pd.Timedelta("2min"), 0.02
DEAD_BAND = 0.001
ZONES = 40


def stop_rule(command: np.ndarray, flow: np.ndarray) -> tuple[float, float]:
    """(open from, no flow): a flow below the second at a command above the first shows a stop.

    The curve rises, so next to no flow at a command that elsewhere passes plenty is not the valve's
    doing. A valve that is throttled down to nothing is not taken for a stop: its command is lower.
    """
    real = flow < flow.max()
    if real.any() and 0 < 2 * np.quantile(flow[real], 0.99) < flow.max():  # an error code such as 999
        command, flow = command[real], flow[real]
    no_flow = NO_FLOW * np.quantile(flow, 0.99)
    if no_flow <= 0 or np.quantile(flow, 0.05) < -no_flow:
        return np.inf, -np.inf
    low, high = np.quantile(command, [0.005, 0.995])
    zone = np.searchsorted(np.linspace(low, high, 33)[1:-1], command)
    flowing = flow > 2 * no_flow
    rows, flowing_rows = np.bincount(zone, minlength=32), np.bincount(zone[flowing], minlength=32)
    is_open = (flowing_rows >= 0.2 * rows) & (flowing_rows >= max(3, 0.01 * flowing.sum()))
    if not is_open.any():
        return np.inf, float(no_flow)
    open_from = float(np.median(command[flowing & (zone == is_open.argmax())]))
    below = flow[command < open_from]
    at_rest = below[below < no_flow]
    on_the_way = np.count_nonzero(below <= 2 * no_flow) - len(at_rest)
    # A flow that is either nil or well up, and never between, comes from a machine that is off or on.
    is_off_or_on = on_the_way < min(0.02 * len(at_rest), 0.005 * flowing.sum())
    if is_off_or_on and len(at_rest) >= FEWEST_AT_REST and np.median(at_rest) < no_flow / 3:
        open_from = -np.inf
    return open_from, float(no_flow)


def frozen_rows(flow: np.ndarray, no_flow: float) -> np.ndarray | None:
    """The rows in which the flow holds one value for far longer than usual, other than at rest."""
    some = glimpse(flow)
    held = (some[2:] == some[1:-1]) & (some[2:] == some[:-2]) & (some[2:] > no_flow)
    if not held.any():  # spares a pass over the rows
        return None
    frozen = flat_line(flow) & (flow > no_flow)
    return frozen if np.count_nonzero(frozen) < len(flow) / 2 else None


@dataclass
class Motion:
    unsteady: np.ndarray
    closing: np.ndarray
    rule: str


def motion_of(command: np.ndarray, clock: pd.DatetimeIndex, full_scale: float, steady: Any) -> Motion:
    """Per row, whether the command has lately been on the move, and whether it last went down.

    Rows are judged in blocks of a third of the window: a block and the three before it must lie within
    the tolerance. Rows that are a window or more apart are judged against both their neighbours.
    """
    window, tolerance = _steady_rule(steady, full_scale)
    steps = glimpse(clock.asi8[1:]) - glimpse(clock.asi8[:-1])
    period = pd.Timedelta(int(np.median(steps[steps > 0])) if steps.any() else 1, unit=clock.unit)
    rows = int(np.clip(round(window / period), 1, len(command)))
    size = -(-rows // 3)
    blocks = -(-len(command) // size)
    lows, highs, closing = np.empty(blocks), np.empty(blocks), np.empty(blocks, bool)
    block_ranges(command, size, lows, highs)
    last_directions((lows + highs) / 2, DEAD_BAND * full_scale, closing)
    low, high = lows.copy(), highs.copy()
    for back in range(1, min(rows, 3) + 1):
        np.fmin(low[back:], lows[:-back], out=low[back:])
        np.fmax(high[back:], highs[:-back], out=high[back:])
    if rows == 1:
        np.fmin(low[:-1], lows[1:], out=low[:-1])
        np.fmax(high[:-1], highs[1:], out=high[:-1])
    unsteady, down = (np.repeat(each, size)[: len(command)] for each in (high - low > tolerance, closing))
    seconds = max(window, period).total_seconds()
    return Motion(unsteady, down, f"the command moved by more than {tolerance:.3g} within {seconds:g} s")


def passed_through(command: np.ndarray, unsteady: np.ndarray) -> list[tuple[float, float]] | None:
    """The stretches, between steady loads, that the command often crosses and never rests in.

    Moving rows show the curve there better than a straight guess does.
    None if the steady rows span less than half of the loads that are common.
    """
    if not unsteady.any():
        return []
    low, high = np.quantile(command, [0.002, 0.998])
    edges = np.linspace(low, high, ZONES + 1)
    zone = np.searchsorted(edges[1:-1], command)
    rows, steady_rows = np.bincount(zone, minlength=ZONES), np.bincount(zone[~unsteady], minlength=ZONES)
    common = rows >= max(10, 0.003 * len(command))
    rests = steady_rows >= np.maximum(1, 0.02 * rows)
    if not rests.any() or (common.any() and np.ptp(edges[:-1][rests]) < np.ptp(edges[:-1][common]) / 2):
        return None
    between = (rests.cumsum() > 0) & (rests[::-1].cumsum()[::-1] > 0)
    # The zones on either side may be steady only in part.
    runs = [(start - 1, stop + 1) for start, stop in runs_of(between & common & ~rests) if stop - start > 1]
    return [(float(edges[start]), float(edges[stop])) for start, stop in runs]


def _steady_rule(steady: Any, full_scale: float) -> tuple[pd.Timedelta, float]:
    if isinstance(steady, bool):
        return STEADY_WINDOW, STEADY_SHARE * full_scale
    try:
        window, tolerance = steady
        window = pd.Timedelta(window)
        if not window >= pd.Timedelta("1ms"):
            raise ValueError
    except (TypeError, ValueError) as error:
        raise DataError(
            f'steady must be True, False, or a time and a change of command like ("2min", 2), not {steady!r}.'
        ) from error
    check_number("The change of command in steady", tolerance, 0, np.inf)
    return window, float(tolerance)
