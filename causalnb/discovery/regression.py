"""Choosing a tag's parents from a correlation matrix alone, so that the cost does not grow with the rows."""

import numpy as np

from causalnb.core.kernels import kernel

COLLINEAR = 1e-11
"""A regressor with less of its variance left than this adds nothing but rounding."""
OWN = -1
"""The owner of a regressor that is always kept: the effect's own past."""


@kernel
def sweep(matrix: np.ndarray, pivot: int) -> None:
    """Put a regressor into the regression that `matrix` holds, or take it out again (Goodnight 1979)."""
    size, diagonal = len(matrix), matrix[pivot, pivot]
    for column in range(size):
        matrix[pivot, column] /= diagonal
    for row in range(size):
        if row != pivot:
            factor = matrix[row, pivot]
            for column in range(size):
                matrix[row, column] -= factor * matrix[pivot, column]
            matrix[row, pivot] = -factor / diagonal
    matrix[pivot, pivot] = 1 / diagonal


@kernel
def regression_of(gram: np.ndarray, target: int, regressors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The swept matrix, whose last column holds the coefficients and then the residual variance,
    and which regressors are in it."""
    size = len(regressors)
    matrix, inside = np.empty((size + 1, size + 1)), np.zeros(size, np.bool_)
    for row in range(size + 1):
        source = gram[regressors[row] if row < size else target]
        for column in range(size + 1):
            matrix[row, column] = source[regressors[column] if column < size else target]
    matrix[size, size] += COLLINEAR
    for place in range(size):
        if matrix[place, place] > COLLINEAR:
            sweep(matrix, place)
            inside[place] = True
    matrix[size, size] = max(matrix[size, size], COLLINEAR)
    return matrix, inside


@kernel
def drop_weak(
    gram: np.ndarray, target: int, regressors: np.ndarray, owners: np.ndarray, term_floor: float, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Regress, then drop terms and whole causes, weakest first, until each explains its floor.

    `owners` names each regressor's cause. A share is the part of the variance left by all the rest that a
    term or cause removes. Returns per regressor its coefficient (0 if dropped), its share and its cause's
    share; and the residual variance.
    """
    matrix, inside = regression_of(gram, target, regressors)
    size = len(regressors)
    term_share, cause_share = np.zeros(size), np.zeros(size)
    while True:
        weakest = -1
        for term in range(size):
            if inside[term] and owners[term] != OWN:
                gain = matrix[term, size] ** 2 / matrix[term, term]
                term_share[term] = gain / (gain + matrix[size, size])
                if weakest < 0 or term_share[term] < term_share[weakest]:
                    weakest = term
        if weakest < 0:
            break
        if term_share[weakest] < term_floor:
            sweep(matrix, weakest)
            inside[weakest] = False
            continue
        _share_by_cause(matrix, inside, owners, cause_share)
        least = np.inf
        for term in range(size):
            if inside[term] and owners[term] != OWN:
                earned = cause_share[term] + term_floor  # each term after a cause's first must pay its way
                for other in range(size):
                    earned -= term_floor * (inside[other] and owners[other] == owners[term])
                if earned < least:
                    weakest, least = term, earned
        if least >= floor:
            break
        for term in range(size):
            if inside[term] and owners[term] == owners[weakest]:
                sweep(matrix, term)
                inside[term] = False
    coefficients = np.zeros(size)
    for term in range(size):
        if inside[term]:
            coefficients[term] = matrix[term, size]
    return coefficients, term_share, cause_share, matrix[size, size]


@kernel
def _share_by_cause(matrix: np.ndarray, inside: np.ndarray, owners: np.ndarray, shares: np.ndarray) -> None:
    size = len(owners)
    terms = np.empty(size, np.int64)
    for term in range(size):
        if not inside[term] or owners[term] == OWN:
            continue
        count = 0
        for other in range(size):
            if inside[other] and owners[other] == owners[term]:
                terms[count] = other
                count += 1
        if terms[0] < term:
            shares[term] = shares[terms[0]]
            continue
        without = np.empty((count + 1, count + 1))
        terms_and_target = np.append(terms[:count], size)
        for row in range(count + 1):
            for column in range(count + 1):
                without[row, column] = matrix[terms_and_target[row], terms_and_target[column]]
        for place in range(count):
            sweep(without, place)
        shares[term] = 1 - matrix[size, size] / without[count, count]


@kernel
def add_useful(
    gram: np.ndarray, target: int, kept: np.ndarray, allowed: np.ndarray, term_floor: float, most: int
) -> np.ndarray:
    """Forward selection: `kept`, then allowed regressors while one explains `term_floor`, up to `most`.

    Neighbours are also tried as a pair, since a slow cause may act through its change alone.
    """
    size = len(gram)
    basis = np.empty((most, size))  # each chosen regressor, made orthonormal, against all the others
    chosen = np.empty(most, np.int64)
    variance, with_target, with_next = np.empty(size), np.empty(size), np.zeros(size)
    for term in range(size):
        variance[term], with_target[term] = gram[term, term], gram[target, term]
        with_next[term] = gram[term, min(term + 1, size - 1)]
    count = tried = 0
    while count < most and variance[target] > COLLINEAR:
        if tried < len(kept):
            best = kept[tried]
            tried += 1
            if variance[best] <= COLLINEAR:
                continue
        else:
            best = _most_useful(variance, with_target, with_next, allowed, term_floor * variance[target])
            if best < 0:
                break
        new = basis[count]
        for term in range(size):
            new[term] = gram[best, term]
        for earlier in range(count):
            factor = basis[earlier, best]
            for term in range(size):
                new[term] -= factor * basis[earlier, term]
        scale = variance[best] ** -0.5
        for term in range(size):
            new[term] *= scale
        for term in range(size):
            variance[term] -= new[term] ** 2
            with_target[term] -= new[term] * new[target]
            with_next[term] -= new[term] * new[min(term + 1, size - 1)]
        variance[best], chosen[count] = 0.0, best
        count += 1
    return chosen[:count]


@kernel
def _most_useful(
    variance: np.ndarray, with_target: np.ndarray, with_next: np.ndarray, allowed: np.ndarray, cost: float
) -> int:
    best, best_gain = -1, cost
    for term in range(len(variance)):
        if not allowed[term] or variance[term] <= COLLINEAR:
            continue
        gain = with_target[term] ** 2 / variance[term]
        if term + 1 < len(variance) and allowed[term + 1]:
            slope = with_next[term] / variance[term]
            rest = variance[term + 1] - slope * with_next[term]
            if rest > COLLINEAR:
                more = (with_target[term + 1] - slope * with_target[term]) ** 2 / rest
                alone = with_target[term + 1] ** 2 / variance[term + 1]
                if gain + more - cost > max(gain, alone):
                    gain += more - cost
        if gain > best_gain:
            best, best_gain = term, gain
    return best
