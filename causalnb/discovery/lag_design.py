"""One stretch of a time series as a regression: each tag now, against every tag's past."""

from dataclasses import dataclass

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import check_stop
from causalnb.discovery.group_fit import thinned
from causalnb.discovery.stretches import Stretch

SINGLE_LAGS = 4
"""Lags up to this are terms of their own. Older ones are averaged over doubling spans."""
CHUNK_ROWS = 1024
DEAD_TIME_EVIDENCE = 4.5
"""Standard errors by which a cross-correlation must stand out to earn terms at its own lag."""
DEAD_TIME_ROWS = 12_000
ROWS_PER_DRIFT_TERM, MOST_DRIFT_TERMS, DAILY_HARMONICS = 400, 8, 3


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
    """The terms, then the trends, at a thinned set of rows."""
    trend_slopes: np.ndarray

    def residual(self, target: int, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """What these terms and the trends leave of the target term, in the sample."""
        trend_weights = self.trend_slopes[:, target] - self.trend_slopes[:, terms] @ coefficients
        explained = coefficients @ self.sample[terms] + trend_weights @ self.sample[len(self.tag) :]
        return self.sample[target] - explained


def lag_design(stretch: Stretch) -> LagDesign:
    """`stretch` is standardised and has no holes."""
    values, targets = stretch.values, stretch.targets
    tag, first, last = _terms(stretch)
    trends, sums = _trends(len(targets), stretch.days), np.zeros((len(values), values.shape[1] + 1))
    np.cumsum(values, axis=1, out=sums[:, 1:])
    size, sampled = len(tag) + len(trends), thinned(np.arange(len(targets)))
    products, sample = np.zeros((size, size)), np.empty((size, len(sampled)))
    every = sampled[1]
    for start in range(0, len(targets), CHUNK_ROWS):
        check_stop()
        rows = targets[start : start + CHUNK_ROWS]
        chunk = np.empty((size, len(rows)))
        _fill_terms(chunk, values, sums, rows, tag, first, last)
        chunk[len(tag) :] = trends[:, start : start + CHUNK_ROWS]
        products += chunk @ chunk.T
        sample[:, -(-start // every) : -(-(start + len(rows)) // every)] = chunk[:, -start % every :: every]
    ours, theirs = slice(len(tag)), slice(len(tag), None)
    slopes = np.linalg.pinv(products[theirs, theirs], 1e-10, hermitian=True) @ products[theirs, ours]
    gram = (products[ours, ours] - products[ours, theirs] @ slopes) / len(targets)
    return LagDesign(tag, first, last, np.flatnonzero(last == 0), len(targets), gram, sample, slopes)


def _terms(stretch: Stretch) -> np.ndarray:
    spans = [(lag, lag) for lag in range(min(SINGLE_LAGS, stretch.max_lag) + 1)]
    while spans[-1][1] < stretch.max_lag:
        spans.append((spans[-1][1] + 1, min(2 * spans[-1][1], stretch.max_lag)))
    terms = {(tag, first, last) for tag in range(len(stretch.values)) for first, last in spans}
    for tag, lag in _dead_times(stretch):
        terms |= {(tag, near, near) for near in range(lag - 1, min(lag + 2, stretch.max_lag) + 1)}
    return np.array(sorted(terms, key=lambda term: (term[0], term[1] != term[2], term[1]))).T.copy()


def _trends(rows: int, days: np.ndarray | None) -> np.ndarray:
    """A level, slow drift, and the daily cycle where the rows can show one."""
    along = (
        np.linspace(-1, 1, rows) if days is None else 2 * (days - days[0]) / (days[-1] - days[0] + 1e-12) - 1
    )
    degree = min(1 + rows // ROWS_PER_DRIFT_TERM, MOST_DRIFT_TERMS)
    trends = [np.polynomial.chebyshev.chebvander(along, degree).T]
    if days is not None and days[-1] - days[0] >= 1 and np.median(np.diff(days[:200])) <= 1 / 12:
        turn = (2 * np.pi * (days - np.floor(days))).astype(np.float32)  # float32 sines vectorise
        angles = turn * np.arange(1, DAILY_HARMONICS + 1, dtype=np.float32)[:, None]
        trends += [np.sin(angles), np.cos(angles)]
    return np.vstack(trends)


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
