"""The part of a ValveFitter that shows the corrected table and hands it out."""

from typing import Any

import ipywidgets
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.valve.correction import Correction
from causalnb.valve.management import LONG_COLUMNS, MOST_POINTS
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import Download, choice, columns, row, section, shown, slider
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call, literal, name_of
from causalnb.widgets.valve.charts import FlowChart


class CorrectedTable(ipywidgets.VBox):
    def __init__(self, panel: Panel, points: int) -> None:
        self.correction: Correction | None = None
        self.points = slider(
            "Points", points, 2, min(max(30, points), MOST_POINTS), 1, "What the DCS block takes"
        )
        self.points.continuous_update = False
        self._view = choice({"Flow": False, "Departure": True})
        self._verdict, self._table, self._chart = ipywidgets.HTML(), ipywidgets.HTML(), FlowChart()
        self.downloads = {
            kind: Download(label, f"valve-table.{kind}", self._content(kind), panel.show_error)
            for kind, label in (("csv", "Download CSV"), ("xlsx", "Download Excel"))
        }
        self._pictures = columns(self._chart, self._table, widths=[1, 1])
        controls = row(self.points, self._view, *self.downloads.values())
        super().__init__([section("Corrected table", self._verdict, controls, self._pictures)])
        panel.watch(self._view, lambda: self.show(self.correction) if self.correction else None)
        self.show(None)

    def show(self, outcome: Correction | DataError | None) -> None:
        """A correction, or why there is none. A table that is out of date can never be downloaded."""
        self.correction = outcome if isinstance(outcome, Correction) else None
        shown(self, outcome is not None)
        shown(self._pictures, self.correction is not None)
        for download in self.downloads.values():
            download.disabled = self.correction is None
        if self.correction is None:
            self._verdict.value = markup.text(outcome or "", "warning")
            return
        self._verdict.value = markup.text(self.correction.verdict)
        self._table.value = markup.table(_side_by_side(self.correction.table.map(_in_full)), most_rows=None)
        self._chart.show(self.correction, self._view.value)

    def code(self, options: dict[str, Any]) -> str:
        """The call that gives this table. An option that cannot be written out goes by its own name."""
        given = [f"{name}={_source_of(value, name)}" for name, value in options.items() if value is not None]
        return call("fit.correction", *given, points=self.points.value)

    def _content(self, kind: str) -> Any:
        def content() -> bytes:
            if self.correction is None:
                raise DataError("There is no table yet. Run the search first.")
            return self.correction.to_bytes(kind)

        return content


def _source_of(value: Any, otherwise: str) -> str:
    parts = value.values() if isinstance(value, dict) else [value]
    is_plain = all(isinstance(part, list | tuple | float) for part in parts)
    return name_of(value, "") or (literal(value) if is_plain else otherwise)


def _side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    if list(table.columns) != LONG_COLUMNS:
        return table
    valves = table.groupby("valve", sort=False)[LONG_COLUMNS[1:]]
    return pd.concat({valve: rows.reset_index(drop=True) for valve, rows in valves}, axis=1)


def _in_full(cell: Any) -> Any:
    """The digits to type, not the four that a table for reading shows."""
    return f"{cell:.7g}" if isinstance(cell, float) else cell
