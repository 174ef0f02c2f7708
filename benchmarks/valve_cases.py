"""Simulated flow curves of known shape, for the valve's tests and benchmarks."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from causalnb import Curve


def random_curve(segments: int, seed: int, low: float = 40, high: float = 100) -> Curve:
    """Slopes from 0.2 to 2.5, neighbours at least 0.5 apart, widths at least a quarter of the mean."""
    rng = np.random.default_rng([segments, seed])
    slopes = [rng.uniform(0.2, 2.5)]
    while len(slopes) < segments:
        if abs((slope := rng.uniform(0.2, 2.5)) - slopes[-1]) >= 0.5:
            slopes.append(slope)
    widths = (high - low) * (0.25 / segments + 0.75 * rng.dirichlet(np.ones(segments)))
    return Curve(low + np.r_[0, widths.cumsum()], low + np.r_[0, (widths * slopes).cumsum()])


def rows_on(
    curve: Curve, rows: int, seed: int = 0, noise: float = 0.45, outliers: float = 0.005, clock: bool = False
) -> pd.DataFrame:
    """Commands at random, or with a clock, sweeping slowly. Outliers are flows drawn from the whole range."""
    rng = np.random.default_rng(seed)
    along = np.abs((np.arange(rows) / min(1999, rows / 7.3)) % 2 - 1) if clock else rng.random(rows)
    command = curve.knots[0] + np.ptp(curve.knots) * along
    flow = curve(command) + rng.normal(0, noise, rows)
    spoilt = rng.random(rows) < outliers
    flow[spoilt] = rng.uniform(0, 1.2 * curve.flows[-1], spoilt.sum())
    index = pd.date_range("2024-01-01", periods=rows, freq="5s") if clock else None
    return pd.DataFrame({"command": command, "flow": flow}, index=index)


def rms_error(fitted: Callable[[np.ndarray], np.ndarray], truth: Curve) -> float:
    commands = np.linspace(*truth.support, 2001)
    return float(np.sqrt(np.mean((fitted(commands) - truth(commands)) ** 2)))
