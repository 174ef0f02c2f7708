"""Parquet that holds many machines, named in a column or in folders such as machine=fan7."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from causalnb.core.errors import DataError, unknown
from causalnb.core.progress import check_stop, tracked
from causalnb.core.storage import Storable
from causalnb.core.tasks import run_tasks
from causalnb.historian.files.finding import blamed_on, in_natural_order, is_hidden
from causalnb.historian.raw import ANY_ZONE
from causalnb.historian.request import Request

USUAL_COLUMN = "machine"
NAMELESS = "(no name)"
NAMELESS_FOLDER = "__HIVE_DEFAULT_PARTITION__"
ROW_NUMBERS = "__index_level_0__"  # pandas writes them when rows were sorted or filtered
SUFFIXES = {".parquet", ".pq"}
FILES_TO_ASK = 3


@dataclass
class MachineRows(Storable):
    """Where one machine's rows lie. Whoever analyses them reads them."""

    files: list[str]
    column: str
    name: Any

    def read(self, request: Request) -> pd.DataFrame:
        """The rows of about the period, in the wanted columns. `read_historian` then cuts them exactly."""
        parts: list[pa.Table] = []
        for file in self.files:
            with blamed_on(_short(file)):
                parts += self._parts(file, request)
        with blamed_on(f"The files of {self.name}"):
            table = pa.concat_tables(parts, promote_options="permissive")
        if not table.num_rows:
            raise DataError("There are no rows in this period. Check start and end.")
        return table.to_pandas(ignore_metadata=True, split_blocks=True, use_threads=False)

    def _parts(self, file: str, request: Request) -> Iterator[pa.Table]:
        fragment = next(ds.dataset(file, format="parquet").get_fragments())
        schema, wanted = fragment.physical_schema, _near_period(fragment.physical_schema, request)
        if _folder_name(file, self.column) is None:
            field = pc.field(self.column)
            wanted &= field.is_null(nan_is_null=True) if self.name == NAMELESS else field == self.name
        columns = [name for name in _needed(schema, request.tags) if name != self.column]
        yield schema.empty_table().select(columns)
        for batch in fragment.to_batches(columns=columns, filter=wanted, use_threads=False):
            check_stop()
            yield pa.Table.from_batches([batch])


def _needed(schema: pa.Schema, tags: list[str] | None) -> list[str]:
    """If the tags are plainly columns, other columns of floats can only be other tags."""
    columns = [each for each in schema if not (each.name == ROW_NUMBERS and pa.types.is_integer(each.type))]
    has_clock = any(pa.types.is_timestamp(each.type) for each in columns)
    if tags and has_clock and set(tags) <= set(schema.names):
        columns = [each for each in columns if each.name in tags or not pa.types.is_floating(each.type)]
    return [each.name for each in columns]


def _near_period(schema: pa.Schema, request: Request) -> pc.Expression:
    """Wider than the period, which allows for any zone and for a value that is held into it."""
    near = pc.scalar(True)
    clocks = [each for each in schema if pa.types.is_timestamp(each.type)]
    if len(clocks) == 1:
        time, slack = pc.field(clocks[0].name), 2 * ANY_ZONE + (request.max_gap or pd.Timedelta(0))
        if request.start:
            near &= time.is_null() | (time >= pa.scalar(request.start - slack, clocks[0].type))
        if request.end:
            near &= time.is_null() | (time <= pa.scalar(request.end + slack, clocks[0].type))
    return near


def parquet_files(paths: list[Path]) -> list[str]:
    found = []
    for path in paths:
        within = (each for each in tracked(path.rglob("*"), "Listing files") if each.is_file())
        found += [each for each in within if _is_shown(each.relative_to(path))] if path.is_dir() else [path]
    return [str(each) for each in sorted(found, key=in_natural_order) if each.suffix.lower() in SUFFIXES]


def _is_shown(path: PurePath) -> bool:
    """Spark keeps unfinished files under names that begin with an underscore."""
    return not is_hidden(path) and not any(part.startswith("_") for part in path.parts)


def usual_column(files: list[str]) -> str | None:
    """The folders' key or the column that is called "machine", in any case, if there is one."""
    for file in files[:FILES_TO_ASK]:
        names = list(_folder_keys(file))
        with suppress(OSError, pa.ArrowException):  # a bad file is reported when its rows are read
            names += pq.read_schema(file).names
        if usual := [name for name in names if name.casefold() == USUAL_COLUMN]:
            return usual[0]
    return None


def split_by_machine(files: list[str], column: str, client: Any) -> tuple[dict[Any, Any], dict[str, str]]:
    """Each machine's rows by its name, and the reason for each file whose machines are unknown."""
    if not files:
        raise DataError("machine_column is for Parquet files or one DataFrame, and there are none.")
    names: dict[str, Any] = {file: [name] for file in files if (name := _folder_name(file, column))}
    unnamed = [file for file in files if file not in names]
    found = run_tasks(partial(_machines_in, column), unnamed, "Listing machines", client=client)
    names |= dict(zip(unnamed, found, strict=True))
    machines: dict[Any, MachineRows] = {}
    for file in files:
        for name in [] if isinstance(names[file], str) else names[file]:
            machines.setdefault(name, MachineRows([], column, name)).files.append(file)
    in_order = sorted(machines, key=lambda name: in_natural_order(PurePath(str(name))))
    damaged = {_short(file): reason for file, reason in names.items() if isinstance(reason, str)}
    return {name: machines[name] for name in in_order}, damaged


def _machines_in(column: str, file: str) -> list[Any] | str:
    """The names in one file, of which only that column is read; or the reason why it cannot be."""
    names: dict[Any, None] = {}
    try:
        with blamed_on(_short(file)), pq.ParquetFile(file) as parquet:
            if column not in parquet.schema_arrow.names:
                raise unknown("column", column, [*_folder_keys(file), *parquet.schema_arrow.names])
            for batch in parquet.iter_batches(1 << 20, columns=[column], use_threads=False):
                check_stop()
                names |= dict.fromkeys(batch.column(0).unique().to_pylist())
    except DataError as error:
        return str(error)
    return list(dict.fromkeys(NAMELESS if pd.isna(name) else name for name in names))


def _folder_keys(file: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in PurePath(file).parent.parts)
    return {unquote(key): unquote(value) for key, equals, value in pairs if equals}


def _folder_name(file: str, column: str) -> str | None:
    name = _folder_keys(file).get(column)
    return NAMELESS if name in (NAMELESS_FOLDER, "") else name


def _short(file: str) -> str:
    """Files in different folders often share a name, such as part-0.parquet."""
    path = PurePath(file)
    return "/".join(path.parts[-1 - max(len(_folder_keys(file)), 1) :])
