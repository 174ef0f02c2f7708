"""The fault monitor: fitted on normal running alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted, listing
from causalnb.core.progress import check_stop, tracked
from causalnb.core.result import Result
from causalnb.historian.stops import find_stops, least_running_level
from causalnb.historian.table import Data, Table, Tag, TagBook, as_table
from causalnb.historian.usable import STOPPED, Running, UsableRows, clock_steps, usable_rows
from causalnb.network.inputs import check_width, copy_of
from causalnb.network.model import NormalModel, learn_model
from causalnb.network.scores import FaultScores
from causalnb.network.stream import Steps, Stream, check_same_period, instants, skipped_rows

FEWEST_TRAINING_ROWS = 50
FEWEST_READINGS = 10
KEPT_NORMAL_ROWS = 10_000
GLITCH_RANGES = 5
"""A training reading this many of the tag's ranges outside its range is a glitch."""


@dataclass(kw_only=True, eq=False, repr=False)
class FaultMonitor(Result):
    """Predicts each tag from the others and the recent past, and raises an alarm when that fails.

    `false_alarm_rate` is an upper bound on the share of normal rows that raise an alarm.
    """

    title = "Fault monitor"

    false_alarm_rate: float = field(default=0.01, kw_only=False)
    model: NormalModel | None = None
    book: TagBook = field(default_factory=lambda: TagBook([]))
    normal: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The last stretch of the training data, for explanations and the viewer."""
    steps: Steps | None = None
    """The usual time between rows, and the longest that is not a gap."""
    stop_sign: tuple[Tag, float] | None = None
    """If the training data held stops: the tag that shows them, and the level below which it does."""

    def __post_init__(self) -> None:
        check_number("false_alarm_rate", self.false_alarm_rate, 1e-9, 0.5)

    def fit(
        self,
        normal: Data | Table | Sequence[Data],
        *,
        tags: Iterable[Tag] | None = None,
        running: Running = None,
    ) -> "FaultMonitor":
        """Learn from one table or a list of runs, which may share stamps. Stops are left out."""
        tags = tags if tags is None or isinstance(tags, str) else list(tags)
        wholes = [as_table(run) for run in (normal if isinstance(normal, list | tuple) else [normal])]
        if not wholes:
            raise DataError("The list of normal runs is empty.")
        runs = [as_table(whole, tags) for whole in wholes]
        check_width(runs[0])
        usable = [usable_rows(run, running) for run in (runs if running is None else wholes)]
        notes = [note for run, rows in zip(runs, usable, strict=True) for note in (*run.notes, *rows.notes)]
        frame, skipped, steps = _end_to_end(runs, usable)
        frame = _without_glitches(_with_readings(frame, notes), notes)

        self.model = learn_model(frame, skipped, self.false_alarm_rate)
        self.book = TagBook(frame.columns.tolist(), runs[0].book.descriptions, runs[0].book.units)
        self.normal, self.steps = frame.iloc[-KEPT_NORMAL_ROWS:].copy(), steps
        self.stop_sign = _stop_sign(runs, usable) if running is None else None
        self.notes = notes
        self.settings = {"false_alarm_rate": self.false_alarm_rate, "rows": len(frame)}
        if isinstance(running, str):
            self.settings["running"] = running
        return self

    def score(self, data: Data, *, running: Running = None) -> FaultScores:
        """One score and alarm per row, from that row and those before it. Nothing is remembered."""
        return self.stream(running=running).update(data)

    def stream(self, *, running: Running = None) -> Stream:
        """For live data: `stream.update(rows)` scores each new piece, and remembers the earlier ones.

        Rows in which `running` does not hold raise no alarm. By default, stops are told as in `fit`.
        """
        return Stream(self, self.settings.get("running") if running is None else running)

    @property
    def fitted_model(self) -> NormalModel:
        if self.model is None:
            raise DataError("The monitor has not been fitted. Call monitor.fit(normal) first.")
        return self.model

    @property
    def verdict(self) -> str:
        if self.model is None:
            return "Not fitted yet. Call fit with data from normal running."
        verdict = (
            f"Watches {counted(len(self.book.names), 'tag')}, learnt from {self.settings['rows']:,} "
            f"normal rows, with false alarms in at most {100 * self.false_alarm_rate:g}% of rows."
        )
        if len(drifting := self.model.habits.index[self.model.drifts]):
            verdict += f" Slow change raises no alarm in tags that drifted in training: {listing(drifting)}."
        return verdict

    def tables(self) -> dict[str, pd.DataFrame]:
        if self.model is None:
            return {}
        habits, tags = self.model.habits, self.book.names
        reliance = np.abs(self.model.weights).sum(axis=0) * (1 - np.eye(len(tags)))
        helpers = [listing(tags[k] for k in np.argsort(-each)[:3] if each[k] > 0.25) for each in reliance.T]
        constant = (self.normal.max() == self.normal.min()).to_numpy()
        kinds = [constant, habits["follow"] > 0, self.model.drifts, habits["patience"] > 0]
        columns = {
            "mean": habits["centre"].to_numpy(),
            "spread": np.where(constant, 0, habits["spread"]),
            "kind": np.select(
                kinds, ["constant", "drifts", "drifts with others", "sampled slowly"], "steady"
            ),
            "predicted mostly from": helpers,
        }
        return {"Tags": pd.DataFrame(columns, [self.book.label(tag) for tag in tags])}

    def plot(self) -> Any:
        """The monitor's scores on the end of its own training data."""
        return self.score(self.normal, running=True).plot()

    def explore(self) -> Any:
        return self.score(self.normal, running=True).explore()


def _end_to_end(runs: list[Table], usable: list[UsableRows]) -> tuple[pd.DataFrame, np.ndarray, Steps | None]:
    """The runs' usable rows as one table, the rows skipped before each of them, and the clock's steps."""
    tags, steps = runs[0].book.names, clock_steps(runs[0].frame.index)
    frames, skipped = [], []
    for number, (run, rows) in enumerate(zip(runs, usable, strict=True), 1):
        if odd := set(tags) ^ set(run.book.names):
            raise DataError(f"Runs 1 and {number} differ in {listing(sorted(odd, key=str))}. Choose tags=.")
        check_same_period(steps, clock_steps(run.frame.index))
        check_stop()
        places = np.arange(len(run.frame), dtype=float)
        if steps and run.has_clock:
            places[1:] += skipped_rows(instants(run.frame.index), *steps).round(1).cumsum()
        skipped.append(np.diff(places[rows.mask], prepend=-np.inf).round(1) - 1)
        check_stop()
        frames.append(copy_of(run, tags, rows.mask))
    if len(frames) > 1:  # their stamps may repeat, or be of different kinds
        frames = [pd.concat(frames, ignore_index=True)]
    return frames[0], np.concatenate(skipped), steps


def _with_readings(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    enough = (frame.count() >= FEWEST_READINGS).to_numpy()
    if len(frame) < FEWEST_TRAINING_ROWS or not enough.any():
        raise DataError(
            f"The monitor needs at least {FEWEST_TRAINING_ROWS} usable rows of normal running, and does "
            f"better with thousands. There are {len(frame):,}. {' '.join(notes[1:])}".strip()
        )
    if not enough.all():
        notes.append(
            f"Not watched, with under {FEWEST_READINGS} readings: {listing(frame.columns[~enough])}."
        )
    return frame.iloc[:, enough]


def _without_glitches(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """One reading of -9999 in the training data would otherwise blind the monitor to that tag."""
    cleaned = []
    for tag, column in tracked(frame.items(), "Looking for glitches", frame.shape[1]):
        values = column.to_numpy()
        seen = values[~np.isnan(values)]
        sample = seen[:: len(seen) // 20_000 | 1]
        low, high = np.quantile(sample, 0.01, method="higher"), np.quantile(sample, 0.99, method="lower")
        reach = GLITCH_RANGES * (high - low)
        if reach and (wild := (values < low - reach) | (values > high + reach)).any():
            notes.append(f"{tag}: {counted(int(wild.sum()), 'wild reading')} left out of training.")
            values = np.where(wild, np.nan, values)
        cleaned.append(values)
    return pd.DataFrame(dict(enumerate(cleaned)), frame.index, copy=False).set_axis(frame.columns, axis=1)


def _stop_sign(runs: list[Table], usable: list[UsableRows]) -> tuple[Tag, float] | None:
    for run, rows in zip(runs, usable, strict=True):
        if (rows.reason == STOPPED).any():
            _, witness = find_stops({tag: run.column(tag) for tag in run.book.names})
            return witness, least_running_level(run.column(witness)[rows.mask])
    return None
