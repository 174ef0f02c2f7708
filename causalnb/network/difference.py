"""A test network against the normal one: what was gained, lost and flipped, and which tag is the suspect."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import counted, listing
from causalnb.core.result import Result
from causalnb.historian.table import Data, Table, Tag, TagBook
from causalnb.historian.usable import Running
from causalnb.network.inputs import running_table, shared_frames
from causalnb.network.limits import change_limit
from causalnb.network.similarity import change_per_tag, check_options
from causalnb.network.snapshot import SimilarityNetwork, network_of

LINK_CHANGES = ["gained", "lost", "flipped", "kept"]


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkDiff(Result):
    title = "Network comparison"

    normal: SimilarityNetwork
    test: SimilarityNetwork
    limit: float
    """The largest change that normal running explains. NaN if there are too few normal rows to tell."""

    @property
    def book(self) -> TagBook:
        return self.normal.book

    @property
    def metrics(self) -> pd.DataFrame:
        normal, test = self.normal.metrics, self.test.metrics
        return pd.DataFrame({"normal": normal, "test": test, "change": test - normal})

    @property
    def suspects(self) -> pd.Series:
        """Per tag, the mean change of its similarities to the others, largest first."""
        change = change_per_tag(self.normal.similarity.to_numpy(), self.test.similarity.to_numpy())
        suspects = pd.Series(change, self.normal.similarity.index, name="change")
        return suspects.sort_values(ascending=False, kind="stable")

    @property
    def changed(self) -> bool:
        """Whether the first suspect changed by more than normal running explains."""
        return bool(self.suspects.iloc[0] > self.limit)

    @property
    def links(self) -> pd.DataFrame:
        """Each link of either network: tag, other, normal, test and change. The most changed come first."""
        in_normal, in_test = self.normal.linked, self.test.linked
        pairs = np.nonzero(np.triu(in_normal | in_test))
        before, after = self.normal.similarity.to_numpy()[pairs], self.test.similarity.to_numpy()[pairs]
        kind = np.select([~in_normal[pairs], ~in_test[pairs], before * after < 0], range(3), 3)
        order = np.lexsort([-np.abs(after - before), kind == 3])
        tags = self.normal.similarity.index
        columns = {"tag": tags[pairs[0]], "other": tags[pairs[1]], "normal": before, "test": after}
        columns["change"] = np.array(LINK_CHANGES)[kind]
        return pd.DataFrame({name: values[order] for name, values in columns.items()})

    def profile(self, tag: Tag) -> pd.DataFrame:
        """One tag's similarity to each other tag, in normal running and in the test."""
        tag = self.book.resolve(tag)
        both = pd.DataFrame({"normal": self.normal.similarity[tag], "test": self.test.similarity[tag]})
        return both[[other != tag for other in both.index]]

    def at_threshold(self, threshold: float) -> "NetworkDiff":
        """The same comparison with links drawn at another threshold. Nothing is computed again."""
        check_options(self.settings["method"], threshold)
        settings = {**self.settings, "threshold": threshold}
        normal, test = replace(self.normal, settings=settings), replace(self.test, settings=settings)
        return replace(self, normal=normal, test=test, settings=settings)

    @property
    def verdict(self) -> str:
        changes = self.links["change"]
        gained, lost, flipped = (int((changes == kind).sum()) for kind in LINK_CHANGES[:3])
        links = f"{counted(gained, 'link')} gained, {lost:,} lost and {flipped:,} flipped."
        suspects = self.suspects
        most = f"{self.book.label(suspects.index[0])} changed most, by {suspects.iloc[0]:.2f}"
        if np.isnan(self.limit):
            return f"{most}; there are too few normal rows to say whether that is unusual. {links}"
        judgement = "The network changed clearly" if self.changed else "No clear change"
        return f"{judgement}: {most}, where normal running reaches {self.limit:.2f}. {links}"

    def tables(self) -> dict[str, pd.DataFrame]:
        suspects, links = self.suspects, self.links
        degrees = {"links in normal": self.normal.degree, "links in test": self.test.degree}
        ranked = suspects.to_frame().assign(**degrees)
        return {
            "Metrics": self.metrics,
            "Suspects": ranked.set_axis([self.book.label(tag) for tag in suspects.index]),
            "Links that changed": links[links["change"] != "kept"],
        }

    def plot(self) -> Any:
        from causalnb.views.network import plot_difference

        return plot_difference(self)

    def explore(self) -> Any:
        from causalnb.widgets.network.viewer import NetworkDiffViewer

        return NetworkDiffViewer(self)


def compare_networks(
    normal: Data | Table,
    test: Data | Table,
    method: str = "cosine",
    threshold: float = 0.4,
    *,
    tags: Iterable[Tag] | None = None,
    running: Running = None,
) -> NetworkDiff:
    """Compare two tables or periods on the tags that they share. Options are as in `similarity_network`."""
    check_options(method, threshold)
    tags = tags if tags is None or isinstance(tags, str) else list(tags)
    tables = {"Normal": running_table(normal, tags, running), "Test": running_table(test, tags, running)}
    frames, book, notes = shared_frames(tables)
    for role, frame in zip(tables, frames, strict=True):
        if len(still := frame.columns[frame.max() == frame.min()]):
            notes.append(f"{role}: constant, and so without links: {listing(still)}.")
    before, after = (network_of(frame, book, method, threshold) for frame in frames)
    limit = change_limit(frames[0].to_numpy(), len(frames[1]), method)
    return NetworkDiff(normal=before, test=after, limit=limit, notes=notes, settings=dict(before.settings))
