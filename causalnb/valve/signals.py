"""The command, the flow and the valve mode, from the tags that the user named."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_choice, check_number, listing, unknown
from causalnb.historian.history import History
from causalnb.historian.table import Data, Table, Tag, as_table
from causalnb.valve.passes import SEQUENTIAL, SINGLE, frozen_view, modes_from_positions

ZERO_CELSIUS = 273.15
MOST_MODES = 8
GLIMPSE_ROWS = 20_000
NO_PRESSURE = 0.2
"""Below this share of its highest level, the main steam shows a stop. Sliding pressure stays above it."""


def glimpse(values: np.ndarray, rows: int = GLIMPSE_ROWS) -> np.ndarray:
    """About `rows` values, spread evenly: enough to set a limit by."""
    return np.array(values[:: max(1, len(values) // rows) | 1])


def equivalent_flow(
    main_pressure: Any,
    stage_pressure: Any,
    rated: tuple[float, float],
    *,
    atmosphere: float = 0.0,
    temperature: Any = None,
    rated_temperature: float | None = None,
) -> Any:
    """Flow in percent of rated: (stage / main) × (rated main / rated stage) × 100.

    For gauge pressures, the rated ones included, give the `atmosphere` in their unit (0.101325 in MPa).
    With a `temperature` and `rated_temperature` in °C, the flow is multiplied by √(rated / actual) in kelvin.
    """
    check_number("atmosphere", atmosphere, 0, 200_000)
    if np.shape(rated) != (2,) or np.asarray(rated).dtype.kind not in "iuf" or not 0 < rated[1] <= rated[0]:
        raise DataError(
            "rated must be the rated main-steam pressure, then the lower governing-stage pressure, "
            f"such as (16.7, 12.1), not {rated!r}."
        )
    if atmosphere:
        main_pressure, stage_pressure = main_pressure + atmosphere, stage_pressure + atmosphere
    with np.errstate(divide="ignore", invalid="ignore"):
        flow = np.divide(stage_pressure, main_pressure)
        flow *= 100 * (rated[0] + atmosphere) / (rated[1] + atmosphere)
        if temperature is not None or rated_temperature is not None:
            if temperature is None or rated_temperature is None:
                raise DataError("Give both temperature and rated_temperature, in °C, or neither.")
            check_number("rated_temperature", rated_temperature, -200, 750)
            flow *= np.sqrt((rated_temperature + ZERO_CELSIUS) / (temperature + ZERO_CELSIUS))
    return flow


@dataclass(kw_only=True)
class Tags:
    """Which tags hold what; `fit_valve_curve` explains each."""

    command: Tag
    flow: Tag | None
    main_pressure: Tag | None
    stage_pressure: Tag | None
    rated: Any
    atmosphere: float
    temperature: Tag | None
    rated_temperature: float | None
    mode_tag: Tag | None
    positions: Sequence[Tag] | None
    mode: Any

    def __post_init__(self) -> None:
        given = [each is not None for each in (self.main_pressure, self.stage_pressure, self.rated)]
        if self.command is None:
            raise DataError('Name the tag of the valve command, such as command="demand".')
        if not (all(given) if self.flow is None else not any(given)):
            raise DataError("Give either flow, or main_pressure, stage_pressure and rated in its place.")
        if self.flow is not None and (self.atmosphere or self.temperature is not None):
            raise DataError(
                "atmosphere and temperature apply to pressures. A measured flow is taken as it is."
            )
        if self.mode_tag is not None and self.positions is not None:
            raise DataError("Give mode_tag or positions, not both.")
        if self.positions is not None and (isinstance(self.positions, str) or len(self.positions) < 2):
            raise DataError("positions must list the position tags of two or more valves.")
        if self.mode_tag is None and self.positions is None and self.mode not in (None, "mixed"):
            raise DataError(
                f"To find the rows of mode {self.mode!r}, name the tag that shows the mode (mode_tag=...) "
                "or the valves' position tags (positions=[...])."
            )

    def named(self) -> list[Tag]:
        tags = [self.command, self.flow, self.main_pressure, self.stage_pressure, self.temperature]
        positions = [] if self.positions is None else list(self.positions)
        return [tag for tag in [*tags, self.mode_tag, *positions] if tag is not None]


@dataclass(kw_only=True)
class Signals:
    table: Table
    command: np.ndarray
    flow: np.ndarray
    labels: tuple[str, str]
    """Of the command and the flow."""
    no_pressure: np.ndarray | None = None
    other_mode: np.ndarray | None = None
    mode: str = ""
    """The mode that is fitted, in words."""


def read_signals(data: Data, tags: Tags) -> Signals:
    data, mode_words = _with_coded_mode(data, tags.mode_tag)
    table = as_table(data, tags.named())
    book, command = table.book, frozen_view(table.column(tags.command))
    label, no_pressure = "Equivalent flow (%)", None
    if tags.flow is None:
        flow, no_pressure = _from_pressures(table, tags)
    elif book.resolve(tags.flow) == book.resolve(tags.command):
        raise DataError(f"The command and the flow are the same tag, {tags.flow}. Choose two tags.")
    else:
        flow, label = table.column(tags.flow), book.label(book.resolve(tags.flow))
    labels = (book.label(book.resolve(tags.command)), label)
    signals = Signals(table=table, command=command, flow=frozen_view(flow), labels=labels)
    signals.no_pressure = no_pressure
    if tags.mode != "mixed" and tags.mode_tag is not None:
        signals.other_mode, signals.mode = _mode_from_tag(table, tags, mode_words)
    elif tags.mode != "mixed" and tags.positions is not None:
        signals.other_mode, signals.mode = _mode_from_positions(table, tags.positions, tags.mode)
    return signals


def mode_values(data: Data, tag: Tag) -> list[Any]:
    """The values that a mode tag rests on, the commonest first."""
    data, words = _with_coded_mode(data, tag)
    codes = pd.Series(glimpse(as_table(data, [tag]).column(tag))).value_counts().index[:MOST_MODES]
    return [words[int(code)] if words else int(code) if code.is_integer() else code for code in codes]


def _with_coded_mode(data: Data, tag: Tag | None) -> tuple[Data, list[Any]]:
    """A mode tag may hold words. They become their places in the returned list."""
    frame = data.data if isinstance(data, History) else data
    column = frame.get(tag) if isinstance(frame, pd.DataFrame) and tag is not None else None
    if not isinstance(column, pd.Series) or pd.api.types.is_numeric_dtype(column):
        return data, []
    codes, words = pd.factorize(column)
    frame = frame.copy(deep=False)
    frame[tag] = np.where(codes < 0, np.nan, codes)
    return (replace(data, data=frame) if isinstance(data, History) else frame), list(words)


def _from_pressures(table: Table, tags: Tags) -> tuple[np.ndarray, np.ndarray]:
    main, stage = table.column(tags.main_pressure), table.column(tags.stage_pressure)
    flow = equivalent_flow(
        main,
        stage,
        tags.rated,
        atmosphere=tags.atmosphere,
        temperature=None if tags.temperature is None else table.column(tags.temperature),
        rated_temperature=tags.rated_temperature,
    )
    some_main, some_stage = glimpse(main), glimpse(stage)
    limit = NO_PRESSURE * pd.Series(some_main).quantile(0.98)
    running = some_main > limit
    if np.count_nonzero(some_stage[running] > 1.05 * some_main[running]) > running.sum() / 2:
        raise DataError(
            f"The stage pressure {tags.stage_pressure} is above the main pressure {tags.main_pressure}. "
            "Check that they are not swapped, and that they have the same unit."
        )
    return flow, main < limit


def _mode_from_tag(table: Table, tags: Tags, words: list[Any]) -> tuple[np.ndarray, str]:
    values = table.column(tags.mode_tag)
    shares = pd.Series(glimpse(values)).value_counts(normalize=True)
    # Interpolating between archived points leaves a few rows between two states.
    if shares.iloc[:MOST_MODES].sum() < 0.8:
        raise DataError(f"{tags.mode_tag} does not look like a mode tag: it does not rest on a few values.")
    names = {code: words[int(code)] if words else f"{code:g}" for code in shares.index[:MOST_MODES]}
    if tags.mode is None:
        chosen = shares.index[0]
    elif words and tags.mode in words:
        chosen = words.index(tags.mode)
    else:
        chosen = np.nan if words else pd.to_numeric(tags.mode, errors="coerce")
    other = values != chosen
    if other.all():
        raise unknown(f"value of {tags.mode_tag}", tags.mode, names.values())
    name = f"{tags.mode_tag} = {names.get(chosen, tags.mode)}"
    if tags.mode is None and len(names) > 1:
        table.notes.append(f"{name} is the commonest of {listing(names.values())}. Choose with mode=.")
    return other, name


def _mode_from_positions(table: Table, positions: Sequence[Tag], mode: Any) -> tuple[np.ndarray, str]:
    codes = {"single": SINGLE, "sequential": SEQUENTIAL}
    first, *others = (table.column(tag) for tag in positions)
    least, most = first.copy(), first.copy()
    for values in others:
        np.minimum(least, values, out=least)
        np.maximum(most, values, out=most)
    full = 100.0 if pd.Series(glimpse(most)).quantile(0.98) > 1.5 else 1.0
    modes = np.empty(len(most), np.int8)
    modes_from_positions(least, most, full, modes)
    if mode is None:
        mode = max(codes, key=lambda name: np.count_nonzero(modes == codes[name]))
        table.notes.append(f"The valves' positions show {mode} mode most often. Choose with mode=.")
    check_choice("mode", mode, codes)
    other = modes != codes[mode]
    if other.all():
        raise DataError(f"The positions of {listing(positions)} never show {mode} mode. Try the other mode.")
    return other, f"{mode} mode"
