"""Zip and gzip, with a limit on how far they may expand."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from causalnb.core.errors import DataError
from causalnb.historian.files.text import Opener

ALWAYS_ALLOWED = 100 << 20
MOST_TIMES_ITS_SIZE = 200
MOST_BYTES = 50 << 30
MOST_IN_MEMORY = 2 << 30
"""For workbooks, and for Parquet inside an archive, which cannot be read as a stream."""


def check_expansion(packed: int, unpacked: int, most: int = MOST_BYTES) -> None:
    limit = min(max(ALWAYS_ALLOWED, MOST_TIMES_ITS_SIZE * packed), most)
    if unpacked > limit:
        raise DataError(
            f"It expands to more than the limit of {limit >> 20:,} MB for an archive of its size. "
            "If you trust it, unpack it or save it as CSV, and read that."
        )


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


@contextmanager
def zip_member(opener: Opener, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & 1:
        raise DataError("It has a password. Unpack it first.")
    with opener() as stream, zipfile.ZipFile(stream) as archive, archive.open(member) as unpacked:
        yield unpacked


class _LimitedGzip(gzip.GzipFile):
    """A gzip file does not state its full size, so it is checked as it is read."""

    def read(self, size: Any = -1) -> bytes:
        check_expansion(self.fileobj.tell(), self.tell())  # type: ignore[union-attr]
        return super().read(size)


@contextmanager
def gunzipped(opener: Opener) -> Iterator[IO[bytes]]:
    with opener() as stream, _LimitedGzip(fileobj=stream, mode="rb") as unpacked:
        yield unpacked  # type: ignore[misc]


def in_memory(opener: Opener) -> io.BytesIO:
    content = io.BytesIO()
    with opener() as stream:
        while block := stream.read(8 << 20):
            content.write(block)
            check_expansion(content.tell(), content.tell(), MOST_IN_MEMORY)
    content.seek(0)
    return content
