"""From a path, a pattern or a folder to the tables in it. A file's content tells its kind, not its name."""

import difflib
import glob
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

import pyarrow as pa

from causalnb.core.errors import DataError, listing
from causalnb.historian.files import archives
from causalnb.historian.files.parquet import open_parquet
from causalnb.historian.files.text import Opener, open_text
from causalnb.historian.files.workbook import open_sheet, sheets_of
from causalnb.historian.raw import NoTable, RawTable
from causalnb.historian.request import Request

SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".prn", ".tab", ".asc", ".log", ".xlsx", ".xlsm", ".xlsb", ".xls"}
SUFFIXES |= {".ods", ".parquet", ".pq", ".gz", ".zip"}
PAPERWORK = re.compile(r"(licen[cs]e|readme|notice|copying)\b", re.IGNORECASE)
DEEPEST_ARCHIVE = 2
NEIGHBOURS_TO_TRY = 10


@dataclass
class File:
    name: str
    open: Opener
    size: int
    path: Path | None = None
    """None inside an archive."""
    depth: int = 0


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Whatever goes wrong with a file becomes a DataError that names it."""
    try:
        yield
    except DataError as error:
        if str(error).startswith(name):
            raise
        raise type(error)(f"{name}: {error}") from None
    except UnicodeError as error:
        raise DataError(
            f"{name}: Its text is cut off, or is not all {getattr(error, 'encoding', 'in one encoding')}. "
            'Pass its encoding, like encoding="gbk" or "cp1252".'
        ) from None
    except PermissionError:
        raise DataError(f"{name}: It cannot be opened. Close it in Excel, or check your rights.") from None
    except (
        EOFError,
        OSError,
        NotImplementedError,
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        zlib.error,
        pa.ArrowException,
    ) as error:
        raise DataError(f"{name}: It is cut off or damaged ({error}). Copy or export it again.") from None


def tables_at(source: str | os.PathLike[str], request: Request, passed_over: list[str]) -> Iterator[RawTable]:
    """`passed_over` collects a sentence for each file that holds no table."""
    paths, root = _paths(Path(source).expanduser(), passed_over)
    for path in paths:
        name = path.relative_to(root).as_posix()
        with blamed_on(name):
            file = File(name, partial(_open, path), path.stat().st_size, path)
        yield from _tables_in(file, request, passed_over)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def is_data(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES and not PAPERWORK.match(path.name)


def in_natural_order(path: PurePath) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.as_posix())]


def _paths(source: Path, passed_over: list[str]) -> tuple[list[Path], Path]:
    if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return [source], source.parent
    if os.path.isdir(source):  # noqa: PTH112
        found = [path for path in source.iterdir() if path.is_file()]
        if not any(map(is_data, found)):
            found = [path for path in source.rglob("*") if path.is_file()]
        elif folders := [path.name for path in source.iterdir() if path.is_dir() and path.name[0] != "."]:
            passed_over.append(
                f"Folders within were not read: {listing(folders)}. The pattern **/* takes them in."
            )
        root = source
    else:
        # Brackets are common in names and rare in patterns.
        patterns = (str(source).replace("[", "[[]"), str(source))
        matches = next(filter(None, (glob.glob(each, recursive=True) for each in patterns)), [])  # noqa: PTH207
        found = [Path(match) for match in matches if Path(match).is_file()]
        if not found:
            raise _not_found(source)
        root = Path(os.path.commonpath([path.parent for path in found]))
    found = sorted((path for path in found if not is_hidden(path.relative_to(root))), key=in_natural_order)
    is_chosen_by_suffix = root != source and source.suffix and "*" not in source.suffix
    data = [path for path in found if is_chosen_by_suffix or is_data(path)]
    if not data:
        raise DataError(f"{source} holds no CSV, text, Excel or Parquet files. Check the name.")
    if others := sorted(path.name for path in set(found) - set(data)):
        passed_over.append(f"Not data, so not read: {listing(others)}.")
    return data, root


def _not_found(source: Path) -> DataError:
    names = os.listdir(source.parent) if os.path.isdir(source.parent) else []  # noqa: PTH112, PTH208
    nearest = difflib.get_close_matches(source.name, names, n=1)
    advice = f"Did you mean {nearest[0]}?" if nearest else f"The working folder is {Path.cwd()}."
    return DataError(f"There is no file {source}. {advice}")


def _tables_in(file: File, request: Request, passed_over: list[str]) -> Iterator[RawTable]:
    with blamed_on(file.name):
        members, sheets = _contents(file, request, passed_over)
    for member in members:
        yield from _tables_in(member, request, passed_over)
    for name, (stem, open_table) in sheets.items():
        try:
            with blamed_on(name):
                table = open_table(name)
        except NoTable as error:
            passed_over.append(str(error))
            continue
        table.stem = stem
        if file.path:
            table.neighbours = partial(_neighbours, file.path, request)
        yield table


def _contents(
    file: File, request: Request, passed_over: list[str]
) -> tuple[list[File], dict[str, tuple[str, Callable[[str], RawTable]]]]:
    """The files packed in this one; or else, by name, the stem of each of its tables and how to open it."""
    with file.open() as stream:
        magic = stream.read(4)
    stem = re.sub(r"(\.[A-Za-z]\w{1,6})?(\.gz)?$", "", file.name, count=1, flags=re.IGNORECASE)
    if file.depth > DEEPEST_ARCHIVE:
        raise DataError("It lies in too many archives within archives. Unpack them first.")
    if magic.startswith(b"\x1f\x8b"):
        return [File(file.name, partial(archives.gunzipped, file.open), file.size, None, file.depth + 1)], {}
    if magic == b"PAR1":
        content = file.path or pa.py_buffer(archives.in_memory(file.open).getbuffer())
        return [], {file.name: (stem, partial(open_parquet, source=lambda: content))}
    if magic in (b"PK\x03\x04", b"PK\x05\x06"):
        with file.open() as stream, zipfile.ZipFile(stream) as archive:
            members, is_workbook = archive.infolist(), archives.is_workbook(archive)
        most = archives.MOST_IN_MEMORY if is_workbook else archives.MOST_BYTES
        archives.check_expansion(file.size, sum(member.file_size for member in members), most)
        if not is_workbook:
            return _members(file, members, passed_over), {}
    elif magic != b"\xd0\xcf\x11\xe0":
        return [], {file.name: (stem, partial(open_text, opener=file.open, encoding=request.encoding))}
    sheets = sheets_of(archives.in_memory(file.open), request.sheet)
    if len(sheets) == 1:
        return [], {file.name: (stem, partial(open_sheet, rows=next(iter(sheets.values()))))}
    return [], {
        f"{file.name}/{name}": (f"{stem}/{name}", partial(open_sheet, rows=rows))
        for name, rows in sheets.items()
    }


def _members(file: File, members: list[zipfile.ZipInfo], passed_over: list[str]) -> list[File]:
    members = [each for each in members if not each.is_dir() and not is_hidden(PurePath(each.filename))]
    if any(each.filename == "causalnb.json" for each in members):
        raise DataError("It was saved by causalnb. Open it with causalnb.load.")
    data = [each for each in members if is_data(PurePath(each.filename)) or len(members) == 1]
    if not data:
        raise DataError("It holds no CSV, text, Excel or Parquet files.")
    if others := [each.filename for each in members if each not in data]:
        passed_over.append(f"Not data, so not read: {listing(others)}.")
    return [
        File(
            f"{file.name}/{each.filename}",
            partial(archives.zip_member, file.open, each),
            each.compress_size,
            None,
            file.depth + 1,
        )
        for each in sorted(data, key=lambda each: in_natural_order(PurePath(each.filename)))
    ]


def _neighbours(path: Path, request: Request) -> Iterator[RawTable]:
    """The files beside this one that may list tag names, the most similarly named first."""
    others = [
        each for each in path.parent.iterdir() if each != path and re.search("tag|sqlth_te", each.name, re.I)
    ]
    others.sort(key=lambda other: -difflib.SequenceMatcher(None, path.name, other.name).ratio())
    for other in filter(is_data, others[:NEIGHBOURS_TO_TRY]):
        with suppress(DataError):
            yield from tables_at(other, request, [])
