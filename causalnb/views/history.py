"""A History as a table with sparklines, and as trends."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import counted
from causalnb.historian.health import FLAGS
from causalnb.historian.history import History
from causalnb.historian.table import as_table
from causalnb.views.html import notes_html, table_html
from causalnb.views.palette import BLUE, RED

TAGS_IN_A_CELL = 60
TAGS_IN_A_FIGURE = 12
SPARK_WIDTH, SPARK_HEIGHT = 160, 22
LEFT = 'style="text-align:left"'


def positions(index: pd.Index) -> np.ndarray:
    """Where each row lies along the axis, as a rising number."""
    if isinstance(index, pd.DatetimeIndex) and index.is_monotonic_increasing:
        return index.asi8
    return (
        index.to_numpy()
        if index.dtype.kind in "if" and index.is_monotonic_increasing
        else np.arange(len(index))
    )


def envelope(places: np.ndarray, values: np.ndarray, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and values that draw like the whole trend: each slot's lowest and highest, and NaN in gaps."""
    if len(values) <= 2 * slots:
        rows, drawn = np.arange(len(values)), values
    else:
        starts = np.unique(np.searchsorted(places, np.linspace(places[0], places[-1], slots, endpoint=False)))
        rows = np.column_stack([starts, np.r_[starts[1:], len(values)] - 1]).ravel()
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        falls = values[rows[::2]] > values[rows[1::2]]
        drawn = np.column_stack([np.where(falls, high, low), np.where(falls, low, high)]).ravel()
    if len(rows) < 3:
        return rows, drawn
    steps = np.diff(places[rows])
    gaps = np.flatnonzero(steps > 5 * np.quantile(steps, 0.9)) + 1
    return np.insert(rows, gaps, rows[gaps]), np.insert(drawn, gaps, np.nan)


def sparkline(places: np.ndarray, values: np.ndarray) -> str:
    rows, drawn = envelope(places, values, SPARK_WIDTH // 2)
    known = np.isfinite(drawn)
    if not known.any():
        return ""
    x = (places[rows] - places[0]) / ((places[-1] - places[0]) or 1) * (SPARK_WIDTH - 2) + 1
    low, high = drawn[known].min(), drawn[known].max()
    y = 1 + (SPARK_HEIGHT - 2) * ((high - drawn) / (high - low) if high > low else np.full(len(x), 0.5))
    starts = known & ~np.r_[False, known[:-1]]
    path = "".join(
        f"M{x[n]:.0f} {y[n]:.1f}h0" if starts[n] else f"L{x[n]:.0f} {y[n]:.1f}" for n in np.flatnonzero(known)
    )
    return (
        f'<svg width="{SPARK_WIDTH}" height="{SPARK_HEIGHT}" role="img" aria-label="trend" display="block">'
        f'<path d="{path}" fill="none" stroke="{BLUE}" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )


def history_html(history: History) -> str:
    health, places = history.health(), positions(history.data.index)
    texts = [column for column in ("description", "unit") if health[column].any()]
    heads = [f"<th {LEFT}>{text}</th>" for text in ("tag", *texts, "trend")]
    rows = [f"<tr>{''.join(heads)}<th>good</th><th>min</th><th>max</th><th {LEFT}>flags</th></tr>"]
    for tag, row in health.dropna(subset="good").head(TAGS_IN_A_CELL).iterrows():
        cells = [f"<td {LEFT}>{escape(str(text))}</td>" for text in (tag, *row[texts])]
        cells.append(f"<td>{sparkline(places, history.data[tag].to_numpy(float))}</td>")
        cells.append(f"<td>{np.floor(1000 * row['good'] + 1e-9) / 10:g}%</td>")
        cells += [
            f"<td>{'' if np.isnan(row[end]) else format(row[end], '.5g')}</td>" for end in ("min", "max")
        ]
        rows.append(
            f'<tr>{"".join(cells)}<td style="text-align:left;color:{RED}">{escape(row["flags"])}</td></tr>'
        )
    parts = [f"<p><b>{history.title}.</b> {escape(history.verdict)}</p>"]
    parts.append(f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>")
    if len(health) > TAGS_IN_A_CELL:
        parts.append(
            f"<p>history.health() also lists the other {counted(len(health) - TAGS_IN_A_CELL, 'tag')}.</p>"
        )
    if history.notes:
        parts.append(
            f"<details open><summary>Data and assumptions</summary>{notes_html(history.notes)}</details>"
        )
    if len(lost := history.report.set_aside):
        parts.append(f"<details><summary>Samples set aside</summary>{table_html(lost)}</details>")
    flagged = " ".join(health["flags"].dropna())
    if meanings := [f"{flag}: the tag {meaning}." for flag, meaning in FLAGS.items() if flag in flagged]:
        parts.append(f"<details><summary>What the flags mean</summary>{notes_html(meanings)}</details>")
    return f'<div class="causalnb-result tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def plot_trends(history: History, tags: Iterable[Any] | None = None) -> Any:
    # matplotlib is slow to import, and the cell's report does without it.
    from causalnb.views.figure import new_figure, styled

    table = as_table(history, tags)
    shown = table.book.names[:TAGS_IN_A_FIGURE] if tags is None else table.book.names
    index = table.frame.index
    places = positions(index)

    @styled
    def draw() -> Any:
        figure = new_figure(9, 0.5 + 1.05 * len(shown))
        axes = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
        for tag, panel in zip(shown, axes, strict=True):
            rows, values = envelope(places, table.column(tag), 900)
            along = index[rows].tz_localize(None) if table.has_clock else places[rows]
            panel.plot(along, values, linewidth=0.8, marker=".", markersize=0.8)
            panel.set_title(table.book.label(tag), loc="left", fontsize=9, pad=2)
        axes[-1].set_xlabel("" if table.has_clock else str(index.name or "row"))
        if len(shown) < len(table.book.names):
            figure.suptitle(f"The first {len(shown)} of {len(table.book.names)} tags", fontsize=10)
        return figure

    return draw()
