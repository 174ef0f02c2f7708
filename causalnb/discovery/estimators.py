"""Models from other libraries: anything with lingam's `fit(X)` and `adjacency_matrix_[effect, cause]`."""

import copy
from typing import Any

import numpy as np

from causalnb.core.errors import DataError
from causalnb.core.progress import stoppable
from causalnb.discovery.group_fit import (
    EDGE,
    GroupFit,
    check_residuals,
    checked_rows,
    no_fit,
    with_open_directions,
)
from causalnb.discovery.random_rows import edges_into, floor_for, residuals_of, standardised
from causalnb.discovery.stretches import Stretch
from causalnb.historian.runs import runs_of

SEED_ATTRIBUTES = ("random_state", "_random_state", "_seed")


def resit() -> Any:
    """lingam's non-linear RESIT, with a spline of each cause."""
    from lingam import RESIT
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import SplineTransformer

    return RESIT(make_pipeline(SplineTransformer(n_knots=5), Ridge(alpha=1e-3)))


def needs_time_order(estimator: Any) -> bool:
    """lingam's time-series models give one matrix per lag."""
    return hasattr(type(estimator), "adjacency_matrices_")


def fit_estimator(
    group: np.ndarray | Stretch, min_effect: float | None, estimator: Any, seed: int
) -> GroupFit:
    """The estimator's own edges and directions. The floor applies to linear same-row edges only."""
    in_time = isinstance(group, Stretch)
    if (prepared := standardised(_longest_run(group) if isinstance(group, Stretch) else group)) is None:
        return no_fit()
    tags, signals, spreads, correlation = prepared
    fitted = _fitted(estimator, signals.T.astype(float), seed)
    if in_time:
        matrices = fitted.adjacency_matrices_
        by_lag = np.array(
            matrices[0] if isinstance(matrices, tuple) else matrices, float
        )  # VARMA adds the MA part
    else:
        by_lag = np.array([fitted.adjacency_matrix_], float)
    by_lag[:, np.eye(len(tags), dtype=bool)] = 0
    is_linear = not np.isin(np.nan_to_num(by_lag), [0, 1]).all()  # non-linear models only mark their edges
    floor = floor_for(min_effect, signals.shape[1], len(tags)) if is_linear and not in_time else 0.0

    found = []
    for effect in range(len(tags)):
        weights = by_lag[:, effect]
        # NaN marks a pair that the model holds to be confounded; one of its two entries will do.
        causes = np.flatnonzero(
            np.where(np.isnan(weights), np.arange(len(tags)) < effect, weights).any(axis=0)
        )
        found += edges_into(effect, causes, correlation, floor)
    edges = np.array(found, EDGE)
    residuals = fitted.residuals_.T if in_time else residuals_of(edges, signals)
    checks = check_residuals(residuals[:, checked_rows(residuals.shape[1])])
    if in_time:
        weights = by_lag[:, edges["effect"], edges["cause"]]
        edges["lag"] = np.argmax(weights != 0, axis=0)
        edges["strength"] = weights[edges["lag"], np.arange(len(edges))]
    edges["strength"] *= spreads[edges["effect"]] / spreads[edges["cause"]]
    is_open = np.isnan(by_lag[0, edges["effect"], edges["cause"]])
    return GroupFit(tags, signals.shape[1], with_open_directions(edges, is_open), *checks)


def _longest_run(stretch: Stretch) -> np.ndarray:
    """Other libraries know nothing of seams and holes, so they get the longest run that has none."""
    present = ~np.isnan(stretch.values)
    whole = np.zeros(present.shape[1], bool)
    whole[stretch.targets] = present[present.mean(axis=1) > 0.5].all(axis=0)[stretch.targets]
    start, stop = max(runs_of(whole).tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
    run = stretch.values[:, start:stop]
    return np.where(np.isnan(run).any(axis=1, keepdims=True), 0, run - run[:, :1]).astype(np.float32)


def _fitted(estimator: Any, rows: np.ndarray, seed: int) -> Any:
    model = copy.deepcopy(estimator)
    for name in SEED_ATTRIBUTES:
        if vars(model).get(name, 0) is None:
            setattr(model, name, seed)
    try:
        with stoppable():
            model.fit(rows)
    except (ValueError, np.linalg.LinAlgError) as error:
        raise DataError(
            f"{type(model).__name__} failed on {rows.shape[0]:,} rows of {rows.shape[1]} tags: {error}"
        ) from error
    if not (needs_time_order(model) or hasattr(model, "adjacency_matrix_")):
        raise DataError(f"{type(model).__name__} gave no adjacency_matrix_, as lingam's estimators do.")
    return model
