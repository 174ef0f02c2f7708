"""Parquet, of which only the needed columns and row groups are read."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from causalnb.historian.raw import ANY_ZONE, SAMPLE_ROWS, Batch, NoTable, Plan, RawTable, Rows, sample_of

SAMPLE_CELLS = 2000
FEW_COLUMNS = 12
PANDAS_INDEX = "__index_level_"
TELLING = re.compile(r"time|date|stamp|qual|status|__index|时间|质量|品质|[\W_]q$", re.IGNORECASE)
BATCH_CELLS = 4_000_000
BUFFER_BYTES = 1 << 16


def open_parquet(name: str, source: Callable[[], Any]) -> RawTable:
    with pq.ParquetFile(source(), buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
        names = file.schema_arrow.names
        if not file.metadata.num_rows:
            raise NoTable("It has no rows. Check that the export's period holds data.")
        sample = _sample(file)

    def batches(plan: Plan) -> Iterator[Batch]:
        wanted = {place: names[place] for place in plan.columns}
        with pq.ParquetFile(source(), pre_buffer=False) as file:
            groups = row_groups(file, plan)
            size = BATCH_CELLS // len(wanted) + 1
            for batch in file.iter_batches(size, groups, list(wanted.values())) if groups else ():
                yield partial(dict, {place: batch.column(name) for place, name in wanted.items()})

    header = ["" if name.startswith(PANDAS_INDEX) else name for name in names]
    return RawTable(name, [header], sample, batches)


def _sample(file: pq.ParquetFile) -> Rows:
    """Among many columns, one of floats can only be a tag, so it stands unread."""
    schema = file.schema_arrow
    names = [
        each.name
        for place, each in enumerate(schema)
        if place < FEW_COLUMNS or not pa.types.is_floating(each.type) or TELLING.search(each.name)
    ]
    rows = min(SAMPLE_ROWS, 20 + SAMPLE_CELLS // len(schema))
    columns: dict[str, tuple[str, ...]] = {}
    # A few columns at a time, since each holds a whole page while it is read.
    for n in range(0, len(names), FEW_COLUMNS):
        batch = next(file.iter_batches(rows, columns=names[n : n + FEW_COLUMNS], use_threads=False))
        columns |= dict(zip(batch.schema.names, zip(*sample_of(batch), strict=True), strict=True))
    for each in schema:
        if each.name.startswith(PANDAS_INDEX) and pa.types.is_integer(each.type):
            columns[each.name] = ("",) * len(batch)  # only row numbers
    unread = ["0.5"] * len(batch)
    return [list(row) for row in zip(*(columns.get(name, unread) for name in schema.names), strict=True)]


def row_groups(file: pq.ParquetFile, plan: Plan) -> list[int]:
    """The groups whose statistics allow a wanted tag in the wanted period."""
    groups = list(range(file.num_row_groups))
    if plan.tag_column is not None and plan.tags:
        names = _ranges(file, plan.tag_column, str)
        groups = [
            n for n in groups if n not in names or any(names[n][0] <= tag <= names[n][1] for tag in plan.tags)
        ]
    if plan.time_column is None or not (plan.start or plan.end):
        return groups
    times = _ranges(file, plan.time_column, datetime)
    kind = file.schema_arrow.field(plan.time_column).type
    is_zoned = pa.types.is_timestamp(kind) and kind.tz is not None

    def bound(moment: pd.Timestamp, side: int) -> pd.Timestamp:
        if is_zoned == bool(moment.tz):
            return moment
        return moment.tz_localize("UTC" if is_zoned else None) + side * ANY_ZONE

    if plan.end:
        groups = [n for n in groups if n not in times or times[n][0] <= bound(plan.end, 1)]
    if plan.start:
        before = [n for n in groups if n in times and times[n][1] < bound(plan.start, -1)]
        if plan.looks_back and before:
            latest = max(times[n][1] for n in before)
            before = [n for n in before if times[n][1] < latest - ANY_ZONE]
        groups = sorted(set(groups) - set(before))
    return groups


def _ranges(file: pq.ParquetFile, place: int, kind: type) -> dict[int, tuple[Any, Any]]:
    leaves = [file.schema.column(n).path for n in range(len(file.schema))]
    name = file.schema_arrow.names[place]
    if name not in leaves:
        return {}
    found = (
        file.metadata.row_group(n).column(leaves.index(name)).statistics for n in range(file.num_row_groups)
    )
    return {
        n: (each.min, each.max)
        for n, each in enumerate(found)
        if each is not None and each.has_min_max and isinstance(each.min, kind)
    }
