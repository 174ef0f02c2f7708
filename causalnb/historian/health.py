"""Signs that a tag's record is not what the instrument saw."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.progress import tracked
from causalnb.historian.copies import find_copies
from causalnb.historian.runs import flat_line

STRETCHES, STRETCH_ROWS = 20, 2500
FLAT_SHARE = 0.1
PINNED_SHARE = 0.05
STRAIGHT_SHARE = 0.5
FILLER_CODES = (-9999, -99999, -999.25, -32768, 99999)

FLAGS = {
    "flat": "holds one value throughout, or stands still unusually long for this share of the time",
    "pinned": "sits at the top or bottom of its range for this share of the time",
    "duplicate": "is another tag again, perhaps in other units",
    "interpolated": "runs in straight lines between archived points, which leaks the future into lags",
    "filler": "holds a number that loggers write for no value; pass it as missing",
}


def health_of(data: pd.DataFrame) -> pd.DataFrame:
    """Counts and ranges come from every row; the flags of a long record from stretches spread over it."""
    numeric = data.select_dtypes(["number", "bool"])
    rows = _stretches(len(data))
    found: dict[Hashable, list[Any]] = {}
    samples = {}
    for tag in tracked(numeric.columns, "Checking tags"):
        values = numeric[tag].astype(float).to_numpy()
        good = len(values) - np.count_nonzero(np.isnan(values))
        low, high = (np.fmin.reduce(values), np.fmax.reduce(values)) if good else (np.nan, np.nan)
        samples[tag] = values[rows]
        found[tag] = [good / max(1, len(values)), low, high, _flags(samples[tag], low, high)]
    for tag, original in find_copies(samples).items():
        found[tag][3].append(f"duplicate of {original}")
    table = [[*numbers, ", ".join(flags)] for *numbers, flags in found.values()]
    return pd.DataFrame(table, index=numeric.columns, columns=["good", "min", "max", "flags"])


def _stretches(rows: int) -> np.ndarray:
    if rows <= STRETCHES * STRETCH_ROWS:
        return np.arange(rows)
    return (
        np.linspace(0, rows - STRETCH_ROWS, STRETCHES).astype(int)[:, None] + np.arange(STRETCH_ROWS)
    ).ravel()


def _flags(values: np.ndarray, low: float, high: float) -> list[str]:
    if np.isnan(low):
        return ["empty"]
    if low == high:
        return ["flat"]
    flags = [f"filler {limit:g}" for limit in (low, high) if limit in FILLER_CODES]
    values = values[~np.isnan(values)]
    if len(values) < 10 or len(np.unique(values)) <= 4:  # a state rests at its limits by nature
        return flags
    at_limit = np.isin(values, np.quantile(values, [0.02, 0.98], method="nearest"))  # spikes may pass a limit
    stays = at_limit[1:] & (values[1:] == values[:-1])
    if (share := np.mean(flat_line(values) & ~at_limit)) >= FLAT_SHARE:
        flags.append(f"flat {share:.0%}")
    if stays.mean() >= PINNED_SHARE:
        flags.append(f"pinned {at_limit.mean():.0%}")
    if _is_interpolated(values):
        flags.append("interpolated")
    return flags


def _is_interpolated(values: np.ndarray) -> bool:
    """Mostly straight lines, with clear corners: a smooth or a coarsely rounded signal has none."""
    slopes = np.diff(values)
    bends, sizes = np.abs(np.diff(slopes)), np.abs(slopes[1:])
    moving = sizes > 0
    if moving.sum() < 20:
        return False
    straight = bends[moving] <= 0.02 * sizes[moving]
    corners = bends[moving] >= 0.3 * sizes[moving]
    is_rounded = len(np.unique(np.round(sizes[moving] / sizes[moving].min()))) < 6
    return bool(
        straight.mean() >= STRAIGHT_SHARE
        and corners.sum() >= max(3, 0.15 * (~straight).sum())
        and not is_rounded
    )
