"""The paper's groups: rows drawn at random, each group fitted as if its rows were independent."""

from collections.abc import Callable, Iterator

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import check_stop
from causalnb.discovery.entropy import f32
from causalnb.discovery.group_fit import (
    EDGE,
    Edge,
    GroupFit,
    chance_share,
    check_residuals,
    checked_rows,
    enough_rows,
    lack_direction,
    no_fit,
    taking_part,
    with_open_directions,
)
from causalnb.discovery.lasso import adaptive_lasso
from causalnb.discovery.order import WIDE
from causalnb.discovery.regression import add_useful, drop_weak

DEFAULT_SHARE = 0.01
Ordering = Callable[[np.ndarray, np.ndarray], np.ndarray]


def random_groups(
    columns: list[np.ndarray], usable: np.ndarray, groups: int, size: int, seed: int
) -> Iterator[np.ndarray]:
    """Each group as float32, a row per tag, drawn without replacement. Each tag's level is taken off."""
    rows = slice(None) if usable.all() else usable
    table = np.empty((np.count_nonzero(usable), len(columns)), f32)  # by row: a draw reads one cache line
    for tag, column in enumerate(columns):
        values = column[rows]
        known = np.sort(values[:: len(values) // 100 + 1])  # NaN sorts last
        level = np.nan_to_num(known[np.count_nonzero(~np.isnan(known)) // 2])
        np.subtract(values, level, out=table[:, tag], casting="same_kind")
    for group in range(groups):
        yield _draw(table, size, np.random.default_rng([seed, group]).random(size))


@kernel
def _draw(table: np.ndarray, size: int, uniform: np.ndarray) -> np.ndarray:
    """Floyd's sampling, whose cost is the group's size and not the table's."""
    rows, tags = table.shape
    taken = np.zeros(rows // 64 + 1, np.int64)  # a bit per row
    for place in range(size):
        last = rows - size + place
        row = int(uniform[place] * (last + 1))
        if taken[row >> 6] >> (row & 63) & 1:
            row = last
        taken[row >> 6] |= 1 << (row & 63)
    drawn, count = np.empty(size, np.uint64), 0
    for word in range(len(taken)):  # in order, which memory serves several times faster
        bits = taken[word]
        while bits:
            exponent = np.float64(bits & -bits).view(np.int64) >> 52 & 0x7FF  # of the lowest bit set
            drawn[count] = 64 * word + exponent - 1023
            bits &= bits - 1
            count += 1
    group = np.empty((tags, size), f32)
    for start in range(0, size, 256):
        block = drawn[start : start + 256]
        for tag in range(tags):
            out = group[tag, start : start + 256]
            for place in range(len(block)):
                out[place] = table[block[place], tag]
    return group


@kernel
def _standardise(signals: np.ndarray) -> np.ndarray:
    """In place, if every tag has a spread, which is returned: NaN with a missing value, 0 if constant."""
    tags, rows = signals.shape
    means, spreads = np.zeros(tags), np.zeros(tags)
    for tag in range(tags):
        signal = signals[tag]
        first, total, squares = np.float64(signal[0]), 0.0, 0.0
        for row in range(rows):
            total += signal[row] - first
            squares += (signal[row] - first) ** 2
        means[tag], spreads[tag] = first + total / rows, np.sqrt(squares / rows - (total / rows) ** 2)
        if not spreads[tag] > 0:
            return spreads
    for tag in range(tags):
        signal, mean, scale = signals[tag], means[tag], 1 / spreads[tag]
        for row in range(rows):
            signal[row] = (signal[row] - mean) * scale
    return spreads


@kernel
def _correlation(signals: np.ndarray) -> np.ndarray:
    """In float64 throughout: near-copies differ only in the last digits of their correlation."""
    tags, rows = signals.shape
    correlation = np.zeros((tags, tags))
    for start in range(0, rows, 2048):
        for a in range(tags):
            for b in range(a + 1):
                x, y, total = signals[a, start : start + 2048], signals[b, start : start + 2048], 0.0
                for row in range(len(x)):
                    total += np.float64(x[row]) * np.float64(y[row])
                correlation[a, b] = correlation[b, a] = correlation[a, b] + total / rows
    return correlation


def standardised(group: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray] | None:
    """The tags that take part, their standardised signals, spreads and correlation. None if too few do."""
    signals, tags = group.copy(), np.arange(len(group))
    while len(tags) > 1 and signals.shape[1] >= enough_rows(len(tags)):
        spreads = _standardise(signals)
        if (spreads > 0).all():
            return tags, signals, spreads, _correlation(signals)
        varies = np.fmax.reduce(signals, axis=1) > np.fmin.reduce(signals, axis=1)
        least = min(signals.shape[1] / 3, max(300, 10 * len(tags)))
        kept, whole = taking_part(~np.isnan(signals) & varies[:, None], least)
        tags, signals = tags[kept], np.ascontiguousarray(signals[kept].compress(whole, axis=1))
    return None


def floor_for(min_effect: float | None, rows: int, tags: int) -> float:
    return max(DEFAULT_SHARE, chance_share(rows, tags**2)) if min_effect is None else min_effect


def edges_into(effect: int, causes: np.ndarray, correlation: np.ndarray, floor: float) -> list[Edge]:
    """The causes that explain their floor, with standardised strengths."""
    slopes, _, shares, _ = drop_weak(correlation, effect, causes, causes, 0.0, floor)
    return [
        Edge(cause, effect, 1.0, 0, slopes[at], shares[at]) for at, cause in enumerate(causes) if slopes[at]
    ]


def residuals_of(edges: np.ndarray, sample: np.ndarray) -> np.ndarray:
    unmixing = np.eye(len(sample), dtype=f32)
    unmixing[edges["effect"], edges["cause"]] = -edges["strength"]
    return unmixing @ sample


def _shortlist(correlation: np.ndarray, effect: int, earlier: np.ndarray, rows: int) -> np.ndarray:
    """The lasso costs the cube of its candidates, so of very many it gets only those that help at all."""
    if len(earlier) <= WIDE:
        return earlier
    allowed = np.isin(np.arange(len(correlation)), earlier)
    return add_useful(correlation, effect, earlier[:0], allowed, 4 / rows, min(WIDE, rows // 4))


def fit_independent(group: np.ndarray, min_effect: float | None, ordering: Ordering) -> GroupFit:
    """LiNGAM on one group: order the tags, then prune each tag's predecessors."""
    if (prepared := standardised(group)) is None:
        return no_fit()
    tags, signals, spreads, correlation = prepared
    rows = signals.shape[1]
    sample = signals.take(checked_rows(rows), axis=1)
    order, floor = ordering(signals, correlation), floor_for(min_effect, rows, len(tags))
    found = []
    for place in range(1, len(order)):
        check_stop()
        causes = _shortlist(correlation, order[place], order[:place], rows)
        causes = causes[adaptive_lasso(correlation, order[place], causes, rows)]
        found += edges_into(order[place], causes, correlation, floor)
    edges = np.array(found, EDGE)
    non_gaussianity, dependence = check_residuals(residuals_of(edges, sample))
    is_open = lack_direction(edges, non_gaussianity, rows)
    edges["strength"] *= spreads[edges["effect"]] / spreads[edges["cause"]]
    return GroupFit(tags, rows, with_open_directions(edges, is_open), non_gaussianity, dependence)
