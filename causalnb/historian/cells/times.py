"""Columns of times, as microseconds on the clock that wrote them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from causalnb.core.errors import DataError
from causalnb.historian.cells.numbers import as_strings, bytes_of
from causalnb.historian.cells.time_forms import Form, form_of

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
NO_TIME = np.iinfo(np.int64).min
NO_OFFSET = np.iinfo(np.int16).min

HOURS_FROM_UTC = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2,
    "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "SGT": 8, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9, "AEST": 10,
    "AEDT": 11, "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6,
    "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}  # fmt: skip
ORDERS = {
    "dmy": ("year", "middle", "first"),
    "mdy": ("year", "first", "middle"),
    "ymd": ("first", "middle", "year"),
}
"""Which written field is the year, the month and the day."""

MIXED_DATES = "Excel may have swapped day and month in the others. Read the original export, with dayfirst."

_MONTH_STARTS = (
    np.arange("1900-01", "2200-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
)


class ImpossibleDate(DataError):
    pass


@dataclass
class Stamps:
    wall: np.ndarray
    """Microseconds since 1970 on the writer's clock, or NO_TIME."""
    offset: np.ndarray | None = None
    """Minutes ahead of UTC, or NO_OFFSET. None if no row states one."""
    zones: set[str] = field(default_factory=set)
    """The names and abbreviations of zones that came with the times."""

    def __getitem__(self, rows: np.ndarray | slice) -> "Stamps":
        return Stamps(self.wall[rows], None if self.offset is None else self.offset[rows], self.zones)

    def instants(self) -> np.ndarray:
        """UTC where an offset is stated, else the wall clock."""
        if self.offset is None:
            return self.wall
        return self.wall - np.where(self.offset == NO_OFFSET, 0, self.offset).astype(np.int64) * MINUTE


def as_index(micros: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(micros.view("datetime64[us]"), copy=False)


def micros_of(moment: pd.Timestamp | pd.Timedelta) -> int:
    return int(moment.as_unit("us").asm8.view(np.int64))


def read_times(column: pa.Array, order: str = "", *, dated: bool = True) -> Stamps:
    """Dates with or without a time; or, if not `dated`, times of day counted from midnight."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        stamps = _typed_times(column)
        return stamps if dated else Stamps(np.where(stamps.wall == NO_TIME, NO_TIME, stamps.wall % DAY))
    if pa.types.is_duration(column.type):
        return Stamps(
            column.cast(pa.duration("us"), safe=False).cast(pa.int64()).fill_null(NO_TIME).to_numpy()
        )
    text = as_strings(column).fill_null("")
    data, starts = bytes_of(text)
    digits = data - np.uint8(ord("0"))
    zeroed = data - digits * (digits < 10)
    shapes = pa.StringArray.from_buffers(
        len(text), pa.py_buffer(starts), pa.py_buffer(zeroed)
    ).dictionary_encode()
    codes = shapes.indices.to_numpy()
    stamps, is_open = Stamps(np.full(len(text), NO_TIME)), np.zeros(len(text), bool)
    for code, shape in enumerate(shapes.dictionary.to_pylist()):
        form = form_of(shape)
        if form is None or not (form.has_date if dated else form.has_time):
            continue
        rows = np.flatnonzero(codes == code)
        at = starts[rows].astype(np.intp)
        fields = {name: _number_at(digits, at, *span) for name, span in form.spans.items()}
        micros, possible = _time_of_day(fields, form, dated)
        if dated and form.has_open_order and not order:
            raise DataError(f"The dates change their form at {text[int(rows[0])].as_py()!r}. {MIXED_DATES}")
        if dated:
            days, exists = _days(fields, form, order)
            is_filler = (form.digits("year") == 4) & ((fields["year"] < 1900) | (fields["year"] >= 2200))
            micros = np.where(is_filler, NO_TIME, micros + days * DAY)  # 0000-00-00 and 9999-12-31
            possible = (possible & exists) | is_filler
        if not np.all(possible):
            raise ImpossibleDate(_impossible(text[int(rows[np.argmin(possible)])].as_py(), form, order))
        stamps.wall[rows] = micros
        _note_zone(stamps, rows, fields, form)
        is_open[rows] = form.has_open_order
    if dated and is_open.any() and not is_open.all():
        _refuse_half_converted(stamps.wall, is_open)
    return stamps


def _refuse_half_converted(wall: np.ndarray, is_open: np.ndarray) -> None:
    """Excel in another country swaps day and month where it can, and leaves the other dates as text."""
    days = as_index(wall).day
    if days[~is_open].max() <= 12 < days[is_open].min():
        raise DataError(f"Only the dates after the 12th are text. {MIXED_DATES}")


def _typed_times(column: pa.Array) -> Stamps:
    zone = getattr(column.type, "tz", None)
    micros = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    utc = (micros.fill_null(NO_TIME) if micros.null_count else micros).to_numpy()
    first, last = _MONTH_STARTS[[0, -1]] * DAY
    if (
        len(utc) and not first - 2 * DAY <= utc.min() <= utc.max() <= last
    ):  # two days for Excel's times of day
        utc = np.where((utc < first - 2 * DAY) | (utc > last), NO_TIME, utc)
    if not zone:
        return Stamps(utc)
    wall = as_index(utc).tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8
    return Stamps(wall, ((wall - utc) // MINUTE).astype(np.int16), {zone})


def _number_at(digits: np.ndarray, at: np.ndarray, start: int, stop: int) -> np.ndarray:
    number = digits[start:].take(at).astype(np.int32)
    for place in range(start + 1, min(stop, start + 6)):  # nothing finer than microseconds
        number *= 10
        number += digits[place:].take(at)
    return number


def _time_of_day(fields: dict[str, np.ndarray], form: Form, dated: bool) -> tuple[np.ndarray, np.ndarray]:
    hour, minute, second = (fields.get(name, np.array(0)) for name in ("hour", "minute", "second"))
    if form.half:
        hour = np.where(hour > 12, hour, hour % 12 + 12 * (form.half == "pm"))
    micros = ((hour * 60 + minute) * 60 + second).astype(np.int64) * SECOND
    if "fraction" in fields:
        micros += fields["fraction"] * 10 ** max(0, 6 - form.digits("fraction"))
    return micros, (minute < 60) & (second <= 60) & ((micros <= DAY) | (not dated))


def _days(fields: dict[str, np.ndarray], form: Form, order: str) -> tuple[np.ndarray, np.ndarray]:
    names = ORDERS[order] if form.has_open_order else ("year", "month", "day")
    year, month, day = (fields.get(name, np.array(form.month or 0)) for name in names)
    if form.digits(names[0]) <= 2:
        year = year + np.where(year < 69, 2000, 1900)
    months = (year - 1900) * 12 + month - 1
    days = _MONTH_STARTS.take(months, mode="clip") + day - 1
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (days < _MONTH_STARTS.take(months + 1, mode="clip"))
    return days, exists & (months >= 0)


def _note_zone(stamps: Stamps, rows: np.ndarray, fields: dict[str, np.ndarray], form: Form) -> None:
    if form.zone and not form.sign:
        stamps.zones.add(form.zone)
    if form.sign or form.zone in HOURS_FROM_UTC:
        if stamps.offset is None:
            stamps.offset = np.full(len(stamps.wall), NO_OFFSET, np.int16)
        if form.sign:
            stamps.offset[rows] = form.sign * (fields["zone_hour"] * 60 + fields.get("zone_minute", 0))
        else:
            stamps.offset[rows] = HOURS_FROM_UTC[form.zone] * 60


def _impossible(cell: str, form: Form, order: str) -> str:
    if not form.has_open_order:
        return f"The time {cell!r} does not exist. Correct it in the file."
    first = {"d": "day", "m": "month", "y": "year"}[order[0]]
    return (
        f"The time {cell!r} does not exist if the {first} comes first. Check dayfirst, or correct the file."
    )
