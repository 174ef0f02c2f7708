"""One HTML file that a colleague without Python can open offline, and print."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from causalnb import __version__
from causalnb.core.errors import DataError
from causalnb.core.files import PathLike, slug, unused, writing
from causalnb.core.progress import tracked
from causalnb.core.result import Result
from causalnb.views.html import table_html
from causalnb.views.picture import picture_uri

MOST_ROWS = 200
MOST_COLUMNS = 60
LONGEST_SETTING = 400


@dataclass
class _Section:
    title: str
    verdict: str = ""
    picture: str = ""
    tables: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)


def report(
    *results: Any,
    path: PathLike = "report.html",
    title: str = "Plant data report",
    intro: str = "",
    overwrite: bool = False,
) -> Path:
    """Write the results' findings, figures, tables, notes and settings to one HTML file, and return its path.

    Beside results it takes your own tables and matplotlib figures. A dict gives its values headings.
    An existing file is kept unless `overwrite` is true. If `path` is a folder, the report gets a new
    name in it, of its title and the date, which suits a run that repeats.
    """
    parts = list(_with_headings(results))
    if not parts:
        raise DataError(
            "There is nothing to report. Pass one or more results, as in report(found, timeline)."
        )
    now, target = datetime.now(), Path(path).expanduser()
    if target.is_dir():
        target = unused(target / f"{slug(title).lower() or 'report'}-{now:%Y-%m-%d}.html")
    elif os.fspath(path).endswith(("/", os.sep)):
        raise DataError(f"The folder {target} does not exist. Create it first.")
    elif target.suffix.lower() not in {".html", ".htm"}:
        raise DataError(f"{target} is neither an existing folder nor a name that ends in .html.")
    with writing(target, overwrite) as draft:
        sections = [_section(heading, part) for heading, part in tracked(parts, "Writing the report")]
        page = _page().render(title=title, intro=intro, sections=sections, written=now, version=__version__)
        draft.write_text(page, encoding="utf-8")
    return target


def _with_headings(results: Any, heading: str = "") -> Iterator[tuple[str, Any]]:
    for each in results:
        if isinstance(each, Result | pd.DataFrame | pd.Series | Figure):
            yield heading, each
        elif isinstance(each, Mapping):
            for name, value in each.items():
                yield from _with_headings([value], str(name))
        elif isinstance(each, list | tuple):
            yield from _with_headings(each, heading)
        else:
            advice = " Name the file with path=." if isinstance(each, str | os.PathLike) else ""
            raise DataError(
                f"A report takes results, tables and figures. Got: {type(each).__name__}.{advice}"
            )


def _section(heading: str, part: Result | pd.DataFrame | pd.Series | Figure) -> _Section:
    if isinstance(part, Figure):
        return _Section(heading or "Figure", picture=picture_uri(part))
    if not isinstance(part, Result):
        return _Section(heading or "Table", tables=[_table("", pd.DataFrame(part))])
    return _Section(
        title=heading or part.title,
        verdict=part.verdict,
        picture=picture_uri(part.plot()),
        tables=[_table(caption, table) for caption, table in part.tables().items()],
        notes=part.notes,
        settings={name: _setting(value) for name, value in part.settings.items() if value is not None},
    )


def _table(caption: str, table: pd.DataFrame) -> dict[str, str]:
    shown = table.iloc[:MOST_ROWS, :MOST_COLUMNS]
    sizes = zip(shown.shape, table.shape, ("rows", "columns"), strict=True)
    cuts = [f"The first {kept:,} of {whole:,} {what}." for kept, whole, what in sizes if kept < whole]
    html = table_html(shown, most_rows=None) if len(table) else ""
    return {"caption": caption, "html": html, "remark": " ".join(cuts) if html else "None."}


def _setting(value: Any) -> str:
    text = str(value)
    return text if len(text) <= LONGEST_SETTING else f"{text[:LONGEST_SETTING]}…"


@cache
def _page() -> jinja2.Template:
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
