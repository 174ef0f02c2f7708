"""Turning same-row edges round where that explains both tags better.

LiNGAM's order sees only the innovations. Here the past counts too: the wrong direction usually needs more
causes and terms. That directs many links whose noise is Gaussian.
"""

import numpy as np

from causalnb.discovery.equations import Equation
from causalnb.discovery.system import System

RARE_MOVES = 0.5
"""A residual with more negentropy is a few jumps, too few to fit each part of a stretch on its own."""


def turn_edges(system: System) -> dict[tuple[int, int], float]:
    """Returns for each same-row edge its lead over the reverse, as twice a log-likelihood ratio."""
    equations, leads = system.equations, {}
    for _ in range(4 * sum(1 + len(equation.causes_now) for equation in equations)):
        untried = [(a, b) for b in system.tags for a in equations[b].causes_now if (a, b) not in leads]
        if not untried:
            break
        cause, effect = min(untried, key=lambda pair: (equations[pair[1]].misfit, equations[pair[0]].misfit))
        others = (equations[cause].causes_now | equations[effect].causes_now) - {cause}
        if cause in system.upstream_now(others):
            leads[cause, effect] = np.nan
            continue
        turned = system.fit(cause, others | {effect}), system.fit(effect, others)
        lead = _lead((equations[cause], equations[effect]), turned)
        leads[cause, effect] = lead
        if lead < -1e-6:
            equations[cause], equations[effect] = turned
            leads = {pair: each for pair, each in leads.items() if not {cause, effect} & set(pair)}
            leads[effect, cause] = -lead

    def beside(effect: int) -> float:
        """An edge that cannot turn alone is as certain as the others into its effect."""
        return float(np.nanmin([np.inf, *(leads.get((a, effect), 0) for a in equations[effect].causes_now)]))

    return {pair: beside(pair[1]) if np.isnan(lead) else lead for pair, lead in leads.items()}


def _lead(present: tuple[Equation, Equation], turned: tuple[Equation, Equation]) -> float:
    if any(equation.negentropy > RARE_MOVES for equation in (*present, *turned)):
        return sum(each.cost for each in turned) - sum(each.cost for each in present)
    return sum(each.cost_in_parts for each in turned) - sum(each.cost_in_parts for each in present)
