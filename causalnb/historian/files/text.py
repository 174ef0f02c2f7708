"""Delimited text: its head is read in Python, its body in blocks by Arrow."""

import csv
import io
import locale
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import IO

import charset_normalizer

from causalnb.core.errors import DataError
from causalnb.historian.files.blocks import Dialect, blocks_of, is_utf8, parse_block, spaces_to_tabs
from causalnb.historian.layout.body import HEAD_ROWS, ROWS_TO_JUDGE, first_data_row, kind_of, padded
from causalnb.historian.raw import SAMPLE_ROWS, Batch, NoTable, Plan, RawTable, Rows

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

HEAD_BYTES = 1 << 20
SAMPLE_BYTES = 100_000
# Among all encodings, a few names above many digits are too little to go on. Full GBK would read a Western
# "°C" as one Chinese character, so it comes in only as a Chinese computer's own code page.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb2312", "cp1252", locale.getencoding()]
SEPARATORS = "\t;,| "


def open_text(name: str, opener: Opener, encoding: str | None) -> RawTable:
    encoding, lines = _head(opener, encoding)
    has_mark = bool(lines) and lines[0].startswith("\ufeff")
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    last_lines = list(islice(filter(str.strip, reversed(lines)), ROWS_TO_JUDGE))[::-1]
    separator = _separator(last_lines)
    # Most data begins at once. Only a long preamble needs the whole head.
    count = min(SAMPLE_ROWS + 50, 30 + SAMPLE_BYTES * len(lines) // (1 + sum(map(len, lines))))
    try:
        rows, starts = _rows(lines[:count], separator)
        first = first_data_row(rows, _rows(last_lines, separator)[0] if count < len(lines) else [])
    except NoTable:
        rows, starts = _rows(lines, separator)
        first = first_data_row(rows, [])
    sample = [row for row in rows[first:] if any(row)][:SAMPLE_ROWS]
    dialect = _dialect(separator, rows[:first], sample)
    above = lines[: starts[first]]
    skip = len(("\ufeff" * has_mark + "".join(above)).encode())
    notes = [] if is_utf8(encoding) else [f"The text was read as {encoding}; encoding changes it."]

    def batches(plan: Plan) -> Iterator[Batch]:
        with opener() as stream:
            for block in blocks_of(stream, encoding, skip, dialect, max(len(plan.columns), plan.tag_count)):
                yield partial(parse_block, block, dialect, plan, notes)

    header = [_spaced_heading(line, dialect.width) for line in above] if separator == " " else rows[:first]
    return RawTable(name, header, padded(sample, dialect.width), batches, separator=separator, notes=notes)


def _head(opener: Opener, encoding: str | None) -> tuple[str, list[str]]:
    """The encoding, and the first lines with their ends."""
    with opener() as stream:
        head = stream.read(HEAD_BYTES + 1)
    is_whole = len(head) <= HEAD_BYTES
    if not is_whole:  # cut between two characters
        head = head[: next((n for n in range(HEAD_BYTES, 0, -2) if head[n] < ord("0")), HEAD_BYTES)]
    encoding = encoding or _encoding_of(head)
    text = head.decode(encoding)
    if len(re.findall(r"[\x00-\x08\x0e-\x19]", text[:4096].rstrip("\0"))) > 4 or text.startswith("\0"):
        raise DataError("It is binary, not text. Export it as CSV, xlsx or Parquet.")
    if re.match(r"\W{0,9}(<[!?a-zA-Z][^>]*>\s*<|[\[{]\s*[\"{\[])", text):
        raise NoTable("It holds HTML, XML or JSON, not a table. Save it as CSV or xlsx.")
    lines = list(islice(io.StringIO(text, newline=""), HEAD_ROWS + 1))
    if not is_whole and len(lines) < 2:
        raise DataError(f"Its first line is longer than {HEAD_BYTES >> 20} MB, so it is not a table.")
    return encoding, lines if is_whole else lines[:-1]


def _dialect(separator: str, header: Rows, sample: Rows) -> Dialect:
    """The table is as wide as most rows, or as its header where rows leave off their empty ends."""
    lengths = [len(row) for row in sample]
    usual = Counter(lengths).most_common(1)[0][0]
    named = [len(row) for row in header[-4:] if len(row) <= max(lengths) or row is header[-1]]
    width = usual if separator == " " else max([usual, *named])
    return Dialect(separator, width, has_short_rows=sum(length < usual for length in lengths) > 1)


def _encoding_of(head: bytes) -> str:
    match = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise DataError(
            'It is binary, or text in a rare encoding. If it is text, pass one like encoding="gbk".'
        )
    return match.encoding


def _rows(lines: list[str], separator: str) -> tuple[Rows, list[int]]:
    """The cells of each row, and the line on which it starts."""
    if separator == " ":
        lines, separator = [spaces_to_tabs(line.encode()).decode() for line in lines], "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, starts = [], [0]
    try:
        for row in reader:
            rows.append(list(map(str.strip, row)))
            starts.append(reader.line_num)
    except csv.Error as error:
        raise DataError(
            f"Line {starts[-1] + 1} is not a row of a table ({error}). Look for a stray quote."
        ) from None
    return rows, starts


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into numbers and times. Spaces must cut them perfectly."""

    def merit(separator: str) -> float:
        rows = [list(islice(filter(None, row), 12)) for row in _rows(lines, separator)[0] if len(row) > 1]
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
