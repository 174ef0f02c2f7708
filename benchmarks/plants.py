"""Simulated plants other than the tutorial's, for discovery. Each returns (data, true edges)."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.signal import lfilter

DAY = 1440


def noise(random, rows, kind="laplace"):
    draws = {
        "laplace": lambda: random.laplace(size=rows),
        "uniform": lambda: random.uniform(-1, 1, rows),
        "skewed": lambda: random.exponential(size=rows) - 1,
        "gaussian": lambda: random.normal(size=rows),
    }[kind]()
    return draws / draws.std()


def wander(random, rows, memory, kind="laplace"):
    kept = np.exp(-1 / memory)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise(random, rows, kind))


def lagged(signal, memory, dead_time=1):
    kept = np.exp(-1 / memory)
    return lfilter(np.r_[np.zeros(dead_time), 1 - kept], [1, -kept], signal - signal[0]) + signal[0]


def daily(rows, phase=0.0):
    return np.sin(2 * np.pi * np.arange(rows) / DAY + phase)


def weather(random, rows):
    season = -8 * np.cos(2 * np.pi * np.arange(rows) / (365 * DAY))
    return 15 + season + 4 * daily(rows, -1) + 2 * wander(random, rows, 3000, "gaussian")


def running_rows(random, rows):
    """A few stops, of two hours to four days in a year. The first tenth of the rows has none."""
    running = np.ones(rows, bool)
    for start in random.integers(rows // 10, rows, 5):
        running[start : start + int(rows * random.uniform(0.0003, 0.011))] = False
    return running


def as_export(columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame(columns, index=pd.date_range("2024-01-01", periods=rows, freq="min"))


def heated_machine(seed, rows, memory=30, sensor_noise=0.05):
    """A damper sets the load; bearings follow it slowly and the weather too. The noise is in the sensors."""
    random = np.random.default_rng(seed)
    running, ambient = running_rows(random, rows), weather(random, rows)

    def sensor(true, spread, decimals):
        return (true + spread * noise(random, rows)).round(decimals)

    damper = running * (55 + 10 * daily(rows) + 7 * wander(random, rows, 60))
    current = running * (40 + 0.9 * damper + 0.8 * noise(random, rows, "uniform"))
    front = lagged(ambient + 0.4 * current, memory) + 0.3 * wander(random, rows, memory)
    mid = lagged(0.3 * ambient + 0.7 * front, memory / 2) + 0.25 * wander(random, rows, memory / 2)
    rear = lagged(ambient + 0.25 * current, 1.5 * memory) + 0.3 * wander(random, rows, 1.5 * memory)
    vib_x = running * (1 + 0.02 * current + 0.05 * noise(random, rows))
    vib_y = running * (0.5 + 0.5 * vib_x + 0.04 * noise(random, rows, "skewed"))
    columns = {"damper": damper.round(1), "current": current.round(1)}
    columns |= {
        name: sensor(true, sensor_noise, 1)
        for name, true in {"front": front, "mid": mid, "rear": rear}.items()
    }
    columns |= {"vib_x": vib_x.round(2), "vib_y": vib_y.round(2)}
    chain = ["damper", "current", "front", "mid"]
    return as_export(columns), {
        *pairwise(chain),
        ("current", "rear"),
        ("current", "vib_x"),
        ("vib_x", "vib_y"),
    }


def control_loop(seed, rows, controller_lag=1):
    """A PI controller holds a flow against a wandering supply pressure; a level and a temperature follow."""
    random = np.random.default_rng(seed)
    setpoint = 4 * np.repeat(random.normal(size=rows // 240 + 1), 240)[:rows]
    supply = wander(random, rows, 40)
    jolts, stiction = 0.25 * noise(random, rows), 0.15 * noise(random, rows, "uniform")
    # flow = 0.8 flow[-1] + 0.3 valve[-2] + upset; valve = (0.5 - 0.4 z) / (1 - z) of the error, plus stiction
    upset = lfilter([0, 0.8], [1], supply) + jolts
    plant, plant_poles = np.array([0, 0, 0.3]), np.array([1, -0.8])
    control, control_poles = np.r_[np.zeros(controller_lag), 0.5, -0.4], np.array([1, -1.0])
    times = np.polynomial.polynomial.polymul
    poles = np.polynomial.polynomial.polyadd(times(plant_poles, control_poles), times(plant, control))
    flow = lfilter(times(plant, control), poles, setpoint) + lfilter(control_poles, poles, upset)
    flow += lfilter(plant, poles, stiction)
    valve = lfilter(control, control_poles, setpoint - flow) + np.cumsum(stiction)
    running = running_rows(random, rows)
    columns = {"setpoint": 60 + setpoint, "supply": 6 + 0.3 * supply}
    columns |= {"valve": running * (45 + valve), "flow": running * (60 + flow)}
    columns["level"] = lagged(0.7 * columns["flow"], 20) + 0.4 * wander(random, rows, 20)
    columns["outlet"] = lagged(weather(random, rows) + 0.5 * columns["flow"], 8, 10) + 0.3 * wander(
        random, rows, 8
    )
    edges = {("setpoint", "valve"), ("flow", "valve"), ("valve", "flow"), ("supply", "flow")}
    return as_export(columns).round(2), edges | {("flow", "level"), ("flow", "outlet")}


def random_plant(seed, rows, tags=20, slowest=40, sensor_noise=0.02, kinds=("laplace", "uniform", "skewed")):
    """A random network of same-row links, dead times and first-order lags, with weather."""
    random = np.random.default_rng(seed)
    ambient, signals, edges = (weather(random, rows) - 15) / 8, [], set()
    for effect in range(tags):
        kind, count = random.choice(kinds), min(effect, random.choice([0, 1, 1, 1, 2, 2]))
        memory = np.exp(random.uniform(0, np.log(slowest))) if random.random() < 0.5 else 0.3
        signal = wander(random, rows, memory if count else random.uniform(2, 50), kind)
        if count:
            signal *= random.uniform(0.2, 0.6) / max(1, memory / 5) ** 0.5
            signal += (memory > 5) * 0.5 * lagged(ambient, memory)
        else:
            signal += 0.7 * daily(rows, random.uniform(0, 1))
        for cause in random.choice(effect, count, replace=False) if count else []:
            dead_time = random.choice([1, 1, 2, 5, 12] if memory > 1 else [0, 0, 0, 1, 3, 8])
            signal += (
                random.choice([-1, 1]) * random.uniform(0.5, 1) * lagged(signals[cause], memory, dead_time)
            )
            edges.add((f"tag{cause}", f"tag{effect}"))
        signals.append(signal / signal.std())
    running, columns = running_rows(random, rows), {}
    for tag in random.permutation(tags):
        measured = 10 + signals[tag] + sensor_noise * noise(random, rows, "gaussian")
        columns[f"tag{tag}"] = (measured * (running | (tag % 3 == 2))).round(2) * 10.0 ** random.integers(3)
    return as_export(columns), edges


def closed_loop_unit(seed, rows=1500, loops=8, kind="gaussian"):
    """About 30 tags in interacting loops: each a valve, what it controls, and one or two tags downstream."""
    random = np.random.default_rng(seed)
    names = [f"{role}{loop}" for loop in range(loops) for role in ("pv", "mv", "a", "b")][:30]
    at, weights = names.index, np.zeros((4, len(names), len(names)))  # [lag, effect, cause]
    for effect, name in enumerate(names):
        role, loop = name[:-1], int(name[-1])
        weights[1, effect, effect] = random.uniform(0.3, 0.85)
        if role == "mv":
            weights[random.integers(2), effect, at(f"pv{loop}")] = -random.uniform(0.3, 0.6)
        if role == "pv":
            weights[1, effect, at(f"mv{loop}")] = random.uniform(0.15, 0.35)
        if role in ("a", "b"):
            weights[random.integers(3), effect, effect - random.integers(1, 3)] = random.uniform(0.15, 0.7)
        if loop and role != "mv" and random.random() < 0.6:
            weights[random.integers(4), effect, random.integers(4 * loop)] = random.uniform(-0.4, 0.4)
    within_row = np.linalg.inv(np.eye(len(names)) - weights[0])
    values = np.array([noise(random, rows + 200, kind) for _ in names]).T
    for row in range(3, len(values)):
        values[row] = within_row @ (values[row] + sum(weights[lag] @ values[row - lag] for lag in (1, 2, 3)))
    edges = {
        (names[cause], names[effect]) for effect, cause in np.argwhere(weights.any(axis=0)) if cause != effect
    }
    return as_export(dict(zip(names, values[200:].T, strict=True))), edges


def noisy_closed_loop_unit(seed):
    """The same, sampled half as often, with noisy sensors and three slow upsets that are not measured."""
    random = np.random.default_rng(seed)
    data, edges = closed_loop_unit(seed, rows=3000)
    data = data.iloc[::2]
    upsets = np.array([wander(random, len(data), 30, "gaussian") for _ in range(3)])
    reach = random.normal(size=(data.shape[1], 3)) * (random.random((data.shape[1], 3)) < 0.25)
    return data + data.std().to_numpy() * (0.4 * random.normal(size=data.shape) + (reach @ upsets).T), edges


def independent_rows(seed, rows, tags, kind="laplace"):
    """LiNGAM's own model: a random acyclic graph, no clock. Columns are shuffled."""
    random = np.random.default_rng(seed)
    weights = random.uniform(0.4, 1.2, (tags, tags)) * random.choice([-1, 1], (tags, tags))
    weights = np.tril(weights * (random.random((tags, tags)) < min(0.5, 2.5 / tags)), -1)
    values = np.array([noise(random, rows, kind) for _ in range(tags)])
    for effect in range(tags):
        values[effect] += weights[effect] @ values
    data = pd.DataFrame({f"x{tag}": values[tag] for tag in random.permutation(tags)})
    return data, {(f"x{cause}", f"x{effect}") for effect, cause in np.argwhere(weights)}


def f1(found, truth, directed=True):
    found, truth = ({edge if directed else frozenset(edge) for edge in edges} for edges in (found, truth))
    return 2 * len(found & truth) / max(1, len(found) + len(truth))


def loaded_machine(seed, rows):
    """Lags and noises are drawn at random. The vibration follows both load and temperature."""
    random = np.random.default_rng(seed)
    running, ambient = running_rows(random, rows), weather(random, rows)
    memory, upsets = np.exp(random.uniform(np.log(5), np.log(90))), random.uniform(0.3, 1.0)
    sensor_noise = random.choice([0, 0.02, 0.05, 0.1])

    def heated(target, times):
        return lagged(target, times * memory) + upsets * wander(random, rows, times * memory)

    load = 60 + 10 * daily(rows) + 8 * wander(random, rows, random.uniform(20, 200))
    current = running * (load + random.uniform(0, 1) * noise(random, rows))
    front, rear = heated(ambient + 0.3 * current, 1), heated(ambient + 0.2 * current, 1.5)
    mid = heated(0.4 * ambient + 0.6 * front, 0.5)
    vib_x = running * (0.03 * current + 0.05 * front + 0.04 * noise(random, rows))
    columns = {"current": current, "damper": running * (0.8 * current + 0.7 * noise(random, rows))}
    for name, true in {"front": front, "mid": mid, "rear": rear}.items():
        columns[name] = (true + sensor_noise * noise(random, rows)).round(1)
    columns |= {"vib_x": vib_x, "vib_y": running * (0.6 * vib_x + 0.04 * noise(random, rows))}
    edges = {("current", effect) for effect in ("damper", "front", "rear", "vib_x")}
    return as_export(columns).round(2), edges | {("front", "mid"), ("front", "vib_x"), ("vib_x", "vib_y")}
