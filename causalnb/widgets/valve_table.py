"""The part of a ValveFitter that shows the corrected table and hands it out."""

from typing import Any

import ipywidgets

from causalnb.core.errors import DataError
from causalnb.valve.correction import Correction
from causalnb.valve.management import MOST_POINTS
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import Download, choice, columns, row, section, shown, slider
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.valve_charts import FlowChart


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
        self._pictures = columns(self._chart, self._table, widths=[3, 2])
        controls = row(self.points, self._view, *self.downloads.values())
        super().__init__([section("Corrected table", self._verdict, controls, self._pictures)])
        panel.watch(self._view, lambda: self.correction and self.show(self.correction))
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
        self._table.value = markup.table(self.correction.table.map(_in_full), most_rows=None)
        self._chart.show(self.correction, self._view.value)

    def _content(self, kind: str) -> Any:
        def content() -> bytes:
            if self.correction is None:
                raise DataError("There is no table yet. Run the search first.")
            return self.correction.to_bytes(kind)

        return content


def _in_full(cell: Any) -> Any:
    """The digits to type, not the four that a table for reading shows."""
    return f"{cell:.7g}" if isinstance(cell, float) else cell
