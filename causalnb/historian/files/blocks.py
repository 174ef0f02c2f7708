"""The body of a text file, cut into blocks of whole rows that threads parse side by side."""

import codecs
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from causalnb.core.errors import DataError
from causalnb.historian.cells.time_forms import shape_of
from causalnb.historian.raw import Cells, Plan

BLOCK_BYTES = 2 << 20
BLOCK_BYTES_PER_TAG = 32 << 10
"""Each tag costs a little in each block, so many tags get larger blocks."""
LARGEST_BLOCK = 16 << 20
TYPES = {"number": pa.float64(), "time": pa.timestamp("us"), "label": pa.dictionary(pa.int32(), pa.string())}
SHORT_ROWS = "Some rows end early; their last columns are empty."


@dataclass
class Dialect:
    separator: str
    width: int
    has_short_rows: bool


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name == "utf-8"


def spaces_to_tabs(text: bytes) -> bytes:
    split = re.compile(rb'"[^"]*"|\S+').findall if b'"' in text else bytes.split
    text = b"\n".join([b"\t".join(split(line)) for line in text.splitlines()])
    return re.sub(rb"(?<=\d)\t(?=[AP]M\b)", b" ", text) if b"M" in text else text


def blocks_of(
    stream: IO[bytes], encoding: str, skip: int, dialect: Dialect, tags: int
) -> Iterator[memoryview]:
    """UTF-8 blocks that end with a row, from byte `skip` of the UTF-8 text on."""
    size = min(max(BLOCK_BYTES, tags * BLOCK_BYTES_PER_TAG), LARGEST_BLOCK)
    decoder = None if is_utf8(encoding) else codecs.getincrementaldecoder(encoding)()
    rest, last_rows = b"", b""
    while more := stream.read(size):
        is_last = len(more) < size
        more = decoder.decode(more, is_last).encode() if decoder else more
        block, skip = rest + more[skip:], max(0, skip - len(more))
        if is_last:  # the end is checked before it is parsed
            rest = block
            continue
        end = _last_row_end(block)
        if len(block) - end > LARGEST_BLOCK:
            raise DataError(f"A line is longer than {LARGEST_BLOCK >> 20} MB, so it is not a table.")
        rest, last_rows = block[end:], block[max(0, end - 50_000) : end]
        if end:
            yield memoryview(block)[:end]
    rest = rest.removesuffix(b"\x1a")
    _refuse_cut_off(last_rows + rest[-50_000 - dialect.width * 30 :], dialect)
    if rest.strip():
        yield memoryview(rest + b"\n")


def _last_row_end(block: bytes) -> int:
    """After the last line end that is outside quotes, if one is near."""
    last = end = block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    for _ in range(50):
        if quotes % 2 == 0:
            return end
        earlier = block.rfind(b"\n", 0, max(0, end - 1)) + 1
        quotes, end = quotes - block.count(b'"', earlier, end), earlier
    return last


def _refuse_cut_off(tail: bytes, dialect: Dialect) -> None:
    """A last row that has no line end, and fewer cells than the rows above it."""
    if tail.endswith(b"\0"):
        raise DataError("It is cut off: it ends in empty bytes. Copy or export it again.")
    if tail.endswith((b"\n", b"\r")) or dialect.has_short_rows:
        return
    lines = (spaces_to_tabs(tail) if dialect.separator == " " else tail).decode(errors="ignore").splitlines()
    *above, last = [_cells(line, dialect) for line in lines[-30:]] or [[]]
    above = [row for row in above[-20:] if row]
    if last and above and _is_like(last, above):
        usual = min(len(row) for row in above[len(above) // 2 :])
        if len(last) < usual or lines[-1].count('"') % 2 > lines[-2].count('"') % 2:
            raise DataError(
                f"It is cut off in its last line, {lines[-1][:80]!r}. Export it again, or delete that line."
            )


def _is_like(row: list[str], others: list[list[str]]) -> bool:
    """Whether a row starts as rows of data do, unlike a footer."""
    start = re.sub("0+", "0", shape_of(row[0].strip()))
    return bool(start) and any(
        re.sub("0+", "0", shape_of(other[0].strip())).startswith(start) for other in others
    )


def _cells(line: str, dialect: Dialect) -> list[str]:
    return next(csv.reader([line], delimiter=dialect.separator.replace(" ", "\t"), skipinitialspace=True), [])


def parse_block(block: memoryview, dialect: Dialect, plan: Plan, notes: list[str]) -> Cells:
    """Typed columns where Arrow can read every cell, and text where it cannot."""
    if dialect.separator == " ":
        block = memoryview(spaces_to_tabs(block.tobytes()))
    try:
        return _parse(block, dialect, plan, TYPES)
    except pa.ArrowInvalid:
        pass
    str(block, "utf-8")  # a wrong encoding is reported as that
    ragged: set[str] = set()
    cells = _parse(block, dialect, plan, {"label": TYPES["label"]}, ragged)
    return _parse(_mended(block, ragged, dialect, notes), dialect, plan, {}) if ragged else cells


def _parse(
    block: memoryview,
    dialect: Dialect,
    plan: Plan,
    types: dict[str, pa.DataType],
    ragged: set[str] | None = None,
) -> Cells:
    def collect(row: arrow_csv.InvalidRow) -> str:
        if ragged is not None:
            ragged.add(row.text)
        return "skip"

    table = arrow_csv.read_csv(
        pa.py_buffer(block),
        arrow_csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=[str(n) for n in range(dialect.width)]
        ),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator.replace(" ", "\t"),
            invalid_row_handler=None if ragged is None else collect,
        ),
        arrow_csv.ConvertOptions(
            column_types={str(place): types.get(kind, pa.string()) for place, kind in plan.columns.items()},
            include_columns=[str(place) for place in plan.columns],
            null_values=[""],
            decimal_point=plan.decimal,
        ),
    )
    columns = [each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns]
    return dict(zip(plan.columns, columns, strict=True))


def _mended(block: memoryview, ragged: set[str], dialect: Dialect, notes: list[str]) -> memoryview:
    """The block with short rows filled up and empty cells taken off long ones."""
    lines = re.split(r"\r\n|\n|\r", str(block, "utf-8"))
    if broken := ragged - set(lines):
        raise DataError(
            f"A quote is never closed in the line {min(broken).splitlines()[0][:80]!r}. Remove it."
        )
    sound = [_cells(line, dialect) for line in lines[:200] if line and line not in ragged][:20]
    for place, line in enumerate(lines):
        if line not in ragged:
            continue
        cells = _cells(line, dialect)
        is_data = not sound or _is_like(cells or [""], sound)
        is_shifted = any(cell.strip() for cell in cells[dialect.width :]) or (
            dialect.separator == " " and sound
        )
        if is_data and is_shifted:
            raise DataError(
                f"The line {line[:80]!r} has {len(cells)} cells, where the others have {dialect.width}. "
                "Correct it, or export again with a separator that no value holds."
            )
        if len(cells) == 1:  # a lone cell is a footer, even if it is a time
            cells = []
        elif is_data and len(cells) < dialect.width and SHORT_ROWS not in notes:
            notes.append(SHORT_ROWS)
        cells = (cells + [""] * dialect.width)[: dialect.width]
        lines[place] = dialect.separator.replace(" ", "\t").join(
            '"' + cell.replace('"', '""') + '"' for cell in cells
        )
    return memoryview("\n".join(lines).encode())
