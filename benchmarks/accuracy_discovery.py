"""How right discovery is, beside lingam and PCMCI+: the figures in docs/methods/discovery.md."""

import lingam
import numpy as np

import causalnb as cnb
from benchmarks import plants
from benchmarks.pcmci import pcmci_plus

YEAR, CLEAN_ROWS = 525_600, 5000
SEEDS = (301, 302, 303)  # none of them was used to choose a setting


def fan(seed, every):
    simulated = cnb.datasets.fan(every=every, seed=seed)
    return simulated.data, set(simulated.graph.edges)


PLANTS = {  # each with the longest true lag, which PCMCI+ is told
    "Fan, every minute": (lambda seed: fan(seed, "1min"), 3),
    "Fan, every 5 minutes": (lambda seed: fan(seed, "5min"), 3),
    "Fast thermal lags (5 rows), noisy sensors": (lambda seed: plants.heated_machine(seed, YEAR, 5), 3),
    "Slow thermal lags (60 rows), noisy sensors": (lambda seed: plants.heated_machine(seed, YEAR, 60), 3),
    "Lags and noises drawn at random": (lambda seed: plants.loaded_machine(seed, YEAR), 3),
    "PI control loop with a dead time": (lambda seed: plants.control_loop(seed, YEAR), 10),
    "20 tags": (lambda seed: plants.random_plant(seed, YEAR), 12),
}


def summary(scores):
    return f"{np.mean(scores):.2f} ({min(scores):.2f})"


def same_as_lingam(problems=200):
    same = 0
    for seed in range(1000, 1000 + problems):
        random = np.random.default_rng(seed)
        kind = random.choice(["laplace", "uniform", "skewed"])
        data, _ = plants.independent_rows(seed, random.integers(300, 5000), random.integers(2, 11), kind)
        matrix = lingam.DirectLiNGAM().fit(data).adjacency_matrix_
        ours = cnb.discover(data, model="direct", groups=1, group_size=len(data), min_effect=0).graph()
        same += set(ours.edges) == {(data.columns[a], data.columns[b]) for b, a in np.argwhere(matrix)}
    print(f"direct gives lingam's graph on {same} of {problems} random problems\n")


def raw_years():
    print("| Simulated year | Default | The paper's random rows | PCMCI+ |\n|---|---|---|---|")
    for name, (simulate, longest_lag) in PLANTS.items():
        scores = []
        for seed in SEEDS:
            data, truth = simulate(seed)
            stretches = cnb.usable_rows(data).stretches()
            start = max(stretches, key=lambda run: run[1] - run[0])[1] - CLEAN_ROWS
            graphs = [
                cnb.discover(data).graph().edges,
                cnb.discover(data, model="direct", groups=20, min_effect=0).graph().edges,
                pcmci_plus(data.iloc[start : start + CLEAN_ROWS], longest_lag)[0],
            ]
            scores.append([plants.f1(edges, truth) for edges in graphs])
        print(f"| {name} | {' | '.join(map(summary, np.transpose(scores)))} |", flush=True)


def short_closed_loops(label, simulate):
    scores = []
    for seed in range(201, 209):
        data, truth = simulate(seed)
        links = cnb.discover(data).pairs().query("status != 'dropped'")
        graphs = [list(zip(links["cause"], links["effect"], strict=True))]
        graphs += [pcmci_plus(data, 3, alpha)[1] for alpha in (0.01, 0.001)]
        scores.append([plants.f1(links, truth, directed=False) for links in graphs])
    print(
        f"Short closed loops, {label}; ours, PCMCI+ at 0.01, at 0.001:", *map(summary, np.transpose(scores))
    )


if __name__ == "__main__":
    same_as_lingam()
    short_closed_loops("exact sensors", plants.closed_loop_unit)
    short_closed_loops("noisy sensors and hidden upsets", plants.noisy_closed_loop_unit)
    raw_years()
