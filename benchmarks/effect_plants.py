"""Small simulated plants whose slopes are known. Each gives (data, edges, {edge: true slope})."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def clocked(every="1min", start="2024-03-01", **tags):
    rows = len(next(iter(tags.values())))
    return pd.DataFrame(tags, index=pd.date_range(start, periods=rows, freq=every))


def remembered(shocks, memory):
    return lfilter([1], [1, -memory], shocks)


def delayed(values, rows):
    return np.r_[np.full(rows, values[0]), values[:-rows]]


def random_walk(rng, rows):
    x = rng.normal(size=rows).cumsum()
    y = 2 * x + rng.normal(size=rows).cumsum()
    return clocked(x=x + 5000, y=y), [("x", "y")], {("x", "y"): 2}


def white_noise(rng, rows):
    x = rng.uniform(-1, 1, rows)
    return clocked(x=x, y=-0.7 * x + 0.3 * rng.normal(size=rows)), [("x", "y")], {("x", "y"): -0.7}


def common_cause(rng, rows, memory=0.95):
    """Plain regression of y on x gives 2.1, over four times the truth."""
    z, own, noise, other = (remembered(rng.normal(size=rows), memory) for _ in range(4))
    x = z + 0.5 * own
    data = clocked(z=z, x=x, y=0.5 * x + 2 * z + 0.3 * noise, null=z + 0.3 * other)
    edges = [("z", "x"), ("z", "y"), ("x", "y"), ("z", "null"), ("x", "null")]
    return data, edges, {("x", "y"): 0.5, ("z", "y"): 2, ("x", "null"): 0}


def white_common_cause(rng, rows):
    return common_cause(rng, rows, memory=0)


def mediator(rng, rows):
    x = remembered(rng.laplace(size=rows), 0.9)
    m = 1.5 * x + rng.laplace(size=rows)
    y = 0.8 * m + 0.4 * x + remembered(0.3 * rng.normal(size=rows), 0.8)
    return clocked(x=x, m=m, y=y), [("x", "m"), ("m", "y"), ("x", "y")], {("x", "y"): 0.4, ("m", "y"): 0.8}


def thermal_lag(rng, rows):
    x = remembered(rng.normal(size=rows), 0.98)
    ambient = 5 * np.sin(np.arange(rows) * 2 * np.pi / 1440)
    y = remembered(0.3 * delayed(x, 4) + 0.1 * rng.normal(size=rows), 0.9) + ambient
    return clocked(x=x + ambient, y=y + 0.05 * rng.normal(size=rows)), [("x", "y", 4)], {("x", "y"): 0.3}


def control_loop(rng, rows):
    """u[t] = 0.6 u[t-1] - 0.5 y[t-1] + a[t] and y[t] = 0.7 y[t-1] + 0.8 u[t] + b[t]."""
    a, b = rng.normal(size=rows), 0.7 * rng.normal(size=rows)
    y = lfilter([1], [1, -0.9, 0.42], 0.8 * a + lfilter([1, -0.6], [1], b))
    u = remembered(-0.5 * np.r_[0, y[:-1]] + a, 0.6)
    return clocked(u=u, y=y), [("u", "y"), ("y", "u", 1)], {("u", "y"): 0.8, ("y", "u"): -0.5}


def heavy_tails(rng, rows):
    x = remembered(rng.standard_t(3, rows), 0.9)
    return clocked(x=x, y=1.2 * x + remembered(rng.standard_t(3, rows), 0.5)), [("x", "y")], {("x", "y"): 1.2}


def rounded(rng, rows):
    x = np.round(remembered(0.1 * rng.normal(size=rows), 0.99) + 50, 1)
    y = np.round(3 * x + 0.2 * rng.normal(size=rows), 1)
    return clocked(x=x.astype(np.float32), y=y), [("x", "y")], {("x", "y"): 3}


def smooth(rng, rows):
    x = remembered(remembered(rng.normal(size=rows), 0.95), 0.99)
    return (
        clocked(x=x, y=0.5 * x + remembered(0.3 * rng.normal(size=rows), 0.9)),
        [("x", "y")],
        {("x", "y"): 0.5},
    )


def setpoint(rng, rows):
    x = (rng.normal(size=rows) * (rng.random(rows) < 0.05)).cumsum()
    return clocked(x=x, y=1.5 * x + 0.2 * rng.normal(size=rows)), [("x", "y")], {("x", "y"): 1.5}


def one_busy_hour(rng, rows):
    x = (rng.normal(size=rows) * (np.arange(rows) % 1440 // 60 == 8)).cumsum()
    return clocked(x=x + 900, y=-x + 0.3 * rng.normal(size=rows)), [("x", "y")], {("x", "y"): -1}


PLANTS = [
    random_walk,
    white_noise,
    common_cause,
    white_common_cause,
    mediator,
    thermal_lag,
    control_loop,
    heavy_tails,
    rounded,
    smooth,
    setpoint,
    one_busy_hour,
]


def coupled(gain, seed=0, noise=1.0, every="1min"):
    """A machine in which y follows x with a gain per row. z follows x and never changes."""
    rng = np.random.default_rng(seed)
    x = remembered(rng.normal(size=len(gain)), 0.95)
    y = gain * x + noise * remembered(rng.normal(size=len(gain)), 0.8)
    return clocked(every, x=x + 60, y=y + 40, z=0.5 * x + 30 + 0.5 * rng.normal(size=len(gain)))
