"""Time-aware LiNGAM on one stretch: explain each tag by the past, then order what is left over."""

import numpy as np

from causalnb.discovery.echoes import drop_echoes
from causalnb.discovery.group_fit import (
    GroupFit,
    check_residuals,
    lack_direction,
    no_fit,
    with_open_directions,
)
from causalnb.discovery.lag_design import lag_design
from causalnb.discovery.separation import drop_separable
from causalnb.discovery.stand_ins import replace_stand_ins
from causalnb.discovery.stretches import Stretch
from causalnb.discovery.system import System
from causalnb.discovery.turning import turn_edges

DEFAULT_SHARE = 0.003
"""Lower than for independent rows, because a slow tag shows only a little of its cause in each row."""
CLEAR_LEAD = 20.0
"""Twice the log-likelihood ratio by which the past must favour one direction of a Gaussian link."""


def fit_stretch(stretch: Stretch, min_effect: float | None) -> GroupFit:
    if (prepared := stretch.standardised()) is None:
        return no_fit()
    tags, spreads, clean = prepared
    design = lag_design(clean)
    floor = DEFAULT_SHARE if min_effect is None else min_effect
    system = System(design, max(floor, design.chance))
    leads = turn_edges(system)
    for effect in [*system.tags] * 2:  # twice, as one tag's change may expose a false edge at another
        replace_stand_ins(system, effect)
        if min_effect != 0:
            drop_separable(system, effect)
            drop_echoes(system, effect)

    non_gaussianity, dependence = check_residuals(np.array([each.residual for each in system.equations]))
    edges = system.edges()
    edges["strength"] *= spreads[edges["effect"]] / spreads[edges["cause"]]
    is_close = np.array([leads.get(pair, 0) for pair in edges[["cause", "effect"]].tolist()]) < CLEAR_LEAD
    is_open = (edges["lag"] == 0) & is_close & lack_direction(edges, non_gaussianity, design.rows)
    return GroupFit(tags, design.rows, with_open_directions(edges, is_open), non_gaussianity, dependence)
