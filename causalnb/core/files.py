"""Writing users' files safely, and finding the files that ship with the package."""

import itertools
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from causalnb.core.errors import DataError

PathLike = str | os.PathLike[str]


@contextmanager
def writing(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only when it is complete."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise DataError(f"{target} is a folder. Give the name of a file.")
    if target.exists() and not overwrite:
        raise DataError(f"{target} already exists. Choose another name, or pass overwrite=True.")
    if not target.parent.is_dir():
        raise DataError(f"The folder {target.parent} does not exist. Create it first.")
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def slug(text: str, longest: int = 60) -> str:
    """Words for a file's name, in signs that every file system and papermill accept."""
    return re.sub(r"\W+", "-", text)[:longest].strip("-")


def unused(path: Path) -> Path:
    """`path` if nothing has that name, or else the first free one of name-1, name-2 and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())


def bundled(folder: str) -> Path:
    """The `widgets` or `notebooks` folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    in_wheel = package / "_bundled" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder
