"""`read_historian`: open the source, find its layout, read its samples, and join them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing
from causalnb.historian.cells.words import STATUS
from causalnb.historian.files.finding import blamed_on
from causalnb.historian.history import History
from causalnb.historian.joining.frame import joined
from causalnb.historian.joining.tracks import COPIES, Log
from causalnb.historian.layout.columns import Layout
from causalnb.historian.layout.day_order import settle_day_order
from causalnb.historian.naming import keep_wanted
from causalnb.historian.raw import Details
from causalnb.historian.report import ReadReport, set_aside_table
from causalnb.historian.request import Request
from causalnb.historian.samples import Samples, read_samples
from causalnb.historian.sources import layouts_of, stated_tags
from causalnb.historian.table import TagBook


def read_historian(
    source: Any,
    tags: Iterable[str] | str | None = None,
    start: Any = None,
    end: Any = None,
    every: Any = None,
    tz: Any = None,
    dayfirst: bool | None = None,
    **options: Any,
) -> History:
    """Read an export as it came. What is ambiguous raises a DataError that names the option to settle it.

    source: a file, folder, pattern ("*.csv") or list of them; a DataFrame; a SQL or opc.tcp:// address.
    tags: the codes or descriptions to read.
    start, end: the period, on the plant's clock, both included. A bare date stands for its whole day.
    every: a grid such as "1min", on which each tag's last value is held.
    tz: the plant's zone, such as "Asia/Shanghai" or "+08:00".
    dayfirst: whether 01/02/2024 is in February. yearfirst=True reads 24/01/02 as 2024.

    Further options:
    max_gap: how long a value may be held, such as "8h". By default each tag's own sampling decides.
    quality: the good codes ([192]), a vendor ("opc-da", "wonderware"), or "ignore".
    missing: numbers that mean "no value", such as [-9999].
    decimal, encoding, sheet: the decimal mark, the text's encoding, and the sheet's name or number from 0.
    time_column, tag_column: the headings of those columns. time_column=False reads without a clock.
    query, params, table: for SQL, a query with :names and their values, or a table's name.
    timeout: the seconds to wait for a server's answer.
    security: for OPC UA, asyncua's "Policy,Mode,certificate,private key".
    """
    request = Request.of(
        {"tags": tags, "start": start, "end": end, "every": every, "tz": tz, "dayfirst": dayfirst, **options}
    )
    log = Log([], Counter())
    layouts = layouts_of(source, request, log.notes)
    details = stated_tags(layouts)
    keep_wanted(layouts, request)
    layouts = [layout for layout in layouts if layout.signals]
    settle_day_order(layouts, request)
    tables = []
    for layout in layouts:
        with blamed_on(layout.table.name):
            tables.append((layout, read_samples(layout, request)))
        details |= {tag: each for tag, each in tables[-1][1].details.items() if tag not in details}
        log.notes += _notes_on(*tables[-1])
    if request.tags:
        _chosen(request, details, layouts)
    data, renamed = joined(tables, request, log)
    details |= {tag: details[written] for tag, written in renamed.items()}
    data = _tidied(data, layouts, log) if not request.tags else data
    order = _chosen(request, details, layouts) if request.tags else list(details)
    data = _in_order(data, order, renamed, request, log)
    sources = [f"{layout.table.name} ({layout.shape})" for layout in layouts]
    rows = sum(samples.rows for _, samples in tables)
    report = ReadReport(sources, rows, list(dict.fromkeys(log.notes)), set_aside_table(log.set_aside))
    described = pd.DataFrame([details[tag] for tag in data.columns], index=data.columns)
    names = _without_lone_machine(data.columns.tolist(), details, layouts, request)
    data.columns = described.index = pd.Index(names)
    return History(data=data, tags=described, report=report, settings=request.settings())


def _notes_on(layout: Layout, samples: Samples) -> list[str]:
    notes = [*layout.table.notes, *layout.notes]
    if samples.timeless:
        notes.append(
            f"Set aside {counted(samples.timeless, 'row')} of {layout.table.name} without a time, such as "
            f"{samples.timeless_example!r}."
        )
    if samples.not_tags:
        notes.append(
            f"Set aside {counted(samples.not_tags.total(), 'row')} of no tag: {listing(samples.not_tags)}."
        )
    return notes


def _chosen(request: Request, details: Details, layouts: list[Layout]) -> list[str]:
    """The tags that were asked for, by code. A column of a table of several machines stands for them all."""
    book = TagBook(
        list(details), {tag: each["description"] for tag, each in details.items() if each["description"]}
    )
    columns = {
        signal.name for layout in layouts if layout.tag_column is not None for signal in layout.signals
    }
    if not details:
        raise DataError(
            f"There are no samples of {listing(request.tags)}. Check the period, and list_tags for names."
        )
    chosen = []
    for name in request.tags:
        of_machines = [tag for tag in details if name in columns and tag.endswith(f".{name}")]
        chosen += of_machines or [str(book.resolve(name))]
    return list(dict.fromkeys(chosen))


def _tidied(data: pd.DataFrame, layouts: list[Layout], log: Log) -> pd.DataFrame:
    """Without columns of mere text, and without exact copies of a column of the same name."""
    reasons: dict[str, list[str]] = {}
    for (tag, reason), count in log.set_aside.items():
        reasons.setdefault(tag, []).extend([reason] if count and reason != COPIES else [])
    texts = [
        tag
        for tag, words in reasons.items()
        if tag in data
        and any(not STATUS.search(word) or word == "other text" for word in words)
        and data[tag].isna().all()
    ]
    if len(texts) == data.shape[1]:
        raise DataError(
            f"{listing(layout.table.name for layout in layouts)}: There are no numbers, only text such as "
            f"{reasons[texts[0]][0]!r} in {texts[0]}. Export the values as plain numbers."
        )
    if texts:
        log.notes.append(
            f"Set aside because they hold text: {listing(f'{tag} ({reasons[tag][0]!r})' for tag in texts)}."
        )
        log.set_aside = Counter({key: count for key, count in log.set_aside.items() if key[0] not in texts})
    copies = [
        signal.name
        for layout in layouts
        for signal in layout.signals
        if signal.name in data
        and signal.copy_of in data
        and np.array_equal(data[signal.name], data[signal.copy_of], equal_nan=True)
    ]
    return data.drop(columns=[*texts, *copies]) if texts or copies else data


def _in_order(
    data: pd.DataFrame, order: list[str], renamed: dict[str, str], request: Request, log: Log
) -> pd.DataFrame:
    """The columns as they were asked for or written. A tag without a sample in the period is all NaN."""
    successors: dict[str, list[str]] = {}
    for tag, written in renamed.items():
        successors.setdefault(written, []).append(tag)
    columns = list(dict.fromkeys(each for tag in order for each in successors.get(tag, [tag])))
    columns = [tag for tag in columns if tag in data or request.tags]
    return data if columns == data.columns.tolist() else data.reindex(columns=columns)


def _without_lone_machine(
    tags: list[str], details: Details, layouts: list[Layout], request: Request
) -> list[str]:
    """If the column of machines names only one, its tags keep their headings as written."""
    headings = [signal.name for signal in layouts[0].signals]
    if layouts[0].tag_column is None or not headings[0] or len(details) != len(headings):
        return tags
    written = dict(zip(details, headings, strict=True))
    return [tag if tag in (request.tags or ()) else written.get(tag, tag) for tag in tags]
