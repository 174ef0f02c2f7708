"""Discovery beside lingam and tigramite."""

import lingam
import numpy as np

import causalnb as cnb
from benchmarks import plants
from benchmarks.pcmci import pcmci_plus
from benchmarks.timing import best_seconds, main, timed

PEERS = {"direct": lingam.DirectLiNGAM, "ica": lingam.ICALiNGAM}
EXPERT = cnb.Expert(required=[("current", "damper")], forbidden=[("vib_x", "current")])


def per_group(data, model, rows, groups):
    """A whole call, sampling, checks and pruning included, divided by its groups."""
    sample = data.sample(rows, random_state=0).to_numpy()
    measured = timed(
        f"discover {model}, {rows:,} x {data.shape[1]}, per group of {groups}",
        lambda: cnb.discover(data, model=model, groups=groups, group_size=rows),
        f"lingam.{PEERS[model].__name__}",
        lambda: PEERS[model]().fit(sample),
    )
    measured.seconds /= groups
    return measured


def default(case, data, **options):
    size = f"{len(data):,} x {data.shape[1]}"
    remark = f"the data take {data.memory_usage().sum() / 1e6:.0f} MB"
    return timed(f"discover, {case}, {size}", lambda: cnb.discover(data, **options).graph(), remark=remark)


def beside_pcmci(data):
    measured = timed(f"discover var, {len(data):,} x {data.shape[1]}", lambda: cnb.discover(data).graph())
    measured.peer, measured.peer_seconds = "PCMCI+ (lags 0-3)", best_seconds(lambda: pcmci_plus(data))
    return measured


def measure(sizes):
    fan = cnb.datasets.fan(seed=9).data
    if "small" in sizes:
        for model in PEERS:
            yield per_group(plants.independent_rows(9, 2000, 7)[0], model, 1000, 100)
        yield beside_pcmci(plants.closed_loop_unit(9)[0])
    if "usual" in sizes:
        for model in PEERS:
            yield per_group(fan, model, 100_000, 200)
        yield default("the paper's 1000 groups", fan, model="direct", groups=1000, group_size=100_000)
        yield beside_pcmci(fan.iloc[40_000:140_000])
        yield default("a fan's year", fan)
        yield default("5% missing", fan.mask(np.random.default_rng(0).random(fan.shape) < 0.05))
        found = cnb.discover(fan)
        yield timed("rescore and graph", lambda: found.rescore(EXPERT).graph())
        yield timed("compare_models, a fan's year", lambda: cnb.compare_models(fan, EXPERT))
        yield per_group(plants.independent_rows(9, 10_000, 30)[0], "direct", 5000, 30)
        yield default("wide", plants.random_plant(9, 50_000, tags=100)[0])
        yield default("wide independent rows", plants.independent_rows(9, 50_000, 100)[0])
    if "large" in sizes:
        long = cnb.datasets.fan(every="3s", seed=9).data
        yield default("a year at 3 s", long)
        yield default("random rows of that year", long, model="direct")
        del long
        yield default("two groups of the widest", plants.random_plant(9, 10_000, tags=500)[0], groups=2)


if __name__ == "__main__":
    main(measure)
