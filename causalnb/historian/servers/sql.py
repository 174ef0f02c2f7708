"""A SQL query or table, read like a file. Values reach the database only as bound parameters."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, listing, unknown
from causalnb.historian.cells.times import micros_of
from causalnb.historian.raw import ANY_ZONE, SAMPLE_ROWS, Batch, Plan, RawTable, as_text, cells_of
from causalnb.historian.request import Request
from causalnb.historian.servers.database import Database, sa

IGNITION_NAMES = "sqlth_te"


def open_sql(source: Any, request: Request) -> RawTable:
    database = Database(source, request.timeout)
    if request.query and request.table:
        raise DataError("Pass either query or table, not both.")
    table = (
        _query(database, request) if request.query else _table(database, _table_name(database, request.table))
    )
    table.neighbours = lambda: (
        _table(database, name) for name in database.tables() if name.lower() == IGNITION_NAMES
    )
    return table


def _raw(database: Database, name: str, headings: list[str], rows: list[Any], batches: Any) -> RawTable:
    if not rows:
        raise database.address.error("It gave no rows. Check the names and the period.")
    return RawTable(
        name, [headings], [[as_text(cell) for cell in row] for row in rows[:SAMPLE_ROWS]], batches, name
    )


def _query(database: Database, request: Request) -> RawTable:
    statement = sa.text(str(request.query).strip().rstrip(";"))
    values = {"start": request.start, "end": request.end, "tags": request.tags, **(request.params or {})}
    for name in statement.compile().params:
        if values.get(name) is None and name not in (request.params or {}):
            raise DataError(
                f"The query has :{name}, but no value for it. Pass it in params, or set that variable."
            )
        value = _bound(values[name], database)
        statement = statement.bindparams(sa.bindparam(name, value, expanding=isinstance(value, list)))
    pages = database.pages(statement)
    first = next(pages)
    unread = [pages]  # the query runs once, unless the dates need a second look

    def batches(plan: Plan) -> Iterator[Batch]:
        seen, rest = ([first], unread.pop()) if unread else ([], database.pages(statement))
        with closing(rest):
            for _, rows in chain(seen, rest):
                yield partial(cells_of, rows, plan)

    return _raw(database, database.address.name, *first, batches)


def _bound(value: Any, database: Database) -> Any:
    if isinstance(value, list | tuple | set | np.ndarray | pd.Index | pd.Series):
        return [_bound(each, database) for each in value]
    if isinstance(value, datetime | np.datetime64):
        moment = pd.Timestamp(value).to_pydatetime(warn=False)
        return str(moment) if database.is_sqlite else moment  # SQLite compares times as text
    return value.item() if isinstance(value, np.generic) else value


def _table_name(database: Database, asked: str | None) -> str:
    if asked and "." in asked:
        return asked
    names = database.tables()
    if asked is None and len(names) != 1:
        raise database.address.error(f"Pass a query, or a table: {listing(names, 20) or 'it has none'}.")
    alike = [name for name in names if asked is None or name.casefold() == asked.casefold()]
    if not alike:
        raise unknown("table", asked, names)
    return asked if asked in alike else alike[0]


def _table(database: Database, name: str) -> RawTable:
    schema, _, bare = name.rpartition(".")
    source = sa.table(bare, schema=schema or None)
    pages = list(database.pages(sa.select(sa.text("*")).select_from(source).limit(SAMPLE_ROWS)))
    headings, sample = pages[0]

    def batches(plan: Plan) -> Iterator[Batch]:
        statement = sa.select(*(sa.column(headings[place]) for place in plan.columns)).select_from(source)
        statement = statement.where(*_conditions(plan, headings, sample[0], database))
        with closing(database.pages(statement.distinct() if plan.only_distinct else statement)) as selected:
            for _, rows in selected:
                yield partial(cells_of, rows, plan, is_projected=True)

    return _raw(database, f"{database.address.name} {name}", headings, sample, batches)


def _conditions(plan: Plan, headings: list[str], example: Any, database: Database) -> Iterator[Any]:
    """Filters with a day to spare, for zones and held values. The reader cuts to the exact period."""
    if (
        plan.tag_column is not None
        and plan.tags
        and example[plan.tag_column] == as_text(example[plan.tag_column])
    ):
        yield sa.column(headings[plan.tag_column]).in_(plan.tags)
    if plan.time_column is None:
        return
    column, written = sa.column(headings[plan.time_column]), example[plan.time_column]
    for moment, side in ((plan.start, -1), (plan.end, 1)):
        if moment is None:
            continue
        limit = moment.tz_localize(None) + side * ANY_ZONE
        if plan.time_count and isinstance(written, int | float):
            value = int((micros_of(limit) - plan.time_count[1]) / plan.time_count[0]) + side
        elif isinstance(written, datetime) or (
            database.is_sqlite and plan.columns[plan.time_column] == "time"
        ):
            value = _bound(limit.normalize() + pd.Timedelta(days=max(side, 0)), database)
        else:
            continue
        yield column <= value if side > 0 else column >= value
