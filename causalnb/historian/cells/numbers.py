"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.core.errors import DataError
from causalnb.historian.cells.words import MOST_WORDS, OTHER_TEXT, Words

LARGEST = 1e30
"""Instruments and historians write 9.9e37 or the largest float for "no value"."""

ENOUGH_VOTES = 50

PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
NUMBER = re.compile(r"[-+−(]?\s?(\d+([.,'’\s]\d+)*[.,]?|[.,]\d+)([eE][-+−]?\d+)?\s?[-)%]?")
EITHER_MARK = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
GROUPED = {".": r"^\D?[1-9]\d{0,2}(,\d{3})+(\.\d*)?\D?$", ",": r"^\D?[1-9]\d{0,2}(\.\d{3})+(,\d*)?\D?$"}
PADDING = " \t\"'\u00a0\u3000"


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells prove, if any. 1,234 and 1.234 prove nothing."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if ("." in cell or "," in cell) and not EITHER_MARK.fullmatch(cell) and is_number(cell):
            marks = re.findall("[.,]", cell)
            if marks.count(marks[-1]) == 1:
                votes[marks[-1]] += 1
            else:  # only a thousands mark comes twice
                mark = "." if marks[-1] == "," else ","
                votes[mark] += bool(re.match(GROUPED[mark], cell))
            if max(votes.values()) >= ENOUGH_VOTES:
                break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def ask_for_decimal(cell: str) -> DataError:
    return DataError(
        f"{cell!r} may be a decimal number or a whole one with a thousands mark, and no other number settles "
        'it. Pass decimal="," or decimal="." to say which is the decimal mark.'
    )


def as_strings(column: pa.Array) -> pa.Array:
    """Any column as text without padding."""
    return pc.utf8_trim(column.cast(pa.string()), PADDING)


def bytes_of(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of a string column, and where each cell starts in them (with the end as a last entry)."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]


def read_numbers(column: pa.Array, words: Words, decimal: str | None = None) -> np.ndarray:
    """Floats, with a plain NaN for an empty cell and a marked NaN for a word. May be read-only."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return _finite(column if kind == pa.float64() else column.cast(pa.float64(), safe=False), words)
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or column.null_count == len(column):
        return np.full(len(column), np.nan)
    written = as_strings(column)
    text = _with_decimal_points(written, decimal)
    try:
        plain = _ends_in_digits(text)
        numbers = pc.if_else(plain, text, None).cast(pa.float64())
    except pa.ArrowInvalid:
        plain = pc.match_substring_regex(text, PLAIN).fill_null(False).to_numpy(zero_copy_only=False)
        numbers = pc.if_else(plain, text, None).cast(pa.float64())
    values = _finite(numbers, words)
    if not plain.all():
        odd = text.filter(~plain).fill_null("").dictionary_encode()
        spelt = written.filter(~plain).take(np.unique(odd.indices, return_index=True)[1]).to_pylist()
        values = values.copy()
        values[~plain] = _odd_cells(odd.dictionary.to_pylist(), spelt, words)[odd.indices.to_numpy()]
    return values


def _finite(numbers: pa.Array, words: Words) -> np.ndarray:
    values = numbers.to_numpy(zero_copy_only=False)
    sound = (values > -LARGEST) & (values < LARGEST)
    if np.count_nonzero(sound) + numbers.null_count < len(values):
        odd = ~sound & numbers.is_valid().to_numpy(zero_copy_only=False)
        values = values.copy()
        values[odd] = np.where(np.isnan(values[odd]), words.nan_for("NaN"), words.nan_for("infinity"))
    return values


def _ends_in_digits(text: pa.Array) -> np.ndarray:
    """A quick guess at which cells are plain numbers. The cast that follows is the proof."""
    data, starts = bytes_of(text)
    if not len(data):
        return np.zeros(len(text), bool)
    first, last = data.take(starts[:-1], mode="clip"), data.take(starts[1:] - 1, mode="clip")
    return (starts[1:] > starts[:-1]) & (first >= ord("+")) & (first <= ord("9")) & (last - ord("0") < 10)


def _with_decimal_points(text: pa.Array, decimal: str | None) -> pa.Array:
    """The column's own numbers say which mark it uses; failing that, the rest of the table does."""
    data, _ = bytes_of(text)
    has_commas = (data == ord(",")).any()
    if not has_commas and decimal != ",":
        return text
    if decimal == "," and not (data == ord(".")).any():
        return pc.replace_substring(text, ",", ".")
    marked = text.filter(pc.match_substring_regex(text, r"\d[.,]\d"))[:2000].to_pylist()
    mark = decimal_mark(marked) or decimal
    if mark is None:
        if unsettled := [cell for cell in marked if "," in cell and EITHER_MARK.fullmatch(cell)]:
            raise ask_for_decimal(unsettled[0])
        return text
    ungrouped = pc.replace_substring(text, "," if mark == "." else ".", "")
    text = pc.if_else(pc.match_substring_regex(text, GROUPED[mark]), ungrouped, text)
    return pc.replace_substring(text, ",", ".")


def _odd_cells(cells: list[str], spelt: list[str], words: Words) -> np.ndarray:
    values, seen = np.full(len(cells), np.nan), 0
    for place, cell in enumerate(cells):
        if (number := _typed_number(cell)) is not None:
            values[place] = number
        elif cell:
            if "\n" in cell and len(re.findall(r"[\r\n]+\W?\d", cell)) > 1:
                raise DataError(f"A quote is never closed near {cell[:40]!r}. Remove it from the file.")
            seen += 1
            values[place] = words.nan_for(spelt[place][:80] if seen <= MOST_WORDS else OTHER_TEXT)
    return values


def _typed_number(cell: str) -> float | None:
    """Full-width digits, a typographic or trailing minus, (12.5), 1 234.5, 1'234.5 and 45%."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").removesuffix("%").strip()
    if negative := re.fullmatch(r"\((.+)\)|(.+)-|- (.+)", text):
        text = "-" + (negative[1] or negative[2] or negative[3])
    if re.fullmatch(r"[-+]?\d{1,3}([ '’]\d{3})+(\.\d*)?", text):
        text = re.sub("[ '’]", "", text)
    return float(text) if re.match(PLAIN, text) and abs(float(text)) < LARGEST else None
