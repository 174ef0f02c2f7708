"""The little linear algebra that matching needs, for tables with one float32 row per variable.

A timeline solves millions of small problems, where a call to BLAS would cost more than the work.
"""

import numpy as np

from causalnb.core.kernels import kernel

DEPENDENT = 1e-5
"""A variable is a copy of those before it when they leave less than this share of it unexplained."""


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return float(total)


@kernel
def add_combination(target: np.ndarray, factors: np.ndarray, table: np.ndarray) -> None:
    """target += factors @ table[:len(factors)]"""
    for j in range(len(factors)):
        factor, variable = np.float32(factors[j]), table[j]
        for i in range(len(target)):
            target[i] += factor * variable[i]


@kernel
def products(left: np.ndarray, right: np.ndarray, size: int) -> np.ndarray:
    """left[:size] @ right[:size].T, where that is symmetric. Only the upper triangle is filled."""
    matrix = np.zeros((size, size))
    for j in range(size):
        for k in range(j, size):
            matrix[j, k] = dot(left[j], right[k])
    return matrix


@kernel
def factorise(matrix: np.ndarray) -> np.ndarray:
    """Cholesky's upper factor. A constant or copied variable gets a row of zeros, and so drops out."""
    size = len(matrix)
    factor = np.zeros((size, size))
    for j in range(size):
        for k in range(j, size):
            rest = matrix[j, k]
            for i in range(j):
                rest -= factor[i, j] * factor[i, k]
            if k > j:
                factor[j, k] = rest / factor[j, j]
            elif rest > DEPENDENT * matrix[j, j]:
                factor[j, j] = np.sqrt(rest)
            else:
                break
    return factor


@kernel
def solve(factor: np.ndarray, vector: np.ndarray) -> np.ndarray:
    size = len(factor)
    answer = np.zeros(size)
    for j in range(size):
        rest = vector[j]
        for i in range(j):
            rest -= factor[i, j] * answer[i]
        answer[j] = rest / factor[j, j] if factor[j, j] else 0.0
    for j in range(size - 1, -1, -1):
        rest = answer[j]
        for k in range(j + 1, size):
            rest -= factor[j, k] * answer[k]
        answer[j] = rest / factor[j, j] if factor[j, j] else 0.0
    return answer


@kernel
def sums(table: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """table[:size] @ weights"""
    totals = np.zeros(size)
    for j in range(size):
        totals[j] = dot(table[j], weights)
    return totals
