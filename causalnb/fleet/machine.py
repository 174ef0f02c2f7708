"""One machine's analysis, from its source to a summary that holds none of its rows."""

from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.core.storage import Storable
from causalnb.discovery.fitting import discover
from causalnb.discovery.result import Discovery
from causalnb.effects import summary
from causalnb.effects import window as w
from causalnb.effects.timeline import Timeline, effect_timeline
from causalnb.fleet.dataset import MachineRows
from causalnb.historian.history import History
from causalnb.historian.reader import read_historian
from causalnb.historian.request import Request
from causalnb.historian.table import Data, as_table

CHANGED, UNCLEAR, STEADY, FAILED = STATUSES = ("changed", "not judged", "steady", "failed")


@dataclass(kw_only=True, eq=False, repr=False)
class Machine(Storable):
    """`changes`, `events` and `links` are the timeline's tables, and are empty without a timeline."""

    status: str
    verdict: str
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    events: pd.DataFrame = field(default_factory=pd.DataFrame)
    links: pd.DataFrame = field(default_factory=pd.DataFrame)
    edges: list[tuple[Any, Any, dict[str, int]]] = field(default_factory=list)
    discovery: Discovery | None = None
    """None if the graph was given."""
    span: tuple[Any, Any] | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        """The score of its most important event, so that a long record counts for no more than a short."""
        if self.status in (UNCLEAR, FAILED):
            return float("nan")
        return float(self.events["score"].max()) if len(self.events) else 0.0

    def graph(self) -> nx.DiGraph:
        """The links that were followed, each with its `lag` in rows."""
        return nx.DiGraph(self.edges)

    def __repr__(self) -> str:
        return f"Machine ({self.status}): {self.verdict}"


@dataclass(kw_only=True)
class Recipe(Storable):
    """What is done with every machine, as the options of each step."""

    reading: dict[str, Any]
    graph: list[Any] | None
    discovery: dict[str, Any]
    timeline: dict[str, Any]
    min_change: float

    def analyse(self, source: Any) -> Machine:
        """Whatever goes wrong is this machine's verdict, and costs the others nothing."""
        try:
            return self._analyse(self.read(source))
        except DataError as error:
            return Machine(status=FAILED, verdict=str(error))
        except Exception as error:
            return Machine(status=FAILED, verdict=f"{type(error).__name__}: {error}".removesuffix(": "))

    def read(self, source: Any) -> Data:
        if isinstance(source, MachineRows):
            return read_historian(source.read(Request.of(self.reading)), **self.reading)
        data = source() if callable(source) else source
        if not isinstance(data, History | pd.DataFrame):
            return read_historian(data, **self.reading)
        if not self.reading:
            return data
        # A table's tags may be descriptions or numbers, which the reader would not know.
        table = as_table(data, self.reading.get("tags"))
        options = {name: value for name, value in self.reading.items() if name != "tags"}
        frame = table.frame
        if options:
            tags = {str(tag): tag for tag in frame.columns}
            frame = read_historian(frame, **options).data.rename(columns=tags)
        return History(data=frame, tags=data.tags if isinstance(data, History) else pd.DataFrame())

    def follow(self, data: Data, found: Discovery | None) -> Timeline:
        return effect_timeline(data, self.graph if found is None else found, **self.timeline)

    def _analyse(self, data: Data) -> Machine:
        notes = list(data.notes) if isinstance(data, History) else []
        found = discover(data, **self.discovery) if self.graph is None else None
        if found is not None:
            notes += found.notes
            if not len(found.edges()) and not self.timeline["watch"]:
                return Machine(status=UNCLEAR, verdict=found.verdict, discovery=found, notes=notes)
        timeline = self.follow(data, found)
        study, changes = timeline.study, timeline.changes(self.min_change)
        events = timeline.events(self.min_change)
        estimates = (timeline.figures[..., w.STATUS] == w.OK).sum(axis=1).max()
        status = CHANGED if len(changes) else STEADY if estimates >= 2 * study.overlap else UNCLEAR
        verdict = summary.verdict(study, timeline.figures, events)
        return Machine(
            status=status,
            verdict=f"Too few windows have an estimate. {verdict}" if status == UNCLEAR else verdict,
            changes=changes,
            events=events,
            links=summary.link_table(study, timeline.figures, timeline.scale, changes),
            edges=[(*link.edge, {"lag": link.lag}) for link in study.links],
            discovery=None if found is None else replace(found),  # a copy leaves its caches behind
            span=(study.times[0], study.times[-1]),
            notes=list(dict.fromkeys([*notes, *timeline.notes])),
        )
