"""The flow curve: continuous, strictly increasing and exactly invertible."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted
from causalnb.core.storage import Storable

T_95 = 2.093
"""Student's t for a 95% interval from twenty folds of time."""
FLAT, STEEP = 0.5, 1.5
"""A segment is called flat or steep beyond these multiples of the chord's slope."""


@dataclass(eq=False, repr=False)
class Curve(Storable):
    """Straight segments through (`knots[i]`, `flows[i]`). The end segments extend without limit."""

    knots: np.ndarray
    """The commands at which segments meet, and both ends."""
    flows: np.ndarray
    support: tuple[float, float] = (np.nan, np.nan)
    """The range of commands that the data visited. By default, that of the knots."""
    gaps: list[tuple[float, float]] = field(default_factory=list)
    """Stretches inside the support that hold no data."""
    covariances: np.ndarray | None = None
    """Estimates of the covariance of (flows, inner knots). Each interval takes the widest."""

    def __post_init__(self) -> None:
        self.knots, self.flows = np.array(self.knots, float), np.array(self.flows, float)
        if self.knots.ndim != 1 or self.knots.shape != self.flows.shape or len(self.knots) < 2:
            raise DataError("A curve needs two or more knots, and one flow for each.")
        points = np.stack([self.knots, self.flows])
        if not (np.isfinite(points).all() and (np.diff(points) > 0).all()):
            raise DataError("A curve's knots and flows must both be numbers that rise strictly.")
        self.knots.flags.writeable = self.flows.flags.writeable = False
        if np.isnan(self.support[0]):
            self.support = (float(self.knots[0]), float(self.knots[-1]))

    def __call__(self, command: Any) -> Any:
        """The flow at a command, or at each of many."""
        return _along(command, self.knots, self.flows)

    def inverse(self, flow: Any) -> Any:
        """The one command that gives this flow."""
        return _along(flow, self.flows, self.knots)

    @property
    def segments(self) -> int:
        return len(self.knots) - 1

    @property
    def slopes(self) -> np.ndarray:
        return np.diff(self.flows) / np.diff(self.knots)

    @property
    def chord_slope(self) -> float:
        """The slope of the straight line between the ends of the support."""
        low, high = self.support
        return float((self(high) - self(low)) / (high - low))

    def has_data(self, command: Any) -> Any:
        """Whether a command lies in the support and in none of its gaps."""
        command = np.asarray(command, float)
        covered = (command >= self.support[0]) & (command <= self.support[1])
        for start, end in self.gaps:
            covered &= (command <= start) | (command >= end)
        return covered

    def segment_of(self, command: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.knots[1:-1], command, side="right")

    def gradient(self, command: np.ndarray) -> np.ndarray:
        """How the flow at each command moves with (flows, inner knots)."""
        segment, rows = self.segment_of(command), np.arange(len(command))
        along = (command - self.knots[segment]) / np.diff(self.knots)[segment]
        by_flow = np.zeros((len(command), len(self.knots)))
        by_flow[rows, segment], by_flow[rows, segment + 1] = 1 - along, along
        return np.hstack([by_flow, -by_flow[:, 1:-1] * self.slopes[segment, None]])

    def margin(self, command: Any) -> np.ndarray:
        """Half the width of the 95% interval on the flow at each command."""
        return self._margin(self.gradient(np.atleast_1d(np.asarray(command, float))))

    def knot_table(self) -> pd.DataFrame:
        """Each knot with its flow and the 95% interval on its command."""
        inner = np.eye(2 * self.segments)[len(self.knots) :]
        margin, (first, last) = np.r_[0, self._margin(inner), 0], self.knots[[0, -1]]
        low, high = np.maximum(self.knots - margin, first), np.minimum(self.knots + margin, last)
        return pd.DataFrame({"command": self.knots, "flow": self.flows, "low": low, "high": high})

    def segment_table(self) -> pd.DataFrame:
        """Each segment with its slope, the slope's 95% interval, and whether it is flat or steep."""
        by_flow = np.diff(np.eye(len(self.knots)), axis=0) / np.diff(self.knots)[:, None]
        margin = self._margin(np.hstack([by_flow, -by_flow[:, 1:-1] * self.slopes[:, None]]))
        gain = self.slopes / self.chord_slope
        columns = {
            "from": self.knots[:-1],
            "to": self.knots[1:],
            "slope": self.slopes,
            "slope low": np.maximum(self.slopes - margin, 0),
            "slope high": self.slopes + margin,
            "gain": gain,
            "zone": np.select([gain < FLAT, gain > STEEP], ["flat", "steep"], ""),
        }
        return pd.DataFrame(columns, index=pd.Index(np.arange(1, len(self.knots)), name="segment"))

    def _margin(self, gradient: np.ndarray) -> np.ndarray:
        if self.covariances is None:
            return np.full(len(gradient), np.nan)
        variances = ((gradient @ self.covariances) * gradient).sum(axis=-1)
        return T_95 * np.sqrt(variances.max(axis=0).clip(0))

    def __repr__(self) -> str:
        return f"Curve of {counted(self.segments, 'segment')}, {self.support[0]:.4g} to {self.support[1]:.4g}"


def _along(given: Any, xs: np.ndarray, ys: np.ndarray) -> Any:
    x = np.asarray(given, float)
    first, last = (np.diff(ys) / np.diff(xs))[[0, -1]]
    y = np.interp(x, xs, ys) + first * np.minimum(x - xs[0], 0) + last * np.maximum(x - xs[-1], 0)
    if isinstance(given, pd.Series):
        return pd.Series(y, given.index)
    return y if y.ndim else float(y)
