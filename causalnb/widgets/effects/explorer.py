"""The timeline's widget: zoom, open a window, change the options, and refute."""

import threading
from typing import Any

import ipywidgets
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.effects.events import time_words
from causalnb.effects.inspection import ARMS, WindowMatch
from causalnb.effects.lengths import spoken
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.marks import own_events
from causalnb.effects.timeline import Timeline
from causalnb.historian.table import TagBook
from causalnb.widgets.effects.matching import MatchingView
from causalnb.widgets.effects.parts import events_html, refutation_html, weighted_edges
from causalnb.widgets.effects.trends import EffectTrends, colours_of
from causalnb.widgets.kit import graph_view, markup
from causalnb.widgets.kit.controls import Download, choice, columns, dropdown, row, section
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call, literal, name_of

EDGES_AT_FIRST = 2
HINT = "Drag to zoom, double-click to zoom out, and click to open a window."


class EffectExplorer(Panel):
    """`events` are your own, like {"2023-11-01": "overhaul"}; `edges` are the links shown at first."""

    def __init__(
        self,
        timeline: Timeline,
        events: Any = None,
        edges: list[Edge] | None = None,
        *,
        title: str = Timeline.title,
        source: str = "",
    ) -> None:
        """`source` is the code that gives the timeline, if no variable holds it."""
        if not isinstance(timeline, Timeline):
            raise DataError(
                f"EffectExplorer takes the result of effect_timeline, not a {type(timeline).__name__}."
            )
        study, marks = timeline.study, own_events(events, timeline.study)
        places = (
            [timeline.place_of(*edge) for edge in edges] if edges else timeline.most_changed(EDGES_AT_FIRST)
        )
        super().__init__(title)
        self._timeline, self._name = timeline, source or name_of(timeline, "timeline")
        self._lock = threading.RLock()  # the job's thread draws too
        self._cursor, self._opened = timeline.ends[-1], None
        self._restoring = False
        self.window: WindowMatch | None = None
        """The window that was clicked, for the link that was picked last."""

        self._trends = EffectTrends(timeline, marks)
        book = TagBook(list(study.habits), study.book.descriptions, study.book.units)
        self._graph = graph_view.GraphView(book, timeline.edges, picking="many")
        self._graph.selected = [timeline.edges[place] for place in places]
        self._graph_caption, self._window_line, self._refuted = (ipywidgets.HTML() for _ in range(3))
        self._matching, self._arm = MatchingView(), choice({name.title(): name for name in ARMS})
        self._window_header = section("Open window", row(self._arm, self._window_line))
        self._details = ipywidgets.VBox().add_class("cnb-section")
        side = section("Links", self._graph_caption, self._graph, ipywidgets.HTML(events_html(marks)))
        self.show(self._controls(), columns(self._trends, side, widths=[2, 1]), self._details, self._refuted)
        self._listen()
        self._show(timeline)

    @property
    def result(self) -> Timeline:
        return self._timeline

    @property
    def edges(self) -> list[Edge]:
        """The links in view. It can be set."""
        return self._graph.selected

    @edges.setter
    def edges(self, edges: list[Edge]) -> None:
        self._graph.selected = [self._timeline.edges[self._timeline.place_of(*edge)] for edge in edges]

    @property
    def span(self) -> tuple[Any, Any]:
        """The first and last time in view. It can be set."""
        return self._trends.axis.span

    @span.setter
    def span(self, span: tuple[Any, Any]) -> None:
        self._trends.axis.zoom(*map(self._timeline.study.time_of, span))

    @property
    def selection(self) -> pd.DataFrame:
        """The strength of the links in view, over the span in view."""
        return self._timeline.att.loc[slice(*self.span), self.edges]

    @property
    def code(self) -> str:
        options = {name: self._timeline.settings[name] for name in ("window", "step", "scale")}
        ends = self._timeline.ends[self._timeline.ends.slice_indexer(*self.span)]
        span = f"{literal(ends[0])}:{literal(ends[-1])}" if self._trends.axis.zoomed and len(ends) else ":"
        in_view = f".att.loc[{span}, {literal(self.edges)}]"
        return f"{call(f'{self._name}.with_options', **options)}  # in view: {in_view}"

    def open_window(self, time: Any) -> None:
        """What a click on a chart does."""
        with self._lock:
            self._opened = self._timeline.study.time_of(time)
            self._draw_window()
            self._move_cursor(self._opened)

    def _controls(self) -> ipywidgets.Widget:
        study = self._timeline.study
        windows, steps = study.other_lengths()
        self._length = dropdown("Window", {spoken(each): each for each in windows}, study.window)
        self._step = dropdown("Step", {spoken(each): each for each in steps}, study.step)
        self._scale = choice({"Direction": "direction", "Slope": "slope"}, self._timeline.scale)
        refute = self.button("Refute", self._refute, tooltip="Try to break each estimate in three ways")
        zoom_out = self.button("Zoom out", self._trends.axis.reset)
        download = Download("Download view", "strength.csv", self._csv, self.show_error)
        hint = ipywidgets.HTML(markup.text(HINT, "hint"))
        return row(self._length, self._step, self._scale, refute, zoom_out, download, hint)

    def _listen(self) -> None:
        for control in (self._length, self._step, self._scale):
            self.watch(control, self._recompute)
        self.watch(self._arm, self._draw_window)
        self._graph.on_select(self.guarded(lambda _: self._draw_links()))
        self._trends.axis.on_zoom(self.refresh_code)
        for trend in self._trends.all:
            trend.on_brush(self.guarded(self._trends.axis.zoom))
            trend.on_click(self.guarded(self.open_window))
            trend.on_hover(self._move_cursor)

    def _recompute(self) -> None:
        timeline, options = self._timeline, (self._length.value, self._step.value, self._scale.value)

        def work() -> Timeline:
            try:
                changed = timeline.with_options(*options)
            except DataError:
                self._restore_controls()
                raise
            changed.changes()  # found here, where Stop is heard
            return changed

        if not self._restoring:
            self.job.run(work, self._show, "Matching windows", stopped=self._restore_controls)

    def _restore_controls(self) -> None:
        """After Stop or a refusal the controls again describe what is drawn."""
        self._restoring, study = True, self._timeline.study
        self._length.value, self._step.value, self._scale.value = (
            study.window,
            study.step,
            self._timeline.scale,
        )
        self._restoring = False

    def _refute(self) -> None:
        self._restore_controls()  # it replaces any matching that is still running
        self.job.run(self._timeline.refute, lambda _: self._draw_refutation(), "Refuting")

    def _show(self, timeline: Timeline) -> None:
        with self._lock:
            self._timeline = timeline
            self._draw_links()
            self._draw_refutation()
            self.say(timeline.verdict)

    def _draw_links(self) -> None:
        with self._lock:
            self._trends.draw(self._timeline, self.edges)
            self._draw_window()
            self._move_cursor(self._cursor)
            self.refresh_code()

    def _move_cursor(self, time: Any) -> None:
        with self._lock:
            timeline, self._cursor = self._timeline, time
            nearest = timeline.nearest_window(time)
            self._graph.draw(weighted_edges(timeline, nearest, colours_of(self.edges)))
            caption = f"Strength at {time_words(timeline.ends[nearest])}. Click a link to show or hide it."
            self._graph_caption.value = markup.text(caption, "hint")

    def _draw_window(self) -> None:
        is_open = self._opened is not None and bool(self.edges)
        self.window = window = self._timeline.inspect(*self.edges[-1], self._opened) if is_open else None
        parts = []
        if window is not None:
            self._trends.show_window(window.start, window.end)
            self._window_line.value = markup.text(window.verdict)
            parts.append(self._window_header)
            if self._arm.value in window.arms:
                self._matching.draw(window.arms[self._arm.value], self._arm.value, "holds")
                parts.append(self._matching)
        self._details.children = parts

    def _draw_refutation(self) -> None:
        judged = self._timeline.refutation
        self._refuted.value = "" if judged is None else refutation_html(judged)

    def _csv(self) -> bytes:
        """Each heading starts with a word, so that no tag's name becomes a spreadsheet formula."""
        table = self.selection.set_axis([f"strength {edge_name(edge)}" for edge in self.edges], axis=1)
        return table.to_csv().encode("utf-8-sig")
