"""The strength of every link over time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from causalnb.core.errors import check_choice, check_number, unknown
from causalnb.core.result import Result
from causalnb.effects import summary
from causalnb.effects import window as w
from causalnb.effects.alarms import alarm_table
from causalnb.effects.changes import Change, find_changes
from causalnb.effects.events import change_table, event_table
from causalnb.effects.inspection import WindowMatch, inspect_window
from causalnb.effects.lengths import spoken
from causalnb.effects.links import Edge, edge_name
from causalnb.effects.matching import margin_factor
from causalnb.effects.preparation import extended, prepare
from causalnb.effects.refutation import judge, refit
from causalnb.effects.study import Study
from causalnb.historian.table import Data, Tag
from causalnb.historian.usable import Running


def effect_timeline(
    data: Data,
    graph: Any,
    window: Any = "24h",
    step: Any = "1h",
    scale: str = "direction",
    *,
    watch: Any = None,
    dead_band: Mapping[Tag, float] | None = None,
    running: Running = None,
    seed: int = 0,
    client: Any = None,
) -> "Timeline":
    """The direct effect of each edge in sliding windows, by propensity-score matching.

    `graph` is a discovery result, a networkx DiGraph, or a list of (cause, effect) or
    (cause, effect, delay); `watch` names more edges in the same way. Without a clock, `window` and `step`
    count rows. On the scale "direction" 1 means that the effect always moves with the cause, and -1
    against it; "slope" is in effect units per cause unit. `dead_band` gives, by tag, the largest move that
    counts as none. `running` is as in `usable_rows`, `seed` is for `refute`, and `client` is a Dask client.
    """
    check_choice("scale", scale, w.SCALES)
    check_number("seed", seed, 0, 2**63, whole=True)
    study = prepare(data, graph, window, step, watch, dead_band or {}, running)
    return Timeline.of(study, scale, seed, client)


@dataclass(kw_only=True, eq=False, repr=False)
class Timeline(Result):
    """Tables by window have the window's end as their index and (cause, effect) as their columns."""

    title: ClassVar[str] = "Strength over time"

    study: Study
    ends: pd.Index
    figures: np.ndarray
    """By link, window and figure, on both scales."""
    scale: str
    seed: int
    refits: pd.DataFrame | None = field(default=None)
    """The estimates behind the last `refute`."""

    @classmethod
    def of(cls, study: Study, scale: str, seed: int, client: Any = None) -> "Timeline":
        ends = study.window_ends()
        return cls(study=study, ends=ends, figures=study.estimate(ends, client), scale=scale, seed=seed)

    def __post_init__(self) -> None:
        self.notes = [*self.study.row_notes, *self.study.notes, *summary.gap_notes(self.figures)]
        lengths = {"window": self.study.window, "step": self.study.step}
        self.settings = {
            **{name: value if isinstance(value, int) else spoken(value) for name, value in lengths.items()},
            "scale": self.scale,
            "running": self.study.running,
            "seed": self.seed,
        }

    @property
    def edges(self) -> list[Edge]:
        return [link.edge for link in self.study.links]

    @cached_property
    def att(self) -> pd.DataFrame:
        """The strength. NaN is a gap, and `status` gives its reason."""
        return self._by_window(self.figures[..., w.SCALES[self.scale]])

    @cached_property
    def low(self) -> pd.DataFrame:
        """The lower end of the 95% interval."""
        return self.att - self._margin

    @cached_property
    def high(self) -> pd.DataFrame:
        return self.att + self._margin

    @cached_property
    def status(self) -> pd.DataFrame:
        """In words: "ok", "pinned", or the reason for a gap."""
        return self._by_window(np.array(w.STATUS_WORDS, object)[self.figures[..., w.STATUS].astype(int)])

    @cached_property
    def matched(self) -> pd.DataFrame:
        """How many of the cause's moves found a match."""
        return self._by_window(self.figures[..., w.MATCHED].round().astype(int))

    @cached_property
    def imbalance(self) -> pd.DataFrame:
        """The largest difference left in a covariate, in standard deviations. Regression corrects for it."""
        return self._by_window(self.figures[..., w.IMBALANCE])

    @property
    def dead_band(self) -> dict[Tag, float]:
        return {tag: habit.dead_band for tag, habit in self.study.habits.items()}

    @property
    def _margin(self) -> np.ndarray:
        return margin_factor(w.BATCHES) * self.figures[..., w.SCALES[self.scale] + 1].T

    def _by_window(self, values: np.ndarray) -> pd.DataFrame:
        sides = [pd.Index(side, tupleize_cols=False) for side in map(list, zip(*self.edges, strict=True))]
        columns = pd.MultiIndex.from_arrays(sides, names=["cause", "effect"])
        return pd.DataFrame(values.T, index=self.ends, columns=columns, copy=True)

    def place_of(self, cause: Tag, effect: Tag) -> int:
        """An edge's position among `edges`, by its tags' codes or descriptions."""
        edge = self.study.book.resolve(cause), self.study.book.resolve(effect)
        if edge not in self.edges:
            raise unknown("edge", edge_name(edge), map(edge_name, self.edges))
        return self.edges.index(edge)

    def most_changed(self, count: int) -> list[int]:
        """The positions of up to `count` edges, by their changes, and then by their clearest strength."""
        found = self.changes()
        changed = [self.edges.index(edge) for edge in zip(found.cause, found.effect, strict=True)]
        strength = np.abs(np.nansum(self.figures[:, :, w.SCALES["direction"]], axis=1))
        return sorted(list(dict.fromkeys([*changed, *np.argsort(-strength).tolist()]))[:count])

    def range_of(self, places: list[int]) -> tuple[float, float]:
        """An axis range for these edges that holds zero, and that a few wild windows do not stretch."""
        column = w.SCALES[self.scale]
        att, error = (self.figures[places, :, each].ravel() for each in (column, column + 1))
        if np.isnan(att).all():
            return -1.0, 1.0
        low, high = np.nanquantile(att, [0.002, 0.998]) + np.array([-3, 3]) * np.nanmedian(error)
        low, high = min(float(low), 0.0), max(float(high), 0.0)
        margin = 0.08 * (high - low) or 1.0
        return low - margin, high + margin

    def gaps(self) -> pd.DataFrame:
        """The runs of windows without an estimate: cause, effect, first and last window end, and reason."""
        return summary.gap_table(self.edges, self.ends, self.figures)

    def inspect(self, cause: Tag, effect: Tag, time: Any) -> WindowMatch:
        """The propensity overlap and the balance in the window that ends nearest to `time`."""
        place, nearest = self.place_of(cause, effect), self.nearest_window(time)
        end, figures = self.ends[nearest : nearest + 1], self.figures[place, nearest]
        return inspect_window(self.study, self.study.links[place], end, figures, self.scale)

    def at(self, window: int) -> tuple[list[float], list[float], list[str]]:
        """Each edge's strength, its direction whatever the scale, and its status, in one window."""
        figures = self.figures[:, window]
        statuses = [w.STATUS_WORDS[int(status)] for status in figures[:, w.STATUS]]
        return figures[:, w.SCALES[self.scale]].tolist(), figures[:, w.DIRECTION].tolist(), statuses

    def nearest_window(self, time: Any) -> int:
        steps = (self.study.time_of(time) - self.ends[0]) / self.study.step
        return int(np.clip(np.round(steps), 0, len(self.ends) - 1))

    def changes(self, min_change: float = 0.15, min_confidence: float = 0.99) -> pd.DataFrame:
        """Dated changes, the most important first.

        A change must move the slope by `min_change` of its larger level. `score` has no unit and does not
        depend on the scale, so it ranks edges and machines; 1 is a perfect link that vanishes.
        """
        check_number("min_change", min_change, 0, 2)
        check_number("min_confidence", min_confidence, 0.5, 1 - 1e-9)
        if (limits := (min_change, min_confidence)) not in self._changes:
            self._changes[limits] = find_changes(self.study, self.ends, self.figures, *limits)
        return change_table(self._changes[limits], self.study, self.scale)

    @cached_property
    def _changes(self) -> dict[tuple[float, float], list[Change]]:
        return {}

    def events(self, min_change: float = 0.15, min_confidence: float = 0.99) -> pd.DataFrame:
        """Changes that came together, one sentence each, in time order."""
        return event_table(self.changes(min_change, min_confidence))

    def alarms(self, since: Any = None, min_change: float = 0.15) -> pd.DataFrame:
        """The alarms raised after `since`. Each uses only the windows up to its own time."""
        check_number("min_change", min_change, 0, 2)
        table = alarm_table(self.study, self.ends, self.figures, self.scale, min_change)
        return (
            table if since is None else table[table.time > self.study.time_of(since)].reset_index(drop=True)
        )

    def refute(self, windows: int = 60, seed: int | None = None, client: Any = None) -> pd.DataFrame:
        """Try to break each edge's estimate in three ways, in up to `windows` evenly spread windows."""
        check_number("windows", windows, 1, 10**9, whole=True)
        check_number("seed", seed := self.seed if seed is None else seed, 0, 2**63, whole=True)
        self.refits = refit(self.study, self.ends, self.figures, windows, seed, client)
        return judge(self.refits, self.study, self.scale)

    @property
    def refutation(self) -> pd.DataFrame | None:
        """What the last `refute` gave."""
        return None if self.refits is None else judge(self.refits, self.study, self.scale)

    def extend(self, rows: Data, *, running: Running = None, client: Any = None) -> "Timeline":
        """A longer timeline. Only the new windows are computed, with the dead bands that this one has."""
        study = extended(self.study, rows, running)
        ends = study.window_ends(after=self.ends[-1])
        figures = np.concatenate([self.figures, study.estimate(ends, client)], axis=1)
        return replace(self, study=study, ends=self.ends.append(ends), figures=figures, refits=None)

    def with_options(self, window: Any = None, step: Any = None, scale: str | None = None) -> "Timeline":
        """The same data and graph with other options. Another scale needs no new matching."""
        check_choice("scale", scale := self.scale if scale is None else scale, w.SCALES)
        study = self.study.with_lengths(window, step)
        if (study.window, study.step) != (self.study.window, self.study.step):
            return Timeline.of(study, scale, self.seed)
        rescaled = replace(self, scale=scale)
        rescaled._changes.update(self._changes)
        return rescaled

    @property
    def verdict(self) -> str:
        return summary.verdict(self.study, self.figures, self.events())

    def tables(self) -> dict[str, pd.DataFrame]:
        found = self.changes()
        tables = {"Links": summary.link_table(self.study, self.figures, self.scale, found)}
        if len(found):
            tables["Changes"] = found[["time", "description", "confidence", "score"]]
        if (judged := self.refutation) is not None:
            tables["Refutation"] = judged[["cause", "effect", "test", "passed", "verdict"]]
        return tables

    def plot(self, edges: list[Edge] | None = None, events: Any = None) -> Any:
        """Each edge's strength over time (the paper's Figure 5). `events` are your own, by time."""
        from causalnb.views.effects import timeline_figure

        return timeline_figure(self, edges, events)

    def plot_refutation(self) -> Any:
        """The original estimates against the refuters' (the paper's Figure 4)."""
        from causalnb.views.effects import refutation_figure

        return refutation_figure(self)

    def explore(self, events: Any = None, edges: list[Edge] | None = None) -> Any:
        from causalnb.widgets.effects.explorer import EffectExplorer

        return EffectExplorer(self, events, edges)
