"""Changes in words and tables: ranked, and grouped into events."""

from typing import Any

import numpy as np
import pandas as pd

from causalnb.effects import levels
from causalnb.effects.changes import Change
from causalnb.effects.levels import DIRECTION, SLOPE, Level
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.study import Study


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
    old, new = (format(level.mean[shown], ".3g" if shown == SLOPE else "z.2f") for level in (before, after))
    return {
        "pinned": f"{edge[1]} is pinned, so {name} went from {old} to 0",
        "freed": f"{edge[1]} moves again, and {name} is at {new}",
        "partly pinned": f"{edge[1]} is pinned part of the time, so {name} went from {old} to {new}",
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
