"""Small simulated machines whose changes are known."""

import numpy as np
import pandas as pd

GRAPH = [("load", "flow"), ("flow", "heat")]
CHANGE = pd.Timestamp("2024-03-07")
GAINS = {"pump 1": 1.0, "pump 2": 0.0, "pump 3": 1.0, "pump 10": 1.7}
"""The gain of load → flow after the change. Before it, it is 1."""


def pump(seed, gain=1.0, days=12):
    clock = pd.date_range("2024-03-01", periods=days * 720, freq="2min", name="time")
    load, flow_noise, heat_noise, other = np.random.default_rng(seed).laplace(size=(4, len(clock)))
    flow = np.where(clock < CHANGE, 1.0, gain) * load + 0.7 * flow_noise
    columns = {"load": load, "flow": flow, "heat": 0.8 * flow + 0.7 * heat_noise, "other": other}
    return (pd.DataFrame(columns, index=clock) + 50).round(3)


def pumps():
    return {name: pump(seed, gain) for seed, (name, gain) in enumerate(GAINS.items())}


def stacked(tables, column="machine"):
    return pd.concat(tables, names=[column]).reset_index()


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.ranking, expected.ranking, rtol=1e-6, check_dtype=False)
    pd.testing.assert_frame_equal(found.changes(), expected.changes(), rtol=1e-6, check_dtype=False)
