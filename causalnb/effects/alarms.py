"""Alarms as a live system would have raised them: each from the windows up to its own time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from causalnb.core.progress import check_stop, tracked
from causalnb.effects import levels
from causalnb.effects import window as w
from causalnb.effects.changes import Change, kind_of
from causalnb.effects.events import common_columns
from causalnb.effects.levels import AT_ZERO, Level, Series
from causalnb.effects.study import Study

THRESHOLD = 5.5
"""In standard errors. It is high because a live system looks again at every step."""
RECENT_LENGTHS = (0, 1, 3, 7)
"""The latest window alone, and the means of the last so many windows' lengths."""
LEARNING_LENGTHS = 2


def alarm_table(
    study: Study, ends: pd.Index, figures: np.ndarray, scale: str, min_change: float
) -> pd.DataFrame:
    alarms = [
        Change(link.edge, ends[place], ends[place], ends[place], before, after, kind, 1.0)
        for link, each in zip(tracked(study.links, "Replaying alarms"), figures, strict=True)
        for place, before, after, kind in _alarms(each, study.overlap, min_change)
    ]
    return common_columns(sorted(alarms, key=lambda alarm: alarm.time), study, scale)


def _alarms(figures: np.ndarray, overlap: int, min_change: float) -> Iterator[tuple[int, Level, Level, str]]:
    """After an alarm the link's new level is learnt, once the windows have left the old one behind."""
    estimated, pinned = (np.flatnonzero(figures[:, w.STATUS] == status) for status in (w.OK, w.PINNED))
    start, known = 0, None
    while start < len(figures):
        check_stop()
        next_pin = int(pinned[pinned >= start].min(initial=len(figures)))
        places = estimated[(estimated >= start) & (estimated < next_pin)]
        series = Series(*levels.parts_of(figures[places]), overlap)
        if departure := _first_departure(series, min_change):
            place, known, after = departure
            yield places[place], known, after, kind_of(known, after)
            start = min(places[place] + overlap, next_pin)
            continue
        known = series.level(0, len(series) - overlap) if len(series) > overlap else known
        if next_pin < len(figures) and known and levels.is_clear_link(known, THRESHOLD):
            yield next_pin, known, AT_ZERO, "pinned"
        later = pinned[pinned >= next_pin]
        last_pin = (
            later[np.argmax(np.diff(later, append=2 * len(figures) + overlap) > overlap)]
            if len(later)
            else next_pin
        )
        start, known = last_pin + overlap, None


def _first_departure(series: Series, min_change: float) -> tuple[int, Level, Level] | None:
    overlap, count = series.overlap, np.arange(1, len(series) + 1)
    # What the link has shown so far: its usual error, and its wander beyond that.
    shown = np.cumsum([*series.values, *series.values**2, *series.variances], axis=1) / count
    wander = np.maximum(shown[2:4] - shown[:2] ** 2 - shown[4:], 0)
    first = None
    for lengths in RECENT_LENGTHS:
        recent = max(lengths * overlap, 1)
        stops = np.arange(
            (LEARNING_LENGTHS + 1) * overlap + recent, first[0] + 1 if first else len(series) + 1
        )
        learnt = stops - recent - overlap + 1
        before, after = series.level(np.zeros_like(learnt), learnt), series.level(stops - recent, stops)
        usual, extra = shown[4:, learnt - 1] / max(lengths, 1), wander[:, learnt - 1]
        after = after._replace(variance=np.maximum(after.variance, usual) + extra)
        distances = levels.distances(before, after, min_change)
        # One wild sample can swing a slope but not a direction, and more noise does the reverse.
        departs = np.flatnonzero(
            (distances.max(axis=0) >= THRESHOLD) & (distances.min(axis=0) >= levels.SUPPORT)
        )
        if len(departs):
            pair = [
                Level(level.mean[:, departs[0]], level.variance[:, departs[0]]) for level in (before, after)
            ]
            first = (int(stops[departs[0]]) - 1, pair[0], pair[1])
    return first
