"""The rows and tags that a network is built from."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing
from causalnb.historian.table import Data, Table, Tag, TagBook, as_table
from causalnb.historian.usable import Running, usable_rows
from causalnb.network.similarity import FEWEST_ROWS

MOST_TAGS = 1000


def running_table(data: Data | Table, tags: Iterable[Tag] | None, running: Running) -> Table:
    """The chosen tags, in the rows in which the machine ran. `running` may name a tag that is not chosen."""
    whole = as_table(data)
    table = as_table(whole, tags)
    check_width(table)
    usable = usable_rows(table if running is None else whole, running)
    frame = table.frame if usable.mask.all() else table.frame[usable.mask]
    if len(frame) < FEWEST_ROWS:
        raise DataError(f"A network needs at least {FEWEST_ROWS} usable rows. {usable!r}")
    return Table(frame, table.book, [*table.notes, *usable.notes])


def check_width(table: Table) -> None:
    if len(table.book.names) > MOST_TAGS:
        raise DataError(
            f"The table has {counted(len(table.book.names), 'tag')}, and the limit is {MOST_TAGS:,}. "
            "Choose those of one unit with tags=."
        )


def shared_frames(tables: dict[str, Table]) -> tuple[list[pd.DataFrame], TagBook, list[str]]:
    """Copies of the tables, on the tags that have values in all of them and move in at least one."""
    first, *_ = tables.values()
    notes = [f"{role}: {note}" if role else note for role, table in tables.items() for note in table.notes]
    ranges = [_ranges(table) for table in tables.values()]
    every_tag = dict.fromkeys(tag for each in ranges for tag in each)
    absent = [tag for tag in every_tag if any(math.isnan(each.get(tag, math.nan)) for each in ranges)]
    constant = [tag for tag in every_tag if all(each.get(tag) == 0 for each in ranges)]
    kept = [tag for tag in every_tag if tag not in absent and tag not in constant]
    if absent:
        where = " in one of the tables" if len(tables) > 1 else ""
        notes.append(f"Set aside because they have no values{where}: {listing(absent)}.")
    if constant:
        notes.append(f"Set aside because they are constant: {listing(constant)}.")
    if len(kept) < 2:
        raise DataError(f"A network needs at least two tags that move. {' '.join(notes)}")
    book = TagBook(kept, first.book.descriptions, first.book.units)
    return [copy_of(table, kept) for table in tables.values()], book, notes


def copy_of(table: Table, tags: list[Tag], rows: np.ndarray | slice = slice(None)) -> pd.DataFrame:
    """These tags in one block of memory, which `to_numpy` then gives without another copy."""
    places = [table.book.names.index(tag) for tag in tags]
    values = table.frame.to_numpy().T[places][:, rows].T
    return pd.DataFrame(values, table.frame.index[rows], table.frame.columns[places], copy=False)


def _ranges(table: Table) -> dict[Tag, float]:
    values = table.frame.to_numpy()
    return dict(
        zip(table.book.names, (np.fmax.reduce(values) - np.fmin.reduce(values)).tolist(), strict=True)
    )


def rows_between(index: pd.Index, start: object, end: object) -> np.ndarray:
    """The rows from `start` to `end`, both included, in the index's own terms."""
    inside = np.ones(len(index), bool)
    try:
        if isinstance(index, pd.DatetimeIndex):
            start, end = _time(start, index, "start_time"), _time(end, index, "end_time")
        if start is not None:
            inside &= index >= start
        if end is not None:
            inside &= index <= end
    except (TypeError, ValueError) as error:
        raise DataError(
            f"Give start and end as the table labels its rows, such as {index[0]}: {error}"
        ) from error
    if not inside.any():
        raise DataError(
            f"No row lies from {start} to {end}. The rows run from {index.min()} to {index.max()}."
        )
    return inside


def time_text(time: object) -> str:
    """A row's label for a sentence: decimal hours lose their long tail."""
    return str(round(time, 4) if isinstance(time, float) else time)


def _time(value: object, index: pd.DatetimeIndex, side: str) -> pd.Timestamp | None:
    if value is None:
        return None
    if isinstance(value, int | float | np.number):
        raise TypeError(f"{value} is not a time")
    time = pd.Timestamp(value)
    if time.tz is None and isinstance(value, str):  # as in pandas, "2024-03-01" stands for the whole day
        time = getattr(pd.Period(value), side).floor("us")
    return time.tz_localize(index.tz) if time.tz is None else time
