"""Delimited text: its head is read in Python, its body in blocks by Arrow."""

import csv
import io
import locale
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import IO

import charset_normalizer

from causalnb.core.errors import DataError
from causalnb.historian.files.blocks import Dialect, blocks_of, is_utf8, parse_block, spaces_to_tabs
from causalnb.historian.layout.body import HEAD_ROWS, first_data_row, kind_of, padded
from causalnb.historian.raw import SAMPLE_ROWS, Batch, NoTable, Plan, RawTable, Rows

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

HEAD_BYTES = 1 << 20
# Among all encodings, a few names above many digits are too little to go on. Full GBK would read a Western
# "°C" as one Chinese character, so it comes in only as a Chinese computer's own code page.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb2312", "cp1252", locale.getencoding()]
SEPARATORS = "\t;,| "


def open_text(name: str, opener: Opener, encoding: str | None) -> RawTable:
    with opener() as stream:
        head = stream.read(HEAD_BYTES + 1)
    is_whole = len(head) <= HEAD_BYTES
    if not is_whole:
        head = head[
            : next((n for n in range(HEAD_BYTES, 0, -2) if head[n] < ord("0")), 0)
        ]  # between characters
    encoding = encoding or _encoding_of(head)
    text = head.decode(encoding)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text[:4096].rstrip("\0"))) > 4 or text.startswith("\0"):
        raise DataError("It is binary, not text. Export it as CSV, xlsx or Parquet.")
    if re.match(r"\W*(<[!?a-zA-Z][^>]*>\s*<|[\[{]\s*[\"{\[])", text):
        raise NoTable("It holds HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
    lines = io.StringIO(text, newline="").readlines()
    lines = lines[:HEAD_ROWS] if is_whole else lines[:-1][:HEAD_ROWS]
    if not lines and not is_whole:
        raise DataError(f"Its first line is longer than {HEAD_BYTES >> 20} MB, so it is not a table.")
    # Most data begins at once. Only a long preamble needs the whole head.
    try:
        separator, rows, starts, first = _split_head(lines[: SAMPLE_ROWS + 50])
    except NoTable:
        separator, rows, starts, first = _split_head(lines)
    sample = [row for row in rows[first:] if any(row)][:SAMPLE_ROWS]
    usual = Counter(len(row) for row in sample).most_common(1)[0][0]
    named = max(
        (len(row) for row in rows[max(0, first - 4) : first] if len(row) <= max(map(len, sample))), default=0
    )
    width = usual if separator == " " else max(usual, named, len(rows[first - 1]) if first else 0)
    dialect = Dialect(separator, width, has_short_rows=sum(len(row) < usual for row in sample) > 1)
    skip = len("".join(lines[: starts[first]]).encode())
    notes = [] if is_utf8(encoding) else [f"The text was read as {encoding}; encoding changes it."]

    def batches(plan: Plan) -> Iterator[Batch]:
        with opener() as stream:
            for block in blocks_of(stream, encoding, skip, dialect, len(plan.columns)):
                yield partial(parse_block, block, dialect, plan, notes)

    header = rows[:first]
    if separator == " ":
        header = [_spaced_heading(line, width) for line in lines[: starts[first]]]
    return RawTable(name, header, padded(sample, width), batches, separator=separator, notes=notes)


def _encoding_of(head: bytes) -> str:
    match = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise DataError(
            'It is binary, or text in a rare encoding. If it is text, pass one like encoding="gbk".'
        )
    return match.encoding


def _split_head(lines: list[str]) -> tuple[str, Rows, list[int], int]:
    lines = [line.lstrip("\ufeff") for line in lines]
    separator = _separator([line for line in lines if line.strip()][-40:])
    rows, starts = _rows(lines, separator)
    return separator, rows, starts, first_data_row(rows)


def _rows(lines: list[str], separator: str) -> tuple[Rows, list[int]]:
    """The cells of each row, and the line on which it starts."""
    if separator == " ":
        lines, separator = [spaces_to_tabs(line.encode()).decode() for line in lines], "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num)
    except csv.Error as error:
        raise DataError(
            f"Line {starts[-1] + 1} is not a row of a table ({error}). Look for a stray quote."
        ) from None
    return rows, starts


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into numbers and times. Spaces must cut them perfectly."""

    def merit(separator: str) -> float:
        rows = [[cell for cell in row if cell][:30] for row in _rows(lines, separator)[0] if len(row) > 1]
        shares = [sum(kind_of(cell) != "word" for cell in row) / len(row) for row in rows if row]
        return sum(shares) / max(1, len(lines))

    merits = {
        separator: merit(separator) for separator in SEPARATORS if any(separator in line for line in lines)
    }
    spaces = merits.pop(" ", 0)
    best = max(merits, key=merits.__getitem__, default=",")
    return " " if spaces > 1.5 * merits.get(best, 0) and (spaces > 0.6 or merits.get(best, 0) < 0.1) else best


def _spaced_heading(line: str, width: int) -> list[str]:
    """Names in aligned columns may hold single spaces."""
    line = line.strip("\ufeff#% \t\r\n")
    names = _rows([line], " ")[0][0] if line else []
    return re.split(r"\s{2,}|\t", line) if len(names) > width else names
