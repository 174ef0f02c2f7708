"""The equations of all tags in one stretch. Same-row edges never form a cycle; lagged ones may."""

from collections.abc import Collection

import numpy as np

from causalnb.discovery.equations import Equation, fit_equation
from causalnb.discovery.group_fit import EDGE
from causalnb.discovery.lag_design import LagDesign
from causalnb.discovery.order import direct_order


class System:
    """Starts from LiNGAM's order of the innovations: what the past leaves of each tag."""

    def __init__(self, design: LagDesign, floor: float) -> None:
        self.design, self.floor, self.tags = design, floor, range(len(design.now))
        self._refits: dict[tuple[int, frozenset[int], frozenset[int]], Equation] = {}
        innovations = np.array([fit_equation(design, tag, 0.0).residual for tag in self.tags])
        exact = innovations.astype(float)
        correlation = exact @ exact.T / exact.shape[1] + 1e-9 * np.eye(len(exact))
        order = direct_order(innovations, correlation).tolist()
        self.equations = [self.fit(tag, order[: order.index(tag)]) for tag in self.tags]

    def fit(self, effect: int, may_act_now: Collection[int]) -> Equation:
        return fit_equation(self.design, effect, self.floor, may_act_now)

    def refit(self, equation: Equation, causes: set[int]) -> Equation:
        """The same tag from these causes alone."""
        key = (equation.effect, frozenset(equation.causes_now & causes), frozenset(causes))
        if key not in self._refits:
            barred = set(self.tags) - causes
            self._refits[key] = fit_equation(self.design, equation.effect, self.floor, key[1], barred)
        return self._refits[key]

    def edges(self) -> np.ndarray:
        return np.array([edge for equation in self.equations for edge in equation.edges.values()], EDGE)

    def upstream_now(self, tags: Collection[int]) -> set[int]:
        """These tags, and all that drive them within the same row."""
        seen, waiting = set(tags), list(tags)
        while waiting:
            new = self.equations[waiting.pop()].causes_now - seen
            seen |= new
            waiting += new
        return seen
