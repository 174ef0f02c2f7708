"""Which columns tell the time, and how."""

from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.core.errors import DataError, unknown
from causalnb.historian.cells.counts import EXCEL, PACKED, WINCC, Count, count_of, grain_of, time_of_day
from causalnb.historian.cells.numbers import as_strings, read_numbers
from causalnb.historian.cells.time_forms import Form, form_of
from causalnb.historian.cells.times import DAY, NO_TIME, Stamps, read_times
from causalnb.historian.cells.words import Words
from causalnb.historian.layout import headings
from causalnb.historian.layout.body import kind_of
from causalnb.historian.layout.header import Header
from causalnb.historian.layout.headings import key_of, unit_in
from causalnb.historian.raw import Cells, RawTable

Forms = dict[int, list[Form]]

MIDNIGHTS = ("00:00:00", " 0:00", " 00:00", "12:00:00 AM")


@dataclass
class Clock:
    column: int
    count: Count | None = None
    order: str = ""
    """Of day, month and year, where a date leaves it open."""
    grain: int = 1000
    """What a fraction of a day is rounded to, in microseconds."""
    is_period: bool = False
    """Whether 08:00-09:00 is a period, not a time and its offset."""

    # The further columns that the time may be spread over.
    parts: tuple[int, ...] = ()
    """After a column of years: the month, the day, and any of the hour, minute and second."""
    time_of_day: int | None = None
    time_of_day_kind: str = "text"
    half_of_day: int | None = None
    milliseconds: int | None = None

    @property
    def columns(self) -> list[int]:
        places = (self.column, *self.parts, self.time_of_day, self.half_of_day, self.milliseconds)
        return [place for place in places if place is not None]

    def read(self, cells: Cells, order: str | None = None) -> Stamps:
        if self.parts:
            parts = (
                _numbers(cells[place]) * 100.0 ** (5 - n)
                for n, place in enumerate((self.column, *self.parts))
            )
            stamps = PACKED.read(np.sum(list(parts), axis=0), 1)
        elif self.count:
            stamps = self.count.read(_numbers(cells[self.column]), self.grain)
        else:
            stamps = read_times(self._written(cells, self.column), order or self.order)
        if self.time_of_day is not None:
            if self.time_of_day_kind == "text":
                later = read_times(self._written(cells, self.time_of_day), dated=False)
            else:
                later = time_of_day(_numbers(cells[self.time_of_day]), self.time_of_day_kind, self.grain)
            known = (stamps.wall != NO_TIME) & (later.wall != NO_TIME)
            later.wall = np.where(known, stamps.wall // DAY * DAY + later.wall, NO_TIME)
            stamps = later
        if self.milliseconds is not None:
            extra = np.nan_to_num(_numbers(cells[self.milliseconds])).astype(np.int64) * 1000
            stamps.wall = np.where(stamps.wall == NO_TIME, NO_TIME, stamps.wall + extra)
        return Stamps(stamps.wall) if self.is_period else stamps

    def _written(self, cells: Cells, place: int) -> pa.Array:
        if self.half_of_day is None or place != (
            self.column if self.time_of_day is None else self.time_of_day
        ):
            return cells[place]
        return pc.binary_join_element_wise(as_strings(cells[place]), as_strings(cells[self.half_of_day]), " ")


def _numbers(column: pa.Array) -> np.ndarray:
    try:
        return read_numbers(column, Words())
    except DataError:  # times have no thousands marks
        return read_numbers(column, Words(), ",")


def _numbers_in(table: RawTable, place: int) -> np.ndarray:
    numbers = _numbers(pa.array(table.column(place), pa.string()))
    return numbers[~np.isnan(numbers)]


def time_forms(table: RawTable) -> Forms:
    """The columns that hold dates or times of day, as text or as typed cells."""
    found = {}
    for place in range(len(table.sample[0])):
        cells = table.column(place)
        if "time" in map(kind_of, cells[:3] + cells[-3:] + cells[::50]):
            forms = [form for cell in cells if (form := form_of(cell))]
            if 3 * len(forms) > len(cells):
                found[place] = forms
    return found


def find_clocks(table: RawTable, header: Header, forms: Forms, chosen: str | bool | None) -> list[Clock]:
    """Every clock of the table, from left to right."""
    if chosen is False:
        return []
    if isinstance(chosen, str) and chosen not in header.names:
        raise unknown("column", chosen, header.names)
    keys = [key_of(name) for name in header.names]
    if "timems" in keys and "varname" in keys and (clock := _wincc_clock(table, keys.index("timems"), forms)):
        return [clock]
    # Excel gives a time of day the date of its own day zero.
    dated = [n for n in forms if forms[n][0].has_date and not table.column(n)[0].startswith(("1899", "1900"))]
    clocks = [Clock(place) for place in dated]
    for place, name in enumerate(header.names):
        is_named = name == chosen or (header.is_time(place) and (len(keys[place]) > 2 or not dated))
        if place not in forms and (is_named or (place == 0 and not dated and len(keys) > 1)):
            clocks += _counting_clock(table, place, name, is_named and len(keys[place]) != 1)
    clocks = sorted(clocks, key=lambda clock: clock.column) or _clock_in_parts(table, keys)
    _attach_times_of_day(clocks, table, header, forms, sorted(forms.keys() - dated))
    for clock in clocks:
        _attach_neighbours(clock, table, keys, forms)
    return [c for c in clocks if not isinstance(chosen, str) or header.names.index(chosen) in c.columns]


def _wincc_clock(table: RawTable, place: int, forms: Forms) -> Clock | None:
    """Time_ms beats the locale's TimeString, unless a spreadsheet has rounded it."""
    numbers = _numbers_in(table, place)
    written = max((len(set(table.column(n))) for n in forms), default=0)
    if not len(numbers) or not WINCC.low < np.median(numbers) < WINCC.high:
        return None
    return Clock(place, WINCC) if len(set(numbers)) >= written - 1 and (numbers % 1000).any() else None


def _counting_clock(table: RawTable, place: int, name: str, is_named: bool) -> list[Clock]:
    """A column that is not called a time must also tick like one."""
    numbers = _numbers_in(table, place)
    count = count_of(numbers) if len(numbers) else None
    if count is None or (count is EXCEL and unit_in(name)):
        return []
    if not is_named:
        steps = np.diff(numbers)
        is_ordered = steps.any() and max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.95
        is_even = len(steps) > 2 and np.mean(np.isclose(steps, np.median(steps), rtol=0.1, atol=0)) > 0.8
        numbers_rows = count is EXCEL and not (numbers % 1).any()
        if not is_ordered or numbers_rows or not (is_even or key_of(name) in ("", "t")):
            return []
    return [Clock(place, count, grain=grain_of(table.column(place), numbers) if count is EXCEL else 1)]


def _clock_in_parts(table: RawTable, keys: list[str]) -> list[Clock]:
    found = ([n for n, key in enumerate(keys) if key in names] for names in headings.TIME_PARTS)
    parts = [places[0] for places in takewhile(bool, found)]
    if len(parts) >= 3 and (_numbers_in(table, parts[0]) > 1980).all():
        return [Clock(parts[0], PACKED, parts=tuple(parts[1:]))]
    return []


def _attach_times_of_day(
    clocks: list[Clock], table: RawTable, header: Header, forms: Forms, undated: list[int]
) -> None:
    """Each column of times of day goes with the nearest column of bare dates."""
    days = [clock for clock in clocks if _holds_only_days(table, clock, forms)]
    taken = {*forms, *(place for clock in clocks for place in clock.columns)}
    kinds = dict.fromkeys(undated, "text")
    for place, name in enumerate(header.names if days else ()):
        is_hour = key_of(name) in headings.TIME_PARTS[3]
        if place not in taken and (is_hour or (header.is_time(place) and len(key_of(name)) > 1)):
            latest = _numbers_in(table, place).max(initial=0)
            if latest > 0 and (is_hour or not 1 < latest <= 2400):
                kinds[place] = "hours" if is_hour else "fraction" if latest <= 1 else "digits"
    for place, kind in kinds.items():
        if free := [clock for clock in days if clock.time_of_day is None]:
            clock = min(free, key=lambda clock: abs(place - 0.5 - clock.column))
            clock.time_of_day, clock.time_of_day_kind = place, kind
            clock.grain = (
                grain_of(table.column(place), _numbers_in(table, place)) if kind == "fraction" else 1000
            )


def _holds_only_days(table: RawTable, clock: Clock, forms: Forms) -> bool:
    if clock.count:
        return clock.count.micros in (0, DAY) and not (_numbers_in(table, clock.column) % 1).any()
    cells = table.column(clock.column)
    return all(cell.endswith(MIDNIGHTS) or not ((form := form_of(cell)) and form.has_time) for cell in cells)


def _attach_neighbours(clock: Clock, table: RawTable, keys: list[str], forms: Forms) -> None:
    finest = clock.column if clock.time_of_day is None else clock.time_of_day
    for place in {finest + 1, min(clock.columns) - 1} & set(range(len(keys))):
        if keys[place] in headings.MILLISECONDS:
            clock.milliseconds = place
        elif table.column(place) and {cell.upper() for cell in table.column(place)} <= {
            "AM",
            "PM",
            "上午",
            "下午",
        }:
            clock.half_of_day = place
    if finest in forms and forms[finest][0].sign < 0:
        clock.is_period = len({cell[-5:] for cell in table.column(finest)}) > 2
