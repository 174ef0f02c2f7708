"""Scoring rows as they arrive."""

from copy import copy
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing
from causalnb.historian.table import Data, Table, Tag, as_table
from causalnb.historian.usable import Running, clock_steps, running_condition
from causalnb.network.reader import Reader
from causalnb.network.scores import FaultScores

if TYPE_CHECKING:
    from causalnb.network.monitor import FaultMonitor

ROWS_TO_JUDGE_THE_CLOCK = 50

Steps = tuple[pd.Timedelta, pd.Timedelta]


def check_same_period(learnt: Steps | None, given: Steps | None) -> None:
    if learnt and given and (given[0] > learnt[1] or learnt[0] > given[1]):
        raise DataError(
            f"The monitor learns from a row every {learnt[0].total_seconds():g} s; this table has one every "
            f"{given[0].total_seconds():g} s. Read both at the same interval, with read_historian's every=."
        )


def instants(index: pd.DatetimeIndex) -> np.ndarray:
    """The times as NumPy's, in UTC if they have a zone."""
    return (index if index.tz is None else index.tz_convert(None)).to_numpy()


def skipped_rows(times: np.ndarray, period: pd.Timedelta, longest_step: pd.Timedelta) -> np.ndarray:
    """For each time but the first, the rows missing before it: infinite where the clock restarts."""
    steps = np.diff(times)
    skipped = np.where(steps > longest_step.to_timedelta64(), steps / period.to_timedelta64() - 1, 0.0)
    skipped[steps < -period.to_timedelta64()] = np.inf
    return skipped


class Stream:
    """Scores pieces of a table as if they had come at once. Make one with `FaultMonitor.stream`."""

    def __init__(self, monitor: "FaultMonitor", running: Running) -> None:
        self._monitor, self._running = copy(monitor), running  # the monitor may be fitted again
        self._reader = Reader(monitor.fitted_model)
        self._last_time = np.array(["NaT"], "M8[us]")

    def update(self, rows: Data | pd.Series) -> FaultScores:
        """Score the next rows: a table, or one row as a Series. A tag without a value is NaN."""
        rows = rows.to_frame().T if isinstance(rows, pd.Series) else rows
        if isinstance(rows, pd.DataFrame) and not len(rows):
            nothing = self._monitor.normal.iloc[:0].set_axis(rows.index)
            return self._scores(nothing, np.empty(0), nothing.to_numpy(), [])
        table = as_table(rows, in_time_order=False)
        tags, index = self._monitor.book.names, table.frame.index
        order = self._time_order(index)
        offered = rows.columns if isinstance(rows, pd.DataFrame) else table.frame.columns
        found = {tag: values.to_numpy() for tag, values in table.frame.items()}
        if absent := [tag for tag in tags if tag not in found and tag not in offered]:
            raise DataError(
                f"The monitor was fitted on {listing(absent)}, which the table lacks. "
                "For an instrument that is out of service, add an empty column."
            )
        columns = [found[tag] if tag in found else np.full(len(index), np.nan) for tag in tags]
        stopped = self._stopped(table, found)
        score, residuals = self._reader.read(
            [values[order] for values in columns], self._skipped(index[order]), stopped[order]
        )
        if isinstance(order, np.ndarray):
            score[order], residuals[order] = score.copy(), residuals.copy()
        notes = list(table.notes)
        if stopped.any():
            notes.append(
                f"The machine was stopped in {counted(int(stopped.sum()), 'row')}, which raise no alarm."
            )
        if extra := [tag for tag in found if tag not in self._monitor.fitted_model.habits.index]:
            notes.append(f"Not watched, as the monitor was not fitted on them: {listing(extra)}.")
        data = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
        data.columns = self._monitor.normal.columns
        return self._scores(data, score, residuals, notes)

    def _time_order(self, index: pd.Index) -> np.ndarray | slice:
        """Newest-first and shuffled rows are read in time order. Runs that share stamps stay as they lie."""
        if isinstance(index, pd.DatetimeIndex) and not index.is_monotonic_increasing and index.is_unique:
            return np.argsort(instants(index), kind="stable")
        return slice(None)

    def _stopped(self, table: Table, columns: dict[Tag, np.ndarray]) -> np.ndarray:
        if self._running is not None:
            return ~running_condition(table, self._running)
        if self._monitor.stop_sign:
            tag, level = self._monitor.stop_sign
            if tag in columns:
                return columns[tag] < level
        return np.zeros(len(table.frame), bool)

    def _skipped(self, index: pd.Index) -> np.ndarray:
        if not (isinstance(index, pd.DatetimeIndex) and self._monitor.steps):
            return np.zeros(len(index))
        if len(index) >= ROWS_TO_JUDGE_THE_CLOCK:
            check_same_period(self._monitor.steps, clock_steps(index[:10_000].sort_values()))
        times = np.concatenate([self._last_time, instants(index)])
        self._last_time = times[-1:]
        return skipped_rows(times, *self._monitor.steps)

    def _scores(
        self, data: pd.DataFrame, score: np.ndarray, residuals: np.ndarray, notes: list[str]
    ) -> FaultScores:
        monitor = self._monitor
        return FaultScores(
            score=pd.Series(score, data.index, name="score"),
            residuals=pd.DataFrame(residuals, data.index, data.columns, copy=False),
            data=data,
            normal=monitor.normal,
            model=monitor.fitted_model,
            book=monitor.book,
            notes=notes,
            settings=dict(monitor.settings),
        )
