"""The shape of a table (wide, long or pairs) and the part that each column plays in it."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from causalnb.core.errors import DataError, listing
from causalnb.historian.cells.numbers import EITHER_MARK, ask_for_decimal, decimal_mark, is_number
from causalnb.historian.layout import headings
from causalnb.historian.layout.clocks import Clock, find_clocks, time_forms
from causalnb.historian.layout.header import Header, read_header
from causalnb.historian.layout.headings import key_of
from causalnb.historian.layout.signals import Signal, long_signals, wide_signals
from causalnb.historian.layout.tag_column import find_tag_column
from causalnb.historian.layout.vendors import Rule, Vendor, quality_rule, vendor_of
from causalnb.historian.raw import Details, NoTable, RawTable
from causalnb.historian.request import Request

HUNDREDS = re.compile(r"-?\d{3}")


@dataclass
class Layout:
    table: RawTable
    clocks: list[Clock]
    signals: list[Signal] = field(default_factory=list)
    vendor: Vendor | None = None
    decimal: str | None = None
    is_good: Rule = bool
    elapsed: Signal | None = None
    """In a table without a clock, the column that counts the time since its start."""
    notes: list[str] = field(default_factory=list)

    # Only a long table has these.
    tag_column: int | None = None
    detail_columns: dict[str, int] = field(default_factory=dict)
    """The columns of each row's "description" and "unit"."""
    tag_names: dict[str, str] = field(default_factory=dict)
    """Names by number, for vendors that keep them apart."""

    @property
    def shape(self) -> str:
        shape = "long" if self.tag_column is not None else "paired" if len(self.clocks) > 1 else "wide"
        return f"{shape}, {self.vendor.name}" if self.vendor else shape

    @property
    def all_signals(self) -> list[Signal]:
        return [self.elapsed, *self.signals] if self.elapsed else self.signals

    def stated_tags(self) -> Details:
        """The tags that are known before any row is read."""
        if self.tag_column is not None:
            return dict(self.table.known_tags)
        return {
            signal.name: {"description": signal.description, "unit": signal.unit}
            for signal in self.all_signals
        }

    def key_for(self, cell: str) -> str:
        """The name that a cell of the tag column stands for."""
        return self.tag_names.get(cell, cell)

    def is_tag(self, key: str) -> bool:
        return bool(key) and not (self.vendor and key.startswith(self.vendor.not_tags))


def find_layout(table: RawTable, request: Request) -> Layout:
    forms = time_forms(table)
    header = read_header(table, list(forms))
    keys = [key_of(name) for name in header.names]
    clocks = find_clocks(table, header, forms, request.time_column)
    taken = {*forms, *(place for clock in clocks for place in clock.columns)}
    free = [n for n, name in enumerate(header.names) if n not in taken and (name or table.column(n))]
    layout = Layout(table, clocks, vendor=vendor_of(keys), notes=list(header.notes))
    if clocks:
        layout.tag_column = find_tag_column(
            table, header.names, free, clocks[0], layout.vendor, request.tag_column
        )
        if unused := [header.names[n] for n in forms if not any(n in clock.columns for clock in clocks)]:
            layout.notes.append(f"Set aside because they hold times: {listing(unused)}.")
    if layout.tag_column is not None:
        _lay_out_long(layout, header, free)
    else:
        if clocks:
            layout.clocks = _paired(clocks, header, free) or [_main_clock(layout, header)]
        elif request.time_column is not False:
            layout.elapsed = _elapsed(table, header, list(forms))
        free = [place for place in free if not layout.elapsed or place not in layout.elapsed.columns]
        layout.signals = wide_signals(
            table, header, free, layout.clocks, layout.vendor, request, layout.notes
        )
    if not layout.signals:
        raise NoTable("It has no column of values.")
    layout.notes += [f"Times were read as {clock.count.name}." for clock in layout.clocks if clock.count]
    layout.decimal = request.decimal or _decimal(layout)
    if layout.decimal == ",":
        layout.notes.append("The decimal mark is a comma.")
    if graded := [signal.quality for signal in layout.signals if signal.quality is not None]:
        sample = [cell for place in set(graded) for cell in table.column(place)]
        heading = header.names[graded[0]] or f"number {graded[0] + 1}"
        layout.is_good, note = quality_rule(request.quality, layout.vendor, heading, sample)
        layout.notes.append(note)
    return layout


def _lay_out_long(layout: Layout, header: Header, free: list[int]) -> None:
    free = [place for place in free if place != layout.tag_column]
    layout.clocks = [_main_clock(layout, header)]
    for detail, names in (("description", headings.DESCRIPTION), ("unit", headings.UNIT)):
        if places := [place for place in free if key_of(header.names[place]) in names]:
            layout.detail_columns[detail] = places[0]
    free = [place for place in free if place not in layout.detail_columns.values()]
    layout.signals = long_signals(layout.table, header, free, layout.vendor)


def _main_clock(layout: Layout, header: Header) -> Clock:
    """Of several clocks, the finest; among equals, the first that is called a time."""

    def merit(clock: Clock) -> tuple[int, bool]:
        stamps = {tuple(row[place] for place in clock.columns) for row in layout.table.sample}
        return len(stamps), header.is_time(clock.column)

    clock = max(layout.clocks, key=merit)
    if others := [header.names[each.column] for each in layout.clocks if each is not clock]:
        layout.notes.append(
            f"The clock is {header.names[clock.column]}, not {listing(others)}; time_column changes it."
        )
    return clock


def _paired(clocks: list[Clock], header: Header, free: list[int]) -> list[Clock]:
    """The clocks, if each has its own columns of values beside it."""
    places = [clock.column for clock in clocks]
    if len(clocks) < 2 or not free:
        return []
    edges = [*places, len(header.names)] if places[0] < free[0] else [-1, *places]
    sizes = [sum(left < place < right for place in free) for left, right in pairwise(edges)]
    are_alike = all(map(header.is_time, places)) or (len(set(sizes)) == 1 and not header.is_time(places[0]))
    are_alike = are_alike or all("time" in header.names[place].casefold() for place in places)
    return clocks if all(sizes) and are_alike else []


def _elapsed(table: RawTable, header: Header, times_of_day: list[int]) -> Signal | None:
    """The column of a table without dates that counts the time. One that cannot be read is refused."""
    for place, name in enumerate(header.names):
        cells = table.column(place)
        is_named = header.is_time(place) and (len(key_of(name)) > 1 or name[:1] == "t")
        if place in times_of_day:
            return Signal(f"{name or 'time'} (s)", [place], is_time_of_day=True)
        if is_named and cells and 2 * sum(map(is_number, cells)) > len(cells):
            return Signal(name, [place])
        if is_named:
            raise DataError(
                f"The column {name} holds no times that can be read, such as {(cells or [''])[0]!r}. Export "
                "times like 2024-03-31 08:00:00, or pass time_column=False to read it without a clock."
            )
    return None


def _decimal(layout: Layout) -> str | None:
    table = layout.table
    columns = [table.column(place) for signal in layout.signals for place in signal.columns]
    depth = max(10, 3000 // len(columns))
    cells = [cell for column in columns for cell in column[:depth]]
    counts = [cell for clock in layout.clocks if clock.count for cell in table.column(clock.column)[:depth]]
    if mark := decimal_mark(cells + counts):
        return mark
    if table.separator != ";":
        return None
    # Semicolons go with decimal commas. So 1,234 is a decimal, and 1.234 may well be over a thousand.
    dotted = [cell for cell in cells if "." in cell and EITHER_MARK.fullmatch(cell)]
    has_hundreds = any(
        set(dotted) & set(column) and any(map(HUNDREDS.fullmatch, column)) for column in columns
    )
    if dotted and (has_hundreds or all(len(cell) == len("1.234") for cell in dotted)):
        raise ask_for_decimal(dotted[0])
    return "," if any("," in cell and is_number(cell) for cell in cells) else None
