"""A ValveFitter's controls: the tags and the valve mode, and the search's buttons."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import pandas as pd

from causalnb.historian.history import History
from causalnb.historian.table import Data, TagBook, as_table
from causalnb.valve.signals import mode_values
from causalnb.widgets.kit.controls import choice, dropdown, row, shown, slider
from causalnb.widgets.kit.panel import Panel

PRESSURE_OPTIONS = (
    "main_pressure",
    "stage_pressure",
    "rated",
    "atmosphere",
    "temperature",
    "rated_temperature",
)
POSITIONS = object()


def tag_book(data: Data) -> TagBook:
    """Every tag that can be picked. Columns of words are among them, since one may show the mode."""
    book = as_table(data).book
    frame = data.data if isinstance(data, History) else data
    book.names += [
        tag for tag in frame if tag not in book.names and pd.api.types.is_string_dtype(frame[tag].dtype)
    ]
    return book


class TagPicker(ipywidgets.VBox):
    """`options` are the arguments of `fit_valve_curve`: those given at the start, with what was picked."""

    def __init__(
        self, data: Data, book: TagBook, given: dict[str, Any], changed: Callable[[], object]
    ) -> None:
        self._data, self._given, self._changed, self._quiet = data, given, changed, False
        self.changes = 0
        tags = {book.label(tag): tag for tag in book.names}

        def picker(label: str, option: str, nothing: str = "Choose…", **more: Any) -> ipywidgets.Dropdown:
            value = None if given.get(option) is None else book.resolve(given[option])
            control = dropdown(label, {nothing: None, **more, **tags})
            control.index = [None, *more.values(), *tags.values()].index(value)  # a value of None shows blank
            return control

        self.command, self.flow = picker("Command", "command"), picker("Flow", "flow")
        self.source = choice({"Flow tag": False, "Pressures": True}, given.get("main_pressure") is not None)
        self.main, self.stage = picker("Main", "main_pressure"), picker("Stage", "stage_pressure")
        self.rated = [
            ipywidgets.FloatText(value, description="rated", layout={"width": "130px"})
            for value in given.get("rated") or (0, 0)
        ]
        self.mode_from = picker("Mode from", "mode_tag", "No tag", **{"Valve positions": POSITIONS})
        chosen = [book.resolve(tag) for tag in given.get("positions") or ()]
        self.positions = ipywidgets.SelectMultiple(
            options=list(tags.items()), value=chosen, description="Valves"
        )
        if chosen:
            self.mode_from.value = POSITIONS
        self.mode = dropdown("Mode", {"": None})
        self._pressures = row(self.main, self.rated[0], self.stage, self.rated[1])
        first = row(self.command, self.source, self.flow)
        super().__init__([first, self._pressures, row(self.mode_from, self.positions, self.mode)])
        self.add_class("cnb-section")
        self._offer_modes(given.get("mode"))
        self._arrange()
        pickers = [self.command, self.source, self.flow, self.main, self.stage, self.mode_from, self.mode]
        for control in [*pickers, self.positions, *self.rated]:
            control.observe(self._on_change, "value")

    @property
    def options(self) -> dict[str, Any]:
        picked = {"command": self.command.value, "flow": self.flow.value}
        if self.source.value:
            rated = tuple(box.value for box in self.rated)
            picked |= {"flow": None, "main_pressure": self.main.value, "stage_pressure": self.stage.value}
            picked |= {"rated": rated if all(rated) else None}
        else:
            picked |= dict.fromkeys(PRESSURE_OPTIONS)
        by_positions = self.mode_from.value is POSITIONS
        picked["mode_tag"] = None if by_positions else self.mode_from.value
        picked["positions"] = list(self.positions.value) if by_positions else None
        options = {**self._given, **picked, "mode": self.mode.value}
        return {name: value for name, value in options.items() if value is not None}

    @property
    def missing(self) -> str:
        """What has still to be picked, in words."""
        options = self.options
        if (
            self.source.value
            and not {"command", "main_pressure", "stage_pressure", "rated"} <= options.keys()
        ):
            return "Choose the command, the main-steam and governing-stage pressures, and their rated values."
        if not self.source.value and not {"command", "flow"} <= options.keys():
            return "Choose the tags of the valve command and the flow, or work the flow out from pressures."
        if self.mode_from.value is POSITIONS and len(self.positions.value) < 2:
            return "Choose the position tags of two or more valves; hold Ctrl or Shift to pick several."
        return ""

    def _on_change(self, change: Any) -> None:
        if self._quiet:
            return
        if change.owner is self.mode_from:
            self._offer_modes(None)
        self._arrange()
        self.changes += 1
        self._changed()

    def _offer_modes(self, wanted: Any) -> None:
        source = self.mode_from.value
        if source is None:
            modes: dict[str, Any] = {"Must be one": None}
        elif source is POSITIONS:
            modes = {"The commonest": None, "Single": "single", "Sequential": "sequential"}
        else:
            modes = {
                "The commonest": None,
                **{str(value): value for value in mode_values(self._data, source)},
            }
        modes["All as one curve"] = "mixed"
        if wanted not in modes.values():
            modes[str(wanted)] = wanted
        self._quiet = True
        self.mode.options = list(modes.items())
        self.mode.index = list(modes.values()).index(wanted)
        self._quiet = False

    def _arrange(self) -> None:
        shown(self.flow, not self.source.value)
        shown(self._pressures, self.source.value)
        shown(self.positions, self.mode_from.value is POSITIONS)


class SearchControls(ipywidgets.HBox):
    """Buttons by name, a slider over the trials, and a slider for the segment count."""

    def __init__(self, panel: Panel, actions: dict[str, Callable[..., object]]) -> None:
        looks = {
            "Run": ("play", "Search for the segment count"),
            "Step": ("step-forward", "One more trial"),
            "Replay": ("repeat", "Show the trials again"),
            "Result": ("check", "Back from a trial to the fitted curve"),
        }
        self.buttons = {
            name: panel.button(name, actions[name], primary=name == "Run", icon=icon, tooltip=tooltip)
            for name, (icon, tooltip) in looks.items()
            if name in actions
        }
        self.trial = slider("Trial", 1, 1, 1, 1, "Look back at a trial")
        self.segments = slider("Segments", 1, 1, 20, 1, "Take another count")
        self.segments.continuous_update = self._quiet = False
        panel.watch(self.trial, lambda: self._quiet or actions["Trial"](self.trial.value))
        panel.watch(self.segments, lambda: self._quiet or actions["Segments"](self.segments.value))
        super().__init__([*self.buttons.values(), self.trial, self.segments])
        self.add_class("cnb-row")

    def show(self, can_run: bool, trial: int, trials: int, segments: int | None) -> None:
        """Set the controls without setting off their actions."""
        usable = {"Run": can_run, "Step": can_run, "Replay": trials > 1, "Result": segments is not None}
        for name, button in self.buttons.items():
            button.disabled = not usable[name]
        self.trial.disabled, self.segments.disabled = trials < 2, segments is None
        self._quiet = True
        self.trial.max = max(1, trials)
        self.trial.value = trial
        if segments:
            self.segments.max = max(20, segments)
            self.segments.value = segments
        self._quiet = False
