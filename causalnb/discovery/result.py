"""The result of `discover`. Thresholds and expert knowledge apply here, so changing them costs no fit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import networkx as nx
import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number
from causalnb.core.files import PathLike, writing
from causalnb.core.result import Result
from causalnb.discovery import judging, wording
from causalnb.discovery.expert import Expert
from causalnb.discovery.group_fit import GAUSSIAN_PAIR
from causalnb.discovery.votes import Votes, asymmetry
from causalnb.historian.table import Tag, TagBook

COLUMNS = ["cause", "effect", "crr", "dda", "strength", "share", "lag", "delay", "status", "expert", "note"]
MOST_CYCLES = 100


def resolved(expert: Expert | None, book: TagBook) -> Expert:
    """The expert's statements on tag codes, or an error that suggests the nearest tag."""
    if expert is not None and not isinstance(expert, Expert):
        raise DataError(f"expert must be a causalnb.Expert, not a {type(expert).__name__}.")
    return (expert or Expert()).renamed(book.resolve)


@dataclass(kw_only=True, eq=False, repr=False)
class Discovery(Result):
    """Matrices have causes as rows and effects as columns. Thresholds default to the paper's 0.2."""

    title: ClassVar[str] = "Causal network"

    book: TagBook
    expert: Expert
    votes: Votes
    set_aside: dict[Tag, str] = field(default_factory=dict)
    period: pd.Timedelta | None = None
    ignores_time: bool = False
    crr_threshold: float = 0.2
    dda_threshold: float = 0.2

    @property
    def model(self) -> str:
        return str(self.settings["model"])

    @property
    def tags(self) -> list[Tag]:
        """The tags that were analysed. The others are in `set_aside`."""
        return list(self.votes.tags)

    @property
    def confidence(self) -> pd.Series:
        """S for each group: the share of the expert's statements that its graph obeys."""
        return pd.Series(self._confidence.copy(), name="S").rename_axis("group")

    @property
    def crr(self) -> pd.DataFrame:
        """The causality retention rate: the share of groups that find each edge."""
        return self._matrix(self.votes.crr(self.expert, self._confidence))

    @property
    def dda(self) -> pd.DataFrame:
        """The degree of directional asymmetry: 1 if all groups agree on a direction, 0 if they split."""
        crr = self.crr.to_numpy()
        return self._matrix(asymmetry(crr, crr.T))

    def rescore(self, expert: Expert | None) -> Self:
        """The same fits under other expert knowledge."""
        return replace(self, expert=resolved(expert, self.book))

    def with_thresholds(self, crr: float | None = None, dda: float | None = None) -> Self:
        """The same fits with other default thresholds."""
        crr, dda = self._thresholds(crr, dda)
        other = replace(self, crr_threshold=crr, dda_threshold=dda)
        other._candidates = self._candidates
        return other

    def pairs(self, crr: float | None = None, dda: float | None = None) -> pd.DataFrame:
        """Every edge that a group found or the expert named, with its status and the reason for it.

        `strength` is effect units per cause unit at the edge's `lag` (rows) or `delay` (time), and `share`
        is the part of the effect's otherwise unexplained variance that the cause explains.
        """
        table = judging.judged(self._candidates, self.expert, *self._thresholds(crr, dda))
        return table.assign(delay=table["lag"] * (1 if self.period is None else self.period))[COLUMNS]

    def edges(self, crr: float | None = None, dda: float | None = None) -> pd.DataFrame:
        """The edges of the final graph."""
        pairs = self.pairs(crr, dda)
        return pairs[pairs["status"] == judging.KEPT].drop(columns="status").reset_index(drop=True)

    def undecided(self, crr: float | None = None, dda: float | None = None) -> pd.DataFrame:
        """The pairs that are linked, in a direction that the data do not settle. One row each."""
        pairs = self.pairs(crr, dda)
        pairs = pairs[pairs["status"] == judging.UNDECIDED]
        either_way = pd.Series(
            map(frozenset, zip(pairs["cause"], pairs["effect"], strict=True)), dtype=object
        )
        return pairs[~either_way.duplicated().to_numpy()].drop(columns="status").reset_index(drop=True)

    def graph(self, crr: float | None = None, dda: float | None = None) -> nx.DiGraph:
        """The final graph on tag names. Each edge carries the columns of `edges`."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self.votes.tags)
        for edge in self.edges(crr, dda).to_dict("records"):
            graph.add_edge(edge.pop("cause"), edge.pop("effect"), **edge)
        return graph

    def cycles(self, crr: float | None = None, dda: float | None = None) -> list[list[Tag]]:
        """Up to a hundred cycles of the final graph, shortest first."""
        return sorted(islice(nx.simple_cycles(self.graph(crr, dda)), MOST_CYCLES), key=len)

    def evidence(self, cause: Tag, effect: Tag) -> pd.DataFrame:
        """For each group in which both tags took part: its S, its vote each way, and what it measured."""
        ends = [self.book.resolve(cause), self.book.resolve(effect)]
        a, b = (self.votes.tags.index(tag) if tag in self.votes.tags else -1 for tag in ends)
        edges, table = self.votes.edges.set_index("group"), self.confidence.to_frame()
        if self.votes.starts is not None:
            table.insert(0, "start", self.votes.starts)
        forward, backward = (
            edges[(edges["cause"] == x) & (edges["effect"] == y)] for x, y in [(a, b), (b, a)]
        )
        table = table.assign(found=forward["vote"], reversed=backward["vote"]).fillna(
            {"found": 0, "reversed": 0}
        )
        both = self.votes.took_part[:, [a, b]].all(axis=1) & (min(a, b) >= 0)
        return table.join(forward[["strength", "share", "lag"]])[both]

    def explain(self, cause: Tag, effect: Tag) -> list[str]:
        """The evidence for one edge, in sentences."""
        return wording.explanation(self, self.book.resolve(cause), self.book.resolve(effect))

    def assumptions(self) -> pd.DataFrame:
        """Per tag, whether its residual is non-Gaussian and independent of the others, as LiNGAM assumes."""
        tags, dependence = self.votes.tags, self.votes.dependence.copy()
        np.fill_diagonal(dependence, -1)
        non_gaussianity = pd.DataFrame(self.votes.non_gaussianity).median().to_numpy()
        checks = {
            "non_gaussian": non_gaussianity >= 0.75 * GAUSSIAN_PAIR,  # the same level, for one tag
            "independent": dependence.max(axis=1) <= judging.DEPENDENT,
            "most_dependent_on": [tags[place] for place in dependence.argmax(axis=1)],
            "dependence": dependence.max(axis=1),
        }
        return pd.DataFrame(checks, index=pd.Index(tags, name="tag", tupleize_cols=False))

    def to_graphml(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write the final graph for Gephi, yEd or Cytoscape. With a clock, `delay` is in seconds."""
        with writing(path, overwrite) as draft:
            nx.write_graphml(self._plain_graph(), draft)
        return Path(path)

    def to_cytoscape(self) -> Any:
        """The final graph as an ipycytoscape widget."""
        from causalnb.widgets.discovery.cytoscape_export import as_cytoscape

        return as_cytoscape(self._plain_graph())

    @property
    def verdict(self) -> str:
        return wording.verdict(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        return wording.tables(self)

    def plot(self) -> Any:
        from causalnb.views.discovery import plot_discovery

        return plot_discovery(self)

    def explore(self) -> Any:
        from causalnb.widgets.discovery.threshold_explorer import ThresholdExplorer

        return ThresholdExplorer(self)

    @cached_property
    def _confidence(self) -> np.ndarray:
        return self.votes.confidence(self.expert)

    @cached_property
    def _candidates(self) -> pd.DataFrame:
        return judging.candidates(self.votes, self.expert, self._confidence)

    def _thresholds(self, crr: float | None, dda: float | None) -> tuple[float, float]:
        crr, dda = self.crr_threshold if crr is None else crr, self.dda_threshold if dda is None else dda
        check_number("crr", crr, 0, 1)
        check_number("dda", dda, 0, 1)
        return float(crr), float(dda)

    def _matrix(self, values: np.ndarray) -> pd.DataFrame:
        tags = pd.Index(self.votes.tags, tupleize_cols=False)
        return pd.DataFrame(values, index=tags.rename("cause"), columns=tags.rename("effect"))

    def _plain_graph(self) -> nx.DiGraph:
        """The graph with only text and numbers in it."""
        graph = self.graph()
        for tag, node in graph.nodes(data=True):
            node.update(description=self.book.descriptions.get(tag, ""), unit=self.book.units.get(tag, ""))
        for *_, edge in graph.edges(data=True):
            edge["delay"] = edge["delay"] if self.period is None else edge["delay"].total_seconds()
            for name in [name for name, value in edge.items() if pd.isna(value)]:
                del edge[name]
        return nx.relabel_nodes(graph, str)
