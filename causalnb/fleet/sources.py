"""From what the user names to one source per machine. No rows are read here."""

import glob
import os
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from causalnb.core.errors import DataError, unknown
from causalnb.fleet import dataset
from causalnb.historian.files.finding import in_natural_order, is_data, is_hidden

MOST_MACHINES = 10_000

Sources = dict[Any, Any]


def sources_of(machines: Any, column: str | None, client: Any) -> tuple[Sources, dict[str, str]]:
    """Each machine's source by its name, and the reason for each shared file that cannot be read."""
    damaged: dict[str, str] = {}
    if isinstance(machines, Mapping):
        if column is not None:
            raise DataError("A dict already names its machines. Leave machine_column out.")
        sources = {name: _anywhere(source) for name, source in machines.items()}
    elif isinstance(machines, pd.DataFrame):
        sources = _split(machines, column or dataset.USUAL_COLUMN)
    elif isinstance(machines, Iterable | os.PathLike):
        several = [machines] if isinstance(machines, str | os.PathLike) else list(machines)
        if all(_is_path(each) for each in several):
            paths = [path for each in several for path in _matches(_anywhere(each))]
            sources, damaged = _from_paths(paths, column, client, is_listed=several[:1] != [machines])
        else:
            raise DataError('Give tables and servers their names in a dict, like {"fan 1": table}.')
    else:
        raise DataError(
            "machines must be a dict of names and sources, a folder, a pattern or a list of files, "
            f"not a {type(machines).__name__}."
        )
    if not sources:
        raise DataError(
            " ".join(list(damaged.values())[:3]) or "There are no machines. Check the folder or the list."
        )
    _check_count(len(sources))
    return sources, damaged


def is_on_disk(source: Any) -> bool:
    """Whether a saved result can find these rows again. An address may hold a password, so it is not kept."""
    if isinstance(source, list):
        return all(map(_is_path, source))
    return _is_path(source) or isinstance(source, dataset.MachineRows)


def _check_count(machines: int) -> None:
    if machines > MOST_MACHINES:
        raise DataError(
            f"There are {machines:,} machines, and the limit is {MOST_MACHINES:,}. Check what names them, "
            "or analyse the fleet in parts."
        )


def _is_path(source: Any) -> bool:
    return isinstance(source, os.PathLike) or (isinstance(source, str) and "://" not in source)


def _anywhere(source: Any) -> Any:
    """Paths in full, because a worker has a working folder of its own."""
    if isinstance(source, list | tuple):
        return [_anywhere(each) for each in source]
    if _is_path(source) and str(source).strip():
        return os.path.abspath(Path(source).expanduser())  # noqa: PTH100 (resolve would rename a link)
    return source


def _split(frame: pd.DataFrame, column: str) -> Sources:
    if column not in frame.columns:
        raise DataError(f"{unknown('column', column, frame.columns)} Name the machines' in machine_column.")
    _check_count(frame[column].nunique())
    groups = frame.drop(columns=column).groupby(frame[column].to_numpy(), dropna=False)
    return {dataset.NAMELESS if pd.isna(name) else name: rows for name, rows in groups}


def _matches(name: str) -> list[Path]:
    """A name that matches nothing stays, so that its machine is reported as missing."""
    if os.path.exists(name) or not any(sign in name for sign in "*?"):  # noqa: PTH110
        return [Path(name)]
    found = glob.glob(name.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    return _holding_data(map(Path, found))


def _holding_data(paths: Iterable[Path]) -> list[Path]:
    shown = (path for path in paths if not is_hidden(PurePath(path.name)))
    return sorted((path for path in shown if path.is_dir() or is_data(path)), key=in_natural_order)


def _from_paths(
    paths: list[Path], column: str | None, client: Any, *, is_listed: bool
) -> tuple[Sources, dict[str, str]]:
    paths = list(dict.fromkeys(paths))
    is_alone = len(paths) == 1 and not is_listed
    if is_alone and not paths[0].exists():
        raise DataError(f"There is no file or folder {paths[0]}. The working folder is {Path.cwd()}.")
    files = dataset.parquet_files(paths)
    if column := column or dataset.usual_column(files):
        return dataset.split_by_machine(files, column, client)
    if is_alone and paths[0].is_dir():
        paths = _holding_data(paths[0].iterdir())
    elif is_alone:
        raise DataError(
            f"{paths[0].name} is one file. If it is Parquet with a column that names each row's machine, "
            "pass machine_column. Otherwise give a folder or a list, with a file for each machine."
        )
    keys = {path.name.partition("=")[0] if "=" in path.name and path.is_dir() else "" for path in paths}
    if len(keys) == 1 and (key := keys.pop()):
        raise DataError(
            f"Pass machine_column: the folders are split by {key!r}, which may or may not be the machine."
        )
    return dict(zip(_names(paths), map(str, paths), strict=True)), {}


def _names(paths: list[Path]) -> list[str]:
    """The parts of each path that tell it from the others, without its endings where that is enough."""
    bare = [path if path.is_dir() else _without_endings(path) for path in paths]
    parts = [path.parts for path in (bare if len(set(bare)) == len(bare) else paths)]
    if len(parts) < 2:
        return [each[-1] for each in parts]
    for end in (0, -1):
        while all(len(each) > 1 and each[end] == parts[0][end] for each in parts):
            parts = [each[1:] if end == 0 else each[:-1] for each in parts]
    return ["/".join(each) for each in parts]


def _without_endings(path: Path) -> Path:
    while is_data(path):
        path = path.with_suffix("")
    return path
