"""Figures of link strength: the timeline, the refutation, and one matching's overlap and balance."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from causalnb.effects import refutation
from causalnb.effects.comparison import Comparison
from causalnb.effects.lengths import spoken
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.marks import own_events, stop_spans, wall_clock
from causalnb.effects.summary import unit_of
from causalnb.views.figure import new_figure, styled
from causalnb.views.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SERIES

if TYPE_CHECKING:
    from causalnb.effects.timeline import Timeline

MOST_PANELS = 10
MOST_COVARIATES = 20
GOOD_BALANCE = 0.1


@styled
def timeline_figure(timeline: "Timeline", edges: list[Edge] | None, events: Any) -> Figure:
    study, changes = timeline.study, timeline.changes()
    places = [timeline.place_of(*edge) for edge in edges] if edges else timeline.most_changed(MOST_PANELS)
    figure = new_figure(9, 0.9 + 1.15 * len(places))
    panels = figure.subplots(len(places), sharex=True, squeeze=False)[:, 0]
    times, marks, stops = wall_clock(timeline.ends), own_events(events, study), stop_spans(study)
    for place, axes in zip(places, panels, strict=True):
        edge = timeline.edges[place]
        att, low, high = (
            table.iloc[:, place].to_numpy() for table in (timeline.att, timeline.low, timeline.high)
        )
        axes.fill_between(times, low, high, color=BLUE, alpha=0.2, linewidth=0, label="95% interval")
        axes.plot(times, att, color=BLUE, linewidth=0.9, marker="." if len(times) < 60 else "")
        axes.axhline(0, color=GREY, linewidth=0.5)
        if (pinned := timeline.status.iloc[:, place].to_numpy() == "pinned").any():
            axes.plot(times, np.where(pinned, 0, np.nan), color=ORANGE, linewidth=3, label="pinned")
        changed = [pair == edge for pair in zip(changes.cause, changes.effect, strict=True)]
        _mark(axes, wall_clock(pd.Index(changes.time[changed])), "change", color=RED, linestyle="--")
        _mark(axes, marks.index, "your events", color=PURPLE, linestyle=":")
        _shade(axes, stops)
        axes.set_ylim(*timeline.range_of([place]))
        axes.set_title(edge_name(edge), loc="left", pad=3)
        axes.set_ylabel(unit_of(study, edge, timeline.scale))
    for time, text in marks.items():
        panels[-1].annotate(
            text,
            (time, 0),
            (-2, 2),
            ("data", "axes fraction"),
            "offset points",
            color=PURPLE,
            ha="right",
            size=7,
        )
    shown = (
        ""
        if edges or len(places) == len(timeline.edges)
        else f", {len(places)} of {len(timeline.edges)} links"
    )
    figure.supylabel(f"Strength ({timeline.scale})", size=9)
    panels[-1].set_xlabel(f"End of each window of {spoken(study.window)}{shown}")
    _legend(figure, panels)
    return figure


def _mark(axes: Axes, times: pd.Index, label: str, **style: Any) -> None:
    if len(times):
        axes.vlines(times, 0, 1, transform=axes.get_xaxis_transform(), label=label, linewidth=1, **style)


def _shade(axes: Axes, spans: np.ndarray) -> None:
    if len(spans):
        widths = [(start, end - start) for start, end in spans]
        style: dict[str, Any] = {"color": GREY, "alpha": 0.25, "linewidth": 0}
        axes.broken_barh(widths, (0, 1), transform=axes.get_xaxis_transform(), label="stopped", **style)


def _legend(figure: Figure, panels: Any, columns: int = 5) -> None:
    handles: dict[str, Any] = {}
    for axes in panels:
        handles |= dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=columns)


@styled
def refutation_figure(timeline: "Timeline") -> Figure:
    """A point per window. On the slope scale each link is divided by its own yardstick, so that all fit."""
    scale = timeline.scale
    judged: pd.DataFrame = timeline.refute() if timeline.refits is None else timeline.refutation
    refits: pd.DataFrame = timeline.refits
    figure = new_figure(9, 3.7)
    panels = figure.subplots(1, len(refutation.TESTS), sharex=True, sharey=True)
    for test, axes in zip(refutation.TESTS, panels, strict=True):
        verdicts, limit = judged[judged.test == test], refutation.LIMITS[test]
        for place, rows in refits[refits.test == test].groupby("link"):
            unit = verdicts.limit.iloc[place] / limit
            label = edge_name(timeline.edges[place]) if len(timeline.edges) <= len(SERIES) else None
            colour = SERIES[place % len(SERIES)]
            axes.scatter(rows[scale] / unit, rows[f"new {scale}"] / unit, 7, colour, alpha=0.7, label=label)
        span = np.array(axes.get_xlim())
        expected = span * (test != refutation.PLACEBO)
        axes.fill_between(
            span, expected - limit, expected + limit, color=GREY, alpha=0.2, linewidth=0, zorder=0
        )
        axes.set_xlim(*span)
        outcome = f"{test.capitalize()}: {verdicts.passed.sum()} of {len(verdicts)} pass"
        axes.set_title(outcome, color=GREEN if verdicts.passed.all() else RED)
        axes.set_xlabel("Original estimate" + (", in perfect links" if scale == "slope" else ""))
    panels[0].set_ylabel("Estimate in the test")
    _legend(figure, panels, columns=4)
    return figure


@styled
def matching_figure(comparisons: dict[str, Comparison]) -> Figure:
    figure = new_figure(9, 0.3 + 2.7 * max(len(comparisons), 1))
    if not comparisons:
        figure.text(0.5, 0.5, "This window has no moves and holds to match.", ha="center")
        return figure
    panels = figure.subplots(len(comparisons), 2, squeeze=False)
    for (name, comparison), (left, right) in zip(comparisons.items(), panels, strict=True):
        counts = comparison.overlap()
        scores, width = counts.index.to_numpy(), 0.9 * (counts.index[1] - counts.index[0])
        left.bar(scores, counts["treated"], width, color=BLUE, label="treated")
        left.bar(scores, -counts["controls"], width, color=GREY, label="controls")
        left.plot(
            scores, counts["matched controls"], "_", color=ORANGE, ms=9, mew=2, label="matched controls"
        )
        left.yaxis.set_major_formatter(lambda count, _: f"{abs(count):,.0f}")
        left.set(title=f"Overlap: {name}", xlabel="Propensity score", ylabel="Rows")
        left.legend()

        balance = comparison.balance
        balance = balance.iloc[np.sort(np.argsort(-balance.before.abs().to_numpy())[:MOST_COVARIATES])[::-1]]
        rows = np.arange(len(balance))
        right.axvspan(-GOOD_BALANCE, GOOD_BALANCE, color=GREEN, alpha=0.12, linewidth=0)
        right.scatter(balance.before, rows, facecolors="none", edgecolors=GREY, label="before")
        right.scatter(balance.after, rows, color=BLUE, label="after matching")
        right.set_yticks(rows, [str(covariate) for covariate in balance.index])
        right.set(title=f"Balance: {name}", xlabel="Treated minus controls, in standard deviations")
        right.legend()
    return figure
