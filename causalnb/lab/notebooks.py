"""The templates and tutorials that ship with the package, and the user's own copies of them.

The launcher, the command line and the magic all come through here. Nothing here overwrites a file.
"""

import glob
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causalnb.core.errors import DataError, unknown
from causalnb.core.files import PathLike, bundled, slug, unused, writing

TOUR = "01-tour.ipynb"
TUTORIAL_FOLDER = "causalnb-notebooks"
DATA_PARAMETER = "data_file"


@dataclass(frozen=True)
class Shipped:
    """One notebook in the package."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def label(self) -> str:
        """Short enough for a launcher card."""
        number, _, rest = self.name.partition("-")
        if number.isdigit():
            return f"Tutorial {int(number)}: {rest.replace('-', ' ')}".replace("tennessee e", "Tennessee E")
        return self.name.replace("-", " ").capitalize()

    @property
    def heading(self) -> str:
        return "".join(self.read()["cells"][0]["source"]).splitlines()[0].lstrip("# ")

    def read(self) -> dict[str, Any]:
        return dict(json.loads(self.path.read_bytes()))


def templates() -> dict[str, Shipped]:
    return _notebooks_in(bundled("notebooks") / "templates")


def tutorials() -> dict[str, Shipped]:
    return _notebooks_in(bundled("notebooks"))


def _notebooks_in(folder: Path) -> dict[str, Shipped]:
    return {path.stem: Shipped(path) for path in sorted(folder.glob("*.ipynb"))}


def find_template(name: str) -> Shipped:
    """The template with this name, or with this word in its name: "valve" finds "valve-curve"."""
    known = templates()
    for template in known.values():
        if name in (template.name, *template.name.split("-")):
            return template
    raise unknown("template", name, known)


def filled(template: Shipped, files: Sequence[str]) -> dict[str, Any]:
    """The template's content, with these files in its parameters cell."""
    notebook = template.read()
    if files:
        # repr keeps quotes, backslashes and line breaks in a name from becoming code.
        value = repr(files[0] if len(files) == 1 else list(files))
        cell = next(cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", ()))
        cell["source"] = "".join(cell["source"]).replace(
            f"{DATA_PARAMETER} = None", f"{DATA_PARAMETER} = {value}", 1
        )
    return notebook


def file_name(template: Shipped, files: Sequence[str]) -> str:
    stem = slug(Path(files[0]).stem) if len(files) == 1 else ""
    return f"{template.name}-{stem}.ipynb" if stem else f"{template.name}.ipynb"


def new_notebook(
    template: str, data: PathLike | Sequence[PathLike] | None = None, path: PathLike | None = None
) -> Path:
    """Make a notebook from a template, with the data file or files filled in, and return its path.

    `path` is a new file, or a folder in which an unused name is chosen. The default is the working folder.
    """
    chosen = find_template(template)
    given = [] if data is None else data if isinstance(data, list | tuple) else [data]
    files = [_located(file) for file in given]
    target = Path(path or ".").expanduser()
    if target.is_dir():
        target = unused(target / file_name(chosen, files))
    elif target.suffix != ".ipynb":
        raise DataError(f"{target} is neither an existing folder nor a name that ends in .ipynb.")
    elif target.exists():
        raise DataError(f"{target} already exists. Choose another name, or leave the name out.")
    with writing(target, overwrite=False) as draft:
        draft.write_text(json.dumps(filled(chosen, files), ensure_ascii=False, indent=1), encoding="utf-8")
    return target


def _located(file: object) -> str:
    """The full path, since a scheduled run starts in another folder."""
    if not isinstance(file, str | os.PathLike):
        raise DataError(f"A template reads its data from a file. Give a name, not a {type(file).__name__}.")
    path = Path(file).expanduser().absolute()
    if not path.exists() and not glob.glob(str(path)):  # noqa: PTH207 (Path.glob takes no absolute pattern)
        raise DataError(f"There is no file {path}. Check the name and the working folder.")
    return str(path)


def copy_tutorials(folder: Path) -> None:
    """Copy the tutorials that the folder lacks. One that is there may hold the user's work."""
    folder.mkdir(parents=True, exist_ok=True)
    for tutorial in tutorials().values():
        if not (target := folder / tutorial.path.name).exists():
            with writing(target, overwrite=False) as draft:
                draft.write_bytes(tutorial.path.read_bytes())
