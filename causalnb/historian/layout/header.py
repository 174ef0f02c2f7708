"""Which header row holds the names, which the descriptions and which the units."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from causalnb.core.errors import DataError, counted
from causalnb.historian.layout import headings
from causalnb.historian.layout.body import kind_of, padded
from causalnb.historian.layout.headings import is_time_heading, is_unit, key_of
from causalnb.historian.raw import RawTable, Rows

ROWS_NEAR_THE_DATA = 12
CODE = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z])[!-~]+|[A-Z\d]+([_.:][A-Z\d]+)+")


@dataclass
class Header:
    """One entry per column, empty where the table does not say."""

    names: list[str]
    descriptions: list[str]
    units: list[str]
    above: list[str]
    """The row above the names, which may name a group of columns."""
    rows: Rows
    """The names, and then the rows around them."""
    notes: list[str]

    def is_time(self, place: int) -> bool:
        """Whether some header row calls this column a time."""
        return any(is_time_heading(row[place]) for row in self.rows)


@dataclass(eq=False)
class HeaderRow:
    number: int
    cells: list[str]
    label: str
    """The cell above the times, which may say what the row is."""
    values: list[str]
    """The cells above the values."""

    def share(self, test: Callable[[str], object]) -> float:
        filled = [cell for cell in self.values if cell]
        return sum(bool(test(cell)) for cell in filled) / max(1, len(filled))

    @property
    def variety(self) -> float:
        return len(set(self.values) - {""}) / len(self.values)

    @property
    def is_full(self) -> bool:
        return sum(map(bool, self.values)) > 0.6 * len(self.values)

    @property
    def names_the_time(self) -> bool:
        return any(is_time_heading(cell) for cell in self.cells if len(cell) > 1)

    @property
    def is_of_the_table(self) -> bool:
        """Unlike a line of the preamble, such as "Unit 1, export"."""
        return (
            not self.label
            or self.names_the_time
            or key_of(self.label) in headings.CODES_ROW | headings.DESCRIPTION
        )

    @property
    def is_setting(self) -> bool:
        is_key = self.label.endswith((":", "：")) or self.label.startswith("#")
        is_noise = self.share(lambda cell: kind_of(cell) != "word" or "=" in cell) > 0.5
        return (is_key or is_noise) and not self.names_the_time


def read_header(table: RawTable, times: list[int]) -> Header:
    """`times` are the columns that hold times."""
    width = len(table.sample[0])
    blank, written = [""] * width, [row for row in table.header if any(row)]
    if not written:
        return Header(
            blank, blank, blank, blank, [], ["The table has no header, so its columns are numbered."]
        )
    near = written[-ROWS_NEAR_THE_DATA:]
    places = [n for n in range(width) if n not in times and table.column(n)] or list(range(width))
    rows = [
        HeaderRow(number, cells, cells[times[0] if times else 0], [cells[place] for place in places])
        for number, cells in enumerate(padded(near, width))
    ]
    units, described = (
        _unit_row(rows),
        _labelled(rows, headings.DESCRIPTION),
    )
    named = max(rows, key=lambda row: _merit_as_names(row, row in (units, described), bool(times)))
    units = None if units is named else units
    described = _description_row(rows, named, units) if described in (None, named) else described
    names = _fitted(near[named.number], table, times)
    skipped = len(written) - len({named, described, units} - {None})
    around = [*rows[named.number + 1 :], *rows[max(0, named.number - 3) : named.number]]
    return Header(
        names,
        described.cells if described else blank,
        [unit.strip("[]()") for unit in units.cells] if units else blank,
        rows[named.number - 1].cells if named.number else blank,
        [names, *(row.cells for row in around if row.is_full or len(times) > 1)],
        [f"Passed over {counted(skipped, 'line')} of titles and details above the data."] if skipped else [],
    )


def _labelled(rows: list[HeaderRow], labels: set[str]) -> HeaderRow | None:
    return next((row for row in reversed(rows[-5:]) if key_of(row.label) in labels and row.variety), None)


def _unit_row(rows: list[HeaderRow]) -> HeaderRow | None:
    """Tags called A and V are names, unless another row could name them."""
    labelled = _labelled(rows, headings.UNIT)
    if labelled and (labelled.share(is_unit) or labelled is rows[-1]):  # not "Unit, Boiler 1" in a preamble
        return labelled
    for row in reversed(rows):
        others = [each for each in rows if each is not row and each.variety and not each.is_setting]
        if row.names_the_time:
            others = [each for each in others if each.is_of_the_table and each.variety > 0.6]
        if others and row.share(is_unit) >= (0.7 if row.names_the_time else 0.5):
            return row
    return None


def _merit_as_names(row: HeaderRow, is_taken: bool, has_clock: bool) -> tuple[float, ...]:
    is_codes = row.is_of_the_table and row.variety > 0.6 and row.share(CODE.fullmatch) > 0.6
    is_labelled = has_clock and key_of(row.label) in headings.CODES_ROW and not row.names_the_time
    return (
        not row.is_setting,
        not is_taken,
        row.is_full,
        is_labelled,
        is_codes,
        row.names_the_time,
        row.variety,
        row.number,
    )


def _description_row(rows: list[HeaderRow], named: HeaderRow, units: HeaderRow | None) -> HeaderRow | None:
    others = [
        row for row in rows[max(0, named.number - 2) :] if row not in (named, units) and not row.is_setting
    ]
    others = [
        row for row in others if row.variety > 0.5 and (row.is_of_the_table or row.number > named.number)
    ]
    return max(others, key=lambda row: row.variety, default=None)


def _fitted(names: list[str], table: RawTable, times: list[int]) -> list[str]:
    """The names, one per column. A header that is short of the data must not shift them."""
    width = len(table.sample[0])
    used = max(place for place in range(width) if table.column(place)) + 1
    names = [" ".join(name.split()) if "\n" in name or "\r" in name else name for name in names]
    if len(names) == 1 and used > 1 and (times or table.separator != ",") and used - len(times) > 1:
        return [""] * width  # only a title
    if len(names) == used - 1 and times[:1] == [0]:
        if times[:2] == [0, 1] and not any(map(is_time_heading, names[1:2])):
            names = [names[0], "", *names[1:]]  # a space parted the date from the time
        elif len(times) == 1 and names[0] and not is_time_heading(names[0]) and table.separator != ",":
            names = ["", *names]
    if len(names) < used - (len(times) > 1) or (table.separator == " " and len(names) > width):
        raise DataError(
            f"The header names {counted(len(names), 'column')}, but the rows have {used}, as in "
            f"{table.separator.join(table.sample[0])[:80]!r}. If numbers or names hold the separator, "
            "export again with semicolons or tabs."
        )
    return padded([names], width)[0]


def distinct(names: list[str], groups: list[str]) -> list[str]:
    """Repeated names get their group's name in front, or else a number behind."""
    repeats = Counter(names)
    grouped = [
        name
        if repeats[name] < 2 or not group
        else group
        if key_of(name) in headings.VALUE - {"v"}
        else f"{group} {name}"
        for name, group in zip(names, groups, strict=True)
    ]
    result: dict[str, None] = {}
    for name in grouped if len(set(grouped)) > len(repeats) else names:
        copy, unique = 1, name
        while unique in result or (copy > 1 and unique in repeats):
            copy += 1
            unique = f"{name} ({copy})"
        result[unique] = None
    return list(result)
