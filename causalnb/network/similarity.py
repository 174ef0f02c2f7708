"""Similarity matrices and the paper's network metrics, for one table or many windows at once."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from causalnb.core.errors import check_choice, check_number
from causalnb.core.progress import tracked

METHODS = {"cosine": "cosine", "partial": "partial correlation"}
METRICS = ["mean_degree", "clustering", "density", "links"]
FEWEST_ROWS = 3
VALUES_PER_BATCH = 200_000


def check_options(method: str, threshold: float) -> None:
    check_choice("method", method, METHODS)
    check_number("threshold", threshold, 0, 1)


def similarity_of(values: np.ndarray, method: str) -> np.ndarray:
    """Tags by tags, each pair over the rows in which both have a value. A constant tag is like no other."""
    return _similarity(_total_moments(values), values.shape[1], method)


def window_similarities(
    values: np.ndarray, window: int, step: int, method: str, *, outside: bool = False
) -> Iterator[np.ndarray]:
    """Batches of matrices, one per window. With `outside`, each is that of all rows but its window's."""
    rows, tags = values.shape
    total = _total_moments(values) if outside else 0
    centre, gaps = _centre(values), bool(np.isnan(values).any())
    count = (rows - window) // step + 1
    width = 2 * tags if gaps else tags
    batch = max(1, window // step // tags, VALUES_PER_BATCH // (width * max(width, min(step, window))))
    for first in tracked(range(0, count, batch), "Sliding windows"):
        last = min(first + batch, count) - 1
        terms = _terms(values[first * step : last * step + window], centre, gaps)
        if 2 * step > window:
            moments = _grams(terms, window, step, tags)
        else:  # each window is the one before, plus the rows that enter, less the rows that leave
            moments = _grams(terms[:window], window, step, tags)
            if last > first:
                changes = _grams(terms[window:], step, step, tags) - _grams(terms[:-window], step, step, tags)
                moments = np.concatenate([moments, changes])
                for earlier, later in pairwise(moments):  # far quicker than cumsum along the first axis
                    later += earlier
        yield _similarity(total - moments if outside else moments, tags, method)


def links_of(similarity: np.ndarray, threshold: float) -> np.ndarray:
    linked = (np.abs(similarity) >= threshold) & (similarity != 0)
    return linked & ~np.eye(similarity.shape[-1], dtype=bool)


def metrics_of(similarity: np.ndarray, threshold: float) -> np.ndarray:
    """METRICS along the last axis. The paper gives a link one arrow, so clustering is at most one half."""
    linked = links_of(similarity, threshold).astype(np.float32)
    tags = linked.shape[-1]
    degree = np.einsum("...ij->...i", linked).astype(float)
    among_neighbours = np.einsum("...ij,...ij->...i", linked @ linked, linked) / 2
    clustering = among_neighbours / np.maximum(degree * (degree - 1), 1)
    ends = degree.sum(axis=-1)
    return np.stack([ends / tags, clustering.mean(axis=-1), ends / (tags * (tags - 1)), ends / 2], axis=-1)


def change_per_tag(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """How far each tag's similarities to the others moved, on average."""
    return np.einsum("...ij->...i", np.abs(after - before)) / (before.shape[-1] - 1)


def _centre(values: np.ndarray) -> np.ndarray:
    """Any value near each tag's readings: sums around it lose no digits."""
    sample = values[:: len(values) // 64 + 1]
    middle = np.sort(sample, axis=0)[(~np.isnan(sample)).sum(axis=0) // 2, np.arange(values.shape[1])]
    for tag in np.flatnonzero(np.isnan(middle)):
        middle[tag] = np.nan_to_num(np.fmax.reduce(values[:, tag]))
    return middle


def _terms(values: np.ndarray, centre: np.ndarray, gaps: bool) -> np.ndarray:
    """The columns whose products, summed over rows, hold all that a correlation needs."""
    centred = values - centre
    if not gaps:
        return np.column_stack([centred, np.ones(len(values))])
    present = ~np.isnan(centred)
    centred[~present] = 0
    return np.column_stack([centred, present, centred**2])


def _grams(terms: np.ndarray, rows: int, step: int, tags: int) -> np.ndarray:
    # Given one array twice, NumPy would take its symmetric routine, which is slow on small blocks.
    left, right = (
        sliding_window_view(each, rows, axis=0)[::step] for each in (terms, terms[:, : 2 * tags].copy())
    )
    return left @ right.swapaxes(1, 2)


def _total_moments(values: np.ndarray) -> np.ndarray:
    centre, gaps = _centre(values), bool(np.isnan(values).any())
    rows = max(1024, VALUES_PER_BATCH // values.shape[1])
    starts = tracked(range(0, len(values), rows), "Comparing tags")
    blocks = (_terms(values[start : start + rows], centre, gaps) for start in starts)
    return np.asarray(sum(terms.T @ terms for terms in blocks))[:, : 2 * values.shape[1]]


def _similarity(moments: np.ndarray, tags: int, method: str) -> np.ndarray:
    products, diagonal = moments[..., :tags, :tags], np.arange(tags)
    sums, counts = moments[..., :tags, tags : 2 * tags], moments[..., tags : 2 * tags, tags : 2 * tags]
    if moments.shape[-2] == 3 * tags:
        squares = moments[..., 2 * tags :, tags : 2 * tags]
    else:
        squares = products[..., diagonal, diagonal, None]
    means = sums / np.maximum(counts, 1)
    scatter = squares - sums * means
    # What is left of a constant tag's scatter is rounding, from its own sums or from earlier windows'.
    largest = squares.max(axis=0) if moments.ndim == 3 else squares
    moves = (scatter > 1e-12 * largest) & (counts >= FEWEST_ROWS)
    inverse = np.where(moves, scatter, np.inf) ** -0.5
    cosine = (products - sums * means.swapaxes(-1, -2)) * (inverse * inverse.swapaxes(-1, -2))
    cosine[..., diagonal, diagonal] = 1
    return np.clip(cosine if method == "cosine" else _partial(cosine, moments.shape[-2] == 3 * tags), -1, 1)


def _partial(cosine: np.ndarray, pairwise: bool) -> np.ndarray:
    identity = np.eye(cosine.shape[-1])
    ridge = 1e-10  # copies of a tag make the matrix singular
    if pairwise:  # pairs that saw different rows may contradict each other
        ridge += 2 * np.maximum(-np.linalg.eigvalsh(cosine)[..., :1, None], 0)
    precision = np.linalg.inv(cosine + ridge * identity)
    inverse = np.diagonal(precision, axis1=-2, axis2=-1)[..., None] ** -0.5
    partial = (precision + precision.swapaxes(-1, -2)) * inverse * inverse.swapaxes(-1, -2) / -2
    return np.where(identity, 1.0, partial)
