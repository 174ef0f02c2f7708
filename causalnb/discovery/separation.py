"""Edges that show only under one particular choice of the other causes.

Holding a common effect fixed links its causes, and noisy sensors all hint at the same hidden state. A true
edge stays whichever other tags are held fixed, so each is tried under several choices, as PC algorithms do.
"""

from collections.abc import Iterator

import numpy as np

from causalnb.discovery.equations import Equation
from causalnb.discovery.regression import OWN, drop_weak
from causalnb.discovery.system import System

EVIDENCE, PER_FURTHER_TERM = 12.0, 2.0
"""The chi-squared that an edge must keep under every choice."""
BEYOND_DOUBT = 400.0
"""An edge with this much is not tried against neighbours: together they can replace any noisy sensor."""
NEIGHBOUR_LAGS = 2


def drop_separable(system: System, effect: int) -> None:
    while True:
        equation = system.equations[effect]
        for edge in sorted(equation.edges.values(), key=lambda edge: edge.share):
            if _is_separable(system, equation, edge.cause):
                system.equations[effect] = system.refit(equation, equation.causes - {edge.cause})
                break
        else:
            return


def _is_separable(system: System, equation: Equation, cause: int) -> bool:
    design, owners = system.design, system.design.tag[equation.terms]
    own_past, tested = equation.terms[owners == equation.effect], equation.terms[owners == cause]
    for held in _choices(system, equation, cause):
        terms = np.concatenate([own_past, held, tested])
        labels = np.repeat([OWN, 1, 0], [len(own_past), len(held), len(tested)])
        _, _, shares, _ = drop_weak(design.gram, design.now[equation.effect], terms, labels, 0.0, 0.0)
        its, theirs = (_margin(shares[labels == label] * design.rows) for label in (0, 1))
        # If neither stands beside the other, the two are near copies, which says nothing against the cause.
        if its < 0 and (theirs >= 0 or not len(held)):
            return True
    return False


def _margin(evidence: np.ndarray) -> float:
    """By how much a cause's chi-squared, given once for each of its terms, passes the limit."""
    return float(evidence.max(initial=0) - EVIDENCE - PER_FURTHER_TERM * (len(evidence) - 1))


def _choices(system: System, equation: Equation, cause: int) -> Iterator[np.ndarray]:
    """Terms to hold fixed: none; the other causes of both ends; each neighbour alone; all neighbours."""
    design, ends = system.design, {cause, equation.effect}
    yield np.empty(0, int)
    if equation.edges[cause].share * design.rows > BEYOND_DOUBT:
        return
    both = np.union1d(equation.terms, system.equations[cause].terms)
    yield both[(design.tag[both] != cause) & (design.tag[both] != equation.effect)]
    neighbours = equation.causes | system.equations[cause].causes
    neighbours |= {tag for tag in system.tags if ends & system.equations[tag].causes_now}
    if cause not in equation.causes_now:  # a tag made of both ends is a second sensor of the effect
        neighbours = {tag for tag in neighbours if not ends <= system.upstream_now([tag])}
    recent = [
        np.flatnonzero((design.tag == tag) & (design.last <= NEIGHBOUR_LAGS)) for tag in neighbours - ends
    ]
    yield from recent
    if len(recent) > 1:
        yield np.concatenate(recent)
