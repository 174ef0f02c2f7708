"""The explorer's charts: the chosen links' strength, above their raw tags on the same time axis."""

from itertools import cycle
from typing import Any

import ipywidgets
import pandas as pd

from causalnb.effects.links import Edge, edge_name
from causalnb.effects.marks import stop_spans
from causalnb.effects.summary import unit_of
from causalnb.effects.timeline import Timeline
from causalnb.historian.table import Tag
from causalnb.views.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.charts import MARGIN
from causalnb.widgets.kit.trend import TimeAxis, Trend

RAW_TAGS = 4
RAW_HEIGHT = 68
COLOURS = [BLUE, ORANGE, GREEN, SKY, PURPLE]  # red marks changes, and grey stops


def colours_of(edges: list[Edge]) -> dict[Edge, str]:
    return dict(zip(edges, cycle(COLOURS)))


class EffectTrends(ipywidgets.VBox):
    def __init__(self, timeline: Timeline, events: pd.Series) -> None:
        self._study = study = timeline.study
        self.axis = TimeAxis(study.times[[0, -1]])
        self.strength = Trend(self.axis, height=240)
        self.raw = [Trend(self.axis, height=RAW_HEIGHT) for _ in range(min(RAW_TAGS, len(study.habits)))]
        self.all = [self.strength, *self.raw]
        self._tags: dict[Trend, Tag] = {}
        self._more = ipywidgets.HTML()
        self.strength.shade("Stopped", stop_spans(study).tolist())
        self.strength.mark("Your events", events.index, PURPLE, "dotted")
        super().__init__()

    def draw(self, timeline: Timeline, edges: list[Edge]) -> None:
        places = [timeline.edges.index(edge) for edge in edges]
        labels = [self._label(timeline, edge) for edge in edges]
        att, low, high = (
            [table.iloc[:, place] for place in places]
            for table in (timeline.att, timeline.low, timeline.high)
        )
        bands = dict(zip(labels, zip(low, high, strict=True), strict=True))
        with self.strength.y_scale.hold_sync():
            self.strength.y_scale.min, self.strength.y_scale.max = timeline.range_of(places)
        self.strength.y_axis.label = f"Strength ({timeline.scale})"
        self.strength.plot(dict(zip(labels, att, strict=True)), bands=bands, colours=COLOURS)
        changes = timeline.changes()[["time", "cause", "effect"]].itertuples(index=False)
        self.strength.mark("Change", [time for time, *edge in changes if tuple(edge) in edges], RED)
        self._draw_raw(list(dict.fromkeys(tag for edge in edges for tag in edge)))

    def show_window(self, start: Any, end: Any) -> None:
        self.strength.shade("Open window", [(start, end)], SKY)

    def _label(self, timeline: Timeline, edge: Edge) -> str:
        unit = unit_of(self._study, edge, timeline.scale)
        return f"{edge_name(edge)} ({unit})" if unit else edge_name(edge)

    def _draw_raw(self, tags: list[Tag]) -> None:
        study, times = self._study, self._study.times
        for trend, tag in zip(self.raw, tags, strict=False):
            if trend not in self._tags or self._tags[trend] != tag:
                values = pd.Series(study.frame[tag].to_numpy(), times, copy=False)
                trend.plot({study.book.label(tag): values}, colours=[GREY])
                self._tags[trend] = tag
        in_view = self.raw[: len(tags)]
        for trend in in_view:  # each axis costs time at every zoom
            trend.figure.axes = [trend.y_axis, trend.x_axis][: 2 if trend is in_view[-1] else 1]
            trend.figure.fig_margin = {**MARGIN, "bottom": 24 if trend is in_view[-1] else 8}
            trend.figure.layout.height = f"{RAW_HEIGHT + trend.figure.fig_margin['bottom']}px"
            trend.pointer.margin = trend.figure.fig_margin
        self.children = [self.strength, *in_view, self._more]  # a hidden bqplot figure logs errors
        note = f"The first {RAW_TAGS} of {len(tags)} tags. Pick fewer links to see the others."
        self._more.value = markup.text(note, "hint") if len(tags) > RAW_TAGS else ""
