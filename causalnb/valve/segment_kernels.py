"""Least squares for joined segments. From running sums over the bins, a fit costs a few steps a segment."""

from typing import NamedTuple

import numpy as np

from causalnb.core.kernels import kernel

FLOWS, AA, AB, BB, AY, BY, HELD, RATIO, OFFSET = range(9)


class Terms(NamedTuple):
    running: np.ndarray
    """Cumulative sums of 1, x, y, x², xy and y² over the bins, divided by the number of rows."""
    centres: np.ndarray
    fixed: np.ndarray
    fixed_weight: float
    pull: float
    least_slope: float
    most_slope: float
    narrowest: float


def workspace(knots: int) -> np.ndarray:
    return np.zeros((OFFSET + 1, knots))


@kernel
def _bins_before(centres: np.ndarray, x: float) -> int:
    place = max(0, min(int(x * len(centres)), len(centres) - 1))
    return place + (centres[place] < x)


@kernel
def _segment(
    running: np.ndarray, first: int, stop: int, left: float, right: float, pull: float
) -> tuple[float, float, float, float, float]:
    """For end flows a and b, the segment's cost is aa·a² + 2ab·a·b + bb·b² - 2ay·a - 2by·b + a constant."""
    rows, x = running[stop, 0] - running[first, 0], running[stop, 1] - running[first, 1]
    y, per_width = running[stop, 2] - running[first, 2], 1 / (right - left)
    t = (x - left * rows) * per_width
    tt = (running[stop, 3] - running[first, 3] - left * (2 * x - left * rows)) * per_width * per_width
    ty = (running[stop, 4] - running[first, 4] - left * y) * per_width
    stiff = pull * per_width
    return rows - 2 * t + tt + stiff, t - tt - stiff, tt + stiff, y - ty - pull, ty + pull


@kernel
def fit_flows(terms: Terms, knots: np.ndarray, work: np.ndarray) -> float:
    """The best flows at these knots, left in `work[FLOWS]`. Returns their cost, less a constant."""
    running, centres, fixed, segments = terms.running, terms.centres, terms.fixed, len(knots) - 1
    first = point = 0
    for at in range(segments):
        left, right, is_last = knots[at], knots[at + 1], at == segments - 1
        stop = len(centres) if is_last else _bins_before(centres, right)
        aa, ab, bb, ay, by = _segment(running, first, stop, left, right, terms.pull)
        while point < len(fixed) and (is_last or fixed[point, 0] < right):
            t, y, weight = (fixed[point, 0] - left) / (right - left), fixed[point, 1], terms.fixed_weight
            aa, ab, bb = aa + weight * (1 - t) * (1 - t), ab + weight * t * (1 - t), bb + weight * t * t
            ay, by, point = ay + weight * (1 - t) * y, by + weight * t * y, point + 1
        work[AA, at], work[AB, at], work[BB, at], work[AY, at], work[BY, at] = aa, ab, bb, ay, by
        work[HELD, at], first = 0.0, stop

    # The segment that breaks its bound most is held at it, and the rest are fitted again.
    while True:
        square = linear = constant = 0.0
        for at in range(segments):
            aa, ab, bb = square + work[AA, at], work[AB, at], work[BB, at]
            ay, by, rise = linear + work[AY, at], work[BY, at], work[HELD, at]
            if rise > 0:
                square, linear = aa + 2 * ab + bb, ay + by + (aa + ab) * rise
                constant += rise * (aa * rise + 2 * ay)
                work[RATIO, at], work[OFFSET, at] = 1.0, -rise
            else:
                ratio, offset = -ab / aa, ay / aa
                square, linear, constant = bb + ab * ratio, by - ab * offset, constant - ay * offset
                work[RATIO, at], work[OFFSET, at] = ratio, offset
        work[FLOWS, segments] = linear / square
        worst, worst_at, worst_rise = 0.0, -1, 0.0
        for at in range(segments - 1, -1, -1):
            work[FLOWS, at] = work[RATIO, at] * work[FLOWS, at + 1] + work[OFFSET, at]
            rise, width = work[FLOWS, at + 1] - work[FLOWS, at], knots[at + 1] - knots[at]
            allowed = min(max(rise, terms.least_slope * width), terms.most_slope * width)
            if work[HELD, at] == 0 and abs(rise - allowed) > worst:
                worst, worst_at, worst_rise = abs(rise - allowed), at, allowed
        if worst_at < 0:
            return constant - linear * linear / square
        work[HELD, worst_at] = worst_rise


@kernel
def place_knots(terms: Terms, places: np.ndarray, previous: np.ndarray) -> None:
    """Dynamic programming: `previous[count, end]` comes before `end` on the best `count` segments.

    A path's cost is a parabola in its last flow, which keeps the curve continuous.
    Each state keeps the parabola with the lowest minimum.
    """
    counts, last = previous.shape[0], len(places) - 1
    parabolas = np.zeros((len(places), 4, counts))  # square, linear, constant and minimum
    for end in range(last + 1):
        for count in range(1 if end == 0 else 0, counts):
            parabolas[end, 2, count] = parabolas[end, 3, count] = np.inf
    for end in range(1, last + 1):
        stop = len(terms.centres) if end == last else _bins_before(terms.centres, places[end])
        for start in range(end):
            if places[end] - places[start] < terms.narrowest:
                break
            first = 0 if start == 0 else _bins_before(terms.centres, places[start])
            aa, ab, bb, ay, by = _segment(terms.running, first, stop, places[start], places[end], terms.pull)
            for count in range(1, counts):
                per_aa, pulled = (
                    1 / (aa + parabolas[start, 0, count - 1]),
                    ay + parabolas[start, 1, count - 1],
                )
                square, linear = bb - ab * ab * per_aa, by - ab * pulled * per_aa
                constant = parabolas[start, 2, count - 1] - pulled * pulled * per_aa
                if square > 1e-14 and constant - linear * linear / square < parabolas[end, 3, count]:
                    parabolas[end, 0, count], parabolas[end, 1, count] = square, linear
                    parabolas[end, 2, count] = constant
                    parabolas[end, 3, count] = constant - linear * linear / square
                    previous[count, end] = start


@kernel
def slide_knots(terms: Terms, knots: np.ndarray, work: np.ndarray) -> float:
    """Move each knot downhill in ever smaller steps. Returns the cost."""
    cost, step, sweeps = fit_flows(terms, knots, work), 1 / 64, 0
    while step > 1e-6:
        before = cost
        for at in range(1, len(knots) - 1):
            origin, move = knots[at], step
            for _ in range(2):
                if knots[at - 1] + terms.narrowest <= origin + move <= knots[at + 1] - terms.narrowest:
                    knots[at] = origin + move
                    trial = fit_flows(terms, knots, work)
                    if trial < cost:
                        cost = trial
                        break
                    knots[at] = origin
                move = -step
        sweeps += 1
        if not before - cost > 1e-3 * terms.pull or sweeps == 30:
            step, sweeps = step / 3, 0
    return cost


@kernel
def move_one_knot(terms: Terms, knots: np.ndarray, places: np.ndarray, work: np.ndarray) -> None:
    """Take the best step that moves one knot past a neighbour, even if it costs: sliding may repay it."""
    trial, best, lowest = knots.copy(), knots.copy(), np.inf
    for removed in range(1, len(knots) - 1):
        for at in range(len(knots)):
            trial[at] = knots[at - 1] if 0 < at <= removed else knots[at]
        at = 1  # the moving knot's place in `trial`
        for place in places[1:-1:2]:
            while at < len(knots) - 2 and trial[at + 1] <= place:
                trial[at] = trial[at + 1]
                at += 1
            if at != removed and trial[at - 1] + terms.narrowest <= place <= trial[at + 1] - terms.narrowest:
                trial[at] = place
                cost = fit_flows(terms, trial, work)
                if cost < lowest:
                    lowest = cost
                    for each in range(len(knots)):
                        best[each] = trial[each]
    for each in range(len(knots)):
        knots[each] = best[each]
