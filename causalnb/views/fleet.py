"""A fleet at a glance: when each machine's links changed, and by how much."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from causalnb.effects.marks import wall_clock
from causalnb.views.figure import new_figure, styled
from causalnb.views.palette import GREY, RED

if TYPE_CHECKING:
    from causalnb.fleet.result import Fleet

MOST_MACHINES = 30
LONGEST_NAME = 28


@styled
def fleet_figure(fleet: "Fleet") -> Figure:
    shown = dict(list(fleet.machines.items())[:MOST_MACHINES])
    figure = new_figure(9, 1.2 + 0.26 * len(shown))
    history, scores = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1])
    has_clock = any(each.span and isinstance(each.span[0], pd.Timestamp) for each in shown.values())
    top = max([1.0, *(each.score for each in shown.values() if len(each.events))])
    for row, machine in enumerate(shown.values()):
        if machine.span and isinstance(machine.span[0], pd.Timestamp) == has_clock:
            history.plot(_times(list(machine.span)), [row, row], color=GREY, linewidth=3, alpha=0.35)
            times, sizes = _times(machine.events["time"]), 12 + 130 * machine.events["score"] / top
            history.scatter(times, np.full(len(times), row), sizes, RED, edgecolors="white", zorder=3)
        is_changed = len(machine.events) > 0
        scores.barh(row, machine.score if is_changed else 0, 0.6, color=RED)
        label = f"{machine.score:.2f}" if is_changed else machine.status
        place = (machine.score if is_changed else 0, row)
        scores.annotate(label, place, (4, 0), textcoords="offset points", va="center", size=8, color="0.3")
    history.set_yticks(range(len(shown)), [_shortened(str(name)) for name in shown])
    history.set_ylim(len(shown) - 0.4, -0.6)
    part = f" (the first {len(shown)} of {len(fleet):,} machines)" if len(shown) < len(fleet) else ""
    history.set_title(f"When links changed{part}", loc="left")
    history.set_xlabel(f"{'' if has_clock else 'Row. '}Grey is the record; a larger dot is a larger event")
    scores.set_title("Largest event", loc="left")
    scores.set(xlim=(0, 1.3 * top), xlabel="Score")
    for axes in (history, scores):
        axes.tick_params(axis="y", length=0)
    return figure


def _times(times: Any) -> np.ndarray:
    return wall_clock(pd.Index(times)).to_numpy()


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"
