"""Dated changes in each link's strength."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.core.progress import tracked
from causalnb.effects import levels
from causalnb.effects import window as w
from causalnb.effects.levels import AT_ZERO, SLOPE, Level, Splitter
from causalnb.effects.links import Edge
from causalnb.effects.study import Study
from causalnb.historian.runs import flat_line, rows_in, runs_of
from causalnb.historian.table import Tag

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
        found += _blame_pinning(list(search.changes(link.edge, figures[place, ::stride])), study, link.effect)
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
            if pins and levels.is_clear_link(steady[0], self.threshold):
                time = self.ends[pinned[pins - 1]]
                yield self._change(edge, (time, time, time + self.step), AT_ZERO, steady[0], "freed")
            if pins < len(pinned) and levels.is_clear_link(steady[-1], self.threshold):
                time = self.ends[pinned[pins]] - self.window
                yield self._change(edge, (time - self.step, time, time), steady[-1], AT_ZERO, "pinned")

    def _change(self, edge: Edge, dates: tuple, before: Level, after: Level, kind: str) -> Change:
        confidence = levels.confidence_of(float(levels.evidence(before, after, 0)), self.looks)
        return Change(edge, dates[0], dates[1], dates[2], before, after, kind, confidence)


def _blame_pinning(changes: list[Change], study: Study, effect: Tag) -> Iterator[Change]:
    """An actuator that reaches its limit for some hours each day weakens its links by that share."""
    falls = ("weaker", "vanished")
    flat = flat_line(study.frame[effect].to_numpy()) if any(c.kind in falls for c in changes) else None
    for change in changes:
        if flat is not None and change.kind in falls:
            shares = []
            for first in (change.earliest - 3 * study.window, change.latest):
                start, stop = study.rows_at([first, first + 3 * study.window])
                running = study.usable(start, stop)
                shares.append(np.count_nonzero(flat[start:stop] & running) / max(running.sum(), 1))
            if shares[1] - shares[0] > levels.relative_change(change.before, change.after) / 2:
                change = change._replace(kind="partly pinned")
        yield change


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
