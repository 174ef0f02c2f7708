"""The three pictures of a ValveFitter: the data with a curve, the search, and the corrected flow."""

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from causalnb.valve.correction import Correction
from causalnb.valve.curve import Curve
from causalnb.valve.search import Trial
from causalnb.valve.sums import Sums
from causalnb.views.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY
from causalnb.views.valve import REASON_COLOURS, densities, plot_ranges
from causalnb.widgets.kit.charts import Chart, set_data
from causalnb.widgets.kit.controls import shown

TALL, SHORT = 300, 150
NOTHING = np.empty(0)


def _band(chart: Chart, colour: str) -> bqplot.Lines:
    return chart.add(bqplot.Lines, fill="inside", fill_colors=[colour], fill_opacities=[0.22], stroke_width=0)


def _set_band(band: bqplot.Lines, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    set_data(band, np.r_[x, x[::-1]], np.r_[low, high[::-1]])


class CurveCharts(ipywidgets.VBox):
    """The rows as a density with what was set aside, a curve with knots to drag, and its residuals."""

    def __init__(self) -> None:
        self.chart = Chart("", "Flow", TALL)
        self.below = Chart("Command", "Residual", SHORT, x_scale=self.chart.x_scale)
        self._dots = {
            name: self.chart.add(
                bqplot.Scatter, colors=[colour], default_size=11, stroke_width=0, marker="square"
            )
            for name, colour in REASON_COLOURS.items()
        }
        self._line = self.chart.add(bqplot.Lines, colors=[ORANGE], stroke_width=2)
        self.knots = self.chart.add(
            bqplot.Scatter,
            colors=[ORANGE],
            stroke="#333333",
            default_size=70,
            enable_move=True,
            restrict_x=True,
        )
        self._spread = _band(self.below, SKY)
        self._zero = self.below.add(bqplot.Lines, colors=[GREY], stroke_width=1)
        self._means = self.below.add(bqplot.Scatter, colors=[BLUE], default_size=9, stroke_width=0)
        self.below.set_legend({"Mean residual": (BLUE, "dot"), "± standard deviation": (SKY, "area")})
        super().__init__([self.chart, self.below])
        self.add_class("cnb-valve-curve")

    def show_rows(self, sample: pd.DataFrame, labels: tuple[str, str], counts: dict[str, int] | None) -> None:
        ranges = plot_ranges(sample)
        for scale, (low, high) in zip((self.chart.x_scale, self.chart.y_scale), ranges.tolist(), strict=True):
            with scale.hold_sync():
                scale.min, scale.max = low, high
        for name, x, y, opacity in densities(sample, ranges):
            set_data(self._dots[name], x, y, opacities=opacity.round(2).tolist() or [1.0])
        self.below.x_axis.label, self.chart.y_axis.label = labels
        present = [name for name in reversed(REASON_COLOURS) if counts and counts[name]]
        legend = {
            f"{name.capitalize()} {counts[name]:,}": (REASON_COLOURS[name], "dot")
            for name in present
            if counts
        }
        self.chart.set_legend(
            {**legend, "Curve": ORANGE} if counts else {"All rows, not cleaned": (SKY, "dot")}
        )
        for mark in (self._line, self.knots, self._spread, self._zero, self._means):
            set_data(mark, NOTHING, NOTHING)

    def show_curve(self, curve: Curve, sums: Sums, draggable: bool) -> None:
        set_data(self._line, curve.knots, curve.flows)
        set_data(self.knots, curve.knots[1:-1], curve.flows[1:-1], enable_move=draggable)
        command, mean, spread = sums.residual_profile(curve)
        _set_band(self._spread, command, mean - spread, mean + spread)
        set_data(self._zero, np.array(curve.support), np.zeros(2))
        set_data(self._means, command, mean)


class SearchCharts(ipywidgets.VBox):
    """What the Gaussian process believed after a trial, the counts tried, and the acquisition."""

    def __init__(self) -> None:
        self.chart = Chart("", "Validation RMSE", TALL)
        self.below = Chart("Segments", "LCB", SHORT, x_scale=self.chart.x_scale)
        self._band = _band(self.chart, BLUE)
        self._mean = self.chart.add(bqplot.Lines, colors=[BLUE], stroke_width=2)
        self._choice = self.chart.add(bqplot.Lines, colors=[GREEN], line_style="dashed", stroke_width=1.5)
        self._tried = self.chart.add(bqplot.Scatter, colors=[GREY], default_size=50)
        self._current = self.chart.add(bqplot.Scatter, colors=[ORANGE], stroke="#333333", default_size=90)
        self._acquisition = self.below.add(bqplot.Lines, colors=[PURPLE], stroke_width=2)
        self.chart.set_legend(
            {"Surrogate": BLUE, "Tried": (GREY, "dot"), "Shown": (ORANGE, "dot"), "Best": (GREEN, "dashed")}
        )
        self.below.set_legend({"Acquisition: its lowest is tried next": PURPLE})
        super().__init__([self.chart, self.below])
        self.add_class("cnb-valve-search")

    def show(self, trials: list[Trial], current: tuple[int, float] | None = None) -> None:
        """The state after the last of these trials. `current` is the (count, RMSE) of the curve on show."""
        counts, errors = np.array([[each.segments, each.rmse] for each in trials]).reshape(-1, 2).T
        shown(self, bool(trials))
        set_data(self._tried, counts, errors)
        set_data(self._current, *np.array([current] if current else []).reshape(-1, 2).T)
        state = trials[-1].surrogate if trials else None
        if state is None:
            for mark in (self._band, self._mean, self._choice, self._acquisition):
                set_data(mark, NOTHING, NOTHING)
            return
        x, top = state.index.to_numpy(float), 1.3 * max(errors.max(), state["mean"].max())
        _set_band(self._band, x, state.low.to_numpy(), state.high.clip(upper=top).to_numpy())
        set_data(self._mean, x, state["mean"].to_numpy())
        set_data(self._choice, np.full(2, float(trials[-1].choice)), np.array([0, top]))
        set_data(self._acquisition, x, state.acquisition.to_numpy())


class FlowChart(Chart):
    """The flow before and after the correction, against the ideal line or as its departure from it."""

    def __init__(self) -> None:
        super().__init__("Command", "Flow", 280)
        self._lines = {
            "ideal": self.add(bqplot.Lines, colors=[GREY], line_style="dashed", stroke_width=1.5),
            "before": self.add(bqplot.Lines, colors=[ORANGE], stroke_width=2),
            "after": self.add(bqplot.Lines, colors=[BLUE], stroke_width=2),
        }
        self.set_legend({"Before": ORANGE, "After, expected": BLUE, "Ideal": (GREY, "dashed")})

    def show(self, correction: Correction, as_departure: bool) -> None:
        flow, labels = correction.flow, correction.fit.cleaned.labels
        self.x_axis.label, self.y_axis.label = (
            labels[0],
            "Departure from the ideal" if as_departure else labels[1],
        )
        for name, line in self._lines.items():
            set_data(line, flow.index.to_numpy(), (flow[name] - as_departure * flow.ideal).to_numpy())
