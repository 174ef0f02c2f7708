"""Networks in sliding windows, against limits learnt from normal running."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted
from causalnb.core.result import Result
from causalnb.historian.table import Data, Table, Tag
from causalnb.historian.usable import Running, clock_steps
from causalnb.network.difference import NetworkDiff
from causalnb.network.inputs import rows_between, running_table, shared_frames
from causalnb.network.limits import FEWEST_WINDOWS, normal_limits
from causalnb.network.similarity import (
    FEWEST_ROWS,
    METRICS,
    change_per_tag,
    check_options,
    metrics_of,
    window_similarities,
)
from causalnb.network.snapshot import SimilarityNetwork, network_of

Length = int | str | timedelta


@dataclass(kw_only=True, eq=False, repr=False)
class SlidingNetworks(Result):
    title = "Networks over time"

    metrics: pd.DataFrame
    """Per window end: the network's metrics, and `change`, that of the tag that changed most."""
    changes: pd.DataFrame
    """Per window end and tag: the mean change of its similarities from normal."""
    limits: pd.DataFrame | None
    """The low and high end of each metric in normal running, if normal data were given."""
    normal: SimilarityNetwork
    data: pd.DataFrame

    @property
    def limit(self) -> float:
        return np.nan if self.limits is None else float(self.limits.loc["change", "high"])

    @property
    def changed(self) -> pd.Series:
        """Per window end: whether the network changed by more than normal running explains."""
        return (self.metrics["change"] > self.limit).rename("changed")

    def rows_of(self, window: int) -> slice:
        """The positions in `data` of the window at this position in `metrics`."""
        start = range(len(self.metrics))[window] * self.settings["step"]
        return slice(start, start + self.settings["window"])

    def difference(self, window: int) -> NetworkDiff:
        """The window at this position in `metrics`, against normal."""
        options = self.normal.settings
        test = network_of(self.data.iloc[self.rows_of(window)], self.normal.book, **options)
        return NetworkDiff(normal=self.normal, test=test, limit=self.limit, settings=dict(options))

    def at(self, time: object) -> NetworkDiff:
        """The last window that ends by this time, against normal."""
        return self.difference(int(np.flatnonzero(rows_between(self.metrics.index, None, time))[-1]))

    @property
    def verdict(self) -> str:
        windows = f"{counted(len(self.metrics), 'window')} of {self.settings['window']:,} rows"
        if self.limits is None:
            return f"{windows}. Pass normal= to learn which changes are unusual."
        changed = self.changed
        if not changed.any():
            return f"The network stayed within its normal range in all {windows}."
        suspect = self.normal.book.label(self.changes[changed.to_numpy()].mean().idxmax())
        return (
            f"The network changed clearly in {changed.sum():,} of {windows}, first in the one that ends at "
            f"{changed.idxmax()}. {suspect} changed most."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        summary = self.metrics.agg(["min", "median", "max"]).T
        return {
            "Metrics": summary if self.limits is None else summary.join(self.limits.add_prefix("normal "))
        }

    def plot(self) -> Any:
        from causalnb.views.network import plot_sliding

        return plot_sliding(self)

    def explore(self) -> Any:
        from causalnb.widgets.network.viewer import NetworkDiffViewer

        return NetworkDiffViewer(self)


def sliding_networks(
    data: Data | Table,
    window: Length,
    step: Length | None = None,
    normal: Data | Table | None = None,
    method: str = "cosine",
    threshold: float = 0.4,
    *,
    tags: Iterable[Tag] | None = None,
    running: Running = None,
) -> SlidingNetworks:
    """The network of each window, compared with that of `normal` or, without it, of the whole table.

    `window` and `step` are numbers of rows or durations such as "8h" of running. The step is by default a
    tenth of the window.
    """
    check_options(method, threshold)
    tags = tags if tags is None or isinstance(tags, str) else list(tags)
    tables = {"" if normal is None else "Test": running_table(data, tags, running)}
    if normal is not None:
        tables = {"Normal": running_table(normal, tags, running), **tables}
    frames, book, notes = shared_frames(tables)
    reference, frame = frames[0], frames[-1]
    rows = _rows("window", window, frame.index, FEWEST_ROWS)
    stride = max(1, rows // 10) if step is None else _rows("step", step, frame.index, 1)
    limits = None
    if normal is not None:
        if len(reference) < FEWEST_WINDOWS * rows:
            raise DataError(
                f"Limits need normal data for {FEWEST_WINDOWS} windows; there are {len(reference):,} rows. "
                f"Give more, or a window of at most {len(reference) // FEWEST_WINDOWS:,} rows."
            )
        limits = normal_limits(reference.to_numpy(), rows, method, threshold)
    network = network_of(reference, book, method, threshold)
    metrics, changes = _per_window(frame, network, rows, stride)
    settings = {**network.settings, "window": rows, "step": stride}
    return SlidingNetworks(
        metrics=metrics,
        changes=changes,
        limits=limits,
        normal=network,
        data=frame,
        notes=notes,
        settings=settings,
    )


def _per_window(
    frame: pd.DataFrame, normal: SimilarityNetwork, window: int, step: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    metrics, changes = [], []
    for batch in window_similarities(frame.to_numpy(), window, step, normal.settings["method"]):
        metrics.append(metrics_of(batch, normal.settings["threshold"]))
        changes.append(change_per_tag(normal.similarity.to_numpy(), batch))
    ends, per_tag = frame.index[window - 1 :: step], np.concatenate(changes)
    table = np.column_stack([np.concatenate(metrics), per_tag.max(axis=1)])
    return pd.DataFrame(table, ends, [*METRICS, "change"]), pd.DataFrame(per_tag, ends, frame.columns)


def _rows(option: str, length: Length, index: pd.Index, fewest: int) -> int:
    if isinstance(length, str | timedelta):
        if (steps := clock_steps(index)) is None:
            raise DataError(f"The table has no clock, so give {option} as a number of rows.")
        try:
            option, length = f"{option} ({length}), in rows,", round(pd.Timedelta(length) / steps[0])
        except ValueError as error:
            raise DataError(f'{option} must be a number of rows or a duration like "8h": {error}') from error
    check_number(option, length, fewest, len(index), whole=True)
    return cast(int, length)
