"""One equation per tag over a lag design: which terms it keeps, what it leaves, and the edges it implies."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from causalnb.core.progress import check_stop
from causalnb.discovery.lag_design import LagDesign
from causalnb.discovery.regression import OWN, add_useful, drop_weak

TERM_EVIDENCE = 8.0
"""The chi-squared that a single term must reach."""
MOST_TERMS = 80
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
    cost: float
    """Minus twice the Gaussian log-likelihood, plus a price for each term and each cause."""

    @property
    def causes(self) -> set[int]:
        return set(self.design.tag[self.terms].tolist()) - {self.effect}

    @property
    def causes_now(self) -> set[int]:
        return set(self.design.tag[self.terms[self.design.first[self.terms] == 0]].tolist())

    def residual(self) -> np.ndarray:
        """Thinned, standardised and in float32, as the entropy kernels take it."""
        left = self.design.residual(self.design.now[self.effect], self.terms, self.coefficients)
        left -= left.mean()
        return (left / (np.sqrt(left @ left / len(left)) + 1e-30)).astype(np.float32)

    def edges(self) -> list[tuple[int, int, float, int, float, float]]:
        """EDGE records, with standardised strengths."""
        owners, first, last = (
            each[self.terms] for each in (self.design.tag, self.design.first, self.design.last)
        )
        edges = []
        for cause in sorted(self.causes):
            shares = np.where(owners == cause, self.term_shares, -1)
            place = np.argmin(np.where(shares >= FAIR_PART * shares.max(), first, np.inf))
            strength = self.coefficients[place] / (last[place] - first[place] + 1)
            edges.append((cause, self.effect, 1.0, first[place], strength, self.cause_shares[place]))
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
    for tag in (effect, *barred):
        allowed[design.tag == tag] = False
    term_floor, most = TERM_EVIDENCE / rows, min(MOST_TERMS, rows // 4)
    terms = add_useful(design.gram, target, own_past, allowed, term_floor, most)
    owners = np.where(is_own[terms], OWN, design.tag[terms])
    slopes, term_shares, cause_shares, variance = drop_weak(
        design.gram, target, terms, owners, term_floor, floor
    )
    kept = slopes != 0
    causes = owners[kept & (owners != OWN)].tolist()
    cost = rows * (np.log(variance) + floor * len(set(causes))) + TERM_EVIDENCE * len(causes)
    return Equation(design, effect, terms[kept], slopes[kept], term_shares[kept], cause_shares[kept], cost)
