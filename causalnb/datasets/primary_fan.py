"""A simulated primary air fan with the seven tags and the year of events of paper A."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy.signal import lfilter

from causalnb.core.errors import DataError, check_number
from causalnb.historian.history import History

MOST_ROWS = 40_000_000

TAGS = pd.DataFrame.from_dict(
    {
        "current": ("Motor current", "A"),
        "damper": ("Damper position", "%"),
        "temp_front": ("Front bearing", "°C"),
        "temp_mid": ("Middle bearing", "°C"),
        "temp_rear": ("Rear bearing", "°C"),
        "vib_x": ("X vibration", "mm/s"),
        "vib_y": ("Y vibration", "mm/s"),
    },
    orient="index",
    columns=["description", "unit"],
)
EVENTS = [
    ("2023-01-18 06:00", "2023-01-23 10:00", "stop"),
    ("2023-04-11 14:20", "2023-04-11 20:00", "stop"),
    ("2023-07-02 00:00", "2023-11-01 00:00", "bearing fault"),
    ("2023-07-02 00:00", "2023-07-08 00:00", "damper pinned"),
    ("2023-09-06 03:10", "2023-09-06 15:00", "stop"),
    ("2023-11-01 00:00", "2023-11-02 08:00", "overhaul"),
]


@dataclass(repr=False)
class Fan:
    """Simulated data and their truth."""

    history: History
    graph: nx.DiGraph
    """The true edges, each with its `lag` in rows. vib_x drives vib_y only during the bearing fault."""
    events: pd.DataFrame
    """time, end and event."""

    @property
    def data(self) -> pd.DataFrame:
        return self.history.data

    def __repr__(self) -> str:
        return f"A simulated fan: {len(self.data):,} rows. See .history, .data, .graph and .events."


def fan(
    days: float = 365, every: str = "1min", seed: int = 0, *, events: bool = True, start: str = "2023-01-01"
) -> Fan:
    """Simulate the fan, with thermal lags, rounding, and an ambient temperature that is not measured.

    In 2023 it stops three times, its damper is pinned open from 2 to 8 July, and a bearing fault lasts from
    2 July to the overhaul on 1 November. `events=False` leaves only the stops.
    """
    check_number("days", days, 0.01, 3660)
    step = pd.Timedelta(every)
    if not step > pd.Timedelta(0) or not 2 <= (rows := int(pd.Timedelta(days=days) / step)) <= MOST_ROWS:
        raise DataError(f"{days} days every {every} must come to between 2 and {MOST_ROWS:,} rows.")
    clock = pd.date_range(start, periods=rows, freq=step, name="time")
    log = pd.DataFrame(EVENTS, columns=["time", "end", "event"]).astype({"time": "M8[ns]", "end": "M8[ns]"})
    log = log[(log.end > clock[0]) & (log.time <= clock[-1]) & (events | (log.event == "stop"))]
    columns = _Simulation(clock, log, np.random.default_rng(seed)).columns()

    graph = nx.DiGraph()
    graph.add_nodes_from(columns)
    graph.add_edges_from([("current", "damper"), ("current", "vib_x"), ("temp_rear", "vib_y")], lag=0)
    graph.add_edges_from(nx.utils.pairwise(["current", "temp_front", "temp_mid", "temp_rear"]), lag=1)
    if (log.event == "bearing fault").any():
        graph.add_edge("vib_x", "vib_y", lag=0)
    history = History(data=pd.DataFrame(columns, index=clock, copy=False), tags=TAGS.copy())
    return Fan(history, graph, log.reset_index(drop=True))


@dataclass
class _Simulation:
    clock: pd.DatetimeIndex
    log: pd.DataFrame
    random: np.random.Generator

    def columns(self) -> dict[str, np.ndarray]:
        running = ~self.during("stop", "overhaul")
        faulty, pinned = self.during("bearing fault"), self.during("damper pinned")
        ambient = 16 + 9 * self.wave(days=365, peak_day=200) + 4 * self.wave(days=1, peak_day=0.62)
        ambient += self.wander(2.0, minutes=3000)

        load = 100 + 9 * self.wave(days=1, peak_day=0.7) + self.wander(4.0, minutes=2000)
        current = running * (load + self.wander(4.5, minutes=25) + self.lagged(24.0 * pinned, minutes=30))
        damper = np.clip(0.8 * current - 20 + self.wander(0.9, minutes=25), 0, 100)
        damper = running * np.where(pinned, 100, damper)

        front = self.lagged(ambient + 0.36 * current, minutes=14) + self.wander(0.30, minutes=14)
        mid = self.lagged(0.25 * ambient + 0.75 * front, minutes=5) + self.wander(0.16, minutes=5)
        rear = self.lagged(0.25 * ambient + 0.75 * mid, minutes=5) + self.wander(0.16, minutes=5)

        swing = current - 100
        vib_x = 2.4 + np.where(faulty, 0.9 + 0.042 * swing, 0.022 * swing) + self.wander(0.075, minutes=15)
        vib_y = 0.14 * rear - 2.0 + faulty * 0.55 * (vib_x - 2.0) + self.wander(0.075, minutes=15)
        vib_x, vib_y = (np.where(running, vibration, 0.02) for vibration in (vib_x, vib_y + 1.0))
        decimals = [1, 1, 1, 1, 1, 3, 3]
        exact = [current, damper, front, mid, rear, vib_x, vib_y]
        return {
            tag: values.round(places, out=values)
            for tag, values, places in zip(TAGS.index, exact, decimals, strict=True)
        }

    @property
    def minutes_per_row(self) -> float:
        return float((self.clock[1] - self.clock[0]) / pd.Timedelta("1min"))

    def during(self, *events: str) -> np.ndarray:
        rows = np.zeros(len(self.clock), bool)
        for event in self.log[self.log.event.isin(events)].itertuples():
            rows[self.clock.searchsorted(event.time) : self.clock.searchsorted(event.end)] = True
        return rows

    def wave(self, days: float, peak_day: float) -> np.ndarray:
        first_day = (self.clock[0] - pd.Timestamp("2023-01-01")) / pd.Timedelta(days=1)
        day = first_day + np.arange(len(self.clock)) * (self.minutes_per_row / 1440)
        return np.cos((day - peak_day) * (2 * np.pi / days))

    def wander(self, spread: float, minutes: float) -> np.ndarray:
        """Noise with heavy-tailed steps, of this standard deviation, that forgets in about `minutes`."""
        kept = np.exp(-self.minutes_per_row / minutes)
        steps = self.random.laplace(0, spread * np.sqrt((1 - kept**2) / 2), len(self.clock))
        return lfilter([1], [1, -kept], steps)

    def lagged(self, target: np.ndarray, minutes: float) -> np.ndarray:
        """A first-order lag towards the previous row's target."""
        kept = np.exp(-self.minutes_per_row / minutes)
        return lfilter([0, 1 - kept], [1, -kept], target - target[0]) + target[0]
