"""The new table for one function block: f(g⁻¹(ideal(u))), limited to N points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causalnb.core.errors import DataError, listing
from causalnb.core.progress import check_stop, tracked
from causalnb.valve.curve import Curve
from causalnb.valve.management import Block

SNAP = 0.002
"""The data count as reaching a breakpoint that they miss by less than this share of the span."""
GRID = 90


def step_of(size: float) -> int:
    """The decimals of a table: two on a scale of 100."""
    return int(4 - np.round(np.log10(size))) if size > 0 else 2


@dataclass
class Target:
    """The flow that the correction aims for from `low` to `high`. Outside, the present flow stands."""

    curve: Curve
    low: float
    high: float
    span: float
    """Of the commands, from closed to fully open."""
    shape: Callable[[np.ndarray], np.ndarray]

    @classmethod
    def of(
        cls, curve: Curve, blocks: list[Block], ideal: Callable[[np.ndarray], np.ndarray] | None
    ) -> "Target":
        corners = np.concatenate([block.corners() for block in blocks])
        first, last = corners.min(), corners.max()
        unit = 10.0 ** step_of(last - first)
        low, high = max(curve.support[0], first), min(curve.support[1], last)
        if high - low < 0.02 * (last - first):
            raise DataError(
                f"The tables run from command {first:g} to {last:g}, but the data from "
                f"{curve.support[0]:.4g} to {curve.support[1]:.4g}. Check that both are in the same unit."
            )

        def snapped(end: float, inward: Callable[[float], float]) -> float:
            nearest = corners[np.abs(corners - end).argmin()]
            return float(
                nearest if abs(nearest - end) <= SNAP * (last - first) else inward(end * unit) / unit
            )

        low, high = snapped(low, np.ceil), snapped(high, np.floor)
        target = cls(curve, low, high, float(last - first), ideal or (lambda command: command))
        if not (np.diff(target.shape(np.linspace(target.low, target.high, 500))) > 0).all():
            raise DataError("The ideal curve must rise strictly over the range that the data cover.")
        return target

    def flow(self, command: np.ndarray) -> np.ndarray:
        ends = np.array([self.low, self.high])
        (start, end), (bottom, top) = self.shape(ends), self.curve(ends)
        wanted = bottom + (top - bottom) * (self.shape(command.clip(*ends)) - start) / (end - start)
        return np.where((command > self.low) & (command < self.high), wanted, self.curve(command))

    def demand(self, command: np.ndarray) -> np.ndarray:
        """The command that gives this flow through the present tables."""
        inside = (command > self.low) & (command < self.high)
        return np.where(inside, self.curve.inverse(self.flow(command)), command)

    def command_of(self, demand: np.ndarray) -> np.ndarray:
        grid = np.linspace(self.low, self.high, 2001)
        return np.interp(self.curve(demand), self.flow(grid), grid)

    def errors(self, present: Block, command: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The flow's error with these positions, were every valve as far off as the one that is furthest."""
        demand = self.demand(command)
        flows = [self.curve(present.command_for(at, each, demand)) for at, each in enumerate(positions)]
        return furthest(np.array(flows) - self.curve(demand))


def furthest(errors: np.ndarray) -> np.ndarray:
    return np.take_along_axis(errors, np.abs(errors).argmax(axis=0)[None], axis=0)[0]


def new_block(present: Block, target: Target, points: int) -> Block:
    """Keep every corner outside the corrected range, and spend the other points where they help most."""
    corners = present.corners()
    moves = np.flatnonzero(np.diff(present(corners)).any(axis=0))
    # While a valve stays shut or fully open there is nothing to correct, and no point to spend.
    start, stop = corners[[moves[0], moves[-1] + 1]] if len(moves) else (np.inf, -np.inf)
    ends = np.array([max(start, target.low), min(stop, target.high)])
    if ends[0] >= ends[1] and len(present.commands) <= points:
        return present
    kept = corners if ends[0] >= ends[1] else np.r_[corners[(corners < ends[0]) | (corners > ends[1])], ends]
    if len(kept) > points:
        raise DataError(
            f"{points} points are too few for {listing(present.valves)}: keeping the table unchanged outside "
            f"commands {target.low:g} to {target.high:g} takes {len(kept)}. Allow more points."
        )
    if ends[0] >= ends[1]:
        return Block(present.valves, corners, present(corners))
    moved = target.command_of(kept).round(step_of(target.span))
    commands = np.where((kept > target.low) & (kept < target.high), moved, kept)
    free = points - len(kept) + 2
    places = _places(present, target, commands[-2], commands[-1], free)
    inner, demands = _nudged(present, target, places, _best_path(present, target, places, free), ends)
    commands, first = np.unique(np.r_[commands[:-2], inner], return_index=True)
    return _rounded(Block(present.valves, commands, present(np.r_[kept[:-2], demands][first])), present, kept)


def _places(present: Block, target: Target, low: float, high: float, free: int) -> np.ndarray:
    """Where a breakpoint may go: wherever the exact table bends, and an even grid between."""
    decimals = step_of(target.span)
    room = 0.499 * 10.0**-decimals
    # A valve's corner is offered rounded both ways: on one side the valve is exactly shut, or fully open.
    corners = target.command_of(present.corners())
    bends = np.r_[target.command_of(target.curve.knots), corners - room, corners + room]
    inner = np.r_[bends, np.linspace(low, high, max(GRID, free + 2))].round(decimals)
    return np.r_[low, np.unique(inner[(inner > low + room) & (inner < high - room)]), high]


def _best_path(present: Block, target: Target, places: np.ndarray, points: int) -> np.ndarray:
    """Dynamic programming over the places. The fourth power makes the worst stretch count most."""
    exact, count = present(target.demand(places)), len(places)
    costs = np.full((count, count), np.inf)
    # What rounding a command costs is not worth a second point right beside it.
    blur = 0.5 * 10.0 ** -step_of(target.span) * target.curve.slopes.max()
    for start in tracked(range(count - 1), "Placing the points"):
        run = places[start + 1 :] - places[start]
        slopes = (exact[:, start + 1 :] - exact[:, [start]]) / run
        chords = exact[:, start, None, None] + slopes[:, :, None] * run  # valve, end, place
        errors = np.tril(np.abs(target.errors(present, places[start + 1 :], chords)))
        # Among equally good tables, evenly spaced points are the easiest to read.
        even = 1e-6 * np.ptp(target.curve.flows) * run / (places[-1] - places[0])
        costs[start, start + 1 :] = (np.maximum(errors.max(axis=1) - blur, 0) + even) ** 4
    total, previous = costs[0], []
    for _ in range(min(points, count) - 2):
        through = total[:, None] + costs
        previous.append(through.argmin(axis=0))
        total = through.min(axis=0)
    path = [count - 1]
    for before in reversed(previous):
        path.append(before[path[-1]])
    return places[[0, *path[::-1]]]


def _nudged(
    present: Block, target: Target, places: np.ndarray, commands: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move each inner point, in command and in demand, so that chords straddle a bend, not cut it."""
    commands, demands = commands.copy(), np.r_[ends[0], target.demand(commands[1:-1]).clip(*ends), ends[1]]
    decimals, moves = step_of(target.span), np.linspace(-1, 1, 5)[[2, 1, 3, 0, 4]]
    places = np.union1d(places, np.linspace(places[0], places[-1], 2 * GRID))
    for reach in 0.2 * 0.6 ** (np.arange(14 if len(commands) <= 40 else 0) // 2):
        check_stop()
        for at in range(1, len(commands) - 1):
            (left, _, right), (below, _, above) = commands[at - 1 : at + 2], demands[at - 1 : at + 2]
            x = (commands[at] + reach * np.diff(commands[at - 1 : at + 2]).min() * moves).repeat(5)[:, None]
            x = x.round(decimals)
            demand = demands[at] + 0.5 * reach * np.diff(demands[at - 1 : at + 2]).min() * np.tile(moves, 5)
            between = places[(places >= left) & (places <= right)]
            probes = np.hstack([np.broadcast_to(between, (len(x), len(between))), x])
            rising, falling = (
                ((probes - left) / (x - left)).clip(0, 1),
                ((probes - x) / (right - x)).clip(0, 1),
            )
            start, middle, end = (
                present(np.array([[below]])),
                present(demand[:, None]),
                present(np.array([[above]])),
            )
            chords = start + (middle - start) * rising + (end - middle) * falling
            errors = np.abs(target.errors(present, probes, chords))
            costs = np.linalg.norm(errors, 8, axis=1)
            # Staying put comes first, and wins unless a move is really better.
            best = np.where(
                costs < 0.999 * costs[0] - 1e-9 * np.ptp(target.curve.flows), costs, np.inf
            ).argmin()
            commands[at], demands[at] = x[best, 0], demand[best]
    return commands, demands


def _rounded(block: Block, present: Block, kept: np.ndarray) -> Block:
    """Round the new positions for typing, as far as they still rise wherever they did."""
    is_new = np.array([~np.isin(new, old) for new, old in zip(block.positions, present(kept), strict=True)])
    rises, usual = np.sign(np.diff(block.positions)), step_of(np.ptp(present.positions))
    for decimals in range(usual, usual + 6):
        positions = np.where(is_new, block.positions.round(decimals), block.positions)
        if (np.sign(np.diff(positions)) == rises).all():
            return Block(block.valves, block.commands, positions)
    return block
