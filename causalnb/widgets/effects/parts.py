"""What the explorer shows beside its charts: the weighted edges, the user's events and the refutation."""

from collections.abc import Iterator

import pandas as pd

from causalnb.effects.events import time_words
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.timeline import Timeline
from causalnb.views.palette import GREY
from causalnb.widgets.kit import graph_view, markup


def weighted_edges(timeline: Timeline, window: int, colours: dict[Edge, str]) -> Iterator[graph_view.Edge]:
    """Thickness follows the direction scale, which is the same for every link."""
    for link, att, direction, status in zip(timeline.study.links, *timeline.at(window), strict=True):
        words = format(att, "z.2f" if timeline.scale == "direction" else ".2g") if status == "ok" else status
        yield graph_view.Edge(
            *link.edge,
            weight=min(abs(direction), 1),
            label=words if status in ("ok", "pinned") else "–",
            colour=colours.get(link.edge, GREY),
            style="lagged" if link.lag else "solid",
            tooltip=f"{edge_name(link.edge)}: {words}",
        )


def events_html(events: pd.Series) -> str:
    lines = [markup.text(f"{time_words(time)}: {name}", "hint") for time, name in events.items()]
    return markup.text("Your events", "heading") + _scrolling(lines) if lines else ""


def refutation_html(judged: pd.DataFrame) -> str:
    cells: dict[str, dict[str, str]] = {}
    failures = []
    for row in judged.itertuples():
        link, shift = edge_name((row.cause, row.effect)), f" ({row.shift:.2g})" if row.shift >= 0 else ""
        cells.setdefault(row.test, {})[link] = row.verdict.partition(":")[0] + shift
        if row.verdict.startswith("Failed"):
            failures.append(markup.text(f"{link}, {row.test}. {row.verdict}", "warning"))
    passed = judged.passed.sum()
    heading = markup.text(f"Refutation: {passed} of {passed + len(failures)} tests passed", "heading")
    hint = markup.text("In brackets: the mean distance from what the test should give.", "hint")
    reasons = markup.folded("Why tests failed, and what to do", _scrolling(failures)) if failures else ""
    return heading + markup.table(pd.DataFrame(cells)) + hint + reasons


def _scrolling(lines: list[str]) -> str:
    return f'<div class="cnb-table">{"".join(lines)}</div>'
