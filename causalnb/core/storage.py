"""The saved-file format: a zip of one JSON manifest, Arrow tables and NumPy arrays. Never pickle."""

import dataclasses
import importlib
import io
import json
import pkgutil
import zipfile
import zlib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.core.files import PathLike, writing

FORMAT_VERSION = 1
MANIFEST = "causalnb.json"


class Storable:
    """A dataclass that can be saved. Its package, class name and field names are part of the format.

    Fields may hold plain values, times, containers, arrays, pandas objects and other Storables.
    A field with `init=False` is not saved.
    """

    _kinds: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Storable._kinds.setdefault(_kind(cls), cls)


def _kind(cls: type) -> str:
    return f"{cls.__module__.removeprefix('causalnb.').partition('.')[0]}.{cls.__name__}"


def save(value: Storable, path: PathLike, overwrite: bool = False) -> Path:
    with writing(path, overwrite) as draft, zipfile.ZipFile(draft, "w") as archive:
        manifest = {"format": FORMAT_VERSION, "content": _encode(value, archive)}
        archive.writestr(MANIFEST, json.dumps(manifest, ensure_ascii=False), zipfile.ZIP_DEFLATED)
    return Path(path)


def load(path: PathLike) -> Any:
    """Open anything that causalnb saved: a result, a monitor, a history or expert knowledge."""
    source = Path(path).expanduser()
    if not source.is_file():
        raise DataError(f"There is no file {source}. Check the name and the working folder.")
    with source.open("rb") as file:
        is_expert = source.suffix.lower() == ".toml" or b"# Expert knowledge" in file.read(32)
    if is_expert:  # the one format that people edit, so it is text
        return _class_named("discovery.Expert").load(source)
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] <= FORMAT_VERSION:
                return _decode(manifest["content"], archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, TypeError, ValueError) as error:
        raise DataError(
            f"{source} is damaged, or was not saved by causalnb ({error}). "
            "For a historian export, use read_historian."
        ) from error
    raise DataError(
        f"{source} was saved by a newer causalnb (format {manifest['format']}; this one reads up to "
        f"{FORMAT_VERSION}). Upgrade causalnb to open it."
    )


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """Plain values stand as they are; anything else becomes {its type: its parts}."""

    def each(parts: Any) -> list[Any]:
        return [_encode(part, archive) for part in parts]

    match value:
        case _ if value is pd.NaT:
            return {"time": [None, None]}
        case datetime() | np.datetime64():
            time = pd.Timestamp(value)
            return {"time": [time.isoformat(), getattr(time.tz, "key", getattr(time.tz, "zone", None))]}
        case timedelta() | np.timedelta64():
            return {"duration": [pd.Timedelta(value).value, pd.Timedelta(value).unit]}
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return each(value)
        case tuple():
            return {"tuple": each(value)}
        case dict():
            return {"dict": [each(pair) for pair in value.items()]}
        case np.ndarray():
            return {"array": _write_array(value, archive)}
        case pd.RangeIndex():
            return {"range": each([value.start, value.stop, value.step, value.name])}
        case pd.Index() if value.dtype == object and value.nlevels == 1:  # tag names may be of mixed types
            return {"labels": each([list(value), value.name])}
        case pd.Index():
            levels = _write_table(value.to_frame(index=False), archive)
            return {"index": [levels, each(value.names), getattr(value, "freqstr", None)]}
        case pd.Series():
            return {"series": each([value.to_frame(0), value.name])}
        case pd.DataFrame():
            return {"frame": [_write_table(value, archive), *each([value.index, value.columns])]}
        case Storable():
            names = [field.name for field in dataclasses.fields(value) if field.init]  # type: ignore[arg-type]
            fields = dict(zip(names, each(getattr(value, name) for name in names), strict=True))
            return {"object": [_kind(type(value)), fields]}
    raise TypeError(f"A {type(value).__name__} cannot be saved.")


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    def each(parts: Any) -> list[Any]:
        return [_decode(part, archive) for part in parts]

    match value:
        case list():
            return each(value)
        case {"time": [text, zone]}:
            return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)
        case {"duration": [nanoseconds, unit]}:
            return pd.Timedelta(nanoseconds).as_unit(unit)
        case {"tuple": parts}:
            return tuple(each(parts))
        case {"dict": pairs}:
            return dict(each(pairs))
        case {"array": member}:
            return np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
        case {"range": parts}:
            start, stop, step, name = each(parts)
            return pd.RangeIndex(start, stop, step, name=name)
        case {"labels": [labels, name]}:
            return pd.Index(each(labels), dtype=object, name=_decode(name, archive), tupleize_cols=False)
        case {"index": [member, names, frequency]}:
            levels = _read_table(member, archive)
            index = pd.MultiIndex.from_frame(levels) if len(names) > 1 else pd.Index(levels["0"])
            return (type(index)(index, freq=frequency) if frequency else index).set_names(each(names))
        case {"series": [frame, name]}:
            return _decode(frame, archive)[0].rename(_decode(name, archive))
        case {"frame": [member, *axes]}:
            index, columns = each(axes)
            table = _read_table(member, archive) if len(columns) else pd.DataFrame(index=index)
            return table.set_axis(index).set_axis(columns, axis=1)
        case {"object": [kind, fields]}:
            return _class_named(kind)(**dict(zip(fields, each(fields.values()), strict=True)))
        case dict():
            raise ValueError(f"unknown content {list(value)}")
    return value


def _class_named(kind: str) -> Any:
    """Only Storables can be built. They register when their package's modules are imported."""
    package = kind.partition(".")[0]
    if kind not in Storable._kinds and package in {
        "historian",
        "discovery",
        "effects",
        "valve",
        "network",
        "fleet",
    }:
        for module in pkgutil.iter_modules([str(Path(__file__).parent.parent / package)]):
            importlib.import_module(f"causalnb.{package}.{module.name}")
    return Storable._kinds[kind]


def _write_array(array: np.ndarray, archive: zipfile.ZipFile) -> str:
    member, buffer = f"{len(archive.filelist)}.npy", io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    archive.writestr(member, buffer.getbuffer(), zipfile.ZIP_DEFLATED, compresslevel=1)
    return member


def _write_table(frame: pd.DataFrame, archive: zipfile.ZipFile) -> str:
    member, buffer = f"{len(archive.filelist)}.arrow", io.BytesIO()
    columns = {str(place): frame.iloc[:, place].array for place in range(frame.shape[1])}
    pd.DataFrame(columns, copy=False).to_feather(buffer, compression="zstd")
    archive.writestr(member, buffer.getbuffer())
    return member


def _read_table(member: str, archive: zipfile.ZipFile) -> pd.DataFrame:
    return pd.read_feather(io.BytesIO(archive.read(member)))
