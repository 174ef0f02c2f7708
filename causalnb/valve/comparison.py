"""Opening against closing, and one period against another."""

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number
from causalnb.valve.curve import Curve
from causalnb.valve.passes import KEPT
from causalnb.valve.sums import ROWS, Sums

FEWEST_ROWS = 5
KNOT_ALLOWANCE = 0.002
"""Two fits of one smooth curve differ by about this share of its range, as their knots fall elsewhere."""


def opening_against_closing(curve: Curve, by_direction: Sums | None, zones: int) -> pd.DataFrame:
    """Each side is the curve plus that side's mean residual, so uneven loads within a zone do not tilt it."""
    if by_direction is None:
        raise DataError("Opening and closing can only be told apart on rows with a clock. Give a time index.")
    check_number("zones", zones, 1, 100, whole=True)
    edges = np.linspace(*curve.support, zones + 1)
    in_zone = np.searchsorted(edges[1:-1], by_direction.commands)[:, None] == np.arange(zones)
    rows = by_direction.folds[..., ROWS] @ in_zone
    middles = (edges[1:] + edges[:-1]) / 2
    residuals = by_direction.residuals(curve) @ in_zone / np.where(rows >= FEWEST_ROWS, rows, np.nan)
    opening, closing = curve(middles) + residuals
    columns = {"command": middles, "opening": opening, "closing": closing, "difference": closing - opening}
    return pd.DataFrame({**columns, "rows opening": rows[0].astype(int), "rows closing": rows[1].astype(int)})


def drift(curve: Curve, sample: pd.DataFrame) -> float:
    """The RMS of the residuals' lasting part: what rows at a like command share with rows well after them."""
    kept = sample[sample.reason == KEPT]
    command = kept.command.to_numpy()
    if len(command) < 200:
        return 0.0
    zone = np.searchsorted(np.linspace(*curve.support, 9)[1:-1], command)
    residuals = (kept.flow.to_numpy() - curve(command))[np.argsort(zone, kind="stable")]
    residuals -= np.repeat(
        np.bincount(np.sort(zone), residuals) / np.bincount(zone).clip(1), np.bincount(zone)
    )
    lag = len(command) // 200
    return float(np.sqrt(max(0, np.mean(residuals[lag:] * residuals[:-lag]))))


def period_against_period(before: Curve, after: Curve, points: int) -> pd.DataFrame:
    check_number("points", points, 2, 10_000, whole=True)
    low, high = max(before.support[0], after.support[0]), min(before.support[1], after.support[1])
    if low >= high:
        raise DataError("The two fits share no range of commands, so they cannot be compared.")
    command = np.linspace(low, high, points)
    command = command[before.has_data(command) & after.has_data(command)]
    change, margin = after(command) - before(command), np.hypot(before.margin(command), after.margin(command))
    margin += KNOT_ALLOWANCE * (before(high) - before(low))
    columns = {"command": command, "before": before(command), "after": after(command), "change": change}
    return pd.DataFrame({**columns, "margin": margin, "changed": np.abs(change) > margin})
