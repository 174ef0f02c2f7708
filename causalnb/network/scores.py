"""What the monitor makes of a table: an alarm per row, episodes and suspects."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import counted
from causalnb.core.result import Result
from causalnb.historian.runs import runs_of
from causalnb.historian.table import TagBook
from causalnb.network.inputs import rows_between, time_text
from causalnb.network.model import NormalModel
from causalnb.network.suspects import describe_changes, evidence, in_words, shifts_of

QUIET_ROWS = 10
"""An episode ends after this many rows without an alarm."""
MOST_SUSPECT_VALUES = 5_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class FaultScores(Result):
    title = "Fault monitoring"

    score: pd.Series
    """Per row, the signal that is furthest out, as a multiple of its limit."""
    residuals: pd.DataFrame
    """Per row and tag, reading less prediction, in its normal spreads. Infinite where the tag is stuck."""
    data: pd.DataFrame
    normal: pd.DataFrame
    """A stretch of the training data, to compare with."""
    model: NormalModel
    book: TagBook

    @property
    def alarm(self) -> pd.Series:
        return (self.score > 1).rename("alarm")

    def suspects(self, start: object = None, end: object = None) -> pd.Series:
        """The evidence against each tag, most likely first, from the period's alarms or else all its rows."""
        found = sum(evidence(*self._signs(self._rows(start, end)), self.model))
        return pd.Series(found, self.data.columns, name="evidence").sort_values(
            ascending=False, kind="stable"
        )

    def explain(self, start: object = None, end: object = None) -> pd.DataFrame:
        """The suspects with what changed: "level", "spread", "relation" (to its `neighbours`) or "stuck"."""
        rows = self._rows(start, end)
        table = describe_changes(self.data.iloc[rows], *self._signs(rows), self.normal, self.model)
        table["finding"] = [
            in_words(finding, self.book.units.get(tag, "")) for tag, finding in table.iterrows()
        ]
        return table.sort_values("evidence", ascending=False, kind="stable")

    def episodes(self) -> pd.DataFrame:
        """Each spell of alarms: its onset, end, number of alarmed rows, peak score and first suspect."""
        score, index = self.score.to_numpy(), self.score.index
        runs = runs_of(score > 1)
        begins = runs[:, 0] - np.r_[-np.inf, runs[:-1, 1]][: len(runs)] >= QUIET_ROWS
        found = []
        for start, stop in zip(runs[begins, 0], runs[np.roll(begins, -1), 1], strict=True):
            rows = start + np.flatnonzero(score[start:stop] > 1)
            suspect = self.book.names[np.argmax(sum(evidence(*self._signs(self._thinned(rows)), self.model)))]
            first, last = sorted([index[start], index[stop - 1]])
            found.append((first, last, len(rows), float(score[rows].max()), suspect))
        return pd.DataFrame(found, columns=["onset", "end", "rows", "peak", "suspect"])

    def _rows(self, start: object, end: object) -> np.ndarray:
        period = rows_between(self.score.index, start, end)
        alarmed = period & (self.score.to_numpy() > 1)
        return self._thinned(np.flatnonzero(alarmed if alarmed.any() else period))

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        return [values.to_numpy() for _, values in self.data.items()]

    def _signs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.residuals.to_numpy()[rows], shifts_of(self._columns, rows, self.model)

    def _thinned(self, rows: np.ndarray) -> np.ndarray:
        return rows[:: len(rows) * len(self.book.names) // MOST_SUSPECT_VALUES + 1]

    @property
    def verdict(self) -> str:
        alarm, rate = self.alarm, self.settings["false_alarm_rate"]
        if not alarm.any():
            return f"No alarm in {counted(len(alarm), 'row')}."
        episodes = self.episodes()
        longest = episodes.loc[episodes["rows"].idxmax()]
        first = self.explain(longest["onset"], longest["end"]).iloc[0]
        share = f"{alarm.sum():,} of {counted(len(alarm), 'row')} ({alarm.mean():.1%}) raised an alarm"
        if alarm.mean() <= rate:
            share += f", which is within the {100 * rate:g}% allowed for false alarms"
        which = "It" if len(episodes) == 1 else f"The longest of {len(episodes):,} episodes"
        return (
            f"{share}. {which} began at {time_text(longest['onset'])}; "
            f"the first suspect is {self.book.label(first.name)}: {first['finding']}."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        if not self.alarm.any():
            return {}
        suspects = self.explain().head(8)[["evidence", "finding"]]
        labels = [self.book.label(tag) for tag in suspects.index]
        longest = self.episodes().nlargest(20, "rows").sort_values("onset", ignore_index=True)
        return {"Suspects": suspects.set_axis(labels), "Longest episodes": longest}

    def plot(self) -> Any:
        from causalnb.views.network import plot_scores

        return plot_scores(self)

    def explore(self) -> Any:
        from causalnb.widgets.network.viewer import NetworkDiffViewer

        return NetworkDiffViewer(self)
