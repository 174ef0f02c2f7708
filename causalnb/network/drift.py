"""Which tags drift: those whose whole range the training data are too short to show."""

from collections.abc import Sequence

import numpy as np

from causalnb.core.progress import check_stop, tracked

BLOCKS = 8
SLOW_SHARE, DRIFT_F = 0.15, 5.0
"""A tag drifts if this share of its variance lies between eighths of the training data, and they differ by
this F ratio more than their own quarters do."""
WANDERING_SHARE = 0.55
"""With this share it drifts, whatever the ratio."""
EXPLAINED = 0.9
"""A tag drifts with others if they explain this share of its drift."""
ON_A_STEADY_PLANT, ON_A_DRIFTING_PLANT = (0.4, 10.0), (0.25, 2.5)
"""The share and ratio for drift that shows only once the other tags are accounted for."""
SHORT_TRAINING_ROWS = 400
SAMPLE_ROWS = 8000


def shortness(rows: int) -> float:
    """1 for a few minutes of training, and towards 0 as it grows."""
    return min(1.0, SHORT_TRAINING_ROWS / rows)


def find_drift(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Per tag: whether it drifts, and whether it does so alone, so that a baseline must follow it.

    Tags that drift together keep their relations, and a fault in one of them still shows against the rest.
    """
    sample = np.column_stack([_thinned(values) for values in tracked(columns, "Looking for drift")])
    moves = np.ptp(sample, axis=0) > 0
    sample = (sample - sample.mean(axis=0)) * moves / np.where(moves, sample.std(axis=0), 1)
    share, ratio = _slowness(sample)
    drifts = (share > WANDERING_SHARE) | ((share > SLOW_SHARE) & (ratio > DRIFT_F))
    covariance, alone = _quick_covariance(sample), np.zeros_like(drifts)
    while len(kept := np.flatnonzero(~alone)):
        check_stop()
        precision = np.linalg.inv(covariance[np.ix_(kept, kept)])
        residuals = sample[:, kept] @ (precision / np.diag(precision))
        own_share, own_ratio = _slowness(residuals)
        unexplained = drifts[kept] & (own_share * residuals.var(axis=0) > (1 - EXPLAINED) * share[kept])
        least_share, least_ratio = ON_A_DRIFTING_PLANT if alone.any() else ON_A_STEADY_PLANT
        hidden = np.where((own_ratio > least_ratio) & ~drifts[kept], own_share, 0)
        if unexplained.any():
            alone[kept[unexplained]] = True
        elif hidden.max() > least_share:  # the worst first, as its drift shows in its neighbours too
            alone[kept[hidden >= 0.95 * hidden.max()]] = True
        else:
            break
    return drifts | alone, alone


def _slowness(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per column, the share of variance between eighths, and its F ratio to that within them."""
    between, finer = (block_means(values, blocks).var(axis=0) for blocks in (BLOCKS, 4 * BLOCKS))
    ratio = (between / (BLOCKS - 1)) / np.maximum((finer - between) / (3 * BLOCKS), 1e-30)
    return between / np.maximum(values.var(axis=0), 1e-8), ratio


def _quick_covariance(sample: np.ndarray) -> np.ndarray:
    """Relations are learnt on what a parabola leaves of each eighth: any two warming tags look related."""
    blocks = np.array_split(sample, BLOCKS)
    curves = [np.linalg.qr(np.vander(np.arange(len(block), dtype=float), 3))[0] for block in blocks]
    quick = np.concatenate(
        [block - each @ (each.T @ block) for block, each in zip(blocks, curves, strict=True)]
    )
    covariance = quick.T @ quick / len(quick)
    return covariance + np.diag(max(1e-3, (sample.shape[1] / len(sample)) ** 2) * np.diag(covariance) + 1e-12)


def _thinned(values: np.ndarray) -> np.ndarray:
    present = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(0, len(values), len(values) // SAMPLE_ROWS + 1), present, values[present])


def block_means(values: np.ndarray, blocks: int) -> np.ndarray:
    return np.array([block.mean(axis=0) for block in np.array_split(values, min(blocks, len(values)))])
