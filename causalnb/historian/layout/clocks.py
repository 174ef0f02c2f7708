"""Which columns tell the time, and how."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.core.errors import DataError, unknown
from causalnb.historian.cells.numbers import as_strings, read_numbers
from causalnb.historian.cells.time_forms import Form, form_of
from causalnb.historian.cells.times import DAY, MINUTE, NO_TIME, SECOND, Stamps, read_times
from causalnb.historian.cells.words import Words
from causalnb.historian.layout import headings
from causalnb.historian.layout.body import kind_of
from causalnb.historian.layout.header import Header
from causalnb.historian.layout.headings import key_of, unit_in
from causalnb.historian.raw import Cells, RawTable

EXCEL_ZERO = -25_569 * DAY  # 30 December 1899


@dataclass(frozen=True)
class Count:
    """A way to write a time as one number. The ranges are the years from about 1980 to 2100."""

    name: str
    low: float
    high: float
    micros: float = 0
    zero: int = 0


EXCEL = Count("Excel day numbers", 29_000, 73_000, DAY, EXCEL_ZERO)
WINCC = Count("millionths of an Excel day", 29e9, 73e9, DAY / 1e6, EXCEL_ZERO)
PACKED = Count("the digits of year, month, day and time", 1980e10, 2100e10)
COUNTS = [
    EXCEL,
    *(Count(PACKED.name, PACKED.low / scale, PACKED.high / scale) for scale in (1e6, 1e2, 1)),
    *(
        Count(f"{unit} since 1970 (UTC)", 3e8 * 1000**n, 4.1e9 * 1000**n, SECOND / 1000**n)
        for n, unit in enumerate(["seconds", "milliseconds", "microseconds", "nanoseconds"])
    ),
]


@dataclass
class Clock:
    column: int
    count: Count | None = None
    time_of_day: int | None = None
    milliseconds: int | None = None
    parts: tuple[int, ...] = ()
    """After a column of years: those of the month, the day, and any of the hour, minute and second."""
    grain: int = 1000
    """What a time written as a fraction of a day is rounded to, in microseconds."""
    order: str = "dmy"

    @property
    def columns(self) -> list[int]:
        return [
            place
            for place in (self.column, *self.parts, self.time_of_day, self.milliseconds)
            if place is not None
        ]

    def read(self, cells: Cells, order: str | None = None) -> Stamps:
        column = cells[self.column]
        if self.parts:
            numbers = (read_numbers(cells[place], Words()) for place in (self.column, *self.parts))
            column = pa.array(sum(each * 10.0 ** (10 - 2 * n) for n, each in enumerate(numbers)))
        stamps = self._counted(column, self.count) if self.count else read_times(column, order or self.order)
        if self.time_of_day is not None:
            later = read_times(cells[self.time_of_day], dated=False)
            known = (stamps.wall != NO_TIME) & (later.wall != NO_TIME)
            stamps = Stamps(
                np.where(known, stamps.wall // DAY * DAY + later.wall, NO_TIME), later.offset, later.zones
            )
        if self.milliseconds is not None:
            extra = np.nan_to_num(read_numbers(cells[self.milliseconds], Words())).astype(np.int64) * 1000
            stamps.wall = np.where(stamps.wall == NO_TIME, NO_TIME, stamps.wall + extra)
        return stamps

    def _counted(self, column: pa.Array, count: Count) -> Stamps:
        numbers = read_numbers(column, Words())
        known = (numbers >= count.low) & (numbers <= count.high)
        numbers = np.where(known, numbers, count.low)
        if not count.micros:
            digits = as_strings(pa.array(numbers.astype(np.int64), mask=~known))
            return read_times(pc.replace_substring_regex(pc.utf8_rpad(digits, 14, "0"), r"^(\d{8})", r"\1T"))
        grain = self.grain if count.zero else 1
        wall = np.rint(numbers * (count.micros / grain)).astype(np.int64) * grain + count.zero
        wall[~known] = NO_TIME
        return Stamps(wall) if count.zero else Stamps(wall, np.zeros(len(wall), np.int16), {"UTC"})


def time_forms(table: RawTable) -> dict[int, list[Form]]:
    """The columns that hold dates or times of day as text or typed cells."""
    found = {}
    for place in range(len(table.sample[0])):
        cells = table.column(place)
        if "time" in map(kind_of, cells[:3] + cells[-3:] + cells[::50]):
            forms = [form for cell in cells if (form := form_of(cell))]
            if 3 * len(forms) > len(cells):
                found[place] = forms
    return found


def find_clocks(
    table: RawTable, header: Header, forms: dict[int, list[Form]], chosen: str | bool | None
) -> list[Clock]:
    """Every clock of the table, from left to right."""
    if chosen is False:
        return []
    keys = [key_of(name) for name in header.names]
    if "timems" in keys and "varname" in keys and (clock := _wincc_clock(table, keys.index("timems"), forms)):
        return [clock]
    # Excel gives a time of day the date of its own day zero.
    dated = [
        n
        for n, each in forms.items()
        if each[0].has_date and not table.column(n)[0].startswith(("1899", "1900"))
    ]
    clocks = [Clock(place) for place in dated]
    for place, name in enumerate(header.names):
        is_named = header.is_time(place) and len(keys[place]) != 1
        is_unnamed = (
            place == 0 and not dated and keys[0] in {"", "t", *headings.TAG - {"tagid"}} and len(keys) > 1
        )
        if place not in forms and (is_named or is_unnamed or name == chosen):
            clocks += _counting_clock(table, place, name, is_sure=is_named or name == chosen)
    parts = [
        found[0]
        for found in takewhile(
            bool, ([n for n, key in enumerate(keys) if key in names] for names in headings.TIME_PARTS)
        )
    ]
    if not clocks and len(parts) >= 3 and (_numbers_in(table, parts[0]) > 1980).all():
        clocks = [Clock(parts[0], PACKED, parts=tuple(parts[1:]))]
    clocks.sort(key=lambda clock: clock.column)
    for place in sorted(forms.keys() - dated):
        days = [c for c in clocks if c.time_of_day is None and _holds_only_days(table, c, forms)]
        if days:
            min(days, key=lambda clock: abs(place - 0.5 - clock.column)).time_of_day = place
    for clock in clocks:
        beside = [n for n in (max(clock.columns) + 1, min(clock.columns) - 1) if 0 <= n < len(keys)]
        clock.milliseconds = next((n for n in beside if keys[n] in headings.MILLISECONDS), None)
    if isinstance(chosen, str):
        if chosen not in header.names:
            raise unknown("column", chosen, header.names)
        return [clock for clock in clocks if header.names.index(chosen) in clock.columns]
    return clocks


def _numbers_in(table: RawTable, place: int) -> np.ndarray:
    try:
        numbers = read_numbers(pa.array(table.column(place), pa.string()), Words())
    except DataError:
        numbers = read_numbers(pa.array(table.column(place), pa.string()), Words(), ",")
    return numbers[~np.isnan(numbers)]


def _wincc_clock(table: RawTable, place: int, forms: dict[int, list[Form]]) -> Clock | None:
    """Time_ms beats the locale's TimeString, unless a spreadsheet has rounded it."""
    numbers = _numbers_in(table, place)
    written = max((len(set(table.column(n))) for n in forms), default=0)
    is_whole = (
        len(numbers) and WINCC.low < np.median(numbers) < WINCC.high and len(set(numbers)) >= written - 1
    )
    return Clock(place, WINCC) if is_whole and (numbers % 1000).any() else None


def _counting_clock(table: RawTable, place: int, name: str, is_sure: bool) -> list[Clock]:
    numbers = _numbers_in(table, place)
    if not len(numbers):
        return []
    low, high = np.quantile(numbers, [0, 0.9], method="lower")
    count = next((count for count in COUNTS if count.low <= low and high <= count.high), None)
    steps = np.diff(numbers)
    is_ordered = max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.95 and steps.any() if len(steps) else False
    if count is None or (count is EXCEL and unit_in(name)) or not (is_sure or is_ordered):
        return []
    if count is EXCEL and not is_sure and (numbers % 1 == 0).all():
        return []  # row numbers
    return [Clock(place, count, grain=_grain(table.column(place), numbers) if count is EXCEL else 1)]


def _grain(cells: list[str], days: np.ndarray) -> int:
    """The coarsest of minute, second and millisecond that the written decimals allow."""
    decimals = max(len(cell.replace(",", ".").partition(".")[2]) for cell in cells)
    slack = max(0.51 * DAY / 10**decimals, 500)
    micros = days % 1 * DAY
    return next(
        (g for g in (MINUTE, SECOND) if (np.abs(micros - np.rint(micros / g) * g) <= slack).all()), 1000
    )


def _holds_only_days(table: RawTable, clock: Clock, forms: dict[int, list[Form]]) -> bool:
    if clock.count:
        return clock.count.micros in (0, DAY) and not (_numbers_in(table, clock.column) % 1).any()
    if not any(form.has_time for form in forms[clock.column]):
        return True
    cells = [cell for cell in table.column(clock.column) if form_of(cell)]
    return all(cell.endswith(("00:00:00", " 0:00", " 00:00", "12:00:00 AM")) for cell in cells)
