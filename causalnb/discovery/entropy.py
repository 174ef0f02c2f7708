"""How far from Gaussian a signal is, by Hyvärinen's (1998) approximation. Nearly all the time goes here."""

import numpy as np

from causalnb.core.kernels import kernel

f32 = np.float32

BLOCK = 2048
"""Rows summed in float32 before the sum moves to float64."""
GAUSSIAN_LOG_COSH = 0.37457
EVEN_WEIGHT, ODD_WEIGHT = 79.047, 7.4129

# numba's exp and log do not vectorise, so both functions are fitted polynomials, constant far out.
# log cosh a = a - log 2 + softplus, where softplus = log(1 + exp(-2a)) = _SOFTPLUS(a) ** 4.
_SOFTPLUS_END, _BELL_END = 6.0, 36.0
_SOFTPLUS = (-7.7414984e-05, 0.0016575088, -0.013003426, 0.043589474, -0.019355814, -0.32832362, 0.91242911)
# exp(-v / 2) = _BELL(v) ** 16.
_BELL = (-4.3729461e-06, 0.00048435486, -0.031243154, 0.99999742)


@kernel
def _polynomial(coefficients: tuple, x: f32) -> f32:
    total = f32(0)
    for coefficient in coefficients:
        total = total * x + f32(coefficient)
    return total


@kernel
def negentropy(x: np.ndarray, x_weight: float, y: np.ndarray, y_weight: float) -> float:
    """The negentropy of `x_weight * x + y_weight * y`, which must have mean 0 and variance 1.

    For n Gaussian values, 2n times this is about chi-squared with two degrees of freedom.
    """
    even = odd = 0.0
    for start in range(0, len(x), BLOCK):
        xs, ys = x[start : start + BLOCK], y[start : start + BLOCK]
        block_even = block_odd = f32(0)
        for row in range(len(xs)):
            u = f32(x_weight) * xs[row] + f32(y_weight) * ys[row]
            softplus = _polynomial(_SOFTPLUS, min(abs(u), f32(_SOFTPLUS_END)))
            softplus *= softplus
            bell = _polynomial(_BELL, min(u * u, f32(_BELL_END)))
            for _ in range(4):
                bell *= bell
            block_even += abs(u) + softplus * softplus
            block_odd += u * bell
        even += float(block_even)
        odd += float(block_odd)
    return (
        EVEN_WEIGHT * (even / len(x) - np.log(2) - GAUSSIAN_LOG_COSH) ** 2 + ODD_WEIGHT * (odd / len(x)) ** 2
    )


@kernel
def dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for start in range(0, len(x), BLOCK):
        xs, ys = x[start : start + BLOCK], y[start : start + BLOCK]
        block = f32(0)
        for row in range(len(xs)):
            block += xs[row] * ys[row]
        total += float(block)
    return total


@kernel
def add_scaled(x: np.ndarray, weight: float, y: np.ndarray) -> None:
    """x += weight * y."""
    for row in range(len(x)):
        x[row] += f32(weight) * y[row]


@kernel
def negentropies(signals: np.ndarray) -> np.ndarray:
    """The negentropy of each centred row of a float32 matrix."""
    found = np.zeros(len(signals))
    for tag in range(len(signals)):
        signal = signals[tag]
        variance = dot(signal, signal) / len(signal)
        if variance > 0:
            found[tag] = negentropy(signal, variance**-0.5, signal, 0.0)
    return found
