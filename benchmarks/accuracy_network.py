"""The figures in docs/methods/network.md.

    CAUSALNB_TEST_DATA=folder python -m benchmarks.accuracy_network [study ...]

The studies "simulink" and "braatz" need the public data in that folder.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import causalnb as cnb
from causalnb.datasets.te_tags import PAPER_SOURCES, TAG_SETS


def public(name: str) -> Path:
    return Path(os.environ["CAUSALNB_TEST_DATA"]) / name


def simulink_run(path: Path) -> pd.DataFrame:
    """XMEAS 1-22 by the hour. The files head them xmv-N."""
    sheet = pd.read_excel(path, engine="calamine", index_col=0)
    return sheet.iloc[:, :22].set_axis(TAG_SETS["paper"], axis=1)


def claims(normal: list[pd.DataFrame], runs: dict[int, tuple[pd.DataFrame, np.ndarray]]) -> pd.DataFrame:
    """The paper's claims. Networks are built on whole runs, as there."""
    monitor, rows = cnb.FaultMonitor().fit(normal), {}
    for fault, (data, faulty) in runs.items():
        source = PAPER_SOURCES[fault]
        rows[fault] = row = {"paper's tag": source}
        for method in ("cosine", "partial"):
            diff = cnb.compare_networks(pd.concat(normal, ignore_index=True), data, method)
            degrees = f"{diff.normal.degree[source]} → {diff.test.degree[source]}"
            rank = diff.suspects.index.get_loc(source) + 1
            row[method] = f"rank {rank}, links {degrees}, {'clear' if diff.changed else 'not clear'}"
        scores = monitor.score(data)
        alarm, rank = scores.alarm.to_numpy(), scores.suspects().index.get_loc(source) + 1
        row["monitor"] = (
            f"rank {rank}, {alarm[faulty].mean():.0%} detected, {alarm[~faulty].mean():.1%} false"
        )
    return pd.DataFrame(rows).T


def shipped() -> pd.DataFrame:
    normal = [cnb.datasets.tennessee_eastman(0, run).data for run in range(3)]
    runs = {fault: cnb.datasets.tennessee_eastman(fault) for fault in PAPER_SOURCES}
    return claims(normal, {fault: (run.data, run.faulty.to_numpy()) for fault, run in runs.items()})


def simulink() -> pd.DataFrame:
    folder = public("te_simulink")
    runs = {fault: simulink_run(folder / f"mode1_{fault}_1.xlsx") for fault in PAPER_SOURCES}
    normal = simulink_run(folder / "mode1_normal_50.xlsx")
    return claims([normal], {fault: (data, data.index > 10) for fault, data in runs.items()})


def pca_alarm(normal: pd.DataFrame) -> Callable[[pd.DataFrame], np.ndarray]:
    """T² or Q past its 99.5th percentile in training, with components for 90% of the variance."""
    from sklearn.decomposition import PCA

    mean, spread = normal.mean(), normal.std()
    pca = PCA(0.9).fit(((normal - mean) / spread).to_numpy())

    def statistics(data: pd.DataFrame) -> np.ndarray:
        values = ((data - mean) / spread).to_numpy()
        scores = pca.transform(values)
        left = values - pca.inverse_transform(scores)
        return np.column_stack([(scores**2 / pca.explained_variance_).sum(axis=1), (left**2).sum(axis=1)])

    limits = np.quantile(statistics(normal), 0.995, axis=0)
    return lambda data: (statistics(data) > limits).any(axis=1)


def delay_minutes(alarm: np.ndarray) -> float:
    """To the first of six alarms in a row."""
    steady = np.convolve(alarm, np.ones(6), "valid") == 6
    return 3.0 * (steady.argmax() + 1) if steady.any() else np.nan


def braatz() -> pd.DataFrame:
    folder = public("te_braatz")
    normal = [cnb.datasets.braatz(0, folder, training=training).data for training in (True, False)]
    monitor = cnb.FaultMonitor().fit(normal)
    methods = {
        "monitor": lambda data: monitor.score(data).alarm.to_numpy(),
        "PCA": pca_alarm(pd.concat(normal)),
    }
    table = pd.DataFrame(dtype=float)
    for fault in range(1, 22):
        run = cnb.datasets.braatz(fault, folder)
        for name, method in methods.items():
            alarm, faulty = method(run.data), run.faulty.to_numpy()
            table.loc[fault, f"{name} %"] = 100 * alarm[faulty].mean()
            table.loc[fault, f"{name} delay"] = delay_minutes(alarm[faulty])
            table.loc[fault, f"{name} false %"] = 100 * alarm[~faulty].mean()
    published = pd.read_csv(folder / "published_detection_rates.csv", index_col="fault")
    table = table.join(published[["russell_pca_q", "rato_dpcadr_t2prev", "sun_fdpca"]])
    table.loc["mean"] = table.mean()
    return table.round(1)


def pump(rigs: int = 150) -> pd.DataFrame:
    """Rigs that played no part in choosing the settings. Rows after the first 400 are pooled."""
    counts = {}
    for seed in range(1000, 1000 + rigs):
        fault = "unbalance" if seed % 3 == 0 else "valve"
        rig = cnb.datasets.pump_rig(fault, seed)
        train, test, faulty = rig.data.iloc[:400], rig.data.iloc[400:], rig.faulty.to_numpy()[400:]
        alarms = {
            "monitor": cnb.FaultMonitor().fit(train).score(test).alarm.to_numpy(),
            "PCA": pca_alarm(train)(test),
        }
        for name, alarm in alarms.items():
            for kind in (fault, "both"):
                found = np.array(
                    [(alarm & faulty).sum(), (alarm & ~faulty).sum(), faulty.sum(), (~faulty).sum()]
                )
                counts[name, kind] = counts.get((name, kind), 0) + found
    hits, false, faulty, normal = (row for _, row in pd.DataFrame(counts).sort_index(axis=1).iterrows())
    rates = {
        "F1": 2 * hits / (hits + false + faulty),
        "false alarms": false / normal,
        "detected": hits / faulty,
    }
    return pd.DataFrame(rates).round(3)


def factor_plant(
    rows: int, seed: int, memory: float = 0.9, tags: int = 8, heavy: bool = False
) -> pd.DataFrame:
    """Tags driven by three autocorrelated factors. The seed draws the run; the plant stays the same."""
    rng = np.random.default_rng(seed)

    def noise(columns: int, phi: float) -> np.ndarray:
        size = (rows + 1000, columns)
        shocks = rng.standard_t(3, size) if heavy else rng.normal(size=size)
        return lfilter([np.sqrt(1 - phi**2)], [1, -phi], shocks, axis=0)[1000:]

    values = 50 + noise(3, memory) @ np.random.default_rng(0).normal(size=(3, tags)) + 0.3 * noise(tags, 0.5)
    clock = pd.date_range("2024-01-01", periods=rows, freq="1min")
    return pd.DataFrame(values, clock, [f"t{number}" for number in range(tags)])


def _normal_pairs() -> Iterator[tuple[str, list[pd.DataFrame], pd.DataFrame]]:
    for name, options in {
        "0": {"memory": 0},
        "0.9": {},
        "0.99": {"memory": 0.99},
        "0.9, heavy tails": {"heavy": True},
    }.items():
        for rows in (500, 5000):
            for seed in range(500, 510):
                train, test = factor_plant(rows, seed, **options), factor_plant(5000, seed + 100, **options)
                yield f"autocorrelation {name}; {rows} rows", [train], test
    runs = [cnb.datasets.tennessee_eastman(0, run).data for run in range(3)]
    for left_out, test in enumerate(runs):
        yield "Tennessee Eastman; two runs", runs[:left_out] + runs[left_out + 1 :], test
    for test in runs[::2]:
        yield "Tennessee Eastman; the quiet run 1 alone", [runs[1]], test


def false_alarms() -> pd.DataFrame:
    """Percent of fresh normal rows with an alarm, at the default of 1%."""
    rates = [
        (case, 100 * cnb.FaultMonitor().fit(train).score(test).alarm.mean())
        for case, train, test in _normal_pairs()
    ]
    return pd.DataFrame(rates).groupby(0, sort=False)[1].agg(["mean", "max"]).round(2)


def network_limits() -> pd.DataFrame:
    """Percent of fresh normal windows, and of whole comparisons, that count as changed clearly."""
    rates = {}
    for memory in (0, 0.9, 0.99):
        pairs = [
            (factor_plant(4000, seed, memory), factor_plant(4000, seed + 100, memory))
            for seed in range(500, 540)
        ]
        rates[f"autocorrelation {memory}"] = {
            "windows": np.mean(
                [cnb.sliding_networks(test, 400, normal=normal).changed.mean() for normal, test in pairs]
            ),
            "comparisons": np.mean([cnb.compare_networks(normal, test).changed for normal, test in pairs]),
        }
    return (100 * pd.DataFrame(rates).T).round(1)


STUDIES = {each.__name__: each for each in (shipped, simulink, braatz, pump, false_alarms, network_limits)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("studies", nargs="*", help=", ".join(STUDIES))
    for study in parser.parse_args().studies or STUDIES:
        print(f"\n{study}\n{STUDIES[study]().to_string()}", flush=True)
