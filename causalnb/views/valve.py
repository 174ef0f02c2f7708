"""Static figures of a valve's flow curve, its search and its correction."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from causalnb.valve.correction import Correction
from causalnb.valve.curve import Curve
from causalnb.valve.passes import KEPT, REASONS
from causalnb.valve.result import ValveFit
from causalnb.valve.search import Trial
from causalnb.views.figure import new_figure, styled
from causalnb.views.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY

# In drawing order: what was kept lies on top.
REASON_COLOURS = {
    "other mode": GREEN,
    "out of range": RED,
    "stopped": GREY,
    "frozen": GREY,
    "unsteady": PURPLE,
    "outlier": RED,
    "kept": SKY,
}
CELLS = (130, 90)
MOST_CELLS = 900


def plot_ranges(sample: pd.DataFrame) -> np.ndarray:
    """The (low, high) of command and flow to draw: all kept rows, and the others as far as they are near."""
    rows = sample[["command", "flow"]].replace([np.inf, -np.inf], np.nan)
    kept = rows[sample.reason == KEPT].dropna()
    low, high = kept.quantile(0.01), kept.quantile(0.99)
    span = (high - low).where(high > low, 1.0)
    low = np.maximum(np.minimum(kept.min(), rows.quantile(0.002)), low - span)
    high = np.minimum(np.maximum(kept.max(), rows.quantile(0.998)), high + span)
    return np.nan_to_num(np.column_stack([low - 0.02 * span, high + 0.02 * span]))


def densities(sample: pd.DataFrame, ranges: np.ndarray) -> Iterator[tuple[str, Any, Any, Any]]:
    """Per reason: the mean command and flow of each occupied cell, and an opacity that shows its rows."""
    places = (sample[["command", "flow"]].to_numpy() - ranges[:, 0]) / np.ptp(ranges, axis=1).clip(1e-300)
    inside = ((places >= 0) & (places < 1)).all(axis=1)
    cells = (places[inside] * CELLS).astype(int) @ [CELLS[1], 1]
    command, flow, reason = sample[inside].to_numpy().T
    for name in REASON_COLOURS:
        chosen = reason == REASONS.index(name)
        rows = np.bincount(cells[chosen], minlength=1)
        occupied = np.flatnonzero(rows)
        occupied = occupied[:: len(occupied) // MOST_CELLS + 1]
        x, y = (
            np.bincount(cells[chosen], each[chosen], 1)[occupied] / rows[occupied] for each in (command, flow)
        )
        yield name, x, y, 0.4 + 0.6 * np.log(rows[occupied]) / np.log(max(rows.max(), 8))


def unvisited(curve: Curve, low: float, high: float) -> list[tuple[float, float]]:
    """The stretches between two commands that hold no data."""
    stretches = [(low, curve.support[0]), *curve.gaps, (curve.support[1], high)]
    return [(start, end) for start, end in stretches if end - start > 0.03 * (high - low)]


@styled
def plot_fit(fit: ValveFit) -> Figure:
    searched = len(fit.steps) > 1
    figure = new_figure(10 if searched else 7, 5.4)
    mosaic: Any = (
        [["curve", "search"], ["residuals", "acquisition"]] if searched else [["curve"], ["residuals"]]
    )
    axes = figure.subplot_mosaic(mosaic, height_ratios=[2.6, 1], width_ratios=[3, 2] if searched else None)
    _draw_curve(axes["curve"], fit)
    command, mean, spread = fit.cleaned.sums.residual_profile(fit.curve)
    residuals = axes["residuals"]
    residuals.sharex(axes["curve"])
    residuals.vlines(command, mean - spread, mean + spread, color=SKY, alpha=0.4)
    residuals.plot(command, mean, ".", color=BLUE, markersize=3)
    residuals.axhline(0, color=GREY, linewidth=0.8)
    residuals.set(xlabel=fit.cleaned.labels[0], ylabel="Residual, mean ± SD")
    if searched:
        _draw_search(axes["search"], axes["acquisition"], fit.steps, fit.segments)
    return figure


def _draw_curve(axes: Any, fit: ValveFit) -> None:
    ranges, curve = plot_ranges(fit.cleaned.sample), fit.curve
    for name, x, y, opacity in densities(fit.cleaned.sample, ranges):
        if len(x):
            axes.scatter(x, y, s=7, color=REASON_COLOURS[name], alpha=opacity, linewidths=0)
            axes.scatter(
                [], [], s=14, color=REASON_COLOURS[name], label=f"{name} ({fit.cleaned.counts[name]:,})"
            )
    for place, (start, end) in enumerate(unvisited(curve, *ranges[0])):
        axes.axvspan(start, end, color=GREY, alpha=0.12, linewidth=0, label=None if place else "no data")
    axes.plot(curve.knots, curve.flows, "o-", color="#222222", markersize=3.5, linewidth=1.2, label="curve")
    axes.set(ylabel=fit.cleaned.labels[1], title=f"Flow curve, validation RMSE {fit.rmse:.3g}")
    axes.legend(loc="upper left", fontsize=8)


def _draw_search(axes: Any, below: Any, trials: list[Trial], chosen: int) -> None:
    state: Any = trials[-1].surrogate
    axes.fill_between(state.index, state.low, state.high, color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(state["mean"], color=BLUE, label="surrogate, with its 95% band")
    axes.plot(
        [each.segments for each in trials], [each.rmse for each in trials], "o", color=ORANGE, label="tried"
    )
    axes.axvline(chosen, ymax=0.7, color=GREEN, linestyle="--", label=f"chosen: {chosen}")
    axes.set(ylabel="Validation RMSE", title="Search for the segment count")
    if all(each.rmse > 0 for each in trials) and state["mean"].max() > 8 * state["mean"].min():
        axes.set_yscale("log")
        axes.yaxis.set(
            major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter()
        )
    axes.legend(fontsize=8)
    below.sharex(axes)
    below.plot(state.acquisition, color=PURPLE)
    below.set(xlabel="Segments", ylabel="Acquisition (LCB)")
    below.xaxis.set_major_locator(MaxNLocator(integer=True))


@styled
def plot_correction(correction: Correction) -> Figure:
    figure = new_figure(10.5, 3.6)
    flows, departures, tables = figure.subplots(1, 3)
    flow, (command_label, flow_label) = correction.flow, correction.fit.cleaned.labels
    for axes, shown in ((flows, flow), (departures, flow.sub(flow.ideal, axis=0))):
        axes.plot(shown.before, color=ORANGE, label="before")
        axes.plot(shown.after, color=BLUE, label="after, expected")
        axes.plot(shown.ideal, color=GREY, linestyle="--", linewidth=1, label="ideal")
    flows.set(title="Flow", ylabel=flow_label)
    flows.legend()
    departures.set(title="Departure from the ideal")
    table = correction.table
    if list(table.columns) == ["valve", "command", "position"]:
        lines = [(valve, rows.command, rows.position) for valve, rows in table.groupby("valve", sort=False)]
    else:
        lines = [(valve, table.command, table[valve]) for valve in table.columns[1:]]
    drawn = [tables.plot(x, y, "o-", markersize=3, linewidth=1)[0] for _, x, y in lines]
    tables.legend(drawn, [str(valve) for valve, _, _ in lines])
    tables.set(title="New table")
    figure.supxlabel(command_label, fontsize=9)
    return figure
