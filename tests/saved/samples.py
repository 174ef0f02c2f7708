"""One small saved file of each result type, from simulated data whose truth is known.

`python -m tests.saved.samples` writes those that are missing. It replaces none: a sample stands for the
files that users already have, so a change that breaks one must learn to read it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import causalnb as cnb

FOLDER = Path(__file__).parent
EDGES = [("load", "flow"), ("flow", "温度")]
CHANGE_ROW = 1000
COMMANDS, FLOWS = [0, 40, 100], [0, 70, 100]


def pump(rows=600, seed=0, gain=2.0, bias=0.0):
    """Flow is twice the load; from CHANGE_ROW on, `gain` times. The last 60 rows are off by `bias`."""
    load, *noise = np.random.default_rng(seed).laplace(size=(3, rows))
    flow = np.where(np.arange(rows) < CHANGE_ROW, 2, gain) * load + noise[0]
    columns = {"load": load, "flow": flow + bias * (np.arange(rows) >= rows - 60), "温度": flow + noise[1]}
    clock = pd.date_range("2024-03-01", periods=rows, freq="1min", tz="Asia/Shanghai", name="time")
    return (pd.DataFrame(columns, clock) + 100).round(1)


def unlinked():
    return pump(300, seed=1).assign(load=pump(300, seed=2).load)


def history():
    rows = {
        "time": ["2024-03-01 08:00", "2024-03-01 08:01", "2024-03-01 08:02"],
        "电流": ["1.5", "Bad", "2.5"],
    }
    return cnb.read_historian(pd.DataFrame(rows), tz="Asia/Shanghai")


def timeline():
    found = cnb.effect_timeline(pump(2 * CHANGE_ROW, gain=0), EDGES, "4h", "1h", "slope")
    found.refute(windows=4)
    return found


def matched_effect():
    """The treatment adds 3, and comes more often at high load."""
    load, chance, noise = np.random.default_rng(0).normal(size=(3, 400))
    treated = load + 2 * chance > 0
    data = pd.DataFrame({"load": load, "treated": treated, "flow": 3 * treated + 2 * load + 0.3 * noise})
    return cnb.estimate_att(data, "treated", "flow", ["load"])


def valve_fit():
    command = np.linspace(0, 100, 201)
    flow = np.interp(command, COMMANDS, FLOWS) + np.random.default_rng(0).normal(0, 0.2, len(command))
    return cnb.fit_valve_curve(pd.DataFrame({"command": command, "flow": flow}), "command", "flow", (1, 4))


def monitor():
    return cnb.FaultMonitor().fit(pump())


def fleet():
    machines = {"steady": pump(2 * CHANGE_ROW), "worn": pump(2 * CHANGE_ROW, gain=0), "broken": pump(5)}
    return cnb.analyse_fleet(machines, EDGES, "4h", "1h")


def expert():
    return cnb.Expert(required=EDGES[:1])


MAKERS = {
    "History": history,
    "Discovery": lambda: cnb.discover(pump(), expert(), "direct", groups=10),
    "ModelComparison": lambda: cnb.compare_models(pump(), expert(), ["direct", "ica"], groups=10),
    "Timeline": timeline,
    "MatchedEffect": matched_effect,
    "ValveFit": valve_fit,
    "Correction": lambda: valve_fit().correct(),
    "FaultMonitor": monitor,
    "FaultScores": lambda: monitor().score(pump(300, seed=1, bias=12)),
    "SimilarityNetwork": lambda: cnb.similarity_network(pump(300)),
    "NetworkDiff": lambda: cnb.compare_networks(pump(), unlinked()),
    "SlidingNetworks": lambda: cnb.sliding_networks(unlinked(), 100, 50, normal=pump()),
    "Fleet": fleet,
}

if __name__ == "__main__":
    for kind, make in MAKERS.items():
        if not (path := FOLDER / f"{kind}.cnb").exists():
            print(f"Wrote {make().save(path).name}: {path.stat().st_size:,} bytes")
