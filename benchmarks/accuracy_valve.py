"""The valve curve against the truth of simulations. Run as `python -m benchmarks.accuracy_valve`."""

from importlib.util import find_spec

import numpy as np

import causalnb as cnb
from benchmarks.valve_cases import random_curve, rms_error, rows_on

FIRST_SEED = 1000
"""Above the seeds that the tests use."""


def recovery(rows: int, most_segments: int, seeds: int, given: bool = False, **options: object) -> None:
    """Curves of 1 to `most_segments` segments; noise of 0.45 points and 0.5% gross outliers."""
    found, errors = [], []
    for segments in range(1, most_segments + 1):
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            truth = random_curve(segments, seed)
            data = rows_on(truth, rows, seed * segments, clock=seed % 2 == 1 and rows > 10_000)
            fit = cnb.fit_valve_curve(data, "command", "flow", segments if given else (1, 20), **options)
            found.append(fit.segments == segments)
            errors.append(rms_error(fit.curve, truth))
    count = "given" if given else f"{sum(found)} of {len(found)}"
    solver = " ".join(map(str, options.values())) or "exact"
    print(
        f"| {solver} | {rows:,} | 1-{most_segments} | {count} | {np.median(errors):.4f} | {max(errors):.4f} |"
    )


def closed_loop(rows: int) -> None:
    unit = cnb.datasets.turbine(rows, seed=FIRST_SEED)
    tags = {name: name for name in ("command", "main_pressure", "stage_pressure", "temperature")}
    rated = {"rated": unit.rated, "rated_temperature": unit.rated_temperature}
    for code, mode in enumerate(("single", "sequential")):
        fit = cnb.fit_valve_curve(unit.history, **tags, **rated, mode_tag="mode", mode=code)
        before = unit.departure(mode, fit.curve.support)
        for kind, management in (("total demand", None), ("per valve", unit.management[mode])):
            cells = []
            for points in (6, 11, 20):
                try:
                    table = fit.correction(management, points)
                except cnb.DataError:
                    cells.append("refused")
                    continue
                after = cnb.datasets.turbine(10, management={mode: table}).departure(mode, fit.curve.support)
                cells.append(f"{after:.2f} ({before / after:.1f}x)")
            print(f"| {mode} | {kind} | {before:.2f} | {' | '.join(cells)} |")


if __name__ == "__main__":
    print("| Solver | Rows | Segments | True count found | Median RMS error | Worst |")
    print("|---|---|---|---|---|---|")
    recovery(1_000_000, 10, seeds=20)
    recovery(20_000, 10, seeds=10)
    recovery(50, 4, seeds=25)
    if find_spec("torch"):
        recovery(1_000_000, 10, seeds=2, given=True, solver="network")
        recovery(1_000_000, 10, seeds=1, given=True, solver="network", trunk="paper")
    print("\n| Mode | Table | Before | 6 points | 11 points | 20 points |\n|---|---|---|---|---|---|")
    closed_loop(3_150_000)
