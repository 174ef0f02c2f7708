"""A small simulated plant that is not the one behind the benchmarks."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

ONSET, END = 600, 1000


def wander(rng, rows, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows + 500))[500:]


def loop(rows=1500, seed=0, memory=0.9, gain=1.0):
    """A load drives a flow, a pressure and a current; a heater drives two temperatures."""
    rng = np.random.default_rng(seed)
    load, heat = wander(rng, rows, memory), wander(rng, rows, memory)
    tags = {
        "flow": 100 + 10 * load + 2 * rng.normal(size=rows),
        "pressure": 5 - 0.4 * gain * load + 0.08 * rng.normal(size=rows),
        "current": 40 + 3 * load + 0.6 * rng.normal(size=rows),
        "inlet": 60 + heat + 0.2 * rng.normal(size=rows),
        "outlet": 75 + heat + 0.5 * load + 0.2 * rng.normal(size=rows),
        "voltage": 400 + rng.normal(size=rows),
    }
    return pd.DataFrame(tags, pd.date_range("2025-03-01", periods=rows, freq="1min"))


def during_fault(rows=1500):
    return (np.arange(rows) >= ONSET) & (np.arange(rows) < END)
