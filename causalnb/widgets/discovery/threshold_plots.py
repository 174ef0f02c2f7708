"""The threshold explorer's drawings of a discovery's `pairs` table."""

from collections.abc import Callable, Collection
from typing import Any

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from causalnb.core.errors import listing
from causalnb.discovery.expert import arrow
from causalnb.discovery.judging import DROPPED, KEPT, UNDECIDED
from causalnb.discovery.wording import delay_text
from causalnb.views.palette import BLUE, GREEN, GREY, ORANGE, RED
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.charts import Chart, set_data
from causalnb.widgets.kit.graph_view import Edge, EdgeStyle, Pair
from causalnb.widgets.kit.matrix_view import Cell

LOW, HIGH = -0.08, 1.08
MOST_POINTS = 200
STATUS_COLOURS = {KEPT: BLUE, UNDECIDED: ORANGE, DROPPED: GREY}
GRAPH_KEY: dict[str, Any] = {
    "Kept": BLUE,
    "Delayed": (BLUE, "dashed"),
    "Undecided": (ORANGE, "dotted"),
    "Required": GREEN,
    "Ruled out": RED,
}


def pairs_of(table: pd.DataFrame) -> list[Pair]:
    return list(zip(table["cause"].tolist(), table["effect"].tolist(), strict=True))


def graph_edges(
    pairs: pd.DataFrame, least_crr: float, selected: Collection[Pair], dropped: bool
) -> list[Edge]:
    """The final graph, what the expert took out of it, the selection, and on request the dropped edges."""
    edges: dict[Pair, Edge] = {}
    columns = [pairs[name].tolist() for name in ("cause", "effect", "crr", "lag", "status", "expert", "note")]
    for place, (cause, effect, crr, lag, status, expert, note) in enumerate(zip(*columns, strict=True)):
        style: EdgeStyle
        if status == KEPT:
            colour, style = GREEN if expert == "required" else BLUE, "lagged" if lag else "solid"
        elif status == UNDECIDED:
            other_way = edges.get((effect, cause))
            if other_way and other_way.style == "undecided":
                if (cause, effect) not in selected:
                    continue
                del edges[effect, cause]
            colour, style = ORANGE, "undecided"
        elif expert and crr >= least_crr and crr > 0:
            colour, style = RED, "barred"
        elif (dropped and crr > 0) or (cause, effect) in selected:
            colour, style = GREY, "faint"
        else:
            continue
        label = f"{crr:.2f}" + (f" · {delay_text(pairs['delay'].iat[place])}" if style == "lagged" else "")
        tooltip = f"CRR {crr:.2f}, {status}" + (f": {note}" if note else "")
        edges[cause, effect] = Edge(
            cause, effect, 0.6 * crr, "" if style == "faint" else label, colour, style, tooltip
        )
    return list(edges.values())


def heat_cells(pairs: pd.DataFrame, figures: bool) -> list[Cell]:
    return [
        Cell(*pair, BLUE, round(crr, 2), _brief(crr) if figures else "")
        for pair, crr in zip(pairs_of(pairs), pairs["crr"].tolist(), strict=True)
        if crr > 0
    ]


def _brief(share: float) -> str:
    """Three characters, which fit inside a cell's frame."""
    return f"{share:.2f}".removeprefix("0")[:3]


def heat_outlines(pairs: pd.DataFrame) -> list[Any]:
    return [
        (*pair, "solid" if status == KEPT else "dotted")
        for pair, status in zip(pairs_of(pairs), pairs["status"].tolist(), strict=True)
        if status != DROPPED
    ]


class ThresholdScatter(Chart):
    """Each candidate edge by its CRR and DDA. A slider moves only the lines and the colours."""

    def __init__(self, on_click: Callable[[Pair], object], height: int) -> None:
        x_scale, y_scale = (bqplot.LinearScale(min=LOW, max=HIGH, allow_padding=False) for _ in range(2))
        super().__init__("CRR", "DDA", height, x_scale=x_scale, y_scale=y_scale)
        self.x_axis.tick_values = self.y_axis.tick_values = np.linspace(0, 1, 6)
        self.add_class("cnb-threshold-scatter")
        self._pairs: list[Pair] = []
        self._selected: Collection[Pair] = []
        self.lines = self.add(bqplot.Lines, colors=[GREY], stroke_width=1.5)
        self._ring = self.add(bqplot.Scatter, colors=[ORANGE], fill=False, default_size=230, stroke_width=2.5)
        self._tooltip = ipywidgets.HTML()
        self.points = self.add(bqplot.Scatter, default_size=55, opacities=[0.8], tooltip=self._tooltip)
        self.points.on_hover(lambda _mark, event: self._name(event["data"]["index"]))
        self.points.on_element_click(lambda _mark, event: on_click(self._next_at(event["data"]["index"])))

    def place(self, pairs: pd.DataFrame) -> None:
        top = pairs.head(MOST_POINTS)
        self._pairs = pairs_of(top)
        crr, dda = top["crr"].to_numpy(float), top["dda"].to_numpy(float)
        set_data(self.points, crr, dda)
        key: dict[str, Any] = {status.title(): (colour, "dot") for status, colour in STATUS_COLOURS.items()}
        if len(pairs) > MOST_POINTS:
            key[f"The {MOST_POINTS} of highest CRR"] = ("transparent", "dot")
        self.set_legend(key)

    def judge(self, pairs: pd.DataFrame, crr: float, dda: float) -> None:
        set_data(self.lines, [crr, crr, np.nan, crr, HIGH], [LOW, HIGH, np.nan, dda, dda])
        self.points.colors = [STATUS_COLOURS[status] for status in pairs["status"][:MOST_POINTS]] or [GREY]

    def ring(self, selected: Collection[Pair]) -> None:
        self._selected = selected
        places = [place for place, pair in enumerate(self._pairs) if pair in selected]
        set_data(self._ring, self.points.x[places], self.points.y[places])

    def _at(self, place: int) -> list[Pair]:
        """The edges on one spot. Clear edges all lie in the top right corner."""
        x, y = self.points.x, self.points.y
        return [self._pairs[each] for each in np.flatnonzero(np.hypot(x - x[place], y - y[place]) < 0.005)]

    def _next_at(self, place: int) -> Pair:
        pairs = self._at(place)
        last = next((index for index, pair in enumerate(pairs) if pair in self._selected), -1)
        return pairs[(last + 1) % len(pairs)]

    def _name(self, place: int) -> None:
        self._tooltip.value = markup.text(
            listing((arrow(*pair) for pair in self._at(place)), most=4), "tooltip"
        )
