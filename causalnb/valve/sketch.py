"""A robust sketch of the curve from group medians. Outliers are judged against it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalnb.valve.passes import KEPT, pick_by_cell
from causalnb.valve.signals import glimpse

CELLS, ROWS_PER_CELL = 192, 80
IQR_PER_SIGMA = 1.349


@dataclass
class Sample:
    """Rows picked evenly along the command, so that a rare low load counts like a common high one."""

    rows: np.ndarray
    command: np.ndarray
    flow: np.ndarray
    cell: np.ndarray
    weight: np.ndarray
    """How many rows each one stands for."""

    def __getitem__(self, kept: np.ndarray) -> "Sample":
        return Sample(*(values[kept] for values in vars(self).values()))


def sample_of(command: np.ndarray, flow: np.ndarray, reason: np.ndarray, low: float, high: float) -> Sample:
    """The sample of the kept rows, whose commands lie from `low` to `high`, in order of the command."""

    def cell_of(values: np.ndarray) -> np.ndarray:
        return np.minimum((values - low) * (CELLS / (high - low)), CELLS - 1).astype(np.int16)

    some = glimpse(command)
    expected = np.bincount(cell_of(some[glimpse(reason) == KEPT]), minlength=CELLS) * len(command) / len(some)
    steps = (expected // ROWS_PER_CELL).astype(np.int64) | 1
    while True:
        counts, picked = np.zeros(CELLS, np.int64), np.empty(4 * CELLS * ROWS_PER_CELL, np.int64)
        found = pick_by_cell(command, reason, low, high - low, steps, counts, picked)
        if found < len(picked):
            break
        steps = counts // ROWS_PER_CELL + 1  # the glimpse fell in step with a cycle in the rows
    rows = picked[:found][np.argsort(command[picked[:found]])]
    cell = cell_of(command[rows])
    return Sample(rows, command[rows], flow[rows], cell, steps[cell].astype(float))


class Sketch:
    """Neighbouring cells are merged into groups; the sketch joins the groups' medians."""

    def __init__(self, sample: Sample, fewest: int | None = None) -> None:
        self.sample = sample
        self.group = _groups(sample.cell, fewest or int(np.clip(len(sample.rows) // 30, 5, 16)))
        self.sizes = np.bincount(self.group)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.shares = np.bincount(self.group, sample.weight) / sample.weight.sum()
        self.commands = self._quantile(sample.command, 0.5)
        flows = sample.flow[self.order(sample.flow)]
        self.flows = self._quantile(flows, 0.5)
        # An outlier shifts a small group's median by a whole rank. The median of what is left mends that.
        residuals = sample.flow - self(sample.command)
        self.flows = self.flows + self._quantile(residuals[self.order(residuals)], 0.5)
        self.residuals = sample.flow - self(sample.command)
        self.ranked = self.order(self.residuals)
        self.spreads = np.minimum(self._iqr(self.residuals[self.ranked]), self._iqr(flows))
        by_spread = np.argsort(self.spreads)
        self.usual_spread = float(
            self.spreads[by_spread[np.searchsorted(self.shares[by_spread].cumsum(), 0.5)]]
        )
        self.rise = float(np.ptp(running_median(self.flows, 3)))

    @property
    def noise(self) -> float:
        return self.usual_spread / IQR_PER_SIGMA

    @cached_property
    def rounding(self) -> float:
        """The step in which the flow was recorded, if its values repeat enough to show one."""
        levels = np.unique(self.sample.flow)
        step = np.diff(levels).min() if 1 < len(levels) < len(self.group) / 4 else 0.0
        # A valve test without noise also repeats its values, but at a few commands only.
        return (
            float(step)
            if step <= 0.05 * self.rise or len(levels) < len(np.unique(self.sample.command))
            else 0.0
        )

    def __call__(self, command: np.ndarray) -> np.ndarray:
        x, y = self.commands, self.flows
        if len(x) < 2:
            return np.full(len(command), y[0])
        reach = max(1, len(x) // 32)
        first = (y[reach] - y[0]) / (x[reach] - x[0])
        last = (y[-1] - y[-1 - reach]) / (x[-1] - x[-1 - reach])
        beyond = first * np.minimum(command - x[0], 0) + last * np.maximum(command - x[-1], 0)
        return np.interp(command, x, y) + beyond

    def order(self, values: np.ndarray) -> np.ndarray:
        """The order that sorts the values within each group."""
        by_value = np.argsort(values)
        return by_value[np.argsort(self.group[by_value], kind="stable")]

    def _quantile(self, ordered: np.ndarray, share: float) -> np.ndarray:
        place = self.starts + share * (self.sizes - 1)
        return (ordered[np.floor(place).astype(int)] + ordered[np.ceil(place).astype(int)]) / 2

    def _iqr(self, ordered: np.ndarray) -> np.ndarray:
        return self._quantile(ordered, 0.75) - self._quantile(ordered, 0.25)

    def scattered(self) -> np.ndarray:
        """The minor groups whose flows are all over the place: their commands were the glitch."""
        return (self.spreads > max(8 * self.usual_spread, 0.08 * self.rise)) & (self.shares < 0.05)

    def out_of_line(self) -> np.ndarray:
        """The minor groups that lie far from any rising curve through the others."""
        from scipy.optimize import isotonic_regression

        rising = isotonic_regression(self.flows, weights=self.shares).x
        return (np.abs(self.flows - rising) > max(6 * self.usual_spread, 0.05 * self.rise)) & (
            self.shares < 0.02
        )

    def reach(self, command: np.ndarray, whisker: float) -> np.ndarray:
        """How far the box plot's fences lie from the sketch, with an allowance for its own error."""
        spreads = np.maximum(running_median(self.spreads, 5), np.where(self.sizes >= 32, self.spreads, 0))
        least = max(0.003 * self.rise, 1.5 * self.rounding)
        reach = np.maximum((0.5 + whisker) * np.maximum(spreads, self.usual_spread), least)
        x, y = self.commands, self.flows
        if len(x) > 2:
            bends = np.abs(y[1:-1] - y[:-2] - (y[2:] - y[:-2]) * (x[1:-1] - x[:-2]) / (x[2:] - x[:-2]))
            reach += np.pad(np.minimum(bends, 0.05 * self.rise), 1, mode="edge")
        return np.interp(command, x, reach)


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    padded = np.pad(values, width // 2, mode="edge")
    return np.sort(np.lib.stride_tricks.sliding_window_view(padded, width))[:, width // 2]


def _groups(cell: np.ndarray, fewest: int) -> np.ndarray:
    group_of_cell, group, rows, last_seen = np.empty(CELLS, np.int16), 0, 0, 0
    for place, count in enumerate(np.bincount(cell, minlength=CELLS).tolist()):
        # A valve test that visits each level a few times gets a group for each level.
        if count and (rows >= fewest or (rows >= 3 and place - last_seen > CELLS // 12)):
            group, rows = group + 1, 0
        group_of_cell[place], rows, last_seen = group, rows + count, place if count else last_seen
    return np.minimum(group_of_cell, max(0, group - (rows < 3)))[cell]
