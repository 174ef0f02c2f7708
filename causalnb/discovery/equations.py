"""One equation per tag over a lag design: which terms it keeps, what it leaves, and the edges it implies."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causalnb.core.progress import check_stop
from causalnb.discovery.entropy import negentropies
from causalnb.discovery.group_fit import Edge
from causalnb.discovery.lag_design import LagDesign
from causalnb.discovery.regression import OWN, add_useful, drop_weak

TERM_EVIDENCE = 8.0
"""The chi-squared that a single term must reach."""
MOST_TERMS = 80
ROWS_PER_PART, MOST_PARTS, QUIETEST_PART = 800, 6, 1e-3
FAIR_PART = 0.1
"""An edge's lag is that of its first term with at least this part of its best term's share."""


@dataclass
class Equation:
    """One tag's value now, from its own past and the causes that earn their place."""

    design: LagDesign
    effect: int
    terms: np.ndarray
    coefficients: np.ndarray
    term_shares: np.ndarray
    cause_shares: np.ndarray
    misfit: float
    """Minus twice the Gaussian log-likelihood."""
    price: float
    """What its terms and causes had to earn, in the same unit."""

    @cached_property
    def causes(self) -> set[int]:
        return set(self.design.tag[self.terms].tolist()) - {self.effect}

    @cached_property
    def causes_now(self) -> set[int]:
        return set(self.design.tag[self.terms[self.design.first[self.terms] == 0]].tolist())

    @cached_property
    def residual(self) -> np.ndarray:
        """At the checked rows, standardised and in float32, as the entropy kernels take it."""
        return self.design.residual(self.design.now[self.effect], self.terms, self.coefficients)

    @cached_property
    def negentropy(self) -> float:
        """The residual's, beyond what chance gives."""
        return float(max(negentropies(self.residual[None])[0] - 3 / len(self.residual), 0))

    @property
    def cost(self) -> float:
        """Misfit and price. A residual that is far from Gaussian is likelier than its variance alone says."""
        return self.misfit + self.price - 2 * self.design.rows * self.negentropy

    @cached_property
    def cost_in_parts(self) -> float:
        """The cost with the coefficients free to differ between parts of the stretch.

        A fault changes a link's gain, and the mixture of two gains can look like the reverse direction.
        """
        parts = int(np.clip(len(self.residual) // ROWS_PER_PART, 1, MOST_PARTS))
        rows = len(self.residual) // parts
        terms = self.design.sample[self.terms, : parts * rows]
        terms = terms.reshape(len(self.terms), parts, rows).swapaxes(0, 1)
        left = self.residual[: parts * rows].reshape(parts, rows, 1).astype(float)
        products = terms @ terms.swapaxes(1, 2) + 1e-9 * rows * np.eye(len(self.terms))
        left = (left - terms.swapaxes(1, 2) @ np.linalg.solve(products, terms @ left))[..., 0]
        left -= left.mean(axis=1, keepdims=True)
        variances = np.maximum((left**2).sum(axis=1) / (rows - len(self.terms)), QUIETEST_PART)
        beyond_chance = max(negentropies(left.astype(np.float32)).mean() - 2 / rows, 0)
        return float(
            self.misfit + self.price + self.design.rows * (np.log(variances).mean() - 2 * beyond_chance)
        )

    @cached_property
    def edges(self) -> dict[int, Edge]:
        """By cause, with standardised strengths."""
        design = self.design
        owners, first, last = (each[self.terms].tolist() for each in (design.tag, design.first, design.last))
        shares, edges = self.term_shares.tolist(), {}
        for cause in sorted(self.causes):
            own = [place for place, owner in enumerate(owners) if owner == cause]
            fair = FAIR_PART * max(shares[place] for place in own)
            _, place = min((first[place], place) for place in own if shares[place] >= fair)
            strength = self.coefficients[place] / (last[place] - first[place] + 1)
            edges[cause] = Edge(cause, self.effect, 1.0, first[place], strength, self.cause_shares[place])
        return edges


def fit_equation(
    design: LagDesign,
    effect: int,
    floor: float,
    may_act_now: Collection[int] = (),
    barred: Collection[int] = (),
) -> Equation:
    """Stepwise regression: every cause that stays explains `floor` of what the others leave."""
    check_stop()
    rows, target, is_own = design.rows, design.now[effect], design.tag == effect
    allowed = design.first > 0
    own_past = np.flatnonzero(is_own & allowed)
    allowed[design.now[list(may_act_now)]] = True
    is_open = np.ones(len(design.now), bool)
    is_open[[effect, *barred]] = False
    allowed &= is_open[design.tag]
    term_floor, most = TERM_EVIDENCE / rows, min(MOST_TERMS, rows // 4)
    terms = add_useful(design.gram, target, own_past, allowed, term_floor, most)
    owners = np.where(is_own[terms], OWN, design.tag[terms])
    slopes, term_shares, cause_shares, variance = drop_weak(
        design.gram, target, terms, owners, term_floor, floor
    )
    kept = slopes != 0
    causes = owners[kept & (owners != OWN)].tolist()
    price = rows * floor * len(set(causes)) + TERM_EVIDENCE * len(causes)
    shares = term_shares[kept], cause_shares[kept]
    return Equation(design, effect, terms[kept], slopes[kept], *shares, rows * np.log(variance), price)
