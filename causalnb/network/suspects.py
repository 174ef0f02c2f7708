"""Which tag to blame for a stretch of rows, and what changed about it."""

import numpy as np
import pandas as pd

from causalnb.core.errors import listing
from causalnb.historian.table import Tag
from causalnb.network.model import NormalModel
from causalnb.network.similarity import similarity_of

STUCK_EVIDENCE = 25.0
UNMOVED_DISCOUNT = 0.25
ROWS_AROUND_ONSET = 20
CLEAR_EVIDENCE = 0.1
CLEAR_SPREAD_RATIO = 1.3
CLEAR_RELATION_CHANGE = 0.2


def evidence(residuals: np.ndarray, shifts: np.ndarray, model: NormalModel) -> tuple[np.ndarray, np.ndarray]:
    """Per tag, the residual energy beyond normal: that of a steady offset, and that of scatter.

    `shifts` are the tags' own moves, in their spreads. If two disagree, the one that moved is blamed.
    """
    known = np.isfinite(residuals)
    counts = np.maximum(known.sum(axis=0), 1)
    filled = np.where(known, residuals, 0).astype(float)
    mean = filled.sum(axis=0) / counts
    scatter = np.einsum("ij,ij->j", filled, filled) / counts - mean**2
    # An offset may lie in the process, where it shifts one residual, or in an instrument.
    offset = np.maximum(mean**2, (mean @ model.bias_finder) ** 2) * known.any(axis=0)
    offset *= 1 - UNMOVED_DISCOUNT / (1 + np.nan_to_num(shifts) ** 2)
    stuck = np.isinf(residuals).mean(axis=0)
    return offset, np.maximum(scatter - 1, 0) + stuck * (STUCK_EVIDENCE + 2 * np.max(offset + scatter))


def shifts_of(columns: list[np.ndarray], rows: np.ndarray, model: NormalModel) -> np.ndarray:
    """Each tag's move from normal, in its spreads. A drifting tag's is that across the first of the rows."""
    before = np.arange(rows[0] - ROWS_AROUND_ONSET, rows[0]).clip(0)
    parts = rows[:: len(rows) // 500 + 1], rows[:ROWS_AROUND_ONSET], before
    during, first, earlier = (_means(np.array([values[part] for values in columns])) for part in parts)
    moves = np.where(model.drifts, first - earlier, during - model.habits["centre"].to_numpy())
    return moves / model.habits["spread"].to_numpy()


def _means(values: np.ndarray) -> np.ndarray:
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    return np.nansum(values, axis=1) / np.where(counts, counts, np.nan)


def describe_changes(
    data: pd.DataFrame, residuals: np.ndarray, shifts: np.ndarray, normal: pd.DataFrame, model: NormalModel
) -> pd.DataFrame:
    """Per tag: evidence, change, shift, spread ratio, and the neighbours whose relation to it changed."""
    offset, scatter = evidence(residuals, shifts, model)
    moved = np.abs(similarity_of(data.to_numpy(), "cosine") - similarity_of(normal.to_numpy(), "cosine"))
    varies = (normal.max() > normal.min()).to_numpy()
    ratio = (data.std() / normal.std().where(varies)).to_numpy()
    roughness = (data.diff().abs().mean() / normal.diff().abs().mean().where(varies)).to_numpy()
    reliance = np.abs(model.weights).sum(axis=0).T
    neighbours = [_neighbours(moved[tag], reliance[tag], data.columns) for tag in range(len(moved))]
    wider = np.fmax(ratio, roughness)
    keeps_spread = (wider < CLEAR_SPREAD_RATIO) | ((moved.max(axis=1) > 0.6) & (wider < 2))
    change = np.select(
        [
            np.isinf(residuals).any(axis=0),
            offset + scatter < CLEAR_EVIDENCE,
            ~varies | (offset >= scatter),
            keeps_spread & np.array([bool(each) for each in neighbours]),
        ],
        ["stuck", "", "level", "relation"],
        "spread",
    )
    return pd.DataFrame(
        {
            "evidence": offset + scatter,
            "change": change,
            "shift": (data.mean() - normal.mean()).to_numpy(),
            "spread ratio": ratio,
            "neighbours": neighbours,
        },
        data.columns,
    )


def _neighbours(moved: np.ndarray, reliance: np.ndarray, tags: pd.Index) -> list[Tag]:
    """Of the tags whose similarity to this one changed, those that its prediction leans on most."""
    order = np.argsort(-moved * reliance, kind="stable")
    return [tags[other] for other in order if moved[other] > CLEAR_RELATION_CHANGE][:3]


def in_words(finding: pd.Series, unit: str) -> str:
    """One row of `describe_changes`, as the end of a sentence."""
    shift = f"{abs(finding['shift']):.3g} {unit}".strip()
    ratio = finding["spread ratio"]
    return {
        "stuck": "it is stuck at one value",
        "level": f"its level is off ({shift} {'above' if finding['shift'] > 0 else 'below'} normal)",
        "spread": "it is more erratic than normal"
        + (f" ({ratio:.2g} times the spread)" if ratio > 1.1 else ""),
        "relation": f"its relation to {listing(finding['neighbours'])} changed",
        "": "nothing about it changed clearly",
    }[finding["change"]]
