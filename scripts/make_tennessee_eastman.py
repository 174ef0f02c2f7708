"""Simulate the Tennessee Eastman runs that ship in causalnb/datasets/te_runs.

    pip install tep-studio==0.2.0      # in an environment of its own
    python scripts/make_tennessee_eastman.py

The process is Downs and Vogel's (1993) as revised by Bathelt, Ricker and Jelali (2015), under Ricker's
decentralised controller, at the base-case operating point.
"""

from pathlib import Path

import numpy as np
from tep_studio import RickerMultiLoopController, TennesseeEastmanProcess

FOLDER = Path(__file__).parent.parent / "causalnb" / "datasets" / "te_runs"
RUNS = [(0, 0), (0, 1), (4, 0), (9, 0), (10, 0), (11, 0), (0, 2)]  # (fault, run); fault 0 is normal running

CONTROL_HOURS = 0.0005
STEPS_PER_ROW = 20  # a row every 0.01 h
START_UP_ROWS = 3000  # the start-up transient would correlate every slow tag, so it is run off first
ROWS, FAULT_ROW = 7200, 3000
LEVELS_PER_STEP = 32


def simulate(fault: int, seed: int) -> np.ndarray:
    """XMEAS 1-41 and XMV 1-11, one row per sample."""
    plant, controller = TennesseeEastmanProcess(), RickerMultiLoopController()
    measured, _ = plant.reset(seed=seed)
    controller.reset(measured)
    disturbances, rows = np.zeros(28), []
    for row in range(-START_UP_ROWS, ROWS):
        if fault and row == FAULT_ROW:
            disturbances[fault - 1] = 1
        for _ in range(STEPS_PER_ROW):
            valves, _ = controller.compute_action(measured, time=plant.time)
            step = plant.advance(valves, control_interval=CONTROL_HOURS, disturbances=disturbances)
            measured = step.measurements
        if step.shutdown_status["terminated"]:
            raise RuntimeError(f"The plant tripped: {step.shutdown_status['message']}")
        rows.append(np.r_[measured, valves[:11]])
    return np.array(rows[START_UP_ROWS:])


def save(values: np.ndarray, path: Path) -> None:
    """Round each tag far below its change from row to row, and keep those changes, which compress well."""
    usual_step = np.diff(values[:FAULT_ROW], axis=0).std(axis=0)
    resolution = np.where(usual_step > 0, usual_step / LEVELS_PER_STEP, 1.0)
    levels = np.round((values - values[0]) / resolution).astype(np.int32)
    changes = np.diff(levels, axis=0, prepend=0).T
    assert np.abs(changes).max() < 2**15
    np.savez_compressed(path, first=values[0], resolution=resolution, changes=changes.astype(np.int16, "C"))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for fault, run in RUNS:
        save(simulate(fault, seed=1_000_003 + 1000 * fault + 17 * run), FOLDER / f"fault{fault}_run{run}.npz")
        print(f"fault {fault}, run {run}", flush=True)
