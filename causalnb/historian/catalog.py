"""The tags of a source, listed without loading their values."""

from typing import Any

import pandas as pd

from causalnb.core.progress import tracked
from causalnb.historian.files.finding import blamed_on
from causalnb.historian.layout.columns import Layout
from causalnb.historian.naming import long_name, short_name
from causalnb.historian.raw import Details, Plan, as_label
from causalnb.historian.request import Request
from causalnb.historian.sources import is_opcua, layouts_of, stated_tags


def list_tags(source: Any, search: str | None = None, **options: Any) -> pd.DataFrame:
    """The description and unit of each tag. Only headers are read, or the tag column of a long table.

    `search` keeps the tags whose code, description or unit holds all its words; * stands for anything.
    The options are those of `read_historian`.
    """
    request = Request.of(options)
    if is_opcua(source):
        from causalnb.historian.servers.opcua import browse_opcua

        details = browse_opcua(source, request)
    else:
        layouts = layouts_of(source, request, [])
        details = stated_tags(layouts)
        for layout in (layout for layout in layouts if layout.tag_column is not None):
            with blamed_on(layout.table.name):
                details |= _long_details(layout)
    tags = pd.DataFrame(list(details.values()), pd.Index(list(details), name="tag"), ["description", "unit"])
    texts = [f"{tag} {each['description']} {each['unit']}".casefold() for tag, each in details.items()]
    words = [word.split("*") for word in (search or "").casefold().split()]
    return tags.loc[[all(_holds(text, parts) for parts in words) for text in texts]]


def _holds(text: str, parts: list[str]) -> bool:
    place = 0
    for part in parts:
        if (place := text.find(part, place)) < 0:
            return False
        place += len(part)
    return True


def _long_details(layout: Layout) -> Details:
    columns = {"tag": layout.tag_column or 0, **layout.detail_columns}
    plan = Plan(dict.fromkeys(columns.values(), "text"), only_distinct=True)
    details: Details = {}
    for batch in tracked(layout.table.batches(plan), "Listing tags"):
        cells = batch()
        rows = pd.DataFrame(
            {name: cells[place].cast("string").to_pandas() for name, place in columns.items()}
        )
        for row in rows.drop_duplicates("tag").to_dict("records"):
            row = {name: as_label(cell) for name, cell in row.items()}
            key = layout.key_for(row["tag"])
            for signal in layout.signals if layout.is_tag(key) else ():
                tag = long_name(key, signal.name)
                details.setdefault(
                    tag,
                    {
                        "description": row.get("description") or short_name(tag),
                        "unit": row.get("unit") or signal.unit,
                    },
                )
    # A header that is repeated further down is no tag.
    return {tag: each for tag, each in details.items() if not any(tag in row for row in layout.table.header)}
