"""The monitor's limits, from held-out residuals of normal running."""

from statistics import NormalDist

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import tracked
from causalnb.network.drift import shortness
from causalnb.network.watch import ENERGY, LEVEL, SWING, SWING_ROWS, WINDOWS, make_signals

WATCHED = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 1, 1, 1]], bool)
"""Which signals (columns) are watched in which windows (rows)."""
SAFETY = 2.0
"""The limits aim this far below the stated rate: false alarms come in bursts, so their share varies."""
EXCESS_WEIGHT = 3.0
"""Variance beyond that of white noise comes from slow upsets, of which training shows too few."""
MARGINS = (1.1, 1.15, 1.3, 1.05)
"""Per signal, for what the formulas leave out. Chosen on simulated plants."""
ALLOWANCE = 0.35
"""After short training on a plant that drifts, every level is uncertain by this many spreads."""
SHORT_MARGIN, SHORT_DRIFT_MARGIN = 0.15, 1.5
"""What short training adds to the margins: on a steady plant, and for a tag that drifts alone."""
BASELINE_SLACK = 0.5
"""How many spreads a drifting tag's baseline may be off."""
TAIL = 0.02


def learn_limits(
    levels: np.ndarray,
    residuals: np.ndarray,
    memory: np.ndarray,
    drifts: np.ndarray,
    followed: np.ndarray,
    weights: np.ndarray,
    rate: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each signal's usual value, and per window the gain that makes its limit 1."""
    rows, tags = levels.shape
    usual = np.zeros((4, tags), np.float32)
    signals = make_signals(levels, residuals, usual, np.zeros((2, tags), np.float32))
    white_swing, swing_lasts = _swings_of_white_noise()
    means = signals[:, ENERGY:].sum(axis=0, dtype=float) / np.maximum((~np.isnan(residuals)).sum(axis=0), 1)
    usual[ENERGY:] = np.maximum(means, np.array([[1], [white_swing]]))
    signals = make_signals(levels, residuals, usual, np.zeros((2, tags), np.float32))

    unsettled = bool(drifts.any())
    allowance = unsettled * ALLOWANCE * shortness(rows)
    slack = BASELINE_SLACK * np.linalg.norm(weights.sum(axis=0)[followed], axis=0)
    margin = 1 + shortness(rows) * (SHORT_DRIFT_MARGIN * followed if unsettled else SHORT_MARGIN)
    watched = WATCHED & (max(4, rows / (20 if unsettled else 4)) >= WINDOWS[:, None])
    chance = rate / (SAFETY * watched.sum() * tags)  # the tests' chances add up, however they are correlated
    gains = np.zeros((len(WINDOWS), 4, tags), np.float32)
    for place, signal in tracked(np.argwhere(watched), "Learning the limits"):
        window = int(WINDOWS[place])
        smoothed = _smoothed(np.ascontiguousarray(signals[:, signal]), window)
        if signal >= ENERGY:
            limit = _square_limit(
                smoothed, usual[signal], window, chance, swing_lasts if signal == SWING else 1
            )
            limit += (allowance + slack) ** 2 * (signal == ENERGY)
        else:
            limit = _mean_limit(smoothed, window, chance, memory if signal == LEVEL else None)
            limit, smoothed = (
                limit + allowance + (BASELINE_SLACK * followed if signal == LEVEL else slack),
                np.abs(smoothed),
            )
        limit = np.maximum(limit * MARGINS[signal], _tail_limit(smoothed, window, chance))
        gains[place, signal] = 1 / (limit * margin)
    gains[:, LEVEL, drifts & ~followed] = 0  # only their relations are known, not their range
    return usual, gains


def _tail_limit(smoothed: np.ndarray, window: int, chance: float) -> np.ndarray:
    """For spiky and rounded tags, which the formulas misjudge: the tail seen, and its exponential sequel."""
    start, seen = np.quantile(smoothed, [1 - TAIL, 1 - chance], axis=0)
    if len(smoothed) * TAIL < 4 * window:  # too few separate peaks to extend
        return 1.1 * seen
    decay = np.maximum(smoothed - start, 0).mean(axis=0) / TAIL
    return np.maximum(1.1 * seen, start + decay * np.log(TAIL / chance))


def _mean_limit(smoothed: np.ndarray, window: int, chance: float, memory: np.ndarray | None) -> np.ndarray:
    """A normal limit, widened for the error of the learnt mean and spread. Levels come with their memory."""
    samples = len(smoothed) / (1 if memory is None else memory)
    if_white = 1 / (2 * window - 1) + 1 / len(smoothed)
    excess = np.maximum(np.mean(smoothed**2, axis=0) - if_white, 0) * (EXCESS_WEIGHT if memory is None else 1)
    if memory is not None:  # the slowest part of a level is the least known, so it counts twice
        stretches = np.array([stretch.mean(axis=0) for stretch in np.array_split(smoothed, 16)])
        excess += np.maximum(stretches.var(axis=0) - 32 / len(smoothed), 0)
    z = -NormalDist().inv_cdf(chance / 2)
    return z * (1 + (z**2 + 1) / (8 * samples)) * np.sqrt((if_white + excess) * (1 + 1 / samples))


def _square_limit(
    smoothed: np.ndarray, mean: np.ndarray, window: int, chance: float, lasts: float
) -> np.ndarray:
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
