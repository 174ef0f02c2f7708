"""Time-aware LiNGAM on one stretch: explain each tag by the past, then order what is left over."""

import numpy as np

from causalnb.discovery.echoes import are_echoes
from causalnb.discovery.entropy import negentropies
from causalnb.discovery.equations import Equation, fit_equation
from causalnb.discovery.group_fit import (
    EDGE,
    GroupFit,
    are_gaussian,
    chance_share,
    check_residuals,
    no_fit,
    with_open_directions,
)
from causalnb.discovery.lag_design import LagDesign, lag_design
from causalnb.discovery.order import direct_order
from causalnb.discovery.stretches import Stretch

DEFAULT_SHARE = 0.003
"""Lower than for independent rows, because a slow tag shows only a little of its cause in each row."""
CLEAR_LEAD = 20.0
"""Twice the log-likelihood ratio by which the past must favour one direction of a Gaussian link."""
ECHO_ROUNDS = 5


def fit_stretch(stretch: Stretch, min_effect: float | None) -> GroupFit:
    if (prepared := stretch.standardised()) is None:
        return no_fit()
    tags, spreads, clean = prepared
    design = lag_design(clean)
    floor = DEFAULT_SHARE if min_effect is None else min_effect
    system = _System(design, max(floor, chance_share(design.rows, len(tags))))
    leads = system.turn_edges()
    system.replace_proxies()
    if min_effect != 0:
        system.drop_echoes()

    non_gaussianity, dependence = check_residuals(np.array([each.residual() for each in system.equations]))
    edges = system.edges()
    edges["strength"] *= spreads[edges["effect"]] / spreads[edges["cause"]]
    is_close = np.array([leads.get(pair, 0) for pair in edges[["cause", "effect"]].tolist()]) < CLEAR_LEAD
    is_open = (edges["lag"] == 0) & is_close & are_gaussian(edges, non_gaussianity)
    return GroupFit(tags, design.rows, with_open_directions(edges, is_open), non_gaussianity, dependence)


class _System:
    """The equations of all tags. Same-row edges never form a cycle; lagged ones may."""

    def __init__(self, design: LagDesign, floor: float) -> None:
        self.design, self.floor, tags = design, floor, range(len(design.now))
        innovations = np.array([fit_equation(design, tag, 0.0).residual() for tag in tags])
        exact = innovations.astype(float)
        correlation = exact @ exact.T / exact.shape[1] + 1e-9 * np.eye(len(tags))
        order = direct_order(innovations, correlation).tolist()
        self.equations = [fit_equation(design, tag, floor, order[: order.index(tag)]) for tag in tags]

    def edges(self) -> np.ndarray:
        return np.array([edge for equation in self.equations for edge in equation.edges()], EDGE)

    def turn_edges(self) -> dict[tuple[int, int], float]:
        """Turn a same-row edge round where that explains both tags better. Returns each edge's lead.

        The order saw only the innovations. This also weighs how few causes and terms each direction needs.
        """
        leads: dict[tuple[int, int], float] = {}
        costs = [self._full_cost(equation) for equation in self.equations]
        parents = [equation.causes_now for equation in self.equations]
        for _ in range(4 * (len(parents) + sum(map(len, parents)))):
            untried = [(a, b) for b, causes in enumerate(parents) for a in causes if (a, b) not in leads]
            if not untried:
                break
            cause, effect = min(untried, key=lambda pair: (costs[pair[1]], costs[pair[0]]))
            others = (parents[cause] | parents[effect]) - {cause}
            if cause in _with_ancestors(others, parents):
                leads[cause, effect] = np.nan
                continue
            turned = [self._fit(cause, others | {effect}), self._fit(effect, others)]
            new_costs = [self._full_cost(equation) for equation in turned]
            leads[cause, effect] = lead = sum(new_costs) - costs[cause] - costs[effect]
            if lead < -1e-6:
                leads = {pair: each for pair, each in leads.items() if not {cause, effect} & set(pair)}
                leads[effect, cause] = -lead
                for tag, equation, cost in zip((cause, effect), turned, new_costs, strict=True):
                    self.equations[tag], costs[tag], parents[tag] = equation, cost, equation.causes_now
        # An edge that cannot turn alone is as certain as the edges beside it.
        beside = [
            np.fmin.reduce([np.inf, *(leads.get((a, b), 0) for a in each)]) for b, each in enumerate(parents)
        ]
        return {pair: beside[pair[1]] if np.isnan(lead) else lead for pair, lead in leads.items()}

    def replace_proxies(self) -> None:
        """Forward selection may settle on a tag that merely moves with the cause. Try doing without each."""
        for effect, equation in enumerate(self.equations):
            may_act_now = equation.causes_now
            for cause in equation.causes - may_act_now:
                other = fit_equation(self.design, effect, self.floor, may_act_now, barred=[cause])
                self.equations[effect] = min(self.equations[effect], other, key=lambda each: each.cost)

    def drop_echoes(self) -> None:
        """Refit without each echo, since the causes that only served to sharpen it then go too."""
        tags = set(range(len(self.equations)))
        for _ in range(ECHO_ROUNDS):
            edges = self.edges()
            echoes = edges[are_echoes(edges, len(tags))]
            if not len(echoes):
                break
            for effect in set(echoes["effect"].tolist()):
                equation = self.equations[effect]
                kept = equation.causes - set(echoes["cause"][echoes["effect"] == effect].tolist())
                self.equations[effect] = fit_equation(
                    self.design, effect, self.floor, equation.causes_now, tags - kept
                )

    def _fit(self, effect: int, may_act_now: set[int]) -> Equation:
        return fit_equation(self.design, effect, self.floor, may_act_now)

    def _full_cost(self, equation: Equation) -> float:
        """A residual that is far from Gaussian is likelier than its variance alone says."""
        return float(equation.cost - 2 * self.design.rows * negentropies(equation.residual()[None])[0])


def _with_ancestors(tags: set[int], parents: list[set[int]]) -> set[int]:
    seen, waiting = set(tags), list(tags)
    while waiting:
        new = parents[waiting.pop()] - seen
        seen |= new
        waiting += new
    return seen
