"""The result of `analyse_fleet`: a summary of each machine, and the way back to its rows."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from numbers import Real
from typing import Any, ClassVar

import pandas as pd

from causalnb.core.errors import DataError, counted, listing, unknown
from causalnb.core.result import Result
from causalnb.effects.timeline import Timeline
from causalnb.fleet.machine import CHANGED, FAILED, STATUSES, STEADY, UNCLEAR, Machine, Recipe
from causalnb.fleet.sources import is_on_disk

MACHINES_IN_A_VERDICT = 3
SECRET_OPTIONS = {"query", "params", "security"}


@dataclass(kw_only=True, eq=False, repr=False)
class Fleet(Result):
    """`fleet["fan 7"]` is that machine's summary. No machine's rows are kept."""

    title: ClassVar[str] = "Fleet"

    machines: dict[Any, Machine]
    """By name, the most changed first."""
    damaged_files: dict[str, str] = field(default_factory=dict)
    """Files of several machines that could not be read, with the reason."""
    paths: dict[Any, Any] = field(default_factory=dict)
    recipe: Recipe | None = None
    """With `paths`, what a saved result needs to compute a timeline again."""
    _unsaved: tuple[dict[Any, Any], Recipe] | None = field(default=None, init=False)

    @classmethod
    def of(
        cls,
        machines: dict[Any, Machine],
        sources: dict[Any, Any],
        recipe: Recipe,
        damaged_files: dict[str, str],
        settings: dict[str, Any],
    ) -> "Fleet":
        def rank(name: Any) -> tuple[int, float]:
            machine = machines[name]
            return STATUSES.index(machine.status), -machine.score if machine.status == CHANGED else 0

        can_be_saved = _is_plain([recipe.reading, recipe.timeline]) and not SECRET_OPTIONS & {*recipe.reading}
        fleet = cls(
            machines={name: machines[name] for name in sorted(machines, key=rank)},
            damaged_files=damaged_files,
            paths={name: source for name, source in sources.items() if is_on_disk(source)},
            recipe=replace(recipe, discovery={}) if can_be_saved else None,
            settings=settings,
            notes=[
                "A machine's score is that of its most important event, to which a perfect link that "
                "vanishes adds 1. Each machine's own notes are in fleet[name].notes."
            ],
        )
        fleet._unsaved = sources, recipe
        return fleet

    def __getitem__(self, name: Any) -> Machine:
        if name not in self.machines:
            raise unknown("machine", name, self.machines)
        return self.machines[name]

    def __iter__(self) -> Any:
        return iter(self.machines)

    def __len__(self) -> int:
        return len(self.machines)

    @property
    def changed(self) -> list[Any]:
        """The names of the machines whose links changed, the most changed first."""
        return self._named(CHANGED)

    @property
    def failed(self) -> dict[Any, str]:
        """The reason for each machine that could not be analysed."""
        return {name: self[name].verdict for name in self._named(FAILED)}

    @property
    def ranking(self) -> pd.DataFrame:
        """A row per machine. `time` and `finding` are those of its most important event."""
        rows = []
        for machine in self.machines.values():
            event = _main_event(machine)
            time, finding = (
                (None, machine.verdict) if event is None else (event["time"], event["description"])
            )
            rows.append((machine.status, machine.score, len(machine.changes), time, finding))
        names = pd.Index(list(self.machines), name="machine", tupleize_cols=False)
        return pd.DataFrame(rows, index=names, columns=["status", "score", "changes", "time", "finding"])

    def changes(self) -> pd.DataFrame:
        """Every machine's changes in one table, the most important first."""
        names = self.changed or [name for name in self if len(self[name].changes.columns)][:1]
        parts = [self[name].changes for name in names] or [pd.DataFrame(columns=["time", "score"])]
        table = pd.concat(parts, ignore_index=True)
        table.insert(0, "machine", [name for name in names for _ in range(len(self[name].changes))])
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def timeline(self, machine: Any = None) -> Timeline:
        """The whole timeline of one machine, by default the first. Its source is read again, here."""
        name = self._or_first(machine)
        summary = self[name]
        if not summary.edges:
            raise DataError(f"{name} has no timeline. {summary.verdict}")
        sources, recipe = self._unsaved or (self.paths, self.recipe)
        if recipe is None or name not in sources:
            raise DataError(
                f"A saved fleet keeps only paths and plain options, so it cannot read {name} again. "
                f"Run effect_timeline(data, fleet[{name!r}].graph()) on its data."
            )
        return recipe.follow(recipe.read(sources[name]), summary.discovery)

    @property
    def verdict(self) -> str:
        changed, steady = self.changed, self._named(STEADY)
        judged = counted(len(changed) + len(steady), "machine")
        sentences = [f"No link changed in {judged}."] if steady and not changed else []
        if changed:
            sentences.append(f"Links changed in {len(changed):,} of {judged}: {listing(changed)}.")
            findings = self.ranking["finding"].iloc[: min(MACHINES_IN_A_VERDICT, len(changed))]
            sentences += [f"{name}, {finding}." for name, finding in findings.items()]
        if unclear := self._named(UNCLEAR):
            sentences.append(f"Too little to judge: {listing(unclear)}.")
        if failed := self.failed:
            sentences.append(f"Could not be analysed: {listing(failed)}; see failed for the reasons.")
        if self.damaged_files:
            sentences.append(f"Machines may lack rows, for {listing(self.damaged_files)} could not be read.")
        return " ".join(sentences)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Ranking": self.ranking.drop(columns="time")}
        if self.changed:
            tables["Changes"] = self.changes()[["machine", "time", "description", "confidence", "score"]]
        if reasons := self.failed | self.damaged_files:
            tables["Not analysed"] = pd.DataFrame(reasons.items(), columns=["machine or file", "reason"])
        return tables

    def plot(self) -> Any:
        """When each machine's links changed, beside its score."""
        from causalnb.views.fleet import fleet_figure

        return fleet_figure(self)

    def explore(self, machine: Any = None, events: Any = None) -> Any:
        """The EffectExplorer of one machine, by default the most changed."""
        from causalnb.widgets.effects.fleet_machine import explore_machine

        return explore_machine(self, self._or_first(machine), events)

    def _or_first(self, name: Any) -> Any:
        return max(self, key=lambda each: bool(self[each].edges)) if name is None else name

    def _named(self, status: str) -> list[Any]:
        return [name for name, machine in self.machines.items() if machine.status == status]


def _main_event(machine: Machine) -> pd.Series | None:
    return machine.events.loc[machine.events["score"].idxmax()] if len(machine.events) else None


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | Real | datetime | timedelta)
