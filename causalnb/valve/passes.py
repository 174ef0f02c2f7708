"""The passes over the rows. Their number is fixed, whatever the search does afterwards."""

import numpy as np

from causalnb.core.kernels import kernel

KEPT, MISSING, STOPPED, FROZEN, OTHER_MODE, OUT_OF_RANGE, UNSTEADY, OUTLIER = range(8)
REASONS = ["kept", "missing", "stopped", "frozen", "other mode", "out of range", "unsteady", "outlier"]
SINGLE, SEQUENTIAL = 1, 2


def frozen_view(values: np.ndarray) -> np.ndarray:
    """Contiguous and read-only, so that each kernel compiles once."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    return values


@kernel
def mark_rows(
    command: np.ndarray,
    flow: np.ndarray,
    reason: np.ndarray,
    open_from: float,
    no_flow: float,
    lowest: float,
    highest: float,
) -> tuple[float, float]:
    """Mark missing values, no flow through an open valve, and wild commands. Returns the others' range."""
    low, high = np.inf, -np.inf
    for row in range(len(command)):
        x, y = command[row], flow[row]
        if reason[row] != KEPT:
            continue
        if not abs(x + y) < np.inf:  # reordered sums would fold isfinite's (x + y) - (x + y) to zero
            reason[row] = MISSING
        elif (x >= open_from) & (y < no_flow):
            reason[row] = STOPPED
        elif (x < lowest) | (x > highest):
            reason[row] = OUTLIER
        elif (x < low) | (x > high):
            low, high = min(low, x), max(high, x)
    return low, high


@kernel
def block_ranges(command: np.ndarray, size: int, lows: np.ndarray, highs: np.ndarray) -> None:
    """The least and greatest command in each block of `size` rows; NaN if it has none."""
    for block in range(len(lows)):
        low, high = np.inf, -np.inf
        for x in command[block * size : (block + 1) * size]:
            low = x if x < low else low
            high = x if x > high else high
        lows[block], highs[block] = (low, high) if low <= high else (np.nan, np.nan)


@kernel
def last_directions(command: np.ndarray, dead_band: float, closing: np.ndarray) -> None:
    """Whether the command last moved down, by more than the dead band."""
    anchor, down = -np.inf, False
    for row in range(len(command)):
        x = command[row]
        down = (x + dead_band < anchor) | (down & (not x - dead_band > anchor))
        anchor = x - dead_band if x - dead_band > anchor else anchor
        anchor = x + dead_band if x + dead_band < anchor else anchor
        closing[row] = down


@kernel
def modes_from_positions(least: np.ndarray, most: np.ndarray, full: float, modes: np.ndarray) -> None:
    """Valves that move together are in single mode. All shut or all open, they stay in the last mode."""
    mode = 0
    for row in range(len(modes)):
        if most[row] - least[row] > 0.06 * full:
            mode = SEQUENTIAL
        elif least[row] < 0.9 * full and most[row] > 0.1 * full:
            mode = SINGLE
        modes[row] = mode


@kernel
def pick_by_cell(
    command: np.ndarray,
    reason: np.ndarray,
    low: float,
    width: float,
    steps: np.ndarray,
    counts: np.ndarray,
    picked: np.ndarray,
) -> int:
    """Count the kept rows in each cell of the command, and pick every `steps[cell]`-th of them."""
    found, last, per_cell = 0, len(steps) - 1, len(steps) / width
    due = steps // 2
    for row in range(len(command)):
        if reason[row] == KEPT:
            cell = np.uint64(min(int((command[row] - low) * per_cell), last))
            if counts[cell] == due[cell] and found < len(picked):
                picked[found] = row
                found += 1
                due[cell] += steps[cell]
            counts[cell] += 1
    return found


@kernel
def add_up(
    command: np.ndarray,
    flow: np.ndarray,
    reason: np.ndarray,
    closing: np.ndarray,
    frame: np.ndarray,
    fences: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Mark the rows beyond their bin's fences and add the others to `sums[direction, bin]`.

    `frame` is the origin and scale of the command, then of the flow. Returns the commands' range.
    """
    low, high, bins = np.inf, -np.inf, len(fences)
    x_origin, x_factor, y_origin, y_factor = frame[0], 1 / frame[1], frame[2], 1 / frame[3]
    for row in range(len(command)):
        if reason[row] != KEPT:
            continue
        x, y = (command[row] - x_origin) * x_factor, (flow[row] - y_origin) * y_factor
        place = np.uint64(max(0, min(int(x * bins), bins - 1)))
        if (abs(x - 0.5) > 0.5 + 1e-9) | (flow[row] < fences[place, 0]) | (flow[row] > fences[place, 1]):
            reason[row] = OUTLIER
            continue
        side = np.uint64(closing[row])
        sums[side, place, 0] += 1
        sums[side, place, 1] += x
        sums[side, place, 2] += y
        sums[side, place, 3] += x * x
        sums[side, place, 4] += x * y
        sums[side, place, 5] += y * y
        if (command[row] < low) | (command[row] > high):
            low, high = min(low, command[row]), max(high, command[row])
    return low, high
