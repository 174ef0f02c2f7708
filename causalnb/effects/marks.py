"""What is drawn over a timeline, on the plant's own clock: stops, and the user's events."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.effects.study import Study

MOST_STOPS = 1000


def wall_clock(times: pd.Index) -> pd.Index:
    """Times as the plant's clock showed them, which no plotting library can shift."""
    return times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times


def stop_spans(study: Study) -> np.ndarray:
    """The start and end of each stop; of very many, the longest."""
    stops = study.stops()
    stops = stops[np.sort(np.argsort(stops[:, 0] - stops[:, 1], kind="stable")[:MOST_STOPS])]
    return wall_clock(study.times[stops.ravel()]).to_numpy().reshape(-1, 2)


def own_events(events: Any, study: Study) -> pd.Series:
    """Names by time, from a mapping or Series of them, or a table with the columns time and event."""
    if isinstance(events, pd.DataFrame) and {"time", "event"} <= set(events.columns):
        pairs = list(zip(events.time, events.event, strict=True))
    elif events is None or isinstance(events, Mapping | pd.Series):
        pairs = [] if events is None else list(events.items())
    else:
        raise DataError(
            'events must be like {"2023-11-01": "overhaul"}, or a table with the columns time and event.'
        )
    names: dict[Any, list[str]] = {}
    for time, name in pairs:
        names.setdefault(study.time_of(time), []).append(str(name))
    shown = sorted(time for time in names if study.times[0] <= time <= study.times[-1])
    times = wall_clock(pd.Index(shown) if shown else study.times[:0])
    return pd.Series([", ".join(names[time]) for time in shown], times, dtype=object)
