"""The evidence for one edge: in sentences, and group by group."""

from collections.abc import Sequence

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from causalnb.discovery.expert import arrow
from causalnb.discovery.result import Discovery
from causalnb.historian.table import Tag
from causalnb.views.palette import BLUE, GREY, ORANGE, RED
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.charts import Chart, ClockScale, set_data
from causalnb.widgets.kit.controls import columns, row, stack
from causalnb.widgets.kit.series import wall_clock
from causalnb.widgets.kit.trend import clock_format

MOST_GROUPS = 300
VOTES = {"Found": BLUE, "No direction": ORANGE, "Reversed": RED, "Not found": GREY}


class EdgeEvidence(ipywidgets.VBox):
    def __init__(self, found: Discovery, buttons: Sequence[ipywidgets.Button]) -> None:
        self._has_clock = isinstance(found.votes.starts, pd.DatetimeIndex)
        x_scale = ClockScale() if self._has_clock else bqplot.LinearScale()
        self.chart = Chart(
            "Start of the group" if self._has_clock else "Group", "Effect per unit", 160, x_scale=x_scale
        )
        self.chart.y_axis.tick_format = "~g"
        if self._has_clock:
            self.chart.x_axis.tick_format = clock_format(np.ptp(wall_clock(found.votes.starts).astype(float)))
        self._zero = self.chart.add(bqplot.Lines, colors=[GREY], stroke_width=1)
        self.points = self.chart.add(bqplot.Scatter, default_size=22)
        self.words = ipywidgets.HTML()
        text = stack(self.words, row(*buttons))
        super().__init__([columns(text, self.chart, widths=(5, 4))])
        self.add_class("cnb-evidence")

    def describe(self, found: Discovery, cause: Tag, effect: Tag) -> None:
        heading = markup.text(f"Evidence for {arrow(cause, effect)}", "heading")
        self.words.value = heading + markup.bullets(found.explain(cause, effect))

    def plot(self, found: Discovery, cause: Tag, effect: Tag) -> None:
        """A group that did not find the edge stands at 0."""
        every = found.evidence(cause, effect)
        groups = every.iloc[:: max(1, -(-len(every) // MOST_GROUPS))]
        forward, backward = groups["found"].to_numpy(), groups["reversed"].to_numpy()
        votes = np.select([forward == 1, forward > 0, backward > 0], list(VOTES)[:3], "Not found").tolist()
        x = wall_clock(groups["start"]) if self._has_clock else groups.index.to_numpy() + 1
        colours = [VOTES[vote] for vote in votes] or [GREY]
        set_data(self.points, x, groups["strength"].fillna(0).to_numpy(float), colors=colours)
        set_data(self._zero, x, np.zeros(len(x)))
        key = {vote: (colour, "dot") for vote, colour in VOTES.items() if vote in votes}
        if len(groups) < len(every):
            key[f"{len(groups)} of {len(every):,} groups"] = ("transparent", "dot")
        self.chart.set_legend(key)
