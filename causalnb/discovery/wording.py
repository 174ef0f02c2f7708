"""A discovery in words and in tables for reading."""

from typing import TYPE_CHECKING

import pandas as pd

from causalnb.core.errors import counted, listing
from causalnb.discovery import judging
from causalnb.discovery.expert import arrow
from causalnb.historian.table import Tag

if TYPE_CHECKING:
    from causalnb.discovery.result import Discovery


def delay_text(delay: pd.Timedelta | int) -> str:
    """ "5 min" or "3 rows"; empty within the same row."""
    if not isinstance(delay, pd.Timedelta):
        return counted(delay, "row") if delay else ""
    seconds = delay.total_seconds()
    size, unit = next(
        each
        for each in [(86400, "d"), (3600, "h"), (60, "min"), (1, "s")]
        if seconds >= each[0] or each[0] == 1
    )
    return f"{seconds / size:.3g} {unit}" if seconds else ""


def _arrows(edges: pd.DataFrame) -> str:
    return listing(map(arrow, edges["cause"], edges["effect"]), most=4)


def few_voters(confidence: pd.Series) -> str:
    """A group that obeys no statement has no vote, so one statement can move every edge."""
    voters = int((confidence > 0).sum())
    if not 0 < voters < len(confidence) / 2:
        return ""
    return (
        f" Take care: the statements leave a vote to only {voters:,} of {len(confidence):,} groups, "
        "and the other edges' CRR rests on that."
    )


def verdict(found: "Discovery") -> str:
    pairs, undecided = found.pairs(), found.undecided()
    edges, among = pairs[pairs["status"] == judging.KEPT], f"among {counted(len(found.tags), 'tag')}"
    sentences = [f"{counted(len(edges), 'edge')} {among}." if len(edges) else f"No edge {among}."]
    doubts = (judging.GAUSSIAN_BUT_KEPT, judging.NOT_INDEPENDENT)
    if len(clear := edges[(edges["crr"] >= found.crr_threshold) & ~edges["note"].isin(doubts)]):
        sentences.append(f"The clearest: {_arrows(clear.head(3))}.")
    for reason, links in undecided.groupby("note"):
        names = listing((f"{a} – {b}" for a, b in zip(links["cause"], links["effect"], strict=True)), most=4)
        sentences.append(f"Undecided, because {reason}: {names}.")
    if cycles := found.cycles():
        sentences.append(
            f"It holds feedback: {listing((arrow(*cycle, cycle[0]) for cycle in cycles), most=2)}."
        )
    if found.confidence.max() == 0:
        sentences.append(
            "The data contradict the expert in every group, so CRR is the plain share of groups."
        )
    elif found.votes.statements(found.expert):
        obeyed = f"The groups obey {found.confidence.mean():.0%} of the expert's statements."
        sentences.append(obeyed + few_voters(found.confidence))
    if len(disputed := pairs[pairs["note"].str.endswith(judging.DISAGREE)] if len(pairs) else pairs):
        sentences.append(f"The expert overrules the data on {_arrows(disputed)}.")
    for reason in doubts:
        if len(doubtful := edges[edges["note"] == reason]):
            sentences.append(f"Do not rely on the direction of {_arrows(doubtful)}: {reason}.")
    if found.ignores_time:
        sentences.append('These rows form a time series, which misleads this model: prefer model="var".')
    if found.set_aside:
        reasons = (f"{tag} {why}" for tag, why in found.set_aside.items())
        sentences.append(f"Set aside: {listing(reasons, most=4)}.")
    return " ".join(sentences)


def tables(found: "Discovery") -> dict[str, pd.DataFrame]:
    def readable(edges: pd.DataFrame) -> pd.DataFrame:
        shown = edges.assign(
            cause=edges["cause"].map(found.book.label),
            effect=edges["effect"].map(found.book.label),
            delay=[delay_text(delay) for delay in edges["delay"]],
        )
        return shown.drop(columns=["lag", "expert"]).rename(columns={"crr": "CRR", "dda": "DDA"})

    every = {
        "Edges": readable(found.edges()),
        "Undecided pairs": readable(found.undecided()),
        "Checks of the assumptions": found.assumptions(),
    }
    return {caption: table for caption, table in every.items() if len(table)}


def explanation(found: "Discovery", cause: Tag, effect: Tag) -> list[str]:
    if aside := [
        f"{tag} was set aside: it {found.set_aside[tag]}."
        for tag in (cause, effect)
        if tag in found.set_aside
    ]:
        return aside
    groups, pairs = found.evidence(cause, effect), found.pairs()
    forward, backward, both_ways = (
        (groups["found"] == 1).sum(),
        (groups["reversed"] == 1).sum(),
        (groups["found"] == 0.5).sum(),
    )
    sentences = [
        f"{forward} of {counted(len(groups), 'group')} found {arrow(cause, effect)}; {backward} the reverse."
    ]
    if both_ways:
        sentences.append(f"{both_ways} found the link but could not direct it.")
    for edge in pairs.itertuples():
        if (edge.cause, edge.effect) != (cause, effect):
            continue
        if pd.notna(edge.strength):
            step, change = (
                f"{size:.3g} {found.book.units.get(tag, '')}".strip()
                for size, tag in [(1, cause), (edge.strength, effect)]
            )
            when = f"{delay_text(edge.delay)} later" if edge.lag else "in the same row"
            sentences.append(f"When {cause} rises by {step}, {effect} moves by {change} {when}.")
            sentences.append(f"That explains {edge.share:.1%} of what the other causes leave unexplained.")
        if edge.lag:
            sentences.append("The delay gives the direction, so DDA does not judge this edge.")
        sentences.append(f"It is {edge.status}: {edge.note}." if edge.note else f"It is {edge.status}.")
    return sentences
