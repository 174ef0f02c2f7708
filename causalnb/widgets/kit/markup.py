"""HTML in which users' text stays text. Show it with `ipywidgets.HTML`.

Keep tag names out of `description=` and `ipywidgets.Label`, which read $...$ as a formula.
"""

from collections.abc import Mapping
from html import escape

import pandas as pd

from causalnb.views.html import notes_html, table_html


def text(words: object, tone: str = "plain") -> str:
    """A paragraph. The tones are "plain", "heading", "hint", "warning", "error", "empty" and "tooltip"."""
    role = ' role="alert"' if tone == "error" else ""
    return f'<div class="cnb-text cnb-{tone}"{role}>{escape(str(words))}</div>'


def bullets(sentences: list[str]) -> str:
    return f'<div class="cnb-text cnb-bullets">{notes_html(sentences)}</div>'


def folded(summary: str, html: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{html}</details>"


def table(frame: pd.DataFrame, most_rows: int | None = 200) -> str:
    """A table that scrolls under its header when it is long."""
    return f'<div class="cnb-table">{table_html(frame, most_rows)}</div>'


def facts(values: Mapping[str, object]) -> str:
    """Headline figures side by side: `facts({"Segments": 4, "RMSE": "0.45 %"})`."""
    cells = (f"<div><b>{escape(str(value))}</b>{escape(name)}</div>" for name, value in values.items())
    return f'<div class="cnb-facts">{"".join(cells)}</div>'


def legend(entries: Mapping[str, str | tuple[str, str]]) -> str:
    """Labels with a colour, or a colour and a shape: "line", "dashed", "dotted", "area" or "dot".

    bqplot's own legend cuts Chinese labels short.
    """
    items = []
    for label, look in entries.items():
        colour, shape = (look, "line") if isinstance(look, str) else look
        swatch = f'<i class="cnb-swatch-{shape}" style="color: {escape(colour)}"></i>'
        items.append(f"<span>{swatch}{escape(str(label))}</span>")
    return f'<div class="cnb-legend">{"".join(items)}</div>'
