"""Dated changes per link, their ranking, and their grouping into events."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.core.progress import tracked
from causalnb.effects import levels
from causalnb.effects import window as w
from causalnb.effects.levels import DIRECTION, SLOPE, Level, Splitter
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.study import Study
from causalnb.historian.runs import rows_in, runs_of

AT_ZERO = Level(np.zeros(2), np.zeros(2))
NEGLIGIBLE = 0.15
"""A level below this share of the other counts as no link."""
WINDOWS_PER_LENGTH = 24
"""A finer step adds nothing to a change's date."""


class Change(NamedTuple):
    edge: Edge
    earliest: Any
    time: Any
    latest: Any
    before: Level
    after: Level
    kind: str
    confidence: float
    in_stop: bool = False


def find_changes(
    study: Study, ends: pd.Index, figures: np.ndarray, min_change: float, min_confidence: float
) -> list[Change]:
    stride = max(study.overlap // WINDOWS_PER_LENGTH, 1)
    search = _Search(study, ends[::stride], -(-study.overlap // stride), min_change, min_confidence)
    found: list[Change] = []
    for place, link in enumerate(tracked(study.links, "Finding changes")):
        found += search.changes(link.edge, figures[place, ::stride])
    stops = study.stops() if found else np.empty((0, 2), int)
    starts, restarts = study.times[stops[:, 0]], study.times[stops[:, 1]]
    is_long = restarts - starts >= 0.75 * study.window
    return [_within_stop(change, starts[is_long], restarts[is_long], study.window // 4) for change in found]


class _Search:
    def __init__(
        self, study: Study, ends: pd.Index, overlap: int, min_change: float, confidence: float
    ) -> None:
        self.ends, self.window, self.step = ends, study.window, study.step
        self.overlap, self.min_change = overlap, min_change
        self.looks = levels.looks(len(ends), overlap)
        self.threshold = levels.distance_for(confidence, self.looks)

    def changes(self, edge: Edge, figures: np.ndarray) -> Iterator[Change]:
        """Gaps are passed over, so a stop is no change. A pinned effect splits the series."""
        pinned = np.flatnonzero(figures[:, w.STATUS] == w.PINNED)
        partly_pinned = runs_of(figures[:, w.STATUS] == w.PINNED) + np.array(
            [1 - self.overlap, self.overlap - 1]
        )
        free = np.flatnonzero((figures[:, w.STATUS] == w.OK) & ~rows_in(partly_pinned, len(figures)))
        pins_so_far = np.searchsorted(pinned, free)
        for pins in np.unique(pins_so_far):
            places = free[pins_so_far == pins]
            splitter = Splitter(
                levels.robust_series(figures[places], self.overlap), self.threshold, self.min_change
            )
            cuts = splitter.cuts()
            steady = [
                Level(*level) for level in zip(*(part.T for part in splitter.levels(cuts)), strict=True)
            ]
            middles = self.ends[places] - self.window // 2
            for k, (before, after) in enumerate(pairwise(steady)):
                earliest, cut, latest = splitter.locate(cuts[k], cuts[k + 2], before, after)
                time = middles[cut - 1] + (middles[cut] - middles[cut - 1]) // 2
                dates = middles[earliest - 1], time, middles[latest]
                yield self._change(edge, dates, before, after, kind_of(before, after))
            if pins and self._is_link(steady[0]):
                time = self.ends[pinned[pins - 1]]
                yield self._change(edge, (time, time, time + self.step), AT_ZERO, steady[0], "freed")
            if pins < len(pinned) and self._is_link(steady[-1]):
                time = self.ends[pinned[pins]] - self.window
                yield self._change(edge, (time - self.step, time, time), steady[-1], AT_ZERO, "pinned")

    def _is_link(self, level: Level) -> bool:
        return bool(levels.evidence(level, AT_ZERO, 0) >= self.threshold)

    def _change(self, edge: Edge, dates: tuple, before: Level, after: Level, kind: str) -> Change:
        confidence = levels.confidence_of(float(levels.evidence(before, after, 0)), self.looks)
        return Change(edge, dates[0], dates[1], dates[2], before, after, kind, confidence)


def _within_stop(change: Change, starts: pd.Index, restarts: pd.Index, slack: Any) -> Change:
    """A level that differs after a stop changed at some time in it, so it is dated at the stop's middle."""
    near = np.flatnonzero((starts <= change.latest + slack) & (restarts >= change.earliest - slack))
    if not len(near):
        return change
    middles = starts[near] + (restarts[near] - starts[near]) // 2
    best = int(np.argmin(abs(middles - change.time)))
    earliest, latest = min(starts[near[best]], change.earliest), max(restarts[near[best]], change.latest)
    return change._replace(earliest=earliest, time=middles[best], latest=latest, in_stop=True)


def kind_of(before: Level, after: Level) -> str:
    old, new = before.mean[SLOPE], after.mean[SLOPE]
    if abs(old) < max(NEGLIGIBLE * abs(new), 2 * np.sqrt(before.variance[SLOPE])) and abs(old) < abs(new):
        return "appeared"
    if abs(new) < max(NEGLIGIBLE * abs(old), 2 * np.sqrt(after.variance[SLOPE])) and abs(new) < abs(old):
        return "vanished"
    return "reversed" if old * new < 0 else "stronger" if abs(new) > abs(old) else "weaker"


def describe(edge: Edge, before: Level, after: Level, kind: str, scale: str) -> str:
    name, shown = edge_name(edge), SLOPE if scale == "slope" else DIRECTION
    step = after.mean - before.mean
    if (
        shown == DIRECTION
        and step[DIRECTION] * np.sign(step[SLOPE]) < 0.03
        and kind in ("stronger", "weaker")
    ):
        name, shown = (
            f"the slope of {name}",
            SLOPE,
        )  # the direction hides it: it is near its limit, or noisier
    old, new = (format(level.mean[shown], ".3g" if shown == SLOPE else ".2f") for level in (before, after))
    return {
        "pinned": f"{edge[1]} is pinned, so {name} went from {old} to 0",
        "freed": f"{edge[1]} moves again, and {name} is at {new}",
        "appeared": f"{name} appeared, at {new}",
        "vanished": f"{name} vanished, from {old}",
        "reversed": f"{name} reversed from {old} to {new}",
    }.get(kind, f"{name} {'rose' if step[shown] > 0 else 'fell'} from {old} to {new}")


def common_columns(changes: list[Change], study: Study, scale: str) -> pd.DataFrame:
    """The columns that changes and alarms share."""
    shown = SLOPE if scale == "slope" else DIRECTION
    before = np.array([change.before.mean[shown] for change in changes])
    after = np.array([change.after.mean[shown] for change in changes])
    words = {
        "cause": [change.edge[0] for change in changes],
        "effect": [change.edge[1] for change in changes],
        "kind": [change.kind for change in changes],
        "description": [describe(c.edge, c.before, c.after, c.kind, scale) for c in changes],
    }
    columns = {name: pd.Series(values, dtype=object) for name, values in words.items()}
    columns |= {
        "time": _times(changes, "time", study),
        "before": before,
        "after": after,
        "size": after - before,
    }
    return pd.DataFrame(columns)[
        ["time", "cause", "effect", "before", "after", "size", "kind", "description"]
    ]


def _times(changes: list[Change], name: str, study: Study) -> pd.Series:
    times = pd.Series([getattr(change, name) for change in changes], dtype=object)
    return times.astype(study.times.dtype)


def change_table(changes: list[Change], study: Study, scale: str) -> pd.DataFrame:
    changes = sorted(changes, key=lambda change: change.time)
    table = common_columns(changes, study, scale)
    table["confidence"] = np.array([change.confidence for change in changes])
    table["score"] = table.confidence * [float(levels.weight(c.before, c.after)) for c in changes]
    table["earliest"], table["latest"] = _times(changes, "earliest", study), _times(changes, "latest", study)
    table["in_stop"] = np.array([change.in_stop for change in changes], bool)
    events, opened = [], None
    for change in changes:
        is_new = opened is None or change.time - opened > study.window
        opened = change.time if is_new else opened
        events.append(is_new)
    table["event"] = np.cumsum(events, dtype=int)
    table["description"] = table.pop("description")
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def event_table(changes: pd.DataFrame) -> pd.DataFrame:
    """An event takes the date of its most important change."""
    events = []
    for number, group in changes.groupby("event"):
        time = group.time.iloc[0]
        when = f"{date_words(time)}{', during a stop' if group.in_stop.iloc[0] else ''}"
        events.append(
            (number, time, len(group), group.score.sum(), f"{when}: {'; '.join(group.description)}")
        )
    table = pd.DataFrame(events, columns=["event", "time", "changes", "score", "description"])
    return table.astype({"time": changes.time.dtype, "score": float})


def date_words(time: Any) -> str:
    if not isinstance(time, pd.Timestamp):
        return f"Row {time:,}"
    return f"{time.day} {time.month_name()} {time.year}"


def time_words(time: Any) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if isinstance(time, pd.Timestamp) else f"row {time:,}"
