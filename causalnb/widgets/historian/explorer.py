"""Trends of a History, with a brush to keep or drop periods."""

from typing import Any

import ipywidgets
import numpy as np

from causalnb.core.errors import DataError, counted
from causalnb.historian.history import History, Period
from causalnb.historian.runs import runs_of
from causalnb.historian.table import Data, as_table
from causalnb.views.palette import GREEN, RED, SERIES
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import choice, dropdown, row, shown
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call, literal, name_of
from causalnb.widgets.kit.trend import TimeAxis, Trend

FIRST_TRENDS, MOST_TRENDS = 3, 6
HINT = "Drag along a trend. A double click shows the whole span again."


class HistoryExplorer(Panel):
    """`result` is the History with only the kept periods, if there are any, and without the dropped ones."""

    def __init__(self, history: Data) -> None:
        self._table = as_table(history)
        if (
            not self._table.frame.index.is_monotonic_increasing
            or self._table.frame.index.dtype.kind not in "Mif"
        ):
            raise DataError(
                "The rows must be in the order of time. Read the table with read_historian first."
            )
        self._name = name_of(history, "history")
        if not isinstance(history, History):
            history, self._name = History(data=self._table.frame), f"cnb.History(data={self._name})"
        super().__init__("Trends")
        self._history = history
        self._brushed: list[tuple[str, Period]] = []
        self._axis = TimeAxis(self._table.frame.index)
        self._trends: list[tuple[ipywidgets.Dropdown, Trend]] = []
        self._stack = ipywidgets.VBox()
        self._mode = choice({"Zoom": "zoom", "Keep": "keep", "Drop": "drop"})
        self._undo = self.button("Undo", self.undo, icon="undo")
        self._more = self.button("Add a trend", self._add_trend, icon="plus")
        for _ in self._table.book.names[:FIRST_TRENDS]:
            self._add_trend()
        hint = ipywidgets.HTML(markup.text(HINT, "hint"))
        self.show(row(self._mode, self._undo, self._more, hint), self._stack)

    @property
    def result(self) -> History:
        history = self._history
        for action, periods in self._steps().items():
            history = getattr(history, action)(*periods)
        return history

    @property
    def code(self) -> str:
        steps = (call(f".{action}", *map(literal, periods)) for action, periods in self._steps().items())
        return self._name + "".join(steps)

    def keep(self, start: Any, end: Any) -> None:
        """What a drag does in the Keep mode."""
        self._brush("keep", (start, end))

    def drop(self, start: Any, end: Any) -> None:
        self._brush("drop", (start, end))

    def undo(self) -> None:
        del self._brushed[-1:]
        self._redraw()

    def _periods(self, action: str) -> list[Period]:
        return [period for done, period in self._brushed if done == action]

    def _steps(self) -> dict[str, list[Period]]:
        return {action: periods for action in ("keep", "drop") if (periods := self._periods(action))}

    def _rows_left(self) -> np.ndarray:
        rows = ~self._history.rows_within(self._periods("drop"))
        if kept := self._periods("keep"):
            rows &= self._history.rows_within(kept)
        return rows

    def _brush(self, action: str, period: Period) -> None:
        rows = self._history.data.index[self._history.rows_within([period])]
        if not len(rows):
            raise DataError("That period holds no rows. Drag over some data.")
        self._brushed.append((action, tuple(rows[[0, -1]].tolist())))
        if not self._rows_left().any():
            self._brushed.pop()
            raise DataError("That would leave no rows.")
        self._redraw()

    def _on_drag(self, start: Any, end: Any) -> None:
        if self._mode.value == "zoom":
            self._axis.zoom(start, end)
        else:
            self._brush(self._mode.value, (min(start, end), max(start, end)))

    def _add_trend(self) -> None:
        book = self._table.book
        drawn = [picker.value for picker, _ in self._trends]
        tag = next(tag for tag in book.names if tag not in drawn)
        picker = dropdown("", {book.label(each): each for each in book.names}, tag)
        picker.layout.width, picker.layout.max_width = "auto", "100%"
        trend = Trend(self._axis, height=130)
        colour = [each for each in SERIES if each not in (GREEN, RED)][len(self._trends) % 5]
        trend.on_brush(self.guarded(self._on_drag))
        shown(trend.legend, False)  # the picker names the tag

        def draw() -> None:
            trend.plot({book.label(picker.value): self._table.frame[picker.value]}, colours=[colour])

        self.watch(picker, draw)
        draw()
        self._trends.append((picker, trend))
        self._stack.children = [*self._stack.children, row(picker), trend]
        self._redraw()

    def _redraw(self) -> None:
        left, index = self._rows_left(), self._history.data.index
        kept = (
            [(index[start], index[stop - 1]) for start, stop in runs_of(left)]
            if self._periods("keep")
            else []
        )
        for _, trend in self._trends:
            trend.shade("Kept", kept, GREEN)
            trend.shade("Dropped", self._periods("drop"), RED)
        self._undo.disabled = not self._brushed
        self._more.disabled = len(self._trends) >= min(MOST_TRENDS, len(self._table.book.names))
        if not self._brushed:
            self.say(self._history.verdict)
            return
        done = {"keep": "kept (green)", "drop": "dropped (red)"}
        parts = [
            f"{counted(len(periods), 'period')} {done[action]}" for action, periods in self._steps().items()
        ]
        self.say(f"{left.sum():,} of {len(self._history.data):,} rows are left: {', '.join(parts)}.")
