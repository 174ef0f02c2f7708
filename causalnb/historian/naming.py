"""What tags are called across files, which of them were asked for, and so which columns to read."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath

from causalnb.historian.cells.numbers import is_number
from causalnb.historian.cells.time_forms import shape_of
from causalnb.historian.layout import headings
from causalnb.historian.layout.columns import Layout
from causalnb.historian.layout.headings import key_of
from causalnb.historian.layout.vendors import VENDORS
from causalnb.historian.raw import Kind, Plan, RawTable, as_text
from causalnb.historian.request import Request

MONTHS_IN_ENGLISH = "january february march april may june july august september october november december"
MONTHS = "|".join(f"{name[:3]}({name[3:]})?" for name in MONTHS_IN_ENGLISH.split())
YEAR_AND_MONTH = r"20[1-9]\d[-_. 年]?(0[1-9]|1[0-2])月?([-_. ]?[0-3]\d日?)?"
PART_OF_A_SERIES = rf"{YEAR_AND_MONTH}|({MONTHS})([-_ ]?20\d\d)?|part[-_ ]?\d+"
SERIES_IN_A_NAME = re.compile(rf"[-_ ]*(?<![a-z\d])({PART_OF_A_SERIES})(?![a-z\d])", re.IGNORECASE)
NOT_PLAIN = re.compile(r"[^\d.,+\-eE]")
ISO_TIME = re.compile(r"0000-00-00([ T]00:00(:00(\.0{1,6})?)?)?")


def long_name(key: str, column: str) -> str:
    return f"{key}.{column}" if key and column else key or column


def short_name(tag: str) -> str:
    r"""The tag of a PI path such as \\SERVER\tag, which serves as its description."""
    return tag.rpartition("\\")[2] if tag.startswith("\\\\") else ""


def file_labels(layouts: list[Layout]) -> list[str]:
    """The shortest end of each table's path that tells it from the others, less any month or part number."""
    paths = [PurePosixPath(layout.table.stem).parts for layout in layouts]
    for depth in range(1, max(1, *map(len, paths)) + 1):
        labels = ["/".join(parts[-depth:]) for parts in paths]
        if len(set(labels)) == len(labels):
            break
    return [SERIES_IN_A_NAME.sub("", label).strip("-_ /") for label in labels]


def name_by_file(layouts: list[Layout]) -> None:
    """Among several files, one whose only column is called "Value" holds the tag that it is named after."""
    uses = Counter(signal.name for layout in layouts for signal in layout.signals)
    for layout, label in zip(layouts, file_labels(layouts), strict=True):
        if len(layouts) > 1 and len(layout.signals) == 1 and layout.tag_column is None and label:
            signal = layout.signals[0]
            if key_of(signal.name) in headings.VALUE or re.fullmatch(r"column \d+", signal.name):
                signal.name = label
                layout.notes.append('Columns headed only "Value" are named after their files.')
            elif uses[signal.name] == 1:
                signal.description = signal.description or label


def keep_wanted(layouts: list[Layout], request: Request) -> None:
    """Drop the columns of wide tables that were not asked for."""
    for layout, label in zip(layouts, file_labels(layouts), strict=True):
        if request.tags is None or layout.tag_column is not None:
            continue
        wanted = set(request.tags)
        for signal in layout.signals:
            if long_name(label, signal.name) in wanted:
                signal.name = long_name(label, signal.name)
        layout.signals = [signal for signal in layout.signals if wanted & {signal.name, signal.description}]


def lists_tag_names(table: RawTable) -> bool:
    keys = [{key_of(cell) for cell in row} for row in table.header]
    return any(each.names_from and set(each.names_from) <= row for each in VENDORS.values() for row in keys)


def look_up_names(layout: Layout, lists: list[RawTable]) -> None:
    """Ignition and FactoryTalk number their tags, and name them in another table."""
    if not (layout.vendor and layout.vendor.names_from) or layout.tag_column is None:
        return
    if not any(map(is_number, layout.table.column(layout.tag_column))):
        return
    alike = sorted(lists, key=lambda table: -len(_shared_start(table.name, layout.table.name)))
    for table in chain(alike, layout.table.neighbours()):
        if names := dict(_names_in(table, layout.vendor.names_from)):
            layout.tag_names = names
            layout.notes.append(f"The tags' names come from {table.name}.")
            return
    columns = " and ".join(layout.vendor.names_from)
    layout.notes.append(
        f"The tags are numbered. To name them, read this together with the table of {columns}."
    )


def _shared_start(one: str, other: str) -> str:
    return one[: next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))]


def _names_in(table: RawTable, columns: tuple[str, str]) -> Iterator[tuple[str, str]]:
    for keys in ([key_of(cell) for cell in row] for row in table.header):
        if set(columns) <= set(keys):
            places = [keys.index(column) for column in columns]
            for batch in table.batches(Plan(dict.fromkeys(places, "text"))):
                cells = batch()
                yield from zip(*(map(as_text, cells[place].to_pylist()) for place in places), strict=True)


def plan_for(layout: Layout, request: Request) -> Plan:
    table, columns = layout.table, dict[int, Kind]()
    for signal in layout.all_signals:
        for place in signal.columns:
            columns[place] = "text" if NOT_PLAIN.search("".join(table.column(place))) else "number"
        if signal.quality is not None:
            columns[signal.quality] = "label"
    for number in {signal.clock for signal in layout.signals} if layout.clocks else ():
        clock = layout.clocks[number]
        columns |= dict.fromkeys(clock.columns, "text")
        if all(ISO_TIME.fullmatch(shape_of(cell)) for cell in table.column(clock.column)[::10]):
            columns[clock.column] = "time"
        elif clock.count and layout.decimal != ",":
            columns[clock.column] = "number"
    plan = Plan(columns, layout.decimal or ".", start=request.start, end=request.end)
    if len(layout.clocks) == 1 and len(layout.clocks[0].columns) == 1:
        plan.time_column, count = layout.clocks[0].column, layout.clocks[0].count
        plan.time_count = (count.micros, count.zero) if count and count.micros else None
    plan.looks_back = bool(request.every) or layout.tag_column is not None
    if layout.tag_column is not None:
        columns |= dict.fromkeys([layout.tag_column, *layout.detail_columns.values()], "label")
        names = table.column(layout.tag_column)
        plan.tag_count = len(set(request.tags or names))
        has_aliases = (
            "description" in layout.detail_columns or layout.tag_names or any(map(short_name, names))
        )
        if not has_aliases and not layout.signals[0].name:
            plan.tag_column, plan.tags = layout.tag_column, request.tags
    return plan
