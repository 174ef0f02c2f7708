"""Figures of similarity networks, their difference, and the monitor's scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from causalnb.historian.runs import runs_of
from causalnb.historian.table import Tag, TagBook
from causalnb.network.difference import NetworkDiff
from causalnb.network.scores import FaultScores
from causalnb.network.sliding import SlidingNetworks
from causalnb.network.snapshot import SimilarityNetwork
from causalnb.views import ring
from causalnb.views.figure import new_figure, styled
from causalnb.views.palette import BLUE, GREY, ORANGE, RED

BUCKETS = 1500
TAGS_IN_A_PROFILE = 24
METRIC_NAMES = {
    "change": "Change",
    "mean_degree": "Mean degree",
    "clustering": "Clustering",
    "density": "Density",
}


@styled
def plot_network(network: SimilarityNetwork) -> Figure:
    figure = new_figure(9, 4.6)
    left, right = figure.subplots(1, 2)
    angles = ring.ring_angles(network.similarity, ring.known_groups(network.book.names))
    links = network.links
    lines = ring.link_lines(links, "similarity", network.settings["threshold"])
    _draw_ring(left, angles, lines, network.degree.sort_values(ascending=False), _count(links, "strongest"))
    _legend(figure, ring.SIGN_LOOKS)
    order = [network.book.names.index(tag) for tag in angles]
    image = right.imshow(network.similarity.iloc[order, order], cmap="PuOr", vmin=-1, vmax=1)
    names = list(ring.short_names(angles).values()) if len(angles) <= ring.MOST_LABELS else []
    right.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    right.set_yticks(range(len(names)), names, fontsize=7)
    figure.colorbar(image, ax=right, shrink=0.7, label="Similarity")
    return figure


@styled
def plot_difference(diff: NetworkDiff) -> Figure:
    figure = new_figure(10, 6.8)
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=[3, 2])[:, 0]
    angles = ring.ring_angles(diff.normal.similarity, ring.known_groups(diff.book.names))
    links, suspects = diff.links, diff.suspects
    titles = {"normal": "Normal", "test": "Test", "change": f"Difference: {_count(links, 'most changed')}"}
    for axes, (side, title) in zip(top.subplots(1, 3), titles.items(), strict=True):
        _draw_ring(axes, angles, ring.link_lines(links, side, diff.settings["threshold"]), suspects, title)
    _legend(top, {**ring.SIGN_LOOKS, **ring.CHANGE_LOOKS})

    ranking, profile = bottom.subplots(1, 2, width_ratios=[1, 2])
    first = suspects.head(8)
    ranking.barh(
        range(len(first)), first, color=BLUE, tick_label=list(ring.short_names(first.index).values())
    )
    ranking.invert_yaxis()
    ranking.set(title="Suspects", xlabel="Mean change of similarity")
    if np.isfinite(diff.limit):
        ranking.axvline(diff.limit, color=RED, linestyle="--")
        ranking.set_title("Suspects, and the normal limit")
    _draw_profile(profile, diff, suspects.index[0])
    return figure


@styled
def plot_sliding(sliding: SlidingNetworks) -> Figure:
    figure = new_figure(9, 6)
    for axes, (metric, name) in zip(figure.subplots(4, sharex=True), METRIC_NAMES.items(), strict=True):
        _draw_series(axes, sliding.metrics[metric], BLUE)
        axes.set_ylabel(name)
        if sliding.limits is not None:
            axes.axhspan(
                *sliding.limits.loc[metric], color=GREY, alpha=0.2, linewidth=0, label="normal range"
            )
    figure.axes[0].set_title(
        f"Networks in windows of {sliding.settings['window']:,} rows, by the window's end"
    )
    if sliding.limits is not None:
        figure.axes[0].legend(loc="upper left")
    return figure


@styled
def plot_scores(scores: FaultScores) -> Figure:
    suspects = scores.suspects().index[:2] if scores.alarm.any() else []
    figure = new_figure(9, 2.4 + 1.7 * len(suspects))
    top, *others = figure.subplots(1 + len(suspects), sharex=True, squeeze=False)[:, 0]
    _draw_series(top, scores.score.where(scores.score > 0), BLUE)
    top.axhline(1, color=RED, linestyle="--", linewidth=1, label="limit")
    if scores.score.max() > 5:
        top.set_yscale("symlog", linthresh=2)
        top.yaxis.set_major_formatter("{x:g}")
    top.set(ylabel="Score", title="The signal furthest out, as a multiple of its limit", ylim=(0, None))
    _shade_alarms(top, scores.alarm)
    top.legend(loc="upper left", ncols=2)
    for axes, tag in zip(others, suspects, strict=True):
        _draw_suspect(axes, scores.data[tag], scores.normal[tag], scores.book, tag)
    return figure


def _count(links: pd.DataFrame, which: str) -> str:
    shown = f"the {ring.MOST_LINKS} {which} of " if len(links) > ring.MOST_LINKS else ""
    return f"{shown}{len(links):,} link{'' if len(links) == 1 else 's'}"


def _draw_ring(
    axes: Any, angles: Mapping[Tag, float], lines: list[Any], ranked: pd.Series, title: str
) -> None:
    places = {tag: np.array([np.sin(angle), np.cos(angle)]) for tag, angle in angles.items()}
    for tag, other, colour, style, width in reversed(lines):
        axes.plot(*np.transpose([places[tag], places[other]]), color=colour, linestyle=style, lw=0.7 * width)
    sizes = (8 + 90 * (ranked / (ranked.max() or 1)) ** 2) * min(1, 40 / len(ranked))
    axes.scatter(*np.transpose([places[tag] for tag in ranked.index]), s=sizes, color="#444a52", zorder=3)
    names = ring.short_names(angles)
    for tag in ring.labelled(ranked.index.tolist(), angles):
        on_right = angles[tag] < np.pi
        turn = (90 if on_right else 270) - np.degrees(angles[tag])
        look = {"ha": "left" if on_right else "right", "va": "center", "rotation_mode": "anchor"}
        axes.text(*1.1 * places[tag], names[tag], rotation=turn, fontsize=7, **look)
    axes.text(0, 1.75, title[0].upper() + title[1:], ha="center", fontsize=10)
    axes.set(xlim=(-1.7, 1.7), ylim=(-1.7, 1.95), aspect="equal")
    axes.set_axis_off()


def _legend(figure: Any, looks: Mapping[str, tuple[str, str]]) -> None:
    keys = [Line2D([], [], color=colour, ls=style, label=name) for name, (colour, style) in looks.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))


def most_changed(profile: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rows of a similarity profile that changed most, in their own order."""
    return profile.iloc[np.sort(np.argsort(-(profile["test"] - profile["normal"]).abs().to_numpy())[:count])]


def _draw_profile(axes: Any, diff: NetworkDiff, tag: Tag) -> None:
    profile = most_changed(diff.profile(tag), TAGS_IN_A_PROFILE)
    axes.plot(profile["normal"].to_numpy(), "o--", color=GREY, markersize=3, label="normal")
    axes.plot(profile["test"].to_numpy(), "s-", color=ORANGE, markersize=3, label="test")
    axes.axhspan(-diff.settings["threshold"], diff.settings["threshold"], color=GREY, alpha=0.1, linewidth=0)
    axes.set_xticks(
        range(len(profile)), list(ring.short_names(profile.index).values()), rotation=90, fontsize=7
    )
    axes.set(ylim=(-1.05, 1.05), title=f"Similarity of {diff.book.label(tag)} to the others")
    axes.legend(loc="lower left", ncols=2)


def _times(index: pd.Index) -> np.ndarray:
    """Positions on the axis: the plant's clock, the index's own numbers, or else row numbers."""
    if isinstance(index, pd.DatetimeIndex):
        return index.tz_localize(None).to_numpy()
    return (
        index.to_numpy()
        if index.dtype.kind in "iuf" and index.is_monotonic_increasing
        else np.arange(len(index))
    )


def _draw_series(axes: Any, series: pd.Series, colour: str) -> None:
    """A long series is drawn as the least and greatest of each bucket, so that no spike is lost."""
    times, values = _times(series.index), series.to_numpy()
    if len(values) > 2 * BUCKETS:
        starts = np.linspace(0, len(values), BUCKETS, endpoint=False).astype(int)
        extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        times, values = np.repeat(times[starts], 2), np.column_stack(extremes).ravel()
    axes.plot(times, values, color=colour, linewidth=0.9)


def _shade_alarms(axes: Any, alarm: pd.Series) -> None:
    times = _times(alarm.index)
    starts = np.unique(np.linspace(0, len(alarm), BUCKETS, endpoint=False).astype(int))
    edges = np.r_[starts, len(alarm) - 1]
    for number, (first, last) in enumerate(runs_of(np.logical_or.reduceat(alarm.to_numpy(), starts))):
        label = None if number else "alarm"
        axes.axvspan(times[edges[first]], times[edges[last]], color=RED, alpha=0.15, linewidth=0, label=label)


def _draw_suspect(axes: Any, values: pd.Series, normal: pd.Series, book: TagBook, tag: Tag) -> None:
    _draw_series(axes, values, ORANGE)
    axes.axhspan(
        *normal.quantile([0.005, 0.995]), color=GREY, alpha=0.3, lw=0, zorder=3, label="normal range"
    )
    axes.set(title=book.label(tag), ylabel=book.units.get(tag, ""))
    axes.legend(loc="upper left")
