"""A timeline in words and small tables."""

import numpy as np
import pandas as pd

from causalnb.core.errors import counted, listing
from causalnb.effects import window as w
from causalnb.effects.lengths import spoken
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.study import Study

EVENTS_IN_A_VERDICT = 3
ADVICE = {
    w.MISSING: "If a tag is logged more slowly than the others, read the data with every= at its rate.",
    w.CAUSE_STILL: "A link can be measured only while its cause moves: a window needs 20 moves.",
    w.FEW_MATCHES: "Take a window of some hundred rows, or sample more slowly if the tags are very smooth.",
}


def verdict(study: Study, figures: np.ndarray, events: pd.DataFrame) -> str:
    status = figures[..., w.STATUS].astype(int)
    blind = status.min(axis=1) > w.PINNED
    sentences = []
    if len(events):
        told = events.nlargest(EVENTS_IN_A_VERDICT, "score").sort_index()
        sentences += [f"{description}." for description in told.description]
        if len(events) > len(told):
            sentences.append(f"See events() for {counted(len(events) - len(told), 'smaller event')}.")
    elif not blind.all() and status.shape[1] < 2 * study.overlap:
        sentences.append(f"The data are too short to date changes with windows of {spoken(study.window)}.")
    elif not blind.all():
        sentences.append(f"No change was found in {counted(int((~blind).sum()), 'link')}.")
    always_pinned = status.min(axis=1) == w.PINNED
    if names := dict.fromkeys(
        link.effect for link, is_so in zip(study.links, always_pinned, strict=True) if is_so
    ):
        sentences.append(f"Pinned throughout: {listing(names)}.")
    if blind.any():
        names = dict.fromkeys(
            edge_name(link.edge) for link, is_so in zip(study.links, blind, strict=True) if is_so
        )
        reason = int(np.bincount(status[blind].ravel()).argmax())
        sentences.append(f"No window has an estimate for {listing(names)} ({w.STATUS_WORDS[reason]}).")
        sentences += [ADVICE[reason]] if reason in ADVICE else []
    return " ".join(sentences)


def gap_notes(figures: np.ndarray) -> list[str]:
    counts = np.bincount(figures[..., w.STATUS].astype(int).ravel())
    reasons = [
        f"{count:,} {w.STATUS_WORDS[code]}" for code, count in enumerate(counts) if count and code > w.PINNED
    ]
    return [f"Gaps among {counted(int(counts.sum()), 'estimate')}: {listing(reasons)}."] if reasons else []


def link_table(study: Study, figures: np.ndarray, scale: str, changes: pd.DataFrame) -> pd.DataFrame:
    """Medians over the windows that have an estimate."""
    changed = list(zip(changes.cause, changes.effect, strict=True))
    rows = []
    for link, each in zip(study.links, figures, strict=True):
        estimated = each[each[:, w.STATUS] <= w.PINNED]
        usual = np.median(estimated, axis=0) if len(estimated) else np.full(each.shape[1], np.nan)
        rows.append(
            {
                "cause": link.cause,
                "effect": link.effect,
                "delay": spoken(link.lag * (study.period or 1)) if link.lag else "none",
                "usual strength": usual[w.SCALES[scale]],
                "latest": estimated[-1, w.SCALES[scale]] if len(estimated) else np.nan,
                "unit": unit_of(study, link.edge, scale),
                "matched moves": f"{usual[w.MATCHED]:,.0f} of {usual[w.TREATED]:,.0f}"
                if len(estimated)
                else "",
                "gaps": f"{1 - len(estimated) / len(each):.0%}",
                "changes": changed.count(link.edge),
            }
        )
    table = pd.DataFrame(rows)
    return table if table.unit.any() else table.drop(columns="unit")


def unit_of(study: Study, edge: Edge, scale: str) -> str:
    cause, effect = (study.book.units.get(tag) for tag in edge)
    return f"{effect} per {cause}" if scale == "slope" and cause and effect else ""


def gap_table(edges: list[Edge], ends: pd.Index, figures: np.ndarray) -> pd.DataFrame:
    gaps = []
    for edge, status in zip(edges, figures[..., w.STATUS].astype(int), strict=True):
        firsts = np.flatnonzero(np.diff(status, prepend=-1))
        for first, stop in zip(firsts, [*firsts[1:], len(status)], strict=True):
            if status[first] > w.PINNED:
                gaps.append((*edge, ends[first], ends[stop - 1], stop - first, w.STATUS_WORDS[status[first]]))
    return pd.DataFrame(gaps, columns=["cause", "effect", "start", "end", "windows", "reason"])
