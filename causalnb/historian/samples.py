"""From a table's cells to samples, one batch at a time, keeping only what was asked for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.core.errors import DataError, counted
from causalnb.core.tasks import run_tasks
from causalnb.historian.cells.numbers import as_strings, read_numbers
from causalnb.historian.cells.times import NO_TIME, SECOND, Stamps, read_times
from causalnb.historian.cells.words import STATUS, Words, is_empty, is_marked, marks_of
from causalnb.historian.layout.body import padded
from causalnb.historian.layout.columns import Layout
from causalnb.historian.layout.signals import Signal
from causalnb.historian.naming import long_name, plan_for, short_name
from causalnb.historian.raw import Batch, Cells, as_label, as_text
from causalnb.historian.request import Request
from causalnb.historian.window import Piece, narrowed

MOST_ROWS_WITHOUT_TIME = 0.2
LONGEST_FOOTER = 12
HEADERS_TO_CHECK = 100


@dataclass
class Samples:
    """What one batch, or a whole table, yielded."""

    pieces: list[Piece] = field(default_factory=list)
    words: Words = field(default_factory=Words)
    marks: Counter[tuple[str, int]] = field(default_factory=Counter)
    """How often each tag held each word."""
    details: dict[str, dict[str, str]] = field(default_factory=dict)
    """Description and unit by tag. A long table also lists the tags that were not asked for."""
    rows: int = 0
    timeless: int = 0
    timeless_example: str = ""
    not_tags: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Samples") -> None:
        self.pieces += other.pieces
        self.words |= other.words
        self.marks.update(other.marks)
        self.details |= {tag: each for tag, each in other.details.items() if tag not in self.details}
        self.rows += other.rows
        self.timeless += other.timeless
        self.timeless_example = self.timeless_example or other.timeless_example
        self.not_tags.update(other.not_tags)


def read_samples(layout: Layout, request: Request) -> Samples:
    batches = layout.table.batches(plan_for(layout, request))
    samples = Samples(details=layout.stated_tags())
    try:
        for part in run_tasks(partial(_read_batch, layout, request), batches, f"Reading {layout.table.name}"):
            samples.add(part)
    finally:
        batches.close()  # type: ignore[attr-defined]
    if samples.timeless > max(LONGEST_FOOTER, MOST_ROWS_WITHOUT_TIME * samples.rows):
        raise DataError(
            f"{counted(samples.timeless, 'row')} have values but no time that can be read, such as "
            f"{samples.timeless_example!r}. Export it with times like 2024-03-31 08:00:00 in every row."
        )
    return samples


def _read_batch(layout: Layout, request: Request, batch: Batch) -> Samples:
    cells = batch()
    samples = Samples(rows=len(next(iter(cells.values()))))
    if not samples.rows:
        return samples
    for number, clock in enumerate(layout.clocks or [None]):
        signals = [signal for signal in layout.all_signals if signal.clock == number]
        if not signals:
            continue
        values = {signal.name: _values(signal, cells, layout, request, samples.words) for signal in signals}
        piece = Piece(clock.read(cells) if clock else Stamps(np.zeros(samples.rows, np.int64)), values)
        timed = piece.stamps.wall != NO_TIME
        if layout.tag_column is not None:
            pieces = list(_by_tag(piece, timed, cells, layout, request, samples))
        else:
            pieces = [piece if timed.all() else piece[timed]]
        if clock and not timed.all():
            if layout.tag_column is None:
                _refuse_new_header(piece, signals, layout, samples.words)
            _count_timeless(piece[~timed], cells[clock.column].filter(~timed), samples)
        for each in pieces:
            kept, counted_piece = narrowed(each, request) if clock else ([each], each)
            samples.pieces += kept
            _count_words(counted_piece, samples)
    return samples


def _values(signal: Signal, cells: Cells, layout: Layout, request: Request, words: Words) -> np.ndarray:
    if signal.is_time_of_day:
        micros = read_times(cells[signal.columns[0]], dated=False).wall
        return np.where(micros == NO_TIME, np.nan, micros / SECOND)
    columns = [cells[place] for place in signal.columns]
    if signal.suffix:
        columns = [pc.replace_substring(as_strings(column), signal.suffix, "") for column in columns]
    values, *others = (read_numbers(column, words, layout.decimal) for column in columns)
    for other in others:
        values = np.where(is_empty(values), other, values)
    for code in request.missing:
        values = np.where(values == code, words.nan_for(f"missing code {code:g}"), values)
    if signal.quality is not None:
        codes, grades = _labels(cells[signal.quality])
        nans = np.array(
            [0.0 if layout.is_good(grade) else words.nan_for(f"quality {grade[:40]}") for grade in grades]
        )
        if np.isnan(nans).any():
            values = np.where(np.isnan(nans)[codes], nans[codes], values)
    return values


def _labels(column: pa.Array) -> tuple[np.ndarray, list[str]]:
    """A column of few different cells: each row's place in the list of them."""
    if not pa.types.is_dictionary(column.type):
        column = (as_strings(column) if pa.types.is_null(column.type) else column).dictionary_encode()
    labels = [as_label(label) for label in column.dictionary.to_pylist()]
    if column.null_count:
        return column.indices.cast(pa.int32()).fill_null(len(labels)).to_numpy(), [*labels, ""]
    return column.indices.to_numpy(), labels


def _by_tag(
    piece: Piece, timed: np.ndarray, cells: Cells, layout: Layout, request: Request, samples: Samples
) -> Iterator[Piece]:
    """One piece for each tag of a long table that was asked for."""
    codes, labels = _labels(cells[layout.tag_column or 0])
    keys = [layout.key_for(label) for label in labels]
    if len(set(keys)) < len(keys):  # the same tag with and without padding
        places = {key: place for place, key in enumerate(keys)}
        codes = np.array([places[key] for key in keys])[codes]
    order = np.argsort(codes.astype(np.uint16) if len(keys) < 1 << 16 else codes, kind="stable")
    order = order if timed.all() else order[timed[order]]
    ends = np.cumsum(np.bincount(codes[timed], minlength=len(keys)))
    for key, rows in zip(keys, np.split(order, ends[:-1]), strict=True):
        if not len(rows):
            continue
        if not layout.is_tag(key):
            samples.not_tags[key or "no name"] += len(rows)
            continue
        details = {
            name: as_text(cells[place][rows[0]].as_py()) for name, place in layout.detail_columns.items()
        }
        details |= layout.table.known_tags.get(key, {})
        wanted = {}
        for signal in layout.signals:
            tag = long_name(key, signal.name)
            samples.details[tag] = {"description": short_name(tag), "unit": signal.unit} | {
                n: d for n, d in details.items() if d
            }
            if request.tags is None or not {tag, signal.name, samples.details[tag]["description"]}.isdisjoint(
                request.tags
            ):
                wanted[tag] = piece.values[signal.name][rows]
        if wanted:
            yield Piece(piece.stamps[rows], wanted, is_long=True)


def _refuse_new_header(piece: Piece, signals: list[Signal], layout: Layout, words: Words) -> None:
    """Exports that were pasted end to end may not have the same columns."""
    timed = piece.stamps.wall != NO_TIME
    headers = [
        [cell.casefold()[:80] for cell in row]
        for row in padded(layout.table.header, len(layout.table.sample[0]))
    ]
    for row in np.flatnonzero(~timed[: np.flatnonzero(timed).max(initial=0)])[:HEADERS_TO_CHECK]:
        values = np.array([piece.values[signal.name][row] for signal in signals])
        cells = [words.get(mark, "") for mark in marks_of(values).tolist()]
        if not np.isnan(values).all() or not all(cells) or any(map(STATUS.search, cells)):
            continue
        for signal, cell in zip(signals, cells, strict=True):
            if headers and not any(cell.casefold() == header[signal.columns[0]] for header in headers):
                raise DataError(
                    f"Further down, the column of {signal.name} is headed {cell!r}. "
                    "Save each table as a file of its own, and read their folder."
                )


def _count_timeless(piece: Piece, written: pa.Array, samples: Samples) -> None:
    """Only rows that hold a number count: empty rows and repeated headers lose nothing."""
    has_number = np.any([~np.isnan(values) for values in piece.values.values()], axis=0)
    if has_number.any():
        samples.timeless += int(has_number.sum())
        samples.timeless_example = as_text(written[int(has_number.argmax())].as_py())[:60]


def _count_words(piece: Piece, samples: Samples) -> None:
    for tag, values in piece.values.items():
        if len(marked := values[is_marked(values)]):
            marks, counts = np.unique(marks_of(marked), return_counts=True)
            samples.marks.update(
                {(tag, mark): count for mark, count in zip(marks.tolist(), counts.tolist(), strict=True)}
            )
