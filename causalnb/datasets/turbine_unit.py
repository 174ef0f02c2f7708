"""A simulated 330 MW steam turbine with four governor valves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_choice, check_number, unknown
from causalnb.historian.history import History

RATED = (16.7, 12.1)
"""Main-steam and governing-stage pressure at rated flow, in MPa absolute."""
RATED_TEMPERATURE = 538.0
PERIOD_SECONDS = 5
VALVES = ["gv1", "gv2", "gv3", "gv4"]
MODES = {"single": 0, "sequential": 1}
NOZZLE_SHARES = np.array([0.27, 0.27, 0.24, 0.22])
BACKLASH = 0.1
"""How far the valves trail the command, in points."""

_SINGLE = ([0, 20, 50, 70, 85, 93, 97, 100], [0, 11, 22, 30, 39, 48, 62, 100])
_FIRST_PAIR = ([0, 15, 45, 58, 64, 68, 100], [0, 12, 31, 45, 62, 100, 100])
PRESENT_TABLES = {
    "single": dict.fromkeys(VALVES, _SINGLE),
    "sequential": {
        "gv1": _FIRST_PAIR,
        "gv2": _FIRST_PAIR,
        "gv3": ([0, 60, 66, 80, 85, 89, 100], [0, 0, 8, 38, 58, 100, 100]),
        "gv4": ([0, 83, 88, 95, 98, 100], [0, 0, 9, 36, 58, 100]),
    },
}
TAGS = {
    "command": ("Total valve demand", "%"),
    "main_pressure": ("Main steam pressure, absolute", "MPa"),
    "stage_pressure": ("Governing stage pressure, absolute", "MPa"),
    "temperature": ("Main steam temperature", "°C"),
    "power": ("Active power", "MW"),
    "mode": ("Valve mode, 0 single and 1 sequential", ""),
    **{valve: (f"Governor valve {valve[-1]} position", "%") for valve in VALVES},
}

Tables = dict[str, tuple[Any, Any]]


@dataclass(repr=False)
class Turbine:
    """The simulated history, and the truth behind it."""

    history: History
    management: dict[str, Tables]
    """Per mode, the tables in the DCS: {valve: (commands, positions)}."""
    outliers: np.ndarray
    """The rows in which a pressure reading was spoilt."""
    settings: dict[str, Any]
    rated: tuple[float, float] = RATED
    rated_temperature: float = RATED_TEMPERATURE

    @property
    def data(self) -> pd.DataFrame:
        return self.history.data

    def true_flow(self, command: Any, mode: str = "sequential") -> Any:
        """The steady equivalent flow, in percent, without noise."""
        check_choice("mode", mode, MODES)
        return _flow(_positions(self.management[mode], np.asarray(command, float)), self.settings["wear"])

    def departure(self, mode: str = "sequential", between: tuple[float, float] = (40, 100)) -> float:
        """The true flow's largest departure from the straight line between two commands."""
        flow = self.true_flow(np.linspace(*between, 4001), mode)
        return float(np.abs(flow - np.linspace(flow[0], flow[-1], len(flow))).max())

    def rerun(self, **tables: Any) -> "Turbine":
        """The same months with new tables, such as `rerun(sequential=fit.correction(...))`."""
        return turbine(**{**self.settings, "management": {**self.management, **self._in_full(tables)}})

    def _in_full(self, tables: Mapping[str, Any]) -> dict[str, Tables]:
        for mode in tables:
            check_choice("mode", mode, MODES)
        return {mode: _valve_tables(table, self.management[mode]) for mode, table in tables.items()}

    def __repr__(self) -> str:
        return f"A simulated 330 MW turbine: {len(self.data):,} rows of {', '.join(self.data.columns)}"


def turbine(
    rows: int = 200_000,
    *,
    mode: str = "both",
    management: Mapping[str, Any] | None = None,
    noise: float = 0.45,
    outliers: float = 0.005,
    wear: float = 0.0,
    seed: int = 0,
) -> Turbine:
    """Simulate a unit that follows dispatch between 40% and full load, with a row every five seconds.

    Args:
        rows: Six months are 3,150,000.
        mode: "single", "sequential", or "both" for spells of each.
        management: New tables by mode, from `ValveFit.correction` or as {valve: (commands, positions)}.
        noise: The scatter of the equivalent flow, in points.
        outliers: The share of rows with a spoilt pressure reading.
        wear: The share of its area that the third valve's nozzles have lost to deposits.
    """
    from scipy.signal import lfilter

    check_number("rows", rows, 10, 32_000_000, whole=True)
    check_choice("mode", mode, [*MODES, "both"])
    for option, value, most in (("noise", noise, 20), ("outliers", outliers, 0.5), ("wear", wear, 0.9)):
        check_number(option, value, 0, most)
    tables = {name: dict(each) for name, each in PRESENT_TABLES.items()}
    for name, table in (management or {}).items():
        check_choice("mode", name, MODES)
        tables[name] = _valve_tables(table, tables[name])
    rng = np.random.default_rng(seed)

    def lagged(values: np.ndarray, seconds: float) -> np.ndarray:
        keep = np.exp(-PERIOD_SECONDS / seconds)
        return values[0] + lfilter([1 - keep], [1, -keep], values - values[0])

    def drift(size: float, seconds: float) -> np.ndarray:
        keep = np.exp(-PERIOD_SECONDS / seconds)
        return lfilter([size * np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal(rows))

    command = (_dispatch(rows, rng) + lagged(drift(0.5, 300), 60)).clip(0, 100)
    # A fifth of the time is in single mode, which warms the casing evenly, in three spells.
    spells = np.arange(rows) * 15 // rows % 5 > 0
    sequential = spells if mode == "both" else np.full(rows, mode == "sequential")
    followed = command - BACKLASH * np.tanh((command - lagged(command, 60)) / 0.02)
    positions = np.empty((len(VALVES), rows))
    for name, chosen in (("single", ~sequential), ("sequential", sequential)):
        positions[:, chosen] = _positions(tables[name], followed[chosen])
    flow = lagged(_flow(positions, wear), 6) + drift(0.15 * noise, 1800)
    # Sliding pressure: the boiler follows the load slowly, up to its rated pressure.
    main = lagged(np.interp(command, [30, 90], [10.0, RATED[0]]), 600) + drift(0.08, 400)
    temperature = RATED_TEMPERATURE + drift(2.5, 1200)
    steam = flow / 100 * main / RATED[0]
    stage = (steam + main / RATED[0] * rng.normal(0, 0.0099 * noise, rows)) * RATED[1]
    stage *= np.sqrt((temperature + 273.15) / (RATED_TEMPERATURE + 273.15))
    spoilt = rng.random(rows) < outliers
    stage[spoilt] *= 1 + rng.choice([-1, 1], spoilt.sum()) * rng.uniform(0.1, 0.5, spoilt.sum())

    power = 330 * lagged(steam, 12) + rng.normal(0, 0.4, rows)
    columns = [command.round(2), main.round(3), stage.round(3), temperature.round(1), power.round(1)]
    columns += [sequential.astype(float), *positions.round(2)]
    clock = pd.date_range("2024-01-01", periods=rows, freq=f"{PERIOD_SECONDS}s", name="time")
    data = pd.DataFrame(dict(zip(TAGS, columns, strict=True)), index=clock, copy=False)
    tags = pd.DataFrame.from_dict(TAGS, orient="index", columns=["description", "unit"])
    settings = {"rows": rows, "mode": mode, "noise": noise, "outliers": outliers, "wear": wear, "seed": seed}
    return Turbine(History(data=data, tags=tags), tables, np.flatnonzero(spoilt), settings)


def _dispatch(rows: int, rng: np.random.Generator) -> np.ndarray:
    """Loads held for some minutes, joined by ramps of 0.4 to 1.5 points a minute."""
    count = rows // 60 + 2
    loads = np.clip(70 + 33 * np.sin(np.cumsum(rng.normal(0.1, 0.35, count))), 39, 101)
    ramps = np.abs(np.diff(loads, append=loads[-1])) / rng.uniform(0.4, 1.5, count)
    minutes = np.column_stack([5 + rng.exponential(15, count), ramps]).ravel()
    return np.interp(np.arange(rows) * PERIOD_SECONDS / 60, minutes.cumsum() - minutes, np.repeat(loads, 2))


def _positions(tables: Tables, command: np.ndarray) -> np.ndarray:
    return np.array([np.interp(command, *tables[valve]) for valve in VALVES])


def _flow(positions: np.ndarray, wear: float) -> np.ndarray:
    """Each valve's area grows with its lift until its nozzles choke it; all then share one back pressure."""
    area = 0.0
    for valve, share, position in zip(VALVES, NOZZLE_SHARES, positions, strict=True):
        area += share * (1 - wear * (valve == "gv3")) * np.tanh((position / 38) ** 1.25)
    return 100 * area * np.sqrt(1.6 / (1 + 0.6 * area**2))


def _valve_tables(table: Any, present: Tables) -> Tables:
    """Tables per valve, from any form that `ValveFit.correction` gives."""
    if isinstance(table, pd.DataFrame) and "corrected" in table:
        # One correction on total demand stands in front of the present tables.
        command, corrected = table["command"], table["corrected"]
        corners = {valve: np.interp(each[0], corrected, command) for valve, each in present.items()}
        commands = {valve: np.union1d(command, each) for valve, each in corners.items()}
        return {
            v: (at, np.interp(np.interp(at, command, corrected), *present[v])) for v, at in commands.items()
        }
    if isinstance(table, pd.DataFrame) and "valve" in table:
        table = {valve: (rows["command"], rows["position"]) for valve, rows in table.groupby("valve")}
    elif isinstance(table, pd.DataFrame) and "command" in table:
        table = {valve: (table["command"], table[valve]) for valve in table.columns.drop("command")}
    if not isinstance(table, Mapping):
        raise DataError("Give a table as fit.correction() makes it, or {valve: (commands, positions)}.")
    for valve in table:
        if valve not in VALVES:
            raise unknown("valve", valve, VALVES)
    return {**present, **{valve: (list(x), list(y)) for valve, (x, y) in table.items()}}
