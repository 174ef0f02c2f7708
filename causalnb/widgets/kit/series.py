"""Long series made fit to draw: the plant's own clock, and no more points than pixels."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

BUCKETS = 500
BLOCK_ROWS = 64
STEPS_IN_A_GAP = 10


def wall_clock(times: Any) -> np.ndarray:
    """Times as the plant's clock shows them. bqplot would shift those that carry a zone."""
    return pd.DatetimeIndex(times).tz_localize(None).to_numpy("datetime64[ms]")


def min_max(x: np.ndarray, y: np.ndarray, buckets: int = BUCKETS) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest y in each of `buckets` even steps of a rising x: no spike is lost."""
    return Reducer(x, y).between(x[0], x[-1], buckets) if len(x) else (x, y)


class Reducer:
    """One series, ready to be reduced again at each zoom. `x` holds rising numbers."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, np.asarray(y, float)
        steps = np.diff(x[:10_000])
        self._gap = STEPS_IN_A_GAP * float(np.median(steps[steps > 0])) if (steps > 0).any() else np.inf

    def between(self, start: float, end: float, buckets: int = BUCKETS) -> tuple[np.ndarray, np.ndarray]:
        """The points to draw, with NaN where rows are missing, so that no line bridges a gap."""
        first, last = np.searchsorted(self.x, start), np.searchsorted(self.x, end, "right")
        if last - first <= 2 * buckets:
            rows = slice(max(first - 1, 0), last + 1)  # a line runs on to the frame
            return _broken_at_gaps(self.x[rows], self.y[rows], self._gap)
        edges = np.linspace(start, end, buckets, endpoint=False)
        starts = np.unique(np.searchsorted(self.x, edges).clip(first, last - 1))
        lows, highs = self._extremes(starts, int(last))
        # A bucket's rows may end long before the next one's begin.
        x = np.column_stack([self.x[starts], self.x[np.append(starts[1:], last) - 1]]).ravel()
        falling = np.append(lows[1:] + highs[1:] < lows[:-1] + highs[:-1], False)
        y = np.column_stack([np.where(falling, highs, lows), np.where(falling, lows, highs)]).ravel()
        return _broken_at_gaps(x, y, max(self._gap, 1.5 * (end - start) / buckets))

    def _extremes(self, starts: np.ndarray, last: int) -> tuple[np.ndarray, np.ndarray]:
        lows = highs = self.y
        if last - starts[0] > 8 * BLOCK_ROWS * len(starts):  # a block is then far narrower than a pixel
            (lows, highs), starts, last = self._blocks, starts // BLOCK_ROWS, -(-last // BLOCK_ROWS)
        return np.fmin.reduceat(lows[:last], starts), np.fmax.reduceat(highs[:last], starts)

    @cached_property
    def _blocks(self) -> tuple[np.ndarray, np.ndarray]:
        starts = np.arange(0, len(self.y), BLOCK_ROWS)
        return np.fmin.reduceat(self.y, starts), np.fmax.reduceat(self.y, starts)


def _broken_at_gaps(x: np.ndarray, y: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
    after = np.flatnonzero(np.diff(x) > gap) + 1
    return np.insert(x, after, x[after - 1]), np.insert(y, after, np.nan)
