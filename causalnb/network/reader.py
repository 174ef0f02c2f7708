"""Scoring rows against a model, chunk by chunk."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from causalnb.core.kernels import kernel
from causalnb.core.progress import tracked
from causalnb.core.tasks import single_threaded_blas
from causalnb.network.habits import MEMORY_FIELDS, to_levels
from causalnb.network.model import NormalModel, chunks_of, gathered, lacks_past
from causalnb.network.predictor import LAGS, apply_weights
from causalnb.network.watch import make_signals, watch

CHUNKS_WORTH_A_THREAD, CHUNKS_AHEAD = 16, 3

Levelled = tuple[np.ndarray, np.ndarray, np.ndarray | None]
"""A chunk's levels and residuals, and its doubts if it has any."""


class Reader:
    """Scores rows in the order they come. Everything that it remembers of earlier rows is here."""

    def __init__(self, model: NormalModel) -> None:
        tags = len(model.habits)
        self._model, self._habits = model, np.array(model.habits, order="C")
        self._weights = model.weights[::-1].reshape(-1, tags)
        self._squared_weights = self._weights**2
        windows = np.flatnonzero(model.gains.any(axis=(1, 2)))[-1] + 1
        self._gains = model.gains[:windows].reshape(windows, -1)
        self._smoothed, self._episode = np.zeros((2, *self._gains.shape), np.float32), np.zeros(2)
        self._memory = np.zeros((tags, MEMORY_FIELDS))
        self._levels, self._doubt = np.zeros((2, LAGS, tags), np.float32)
        self._means = np.zeros((2, tags), np.float32)
        self._skipped = np.ones(LAGS - 1)
        self._rows_read = 0

    def read(
        self, columns: Sequence[np.ndarray], skipped: np.ndarray, stopped: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and its residuals: NaN where they are unknown, infinite where a tag is stuck."""
        scores = np.empty(len(skipped), np.float32)
        residuals = np.empty((len(skipped), len(columns)), np.float32)
        with_earlier = np.r_[self._skipped, skipped]
        no_past, self._skipped = lacks_past(with_earlier), with_earlier[len(skipped) :]

        def level(chunk: slice) -> Levelled:
            values = gathered(columns, chunk)
            values[:, stopped[chunk]] = np.nan
            return self._level(values, skipped[chunk])

        def judge(chunk: slice, levelled: Levelled) -> None:
            residuals[chunk] = self._judge(levelled, no_past[chunk], scores[chunk])

        _in_two_stages(level, judge, chunks_of(*residuals.shape))
        scores[: max(0, LAGS - self._rows_read)] = 0
        scores[stopped] = 0
        self._rows_read += len(scores)
        return scores, residuals

    def _level(self, values: np.ndarray, skipped: np.ndarray) -> Levelled:
        levels, doubt = np.empty((2, LAGS + len(skipped), len(values)), np.float32)
        levels[:LAGS], doubt[:LAGS] = self._levels, self._doubt
        doubted = to_levels(values, skipped, self._habits, self._memory, levels[LAGS:], doubt[LAGS:])
        doubted |= bool(self._doubt.any())
        self._levels, self._doubt = levels[-LAGS:], doubt[-LAGS:]
        return levels[LAGS:], apply_weights(self._weights, levels), doubt if doubted else None

    def _judge(self, levelled: Levelled, no_past: np.ndarray, scores: np.ndarray) -> np.ndarray:
        levels, residuals, doubt = levelled
        if doubt is not None:
            added_variance = apply_weights(self._squared_weights, np.maximum(doubt, 0))
            _discount(residuals, added_variance, doubt[LAGS:])
        residuals[no_past] = np.nan
        signals = make_signals(levels, residuals, self._model.usual, self._means)
        watch(signals.reshape(len(signals), -1), self._gains, self._smoothed, self._episode, scores)
        return residuals


@kernel
def _discount(residuals: np.ndarray, added_variance: np.ndarray, doubt: np.ndarray) -> None:
    """A prediction that leans on guesses is trusted less, by the variance that they bring."""
    one, unknown, stuck = np.float32(1), np.float32(np.nan), np.float32(np.inf)
    for row in range(len(residuals)):
        for tag in range(residuals.shape[1]):
            residual = residuals[row, tag] / np.sqrt(one + added_variance[row, tag])
            residuals[row, tag] = (
                unknown if doubt[row, tag] > 0 else stuck if doubt[row, tag] < 0 else residual
            )


def _in_two_stages(
    first: Callable[[slice], Levelled], second: Callable[[slice, Levelled], None], chunks: list[slice]
) -> None:
    """Each stage needs its chunks in order, so a second core can only work one stage behind the first."""
    if len(chunks) < CHUNKS_WORTH_A_THREAD:
        for chunk in tracked(chunks, "Scoring"):
            second(chunk, first(chunk))
        return
    waiting: deque[Future[None]] = deque()
    with single_threaded_blas(), ThreadPoolExecutor(1) as follower:
        for chunk in tracked(chunks, "Scoring"):
            waiting.append(follower.submit(second, chunk, first(chunk)))
            if len(waiting) > CHUNKS_AHEAD:
                waiting.popleft().result()
        for future in waiting:
            future.result()
