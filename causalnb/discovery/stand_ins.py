"""Lagged causes that only stand in for the true one.

A slow tag hardly shows whether it follows the load or a tag that moves with the load. Left to chance,
the groups would split between the two, and both edges would pass the CRR threshold.
"""

from causalnb.discovery.echoes import TIMES_WEAKER, drivers
from causalnb.discovery.equations import Equation
from causalnb.discovery.group_fit import Edge
from causalnb.discovery.system import System

SOURCE_CREDIT = 8.0
"""Twice the log-likelihood ratio by which a tag must beat its own source to count as the cause."""
TERM_PRICE = 2.0


def replace_stand_ins(system: System, effect: int) -> None:
    """Try each lagged cause against the relatives that could take its place."""
    replaced: set[int] = set()
    while True:
        equation = system.equations[effect]
        for cause in sorted(equation.causes - equation.causes_now):
            if (better := _best_rival(system, equation, cause, replaced)) is not None:
                system.equations[effect] = better
                replaced.add(cause)
                break
        else:
            return


def _best_rival(system: System, equation: Equation, cause: int, replaced: set[int]) -> Equation | None:
    sources = system.upstream_now([cause])
    relatives = {tag for tag in system.tags if sources & system.upstream_now([tag])}
    relatives |= system.equations[cause].causes
    best, least = None, 0.0
    for rival in sorted(relatives - equation.causes - replaced - {equation.effect}):
        other = system.refit(equation, equation.causes - {cause} | {rival})
        if rival in other.causes:
            loss = other.misfit - equation.misfit + TERM_PRICE * (len(other.terms) - len(equation.terms))
            loss += _handicap(system, other.edges[rival], cause) - _handicap(
                system, equation.edges[cause], rival
            )
            if loss < least:
                best, least = other, loss
    return best


def _handicap(system: System, edge: Edge, rival: int) -> float:
    """How much better than its rival a cause must fit, for being made of that rival or of the effect."""
    sources = system.upstream_now([edge.cause])
    _, gain_back = drivers(system, edge.cause, 0).get(edge.effect, (0, 0.0))
    if edge.effect in sources and gain_back * edge.strength > 0:  # it doubles as a sensor of the effect
        return system.design.rows * edge.share / TIMES_WEAKER
    return SOURCE_CREDIT * (rival in sources)
