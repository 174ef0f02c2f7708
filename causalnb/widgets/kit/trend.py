"""Trends of any length on one shared axis, with shaded periods, marked times, brushing and clicks."""

from collections.abc import Callable, Iterable, Mapping
from itertools import cycle
from typing import Any

import bqplot
import ipywidgets
import numpy as np
import pandas as pd

from causalnb.views.palette import GREY, RED, SERIES
from causalnb.widgets.kit.charts import Chart, ClockScale, set_data
from causalnb.widgets.kit.frontend import FrontEnd, Synced, module
from causalnb.widgets.kit.series import BUCKETS, Reducer, wall_clock

TICK_FORMATS = [(10, "%H:%M:%S"), (8 * 1440, "%d %b %H:%M"), (200 * 1440, "%d %b"), (np.inf, "%b %Y")]
"""By the minutes in view."""


def clock_format(milliseconds: float) -> str:
    """The ticks for a span. bqplot's own would say "03 PM", and drop the date when zoomed in."""
    return next(form for longest, form in TICK_FORMATS if milliseconds / 60_000 < longest)


class TimeAxis:
    """The span that several trends show together. Without a clock, a "time" is a number of the index.

    Times go in and come out in the index's zone; they are drawn on the plant's clock.
    """

    def __init__(self, index: pd.Index) -> None:
        self.has_clock = isinstance(index, pd.DatetimeIndex)
        self.label = (
            "" if self.has_clock else str(index.name or ("Time" if index.dtype.kind == "f" else "Row"))
        )
        self._zone = getattr(index, "tz", None)
        self._last_index: tuple[pd.Index, np.ndarray] | None = None
        self._listeners: list[Callable[[], object]] = []
        self.scale = (ClockScale if self.has_clock else bqplot.LinearScale)(allow_padding=False)
        first, last = self.numbers([index.min(), index.max()])
        self.whole = self.limits = (float(first), float(max(last, first + 1)))
        self.reset()

    @property
    def span(self) -> tuple[Any, Any]:
        """The first and last time in view."""
        return self.time(self.limits[0]), self.time(self.limits[1])

    @property
    def zoomed(self) -> bool:
        return self.limits != self.whole

    @property
    def tick_format(self) -> str | None:
        return clock_format(self.limits[1] - self.limits[0]) if self.has_clock else None

    def zoom(self, start: Any, end: Any) -> None:
        first, last = sorted(self.numbers([start, end]).tolist())
        self._show((first, max(last, first + 1)))

    def reset(self) -> None:
        self._show(self.whole)

    def on_zoom(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    def numbers(self, times: Any) -> np.ndarray:
        """Times as positions on the axis: milliseconds of the plant's clock."""
        if not self.has_clock:
            return np.asarray(times, float)
        times = pd.DatetimeIndex(times if isinstance(times, pd.Index) else [self._local(t) for t in times])
        if times.tz is not None and self._zone is not None:
            times = times.tz_convert(self._zone)
        return wall_clock(times).astype(float)

    def rising(self, index: pd.Index) -> np.ndarray:
        """An index's positions, made once for all the columns of a table."""
        if self._last_index is None or not self._last_index[0].is_(index):
            numbers = self.numbers(index)
            self._last_index = index, np.maximum.accumulate(numbers, out=numbers if self.has_clock else None)
        return self._last_index[1]  # the repeated autumn hour is drawn at its end

    def time(self, number: float) -> Any:
        if not self.has_clock:
            return number
        time = pd.Timestamp(round(number), unit="ms")
        return time.tz_localize(self._zone, ambiguous=True, nonexistent="shift_forward")

    def drawn(self, numbers: np.ndarray) -> np.ndarray:
        """Positions as bqplot takes them."""
        return numbers.astype("datetime64[ms]") if self.has_clock else numbers

    def _local(self, time: Any) -> pd.Timestamp:
        time = pd.Timestamp(time)
        return (time.tz_convert(self._zone) if time.tz and self._zone else time).tz_localize(None)

    def _show(self, limits: tuple[float, float]) -> None:
        self.limits = limits
        with self.scale.hold_sync():
            self.scale.min, self.scale.max = self.drawn(np.array(limits)).tolist()
        for listener in self._listeners:
            listener()


class Pointer(FrontEnd):
    """A sheet over the plot area. Unlike bqplot's selectors, it tells a drag from a click."""

    _esm = module("pointer.js")
    margin = Synced({})
    hovering = Synced(False)
    hover = Synced(None)


class Trend(Chart):
    """Series against time, reduced to the pixels in view and refined at each zoom.

        axis = TimeAxis(frame.index)
        trend = Trend(axis, "A")
        trend.plot({book.label(tag): frame[tag]}, bands={book.label(tag): (low, high)})
        trend.shade("Stopped", [(start, end)])
        trend.mark("Overhaul", [time], GREEN)
        trend.on_brush(axis.zoom)                 # a double click resets the axis
        trend.on_click(lambda time: ...)

    Each of `plot`, `shade` and `mark` replaces what it drew before, and reuses its marks.
    """

    def __init__(self, axis: TimeAxis, y_label: str = "", height: int = 170) -> None:
        super().__init__(axis.label, y_label, height, x_scale=axis.scale)
        self.axis = axis
        self._full_height = bqplot.LinearScale(min=0, max=1, allow_padding=False)
        self._lines: list[tuple[bqplot.Lines, bqplot.Lines]] = []
        self._series: list[tuple[Reducer, tuple[Reducer, Reducer] | None]] = []
        self._overlays: dict[str, bqplot.Lines] = {}
        self._periods: dict[str, np.ndarray] = {}
        self._line_keys: dict[str, Any] = {}
        self._overlay_keys: dict[str, Any] = {}
        self.pointer = Pointer(margin=self.figure.fig_margin).add_class("cnb-pointer")
        self.pointer.on_event("reset", lambda _: axis.reset())
        self.children = [self.legend, ipywidgets.Box([self.figure, self.pointer]).add_class("cnb-stack")]
        axis.on_zoom(self._refine)

    def plot(
        self,
        series: Mapping[str, pd.Series],
        *,
        bands: Mapping[str, tuple[pd.Series, pd.Series]] | None = None,
        colours: Iterable[str] = SERIES,
    ) -> None:
        """Lines by legend label, each on a rising index. `bands` are (low, high), by the same labels."""
        self._line_keys = dict(zip(series, cycle(colours)))
        self._series = []
        for label, values in series.items():
            band = (bands or {}).get(label)
            self._series.append(
                (self._reducer(values), band and (self._reducer(band[0]), self._reducer(band[1])))
            )
        while len(self._lines) < len(series):
            area = self.add(bqplot.Lines, fill="between", fill_opacities=[0.2], stroke_width=0)
            self._lines.append((self.add(bqplot.Lines, stroke_width=1.4), area))
        for (line, area), colour in zip(self._lines, self._line_keys.values(), strict=False):
            line.colors = area.fill_colors = [colour]
        self._refine()
        self._write_legend()

    def shade(self, label: str, periods: Iterable[tuple[Any, Any]], colour: str = GREY) -> None:
        """Shade (start, end) periods. An empty list takes this label's shading away."""
        ends = self.axis.numbers([time for period in periods for time in period]).reshape(-1, 2)
        self._periods[label] = ends[np.argsort(ends[:, 0])]
        mark = self._overlay(label, (colour, "area") if len(ends) else None)
        with mark.hold_sync():
            mark.fill, mark.fill_colors, mark.fill_opacities, mark.stroke_width = (
                "inside",
                [colour],
                [0.22],
                0,
            )
            self._draw_periods(label)

    def mark(self, label: str, times: Iterable[Any], colour: str = RED, style: str = "dashed") -> None:
        """Upright lines, "solid", "dashed" or "dotted". A label like _this stays out of the legend."""
        x = self.axis.numbers(list(times))
        key = (colour, "line" if style == "solid" else style) if len(x) else None
        y = np.tile([-0.1, 1.1, np.nan], len(x))
        look = {"colors": [colour], "line_style": style, "stroke_width": 1.5}
        set_data(self._overlay(label, key), self.axis.drawn(np.repeat(x, 3)), y, **look)

    def on_brush(self, handler: Callable[[Any, Any], object]) -> None:
        """`handler(start, end)` after a drag along the trend."""
        self.pointer.on_event(
            "brush", lambda event: handler(self._at(event["start"]), self._at(event["end"]))
        )

    def on_click(self, handler: Callable[[Any], object]) -> None:
        self.pointer.on_event("click", lambda event: handler(self._at(event["at"])))

    def on_hover(self, handler: Callable[[Any], object]) -> None:
        """`handler(time)` as the pointer moves, no faster than the kernel answers."""
        self.pointer.hovering = True
        self.pointer.observe(lambda change: handler(self._at(change["new"])), "hover")

    def _at(self, share: float) -> Any:
        start, end = self.axis.limits
        return self.axis.time(start + share * (end - start))

    def _reducer(self, values: pd.Series) -> Reducer:
        return Reducer(self.axis.rising(values.index), values.to_numpy())

    def _overlay(self, label: str, key: tuple[str, str] | None) -> bqplot.Lines:
        if label not in self._overlays:
            self._overlays[label] = self.add(bqplot.Lines, scales={"y": self._full_height})
        self._overlay_keys[label] = None if label.startswith("_") else key
        self._write_legend()
        return self._overlays[label]

    def _write_legend(self) -> None:
        self.set_legend(
            {**self._line_keys, **{label: key for label, key in self._overlay_keys.items() if key}}
        )

    def _refine(self) -> None:
        self.x_axis.tick_format = self.axis.tick_format
        nothing = self.axis.drawn(np.empty(0)), np.empty(0)
        for number, (line, area) in enumerate(self._lines):
            values, band = self._series[number] if number < len(self._series) else (None, None)
            if values or len(line.y):
                set_data(line, *(self._points(values) if values else nothing))
            if band or len(area.y):
                set_data(area, *(self._envelope(*band) if band else nothing))
        for label in self._periods:
            self._draw_periods(label)

    def _points(self, series: Reducer) -> tuple[np.ndarray, np.ndarray]:
        x, y = series.between(*self.axis.limits)
        return self.axis.drawn(x), y

    def _envelope(self, low: Reducer, high: Reducer) -> tuple[np.ndarray, np.ndarray]:
        x, lows = self._points(low)
        return x, np.array([lows, self._points(high)[1]])

    def _draw_periods(self, label: str) -> None:
        """One outline for all the periods in view, joining those less than a pixel apart."""
        start, end = self.axis.limits
        periods = self._periods[label]
        periods = periods[(periods[:, 1] >= start) & (periods[:, 0] <= end)].clip(start, end)
        pixel = (end - start) / (2 * BUCKETS)
        reach = np.maximum.accumulate(np.maximum(periods[:, 1], periods[:, 0] + pixel))
        opens = periods[:, 0] > np.append(-np.inf, reach[:-1] + pixel / 2)
        x = np.repeat(np.column_stack([periods[opens, 0], reach[np.roll(opens, -1)]]).ravel(), 2)
        set_data(self._overlays[label], self.axis.drawn(x), np.tile([-0.1, 1.1, 1.1, -0.1], opens.sum()))
