"""A fleet from Parquet to its ranking, locally and on a cluster, beside a loop over the single calls."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import causalnb as cnb
from benchmarks.timing import Measurement, main, timed
from causalnb.core.progress import Watcher, watched_by
from causalnb.core.tasks import core_count

MACHINES = {"small": 3, "usual": 10, "large": 100}
ONE_IN = 3
LOOP = "a loop over the single calls"


def fan(number: int) -> pd.DataFrame:
    """A month around the bearing fault, which one machine in three has."""
    return cnb.datasets.fan(30, seed=100 + number, start="2023-06-17", events=number % ONE_IN == 0).data


def loop(folder: Path) -> None:
    for path in folder.iterdir():
        history = cnb.read_historian(path)
        cnb.effect_timeline(history, cnb.discover(history)).changes()


def case(name: str, machines: Path, peer: Path | None = None, **options: object) -> Measurement:
    fleets = []
    measurement = timed(
        name,
        lambda: fleets.append(cnb.analyse_fleet(machines, **options)),
        LOOP if peer else "",
        partial(loop, peer) if peer else None,
    )
    faulty = {name for name in fleets[0] if int(name.split()[-1]) % ONE_IN == 0}
    changed = set(fleets[0].changed)
    measurement.remark = (
        f"{len(changed & faulty)} of {len(faulty)} faulty found, {len(changed - faulty)} false"
    )
    return measurement


def other_forms(count: int, folder: Path) -> Iterator[Measurement]:
    from distributed import Client, LocalCluster

    graph = cnb.datasets.fan(1, start="2023-07-03").graph
    yield case(f"{count} fans, graph given", folder / "each", graph=graph)
    rows = pd.concat({f"fan {n}": fan(n) for n in range(count)}, names=["machine"]).reset_index()
    rows.to_parquet(folder / "all.parquet", row_group_size=50_000)
    yield case(f"{count} fans in one file", folder / "all.parquet")
    tags = rows.columns[2:]
    rows[tags] = rows[tags].mask(np.random.default_rng(0).random(rows[tags].shape) < 0.1)
    rows.to_parquet(folder / "holed", partition_cols=["machine"])
    yield case(f"{count} fans, partitioned, 10% missing", folder / "holed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=core_count(), **options) as cluster, Client(cluster) as client:
        yield case(
            f"{count} fans on {core_count()} Dask workers", folder / "each", folder / "each", client=client
        )


def measure(sizes: tuple[str, ...]) -> Iterator[Measurement]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as name, watched_by(Watcher()):
            count, each = MACHINES[size], Path(name) / "each"
            each.mkdir()
            for number in range(count):
                fan(number).to_parquet(each / f"fan {number}.parquet")
            yield case(f"{count} fans of 43,200 rows", each, None if size == "large" else each)
            if size == "usual":
                yield from other_forms(count, Path(name))


if __name__ == "__main__":
    main(measure)
