"""The monitor's limits, from held-out residuals of normal running."""

from statistics import NormalDist

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import tracked
from causalnb.network.watch import ENERGY, LEVEL, SWING, SWING_ROWS, WINDOWS, make_signals

WATCHED = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 1, 1, 1]], bool)
"""Which signals (columns) are watched in which windows (rows)."""
SAFETY = 2.0
"""The limits aim this far below the stated rate: false alarms come in bursts, so their share varies."""
EXCESS_WEIGHT = 3.0
"""Variance beyond that of white noise comes from slow upsets, of which training shows too few."""
MARGINS = (1.1, 1.2, 1.3, 1.2)
"""Per signal, for what the formulas leave out. Chosen on simulated plants."""
SHORT_TRAINING_ROWS = 400
"""On a plant that drifts, this much training leaves every level uncertain by ALLOWANCE spreads."""
ALLOWANCE = 0.5
DRIFT_MARGIN = 2.0


def learn_limits(
    levels: np.ndarray, residuals: np.ndarray, memory: np.ndarray, drifting: np.ndarray, rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each signal's usual value, and per window the gain that makes its limit 1."""
    rows, tags = levels.shape
    usual = np.zeros((4, tags), np.float32)
    signals = make_signals(levels, residuals, usual, np.zeros((2, tags), np.float32))
    white_swing, swing_lasts = _swings_of_white_noise()
    means = signals[:, ENERGY:].sum(axis=0, dtype=float) / np.maximum((~np.isnan(residuals)).sum(axis=0), 1)
    usual[ENERGY:] = np.maximum(means, [[1], [white_swing]])
    signals = make_signals(levels, residuals, usual, np.zeros((2, tags), np.float32))

    unsettled = bool(drifting.any())
    watched = WATCHED & (max(4, rows / (20 if unsettled else 4)) >= WINDOWS[:, None])
    chance = rate / (SAFETY * watched.sum() * tags)  # the tests' chances add up, however they are correlated
    gains = np.zeros((len(WINDOWS), 4, tags), np.float32)
    for place, signal in tracked(np.argwhere(watched), "Learning the limits"):
        window = int(WINDOWS[place])
        smoothed = _smoothed(np.ascontiguousarray(signals[:, signal]), window)
        if signal >= ENERGY:
            limit = _square_limit(smoothed, usual[signal], window, chance, swing_lasts if signal == SWING else 1)
        else:
            smoothed = np.abs(smoothed)
            limit = _mean_limit(smoothed, window, chance, memory if signal == LEVEL else None)
            limit += unsettled * ALLOWANCE * min(1, SHORT_TRAINING_ROWS / rows)
        # Spiky and rounded tags have heavier tails than the formulas allow for.
        limit = np.maximum(limit, np.quantile(smoothed, 1 - chance, axis=0))
        gains[place, signal] = 1 / (limit * MARGINS[signal] * np.where(drifting, DRIFT_MARGIN, 1))
    return usual, gains


def _mean_limit(smoothed: np.ndarray, window: int, chance: float, memory: np.ndarray | None) -> np.ndarray:
    """A normal limit, widened for the error of the learnt mean and spread. Levels come with their memory."""
    samples = len(smoothed) / (1 if memory is None else memory)
    if_white = 1 / (2 * window - 1) + 1 / len(smoothed)
    excess = np.maximum(np.mean(smoothed**2, axis=0) - if_white, 0) * (EXCESS_WEIGHT if memory is None else 1)
    z = -NormalDist().inv_cdf(chance / 2)
    return z * (1 + (z**2 + 1) / (8 * samples)) * np.sqrt((if_white + excess) * (1 + 1 / samples))


def _square_limit(smoothed: np.ndarray, mean: np.ndarray, window: int, chance: float, lasts: float) -> np.ndarray:
    """The limit above the mean for a chi-square of the same variance (Wilson and Hilferty's cube root)."""
    if_white = 2 * lasts * (1 / (2 * window + lasts) + 1 / len(smoothed))
    excess = np.maximum(np.mean(smoothed**2, axis=0) / mean**2 - if_white, 0) * EXCESS_WEIGHT
    ninth = np.minimum((if_white + excess) / 9, 0.5)  # beyond a half the approximation turns back
    return mean * ((1 - ninth - NormalDist().inv_cdf(chance) * np.sqrt(ninth)) ** 3 - 1)


def _swings_of_white_noise() -> tuple[float, float]:
    """Their mean square, and the rows that make one independent sample of it."""
    quick, slow = ((1 - 1 / rows) ** np.arange(200) / rows for rows in SWING_ROWS)
    covariance = np.correlate(quick - slow, quick - slow, "full")
    return covariance.max(), np.sum((covariance / covariance.max()) ** 2)


@kernel
def _smoothed(signal: np.ndarray, window: int) -> np.ndarray:
    smoothed, state = np.empty_like(signal), np.zeros(signal.shape[1])
    for row in range(len(signal)):
        for tag in range(len(state)):
            state[tag] += (signal[row, tag] - state[tag]) / window
            smoothed[row, tag] = state[tag]
    return smoothed
