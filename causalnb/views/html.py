"""A result as HTML: the verdict, a table, and the notes folded below."""

from html import escape

import pandas as pd

from causalnb.core.result import Result

ROWS_IN_A_CELL = 30


def table_html(table: pd.DataFrame, most_rows: int | None = ROWS_IN_A_CELL) -> str:
    """A table with every name and value escaped."""
    if None not in table.index.names and table.columns.names == [None]:  # one row of headings, not two
        table = table.reset_index(allow_duplicates=True)
    has_labels = not isinstance(table.index, pd.RangeIndex)
    return str(table.to_html(index=has_labels, max_rows=most_rows, float_format=_number, na_rep=""))


def _number(value: float) -> str:
    """Four figures, but a speed of 11,729 is not written with an exponent."""
    return f"{value:,.0f}" if 9999.5 <= abs(value) < 1e12 else f"{value:.4g}"


def notes_html(notes: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(note)}</li>" for note in notes) + "</ul>"


def cell_html(result: Result) -> str:
    parts = [f"<p><b>{escape(result.title)}.</b> {escape(result.verdict)}</p>"]
    first = next(iter(result.tables().values()), None)
    if first is not None and len(first):
        parts.append(table_html(first))
    if result.notes:
        parts.append(f"<details><summary>Data and assumptions</summary>{notes_html(result.notes)}</details>")
    # The classes keep MathJax from reading a tag such as $RT_OFF$ as a formula.
    return f'<div class="causalnb-result tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
