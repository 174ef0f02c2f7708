"""Data from which no curve should be made get a plain message instead."""

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted
from causalnb.valve.sketch import Sketch, running_median

FEWEST_ROWS = 12
STUCK_SHARE = 0.02


def check_rows(rows: int, which: str, fewest: int = FEWEST_ROWS) -> None:
    if rows < fewest:
        raise DataError(
            f"Too few rows for a curve: {counted(rows, 'row')} {which}, and at least {fewest} are needed. "
            "Take a longer period."
        )


def check_command_moves(command: np.ndarray, label: str) -> None:
    middle = np.median(command)
    away = np.count_nonzero(np.abs(command - middle) > STUCK_SHARE * abs(middle))
    if away < max(3, 0.002 * len(command)):
        raise DataError(
            f"The command {label!r} is stuck at {middle:.4g}: it barely moves, so there is no curve to fit. "
            "Check the valve and its controller, or take a period in which it moved."
        )


def check_flow_follows(command: np.ndarray, flow: np.ndarray, labels: tuple[str, str]) -> None:
    """Judged on rows taken evenly in time, by rank, so that a few transients cannot pass for a curve."""
    step = max(1, len(command) // 4000)
    ranks = pd.DataFrame({"command": command[::step], "flow": flow[::step]}).rank()
    agreement, chance = ranks.corr().to_numpy()[0, 1], 1 / np.sqrt(len(ranks))
    if agreement < -max(3 * chance, 0.1):
        raise DataError(
            f"The flow {labels[1]!r} falls as the command {labels[0]!r} rises (rank correlation "
            f"{agreement:.2f}), so no increasing curve fits. The valve may be reverse-acting, or a "
            "controller may be opening it because the supply fell short. Check the tags, or take a period "
            "with a steady supply."
        )
    if not agreement > 2 * chance:
        raise _no_response(labels)


def check_shape(sketch: Sketch, labels: tuple[str, str]) -> None:
    flows = running_median(sketch.flows, 3)
    lower, upper = np.array_split(flows, [len(flows) // 2])
    if len(flows) < 2 or max(upper.mean() - lower.mean(), (flows[-1] - flows[0]) / 3) <= sketch.noise:
        raise _no_response(labels)
    drop = np.maximum.accumulate(flows) - flows
    fallen = drop > max(4 * sketch.noise, 0.1 * sketch.rise)
    if sketch.shares[fallen].sum() > 0.03:
        bottom = int(drop.argmax())
        start, end = sketch.commands[[int(flows[:bottom].argmax()), bottom]]
        raise DataError(
            f"The flow {labels[1]!r} falls by {drop.max():.3g} as the command rises from {start:.4g} to "
            f"{end:.4g}, so no increasing curve fits. Look for a stop or another mode there, "
            "or fit the rising part with command_range=(low, high)."
        )


def _no_response(labels: tuple[str, str]) -> DataError:
    return DataError(
        f"The flow {labels[1]!r} does not rise with the command {labels[0]!r}, so there is no curve to fit. "
        "The valve or the flow meter may be stuck, or these may not be the right tags."
    )


def check_one_branch(sketch: Sketch, closing: np.ndarray) -> None:
    """Refuse flows that lie on two separate curves, unless opening and closing explain them."""
    if len(sketch.group) < 800:
        sketch = Sketch(sketch.sample, fewest=24)
    group, starts, sizes = sketch.group, sketch.starts, sketch.sizes
    residuals = sketch.residuals[sketch.ranked]
    # Each group is cut at the widest step between its ranked residuals, clear of the outliers at both ends.
    rank = (np.arange(len(group)) - starts[group] + 0.5) / sizes[group]
    steps = np.where((rank > 0.1) & (rank < 0.9), np.diff(residuals, prepend=residuals[0]), -1)
    cuts = sketch.order(steps)[starts + sizes - 1]
    large = (sizes >= 12) & (cuts > starts)
    starts, cuts, ends = starts[large], cuts[large], (starts + sizes)[large]

    def at(begin: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
        return residuals[np.rint(begin + share * (end - 1 - begin)).astype(int)]

    apart = at(cuts, ends, 0.5) - at(starts, cuts, 0.5)
    width = np.maximum(*(at(*side, 0.8) - at(*side, 0.2) for side in ((starts, cuts), (cuts, ends))))
    down = np.r_[0, np.cumsum(closing[sketch.sample.rows[sketch.ranked]])]
    by_direction = (down[ends] - down[cuts]) / (ends - cuts) - (down[cuts] - down[starts]) / (cuts - starts)
    # Small groups fall into two lumps by chance, so they have to show more.
    split = apart > (2.2 + 30 / sizes[large]) * width
    split &= (steps[cuts] > 0.25 * apart) & (apart > max(0.02 * sketch.rise, 2.5 * sketch.rounding))
    split &= np.minimum(cuts - starts, ends - cuts) >= 3
    if split.sum() >= max(3, 0.12 * len(split)) and np.median(by_direction[split]) < 0.5:
        commands = sketch.commands[large][split]
        raise DataError(
            f"The flows lie on two separate curves, about {np.median(apart[split]):.3g} apart, at commands "
            f"from {commands[0]:.4g} to {commands[-1]:.4g}. The rows may mix valve modes (single and "
            "sequential), or the periods before and after an overhaul. Name the mode with mode_tag=... or "
            'positions=[...], or take one period. To fit one curve through both anyway, pass mode="mixed".'
        )
