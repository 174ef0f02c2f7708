"""Where the data begins, below titles, preambles and header rows."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice, pairwise

from causalnb.core.errors import DataError
from causalnb.historian.cells.numbers import is_number
from causalnb.historian.cells.time_forms import form_of
from causalnb.historian.cells.words import STATES, STATUS
from causalnb.historian.layout.headings import is_time_heading
from causalnb.historian.raw import NoTable, Rows

PLAIN_NUMBER = re.compile(r"-?\d+[.,]?\d*")
ROWS_TO_JUDGE = 40
CELLS_TO_JUDGE = 4000
HEAD_ROWS = 5000
"""The data must begin within this many rows."""


def kind_of(cell: str) -> str:
    if not cell:
        return "empty"
    if PLAIN_NUMBER.fullmatch(cell):
        return "number"
    return "time" if form_of(cell) else "number" if is_number(cell) else "word"


def padded(rows: Rows, width: int) -> Rows:
    return [row[:width] + [""] * (width - len(row)) for row in rows]


def first_data_row(rows: Rows, later: Rows) -> int:
    """The last rows, or `later` ones, show what data looks like. It begins where rows start to look so."""
    filled = [row for row in (*rows, *later) if any(row)]
    if not filled:
        raise NoTable("It is empty. Export it again.")
    width = max(len(row) for row in filled)
    _refuse_sideways(filled)
    with_values = (
        row for row in reversed(filled) if any(kind_of(cell) in ("time", "number") for cell in row)
    )
    tail = padded(list(islice(with_values, min(ROWS_TO_JUDGE, 5 + CELLS_TO_JUDGE // width))), width)
    kinds = [Counter(kind_of(cell) for cell in column) for column in zip(*tail, strict=True)]
    times = [place for place, seen in enumerate(kinds) if 3 * seen["time"] > len(tail)]
    numbers = [place for place, seen in enumerate(kinds) if 3 * seen["number"] > len(tail)]
    if not times and not numbers:
        raise NoTable("It has no rows of numbers. Check that the export's period holds data.")

    def kinds_in(row: list[str], places: list[int]) -> list[str]:
        return [kind_of(row[place]) if place < len(row) else "empty" for place in places]

    def is_data(row: list[str]) -> bool:
        if times:
            return "time" in kinds_in(row, times)
        cells = [row[place] for place in numbers if place < len(row) and row[place]]
        values = [is_number(cell) or cell.casefold() in STATES or STATUS.search(cell) for cell in cells]
        return any(map(is_number, cells)) and all(values) and not _numbers_the_columns(row)

    def is_typical(row: list[str]) -> bool:
        return is_data(row) and 2 * kinds_in(row, numbers).count("number") > len(numbers)

    candidates = (
        next((n for n, row in enumerate(rows) if test(row)), None) for test in (is_typical, is_data)
    )
    first = next((n for n in candidates if n is not None), None)
    if first is None or (len(tail) < 3 and _has_heading_below(rows[first:], is_data)):
        raise NoTable("It has no rows of numbers. Check that the export's period holds data.")
    headed = [
        n for n, row in enumerate(rows[: first + 4]) if is_heading_row(row) and any(map(is_time_heading, row))
    ]
    if headed and headed[0] > first and any(map(is_data, rows[headed[0] :])):
        first = next(
            n for n in range(headed[0], len(rows)) if is_data(rows[n])
        )  # that was a line of the preamble
    # Sparse or faulty rows may stand above the first typical one, but never above the heading.
    for above in range(first - 1, -1, -1):
        row = rows[above]
        has_heading = any(map(is_time_heading, row)) or any(map(is_heading_row, rows[:above][-1:]))
        if is_data(row) or (has_heading and _is_faulty_data(row, numbers)):
            first = above
        elif any(row):
            break
    return first


def _has_heading_below(rows: Rows, is_data: Callable[[list[str]], bool]) -> bool:
    """Whether what looked like data is only the preamble of a table without rows."""
    return sum(map(is_data, rows)) == 1 and any(is_time_heading(row[0]) for row in rows[1:] if row)


def is_heading_row(row: list[str]) -> bool:
    return any(row) and all(kind_of(cell) in ("word", "empty") for cell in row)


def _is_faulty_data(row: list[str], numbers: list[int]) -> bool:
    if any(map(is_time_heading, row)) or not row or not row[0]:
        return False
    return len(numbers) > 1 and 2 * sum(is_number(row[n]) for n in numbers if n < len(row)) >= len(numbers)


def _numbers_the_columns(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(cells) > 2 and cells == [str(n) for n in range(len(cells))]


def _refuse_sideways(rows: Rows) -> None:
    for row, below in pairwise(rows[:10]):
        if len(row) > 4 and all(map(form_of, row[2:12])) and not any(map(form_of, below[2:12])):
            raise DataError("Its times run along a row. Transpose it, so that each row is one time.")
