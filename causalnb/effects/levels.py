"""Steady levels in one link's strength, and the tests that tell two levels apart."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from causalnb.core.progress import check_stop
from causalnb.effects import window as w

DIRECTION, SLOPE = 0, 1
SMALLEST_WEIGHT = 0.03
CLEAR_LINK = 0.1
SUPPORT = 3.0
"""Standard errors by which one scale must back a change that the other has found."""
LOOKS_PER_WINDOW = 10
"""How many independent tests the search amounts to, per window's length of data."""


class Level(NamedTuple):
    """Direction and slope along the first axis."""

    mean: np.ndarray
    variance: np.ndarray


AT_ZERO = Level(np.zeros(2), np.zeros(2))


def relative_change(before: Level, after: Level) -> np.ndarray:
    """The slope's change as a share of its larger level. Unlike the direction, it ignores the noise."""
    larger = np.maximum(np.abs(before.mean[SLOPE]), np.abs(after.mean[SLOPE]))
    return np.abs(after.mean[SLOPE] - before.mean[SLOPE]) / np.maximum(larger, 1e-300)


def weight(before: Level, after: Level) -> np.ndarray:
    """The share of the link that changed, times how much the link matters to its effect."""
    strongest = np.maximum(np.abs(before.mean[DIRECTION]), np.abs(after.mean[DIRECTION]))
    return relative_change(before, after) * np.minimum(strongest, 1)


def distances(before: Level, after: Level, min_change: float) -> np.ndarray:
    """The change in standard errors on each scale, or 0 where it is too small to matter."""
    matters = (relative_change(before, after) >= min_change) & (weight(before, after) >= SMALLEST_WEIGHT)
    return matters * np.abs(after.mean - before.mean) / np.sqrt(before.variance + after.variance + 1e-300)


def evidence(before: Level, after: Level, min_change: float) -> np.ndarray:
    """The direction is the steadier scale, but more noise alone lowers it, so the slope must agree."""
    direction, slope = distances(before, after, min_change)
    return np.where(slope >= SUPPORT, np.maximum(direction, slope), slope)


def is_clear_link(level: Level, threshold: float) -> bool:
    """Only a clear link can be lost to pinning: a coarsely rounded tag also stands still for days."""
    return bool(abs(level.mean[DIRECTION]) >= CLEAR_LINK and evidence(level, AT_ZERO, 0) >= threshold)


class Series:
    """A run of windows, with running sums that give any stretch's level at once.

    Neighbouring windows share most of their rows: `overlap` of them count as one.
    """

    def __init__(self, values: np.ndarray, variances: np.ndarray, weights: np.ndarray, overlap: int) -> None:
        self.values, self.variances, self.weights, self.overlap = values, variances, weights, overlap
        parts = [weights, *(weights * values), *(weights**2 * variances)]
        self._sums = np.pad(np.cumsum(parts, axis=1), [(0, 0), (1, 0)])

    def __len__(self) -> int:
        return len(self.weights)

    def level(self, start: np.ndarray | int, stop: np.ndarray | int) -> Level:
        sums = self._sums.take(stop, axis=1) - self._sums.take(start, axis=1)
        copies = np.minimum(stop - start, self.overlap)
        return Level(sums[1:3] / sums[0], np.abs(sums[3:]) * copies / sums[0] ** 2)


def parts_of(figures: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values, variances and weights of these windows."""
    values, errors = figures[:, [w.DIRECTION, w.SLOPE]].T, figures[:, [w.DIRECTION_ERROR, w.SLOPE_ERROR]].T
    return values, errors**2, figures[:, w.MATCHED]


def robust_series(figures: np.ndarray, overlap: int) -> Series:
    """Blips no longer than one bad row can cause are clipped, and day-to-day wander widens the errors."""
    values, variances, weights = parts_of(figures)
    width = 2 * overlap + 3
    padded = np.pad(np.r_[values, variances * weights], [(0, 0), (width // 2, width // 2)], mode="symmetric")
    medians = pd.DataFrame(padded.T).rolling(width).median().to_numpy()[width - 1 :].T
    usual = medians[2:] / weights
    variances = np.clip(variances, usual / 2, 4 * usual)

    jumps = np.abs(values[:, overlap:] - values[:, :-overlap])
    jumps /= np.sqrt(variances[:, overlap:] + variances[:, :-overlap] + 1e-300)
    jumps = np.sort(jumps)[:, : -2 * overlap]  # a real change may account for the largest
    if jumps.size:
        variances *= np.maximum(np.median(jumps, axis=1, keepdims=True) / 0.6745, 1) ** 2
    reach = 3 * np.sqrt(variances)
    return Series(np.clip(values, medians[:2] - reach, medians[:2] + reach), variances, weights, overlap)


def looks(windows: int, overlap: int) -> float:
    return LOOKS_PER_WINDOW * max(windows / overlap, 10)


def confidence_of(distance: float, looks: float) -> float:
    """The chance that a steady link would show no change as clear as this, anywhere in the series."""
    return (1 - math.erfc(distance / math.sqrt(2))) ** looks


def distance_for(confidence: float, looks: float) -> float:
    return -NormalDist().inv_cdf(-math.expm1(math.log(confidence) / looks) / 2)


class Splitter:
    """Binary segmentation over stretches of every length, then pruning against whole segments.

    A step in the plant is a ramp of one window's length in the series. A cut lies at the ramp's middle,
    and levels leave the ramp out.
    """

    def __init__(self, series: Series, threshold: float, min_change: float) -> None:
        self.series, self.threshold, self.min_change = series, threshold, min_change
        self.ramp = (series.overlap + 1) // 2
        self.shortest = max(series.overlap // 2, 1)

    def cuts(self) -> list[int]:
        """The segments' edges, from 0 to the series' length."""
        cuts, pending = [0, len(self.series)], [(0, len(self.series))]
        while pending:
            check_stop()
            start, stop = pending.pop()
            if (cut := self._clearest(start, stop)) is not None:
                cuts.append(cut)
                pending += [(start, cut - self.ramp), (cut + self.ramp, stop)]
        cuts.sort()
        while len(cuts) > 2:
            means, variances = self.levels(cuts)
            before, after = Level(means[:, :-1], variances[:, :-1]), Level(means[:, 1:], variances[:, 1:])
            support = evidence(before, after, self.min_change)
            if support.min() >= self.threshold:
                break
            del cuts[1 + support.argmin()]
        return cuts

    def levels(self, cuts: list[int]) -> Level:
        inner = np.array(cuts[1:-1], int)
        return self.series.level(np.r_[cuts[0], inner + self.ramp], np.r_[inner - self.ramp, cuts[-1]])

    def _clearest(self, start: int, stop: int) -> int | None:
        margin = self.ramp + self.shortest
        places = np.arange(start + margin, stop - margin + 1, max(self.ramp // 3, 1))
        if not len(places):
            return None
        widths = self.series.overlap * 2 ** np.arange(max(np.log2((stop - start) / self.series.overlap), 1))
        firsts = np.maximum(places - self.ramp - widths.astype(int)[:, None], start)
        lasts = np.minimum(places + self.ramp + widths.astype(int)[:, None], stop)
        before = self.series.level(firsts, (places - self.ramp)[None])
        after = self.series.level((places + self.ramp)[None], lasts)
        support = evidence(before, after, self.min_change)
        width, place = divmod(int(support.argmax()), len(places))
        if support[width, place] < self.threshold:
            return None
        first, last = int(firsts[width, place]), int(lasts[width, place])
        pair = (
            Level(level.mean[:, width, place], level.variance[:, width, place]) for level in (before, after)
        )
        return int(np.clip(self.locate(first, last, *pair)[1], start + margin, stop - margin))

    def locate(self, start: int, stop: int, before: Level, after: Level) -> tuple[int, int, int]:
        """The earliest, likeliest and latest position of the step between these two levels."""
        series, step = self.series, (after.mean - before.mean)[:, None]
        weights = series.weights[start:stop]
        noise = np.median(series.variances[:, start:stop] * weights, axis=1, keepdims=True) * series.overlap
        past_halfway = series.values[:, start:stop] - (before.mean[:, None] + step / 2)
        gains = 2 * step * past_halfway * weights / (noise + 1e-12 * step**2 + 1e-300)
        clearer = distances(before, after, 0).argmax()
        deviance = np.cumsum(gains[clearer])[:-1]
        likely = np.flatnonzero(deviance <= deviance.min() + 7.35)  # the 95% point for a change's date
        return start + 1 + int(likely[0]), start + 1 + int(deviance.argmin()), start + 1 + int(likely[-1])
