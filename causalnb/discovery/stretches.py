"""Groups for time series: consecutive rows, each with a past that bridges no stop or gap."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalnb.discovery.group_fit import enough_rows, taking_part
from causalnb.historian.runs import flat_line, rows_in, runs_of

DEFAULT_MAX_LAG = 64
FEWEST_MOVES = 3
LONG_FLAT_LINE = 200
"""A pinned actuator or a stuck sensor says nothing about its links."""
LONGEST_HELD = 3
"""A hole of up to this many rows is filled with the last value, to serve as the past."""
SPIKE = 6.0
"""A spike leaves both neighbours by this many times the tag's 95th percentile step."""


def default_max_lag(stretches: np.ndarray) -> int:
    """As far back as possible while the warm-up after each stop costs about an eighth of the rows."""
    lengths = np.sort(stretches[:, 1] - stretches[:, 0])
    usual = lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)]
    return int(np.clip(min(usual // 8, lengths.sum() // 40), 1, DEFAULT_MAX_LAG))


def target_rows(stretches: np.ndarray, max_lag: int) -> np.ndarray:
    """The rows that have `max_lag` rows before them in their own stretch."""
    return np.flatnonzero(rows_in(stretches + np.array([max_lag, 0]), stretches[-1, 1]))


@dataclass
class Stretch:
    """One group. Several short runs may stand in it side by side, but no target looks back across a seam."""

    values: np.ndarray
    targets: np.ndarray
    days: np.ndarray | None
    max_lag: int

    def standardised(self) -> "tuple[np.ndarray, np.ndarray, Stretch] | None":
        """The tags that take part, their spreads, and their stretch, standardised and free of holes."""
        values, chosen = self.values.copy(), np.ones(len(self.targets), bool)
        tags = np.flatnonzero([_blank_untrusted(signal) >= FEWEST_MOVES for signal in values])
        if len(tags) < len(values):
            values = values[tags]
        if np.isnan(values).any():
            kept, values, chosen = _without_holes(values, self.targets)
            tags = tags[kept]
        if len(tags) < 2 or np.count_nonzero(chosen) < enough_rows(0):
            return None
        values -= values.mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])
        values /= np.maximum(spreads, 1e-300)[:, None]
        days = None if self.days is None else self.days[chosen]
        return tags, spreads, Stretch(values, self.targets[chosen], days, self.max_lag)


def stretch_groups(
    columns: list[np.ndarray],
    index: pd.Index,
    targets: np.ndarray,
    starts: np.ndarray,
    size: int,
    max_lag: int,
) -> Iterator[Stretch]:
    for start in starts:
        own = targets[start : start + size]
        runs = np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)
        rows = np.concatenate([np.arange(run[0] - max_lag, run[-1] + 1) for run in runs])
        days = None
        if isinstance(index, pd.DatetimeIndex):
            days = (index.asi8[own] - index.asi8[own[0]]) * (pd.Timedelta(1, index.unit) / pd.Timedelta("1D"))
        yield Stretch(
            np.array([column[rows] for column in columns]), np.searchsorted(rows, own), days, max_lag
        )


def _blank_untrusted(signal: np.ndarray) -> int:
    """Make holes, in place, of wild samples and long flat lines. Returns how often the tag moves."""
    steps = np.diff(signal)
    sizes = np.abs(steps)
    sample = sizes[:: len(sizes) // 1000 + 1]
    if (sample == 0).sum() * len(sizes) >= LONG_FLAT_LINE / 2 * len(sample):
        flat = runs_of(flat_line(signal))
        signal[rows_in(flat[flat[:, 1] - flat[:, 0] >= LONG_FLAT_LINE], len(signal))] = np.nan
    sample = np.sort(sample[sample > 0])
    if len(sample) >= 20:
        large = np.flatnonzero(sizes[:-1] > SPIKE * sample[int(0.95 * len(sample))])
        signal[large[np.abs(steps[large] + steps[large + 1]) < 0.3 * sizes[large]] + 1] = np.nan
    return int(np.count_nonzero(sizes > 0))


def _without_holes(values: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tags that can stay, their values held through holes, and which targets lie clear of the holes."""
    places, is_hole = np.arange(values.shape[1]), np.isnan(values)
    last_good = np.maximum.accumulate(np.where(is_hole, -1, places), axis=1)
    is_known = (places - last_good <= LONGEST_HELD) & (is_hole.mean(axis=1, keepdims=True) < 0.5)
    kept, whole = taking_part(is_known, len(places) / 2)
    first_good = np.argmin(is_hole[kept], axis=1, keepdims=True)
    filled = np.take_along_axis(values[kept], np.maximum(last_good[kept], first_good), axis=1)

    def rows_since(happened: np.ndarray) -> np.ndarray:
        return (places - np.maximum.accumulate(np.where(happened, places, -len(places))))[targets]

    since_hole, clear = rows_since(is_hole[kept].any(axis=0)), rows_since(~whole) > 4 * LONGEST_HELD
    for distance in (4, 2, 1, 0):  # as far from any hole as the data afford
        chosen = clear & (since_hole > distance)
        if np.count_nonzero(chosen) >= np.count_nonzero(clear) / (2 if distance > 1 else 5):
            return kept, filled, chosen
    return kept, filled, clear
