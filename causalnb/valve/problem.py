"""What a solver is given: the sums, and the limits that every curve must keep."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from causalnb.core.errors import DataError
from causalnb.valve.curve import Curve
from causalnb.valve.sums import Sums

SLOPE_BOUNDS = (0.01, 10.0)
"""The default bounds, as multiples of the mean slope."""
MOST_SEGMENTS = 40


@dataclass(frozen=True)
class Problem:
    """Solvers work on the sums' scale, on which command and flow both run from about 0 to 1."""

    sums: Sums
    ends: tuple[float, float]
    """The first and last knot as commands: the support, widened to the fixed points."""
    slopes: tuple[float, float]
    fixed: np.ndarray
    """Rows of (x, y) that the curve passes through."""

    @classmethod
    def of(cls, sums: Sums, slope_bounds: Any = None, fixed: Any = None) -> "Problem":
        slopes = SLOPE_BOUNDS
        if slope_bounds is not None:
            low, high = np.array(pair("slope_bounds", slope_bounds, above=0)) * sums.scale[0] / sums.scale[1]
            slopes = (float(low), float(high))
        commands, flows = _points(fixed).T
        x, y = sums.scaled(commands, flows)
        between = np.diff(y) / np.diff(x)
        if ((between < slopes[0]) | (between > slopes[1])).any():
            raise DataError("No curve within the slope bounds joins the fixed points. Check that they rise.")
        reach = np.r_[sums.support, commands]
        return cls(sums, (float(reach.min()), float(reach.max())), slopes, np.column_stack([x, y]))

    @property
    def training(self) -> "Problem":
        return replace(self, sums=self.sums.training)

    @property
    def most_segments(self) -> int:
        """More than this would have too few rows, or too few distinct commands, to stand on."""
        by_data = min((self.sums.rows - 1) // 2, len(self.sums.visited) - 1)
        return min(max(1, by_data) + len(self.fixed), MOST_SEGMENTS)

    def x_of(self, commands: Any) -> np.ndarray:
        return (np.asarray(commands, float) - self.sums.origin[0]) / self.sums.scale[0]

    def curve(self, x: np.ndarray, y: np.ndarray) -> Curve:
        (command, flow), (width, rise) = self.sums.origin, self.sums.scale
        knots = np.r_[self.ends[0], command + width * x[1:-1], self.ends[1]]
        return Curve(knots, flow + rise * y, self.sums.support)

    def meets_fixed_points(self, curve: Curve) -> bool:
        missed = np.interp(self.fixed[:, 0], *self.sums.scaled(curve.knots, curve.flows)) - self.fixed[:, 1]
        return bool((np.abs(missed) < 1e-6).all())


class Solver(Protocol):
    def __call__(self, problem: Problem, segments: int, start: Curve | None = None) -> Curve:
        """The best curve of this many segments that it can find, near `start` if one is given."""


def pair(option: str, value: Any, above: float = -np.inf) -> tuple[float, float]:
    try:
        low, high = map(float, value)
    except (TypeError, ValueError):
        low = high = np.nan
    if not above < low < high:
        floor = f", both above {above:g}" if np.isfinite(above) else ""
        raise DataError(f"{option} must be two numbers, the lower first{floor}, not {value!r}.")
    return low, high


def _points(fixed: Any) -> np.ndarray:
    problem = DataError(f"fixed must list (command, flow) points at different commands, not {fixed!r}.")
    try:
        pairs = [] if fixed is None else fixed.items() if isinstance(fixed, dict) else fixed
        points = np.array(sorted((float(command), float(flow)) for command, flow in pairs)).reshape(-1, 2)
    except (TypeError, ValueError) as error:
        raise problem from error
    if not np.isfinite(points).all() or (np.diff(points[:, 0]) == 0).any():
        raise problem
    return points
