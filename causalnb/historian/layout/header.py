"""Which header row holds the names, which the descriptions and which the units."""

import re
from collections import Counter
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
    notes: list[str]

    def is_time(self, place: int) -> bool:
        """Whether some header row calls this column a time."""
        return any(is_time_heading(row[place]) for row in self.rows)


def read_header(table: RawTable, times: list[int]) -> Header:
    """`times` are the columns that hold times; their cells in the header label the rows."""
    width = len(table.sample[0])
    written = [row for row in table.header if any(row)]
    rows = padded(written[-ROWS_NEAR_THE_DATA:], width)
    places = [n for n in range(width) if n not in times and table.column(n)] or list(range(width))
    label_place = times[0] if times else 0

    def labelled(labels: set[str]) -> int | None:
        found = [n for n, row in enumerate(rows) if key_of(row[label_place]) in labels]
        return found[-1] if found and (times or labels is not headings.TAG) else None

    def share(n: int, test: object) -> float:
        cells = [rows[n][place] for place in places if rows[n][place]]
        return sum(bool(test(cell)) for cell in cells) / max(1, len(cells))  # type: ignore[operator]

    def variety(n: int) -> float:
        return len({rows[n][place] for place in places} - {""}) / len(places)

    def is_setting(n: int) -> bool:
        is_key = rows[n][label_place].endswith((":", "：")) or rows[n][label_place].startswith("#")
        is_noise = share(n, lambda cell: kind_of(cell) != "word" or "=" in cell) > 0.5
        return (is_key or is_noise) and not any(map(is_time_heading, rows[n]))

    def merit(n: int) -> tuple[object, ...]:
        row = rows[n]
        is_full = sum(bool(row[place]) for place in places) > 0.6 * len(places)
        has_time = any(map(is_time_heading, row))
        is_labelled = has_time or not row[label_place] or n == labelled(headings.TAG)
        return (
            not is_setting(n),
            n not in (unit_row, described),
            is_full,
            n == labelled(headings.TAG),
            is_labelled and variety(n) > 0.6 and share(n, CODE.fullmatch) > 0.6,
            has_time,
            variety(n),
            n,
        )

    blank = [""] * width
    if not rows:
        return Header(
            blank, blank, blank, blank, [], ["The table has no header, so its columns are numbered."]
        )
    described, unit_row = labelled(headings.DESCRIPTION), labelled(headings.UNIT)
    if unit_row is None and len(rows) > 1:
        like_units = [n for n in range(len(rows)) if share(n, is_unit) >= 0.5]
        # Tags called A and V under a title are names, not units.
        unit_row = next(
            (
                n
                for n in reversed(like_units)
                if any(variety(m) >= variety(n) / 2 and not is_setting(m) for m in range(len(rows)) if m != n)
                and not _is_only_heading(rows, n)
            ),
            None,
        )
    named = max(range(len(rows)), key=merit)
    if described is None:
        others = [
            n for n in range(max(0, named - 2), len(rows)) if n not in (named, unit_row) and not is_setting(n)
        ]
        others = [
            n
            for n in others
            if not rows[n][label_place] or is_time_heading(rows[n][label_place]) or n > named
        ]
        described = max((n for n in others if variety(n) > 0.5), key=variety, default=None)
    names = _fitted(written[-len(rows) :][named], table, times)
    taken = {named, described, unit_row} - {None}
    skipped = len(written) - len(taken)
    return Header(
        names,
        blank if described in (None, named) else rows[described or 0],
        blank if unit_row in (None, named) else [unit.strip("[]()") for unit in rows[unit_row or 0]],
        rows[named - 1] if named else blank,
        [names, *rows[named + 1 :], *rows[max(0, named - 3) : named]],
        [f"Passed over {counted(skipped, 'line')} of titles and details above the data."] if skipped else [],
    )


def _is_only_heading(rows: Rows, n: int) -> bool:
    return [any(map(is_time_heading, row)) for row in rows] == [m == n for m in range(len(rows))] and n > 0


def _fitted(names: list[str], table: RawTable, times: list[int]) -> list[str]:
    """The names, one per column. A header that is short of the data must not shift them."""
    width = len(table.sample[0])
    used = max(place for place in range(width) if table.column(place)) + 1
    names = [" ".join(name.split()) if "\n" in name or "\r" in name else name for name in names]
    if len(names) == used - 1 and times[:1] == [0]:
        if times[:2] == [0, 1] and not any(map(is_time_heading, names[1:2])):
            names = [names[0], "", *names[1:]]  # a space parted the date from the time
        elif len(times) == 1 and names[0] and not is_time_heading(names[0]) and table.separator != ",":
            names = ["", *names]
    is_title = len(names) == 1 and used > 2
    if is_title:
        return [""] * width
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
        f"{group} {name}" if repeats[name] > 1 and group else name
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
