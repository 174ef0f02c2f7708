"""Similarity networks are drawn on a ring, which stays put whatever the threshold, in figures and widgets."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from causalnb.datasets.te_tags import TAGS as EASTMAN_TAGS
from causalnb.historian.table import Tag
from causalnb.views.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED

SIGN_LOOKS = {"move together": (BLUE, "solid"), "move oppositely": (ORANGE, "dashed")}
CHANGE_LOOKS = {
    "gained": (GREEN, "solid"),
    "lost": (RED, "dashed"),
    "flipped": (PURPLE, "dotted"),
    "kept": (GREY, "solid"),
}
MOST_LINKS = 120
MOST_LABELS = 40
LONGEST_LABEL = 12


def known_groups(tags: list[Tag]) -> dict[Tag, str]:
    """The process units, if these are Tennessee Eastman's tags."""
    groups = EASTMAN_TAGS["group"].to_dict()
    return {tag: groups[tag] for tag in tags} if all(tag in groups for tag in tags) else {}


def ring_angles(similarity: pd.DataFrame, groups: Mapping[Tag, str]) -> dict[Tag, float]:
    """Each tag's angle, clockwise from the top. Similar tags stand together, and groups stand apart."""
    tags, closeness = similarity.index.tolist(), np.abs(similarity.to_numpy())
    if groups:
        names = list(dict.fromkeys(groups.get(tag, "") for tag in tags))
        group_of = np.array([names.index(groups.get(tag, "")) for tag in tags])
        order = np.argsort(group_of, kind="stable").tolist()
        slots = np.arange(len(tags)) + 0.9 * group_of[order] + 0.95
        turn = len(tags) + 0.9 * len(names)
    else:
        order = [0]
        for _ in tags[1:]:
            closeness[:, order[-1]] = -1
            order.append(int(closeness[order[-1]].argmax()))
        slots, turn = np.arange(len(tags)) + 0.5, len(tags)
    return {tags[place]: float(2 * np.pi * slot / turn) for place, slot in zip(order, slots, strict=True)}


def labelled(ranked: list[Tag], angles: Mapping[Tag, float]) -> list[Tag]:
    """The tags that get a name: all, or on a crowded ring the first-ranked whose names do not collide."""
    if len(ranked) <= MOST_LABELS:
        return ranked
    chosen: list[Tag] = []
    for tag in ranked[:MOST_LABELS]:
        if all(np.cos(angles[tag] - angles[other]) < np.cos(0.13) for other in chosen):
            chosen.append(tag)
    return chosen


def short_names(tags: Iterable[Tag]) -> dict[Tag, str]:
    """Names cut to fit. Plant codes share much, so the cut goes where it leaves the most of them distinct."""
    names = {tag: str(tag) for tag in tags}

    def cut(name: str, head_share: float) -> str:
        room = (LONGEST_LABEL if name.isascii() else LONGEST_LABEL - 4) - 1
        head = round(room * head_share)
        return name if len(name) <= room + 1 else f"{name[:head]}…{name[len(name) - room + head :]}"

    options = [{tag: cut(name, share) for tag, name in names.items()} for share in (0.45, 0.75, 0.2, 1, 0)]
    return max(options, key=lambda option: len(set(option.values())))


def link_lines(links: pd.DataFrame, side: str, threshold: float) -> list[tuple[Tag, Tag, str, str, float]]:
    """Tag, other, colour, line style and width for the first MOST_LINKS, of one column or of the "change"."""
    lines = []
    for link in links.head(MOST_LINKS).to_dict("records"):
        if side == "change":
            look, width = CHANGE_LOOKS[link[side]], 0.8 if link[side] == "kept" else 2.4
        elif link[side] and abs(link[side]) >= threshold:
            look, width = list(SIGN_LOOKS.values())[int(link[side] < 0)], 0.6 + 2 * abs(link[side])
        else:
            continue
        lines.append((link["tag"], link["other"], *look, round(width, 1)))
    return lines
