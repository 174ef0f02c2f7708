"""From raw rows to sums over command bins, with a count for each step."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import counted, listing
from causalnb.core.progress import check_stop
from causalnb.core.storage import Storable
from causalnb.valve import checks, passes
from causalnb.valve.passes import KEPT, REASONS
from causalnb.valve.running import frozen_rows, motion_of, passed_through, stop_rule
from causalnb.valve.signals import Signals, glimpse
from causalnb.valve.sketch import Sample, Sketch, sample_of
from causalnb.valve.sums import BINS, FOLDS, Sums

TIME_BLOCKS = 10 * FOLDS
FEWEST_STEADY_ROWS, LEAST_STEADY_SHARE = 100, 0.25


@dataclass(kw_only=True, eq=False, repr=False)
class Cleaned(Storable):
    """What is left of the rows: enough to refit, compare and draw."""

    sums: Sums
    by_direction: Sums | None
    """Two folds, opening and closing. None for rows without a clock."""
    counts: dict[str, int]
    sample: pd.DataFrame
    """Rows taken evenly in time, for pictures: command, flow, and the reason as a place in REASONS."""
    labels: tuple[str, str]
    mode: str
    notes: list[str]


@dataclass(kw_only=True)
class Rules:
    """How to clean; `fit_valve_curve` explains each."""

    stopped: np.ndarray | None
    """The rows that fail the user's running condition. With None, stops are found from the flow."""
    steady: Any
    whisker: float
    command_range: tuple[float, float] | None
    allow_mixed: bool
    seed: int


def clean(signals: Signals, rules: Rules) -> Cleaned:
    return _Cleaning(signals, rules).run()


class _Cleaning:
    """Each step marks the rows that it sets aside. A row keeps the first reason that it is given."""

    def __init__(self, signals: Signals, rules: Rules) -> None:
        self.signals, self.rules = signals, rules
        self.command, self.flow = signals.command, signals.flow
        self.reason = np.zeros(len(self.command), np.int8)
        self.closing = np.zeros(len(self.command), bool)
        self.glimpses = glimpse(self.command), glimpse(self.flow)
        self.notes = list(signals.table.notes)

    def run(self) -> Cleaned:
        signals, rules = self.signals, self.rules
        self._mark(signals.no_pressure if rules.stopped is None else rules.stopped, passes.STOPPED)
        self._mark(signals.other_mode, passes.OTHER_MODE)
        if rules.command_range:
            low, high = rules.command_range
            self._mark((self.command < low) | (self.command > high), passes.OUT_OF_RANGE)
        low, high = self._mark_idle_rows()
        self._mark_unsteady_rows()
        checks.check_flow_follows(*self._some_kept_rows(), signals.labels)
        sketch = self._sketch(sample_of(self.command, self.flow, self.reason, low, high))
        sums, by_direction = self._add_up(
            sketch, sketch.sample.command[0], sketch.sample.command[-1], high - low
        )
        checks.check_rows(sums.rows, "remain after cleaning", checks.FEWEST_ROWS * 2 // 3)
        counts = {name: int(np.count_nonzero(self.reason == code)) for code, name in enumerate(REASONS)}
        aside = [f"{count:,} {name}" for name, count in counts.items() if count and name != "kept"]
        self.notes.append(f"Kept {counted(sums.rows, 'row')}. Set aside: {', '.join(aside) or 'none'}.")
        sample = {"command": self.glimpses[0], "flow": self.glimpses[1], "reason": glimpse(self.reason)}
        return Cleaned(
            sums=sums,
            by_direction=by_direction if signals.table.has_clock else None,
            counts=counts,
            sample=pd.DataFrame(sample),
            labels=signals.labels,
            mode=signals.mode,
            notes=self.notes,
        )

    def _mark(self, rows: np.ndarray | None, reason: int) -> None:
        check_stop()
        if rows is not None:
            self.reason += (rows & (self.reason == KEPT)) * np.int8(reason)

    def _some_kept_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Commands and flows of kept rows, evenly in time. Raises if they cannot give a curve."""
        command, flow = self.glimpses
        kept = (glimpse(self.reason) == KEPT) & np.isfinite(command) & np.isfinite(flow)
        if np.count_nonzero(kept) < 2000 and len(command) < len(self.command):
            command, flow = self.command, self.flow
            kept = glimpse(np.flatnonzero((self.reason == KEPT) & np.isfinite(command) & np.isfinite(flow)))
        command, flow = command[kept], flow[kept]
        checks.check_rows(len(command), "with a command, a flow and the machine running")
        checks.check_command_moves(command, self.signals.labels[0])
        return command, flow

    def _mark_idle_rows(self) -> tuple[float, float]:
        """Returns the range of the commands that are left."""
        command, flow = self._some_kept_rows()
        open_from, no_flow = stop_rule(command, flow)
        if self.signals.table.has_clock:
            self._mark(frozen_rows(self.flow, no_flow), passes.FROZEN)
        if self.rules.stopped is not None:
            no_flow = -np.inf
        # Error codes such as 999 can be too common for a quantile to pass over.
        plausible = np.abs(command) <= max(3 * np.quantile(np.abs(command), 0.85), 200)
        low, high = np.quantile(command[plausible], [0.02, 0.98])
        self.full_scale = float(max(high - low, abs(high), abs(low))) or float(np.ptp(command))
        wild = (low - 1.1 * self.full_scale, high + 1.1 * self.full_scale)
        return passes.mark_rows(self.command, self.flow, self.reason, open_from, no_flow, *wild)

    def _mark_unsteady_rows(self) -> None:
        table, steady = self.signals.table, self.rules.steady
        if not table.has_clock:
            if steady:
                self.notes.append("The steady-running filter was skipped: the rows have no clock.")
            return
        motion = motion_of(self.command, table.frame.index, self.full_scale, steady)
        self.closing = motion.closing
        if not steady:
            return
        kept, unsteady = self.reason == KEPT, motion.unsteady
        rows = np.count_nonzero(kept)
        left = rows - np.count_nonzero(kept & unsteady)
        least = max(FEWEST_STEADY_ROWS, LEAST_STEADY_SHARE * rows if steady is True else 0)
        some = glimpse(kept)
        passed = passed_through(self.glimpses[0][some], glimpse(unsteady)[some]) if left else None
        if left < min(rows, least) or passed is None:
            self.notes.append(
                "The steady-running filter was skipped: too few rows or loads would remain "
                f"({left:,} of {rows:,})."
            )
            return
        self.notes.append(f"A row is unsteady if {motion.rule}.")
        for start, end in passed:
            unsteady &= (self.command < start) | (self.command > end)
        if passed:
            where = listing([f"{start:.3g} to {end:.3g}" for start, end in passed], 4)
            self.notes.append(f"The command never rests from {where}, so moving rows were kept there.")
        self._mark(unsteady, passes.UNSTEADY)

    def _sketch(self, sample: Sample) -> Sketch:
        sketch = Sketch(sample)
        sketch = _without(sketch, sketch.scattered())
        if not self.rules.allow_mixed:
            checks.check_one_branch(sketch, self.closing)
        checks.check_shape(sketch, self.signals.labels)
        return _without(sketch, sketch.out_of_line())

    def _add_up(self, sketch: Sketch, low: float, high: float, whole_range: float) -> tuple[Sums, Sums]:
        # The sample may have missed the very ends.
        low, high = low - whole_range / 200, high + whole_range / 200
        edges = np.linspace(low, high, BINS + 1)
        middle, reach = sketch(edges), sketch.reach(edges, self.rules.whisker)
        lower, upper = middle - reach, middle + reach
        fences = np.column_stack([np.minimum(lower[1:], lower[:-1]), np.maximum(upper[1:], upper[:-1])])
        frame = np.array([low, high - low, sketch.flows.min(), np.ptp(sketch.flows)])
        cells, ends = np.zeros((FOLDS, 2, BINS, 6)), []
        for rows, fold in _time_blocks(self.reason, self.rules.seed):
            check_stop()
            command, flow, reason = self.command[rows], self.flow[rows], self.reason[rows]
            ends.append(passes.add_up(command, flow, reason, self.closing[rows], frame, fences, cells[fold]))
        support = (min(end[0] for end in ends), max(end[1] for end in ends))
        origin, scale = tuple(frame[::2].tolist()), tuple(frame[1::2].tolist())
        sums = Sums(cells[:, 0] + cells[:, 1], origin, scale, support, sketch.noise, sketch.rounding)
        return sums, replace(sums, folds=cells.sum(axis=0))


def _without(sketch: Sketch, groups: np.ndarray) -> Sketch:
    return Sketch(sketch.sample[~groups[sketch.group]]) if 0 < groups.sum() < len(groups) else sketch


def _time_blocks(reason: np.ndarray, seed: int) -> list[tuple[slice, int]]:
    """Blocks that hold about as many kept rows each, and their folds. Each run of twenty fills every fold."""
    step = max(1, np.count_nonzero(reason == KEPT) // 5000)
    kept = np.flatnonzero(reason[::step] == KEPT) * step
    starts = kept[np.arange(1, TIME_BLOCKS) * len(kept) // TIME_BLOCKS] if len(kept) else np.empty(0, int)
    edges = np.unique(np.r_[0, starts, len(reason)]).tolist()
    folds = np.random.default_rng(seed).permuted(np.tile(np.arange(FOLDS), (TIME_BLOCKS // FOLDS, 1)), axis=1)
    return [(slice(a, b), fold) for a, b, fold in zip(edges, edges[1:], folds.ravel().tolist(), strict=False)]
