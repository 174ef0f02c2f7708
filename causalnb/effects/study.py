"""What a timeline is computed from, and its cutting into windows and independent tasks."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number
from causalnb.core.storage import Storable
from causalnb.core.tasks import run_tasks
from causalnb.effects import window as w
from causalnb.effects.lengths import Length, lengths, spoken
from causalnb.effects.links import Link
from causalnb.effects.moves import Habit, by_kind, link_rows
from causalnb.historian import usable
from causalnb.historian.runs import runs_of
from causalnb.historian.table import Tag, TagBook

VALUES_PER_TASK = 4e7
"""Under a tenth of a second's work, and some 25 MB."""
FEWEST_ROWS = 40
THIN = 0.25
"""A window with less than this share of the usual running rows is a gap."""
MOST_ESTIMATES = 20_000_000


class Slice(NamedTuple):
    """One task: a link, the rows that some of its windows need, and those windows' (start, stop)."""

    link: Link
    columns: dict[Tag, np.ndarray]
    habits: dict[Tag, Habit]
    usable: np.ndarray
    bounds: np.ndarray

    def rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The link's table, each row's kind, and each window's (start, stop) among those rows."""
        table, kinds, places = link_rows(self.link, self.columns, self.habits, self.usable)
        return table, kinds, np.searchsorted(places, self.bounds)


@dataclass(kw_only=True, eq=False, repr=False)
class Study(Storable):
    """Without a clock, times are row positions and lengths are counts of rows."""

    frame: pd.DataFrame
    book: TagBook
    reason: np.ndarray
    """Per row, as in `UsableRows`."""
    after_gap: np.ndarray
    period: pd.Timedelta | None
    links: list[Link]
    habits: dict[Tag, Habit]
    window: Length
    step: Length
    duty: float
    """The share of the time in which the machine ran and was recorded."""
    running: str | bool | None
    """The running condition. False stands for a mask or a function, which new rows must bring again."""
    row_notes: list[str]
    notes: list[str]
    """On the links and tags. New rows leave these as they are."""

    @property
    def times(self) -> pd.Index:
        return self.frame.index if self.period is not None else pd.RangeIndex(len(self.frame))

    @property
    def overlap(self) -> int:
        """How many windows on, a window no longer shares rows with this one."""
        return int(np.ceil(self.window / self.step))

    def slope_unit(self, link: Link) -> float:
        """The slope at which the cause's usual move makes the effect's."""
        return self.habits[link.effect].usual_move / self.habits[link.cause].usual_move

    def with_lengths(self, window: Any, step: Any) -> "Study":
        chosen = self.window if window is None else window, self.step if step is None else step
        window, step = lengths(*chosen, self.period)
        return replace(self, window=window, step=step)

    def other_lengths(self) -> tuple[list[Length], list[Length]]:
        """Windows and steps worth offering, around the present ones."""
        row, span = self.period or 1, self.times[-1] - self.times[0]
        windows = {self.window // part for part in (4, 2)} | {self.window * times for times in (2, 3, 7)}
        steps = {self.step // part for part in (4, 2)} | {self.step * times for times in (3, 6, 24)}
        windows = {window for window in windows if FEWEST_ROWS * row <= window <= span}
        return sorted({self.window, *windows}), sorted({self.step, *(step for step in steps if step >= row)})

    def time_of(self, time: Any) -> Any:
        """A time as the user gave it, on the data's clock."""
        if self.period is None:
            check_number("Without a clock, a time", time, -np.inf, np.inf)
            return time
        try:
            stamp = pd.NaT if isinstance(time, Real) else pd.Timestamp(time)
        except (TypeError, ValueError):
            stamp = pd.NaT
        if pd.isna(stamp):
            raise DataError(f'{time!r} is not a time. Write it like "2023-07-02 14:00".')
        if stamp.tz is not None and self.times.tz is not None:
            return stamp.tz_convert(self.times.tz)
        return stamp.tz_localize(self.times.tz, ambiguous=True, nonexistent="shift_forward")

    def stops(self) -> np.ndarray:
        """(first, last) rows of each period in which the machine was stopped."""
        return runs_of(self.reason == usable.STOPPED) - [0, 1]

    def window_ends(self, after: Any = None) -> pd.Index:
        """Ends on the round multiples of the step, for every window that lies within the data."""
        first, last = self.times[0], self.times[-1]
        if after is not None:
            start = after + self.step
        elif self.period is None:
            start = self.window - 1
        else:
            midnight = first - (first.tz_localize(None) - first.tz_localize(None).normalize())
            start = midnight - (midnight - first - self.window) // self.step * self.step
            start = min(start, max(last, first + self.window - self.period))
        if after is None and start > last:
            raise DataError(
                f"The data span {spoken(last - first + (self.period or 1))}, which is less than one window "
                f"of {spoken(self.window)}. Give more data or a shorter window."
            )
        if (count := (last - start) // self.step + 1) * len(self.links) > MOST_ESTIMATES:
            raise DataError(
                f"{count:,} windows for {len(self.links)} edges are over the limit of {MOST_ESTIMATES:,} "
                "estimates. Take a longer step or a shorter period."
            )
        if self.period is None:
            return pd.Index(np.arange(start, last + 1, self.step), name="window end")
        steps = pd.to_timedelta(np.arange(count) * self.step.value)  # type: ignore[union-attr]
        return pd.DatetimeIndex(start + steps, name="window end").as_unit(self.times.unit)

    def bounds(self, ends: pd.Index) -> np.ndarray:
        """Each window's (start, stop) rows. It holds its end and not its start."""
        return np.column_stack([self.rows_at(ends - self.window), self.rows_at(ends)])

    def rows_at(self, times: Any) -> np.ndarray:
        """How many rows there are up to each time."""
        if self.period is None:
            return np.clip(np.asarray(times) + 1, 0, len(self.frame))
        return np.searchsorted(
            self.times.asi8, pd.DatetimeIndex(times).as_unit(self.times.unit).asi8, "right"
        )

    def slice(self, link: Link, bounds: np.ndarray) -> Slice:
        start, stop = max(bounds[0, 0] - link.reach, 0), bounds[-1, 1]
        tags = {tag for tag, _, _ in link.terms}
        columns = {tag: self.frame[tag].to_numpy()[start:stop] for tag in tags}
        habits = {tag: self.habits[tag] for tag in tags}
        return Slice(link, columns, habits, self.usable(start, stop), bounds - start)

    def usable(self, start: int, stop: int) -> np.ndarray:
        """The row after a gap is given up, so that no move spans the gap."""
        mask = self.reason[start:stop] == usable.USABLE
        mask[self.after_gap[slice(*np.searchsorted(self.after_gap, [start, stop]))] - start] = False
        return mask

    def estimate(self, ends: pd.Index, client: Any = None) -> np.ndarray:
        """Figures by link and window, in the order that `window` names them."""
        if not len(ends):
            return np.empty((len(self.links), 0, w.STATUS + 1))
        bounds = self.bounds(ends)
        rows = max((bounds[:, 1] - bounds[:, 0]).max() * max(1, 8 * self.step / self.window), 3000)
        blocks = []
        for link in self.links:
            size = max(1, int(VALUES_PER_TASK / (rows * len(link.terms) * max(1, len(link.terms) / 12))))
            blocks += [(link, bounds[first : first + size]) for first in range(0, len(bounds), size)]
        tasks = (self.slice(*block) for block in blocks)
        parts = run_tasks(_estimate_slice, tasks, "Matching windows", total=len(blocks), client=client)
        figures = np.concatenate(parts).reshape(len(self.links), len(ends), -1)
        figures[..., w.SLOPE : w.SLOPE_ERROR + 1] *= np.reshape(
            [*map(self.slope_unit, self.links)], (-1, 1, 1)
        )
        self._explain_gaps(figures, bounds)
        return figures

    def _explain_gaps(self, figures: np.ndarray, bounds: np.ndarray) -> None:
        """Drop thin windows, and blame a gap on what took away most of its rows, if anything did."""
        reason, bounds = self.reason[bounds[0, 0] : bounds[-1, 1]], bounds - bounds[0, 0]
        stopped, frozen, empty = (
            np.diff(np.searchsorted(np.flatnonzero(reason == code), bounds))[:, 0]
            for code in (usable.STOPPED, usable.FROZEN, usable.NO_DATA)
        )
        expected, present = self.window / (self.period or 1), np.diff(bounds)[:, 0] - stopped - frozen - empty
        lost = np.array([stopped, frozen, expected - stopped - frozen - present])
        for_all = np.array([w.STOPPED, w.FROZEN, w.NO_DATA])[lost.argmax(axis=0)]
        status, complete = figures[..., w.STATUS], figures[..., w.TREATED] + figures[..., w.CONTROLS]
        is_gap = (status > w.PINNED) | (present < THIN * self.duty * expected)
        is_short = present < min(max(self.duty * expected, 4 * FEWEST_ROWS), expected) / 2
        reasons = np.select([is_short, complete < present / 2], [for_all, w.MISSING], status)
        figures[is_gap, : w.MATCHED] = figures[is_gap, w.IMBALANCE] = np.nan
        figures[is_gap, w.STATUS] = reasons[is_gap]


def _estimate_slice(task: Slice) -> np.ndarray:
    table, kinds, bounds = task.rows()
    return w.estimate_windows(by_kind(table, kinds), bounds)
