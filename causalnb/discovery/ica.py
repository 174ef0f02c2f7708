"""The causal order by ICA-LiNGAM (Shimizu et al. 2006), with FastICA (Hyvärinen 1999)."""

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import check_stop
from causalnb.discovery.entropy import add_scaled, dot, f32

BLOCK = 1024
WARM_UP_ROWS_PER_TAG = 600
MOST_STEPS, MOST_FULL_STEPS = 60, 5
"""Data that follow the model converge well within these; Gaussian sources would wander for ever."""
TOLERANCE = 1e-4


def ica_order(signals: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """The rows of `signals` (float32, standardised) from causes to effects."""
    from scipy.optimize import linear_sum_assignment

    unmixing = np.abs(_unmixing(signals, correlation))
    _, owners = linear_sum_assignment(1 / np.maximum(unmixing, 1e-12))
    unmixing = unmixing[np.argsort(owners)]
    pull = (unmixing / unmixing.diagonal()[:, None]) ** 2  # [effect, cause]
    waiting, order = np.ones(len(pull)), np.empty(len(pull), int)
    for place in range(len(order)):
        order[place] = np.argmin(np.where(waiting, pull @ waiting, np.inf))
        waiting[order[place]] = 0
    return order


def _unmixing(signals: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Most steps are taken on a part of the rows; from there all rows need only one or two."""
    unmixing = np.eye(len(signals))
    every = signals.shape[1] // (WARM_UP_ROWS_PER_TAG * len(signals))
    if every < 3:
        return _converge(signals, correlation, unmixing, MOST_STEPS, TOLERANCE)
    part = np.ascontiguousarray(signals[:, ::every])
    part -= part.mean(axis=1, keepdims=True)
    unmixing = _converge(part, (part @ part.T).astype(float) / part.shape[1], unmixing, MOST_STEPS, TOLERANCE)
    # The steps converge quadratically: after one of a few degrees, the next would be far below the noise.
    return _converge(signals, correlation, unmixing, MOST_FULL_STEPS, 30 * TOLERANCE)


def _converge(
    signals: np.ndarray, covariance: np.ndarray, unmixing: np.ndarray, steps: int, tolerance: float
) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariance)
    spreads = np.sqrt(np.maximum(variances, 1e-9))
    whitening = np.ascontiguousarray((axes / spreads).T)
    rotation = _nearest_rotation(unmixing @ (axes * spreads))
    for _ in range(steps):
        check_stop()
        if _step(signals, whitening, rotation) < tolerance:
            break
    return rotation @ whitening


@kernel
def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return np.ascontiguousarray(left) @ np.ascontiguousarray(right)


@kernel
def _step(signals: np.ndarray, whitening: np.ndarray, rotation: np.ndarray) -> float:
    """One fixed-point step of `rotation`, in place. Returns 1 - the cosine of its largest turn."""
    tags, rows = signals.shape
    unmixing = rotation @ whitening
    moments, slopes = np.zeros((tags, tags)), np.zeros(tags)
    buffer = np.empty(BLOCK, f32)
    for start in range(0, rows, BLOCK):
        stop = min(start + BLOCK, rows)
        source = buffer[: stop - start]
        for component in range(tags):
            source[:] = 0
            for tag in range(tags):
                add_scaled(source, unmixing[component, tag], signals[tag, start:stop])
            _tanh(source)
            slopes[component] += len(source) - dot(source, source)
            for tag in range(tags):
                moments[component, tag] += dot(source, signals[tag, start:stop])
    stepped = moments @ whitening.T
    for component in range(tags):
        for axis in range(tags):
            stepped[component, axis] -= slopes[component] * rotation[component, axis]
    stepped = _nearest_rotation(stepped)
    turn = 0.0
    for component in range(tags):
        cosine = 0.0
        for axis in range(tags):
            cosine += stepped[component, axis] * rotation[component, axis]
            rotation[component, axis] = stepped[component, axis]
        turn = max(turn, 1 - abs(cosine))
    return turn


@kernel
def _tanh(values: np.ndarray) -> None:
    """In place, by Lambert's continued fraction, which vectorises and is right to 1e-4."""
    for row in range(len(values)):
        x = min(max(values[row], f32(-4.97)), f32(4.97))
        square = x * x
        above = f32(135135) + square * (f32(17325) + square * (f32(378) + square))
        below = f32(135135) + square * (f32(62370) + square * (f32(3150) + square * f32(28)))
        values[row] = x * above / below
