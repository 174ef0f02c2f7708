"""The new table for one function block: f(g⁻¹(ideal(u))), limited to N points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from causalnb.core.errors import DataError, listing
from causalnb.core.progress import check_stop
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
                f"The tables run from command {first:g} to {last:g}, but the data from {curve.support[0]:.4g} to "
                f"{curve.support[1]:.4g}. Check that both are in the same unit."
            )

        def snapped(end: float, inward: Callable[[float], float]) -> float:
            nearest = corners[np.abs(corners - end).argmin()]
            return float(
                nearest if abs(nearest - end) <= SNAP * (last - first) else inward(end * unit) / unit
            )

        target = cls(
            curve, snapped(low, np.ceil), snapped(high, np.floor), ideal or (lambda command: command)
        )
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
    low, high = np.clip([target.low, target.high], corners[0], corners[-1])
    if (target.demand(corners[[0, -1]]) != corners[[0, -1]]).any():
        # This table ends inside the corrected range and clamps there, so the new one has to reach further.
        ends = np.array([min(target.low, corners[0]), max(target.high, corners[-1])])
        commands = np.union1d(present.commands, ends)
        return new_block(Block(present.valves, commands, present(commands)), target, points)
    outside = corners[(corners < low) | (corners > high)]
    free = points - len(outside)
    if free < 2:
        raise DataError(
            f"{points} points are too few for {listing(present.valves)}: keeping the table unchanged outside "
            f"commands {low:g} to {high:g} takes {len(outside) + 2}. Allow more points."
        )
    if low == high:
        return present
    places = _places(present, target, low, high, free)
    inner, demands = _nudged(present, target, places, _best_path(present, target, places, free))
    commands, demands = (np.sort(np.r_[outside, each]) for each in (inner, demands))
    return _rounded(Block(present.valves, commands, present(demands)), present, low, high)


def _places(present: Block, target: Target, low: float, high: float, free: int) -> np.ndarray:
    """Where a breakpoint may go: wherever the exact table bends, and an even grid between."""
    decimals = step_of(np.ptp(present.commands))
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
    for start in range(count - 1):
        check_stop()
        run = places[start + 1 :] - places[start]
        slopes = (exact[:, start + 1 :] - exact[:, [start]]) / run
        chords = exact[:, start, None, None] + slopes[:, :, None] * run  # valve, end, place
        errors = np.tril(np.abs(target.errors(present, places[start + 1 :], chords)))
        # Among equally good tables, evenly spaced points are the easiest to read.
        even = 1e-6 * np.ptp(target.curve.flows) * run / (places[-1] - places[0])
        costs[start, start + 1 :] = (errors.max(axis=1) + even) ** 4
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
    present: Block, target: Target, places: np.ndarray, commands: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Move each inner point, in command and in demand, so that chords straddle a bend instead of cutting it."""
    commands, demands = commands.copy(), target.demand(commands)
    decimals, moves = step_of(np.ptp(present.commands)), np.linspace(-1, 1, 5)[[2, 1, 3, 0, 4]]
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


def _rounded(block: Block, present: Block, low: float, high: float) -> Block:
    """Round the new positions for typing, as far as they still rise wherever they did."""
    inside, rises = (block.commands > low) & (block.commands < high), np.sign(np.diff(block.positions))
    usual = step_of(np.ptp(present.positions))
    for decimals in range(usual, usual + 6):
        positions = np.where(inside, block.positions.round(decimals), block.positions)
        if (np.sign(np.diff(positions)) == rises).all():
            return Block(block.valves, block.commands, positions)
    return block
