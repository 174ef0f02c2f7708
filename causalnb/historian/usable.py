"""The one way to choose usable rows: stops, flat lines and gaps, or the user's running condition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted
from causalnb.historian.runs import flat_line, runs_of
from causalnb.historian.stops import find_stops
from causalnb.historian.table import Data, Table, as_table

Running: TypeAlias = str | bool | pd.Series | np.ndarray | Callable[[pd.DataFrame], pd.Series] | None

USABLE, STOPPED, FROZEN, NO_DATA = range(4)
REASONS = {STOPPED: "stopped", FROZEN: "frozen", NO_DATA: "no data"}
FROZEN_SHARE_OF_TAGS = 0.75


@dataclass(repr=False)
class UsableRows:
    """Which rows show a running machine. A usable row may still lack single tags."""

    index: pd.Index
    reason: np.ndarray
    """Per row: USABLE, or a key of REASONS."""
    after_gap: np.ndarray
    """The positions of rows that follow a gap in the clock."""
    period: pd.Timedelta | None
    """The usual time between rows."""
    notes: list[str]

    @property
    def mask(self) -> np.ndarray:
        return self.reason == USABLE

    def stretches(self) -> np.ndarray:
        """(start, stop) positions of the runs of usable rows that bridge no stop and no gap."""
        runs, mask = runs_of(self.mask), self.mask
        cuts = self.after_gap[mask[self.after_gap] & mask[self.after_gap - 1]]
        return np.column_stack([np.sort(np.r_[runs[:, 0], cuts]), np.sort(np.r_[runs[:, 1], cuts])])

    def set_aside(self) -> pd.DataFrame:
        """The periods that were set aside: first and last row, their number, and the reason."""
        runs = [(a, b, word) for code, word in REASONS.items() for a, b in runs_of(self.reason == code)]
        periods = [(self.index[a], self.index[b - 1], b - a, word) for a, b, word in sorted(runs)]
        return pd.DataFrame(periods, columns=["start", "end", "rows", "reason"])

    def __repr__(self) -> str:
        return " ".join([f"{self.mask.sum():,} of {len(self.index):,} rows are usable.", *self.notes])


def usable_rows(data: Data | Table, running: Running = None) -> UsableRows:
    """Find the rows in which the machine ran and the historian recorded it.

    By default stops are found from the data. `running` replaces that search: a condition such as
    `"current > 5"` (odd names go in backticks), a bool per row, a function of the table that gives one,
    or True for a machine that never stops.
    """
    table = as_table(data)
    columns = {tag: table.column(tag) for tag in table.book.names}
    reason = np.zeros(len(table.frame), np.int8)
    if running is None:
        stopped, witness = find_stops(columns)
        why_stopped = f"the machine was stopped ({witness} was near zero)"
    else:
        stopped, why_stopped = ~running_condition(table, running), "the running condition did not hold"
        if stopped.all():
            raise DataError("The running condition holds in no row. Check its limit and unit.")
    reason[_frozen(list(columns.values()))] = FROZEN
    reason[stopped] = STOPPED
    reason[_empty(list(columns.values()))] = NO_DATA

    period, after_gap = _gaps(table.frame.index)
    explanations = {
        STOPPED: why_stopped,
        FROZEN: "the tags stood still together",
        NO_DATA: "no tag had a value",
    }
    notes = [
        f"Set aside {counted(count, 'row')} in which {explanation}."
        for code, explanation in explanations.items()
        if (count := int(np.count_nonzero(reason == code)))
    ]
    if len(after_gap):
        notes.append(f"The clock has {counted(len(after_gap), 'gap')}.")
    return UsableRows(table.frame.index, reason, after_gap, period, notes)


def running_condition(table: Table, running: Running) -> np.ndarray:
    """The rows in which the user's running condition holds."""
    frame = table.frame
    if running is True:
        return np.ones(len(frame), bool)
    if isinstance(running, str):
        described = {text: frame[tag] for tag, text in table.book.descriptions.items() if tag in frame}
        named = pd.DataFrame({**described, **dict(frame.items())}, copy=False)
        try:
            running = named.eval(running, local_dict={}, global_dict={})
        except (NameError, SyntaxError, TypeError, ValueError, NotImplementedError) as error:
            raise DataError(
                f"The running condition {running!r} could not be worked out: {error}. "
                'Write it like "current > 5", with backticks around a name that holds spaces or signs.'
            ) from error
    elif callable(running):
        running = running(frame.copy(deep=False))
    if isinstance(running, pd.Series) and running.dtype.kind == "b":
        same_kind = running.index.dtype.kind == frame.index.dtype.kind
        if same_kind and running.index.is_unique and not running.index.equals(frame.index):
            running = running.reindex(frame.index, fill_value=False)
        running = pd.Series(running).fillna(False).to_numpy(bool)
    holds = np.asarray(running)
    if holds.dtype != bool or holds.shape != (len(frame),):
        raise DataError(f'running must be true or false for each of {len(frame):,} rows, like "current > 5".')
    return holds


def _frozen(columns: list[np.ndarray]) -> np.ndarray:
    """Most tags flat at once: a historian that repeats its last values. One flat tag removes nothing."""
    flat_tags, moving = np.zeros(len(columns[0]), np.int16), 0
    for values in columns:
        flat = flat_line(values)
        if not flat.all():
            moving += 1
            flat_tags += flat
    return flat_tags >= max(2, FROZEN_SHARE_OF_TAGS * moving)


def _empty(columns: list[np.ndarray]) -> np.ndarray:
    rows = np.flatnonzero(np.isnan(columns[0]))
    for values in columns[1:]:
        rows = rows[np.isnan(values[rows])]
    return rows


def clock_steps(index: pd.Index) -> tuple[pd.Timedelta, pd.Timedelta] | None:
    """The usual time between rows, and the longest that is not a gap. None without a clock."""
    steps = np.diff(index.asi8) if isinstance(index, pd.DatetimeIndex) else np.empty(0)
    sample = steps[:: max(1, len(steps) // 10_000) | 1]
    sample = sample[sample > 0]
    if not len(sample):
        return None
    usual = np.quantile(sample, 0.5, method="lower")
    is_regular = np.mean(np.abs(sample - usual) < 0.25 * usual) > 0.5
    longest = 1.5 * usual if is_regular else 2 * np.quantile(sample, 0.9)
    return pd.Timedelta(int(usual), unit=index.unit), pd.Timedelta(int(longest), unit=index.unit)


def _gaps(index: pd.Index) -> tuple[pd.Timedelta | None, np.ndarray]:
    if (steps := clock_steps(index)) is None:
        return None, np.empty(0, int)
    return steps[0], np.flatnonzero(np.diff(index.asi8) > steps[1] / pd.Timedelta(1, index.unit)) + 1
