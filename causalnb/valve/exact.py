"""The exact solver: dynamic programming places the knots, and least squares moves them off the grid."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from causalnb.core.progress import check_stop
from causalnb.valve import segment_kernels as kernels
from causalnb.valve.curve import Curve
from causalnb.valve.problem import Problem
from causalnb.valve.sums import ROWS

CANDIDATES = 160
SEARCH_WEIGHT, FINAL_WEIGHT = 1e3, 1e10
"""A fixed point's weight against all the rows. The final one would drown the knots' effect in rounding."""


def solve_exact(problem: Problem, segments: int, start: Curve | None = None) -> Curve:
    """The least-squares curve of this many segments, within the problem's limits."""
    terms = _terms(problem, segments, SEARCH_WEIGHT)
    candidates = _candidates(problem)
    best, lowest = np.empty(0), np.inf
    for knots in [problem.x_of(start.knots)] if start else _starts(terms, candidates, segments):
        cost = _improve(terms, knots, candidates)
        if cost < lowest or not len(best):
            best, lowest = knots, cost
    return _through(problem, best)


def curve_with_knots(problem: Problem, knots: np.ndarray) -> Curve:
    """The least-squares curve whose inner knots are at these commands."""
    return _through(problem, problem.x_of(np.r_[problem.ends[0], knots, problem.ends[1]]))


def _through(problem: Problem, knots: np.ndarray) -> Curve:
    work = kernels.workspace(len(knots))
    kernels.fit_flows(_terms(problem, len(knots) - 1, FINAL_WEIGHT), knots, work)
    return problem.curve(knots, work[kernels.FLOWS].copy())


def _terms(problem: Problem, segments: int, weight: float) -> kernels.Terms:
    sums, rows = problem.sums, problem.sums.rows
    running = np.vstack([np.zeros(6), np.cumsum(sums.total / rows, axis=0)])
    # A weak pull towards the mean slope, worth about one row a segment, settles what the data leave open.
    pull = max(segments * (sums.noise / sums.scale[1]) ** 2 / rows, 1e-12)
    low, high = problem.x_of(sums.support)
    narrowest = (high - low) * min(max(0.004, 2 / rows), 0.4 / segments)
    fixed = np.ascontiguousarray(problem.fixed)
    return kernels.Terms(running, sums.centres, fixed, weight, pull, *problem.slopes, float(narrowest))


def _candidates(problem: Problem) -> np.ndarray:
    """Places for knots: both ends, and an even choice of the places that have data."""
    visited = problem.sums.centres[problem.sums.total[:, ROWS] > 0]
    chosen = visited[np.linspace(0, len(visited) - 1, min(len(visited), CANDIDATES)).round().astype(int)]
    first, last = problem.x_of(problem.ends)
    inner = np.r_[chosen, problem.fixed[:, 0]]
    return np.r_[first, np.unique(inner[(inner > first + 1e-6) & (inner < last - 1e-6)]), last]


def _starts(terms: kernels.Terms, candidates: np.ndarray, segments: int) -> Iterator[np.ndarray]:
    previous = np.full((segments + 1, len(candidates)), -1)
    kernels.place_knots(terms, candidates, previous)
    if previous[segments, -1] >= 0:
        places = [len(candidates) - 1]
        for count in range(segments, 0, -1):
            places.append(previous[count, places[-1]])
        yield candidates[places[::-1]]
    yield np.linspace(candidates[0], candidates[-1], segments + 1)


def _improve(terms: kernels.Terms, knots: np.ndarray, candidates: np.ndarray) -> float:
    """Slide the knots, and move any that does more good elsewhere, until nothing is gained."""
    work = kernels.workspace(len(knots))
    cost = kernels.slide_knots(terms, knots, work)
    for _ in range(2 * len(knots)):
        check_stop()
        moved = knots.copy()
        kernels.move_one_knot(terms, moved, candidates, work)
        after = kernels.slide_knots(terms, moved, work)
        if not after < cost - 0.05 * terms.pull:
            break
        knots[:], cost = moved, after
    return cost


def nearest_curve(problem: Problem, y: np.ndarray, segments: int) -> Curve:
    """The valid curve that is nearest to any function, given as its y at the centre of each bin."""
    rows, x = problem.sums.total[:, ROWS], problem.sums.centres
    total = rows[:, None] * np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    return solve_exact(replace(problem, sums=replace(problem.sums, folds=total[None])), segments)
