"""`fit_valve_curve`: clean the rows, search the segment count, and fit the curve."""

from collections.abc import Sequence
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_choice, check_number, counted, unknown
from causalnb.core.progress import tracked
from causalnb.historian.table import Data, Tag
from causalnb.historian.usable import USABLE, Running, usable_rows
from causalnb.valve.cleaning import Rules, clean
from causalnb.valve.problem import MOST_SEGMENTS, Problem, pair
from causalnb.valve.result import ValveFit, solver_for
from causalnb.valve.search import Search
from causalnb.valve.signals import Signals, Tags, read_signals

ROWS_PER_SEGMENT = 5


def fit_valve_curve(
    data: Data,
    command: Tag,
    flow: Tag | None = None,
    segments: int | tuple[int, int] = (1, 20),
    solver: str = "exact",
    *,
    main_pressure: Tag | None = None,
    stage_pressure: Tag | None = None,
    rated: tuple[float, float] | None = None,
    atmosphere: float = 0.0,
    temperature: Tag | None = None,
    rated_temperature: float | None = None,
    mode_tag: Tag | None = None,
    positions: Sequence[Tag] | None = None,
    mode: Any = None,
    running: Running = None,
    steady: bool | tuple[str, float] = True,
    whisker: float = 3.0,
    command_range: tuple[float, float] | None = None,
    slope_bounds: tuple[float, float] | None = None,
    fixed: Sequence[tuple[float, float]] | None = None,
    threshold: float | None = None,
    tolerance: float | None = None,
    budget: int | None = None,
    trunk: str | Sequence[int] | None = None,
    seed: int = 0,
) -> ValveFit:
    """Fit flow against command as straight segments that join, rise and can be inverted.

    Args:
        command, flow: Tags, by code or description.
        segments: A count, or the (fewest, most) to search.
        solver: "exact", or "network" (needs torch).
        main_pressure, stage_pressure, rated: In place of `flow`: two tags and their rated values.
        atmosphere: For gauge pressures, the air's pressure in their unit, such as 0.101325 for MPa.
        temperature, rated_temperature: A tag and its rated value, in °C, to correct the flow by.
        mode_tag, positions: The tag that shows the valve mode, or the single valves' position tags.
        mode: The mode tag's value, or "single" or "sequential" with `positions`. By default the commonest.
            "mixed" fits one curve through every mode.
        running: A condition such as "power > 50", or True. By default stops are found from the flow.
        steady: Keep only steady rows: True, False, or (time, largest change of command within it).
        whisker: The box plot's fences, in interquartile ranges of the flow at the same command.
        command_range: Use only the rows whose command lies in (low, high).
        slope_bounds: (least, most) flow per command. By default 0.01 and 10 times the mean slope.
        fixed: (command, flow) points that the curve must pass through.
        threshold: A validation RMSE that is good enough. The fewest segments that reach it are chosen.
        tolerance: Curves this close, RMS, are equally good. By default 0.01% of the flow's range.
        budget: The most trials.
        trunk: Hidden layers for the network solver: their widths, or "paper" for 128-256-256-32.
    """
    fitting = Fitting(**locals())
    for _ in tracked(fitting.search, "Trying segment counts"):
        pass
    return fitting.result()


DEFAULTS = {
    name: None if each.default is each.empty else each.default
    for name, each in signature(fit_valve_curve).parameters.items()
    if name != "data"
}


class Fitting:
    """`fit_valve_curve` in steps: making one cleans the rows, and iterating over `search` runs the trials."""

    def __init__(self, data: Data, **options: Any) -> None:
        given = with_defaults(options)
        self.settings = {name: _plain(value) for name, value in given.items()}
        counts, solver = _counts(given["segments"]), solver_for(self.settings)
        signals = signals_of(data, given)
        rules = Rules(
            stopped=_stopped(data, given["running"], len(signals.command)),
            steady=given["steady"],
            whisker=given["whisker"],
            command_range=given["command_range"],
            allow_mixed=given["mode"] == "mixed",
            seed=given["seed"],
        )
        self.cleaned = clean(signals, rules)
        problem = Problem.of(self.cleaned.sums, given["slope_bounds"], given["fixed"])
        self.search = Search(
            problem=problem,
            solver=solver,
            counts=_affordable(counts, problem, self.cleaned.notes),
            budget=given["budget"] or MOST_SEGMENTS,
            threshold=given["threshold"],
            tolerance=given["tolerance"],
        )

    def result(self) -> ValveFit:
        """The fit that the trials so far point to."""
        return ValveFit.of(self.cleaned, list(self.search.trials), self.search.chosen(), self.settings)


def signals_of(data: Data, given: dict[str, Any]) -> Signals:
    return read_signals(data, Tags(**{name: given[name] for name in Tags.__dataclass_fields__}))


def _counts(segments: Any) -> range:
    ends: Any = [segments] * 2 if isinstance(segments, Integral) else segments
    if isinstance(ends, range) and ends.step == 1:
        ends = [ends.start, ends.stop - 1]
    if np.shape(ends) != (2,):
        raise DataError(
            f"segments must be a whole number, or the fewest and most like (1, 20), not {segments!r}."
        )
    check_number("segments", ends[0], 1, MOST_SEGMENTS, whole=True)
    check_number("The most segments", ends[1], ends[0], MOST_SEGMENTS, whole=True)
    return range(ends[0], ends[1] + 1)


def with_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Every option of `fit_valve_curve`, checked as far as it can be without the data."""
    for name in options.keys() - DEFAULTS.keys():
        raise unknown("option", name, DEFAULTS)
    given = {**DEFAULTS, **options}
    if given["command_range"] is not None:
        given["command_range"] = pair("command_range", given["command_range"])
    check_choice("solver", given["solver"], ("exact", "network"))
    if given["trunk"] is not None and given["solver"] != "network":
        raise DataError('trunk belongs to the network solver. Pass solver="network" with it.')
    check_number("whisker", given["whisker"], 0.5, 1e9)
    check_number("seed", given["seed"], 0, 2**63, whole=True)
    if given["budget"] is not None:
        check_number("budget", given["budget"], 1, 1000, whole=True)
    for option in ("threshold", "tolerance"):
        if given[option] is not None:
            check_number(option, given[option], 0, np.inf)
    return given


def _stopped(data: Data, running: Running, rows: int) -> np.ndarray | None:
    if running is None:
        return None
    return np.zeros(rows, bool) if running is True else usable_rows(data, running).reason != USABLE


def _affordable(counts: range, problem: Problem, notes: list[str]) -> range:
    most, rows = problem.most_segments, counted(problem.sums.rows, "row")
    if counts[0] > most:
        raise DataError(
            f"Too few rows or distinct commands for {counts[0]} segments: these {rows} can carry at "
            f"most {most}. Ask for fewer, or take a longer period."
        )
    most = max(counts[0], min(most, problem.sums.rows // ROWS_PER_SEGMENT + len(problem.fixed)))
    if counts[-1] > most:
        notes.append(
            f"The search went up to {counted(most, 'segment')}, the most that these {rows} can carry."
        )
    return range(counts[0], min(counts[-1], most) + 1)


def _plain(value: Any) -> Any:
    """A setting as it can be saved and written in a line of code."""
    if (isinstance(value, np.ndarray | pd.Series) and value.dtype.kind == "b") or callable(value):
        return "(given row by row)"
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series):
        return value.tolist()
    if isinstance(value, range):
        return (value.start, value.stop - 1)
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value
