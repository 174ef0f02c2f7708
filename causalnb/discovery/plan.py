"""Which model to use, and how to cut the rows into its groups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_choice, counted
from causalnb.discovery import estimators, random_rows, stretches, var
from causalnb.discovery.group_fit import GroupFit, enough_rows
from causalnb.discovery.ica import ica_order
from causalnb.discovery.order import direct_order
from causalnb.historian.usable import UsableRows

MODELS = ("auto", "var", "direct", "ica", "resit")
AUTOCORRELATED = 0.2
SLOW_ESTIMATORS = ("RESIT", "CAMUV", "RCD", "BottomUpParceLiNGAM", "MultiGroupRESIT")
"""Their independence tests take time and memory as the square of the rows."""


@dataclass
class Request:
    """The user's options, with None where the default is wanted."""

    model: Any
    groups: int | None
    group_size: int | None
    min_effect: float | None
    max_lag: int | None
    seed: int


@dataclass
class Plan:
    model: str
    fit: Callable[[Any], GroupFit]
    tasks: Iterator[Any]
    groups: int
    group_size: int
    notes: list[str]
    starts: pd.Index | None = None
    """Where each group begins, if groups are stretches of time."""
    max_lag: int | None = None
    ignores_time: bool = False
    """The rows depend on each other, yet the model takes them as independent."""


def make_plan(columns: list[np.ndarray], rows: UsableRows, request: Request) -> Plan:
    model, runs = request.model, rows.stretches()
    memory = _autocorrelation(columns, runs)
    is_series = memory > max(AUTOCORRELATED, 4 / np.sqrt(min(np.count_nonzero(rows.mask), 2000)))
    reasons = []
    if isinstance(model, str):
        check_choice("model", model, MODELS)
    elif isinstance(model, type) or not hasattr(model, "fit"):
        raise DataError(f"model must be one of {MODELS}, or an estimator such as lingam.DirectLiNGAM().")
    if model == "auto":
        model, why = _choose(isinstance(rows.index, pd.DatetimeIndex), is_series, runs)
        reasons.append(f'The model is "{model}", because {why}.')

    name = model if isinstance(model, str) else type(model).__name__
    estimator = estimators.resit() if model == "resit" else None if isinstance(model, str) else model
    fit: Callable[..., GroupFit] = var.fit_stretch
    if estimator is not None:
        fit = partial(estimators.fit_estimator, estimator=estimator, seed=request.seed)
    elif name != "var":
        fit = partial(random_rows.fit_independent, ordering=direct_order if name == "direct" else ica_order)
    # As a float, or min_effect=0 would compile the kernels a second time.
    fit = partial(fit, min_effect=None if request.min_effect is None else float(request.min_effect))

    if model == "var" or estimators.needs_time_order(estimator):
        plan = _in_time(
            name, fit, columns, rows, request, max_lag=request.max_lag if estimator is None else 1
        )
    else:
        plan = _at_random(name, fit, columns, rows, request, estimator)
        plan.ignores_time = is_series
    plan.notes[:0] = reasons
    return plan


def _choose(has_clock: bool, is_series: bool, runs: np.ndarray) -> tuple[str, str]:
    lengths = runs[:, 1] - runs[:, 0]
    if lengths[lengths >= 8].sum() < max(30, lengths.sum() / 4):
        return "direct", "too few rows follow each other without a stop or gap"
    if has_clock:
        return "var", "the rows are ordered in time"
    if is_series:
        return "var", "each row resembles the one before, as in a time series"
    return "direct", "the rows have no clock and look independent"


def _autocorrelation(columns: list[np.ndarray], runs: np.ndarray) -> float:
    """The largest of any tag from one row to the next, in the longest stretch."""
    start, stop = runs[np.argmax(runs[:, 1] - runs[:, 0])]
    largest = 0.0
    for column in columns:
        values = column[start : min(stop, start + 2000)]
        if len(values := values[~np.isnan(values)]) > 2 and np.ptp(values) > 0:
            values = values - values.mean()
            largest = max(largest, abs(values[1:] @ values[:-1]) / (values @ values))
    return largest


def _size(asked: int | None, default: int, available: int, fewest: int) -> int:
    size = min(asked or default, available)
    if size < fewest:
        whose = "The data have" if available < fewest else "group_size gives"
        raise DataError(f"{whose} {counted(size, 'usable row')}, and these tags need at least {fewest}.")
    return size


def _at_random(
    name: str,
    fit: Callable[[Any], GroupFit],
    columns: list[np.ndarray],
    rows: UsableRows,
    request: Request,
    estimator: Any,
) -> Plan:
    available, tags = int(np.count_nonzero(rows.mask)), len(columns)
    if type(estimator).__name__ in SLOW_ESTIMATORS:
        most_rows, most_groups = 400, 10
    elif estimator is not None:
        most_rows, most_groups = 5000, 20
    else:  # ordering costs about the square of the tags for each row
        most_rows, most_groups = int(np.clip(20_000_000 // tags**2, 3000, 100_000)), 100 if tags <= 30 else 30
    fewest = enough_rows(tags)
    default = min(max(available // 2, min(int(0.8 * available), 1000), fewest), most_rows)
    size = _size(request.group_size, default, available, fewest)
    groups = request.groups or (1 if size == available else most_groups)
    tasks = random_rows.random_groups(columns, rows.mask, groups, size, request.seed)
    return Plan(
        name, fit, tasks, groups, size, [f"{counted(groups, 'group')} of {size:,} rows drawn at random."]
    )


def _in_time(
    name: str,
    fit: Callable[[Any], GroupFit],
    columns: list[np.ndarray],
    rows: UsableRows,
    request: Request,
    max_lag: int | None,
) -> Plan:
    runs = rows.stretches()
    max_lag = max_lag or stretches.default_max_lag(runs)
    targets = stretches.target_rows(runs, max_lag)
    most_rows = int(np.clip(1_000_000 // len(columns), 8000, 50_000))
    default = min(max(len(targets) // 20, min(int(0.85 * len(targets)), 8000), enough_rows(0)), most_rows)
    size = _size(request.group_size, default, len(targets), enough_rows(0))
    groups = request.groups or (1 if size == len(targets) else int(np.clip(len(targets) // size, 10, 40)))
    starts = np.linspace(0, len(targets) - size, groups).astype(int)
    tasks = stretches.stretch_groups(columns, rows.index, targets, starts, size, max_lag)
    note = f"{counted(groups, 'group')} of {size:,} consecutive rows, spread over the whole span."
    notes = [note, f"Delays of up to {counted(max_lag, 'row')} were tried."] if name == "var" else [note]
    return Plan(name, fit, tasks, groups, size, notes, rows.index[targets[starts]], max_lag)
