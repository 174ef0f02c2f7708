"""The two tables that the network viewer compares, from whatever it was given."""

from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from causalnb.core.errors import DataError
from causalnb.datasets.eastman import tennessee_eastman
from causalnb.historian.history import History
from causalnb.historian.table import Table, TagBook, as_table
from causalnb.historian.usable import Running
from causalnb.network.difference import NetworkDiff, compare_networks
from causalnb.network.limits import FEWEST_WINDOWS
from causalnb.network.monitor import FaultMonitor
from causalnb.network.scores import FaultScores
from causalnb.network.similarity import FEWEST_ROWS
from causalnb.network.sliding import Length, SlidingNetworks, sliding_networks
from causalnb.network.snapshot import SimilarityNetwork
from causalnb.widgets.kit.source import name_of

POSITIONS = 100


@dataclass
class Pair:
    normal: Table
    test: Table
    sources: tuple[str, str]
    """Python for the two DataFrames."""
    running: Running = None
    scores: FaultScores | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """The options of the result that was given."""

    def __post_init__(self) -> None:
        index = self.test.frame.index
        if index.dtype.kind not in "Miuf" or not index.is_monotonic_increasing:  # no axis to draw them on
            self.test = replace(self.test, frame=self.test.frame.reset_index(drop=True))
            self.sources = self.sources[0], f"{self.sources[1]}.reset_index(drop=True)"
            self.scores = None

    def compare(self, method: str, threshold: float) -> NetworkDiff:
        return compare_networks(self.normal, self.test, method, threshold, running=self.running)

    def monitored(self) -> tuple[FaultScores | None, str]:
        """The monitor's scores, or the reason that there are none."""
        if self.scores is not None:
            return self.scores, ""
        try:
            shared = [tag for tag in self.normal.book.names if tag in self.test.book.names]
            monitor = FaultMonitor().fit(self.normal, tags=shared, running=self.running)
            return monitor.score(self.test, running=self.running), ""
        except DataError as error:
            return None, f"There is no alarm to show. {error}"


def slide(diff: NetworkDiff, window: Length | None, threshold: float) -> SlidingNetworks | None:
    """The compared rows in about POSITIONS windows. None if there are too few rows."""
    normal, test = (Table(side.data, diff.book, []) for side in (diff.normal, diff.test))
    longest = min(len(test.frame) // 8, len(normal.frame) // FEWEST_WINDOWS)
    if window is None and longest < FEWEST_ROWS:
        return None
    step = max(1, (len(test.frame) - longest) // POSITIONS)
    return sliding_networks(
        test, window or longest, step, normal, diff.settings["method"], threshold, running=True
    )


def eastman_pair(fault: int) -> Pair:
    """A fault against normal running; for fault 0, one normal run against another."""
    arguments = (fault,) if fault else (0, 2)
    normal, test = tennessee_eastman(0), tennessee_eastman(*arguments)
    sources = [
        f"cnb.datasets.tennessee_eastman({', '.join(map(str, each))}).data" for each in ((0,), arguments)
    ]
    return Pair(
        as_table(normal.history), as_table(test.history), (sources[0], sources[1]), settings={"fault": fault}
    )


def pair_of(first: Any, second: Any, running: Running) -> Pair:
    if second is not None:
        return Pair(
            as_table(first), as_table(second), (_source(first, "normal"), _source(second, "test")), running
        )
    match first:
        case NetworkDiff():
            frames, parts, name = (first.normal.data, first.test.data), (".normal.data", ".test.data"), "diff"
        case FaultScores():
            frames, parts, name = (first.normal, first.data), (".normal", ".data"), "scores"
        case SlidingNetworks():
            frames, parts, name = (first.normal.data, first.data), (".normal.data", ".data"), "sliding"
        case SimilarityNetwork():
            half = len(first.data) // 2
            frames, name = (first.data.iloc[:half], first.data.iloc[half:]), "network"
            parts = f".data.iloc[:{half}]", f".data.iloc[{half}:]"
        case _:
            raise DataError(
                "NetworkDiffViewer takes two tables (normal, test), or the result of compare_networks, "
                f"sliding_networks or FaultMonitor.score, not one {type(first).__name__}."
            )
    book, name = (first.normal if isinstance(first, SlidingNetworks) else first).book, name_of(first, name)
    scores = first if isinstance(first, FaultScores) else None
    normal, test = (_described(frame, book) for frame in frames)
    return Pair(
        normal, test, (name + parts[0], name + parts[1]), None if scores else True, scores, first.settings
    )


def _source(data: object, otherwise: str) -> str:
    return name_of(data, otherwise) + (".data" if isinstance(data, History) else "")


def _described(frame: pd.DataFrame, book: TagBook) -> Table:
    table = as_table(frame)
    return replace(table, book=TagBook(table.book.names, book.descriptions, book.units))
