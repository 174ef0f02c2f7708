"""The similarity network of one table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalnb.core.errors import counted, listing
from causalnb.core.result import Result
from causalnb.historian.table import Data, Tag, TagBook
from causalnb.historian.usable import Running
from causalnb.network.inputs import running_table, shared_frames
from causalnb.network.similarity import METHODS, METRICS, check_options, links_of, metrics_of, similarity_of

if TYPE_CHECKING:
    import networkx as nx


@dataclass(kw_only=True, eq=False, repr=False)
class SimilarityNetwork(Result):
    title = "Similarity network"

    similarity: pd.DataFrame
    data: pd.DataFrame
    """The rows and tags that were used."""
    book: TagBook

    @property
    def linked(self) -> np.ndarray:
        return links_of(self.similarity.to_numpy(), self.settings["threshold"])

    @property
    def metrics(self) -> pd.Series:
        return pd.Series(metrics_of(self.similarity.to_numpy(), self.settings["threshold"]), METRICS)

    @property
    def degree(self) -> pd.Series:
        return pd.Series(self.linked.sum(axis=1), self.similarity.index, name="degree")

    @property
    def adjacency(self) -> pd.DataFrame:
        """The paper's matrix: for x before y, a positive link sets row x, column y; a negative one, y, x."""
        positive = self.similarity.to_numpy() > 0
        arrows = np.triu(self.linked & positive) | np.tril(self.linked & ~positive)
        return pd.DataFrame(arrows.astype(int), self.similarity.index, self.similarity.columns)

    @property
    def links(self) -> pd.DataFrame:
        """tag, other and similarity, strongest first."""
        first, second = np.nonzero(np.triu(self.linked))
        tags, values = self.similarity.index, self.similarity.to_numpy()[first, second]
        links = pd.DataFrame({"tag": tags[first], "other": tags[second], "similarity": values})
        return links.sort_values("similarity", key=abs, ascending=False, kind="stable", ignore_index=True)

    @property
    def graph(self) -> "nx.Graph":
        """Undirected, as the paper's arrows only encode the sign. Edges have `similarity` and `sign`."""
        import networkx as nx

        graph = nx.Graph()
        graph.add_nodes_from(self.book.names)
        for tag, other, similarity in self.links.itertuples(index=False):
            graph.add_edge(tag, other, similarity=similarity, sign=1 if similarity > 0 else -1)
        return graph

    @property
    def verdict(self) -> str:
        degree, method = self.degree, METHODS[self.settings["method"]]
        links = counted(int(degree.sum()) // 2, "link")
        found = f"{links} among {len(degree)} tags with a {method} of {self.settings['threshold']:g} or more."
        hubs = degree.index[degree == degree.max()]
        return f"{found} Best connected: {listing(map(self.book.label, hubs), 3)}." if degree.any() else found

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Metrics": self.metrics.to_frame("value"), "Links": self.links}

    def plot(self) -> Any:
        from causalnb.views.network import plot_network

        return plot_network(self)

    def explore(self) -> Any:
        """The viewer, on the first half of the rows against the second."""
        from causalnb.widgets.network.viewer import NetworkDiffViewer

        return NetworkDiffViewer(self)


def similarity_network(
    data: Data,
    method: str = "cosine",
    threshold: float = 0.4,
    *,
    tags: Iterable[Tag] | None = None,
    running: Running = None,
) -> SimilarityNetwork:
    """Link the tags whose similarity is at least `threshold`, in either sign.

    `method` is "cosine" (of standardised tags, which is Pearson's r) or "partial" (correlation).
    """
    check_options(method, threshold)
    (frame,), book, notes = shared_frames({"": running_table(data, tags, running)})
    return network_of(frame, book, method, threshold, notes)


def network_of(
    frame: pd.DataFrame, book: TagBook, method: str, threshold: float, notes: Iterable[str] = ()
) -> SimilarityNetwork:
    similarity = pd.DataFrame(similarity_of(frame.to_numpy(), method), frame.columns, frame.columns)
    settings = {"method": method, "threshold": threshold}
    return SimilarityNetwork(
        similarity=similarity, data=frame, book=book, notes=list(notes), settings=settings
    )
