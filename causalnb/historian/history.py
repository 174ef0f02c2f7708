"""A historian's data, as read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted
from causalnb.core.result import Result
from causalnb.historian.health import health_of
from causalnb.historian.report import ReadReport, spoken

Period = tuple[Any, Any]


@dataclass(kw_only=True, eq=False, repr=False)
class History(Result):
    """Tags over time. Every analysis takes one, and knows its tags by code or by description."""

    title: ClassVar[str] = "History"

    data: pd.DataFrame
    """Floats on a sorted, unique time index. Bad samples are NaN."""
    tags: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The description and unit of each tag."""
    report: ReadReport = field(default_factory=ReadReport)

    def __post_init__(self) -> None:
        columns = list(dict.fromkeys(["description", "unit", *self.tags.columns]))
        tags = self.tags.reindex(index=self.data.columns, columns=columns).rename_axis("tag")
        self.tags = tags.assign(
            **{name: tags[name].astype(object).fillna("").astype(str) for name in columns[:2]}
        )
        self.notes = self.notes or self.report.sentences()

    @property
    def period(self) -> pd.Timedelta | None:
        """The usual time between rows."""
        index = self.data.index
        if not isinstance(index, pd.DatetimeIndex) or len(index) < 2:
            return None
        rows = np.arange(1, len(index), max(1, len(index) // 10_000) | 1)
        return (index[rows] - index[rows - 1]).median()

    @property
    def verdict(self) -> str:
        index = self.data.index
        text = f"{counted(self.data.shape[1], 'tag')}, {counted(len(index), 'row')}"
        if isinstance(index, pd.DatetimeIndex) and len(index):
            text += f" from {index[0]:%Y-%m-%d %H:%M} to {index[-1]:%Y-%m-%d %H:%M}"
            text += f" ({index.tz})" if index.tz else ""
            text += f", usually {spoken(period)} apart." if (period := self.period) is not None else "."
        else:
            text += ", without a clock."
        lost = int(self.report.set_aside["samples"].sum())
        return f"{text} Set aside: {counted(lost, 'sample')}." if lost else text

    def health(self) -> pd.DataFrame:
        """Per tag: description, unit, share of good samples, range, and flags for what looks wrong."""
        return self.tags[["description", "unit"]].join(health_of(self.data))

    def tables(self) -> dict[str, pd.DataFrame]:
        lost = {"Samples set aside": self.report.set_aside} if len(self.report.set_aside) else {}
        return {"Tags": self.health(), **lost}

    def keep(self, *periods: Period) -> "History":
        """Only the rows within these (start, end) periods, both ends included."""
        return self._with_rows(self.rows_within(periods), "Kept", periods)

    def drop(self, *periods: Period) -> "History":
        """Without the rows within these (start, end) periods. Analyses see the holes as gaps."""
        return self._with_rows(~self.rows_within(periods), "Dropped", periods)

    def rows_within(self, periods: Iterable[Period]) -> np.ndarray:
        """For each row, whether it lies in one of the periods."""
        mask, index = np.zeros(len(self.data), bool), self.data.index
        for period in periods:
            try:
                start, end = period
                rows = index.slice_indexer(
                    *(self._bound(each, is_start) for each, is_start in ((start, True), (end, False)))
                )
            except (KeyError, TypeError, ValueError):
                raise DataError(
                    f'A period is a pair like ("2024-03-01", "2024-03-02 12:00"), not {period!r}.'
                ) from None
            mask[rows] = True
        return mask

    def _bound(self, moment: Any, is_start: bool) -> Any:
        """A time without a zone is on the plant's clock. A bare date stands for its whole day."""
        index = self.data.index
        if (
            not isinstance(index, pd.DatetimeIndex)
            or moment is None
            or (isinstance(moment, str) and ":" not in moment)
        ):
            return moment
        moment = pd.Timestamp(moment)
        return (
            moment
            if moment.tz
            else moment.tz_localize(index.tz, ambiguous=is_start, nonexistent="shift_forward")
        )

    def _with_rows(self, rows: np.ndarray, verb: str, periods: tuple[Period, ...]) -> "History":
        if not rows.any():
            raise DataError("No rows would be left. Check the periods against the span of the data.")
        spans = "; ".join(f"{start} to {end}" for start, end in periods)
        note = f"{verb} {spans}, which leaves {counted(int(rows.sum()), 'row')}."
        return replace(self, data=self.data[rows], notes=[*self.notes, note])

    def plot(self, tags: Iterable[Any] | None = None) -> Any:
        """The trends of these tags, or of the first twelve."""
        from causalnb.views.history import plot_trends

        return plot_trends(self, tags)

    def explore(self) -> Any:
        """Trends, with a brush to keep or drop periods."""
        from causalnb.widgets.historian.explorer import HistoryExplorer

        return HistoryExplorer(self)

    def _repr_html_(self) -> str:
        from causalnb.views.history import history_html

        return history_html(self)
