"""The columns that hold values: their names, units and quality columns."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, pairwise

from causalnb.core.errors import listing
from causalnb.historian.cells.numbers import is_number
from causalnb.historian.layout import headings
from causalnb.historian.layout.clocks import Clock
from causalnb.historian.layout.header import Header, distinct
from causalnb.historian.layout.headings import is_time_heading, is_unit, key_of, unit_in
from causalnb.historian.layout.vendors import GOOD_WORDS, Vendor, code_in, is_quality_word
from causalnb.historian.raw import RawTable
from causalnb.historian.request import Request

WITH_UNIT = re.compile(r"([-+]?[\d.,]+) ?([^\d\s.,].*)")
QUALITY_SUFFIX = re.compile(r"(.+?)[\W_]*(quality|qual|status|(?<=[\W_])q|质量|品质)\W*", re.IGNORECASE)


@dataclass
class Signal:
    name: str
    columns: list[int]
    """The first of these that is filled holds the value."""
    clock: int = 0
    """Its place among the layout's clocks."""
    quality: int | None = None
    description: str = ""
    unit: str = ""
    suffix: str = ""
    """The unit, if it is written after every number."""
    is_time_of_day: bool = False
    copy_of: str = ""
    """The name that it shares with an earlier column."""


def long_signals(table: RawTable, header: Header, free: list[int], vendor: Vendor | None) -> list[Signal]:
    """One nameless signal; or several, where each row gives several values of one machine."""
    keys = {key_of(header.names[place]): place for place in reversed(free)}
    preferred = [vendor.quality] if vendor and vendor.quality else []
    graded = [keys[key] for key in [*preferred, *sorted(headings.QUALITY)] if key in keys]
    graded += [place for place in free if _holds_grades(table.column(place), sure=True)]
    values = [keys[key] for key in vendor.values.split() if key in keys] if vendor else []
    values = values or [place for key, place in keys.items() if key in headings.VALUE][-1:]
    if values:
        graded += [place for key, place in keys.items() if key in headings.QUALITY_OR_TAG]
        return [Signal("", values, quality=next(iter(graded), None))]
    numeric = [
        n
        for n in free
        if n not in graded and any(map(is_number, table.column(n))) and not _counts_rows(table, header, n)
    ]
    names = distinct([header.names[n] or f"column {n + 1}" for n in numeric], [""] * len(numeric))
    return [
        Signal(
            name if len(numeric) > 1 else "",
            [n],
            quality=next(iter(graded), None),
            unit=header.units[n] or unit_in(name),
        )
        for n, name in zip(numeric, names, strict=True)
    ]


def wide_signals(
    table: RawTable,
    header: Header,
    free: list[int],
    clocks: list[Clock],
    vendor: Vendor | None,
    request: Request,
    notes: list[str],
) -> list[Signal]:
    counters = [
        n for n in free if _counts_rows(table, header, n) and header.names[n] not in (request.tags or ())
    ]
    if named := [header.names[place] for place in counters if header.names[place]]:
        notes.append(f"Set aside because it only numbers the rows: {listing(named)}.")
    free = [place for place in free if place not in counters]
    graded = _quality_columns(table, header, free, vendor)
    places = [place for place in free if place not in graded.values()]
    owners = [_owner(place, clocks, free[0]) for place in places]
    names = [
        _name(header, place, clocks[owner].column if len(clocks) > 1 else None)
        for place, owner in zip(places, owners, strict=True)
    ]
    groups = list(accumulate(header.above, _or_left))
    unique = distinct(names, [groups[place] for place in places])
    if repeated := [name for name, count in Counter(names).items() if count > 1 and name in unique]:
        notes.append(f"Several columns are named {listing(repeated)}; those that differ were told apart.")
    suffixes = [_suffix(table.column(place)) for place in places]
    return [
        Signal(
            unique[n],
            [place],
            owners[n],
            graded.get(place),
            header.descriptions[place] if header.descriptions[place] != unique[n] else "",
            header.units[place] or unit_in(header.names[place]) or suffixes[n],
            suffixes[n],
            copy_of=names[n] if unique[n].startswith(f"{names[n]} (") else "",
        )
        for n, place in enumerate(places)
    ]


def _or_left(left: str, cell: str) -> str:
    """A merged cell names its whole group of columns."""
    return cell or left


def _suffix(cells: list[str]) -> str:
    if any(map(is_number, cells[:20])):
        return ""
    units = {found[2] for cell in cells[:20] if (found := WITH_UNIT.fullmatch(cell)) and is_unit(found[2])}
    return units.pop() if len(units) == 1 else ""


def _owner(place: int, clocks: list[Clock], first_value: int) -> int:
    """The clock to the left of a column, or to its right in a table that puts the values first."""
    to_the_left = sum(clock.column < place for clock in clocks)
    return (
        max(0, to_the_left - 1)
        if len(clocks) < 2 or clocks[0].column < first_value
        else min(to_the_left, len(clocks) - 1)
    )


def _name(header: Header, place: int, own_clock: int | None) -> str:
    """In a pair of columns the tag's name may stand over either, or in the row above "Time, Value"."""
    cells = [row[n] for row in header.rows for n in (place, own_clock)] if own_clock is not None else []
    names = (
        c
        for c in cells
        if c and key_of(c) not in headings.VALUE - {"v"} and not (len(c) > 1 and is_time_heading(c))
    )
    return next(names, header.names[place] or f"column {place + 1}")


def _counts_rows(table: RawTable, header: Header, place: int) -> bool:
    name = header.names[place]
    if key_of(name) not in headings.COUNTER or not any(header.names) or (place and not name):
        return False
    numbers = [number for cell in table.column(place) if (number := code_in(cell)) is not None]
    steps = Counter(after - before for before, after in pairwise(numbers))
    return len(numbers) > 1 and max(steps[1], steps[-1]) >= 0.8 * (len(numbers) - 1)


def _holds_grades(cells: list[str], sure: bool) -> bool:
    """Whether these could be quality codes or words; if `sure`, whether they can be nothing else."""
    kinds = set(cells)
    if sure:
        is_opc = "192" in kinds and kinds <= {"192", "0", "24", "64", "28", "8", "216"}
        return is_opc or (
            any(kind.casefold().startswith(("good", "好")) for kind in kinds)
            and all(map(is_quality_word, kinds))
        )
    return len(kinds) <= 12 and all(not is_number(kind) or code_in(kind) is not None for kind in kinds)


def _quality_columns(
    table: RawTable, header: Header, free: list[int], vendor: Vendor | None
) -> dict[int, int]:
    """The quality column of each value column. A pump's Status or a product's Quality is a tag."""
    by_name = {re.sub(r"[\W_]+value$", "", header.names[place], flags=re.I): place for place in free}
    keys = [key_of(name) for name in header.names]
    graded: dict[int, int] = {}
    for place in free:
        cells, key = table.column(place), keys[place]
        suffixed = QUALITY_SUFFIX.fullmatch(header.names[place])
        is_named = key in headings.QUALITY | headings.QUALITY_OR_TAG
        if not (is_named or suffixed) or not _holds_grades(cells, sure=False):
            continue
        is_sure = _holds_grades(cells, sure=True) or bool(vendor and key == vendor.quality)
        is_sure = is_sure or (key in headings.QUALITY and any(map(GOOD_WORDS.match, cells)))
        others = [n for n in free if n != place and keys[n] != key]
        if suffixed and suffixed[1] in by_name:
            if is_sure or suffixed[2].casefold() != "status":
                graded[by_name[suffixed[1]]] = place
        elif is_named and keys.count(key) > 1 and place - 1 in others:
            if is_sure or key in headings.QUALITY or keys[place - 1] in headings.VALUE:
                graded[place - 1] = place
        elif is_named and (
            is_sure
            or any(keys[n] in headings.VALUE - {"v"} for n in others)
            or (key in headings.QUALITY and len(others) == 1)
        ):
            graded |= dict.fromkeys(others, place)
    return graded
