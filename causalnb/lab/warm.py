"""Compiling the kernels ahead of time, by running each engine on a little simulated data."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import causalnb as cnb


def warm() -> None:
    """numba keeps what it compiles, so later sessions start at once."""
    for job in (_reading, _causal_network, _strength_over_time, _valve_curve, _fault_monitoring, _fonts):
        started = time.perf_counter()
        job()
        print(f"{job.__name__.replace('_', ' ').strip()}: {time.perf_counter() - started:.1f} s", flush=True)


def _reading() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cnb.datasets.fan(days=1).data.to_csv(export := Path(folder, "fan.csv"))
        cnb.read_historian(export, every="5min").health()


def _causal_network() -> None:
    history = cnb.datasets.fan(days=4).history
    for model in ("var", "direct", "ica"):
        cnb.discover(history, model=model, groups=2, group_size=2000)


def _strength_over_time() -> None:
    fan = cnb.datasets.fan(days=8)
    timeline = cnb.effect_timeline(fan.history, fan.graph, step="6h")
    timeline.changes()
    timeline.refute(windows=2)
    timeline.inspect("current", "damper", fan.data.index[-1])
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 3)), columns=["treated", "outcome", "load"]
    )
    cnb.estimate_att(table.assign(treated=table["treated"] > 0), "treated", "outcome", ["load"])


def _valve_curve() -> None:
    unit = cnb.datasets.turbine(rows=20_000, mode="sequential")
    fit = cnb.fit_valve_curve(
        unit.history,
        "command",
        segments=(1, 4),
        main_pressure="main_pressure",
        stage_pressure="stage_pressure",
        rated=unit.rated,
        positions=list(unit.management["sequential"]),
    )
    fit.correct(unit.management["sequential"])


def _fault_monitoring() -> None:
    normal, faulty = (cnb.datasets.tennessee_eastman(fault).data.iloc[2500:3500] for fault in (0, 4))
    cnb.FaultMonitor().fit(normal).score(faulty).suspects()
    cnb.compare_networks(normal, faulty)


def _fonts() -> None:
    import matplotlib.font_manager  # noqa: F401 (its first import lists the fonts)
