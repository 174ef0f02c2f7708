"""Valve management tables: the position that the DCS gives each valve for a command."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError

LONG_COLUMNS = ["valve", "command", "position"]
MOST_VALVES, MOST_POINTS = 32, 200


@dataclass
class Block:
    """Tables that share their breakpoints. Like a DCS function block, they clamp at both ends."""

    valves: list[Hashable]
    commands: np.ndarray
    positions: np.ndarray
    """A row per valve."""

    def __call__(self, command: np.ndarray) -> np.ndarray:
        return np.array([np.interp(command, self.commands, each) for each in self.positions])

    def corners(self) -> np.ndarray:
        """The ends, and the breakpoints at which some valve's table really bends."""
        slopes = np.diff(self.positions) / np.diff(self.commands)
        bends = (np.abs(np.diff(slopes)) > 1e-9 * np.abs(slopes).max()).any(axis=0)
        return self.commands[np.r_[True, bends, True]]

    def command_for(self, valve: int, position: np.ndarray, near: np.ndarray) -> np.ndarray:
        """The command that gives a valve this position. Where its table is level, the one nearest `near`."""
        positions, commands = self.positions[valve], self.commands
        slack = 1e-9 * np.ptp(positions)

        def crossing(level: np.ndarray, side: Any) -> np.ndarray:
            after = np.searchsorted(positions, level, side).clip(1, len(positions) - 1)
            share = (level - positions[after - 1]) / np.maximum(np.diff(positions), 1e-200)[after - 1]
            return commands[after - 1] + share.clip(0, 1) * np.diff(commands)[after - 1]

        least = np.where(position - slack <= positions[0], -np.inf, crossing(position - slack, "left"))
        most = np.where(position + slack >= positions[-1], np.inf, crossing(position + slack, "right"))
        return np.minimum(np.maximum(near, least), most)


def blocks_of(management: Any) -> tuple[list[Block], bool]:
    """The user's tables as blocks, and whether the valves share one command column."""
    if isinstance(management, pd.Series):
        management = management.to_frame("position" if management.name is None else management.name)
    if _is_one_table(management):
        return [_block(["position"], *_two_lists("management", management))], True
    if isinstance(management, Mapping) and _command_name(management) is not None:
        try:
            management = pd.DataFrame(management)
        except ValueError as error:
            raise DataError("The command and the positions must be lists of the same length.") from error
    if isinstance(management, pd.DataFrame) and set(management.columns) == set(LONG_COLUMNS):
        management = {
            valve: rows[LONG_COLUMNS[1:]] for valve, rows in management.groupby("valve", sort=False)
        }
    if isinstance(management, pd.DataFrame) and management.size:
        frame = _by_command(management)
        return [_block(list(frame.columns), frame.index, frame.to_numpy().T)], True
    if isinstance(management, Mapping) and 0 < len(management) <= MOST_VALVES:
        return [_block([valve], *_two_lists(valve, table)) for valve, table in management.items()], False
    raise DataError(
        "management must be a DataFrame of the command and a column per valve, (commands, positions), or "
        f"{{valve: (commands, positions)}}, for 1 to {MOST_VALVES} valves."
    )


def table_of(blocks: list[Block], shared: bool) -> pd.DataFrame:
    """The blocks in the form that they came in: wide if they share a command column, else long."""
    if shared:
        return pd.DataFrame(
            np.c_[blocks[0].commands, blocks[0].positions.T], columns=["command", *blocks[0].valves]
        )
    rows = [
        (each.valves[0], *row)
        for each in blocks
        for row in zip(each.commands, each.positions[0], strict=True)
    ]
    return pd.DataFrame(rows, columns=LONG_COLUMNS)


def _is_one_table(management: Any) -> bool:
    """Two lists, a list of points, or {command: position}."""
    if isinstance(management, Mapping):
        return len(management) > 1 and all(isinstance(each, Real) for each in management.values())
    return isinstance(management, tuple | list | np.ndarray)


def _command_name(names: Iterable[Hashable]) -> Hashable:
    by_word = {str(name).strip().lower(): name for name in names}
    return by_word.get("command", by_word.get("demand"))


def _by_command(frame: pd.DataFrame) -> pd.DataFrame:
    """The command is the column so named, or an index that is more than row numbers, or comes first."""
    if (name := _command_name(frame.columns)) is not None:
        return frame.set_index(name)
    index = frame.index
    numbers_rows = index.name is None and index.dtype.kind == "i" and np.ptp(index) < len(index) + 5
    return frame.set_index(frame.columns[0]) if numbers_rows and frame.shape[1] > 1 else frame


def _two_lists(valve: Hashable, table: Any) -> tuple[Any, Any]:
    if isinstance(table, pd.DataFrame):
        table = _by_command(table).squeeze(axis=1)
    if isinstance(table, Mapping):
        table = pd.Series(table)
    if isinstance(table, pd.Series):
        return table.index, [table.to_numpy()]
    shape = np.array(table, dtype=object).shape
    if len(shape) != 2 or 2 not in shape:
        raise DataError(f"The table of {valve} must be (commands, positions): two lists of the same length.")
    # Two points could be read either way: a tuple is taken as two lists, and a list as points.
    as_lists = shape[0] == 2 and (shape[1] != 2 or isinstance(table, tuple))
    commands, positions = table if as_lists else zip(*table, strict=True)
    return commands, [positions]


def _block(valves: list[Hashable], commands: Any, positions: Any) -> Block:
    name = f"The table of {', '.join(map(str, valves))}"
    try:
        block = Block(valves, np.array(commands, float), np.array(positions, float))
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} holds something that is not a number: {error}") from error
    if not (np.isfinite(block.commands).all() and np.isfinite(block.positions).all()):
        raise DataError(f"{name} has an empty cell. Fill it, or give each valve a table of its own.")
    if not (2 <= len(block.commands) <= MOST_POINTS and 0 < len(valves) <= MOST_VALVES):
        raise DataError(f"{name} must have 2 to {MOST_POINTS} points, for 1 to {MOST_VALVES} valves.")
    if (np.diff(block.commands) <= 0).any():
        at = block.commands[1:][np.diff(block.commands) <= 0][0]
        raise DataError(f"{name} must have strictly ascending commands, but does not at {at:g}.")
    for valve, steps in zip(valves, np.diff(block.positions), strict=True):
        if (steps < 0).any():
            at = block.commands[1:][steps < 0][0]
            raise DataError(
                f"The position of {valve} falls at command {at:g}. Check the table for a typing error."
            )
    return block
