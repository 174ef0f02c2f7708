"""One stretch of a time series as a regression: each tag now, against every tag's past."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import check_stop
from causalnb.discovery.entropy import dot
from causalnb.discovery.group_fit import chance_share, checked_rows
from causalnb.discovery.stretches import Stretch

SINGLE_LAGS = 4
"""Lags up to this are terms of their own. Older ones are averaged over doubling spans."""
DRIFT_ROWS = 1000
"""Each piece of about this many rows gets a level and a slope of its own, which take up slow drift."""
DEAD_TIME_EVIDENCE = 4.5
"""Standard errors by which a cross-correlation must stand out to earn terms at its own lag."""
DEAD_TIME_ROWS = 12_000
TERMS_IN_A_BAND = 1024
DAILY_HARMONICS = 3


@dataclass
class LagDesign:
    """Terms are means of one tag over lags `first` to `last`, sorted so that a tag's lags are neighbours."""

    tag: np.ndarray
    first: np.ndarray
    last: np.ndarray
    now: np.ndarray
    """Each tag's term at lag 0."""
    rows: int
    gram: np.ndarray
    """The terms' covariance once drift and the daily cycle are taken out."""
    sample: np.ndarray
    """The terms, then the daily cycle, at the checked rows and without drift."""
    cycle_slopes: np.ndarray

    @property
    def chance(self) -> float:
        """The share that a cause must pass. Each pair has two chances: in the same row, and later."""
        return chance_share(max(self.rows - 20, 10), 2 * len(self.now) ** 2)

    def residual(self, target: int, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """What these terms and the daily cycle leave of the target term in the sample, standardised."""
        cycle_weights = self.cycle_slopes[:, target] - self.cycle_slopes[:, terms] @ coefficients
        every = np.concatenate([[target], terms, np.arange(len(self.tag), len(self.sample))])
        return _standardised_sum(self.sample, every, -np.concatenate([[-1], coefficients, cycle_weights]))


def lag_design(stretch: Stretch) -> LagDesign:
    """`stretch` is standardised and has no holes."""
    values, targets = stretch.values, stretch.targets
    tag, first, last = _terms(stretch)
    cycle, sums = _daily_cycle(len(targets), stretch.days), np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    size, checked = len(tag) + len(cycle), checked_rows(len(targets))
    products, sample = np.zeros((size, size)), np.empty((size, len(checked)))
    pieces = max(1, round(len(targets) / max(DRIFT_ROWS, 4 * stretch.max_lag)))
    for start, stop in pairwise(np.linspace(0, len(targets), pieces + 1).astype(int)):
        piece = np.empty((size, stop - start))
        _fill_terms(piece, values, sums, targets[start:stop], tag, first, last)
        piece[len(tag) :] = cycle[:, start:stop]
        _take_off_drift(piece, sample, checked, start)
        _add_products(products, piece)
    ours, theirs = slice(len(tag)), slice(len(tag), None)
    slopes = np.linalg.solve(products[theirs, theirs] + 1e-6 * np.eye(len(cycle)), products[theirs, ours])
    gram = (products[ours, ours] - products[ours, theirs] @ slopes) / len(targets)
    return LagDesign(tag, first, last, np.flatnonzero(last == 0), len(targets), gram, sample, slopes)


def _add_products(products: np.ndarray, piece: np.ndarray) -> None:
    """`products += piece @ piece.T`, a band at a time: with hundreds of tags the whole would outlast Stop."""
    for first in range(0, len(piece), TERMS_IN_A_BAND):
        check_stop()
        band, rest = slice(first, first + TERMS_IN_A_BAND), slice(first + TERMS_IN_A_BAND, None)
        products[band, band] += piece[band] @ piece[band].T
        products[band, rest] += piece[band] @ piece[rest].T
        products[rest, band] = products[band, rest].T


def _terms(stretch: Stretch) -> np.ndarray:
    spans = [(lag, lag) for lag in range(min(SINGLE_LAGS, stretch.max_lag) + 1)]
    while spans[-1][1] < stretch.max_lag:
        spans.append((spans[-1][1] + 1, min(2 * spans[-1][1], stretch.max_lag)))
    terms = {(tag, first, last) for tag in range(len(stretch.values)) for first, last in spans}
    for tag, lag in _dead_times(stretch):
        terms |= {(tag, near, near) for near in range(lag - 1, min(lag + 2, stretch.max_lag) + 1)}
    return np.array(sorted(terms, key=lambda term: (term[0], term[1] != term[2], term[1]))).T.copy()


def _daily_cycle(rows: int, days: np.ndarray | None) -> np.ndarray:
    """Sines and cosines of the time of day, where the rows can show such a cycle."""
    if days is None or days[-1] - days[0] < 0.25 or np.median(np.diff(days[:200])) > 1 / 12:
        return np.empty((0, rows))
    turn = (2 * np.pi * (days - np.floor(days))).astype(np.float32)  # float32 sines vectorise
    angles = turn * np.arange(1, DAILY_HARMONICS + 1, dtype=np.float32)[:, None]
    return np.vstack([np.sin(angles), np.cos(angles)])


def _dead_times(stretch: Stretch) -> list[tuple[int, int]]:
    """(cause, lag) where one tag's surprises return in another's after more than a few rows."""
    if stretch.max_lag <= SINGLE_LAGS:
        return []
    surprises = _surprises(stretch.values, stretch.targets[:DEAD_TIME_ROWS])
    tags, rows = surprises.shape
    answers = np.zeros((stretch.max_lag + 1, tags, tags), np.float32)
    for lag in range(1, stretch.max_lag + 1):
        check_stop()
        answers[lag] = np.abs(surprises[:, : rows - lag] @ surprises[:, lag:].T)
    peak, peak_lag = answers.max(axis=0), answers.argmax(axis=0)
    peak[(peak_lag < SINGLE_LAGS) | np.eye(tags, dtype=bool)] = 0
    strongest = np.argsort(-peak, axis=None)[: 3 * tags]
    return [(at // tags, peak_lag.flat[at]) for at in strongest if peak.flat[at] > DEAD_TIME_EVIDENCE]


def _surprises(values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """What each tag's own last rows leave unexplained, scaled so that products are in standard errors."""
    surprises = np.zeros((len(values), targets[-1] + 1), np.float32)
    recent, lags = np.ones((SINGLE_LAGS + 2, len(targets))), np.arange(SINGLE_LAGS + 1)
    for tag in range(len(values)):
        _fill_terms(recent, values, values, targets, np.full_like(lags, tag), lags, lags)
        products = recent @ recent.T + 1e-8 * np.eye(len(recent))
        left = recent[0] - np.linalg.solve(products[1:, 1:], products[1:, 0]) @ recent[1:]
        surprises[tag, targets] = left / (np.sqrt(left @ left / len(left)) + 1e-12)
    return np.clip(surprises, -4, 4) / np.float32(len(targets) ** 0.25)


@kernel
def _fill_terms(
    chunk: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
    targets: np.ndarray,
    tag: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> None:
    start = 0
    for stop in range(1, len(targets) + 1):
        if stop < len(targets) and targets[stop] == targets[stop - 1] + 1:
            continue
        for term in range(len(tag)):  # run by run, so that the copies vectorise
            out, near, far = (
                chunk[term, start:stop],
                targets[start] - first[term],
                targets[start] - last[term],
            )
            if near == far:
                source = values[tag[term], near:]
                for row in range(len(out)):
                    out[row] = source[row]
            else:
                newer, older = sums[tag[term], near + 1 :], sums[tag[term], far:]
                for row in range(len(out)):
                    out[row] = (newer[row] - older[row]) / (near - far + 1)
        start = stop


@kernel
def _take_off_drift(piece: np.ndarray, sample: np.ndarray, checked: np.ndarray, start: int) -> None:
    """Subtract each term's own straight line, and copy this piece's checked rows to the sample."""
    rows, first, last = piece.shape[1], 0, 0
    for row in checked:
        first += row < start
        last += row < start + rows
    middle = (rows - 1) / 2
    for term in range(len(piece)):
        values, level, slope = piece[term], 0.0, 0.0
        for row in range(rows):
            level += values[row]
            slope += values[row] * (row - middle)
        level, slope = level / rows, slope * 12 / (rows * (rows**2 - 1))
        for row in range(rows):
            values[row] -= level + slope * (row - middle)
        for place in range(first, last):
            sample[term, place] = values[checked[place] - start]


@kernel
def _standardised_sum(sample: np.ndarray, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rows = sample.shape[1]
    total, out = np.zeros(rows), np.empty(rows, np.float32)
    for place in range(len(terms)):
        values, weight = sample[terms[place]], weights[place]
        for row in range(rows):
            total[row] += weight * values[row]
    mean = 0.0
    for row in range(rows):
        mean += total[row] / rows
    for row in range(rows):
        out[row] = total[row] - mean
    scale = np.float32(1 / np.sqrt(dot(out, out) / rows + 1e-30))
    for row in range(rows):
        out[row] *= scale
    return out
