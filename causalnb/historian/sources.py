"""From whatever the user names to tables whose layout is known."""

import os
from collections.abc import Iterator
from typing import Any

import pandas as pd

from causalnb.core.errors import DataError, listing
from causalnb.core.progress import tracked
from causalnb.historian.files.finding import blamed_on, tables_at
from causalnb.historian.layout.columns import Layout, find_layout
from causalnb.historian.naming import lists_tag_names, look_up_names, name_by_file
from causalnb.historian.raw import Details, NoTable, RawTable, from_frame
from causalnb.historian.request import Request

DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def is_opcua(source: Any) -> bool:
    return isinstance(source, str) and source.lower().startswith("opc.tcp://")


def layouts_of(source: Any, request: Request, notes: list[str]) -> list[Layout]:
    """`notes` collects a sentence for each file that was passed over."""
    layouts, name_lists = [], []
    passed_over: list[str] = []
    for table in tracked(_tables(source, request, passed_over), "Opening files"):
        if lists_tag_names(table):
            name_lists.append(table)
            continue
        try:
            with blamed_on(table.name):
                layouts.append(find_layout(table, request))
        except NoTable as error:
            passed_over.append(str(error))
    if not layouts:
        raise DataError(
            " ".join(passed_over[:5])
            or f"{listing(t.name for t in name_lists)} only lists tag names. Read the file of values."
        )
    layouts = _joinable(layouts, request, passed_over)
    notes += passed_over
    for layout in layouts:
        look_up_names(layout, name_lists)
    name_by_file(layouts)
    return layouts


def stated_tags(layouts: list[Layout]) -> Details:
    details: Details = {}
    for layout in layouts:
        details |= {tag: each for tag, each in layout.stated_tags().items() if tag not in details}
    return details


def _tables(source: Any, request: Request, passed_over: list[str]) -> Iterator[RawTable]:
    is_path = isinstance(source, str | os.PathLike)
    is_address = isinstance(source, str) and "://" in source
    if isinstance(source, list | tuple | set | Iterator):
        sources = sorted(source, key=str) if isinstance(source, set | Iterator) else source
        if not sources:
            raise DataError("The list of files is empty. Check the pattern that made it.")
        for each in sources:
            yield from _tables(each, request, passed_over)
    elif isinstance(source, pd.DataFrame):
        yield from_frame(source)
    elif is_opcua(source):
        from causalnb.historian.servers.opcua import open_opcua

        yield open_opcua(source, request)
    elif (
        is_address
        or type(source).__module__.startswith("sqlalchemy")
        or (is_path and str(source).lower().endswith(DATABASE_SUFFIXES))
    ):
        from causalnb.historian.servers.sql import open_sql

        yield open_sql(source, request)
    elif is_path and str(source).strip():
        if request.query or request.table:
            raise DataError("query and table are for databases. Give an address like sqlite:///plant.db.")
        yield from tables_at(source, request, passed_over)
    else:
        raise DataError(
            "Expected a file, a folder, a pattern or a server's address, "
            f"not {'an empty name' if is_path else type(source).__name__}."
        )


def _joinable(layouts: list[Layout], request: Request, passed_over: list[str]) -> list[Layout]:
    """Only a clock can join tables or place rows in a period."""
    timeless = listing(layout.table.name for layout in layouts if not layout.clocks)
    if timed := [layout for layout in layouts if layout.clocks]:
        passed_over += [f"Not read, for want of a clock to join them on: {timeless}."] if timeless else []
        return timed
    if len(layouts) > 1:
        raise DataError(f"{timeless} have no clock to join them on. Read one file, or one sheet, at a time.")
    if request.start or request.end or request.every:
        raise DataError(f"{timeless} has no dates, so start, end and every cannot apply. Check time_column.")
    return layouts
