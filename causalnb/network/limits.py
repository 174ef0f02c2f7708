"""How far a network moves in normal running: the number behind "changed clearly"."""

import numpy as np
import pandas as pd

from causalnb.network.similarity import FEWEST_ROWS, METRICS, change_per_tag, metrics_of, window_similarities

FEWEST_WINDOWS = 4
MOST_WINDOWS = 200
CHANCE = 0.005
SHRINKING = 0.4
"""It would be one half for independent rows."""


def normal_limits(normal: np.ndarray, window: int, method: str, threshold: float) -> pd.DataFrame:
    """The low and high ends of each metric, and of the change, for windows of this many normal rows.

    Each window is compared with the rest of the normal rows. The ends are prediction limits, so they are
    wider when few windows fit side by side.
    """
    from scipy.special import stdtrit

    rows, tags = normal.shape
    step = max(1, window // 4, (rows - window) // max(20, min(MOST_WINDOWS, 2_000_000 // tags**2)))
    insides = window_similarities(normal, window, step, method)
    outsides = window_similarities(normal, window, step, method, outside=True)
    seen = np.concatenate(
        [
            np.column_stack([metrics_of(inside, threshold), change_per_tag(outside, inside).max(axis=1)])
            for inside, outside in zip(insides, outsides, strict=True)
        ]
    )
    separate = min(len(seen), 1.5 * rows / window)  # overlapping windows are worth half as many again
    reach = -stdtrit(separate - 1, CHANCE) * np.sqrt((separate + 1) / (separate - 1)) * seen.std(axis=0)
    low = np.clip(seen.mean(axis=0) - reach, 0, seen.min(axis=0))
    high = np.maximum(seen.mean(axis=0) + reach, seen.max(axis=0) + 1e-9)
    low[-1] = 0
    return pd.DataFrame({"low": low, "high": high}, [*METRICS, "change"])


def change_limit(normal: np.ndarray, test_rows: int, method: str) -> float:
    """The limit for a test table of this length, or NaN if there are too few normal rows to learn it."""
    rows = len(normal)
    window = min(test_rows, rows // FEWEST_WINDOWS)
    if window < FEWEST_ROWS:
        return np.nan
    limit = normal_limits(normal, window, method, threshold=1).loc["change", "high"]
    if window < test_rows:  # chance differences shrink with more rows, though slowly if the tags are slow
        limit *= ((1 / test_rows + 1 / rows) / (1 / window + 1 / (rows - window))) ** SHRINKING
    return float(limit)
