"""The rows and columns for `estimate_att`: checked, with categories spelt out and incomplete rows counted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing
from causalnb.historian.history import History
from causalnb.historian.table import Data, Tag, as_table

MOST_CATEGORIES = 50
MOST_COVARIATES = 500


class Sample(NamedTuple):
    table: np.ndarray
    """float32: the covariates, then the outcome, each scaled to a range of 1."""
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
    words = [tag for tag in wanted if _is_category(frame, tag)]
    table = as_table(
        data, [treatment, outcome, *(tag for tag in wanted if tag not in words)], in_time_order=False
    )
    if len(table.book.names) < 2 + len(wanted) - len(words):
        raise DataError("The treatment, the outcome and the covariates must all be different columns.")
    flags, outcomes, *numbers = (table.column(tag) for tag in table.book.names)
    columns = dict(zip(table.book.names[2:], numbers, strict=True))
    for tag in words:
        columns |= _indicators(frame[tag])
    if len(columns) > MOST_COVARIATES:
        raise DataError(f"{len(columns)} covariates are more than the limit of {MOST_COVARIATES}.")

    values, notes = np.array([*columns.values(), outcomes]), table.notes
    rows = np.flatnonzero(~np.isnan(values.sum(axis=0) + flags))
    if len(rows) < len(flags):
        notes.append(f"Set aside {counted(len(flags) - len(rows), 'row')} with a missing value.")
    if shuffled := table.has_clock and not table.frame.index.is_monotonic_increasing:
        rows = rows[table.frame.index[rows].argsort(kind="stable")]
    if shuffled or len(rows) < len(flags):
        values, flags = values.take(rows, axis=1), flags[rows]
    treated = _treated(flags, treatment, len(columns))
    values -= values.min(axis=1, keepdims=True)
    spans = np.maximum(values.max(axis=1), 1e-300)
    scaled = np.multiply(
        values, 1 / spans[:, None], out=np.empty(values.shape, np.float32), casting="same_kind"
    )
    index = frame.index
    return Sample(scaled, treated, list(columns), float(spans[-1]), index, rows, table.has_clock, notes)


def _is_category(frame: object, tag: Tag) -> bool:
    """A categorical column, or one of words. Numbers typed as text stay numbers."""
    if not isinstance(frame, pd.DataFrame) or not frame.columns.is_unique or tag not in frame.columns:
        return False
    column = frame[tag]
    if column.dtype.kind != "O":
        return False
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
    ones, needed = int(treated.sum()), covariates + 3
    if ones < 2 or len(flags) - ones < needed:
        raise DataError(
            f"{treatment} gives {counted(ones, 'treated row')} and {counted(len(flags) - ones, 'control')} "
            f"with every value present. Matching needs at least 2 and {needed}."
        )
    return treated
