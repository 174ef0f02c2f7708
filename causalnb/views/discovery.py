"""Static figures of a causal network and of the comparison of models."""

from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from causalnb.discovery.wording import delay_text
from causalnb.views.figure import new_figure, styled
from causalnb.views.layout import positions
from causalnb.views.palette import BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from causalnb.discovery.comparison import ModelComparison
    from causalnb.discovery.result import Discovery

FEW_TAGS = 12
"""Up to this many, there is room for descriptions and numbers."""


@styled
def plot_discovery(found: "Discovery") -> Figure:
    """The final graph beside the CRR matrix: the paper's Figure 3 and Table 2."""
    height = float(np.clip(2.2 + 1.1 * np.sqrt(len(found.tags)), 4, 14))
    figure = new_figure(2.2 * height, height)
    network, matrix = figure.subplots(1, 2, width_ratios=[1.3, 1])
    _draw_network(network, found)
    _draw_crr(matrix, found)
    return figure


def _draw_network(axes: Axes, found: "Discovery") -> None:
    graph, edges, undecided = found.graph(), found.edges(), found.undecided()
    links = [
        pair for table in (edges, undecided) for pair in zip(table["cause"], table["effect"], strict=True)
    ]
    is_small, is_dense = len(graph) <= FEW_TAGS, len(links) > 1.5 * len(graph)
    # In layers, a dense graph's arrows would run through its tags.
    places = nx.circular_layout(graph, 0.42, (0.5, 0.5)) if is_dense else positions(graph, links)
    frame = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": GREY}
    boxes = {}
    for tag, (x, y) in places.items():
        lines = [str(tag), found.book.descriptions.get(tag, "") if is_small else ""]
        text = "\n".join(dict.fromkeys(filter(None, lines)))
        boxes[tag] = axes.text(x, y, text, ha="center", va="center", bbox=frame, size=9 if is_small else 7)

    def draw(edge: Any, **style: Any) -> None:
        start, end = np.array(places[edge.cause]), np.array(places[edge.effect])
        is_long = not is_dense and np.hypot(*(end - start)) > 0.3
        bend = 0.2 if is_long or graph.has_edge(edge.effect, edge.cause) else 0
        ends = {"patchA": boxes[edge.cause].get_bbox_patch(), "patchB": boxes[edge.effect].get_bbox_patch()}
        arrow = {"connectionstyle": f"arc3,rad={bend}", "linewidth": 0.6 + 1.4 * edge.crr, **ends, **style}
        axes.annotate("", tuple(end), tuple(start), arrowprops=arrow, zorder=4)
        if edge.lag and is_small:
            x, y = (start + end) / 2 + bend / 2 * (end - start)[::-1] * [1, -1]
            backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "linewidth": 0}
            axes.text(x, y, delay_text(edge.delay), size=7, ha="center", va="center", bbox=backing, zorder=5)

    for edge in edges.itertuples():
        draw(edge, arrowstyle="-|>", color=BLUE)
    for edge in undecided.itertuples():
        draw(edge, arrowstyle="-", color=ORANGE, linestyle="--")
    axes.set(
        title="Arrows run from cause to effect" + ("; dashed links are undecided" if len(undecided) else "")
    )
    axes.set_axis_off()


def _draw_crr(axes: Axes, found: "Discovery") -> None:
    crr, names = found.crr.to_numpy(), [str(tag) for tag in found.tags]
    axes.imshow(crr, cmap=LinearSegmentedColormap.from_list("crr", ["#f4f5f6", BLUE]), vmin=0, vmax=1)
    size = float(np.clip(350 / len(names), 1.5, 9))
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", size=size)
    axes.set_yticks(range(len(names)), names, size=size)
    axes.set(title="CRR: the share of groups that find each edge", xlabel="effect", ylabel="cause")
    for cause, effect in np.argwhere(crr >= 0.005) if len(names) <= FEW_TAGS else ():
        colour = "white" if crr[cause, effect] > 0.6 else "black"
        axes.text(effect, cause, f"{crr[cause, effect]:.2f}", ha="center", va="center", color=colour, size=8)


@styled
def plot_comparison(comparison: "ModelComparison") -> Figure:
    confidence = comparison.table["confidence"][::-1]
    figure = new_figure(7, 1.2 + 0.4 * len(confidence))
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(map(str, confidence.index)), confidence, color=BLUE), fmt="%.2f", padding=3)
    axes.set(
        xlim=(0, 1.08), xlabel="Confidence: the mean share of the expert's statements that a group obeys"
    )
    return figure
