"""Sums over command bins. They hold all that least squares needs, so no solver reads the rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causalnb.core.storage import Storable
from causalnb.valve.curve import Curve

BINS = 1024
FOLDS, TRAINING_FOLDS = 20, 14
"""Blocks of time are dealt into folds: 70% of them train and 30% validate."""
ROWS, X, Y, XX, XY, YY = range(6)
SMALLEST_GAP = 0.05


@dataclass(eq=False, repr=False)
class Sums(Storable):
    """Per fold and bin: the rows, and their sums of x, y, x², xy and y².

    x and y are the command and the flow less `origin`, divided by `scale`: both run from about 0 to 1.
    """

    folds: np.ndarray
    origin: tuple[float, float]
    scale: tuple[float, float]
    support: tuple[float, float]
    noise: float
    """A robust estimate of the flow's scatter, as a standard deviation in its own unit."""
    rounding: float
    """The step in which the flow was recorded, or 0."""

    @cached_property
    def total(self) -> np.ndarray:
        return self.folds.sum(axis=0)

    @cached_property
    def training(self) -> "Sums":
        return replace(self, folds=self.folds[:TRAINING_FOLDS].sum(axis=0, keepdims=True))

    @cached_property
    def validation(self) -> "Sums":
        return replace(self, folds=self.folds[TRAINING_FOLDS:].sum(axis=0, keepdims=True))

    @property
    def rows(self) -> int:
        return int(self.total[:, ROWS].sum())

    @cached_property
    def centres(self) -> np.ndarray:
        """Each bin's mean x, or its middle if it is empty. A bin belongs to the segment that holds this."""
        rows = self.total[:, ROWS]
        return np.where(rows > 0, self.total[:, X] / np.maximum(rows, 1), (np.arange(BINS) + 0.5) / BINS)

    @property
    def commands(self) -> np.ndarray:
        return self.origin[0] + self.scale[0] * self.centres

    @property
    def visited(self) -> np.ndarray:
        """The mean command of each bin that has rows."""
        return self.commands[self.total[:, ROWS] > 0]

    def scaled(self, command: np.ndarray, flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (command - self.origin[0]) / self.scale[0], (flow - self.origin[1]) / self.scale[1]

    def residuals(self, curve: Curve) -> np.ndarray:
        """Per fold and bin, the sum of flow less curve."""
        level, slope = self._lines(curve)
        folds = self.folds
        return (folds[..., Y] - level * folds[..., ROWS] - slope * folds[..., X]) * self.scale[1]

    def squares(self, curve: Curve) -> np.ndarray:
        """Per bin, the sum of (flow less curve)²."""
        level, slope = self._lines(curve)
        rows, x, y, xx, xy, yy = self.total.T
        squares = yy - 2 * (level * y + slope * xy) + level**2 * rows + 2 * level * slope * x + slope**2 * xx
        return squares.clip(0) * self.scale[1] ** 2

    def residual_profile(self, curve: Curve, zones: int = 128) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For pictures: the command, mean residual and standard deviation in each zone that has rows."""
        rows = self.total[:, ROWS]
        parts = np.array([rows, rows * self.commands, self.residuals(curve).sum(axis=0), self.squares(curve)])
        parts = parts.reshape(4, zones, -1).sum(axis=2)
        command, mean, square = parts[1:, parts[0] > 0] / parts[0, parts[0] > 0]
        return command, mean, np.sqrt((square - mean**2).clip(0))

    def rmse(self, curve: Curve) -> float:
        return float(np.sqrt(self.squares(curve).sum() / max(self.rows, 1)))

    def gaps(self) -> list[tuple[float, float]]:
        """Empty stretches, wider than chance would leave among this many rows."""
        visited, share = self.visited, max(SMALLEST_GAP, min(10 / self.rows, 0.25))
        wide = np.flatnonzero(np.diff(visited) > share * (self.support[1] - self.support[0]))
        return [(float(visited[place]), float(visited[place + 1])) for place in wide]

    def _lines(self, curve: Curve) -> tuple[np.ndarray, np.ndarray]:
        """The curve in each bin, as y = level + slope * x."""
        knots, flows = self.scaled(curve.knots, curve.flows)
        slopes, segment = np.diff(flows) / np.diff(knots), curve.segment_of(self.commands)
        return (flows[:-1] - slopes * knots[:-1])[segment], slopes[segment]


def with_intervals(curve: Curve, sums: Sums) -> Curve:
    """The curve with its gaps and covariances.

    One covariance takes the rows as independent. The other comes from how the folds of time disagree,
    which stays honest when neighbouring rows are near copies.
    """
    gradient = curve.gradient(sums.commands)
    information = gradient.T @ (gradient * sums.total[:, [ROWS]])
    # What no row pins down gets a huge variance, not a singular matrix.
    size = np.sqrt(np.diag(information)).clip(1e-9)
    inverse = np.linalg.inv(information / np.outer(size, size) + 1e-10 * np.eye(len(size)))
    inverse /= np.outer(size, size)
    variance = sums.squares(curve).sum() / max(sums.rows - len(size), 1)
    pulls = sums.residuals(curve) @ gradient @ inverse
    pulls -= pulls.mean(axis=0)
    covariances = np.stack([variance * inverse, pulls.T @ pulls * FOLDS / (FOLDS - 1)])
    return replace(curve, gaps=sums.gaps(), covariances=covariances)
