"""The valve curve's speed, in units of one numpy.polyfit on the same rows and beside its peers."""

import contextlib
import io
import time
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import pandas as pd

import causalnb as cnb
from benchmarks.timing import Measurement, best_seconds, main, timed
from benchmarks.valve_cases import random_curve, rms_error, rows_on

ROWS = {"small": 30_000, "usual": 3_150_000, "large": 31_500_000}
TRUTH = random_curve(4, seed=77)
TAGS = {"command": "command", "flow": "flow"}


def in_polyfits(case: str, data: pd.DataFrame, polyfit: float, **options: object) -> Measurement:
    measurement = timed(f"{case}, {len(data):,} rows", lambda: cnb.fit_valve_curve(data, **options))
    measurement.peer, measurement.peer_seconds = "numpy.polyfit", polyfit
    measurement.remark = f"{measurement.seconds / polyfit:.2f} polyfits"
    return measurement


def fits(rows: int, every_case: bool) -> Iterator[Measurement]:
    data = rows_on(TRUTH, rows, seed=77, clock=True)
    command, flow = data.command.to_numpy(), data.flow.to_numpy()
    polyfit = best_seconds(lambda: np.polyfit(command, flow, 1))
    yield in_polyfits("Valve curve, 4 segments", data, polyfit, **TAGS, segments=4)
    yield in_polyfits("Valve curve, search", data, polyfit, **TAGS)
    if not every_case:
        return
    shuffled = data.sample(frac=1, random_state=0).reset_index(drop=True)
    yield in_polyfits("Valve curve, 20 segments, shuffled", shuffled, polyfit, **TAGS, segments=20)
    holes = data.mask(np.random.default_rng(0).random(data.shape) < 0.3)
    yield in_polyfits("Valve curve, 4 segments, 30% missing", holes, polyfit, **TAGS, segments=4)
    unit = cnb.datasets.turbine(rows, seed=77)
    pressures = {name: name for name in ("command", "main_pressure", "stage_pressure")}
    for way, mode in (
        ("a mode tag", {"mode_tag": "mode"}),
        ("positions", {"positions": list(unit.data)[-4:]}),
    ):
        options = {**pressures, **mode, "rated": unit.rated}
        yield in_polyfits(
            f"Turbine by pressures and {way}, 4 segments", unit.data, polyfit, **options, segments=4
        )
    yield in_polyfits("Turbine by pressures and positions, search", unit.data, polyfit, **options)

    def use_widget() -> None:
        widget = cnb.widgets.ValveFitter(data, **TAGS, pace=0)
        widget.run()
        widget.wait().close()

    yield timed(f"ValveFitter from opening to table, Python side, {rows:,} rows", use_widget)


def other_features() -> Iterator[Measurement]:
    data = rows_on(TRUTH, ROWS["small"], seed=77)
    others = pd.DataFrame(np.random.default_rng(0).normal(size=(len(data), 498)))
    wide = pd.concat([data, others], axis=1)
    yield timed("Valve curve, search, 500 tags", lambda: cnb.fit_valve_curve(wide, **TAGS))
    fit, tables = cnb.fit_valve_curve(data, **TAGS), cnb.datasets.turbine(10).management["sequential"]
    yield timed("Correction of total demand", fit.correction)
    yield timed("Correction of four valves, as xlsx", lambda: fit.correct(tables).to_bytes("xlsx"))
    yield timed("Refit with a moved knot", lambda: fit.with_knots([50, 70, 90]))
    if find_spec("torch"):
        yield timed(
            "Network solver, 4 segments, CPU",
            lambda: cnb.fit_valve_curve(data, "command", "flow", 4, "network"),
        )


def pwlf_curve(command: np.ndarray, flow: np.ndarray):
    import pwlf

    model = pwlf.PiecewiseLinFit(command, flow, seed=1)
    model.fit(TRUTH.segments)
    return model.predict


def piecewise_regression_curve(command: np.ndarray, flow: np.ndarray):
    import piecewise_regression

    np.random.seed(0)  # noqa: NPY002 - it draws its starts from numpy's global generator
    with contextlib.redirect_stdout(io.StringIO()):
        return piecewise_regression.Fit(command, flow, n_breakpoints=TRUTH.segments - 1).predict


def beside_peers(rows: int) -> Iterator[Measurement]:
    """Neither peer cleans its rows, so each is also given rows without outliers."""
    for outliers in (0.005, 0) if rows < 10_000 else (0.005,):
        data = rows_on(TRUTH, rows, seed=77, outliers=outliers)
        error = rms_error(cnb.fit_valve_curve(data, **TAGS, segments=4).curve, TRUTH)
        for peer, curve_of in (("pwlf", pwlf_curve), ("piecewise_regression", piecewise_regression_curve)):
            if not find_spec(peer):
                continue
            __import__(peer)
            case = f"Valve curve, 4 segments, {rows:,} rows, {outliers:.1%} outliers"
            measurement = timed(case, lambda data=data: cnb.fit_valve_curve(data, **TAGS, segments=4))
            started = time.perf_counter()
            theirs = curve_of(data.command.to_numpy(), data.flow.to_numpy())
            measurement.peer, measurement.peer_seconds = peer, time.perf_counter() - started
            measurement.remark = f"RMS error {error:.3f}, the peer's {rms_error(theirs, TRUTH):.3f}"
            yield measurement


def measure(sizes: tuple[str, ...]) -> Iterator[Measurement]:
    for size in sizes:
        yield from fits(ROWS[size], every_case=size != "large")
    if "small" in sizes:
        yield from other_features()
        yield from beside_peers(2000)
    if "usual" in sizes:
        yield from beside_peers(20_000)


if __name__ == "__main__":
    main(measure)
