"""Any History or DataFrame as the engines take it: float columns, a clock if it has one, and tag labels."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing, unknown
from causalnb.core.storage import Storable
from causalnb.historian.history import History

Tag = Hashable
Data: TypeAlias = History | pd.DataFrame


@dataclass
class TagBook(Storable):
    """The tags of a table, with their descriptions and units where known."""

    names: list[Tag]
    descriptions: dict[Tag, str] = field(default_factory=dict)
    units: dict[Tag, str] = field(default_factory=dict)

    def resolve(self, name: Tag) -> Tag:
        """The tag that has this code or description."""
        if name in self.names:
            return name
        described = [tag for tag in self.names if self.descriptions.get(tag) == name]
        if len(described) > 1:
            raise DataError(f"{name!r} describes {listing(described)}. Give the code of one.")
        if not described:
            raise unknown("tag", name, [*self.names, *self.descriptions.values()])
        return described[0]

    def label(self, tag: Tag) -> str:
        """For axes and lists: the code, then description and unit where known."""
        description, unit = self.descriptions.get(tag), self.units.get(tag)
        text = f"{tag} · {description}" if description and description != str(tag) else str(tag)
        return f"{text} ({unit})" if unit and f"({unit})" not in text and f"[{unit}]" not in text else text


@dataclass
class Table:
    """`frame` may share memory with the caller's data: read it, never write it."""

    frame: pd.DataFrame
    book: TagBook
    notes: list[str]

    @property
    def has_clock(self) -> bool:
        return isinstance(self.frame.index, pd.DatetimeIndex)

    def column(self, name: Tag) -> np.ndarray:
        """One tag's values, read-only, by code or description."""
        values = self.frame[self.book.resolve(name)].to_numpy().view()
        values.flags.writeable = False
        return values


def as_table(data: Data | Table, tags: Iterable[Tag] | None = None, *, in_time_order: bool = True) -> Table:
    """Keep the numeric columns, or those named, as float64 with NaN for whatever is not a number.

    A lone datetime column becomes the clock. With `in_time_order=False` every row stays where it is.
    """
    if isinstance(data, Table):
        if tags is None:
            return data
        kept = _named(data.book, tags)
        columns = {tag: data.frame[tag] for tag in kept}
        book = TagBook(kept, data.book.descriptions, data.book.units)
        return Table(pd.DataFrame(columns, copy=False), book, data.notes)

    frame, book = _frame_and_book(data)
    index, clock_column = _clock(frame)
    wanted = [tag for tag in book.names if tag != clock_column] if tags is None else _named(book, tags)
    notes: list[str] = []
    numbers = {tag: _numbers(frame[tag], notes) for tag in wanted}
    if words := [tag for tag, values in numbers.items() if values is None]:
        if tags is not None or len(words) == len(wanted):
            raise DataError(f"There are no numbers in {listing(words)}. Choose tags that hold measurements.")
        notes.append(f"Set aside because they hold no numbers: {listing(words)}.")
    columns = {tag: values for tag, values in numbers.items() if values is not None}
    frame = pd.DataFrame(columns, index=index, copy=False)
    if in_time_order and isinstance(index, pd.DatetimeIndex) and not index.is_monotonic_increasing:
        if index.hasnans:
            notes.append(f"Set aside {counted(int(index.isna().sum()), 'row')} without a time.")
        frame = frame[index.notna()].sort_index(kind="stable")
    if not len(frame):
        raise DataError("The table has no rows. Check the period that you selected.")
    book.names = list(columns)
    return Table(frame, book, [_span(frame), *notes])


def _frame_and_book(data: Data) -> tuple[pd.DataFrame, TagBook]:
    frame = data.data if isinstance(data, History) else data
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"Expected a History or a DataFrame, not a {type(data).__name__}. "
            "Read a file with read_historian, or wrap an array in pandas.DataFrame."
        )
    if not len(frame.columns):
        raise DataError("The table has no columns.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise DataError(f"Several columns are named {listing(repeated)}. Give each its own name.")
    if frame.columns.nlevels > 1:
        frame = frame.set_axis(frame.columns.to_flat_index(), axis=1)
    book = TagBook(frame.columns.tolist())
    if isinstance(data, History):
        book.descriptions, book.units = (
            {tag: text for tag, text in data.tags[column].items() if isinstance(text, str) and text}
            for column in ("description", "unit")
        )
    return frame, book


def _named(book: TagBook, tags: Iterable[Tag]) -> list[Tag]:
    return list(dict.fromkeys(book.resolve(tag) for tag in ([tags] if isinstance(tags, str) else tags)))


def _clock(frame: pd.DataFrame) -> tuple[pd.Index, Tag | None]:
    if isinstance(frame.index, pd.PeriodIndex):
        return frame.index.to_timestamp(), None
    times = [tag for tag, dtype in frame.dtypes.items() if pd.api.types.is_datetime64_any_dtype(dtype)]
    if len(times) == 1 and not isinstance(frame.index, pd.DatetimeIndex):
        return pd.DatetimeIndex(frame[times[0]]), times[0]
    return frame.index, None


def _numbers(column: pd.Series, notes: list[str]) -> np.ndarray | None:
    if column.dtype.kind in "mMc":
        return None
    if not pd.api.types.is_numeric_dtype(column):
        filled = int(column.notna().sum())
        column = pd.to_numeric(column.astype(object), errors="coerce")
        words = filled - int(column.notna().sum())
        if 2 * words >= filled:
            return None
        if words:
            notes.append(f"{column.name}: {counted(words, 'word')} among the numbers taken as missing.")
    values = column.to_numpy() if column.dtype == np.float64 else column.to_numpy(float, na_value=np.nan)
    if (infinite := np.isinf(values)).any():
        notes.append(f"{column.name}: {counted(int(infinite.sum()), 'infinite value')} taken as missing.")
        values = np.where(infinite, np.nan, values)
    return values


def _span(frame: pd.DataFrame) -> str:
    size = f"{counted(len(frame), 'row')} of {counted(frame.shape[1], 'tag')}"
    if not isinstance(frame.index, pd.DatetimeIndex) or pd.isna(frame.index[0]) or pd.isna(frame.index[-1]):
        return f"{size}, without a clock."
    return f"{size}, from {frame.index[0]:%Y-%m-%d %H:%M} to {frame.index[-1]:%Y-%m-%d %H:%M}."
