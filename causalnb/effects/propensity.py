"""The propensity score: a logistic regression of "was treated" on the covariates.

A group is a float32 table with one row per variable: ones, then the covariates, then the outcomes.
`size` counts the ones and the covariates.
"""

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.effects.algebra import add_combination, factorise, products, solve, sums

LARGEST_LOGIT = np.float32(16)
MOST_STEPS = 30
VECTOR = 64
"""Loops run fastest over a multiple of this many values."""


@kernel
def logits(group: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    scores = np.zeros(group.shape[1], np.float32)
    add_combination(scores, coefficients, group)
    for i in range(len(scores)):
        score = scores[i]
        score = score if score < LARGEST_LOGIT else LARGEST_LOGIT
        scores[i] = score if score > -LARGEST_LOGIT else -LARGEST_LOGIT
    return scores


@kernel
def chance_of(logit: float) -> float:
    """The logistic function to eight digits, by a polynomial that vectorises where exp does not."""
    x = logit * (-1 / 64)
    odds = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(6):
        odds *= odds
    return 1 / (1 + odds)


@kernel
def fit_propensity(
    treated: np.ndarray, controls: np.ndarray, size: int, most_rows: int, tolerance: float
) -> np.ndarray:
    """Newton's method on up to `most_rows` evenly spaced rows of each group.

    It ends after a step that gains less than `tolerance` in deviance: below 1 is below the sampling noise.
    """
    ones, zeros = min(treated.shape[1], most_rows), min(controls.shape[1], most_rows)
    rows = (ones + zeros + VECTOR - 1) // VECTOR * VECTOR  # the padding is all zeros and adds to no sum
    sample = np.zeros((size, rows), np.float32)
    for group, first, count in ((treated, 0, ones), (controls, ones, zeros)):
        stride = (group.shape[1] << 20) // count
        for j in range(size):
            source, target = group[j], sample[j, first : first + count]
            if count == len(source):  # a plain copy vectorises
                for i in range(count):
                    target[i] = source[i]
            else:
                for i in range(count):
                    target[i] = source[np.uint64(i * stride >> 20)]

    coefficients = np.zeros(size)
    coefficients[0] = np.log(ones / zeros)
    weighted = np.empty((size, rows), np.float32)
    surprise, variance = np.empty(rows, np.float32), np.empty(rows, np.float32)
    for _ in range(MOST_STEPS):
        scores = logits(sample, coefficients)
        for i in range(rows):
            chance = chance_of(scores[i])
            surprise[i] = (i < ones) - chance
            variance[i] = chance * (1 - chance)
        for j in range(size):
            for i in range(rows):
                weighted[j, i] = sample[j, i] * variance[i]
        gradient = sums(sample, surprise, size)
        step = solve(factorise(products(weighted, sample, size)), gradient)
        gain = 0.0
        for j in range(size):
            gain += step[j] * gradient[j]
        # No honest step gains more than the whole deviance; a wild outlier can ask for one that does.
        damping = min(1.0, rows / gain) if gain > 0 else 0.0
        for j in range(size):
            coefficients[j] += damping * step[j]
        if not gain > tolerance:
            break
    coefficients[0] += np.log(treated.shape[1] * zeros / (controls.shape[1] * ones))
    return coefficients
