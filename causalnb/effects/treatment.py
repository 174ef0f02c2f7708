"""The rows and columns for `estimate_att`: checked, with categories spelt out and incomplete rows counted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing
from causalnb.core.kernels import kernel
from causalnb.historian.history import History
from causalnb.historian.table import Data, Tag, as_table

MOST_CATEGORIES = 50
MOST_COVARIATES = 500


class Sample(NamedTuple):
    groups: tuple[np.ndarray, np.ndarray]
    """The treated and the controls, as in `propensity`. Each variable is centred on the controls."""
    treated: np.ndarray
    names: list
    unit: float
    """What the outcome was divided by."""
    index: pd.Index
    rows: np.ndarray
    has_clock: bool
    notes: list[str]


def sample_of(data: Data, treatment: Tag, outcome: Tag, covariates: Iterable[Tag] | None) -> Sample:
    named: Any = [covariates] if isinstance(covariates, str | int) else covariates
    wanted = [] if named is None else list(dict.fromkeys(named))
    frame = data.data if isinstance(data, History) else data
    words = _categories(frame, wanted)
    table = as_table(
        data, [treatment, outcome, *(tag for tag in wanted if tag not in words)], in_time_order=False
    )
    if len(table.book.names) < 2 + len(wanted) - len(words):
        raise DataError("The treatment, the outcome and the covariates must all be different columns.")
    flags, outcomes, *numbers = (np.ascontiguousarray(each.values) for _, each in table.frame.items())
    columns = dict(zip(table.book.names[2:], numbers, strict=True))
    for tag in words:
        columns |= _indicators(frame[tag])
    if len(columns) > MOST_COVARIATES:
        raise DataError(f"{len(columns)} covariates are more than the limit of {MOST_COVARIATES}.")

    variables, notes = [*columns.values(), outcomes], table.notes
    missing = np.isnan(flags)
    for values in variables:
        missing |= np.isnan(values)
    rows = np.flatnonzero(~missing)
    if len(rows) < len(flags):
        notes.append(f"Set aside {counted(len(flags) - len(rows), 'row')} with a missing value.")
    if table.has_clock and not table.frame.index.is_monotonic_increasing:
        rows = rows[table.frame.index[rows].argsort(kind="stable")]
    treated = _treated(flags.take(rows), treatment, len(columns))
    places = rows.compress(treated), rows.compress(~treated)
    groups = tuple(np.empty((1 + len(variables), len(each)), np.float32) for each in places)
    groups[0][0] = groups[1][0] = 1
    for j, values in enumerate(variables, 1):
        unit = _split(values, *places, groups[0][j], groups[1][j])
    return Sample(
        (groups[0], groups[1]), treated, list(columns), unit, frame.index, rows, table.has_clock, notes
    )


@kernel
def _split(
    values: np.ndarray, ones: np.ndarray, zeros: np.ndarray, treated: np.ndarray, controls: np.ndarray
) -> float:
    """Fill both groups' rows, centred and scaled so that float32 keeps their digits. Gives the scale."""
    first, total, sizes = values[zeros[0]], 0.0, 0.0
    for i in range(len(zeros)):
        total += values[np.uint64(zeros[i])] - first
        sizes += abs(values[np.uint64(zeros[i])] - first)
    for i in range(len(ones)):
        sizes += abs(values[np.uint64(ones[i])] - first)
    centre, unit = first + total / len(zeros), max(sizes / (len(ones) + len(zeros)), 1e-300)
    for places, group in ((ones, treated), (zeros, controls)):
        for i in range(len(places)):
            group[i] = (values[np.uint64(places[i])] - centre) / unit
    return unit


def _categories(frame: object, tags: list[Tag]) -> list[Tag]:
    if not isinstance(frame, pd.DataFrame) or not frame.columns.is_unique:
        return []
    kinds = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    return [tag for tag in tags if tag in kinds and kinds[tag].kind == "O" and _is_category(frame[tag])]


def _is_category(column: pd.Series) -> bool:
    """A categorical column, or one of words. Numbers typed as text stay numbers."""
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    return isinstance(column.dtype, pd.CategoricalDtype) or 2 * numbers.count() <= column.count()


def _indicators(column: pd.Series) -> dict[Tag, np.ndarray]:
    codes, categories = pd.factorize(column)
    if not 0 < len(categories) <= MOST_CATEGORIES:
        raise DataError(
            f"{column.name} has {len(categories):,} different words, and a covariate may have 1 to "
            f"{MOST_CATEGORIES}. Group them, or leave it out."
        )
    return {
        f"{column.name} = {name}": np.where(codes < 0, np.nan, codes == k)
        for k, name in enumerate(categories)
    }


def _treated(flags: np.ndarray, treatment: Tag, covariates: int) -> np.ndarray:
    treated = flags == 1
    if len(others := flags[~treated & (flags != 0)]):
        raise DataError(
            f"{treatment} must be 0 or 1, or False or True, but it holds {listing(np.unique(others), 3)}. "
            "Make such a column first, or use effect_timeline for a tag that moves freely."
        )
    ones, needed = np.count_nonzero(treated), covariates + 3
    if ones < 2 or len(flags) - ones < needed:
        raise DataError(
            f"{treatment} gives {counted(ones, 'treated row')} and {counted(len(flags) - ones, 'control')} "
            f"with every value present. Matching needs at least 2 and {needed}."
        )
    return treated
