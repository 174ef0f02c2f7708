"""A table of cells, as every kind of file and server hands it to the reader."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

import pandas as pd
import pyarrow as pa

from causalnb.core.errors import DataError

SAMPLE_ROWS = 400
ANY_ZONE = pd.Timedelta(hours=26)
"""The most that two clocks can differ."""

Rows: TypeAlias = list[list[str]]
Cells: TypeAlias = dict[int, pa.Array]
"""Some rows of a table, by column number."""
Batch: TypeAlias = Callable[[], Cells]
"""Gives the cells when called, so that a worker thread does the parsing."""
Details: TypeAlias = dict[str, dict[str, str]]
"""The description and unit of each tag."""
Kind: TypeAlias = Literal["number", "time", "label", "text"]


class NoTable(DataError):
    """A file or sheet holds no measurements. Among others that do, it is passed over."""


@dataclass
class Plan:
    """What the reader needs. A source may use the kinds and the filters to go faster, or ignore them."""

    columns: dict[int, Kind]
    decimal: str = "."
    time_column: int | None = None
    time_count: tuple[float, int] | None = None
    """If that column holds numbers: the microseconds in one, and the time of zero."""
    start: pd.Timestamp | None = None
    end: pd.Timestamp | None = None
    looks_back: bool = False
    """Whether the last sample before `start` may be held into the period."""
    tag_column: int | None = None
    tags: list[str] | None = None
    tag_count: int = 0
    """About how many tags will be taken from a long table."""
    only_distinct: bool = False
    """Whether one of each set of equal rows will do."""


@dataclass
class RawTable:
    name: str
    header: Rows
    """The rows above the data."""
    sample: Rows
    """The first rows of data as text, all of one width."""
    batches: Callable[[Plan], Iterator[Batch]]
    stem: str = ""
    separator: str = ""
    notes: list[str] = field(default_factory=list)
    neighbours: Callable[[], Iterator["RawTable"]] = lambda: iter(())
    """The tables that lie beside this one, where a list of tag names may be."""
    known_tags: Details = field(default_factory=dict)
    """From a server that states its tags."""

    def column(self, place: int) -> list[str]:
        """The filled cells of one column of the sample."""
        return self._columns[place]

    @cached_property
    def _columns(self) -> Rows:
        return [list(filter(None, column)) for column in zip(*self.sample, strict=True)]


def as_text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return str(cell).strip()


def as_label(cell: Any) -> str:
    """A name or a code. After a space, quotes are left on a cell."""
    text = unicodedata.normalize("NFC", as_text(cell)).replace("\u00a0", " ")
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def as_array(cells: Sequence[Any]) -> pa.Array:
    """Python values as one Arrow column: typed if they agree, else text."""
    try:
        array = pa.array([None if cell == "" else cell for cell in cells])
        if not (
            pa.types.is_binary(array.type) or pa.types.is_nested(array.type) or _mixes_days(array, cells)
        ):
            return array
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        pass
    # An exponent keeps a true 1.234 from being taken for a thousand among text with decimal commas.
    texts = [f"{cell:.17e}" if isinstance(cell, float) and cell % 1 > 0 else as_text(cell) for cell in cells]
    return pa.array([text or None for text in texts], pa.string())


def _mixes_days(array: pa.Array, cells: Sequence[Any]) -> bool:
    """Arrow would cut times down to dates after a first cell at midnight, and read a number as a time."""
    return (
        pa.types.is_temporal(array.type) and len({type(cell) for cell in cells if cell not in ("", None)}) > 1
    )


def cells_of(rows: Sequence[Sequence[Any]], plan: Plan, *, is_projected: bool = False) -> Cells:
    """Projected rows hold only the plan's columns."""
    places = {place: n if is_projected else place for n, place in enumerate(plan.columns)}
    return {place: as_array([row[n] for row in rows]) for place, n in places.items()}


def sample_of(table: pa.Table | pa.RecordBatch) -> Rows:
    columns = [[as_text(cell) for cell in column[:SAMPLE_ROWS].to_pylist()] for column in table.columns]
    return [list(row) for row in zip(*columns, strict=True)]


def from_frame(frame: pd.DataFrame) -> RawTable:
    """A DataFrame, which may be long or hold words, read like a file."""
    if frame.index.name or frame.index.dtype.kind != "i":
        frame = frame.reset_index(allow_duplicates=True)
    if frame.empty:
        raise NoTable("The table is empty.")
    columns = [frame.iloc[:, place] for place in range(frame.shape[1])]
    arrays = [as_array(each.tolist()) if each.dtype == object else pa.array(each) for each in columns]
    table = pa.table(arrays, names=[str(name) for name in frame.columns])

    def batches(plan: Plan) -> Iterator[Batch]:
        for batch in table.to_batches(500_000):
            yield partial(dict, {place: batch.column(place) for place in plan.columns})

    return RawTable("the table", [table.column_names], sample_of(table), batches)
