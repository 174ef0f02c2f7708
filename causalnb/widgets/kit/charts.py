"""bqplot figures in the family's look. Their colours follow the theme through theme.css."""

from collections.abc import Mapping
from typing import Any

import bqplot
import ipywidgets
import numpy as np
from bqplot.traits import Date  # not the attribute bqplot.traits, which is bqscales' module

from causalnb.widgets.kit import markup

MARGIN = {"top": 8, "right": 16, "bottom": 40, "left": 60}


class ClockScale(bqplot.DateScale):
    """The scale for times. DateScale's limits carry no zone, so the browser shifts them by its own."""

    min = Date(default_value=None, allow_none=True).tag(sync=True)
    max = Date(default_value=None, allow_none=True).tag(sync=True)


class Chart(ipywidgets.VBox):
    """A figure under an HTML legend.

        chart = Chart("Command (%)", "Flow (%)")
        line = chart.add(bqplot.Lines, colors=[BLUE])      # on the chart's scales
        chart.set_legend({"Fitted curve": BLUE, "Data": (GREY, "dot")})
        set_data(line, x, y)

    Make marks once and change their data: each new mark is a model that stays until it is closed.
    """

    def __init__(
        self,
        x_label: str = "",
        y_label: str = "",
        height: int = 260,
        *,
        x_scale: bqplot.Scale | None = None,
        y_scale: bqplot.Scale | None = None,
    ) -> None:
        self.x_scale, self.y_scale = x_scale or bqplot.LinearScale(), y_scale or bqplot.LinearScale()
        self.x_axis = bqplot.Axis(scale=self.x_scale, label=x_label, label_offset="32px")
        self.y_axis = bqplot.Axis(scale=self.y_scale, label=y_label, label_offset="46px", side="left")
        self.y_axis.orientation = "vertical"
        self.legend = ipywidgets.HTML()
        self.figure = bqplot.Figure(
            axes=[self.x_axis, self.y_axis],
            fig_margin={**MARGIN, "bottom": MARGIN["bottom"] if x_label else 24},
            display_toolbar=False,
            layout=ipywidgets.Layout(height=f"{height}px", width="100%"),
        )
        super().__init__([self.legend, self.figure])
        self.add_class("cnb-chart")

    def add(self, kind: type[bqplot.Mark], **options: Any) -> Any:
        """A new mark above the others. `scales` adds to the chart's own, or replaces one of them."""
        scales = {"x": self.x_scale, "y": self.y_scale, **options.pop("scales", {})}
        mark = kind(scales=scales, **options)
        self.figure.marks = [*self.figure.marks, mark]
        return mark

    def set_legend(self, entries: Mapping[str, str | tuple[str, str]]) -> None:
        self.legend.value = markup.legend(entries)


def set_data(mark: bqplot.Mark, x: Any, y: Any, **others: Any) -> None:
    """Change a mark in one message, so that the browser draws it once."""
    if isinstance(mark, bqplot.Lines) and np.size(y):
        # bqplot puts a hidden label at a line's last point, and logs an error if that is missing.
        known = np.flatnonzero(np.isfinite(np.atleast_2d(np.asarray(y, float))).all(axis=0))
        end = known[-1] + 1 if len(known) else 0
        x, y = (np.asarray(each)[..., :end] if end else np.ravel(each)[:0] for each in (x, y))
    with mark.hold_sync():
        for name, value in {"x": x, "y": y, **others}.items():
            setattr(mark, name, value)
