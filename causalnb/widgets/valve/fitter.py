"""ValveFitter: watch the search for a flow curve, adjust it, and take the corrected table."""

import time
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted
from causalnb.core.progress import check_stop
from causalnb.historian.table import Data
from causalnb.valve.correction import Correction
from causalnb.valve.fitting import Fitting, signals_of, with_defaults
from causalnb.valve.result import ValveFit
from causalnb.valve.search import Trial
from causalnb.valve.signals import glimpse
from causalnb.widgets.kit.controls import columns
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call, name_of
from causalnb.widgets.valve.charts import CurveCharts, SearchCharts
from causalnb.widgets.valve.controls import SearchControls, TagPicker, tag_book
from causalnb.widgets.valve.table import CorrectedTable

BEGIN = "Find how the flow follows the valve command, and the table that makes it straight."


class ValveFitter(Panel):
    """Fit a valve's flow curve by eye and hand. `result` is the ValveFit and `correction` its table.

    Args:
        source: A History or DataFrame, or a fit or correction to look into.
        management, points: As for `ValveFit.correct`.
        pace: The seconds for which each trial stays on show.
        options: Any of `fit_valve_curve`'s, such as `command=` and `flow=`.
    """

    def __init__(
        self,
        source: Data | ValveFit | Correction,
        *,
        management: Any = None,
        points: int = 11,
        pace: float = 0.6,
        **options: Any,
    ) -> None:
        self._name = name_of(source, "fit" if isinstance(source, ValveFit) else "data")
        self._correcting: dict[str, Any] = {"management": management}
        if isinstance(source, Correction):
            self._name, self._correcting = f"{name_of(source, 'correction')}.fit", source.options
            source, points = source.fit, self._correcting.pop("points")
        if isinstance(source, ValveFit) and options:
            raise DataError("A finished fit takes no options. To change them, pass the data.")
        check_number("pace", pace, 0, 60)
        check_number("points", points, 2, 200, whole=True)
        with_defaults(options)
        self._source, self._pace = source, pace
        self._picker = None
        if not isinstance(source, ValveFit):
            self._picker = TagPicker(source, tag_book(source), options, self.guarded(self._prepare))
        super().__init__("Valve flow curve")
        self._fitting: Fitting | None = None
        self._found: ValveFit | None = None
        self._fit: ValveFit | None = None
        self._edit, self._cleaned_for = "", -1
        self._build(points)
        if isinstance(source, ValveFit):
            self._found = source
            self._curves.show_rows(source.cleaned.sample, source.cleaned.labels, source.cleaned.counts)
            self.show(*self._parts)
            self._adopt(source)
        else:
            self.say(BEGIN)
            self._prepare()

    @property
    def result(self) -> ValveFit | None:
        return self._fit

    @property
    def correction(self) -> Correction | None:
        return self._table.correction

    @property
    def trials(self) -> list[Trial]:
        return self._fitting.search.trials if self._fitting else self._found.steps if self._found else []

    @property
    def code(self) -> str:
        if self._picker is None:
            fit = self._name
        elif self._fitting is None:
            return ""
        else:
            options = {name: self._fitting.settings[name] for name in self._picker.options}
            if self._found and not self._fitting.search.finished:
                options["segments"] = self._found.segments
            fit = call("cnb.fit_valve_curve", self._name, **options)
        return f"fit = {fit}{self._edit}\n{self._table.code(self._correcting)}".removeprefix("fit = fit\n")

    def run(self, trials: int | None = None) -> None:
        """Run the search to its end, or for some more trials. It works in the background: see `wait`."""
        self.job.run(lambda: self._search(trials), label="Searching", stopped=self._settle)

    def replay(self) -> None:
        self.job.run(self._replay, label="Replaying", stopped=self._show_result)

    def choose(self, segments: int) -> None:
        """Take another count."""
        self._change(lambda fit: fit.with_segments(segments), f".with_segments({segments})")

    def move_knots(self, knots: Any) -> None:
        """Put the inner knots at these commands."""
        knots = sorted(float(f"{knot:.6g}") for knot in knots)
        self._change(lambda fit: fit.with_knots(knots), f".with_knots({knots})")

    def _build(self, points: int) -> None:
        actions: dict[str, Any] = {"Run": self.run, "Step": lambda: self.run(1)} if self._picker else {}
        actions |= {"Replay": self.replay, "Result": self._show_result}
        self._controls = SearchControls(self, {**actions, "Trial": self._show_trial, "Segments": self.choose})
        self._curves, self._searches = CurveCharts(), SearchCharts()
        self._table = CorrectedTable(self, points)
        self.watch(self._table.points, lambda: self._change(None, ""))
        self._curves.knots.on_drag_end(self.guarded(self._on_drag))
        self._verdict_line.layout.min_height = (
            "2.9em"  # the controls stay put as the verdict's length changes
        )
        pictures = columns(self._curves, self._searches, widths=[3, 2])
        self._parts = [*filter(None, [self._picker]), self._controls, pictures, self._table]

    def _prepare(self) -> None:
        """The tags have changed: drop the old fit, and clean the rows."""
        assert self._picker is not None
        self.job.run(self._clean, label="Cleaning")
        if advice := self._picker.missing:
            self.show_empty(advice, self._picker)
        else:
            self.show(*self._parts)

    def _clean(self) -> None:
        assert self._picker is not None
        changes, options, advice = self._picker.changes, self._picker.options, self._picker.missing
        self._fitting = self._found = self._fit = None
        self._edit = ""
        self._table.show(None)
        self._searches.show([])
        self._enable()
        self.say(BEGIN)
        if advice:
            return
        try:
            fitting = Fitting(self._source, **options)
        except DataError:
            self._show_raw_rows(options)
            raise
        check_stop()
        self._fitting, self._cleaned_for, cleaned = fitting, changes, fitting.cleaned
        self._curves.show_rows(cleaned.sample, cleaned.labels, cleaned.counts)
        self._enable()
        mode = f" for {cleaned.mode}" if cleaned.mode else ""
        self.say(f"{counted(cleaned.sums.rows, 'row')} kept{mode}. Press Run to search for the curve.")

    def _show_raw_rows(self, options: dict[str, Any]) -> None:
        """Data that give no curve are still drawn, so that the user sees why."""
        self._curves.show_rows(pd.DataFrame({"command": [0.0], "flow": [0.0], "reason": [0]}), ("", ""), None)
        signals = signals_of(self._source, with_defaults(options))
        rows = pd.DataFrame({"command": glimpse(signals.command), "flow": glimpse(signals.flow), "reason": 0})
        self._curves.show_rows(rows, signals.labels, None)

    def _search(self, trials: int | None) -> None:
        # Run replaces a cleaning that is still under way, so it may have to do that first.
        if self._picker and not (self._fitting and self._cleaned_for == self._picker.changes):
            self._clean()
        if self._fitting is None:
            return
        search = self._fitting.search
        if search.finished:
            search.trials.clear()
        self._found = self._fit = None
        self._table.show(None)
        for _ in islice(search, trials):
            self._show_trial(len(search.trials))
            self._pause(0 if trials == 1 else self._pace)
        self._settle()
        if not search.finished:
            self._show_trial(len(search.trials))

    def _settle(self) -> None:
        """Take the best of the trials so far."""
        if self._fitting and self.trials:
            self._found, self._edit = self._fitting.result(), ""
            self._adopt(self._found)

    def _replay(self) -> None:
        for number in range(1, len(self.trials) + 1):
            self._show_trial(number)
            self._pause(self._pace)
        self._show_result()

    @staticmethod
    def _pause(seconds: float) -> None:
        for _ in range(round(seconds / 0.05)):
            check_stop()
            time.sleep(0.05)
        check_stop()

    def _on_drag(self, _mark: object, event: dict[str, Any]) -> None:
        if self._fit:
            knots, (low, high) = self._fit.curve.knots[1:-1].copy(), self._fit.curve.knots[[0, -1]]
            knots[event["index"]] = np.clip(
                event["point"]["x"], *np.interp([0.005, 0.995], [0, 1], [low, high])
            )
            self.move_knots(knots)

    def _change(self, edit: Callable[[ValveFit], ValveFit] | None, code: str) -> None:
        """Edit the fit that the search found, or with None only make the table again."""

        def work() -> None:
            if self._found is None or self._fit is None:
                raise DataError("There is no curve to change yet. Press Run first.")
            try:
                if edit:
                    self._fit, self._edit = edit(self._found), code
            finally:
                self._adopt(self._fit)

        self.job.run(work, label="Fitting", interrupt=False)

    def _adopt(self, fit: ValveFit) -> None:
        self._fit = fit
        self._table.correction = None
        self._show_result()
        try:
            self._table.show(fit.correct(points=self._table.points.value, **self._correcting))
        except DataError as error:
            self._table.show(error)

    def _show_result(self) -> None:
        if (fit := self._fit) is None:
            return
        self._curves.show_curve(fit.curve, fit.cleaned.sums, draggable=True)
        self._searches.show(self.trials, (fit.segments, fit.rmse))
        self._enable(len(self.trials))
        unfinished = self._fitting and not self._fitting.search.finished
        lead = (
            f"Best of {counted(len(self.trials), 'trial')} so far: " if unfinished and not self._edit else ""
        )
        self.say(f"{lead}{fit.verdict}{' Drag a knot to move it.' * (fit.segments > 1)}")

    def _show_trial(self, number: int) -> None:
        trial, owner = self.trials[number - 1], self._fitting or self._found
        assert owner is not None
        self._curves.show_curve(trial.curve, owner.cleaned.sums, draggable=False)
        self._searches.show(self.trials[:number], (trial.segments, trial.rmse))
        self._enable(number)
        self.say(
            f"Trial {number} ({trial.why}): {counted(trial.segments, 'segment')}, validation RMSE "
            f"{trial.rmse:.4g}. Best so far: {counted(trial.choice, 'segment')}."
        )

    def _enable(self, trial: int = 1) -> None:
        segments = self._fit.segments if self._fit else None
        self._controls.show(self._fitting is not None, trial, len(self.trials), segments)
