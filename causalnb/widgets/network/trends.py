"""The network viewer's charts: metrics and alarm over time, the suspects, and one suspect's detail."""

from collections.abc import Callable
from typing import Any

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from causalnb.historian.runs import runs_of
from causalnb.historian.table import Tag, TagBook
from causalnb.network.difference import NetworkDiff
from causalnb.network.scores import FaultScores
from causalnb.network.sliding import SlidingNetworks
from causalnb.views.network import METRIC_NAMES, most_changed
from causalnb.views.palette import BLUE, GREY, ORANGE, RED, SKY
from causalnb.views.ring import short_names
from causalnb.widgets.kit.charts import Chart, set_data
from causalnb.widgets.kit.controls import shown
from causalnb.widgets.kit.frontend import FrontEnd, Synced, module, read_source
from causalnb.widgets.kit.trend import TimeAxis, Trend

SUSPECTS_LISTED = 7
TAGS_IN_THE_PROFILE = 10
HIGHEST_SCORE = 3


class SuspectList(FrontEnd):
    _esm = module("suspect_list.js")
    _css = read_source("suspect_list.css")
    suspects = Synced([])

    def __init__(self, on_pick: Callable[[Tag], object]) -> None:
        super().__init__()
        self._tags: list[Tag] = []
        self.on_event("pick", lambda event: on_pick(self._tags[event["place"]]))

    def draw(self, ranked: pd.Series, book: TagBook, chosen: Tag) -> None:
        self._tags, largest = book.names, ranked.max() or 1
        self.suspects = [
            {
                "place": book.names.index(tag),
                "label": book.label(tag),
                "figure": f"{value:.2f}" if value < 100 else f"{value:.3g}",
                "share": value / largest,
                "chosen": tag == chosen,
            }
            for tag, value in ranked.head(SUSPECTS_LISTED).items()
        ]


class Profile(Chart):
    """One tag's similarity to the tags towards which it changed most."""

    def __init__(self) -> None:
        scales = {"x_scale": bqplot.OrdinalScale(), "y_scale": bqplot.LinearScale(min=-1, max=1)}
        super().__init__("", "Similarity", 230, **scales)
        self.figure.fig_margin = {**self.figure.fig_margin, "bottom": 78, "right": 4}
        self.x_axis.tick_rotate, self.x_axis.grid_lines = -45, "none"
        self.x_axis.tick_style = {"text-anchor": "end"}
        self.bars = self.add(bqplot.Bars, type="grouped", colors=[GREY, ORANGE], padding=0.3)
        self.set_legend({"Normal": (GREY, "dot"), "Test": (ORANGE, "dot")})

    def draw(self, diff: NetworkDiff, tag: Tag) -> None:
        profile = most_changed(diff.profile(tag), TAGS_IN_THE_PROFILE)
        # Two names may shorten alike, and the scale would merge them.
        names = [name + "\u200b" * place for place, name in enumerate(short_names(profile.index).values())]
        set_data(self.bars, names, profile.to_numpy().T)


class Trends(ipywidgets.VBox):
    """A network metric, the monitor's score and the chosen tag, on one time axis."""

    def __init__(self, index: pd.Index) -> None:
        self.axis = TimeAxis(index)
        self.metric, self.score, self.tag = (Trend(self.axis, "", height) for height in (125, 115, 150))
        self.score.y_axis.label = "Score"
        self.score.y_scale.min, self.score.y_scale.max = 0, HIGHEST_SCORE
        super().__init__([self.metric, self.score, self.tag])

    def draw_metric(self, sliding: SlidingNetworks | None, metric: str) -> None:
        shown(self.metric, sliding is not None)
        if sliding is not None and sliding.limits is not None:
            label = f"{METRIC_NAMES[metric]} in the window that ends here, and its normal range"
            band = self._band(*sliding.limits.loc[metric])
            self.metric.y_axis.label = METRIC_NAMES[metric]
            self.metric.plot({label: sliding.metrics[metric]}, bands={label: band}, colours=[BLUE])

    def draw_alarm(self, scores: FaultScores | None) -> None:
        shown(self.score, scores is not None)
        if scores is not None:
            score, label = scores.score.sort_index(), f"The monitor's score, up to {HIGHEST_SCORE}"
            runs = runs_of(score.to_numpy() > 1)
            self.score.plot(
                {label: score.clip(upper=HIGHEST_SCORE)}, bands={label: self._band(0, 1)}, colours=[BLUE]
            )
            self.score.shade(
                "Alarm", zip(score.index[runs[:, 0]], score.index[runs[:, 1] - 1], strict=True), RED
            )

    def draw_tag(self, diff: NetworkDiff, tag: Tag) -> None:
        label = f"{diff.book.label(tag)}, and its normal range"
        band = self._band(*diff.normal.data[tag].quantile([0.005, 0.995]))
        self.tag.y_axis.label = diff.book.units.get(tag, "")
        self.tag.plot({label: diff.test.data[tag]}, bands={label: band}, colours=[ORANGE])

    def draw_window(self, period: tuple[Any, Any] | None) -> None:
        for trend in self.children:
            trend.shade("_window", [period] if period else [], SKY)

    def _band(self, low: float, high: float) -> tuple[pd.Series, pd.Series]:
        ends = pd.Index([self.axis.time(end) for end in self.axis.whole])
        return pd.Series(np.full(2, low), ends), pd.Series(np.full(2, high), ends)
