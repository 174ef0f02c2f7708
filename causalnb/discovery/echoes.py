"""Weak edges that only echo stronger ones, or that rest on a few upsets.

A sensor's noise or an unmeasured ambient temperature leaves part of a tag's state hidden. Its neighbours
then hint at that state, so each seems to drive it a little, however many rows there are.
"""

import numpy as np

from causalnb.discovery.equations import Equation
from causalnb.discovery.group_fit import Edge
from causalnb.discovery.system import System

STRONGEST_ECHO = 0.05
"""A cause that explains more than this share is never taken for an echo."""
TIMES_WEAKER = 4.0
LONGEST_PATH = 3
MANY_LAGS = 4


def drop_echoes(system: System, effect: int) -> None:
    """Refit without each echo or fluke, weakest first, since causes that only sharpened it go too."""
    while True:
        equation = system.equations[effect]
        for edge in sorted(equation.edges.values(), key=lambda edge: edge.share):
            is_weak, is_thin = _is_weak(system, edge), _is_spread_thin(equation, edge)
            if not (is_weak or is_thin):
                continue
            system.equations[effect] = without = system.refit(equation, equation.causes - {edge.cause})
            if is_weak and (_is_echo(system, edge) or _is_fluke(system, edge, equation, without)):
                break
            if is_thin and _opposes_its_own_path(system, edge):
                break
            system.equations[effect] = equation
        else:
            return


def _is_weak(system: System, edge: Edge) -> bool:
    """Twice the limit holds for an edge that runs back up a chain of edges, since true ones seldom do."""
    if not STRONGEST_ECHO <= edge.share < 2 * STRONGEST_ECHO:
        return edge.share < STRONGEST_ECHO
    steps, _ = drivers(system, edge.cause, TIMES_WEAKER * edge.share).get(edge.effect, (0, 0.0))
    return steps > 1


def _is_spread_thin(equation: Equation, edge: Edge) -> bool:
    shares = equation.term_shares[equation.design.tag[equation.terms] == edge.cause]
    return len(shares) >= MANY_LAGS and shares.max() < STRONGEST_ECHO


def _opposes_its_own_path(system: System, edge: Edge) -> bool:
    """A bearing that is warm at low load betrays warm weather, so the load seems to cool the next one."""
    _, gain = drivers(system, edge.effect, 2 * edge.share).get(edge.cause, (0, 0.0))
    return gain * edge.strength < 0


def _is_fluke(system: System, edge: Edge, equation: Equation, without: Equation) -> bool:
    """Whether the edge rests on a few upsets in which everything moved (White's robust standard error)."""
    left = equation.residual.astype(float)
    explained = without.residual - left * (left @ without.residual) / len(left)
    inflation = np.mean((left * explained) ** 2) / (np.mean(explained**2) + 1e-30)
    return bool(edge.share < inflation * system.design.chance)


def _is_echo(system: System, edge: Edge) -> bool:
    """Whether far stronger edges tie the two tags anyway, by a chain or through a common cause.

    An edge that closes a negative feedback loop is control. An echo would confirm what it hears.
    """
    strong = TIMES_WEAKER * edge.share
    to_cause, to_effect = drivers(system, edge.cause, strong), drivers(system, edge.effect, strong)
    if edge.effect in to_cause and to_cause[edge.effect][1] * edge.strength < 0:
        return False
    return any(
        to_cause[tag][0] + to_effect[tag][0] <= LONGEST_PATH for tag in to_cause.keys() & to_effect.keys()
    )


def drivers(system: System, tag: int, least_share: float) -> dict[int, tuple[int, float]]:
    """The tag and those that drive it by strong edges, each with the steps and gain of its shortest path."""
    found, latest = {tag: (0, 1.0)}, [tag]
    for steps in range(1, LONGEST_PATH + 1):
        new = {
            edge.cause: (steps, edge.strength * found[child][1])
            for child in latest
            for edge in system.equations[child].edges.values()
            if edge.share >= least_share and edge.cause not in found
        }
        found, latest = found | new, list(new)
    return found
