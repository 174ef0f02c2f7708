"""The corrected table for the DCS, what it is expected to do, and its files."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_choice, check_number, listing
from causalnb.core.files import PathLike, writing
from causalnb.core.progress import tracked
from causalnb.core.result import Result
from causalnb.valve.breakpoints import Target, furthest, new_block
from causalnb.valve.curve import Curve
from causalnb.valve.management import MOST_POINTS, Block, blocks_of, table_of
from causalnb.valve.problem import pair

if TYPE_CHECKING:
    from causalnb.valve.result import ValveFit


def largest_departure(curve: Curve) -> tuple[float, float]:
    """How far the flow lies from the chord over the support, at worst, and at which command."""
    commands = np.clip(curve.knots, *curve.support)
    departures = np.abs(curve(commands) - curve(commands[0]) - curve.chord_slope * (commands - commands[0]))
    return float(departures.max()), float(commands[departures.argmax()])


@dataclass(kw_only=True, eq=False, repr=False)
class Correction(Result):
    title = "Corrected valve table"

    fit: "ValveFit"
    table: pd.DataFrame
    flow: pd.DataFrame
    """By command, over the corrected range: the flow `before`, as expected `after`, and the `ideal`."""

    def __post_init__(self) -> None:
        self.table.attrs["error"] = self.error

    @property
    def error(self) -> float:
        """The largest departure from the ideal flow that is left: what the limit on points costs."""
        return float((self.flow.after - self.flow.ideal).abs().max())

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `ValveFit.correct` that give this table again."""
        options = dict(self.settings)
        if options["ideal"] is not None:
            options["ideal"] = Curve(*np.array(options["ideal"]))
        return {name: value for name, value in options.items() if (name, value) != ("droop", 5.0)}

    @property
    def linearity(self) -> pd.DataFrame:
        """The departure from the ideal flow and the range of the local droop, before and after."""
        departures = self.flow[["before", "after"]].sub(self.flow.ideal, axis=0).abs()
        droop = self.droop[["droop before", "droop after"]].set_axis(departures.columns, axis=1)
        even = np.gradient(self.flow.index)
        rows = {
            "largest departure": departures.max(),
            "largest departure (% of range)": 100 * departures.max() / np.ptp(self.flow.ideal.to_numpy()),
            "RMS departure": np.sqrt(departures.pow(2).mul(even, axis=0).sum() / even.sum()),
            "least droop (%)": droop.min(),
            "most droop (%)": droop.max(),
        }
        return pd.DataFrame(rows).T

    @property
    def droop(self) -> pd.DataFrame:
        """Per segment of the curve: the gain against the chord, and the local droop, setting / gain."""
        command = self.flow.index.to_numpy()
        edges = np.unique(np.clip(self.fit.curve.knots, command[0], command[-1]))
        table = pd.DataFrame({"from": edges[:-1], "to": edges[1:]})
        chord = np.ptp(self.flow.ideal.to_numpy()) / np.ptp(command)
        for when in ("before", "after"):
            table[f"gain {when}"] = (
                np.diff(np.interp(edges, command, self.flow[when])) / np.diff(edges) / chord
            )
        for when in ("before", "after"):
            table[f"droop {when}"] = self.settings["droop"] / table[f"gain {when}"]
        return table

    @property
    def verdict(self) -> str:
        before = (self.flow.before - self.flow.ideal).abs().max()
        low, high = self.flow.index[[0, -1]]
        gaps = [f"{start:.4g} to {end:.4g}" for start, end in self.fit.curve.gaps]
        guessed = f" It rests on no data from {listing(gaps, 4)}." if gaps else ""
        return (
            f"With {self.settings['points']} points, the largest departure from the ideal flow goes from "
            f"{before:.3g} to {self.error:.2g}, by the fitted curve. "
            f"Outside commands {low:g} to {high:g} nothing changes.{guessed}"
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Table": self.table, "Linearity": self.linearity, "Droop": self.droop}

    def to_bytes(self, kind: str) -> bytes:
        """The content of a "csv" file of the table, or of an "xlsx" file with every table and the notes."""
        check_choice("file type", kind, ("csv", "xlsx"))
        if kind == "csv":
            table = self.table.map(_inert).rename(columns=_inert)
            return table.to_csv(index=False, float_format="%.10g").encode("utf-8-sig")
        buffer, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}
        notes = pd.DataFrame({"Notes": [self.verdict, self.fit.verdict, *self.notes]})
        with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as book:
            for name, table in {**self.tables(), "Notes": notes}.items():
                # Left to itself, xlsxwriter still takes "{=...}" for a formula.
                sheet = book.book.add_worksheet(name)
                sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
                table.to_excel(book, sheet_name=name, index=name == "Linearity")
                sheet.autofit()
        return buffer.getvalue()

    def export(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write a .csv or .xlsx file. An existing file is kept unless `overwrite` is true."""
        content = self.to_bytes(Path(path).suffix.lower().lstrip("."))
        with writing(path, overwrite) as draft:
            draft.write_bytes(content)
        return Path(path)

    def plot(self) -> Any:
        from causalnb.views.valve import plot_correction

        return plot_correction(self)

    def explore(self) -> Any:
        from causalnb.widgets.valve.fitter import ValveFitter

        return ValveFitter(self)


def correct(
    fit: "ValveFit",
    management: Any,
    points: int,
    span: tuple[float, float] | None,
    ideal: Callable[[np.ndarray], np.ndarray] | None,
    droop: float,
) -> Correction:
    check_number("points", points, 2, MOST_POINTS, whole=True)
    check_number("droop", droop, 0.1, 100)
    if ideal is not None and not callable(ideal):
        raise DataError("ideal must be a function of the command, such as lambda u: u ** 1.2, or a Curve.")
    if management is None:
        ends = np.array(_usual_span(fit.curve) if span is None else pair("span", span))
        present, shared = [Block(["corrected"], ends, ends[None])], True
    else:
        present, shared = blocks_of(management)
    target = Target.of(fit.curve, present, ideal)
    blocks = [new_block(block, target, points) for block in tracked(present, "Correcting the tables")]

    command = _probes(target, present, blocks)
    errors = [target.errors(old, command, new(command)) for old, new in zip(present, blocks, strict=True)]
    wanted = target.flow(command)
    flow = {"before": fit.curve(command), "after": wanted + furthest(np.array(errors)), "ideal": wanted}
    before, after = (np.abs(flow[when] - wanted).max() for when in ("before", "after"))
    if management is not None and after > before + 0.002 * np.ptp(wanted):
        raise DataError(
            f"With only {points} points the new tables could leave the flow up to {after:.3g} from the "
            f"ideal, against {before:.3g} with the present ones. Allow more points."
        )
    notes, grid = list(fit.notes), np.linspace(target.low, target.high, 101)
    if management is not None:
        notes.append(
            "The flow after is an estimate: it takes every valve to be as far off as the furthest one."
        )
    return Correction(
        fit=fit,
        table=table_of(blocks, shared),
        flow=pd.DataFrame(flow, index=pd.Index(command, name="command")),
        notes=notes,
        settings={
            "points": int(points),
            "droop": float(droop),
            "ideal": None if ideal is None else (grid.tolist(), target.flow(grid).tolist()),
            "span": span and pair("span", span),
            "management": None if management is None else table_of(present, shared).to_dict("list"),
        },
    )


def _probes(target: Target, present: list[Block], new: list[Block]) -> np.ndarray:
    """The commands at which to judge the new tables: an even grid, and everywhere that the flow bends."""
    probes = [np.linspace(target.low, target.high, 801), target.curve.knots]
    for old, block in zip(present, new, strict=True):
        demands = np.r_[target.curve.knots, old.commands]
        aimed = target.command_of(demands)
        reached = [block.command_for(valve, position, aimed) for valve, position in enumerate(old(demands))]
        probes += [block.commands, aimed, *reached]
    return np.unique(np.concatenate(probes).clip(target.low, target.high))


def _usual_span(curve: Curve) -> tuple[float, float]:
    """Percent, or a fraction. A command that runs well past either is in some other unit."""
    low, high = curve.support
    for full in (1.0, 100.0):
        if low >= -0.1 * full and high <= 1.1 * full:
            return 0.0, full
    return min(0.0, low), high


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a CSV cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
