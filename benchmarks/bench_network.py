"""Similarity networks beside pandas and networkx, and the monitor beside scikit-learn's PCA."""

import functools
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import causalnb as cnb
from benchmarks.accuracy_network import factor_plant
from benchmarks.timing import Measurement, best_seconds, main, timed

SCORED_ROWS = {"small": 10_000, "usual": 1_000_000, "large": 10_000_000}
SLIDING_ROWS = {"small": 7_200, "usual": 50_000, "large": 500_000}
LOOP = "pandas and networkx"


def by_hand(data: pd.DataFrame) -> tuple[float, float]:
    linked = data.corr().abs().to_numpy() >= 0.4
    np.fill_diagonal(linked, False)
    graph = nx.from_numpy_array(linked)
    return nx.average_clustering(graph), nx.density(graph)


def with_holes(data: pd.DataFrame) -> pd.DataFrame:
    return data.mask(np.random.default_rng(0).random(data.shape) < 0.2)


def sliding(data: pd.DataFrame, window: int, step: int, case: str = "") -> Measurement:
    """The loop's windows all cost the same, so a sample of them is timed."""
    starts = range(0, len(data) - window + 1, step)
    some = starts[:: len(starts) // (200 if data.shape[1] < 100 else 3) + 1]
    name = f"Sliding networks, {len(starts):,} windows of {window:,} rows, {data.shape[1]} tags{case}"
    measurement = timed(name, lambda: cnb.sliding_networks(data, window, step))
    loop = best_seconds(lambda: [by_hand(data.iloc[start : start + window]) for start in some], budget=1)
    measurement.peer, measurement.peer_seconds = LOOP, loop * len(starts) / len(some)
    measurement.remark = f"target 20x; the loop is scaled from {len(some)} windows"
    return measurement


def networks(size: str) -> Iterator[Measurement]:
    rows, tags = SLIDING_ROWS[size], 22 if size == "small" else 50
    normal, test = factor_plant(rows, 71, tags=tags), factor_plant(rows, 72, tags=tags)
    shape = f"{rows:,} rows of {tags} tags"
    yield timed(
        f"One network, {shape}", lambda: cnb.similarity_network(test).metrics, LOOP, lambda: by_hand(test)
    )
    yield timed(f"Comparison with its limit, {shape}", lambda: cnb.compare_networks(normal, test).verdict)
    yield sliding(test, 500, 10 if size == "small" else 50)
    if size == "usual":
        yield sliding(with_holes(test), 500, 50, ", 20% missing")
        yield sliding(factor_plant(5000, 73, tags=200), 500, 50)


def scoring(normal: pd.DataFrame, test: pd.DataFrame, case: str = "") -> Iterator[Measurement]:
    from sklearn.decomposition import PCA

    tags, monitor = normal.shape[1], cnb.FaultMonitor()
    yield timed(f"Monitor fit, {len(normal):,} rows of {tags} tags{case}", lambda: monitor.fit(normal))
    pca, values = PCA(10).fit(normal.fillna(50).to_numpy()), (test.fillna(50) if case else test).to_numpy()
    yield timed(
        f"Monitor score, {len(test):,} rows of {tags} tags{case}",
        lambda: monitor.score(test).alarm,
        "PCA(10) transform and reconstruction",
        lambda: pca.inverse_transform(pca.transform(values)),
        "target 0.5x",
    )


def monitors(size: str) -> Iterator[Measurement]:
    rows, tags = SCORED_ROWS[size], 20 if size == "large" else 50  # ten million rows of 50 would not fit PCA
    piece = factor_plant(min(rows, 250_000), 75, tags=tags)
    clock = pd.date_range("2024", periods=rows, freq="1min")
    test = pd.DataFrame(np.tile(piece.to_numpy().T, rows // len(piece)).T, clock, piece.columns, copy=False)
    normal = factor_plant(max(2000, rows // 50), 74, tags=tags)
    yield from scoring(normal, test)
    if size == "usual":
        yield from scoring(with_holes(normal), with_holes(piece), ", 20% missing")
        yield from scoring(factor_plant(5000, 76, tags=500), factor_plant(20_000, 77, tags=500))


def other_features() -> Iterator[Measurement]:
    yield timed("Tennessee Eastman run", lambda: cnb.datasets.tennessee_eastman(11))
    normal, test = (cnb.datasets.tennessee_eastman(fault).history for fault in (0, 11))
    monitor = cnb.FaultMonitor().fit(normal)
    stream, scores, row = monitor.stream(), monitor.score(test), test.data.iloc[:1]
    yield timed("Stream, one row of 22 tags", lambda: stream.update(row).alarm)
    yield timed("Episodes, suspects and findings", scores._repr_html_)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "monitor.cnb"
        yield timed("Monitor saved and loaded", lambda: cnb.load(monitor.save(path, overwrite=True)))
    wide = factor_plant(4000, 78, tags=200), factor_plant(4000, 79, tags=200)
    for tags, pair in ((22, (normal, test)), (200, wide)):
        yield from viewer_cases(tags, *pair)


def viewer_cases(tags: int, normal: object, test: object) -> Iterator[Measurement]:
    yield timed(
        f"NetworkDiffViewer opens, {tags} tags", lambda: cnb.widgets.NetworkDiffViewer(normal, test).close()
    )
    viewer, places = cnb.widgets.NetworkDiffViewer(normal, test), itertools.count(50)
    case = f"NetworkDiffViewer scrubs, Python side, {tags} tags"
    yield timed(case, lambda: setattr(viewer.scrubber, "value", next(places)))
    viewer.close()


def in_the_browser() -> Iterator[Measurement]:
    """From a key press to the last change drawn, in JupyterLab."""
    from tests.browser.lab import find_browser, open_lab

    if find_browser() is None:
        return
    table = "pd.DataFrame(rng.normal(size=(2000, 4)) @ rng.normal(size=(4, 200)) + rng.random((2000, 200)))"
    setup = "import causalnb as cnb, numpy as np, pandas as pd; rng = np.random.default_rng(0)"
    with open_lab("lab") as lab:
        for tags, arguments in ((22, ""), (200, f"{table}, {table}")):
            with lab.notebook(setup, f"cnb.widgets.NetworkDiffViewer({arguments})") as notebook:
                notebook.drag_slider("Time", 0.6)
                notebook.page.wait_for_timeout(2000)
                for label in ("Time", "Threshold"):
                    key = "ArrowRight" if label == "Time" else "PageDown"  # one step may change no link
                    press = functools.partial(notebook.slider(label).press, key)
                    drawn = ".cnb-panel" if label == "Time" else ".cnb-rings"  # the metrics follow later
                    times = [notebook.redraw_seconds(press, drawn) for _ in range(5)]
                    case = f"NetworkDiffViewer: {label} slider, {tags} tags"
                    yield Measurement(case, float(np.median(times)), 0, remark="target 0.15 s")


def measure(sizes: tuple[str, ...]) -> Iterator[Measurement]:
    for size in sizes:
        yield from networks(size)
        yield from monitors(size)
    if "usual" in sizes:
        yield from other_features()
        yield from in_the_browser()


if __name__ == "__main__":
    main(measure)
