"""What the templates choose for a parameter that the user left empty."""

import math
from typing import Any

import pandas as pd

from causalnb.core.errors import DataError, listing
from causalnb.historian.history import History
from causalnb.historian.table import as_table

ROUND_LENGTHS = "1s 5s 10s 30s 1min 2min 5min 10min 15min 30min 1h 2h 3h 6h 12h 24h 2D 4D 7D 14D 28D 91D 364D"
FEWEST_ROWS, GOOD_ROWS, FEWEST_WINDOWS, STEPS_PER_WINDOW = 70, 280, 6, 24
MOST_TAGS_LISTED = 100


def window_and_step(history: History, window: Any = None, step: Any = None) -> tuple[Any, Any]:
    """The paper's day and hour if they fit; else a window that holds enough rows and fits several times."""
    period, rows = history.period, len(history.data)
    if window is None:
        wanted = GOOD_ROWS if period is None else max(pd.Timedelta("24h") / period, GOOD_ROWS)
        size = max(min(wanted, rows / FEWEST_WINDOWS), FEWEST_ROWS)
        window = round(size) if period is None else _rounded(size * period)
    if step is None:
        try:
            step = max(window // STEPS_PER_WINDOW, 1) if period is None else _step_for(window, period)
        except (TypeError, ValueError):
            step = window  # effect_timeline says what is wrong with the window
    return window, step


def _step_for(window: Any, period: pd.Timedelta) -> pd.Timedelta:
    return max(_rounded(pd.Timedelta(window) / STEPS_PER_WINDOW), period)


def _rounded(length: pd.Timedelta) -> pd.Timedelta:
    nearest = min(map(pd.Timedelta, ROUND_LENGTHS.split()), key=lambda each: abs(math.log(length / each)))
    return nearest if 2 / 3 < nearest / length < 3 / 2 else length


def has_a_timeline(history: History) -> bool:
    """Whether there are rows for two windows."""
    return len(history.data) >= 2 * FEWEST_ROWS


def normal_and_later(history: History, until: Any = None) -> tuple[History, History]:
    """The rows up to `until`, and those after it. By default the first third is taken as normal."""
    index = history.data.index
    rows = len(index) // 3 if until is None else int(history.rows_within([(None, until)]).sum())
    if not 0 < rows < len(index):
        raise DataError(f"Set normal_until between {index[0]} and {index[-1]}, or give a normal_file.")
    return history.keep((index[0], index[rows - 1])), history.keep((index[rows], index[-1]))


def require_tags(history: History, **parameters: Any) -> None:
    """Stop at an empty parameter that only the user can fill, and list the tags to choose from."""
    if empty := [name for name, tag in parameters.items() if tag is None]:
        book = as_table(history).book
        labels = [f"{tag!r}{book.label(tag).removeprefix(str(tag))}" for tag in book.names]
        raise DataError(
            f"Set {listing(empty)} in the parameters cell, and run the notebook again. "
            f"The tags are {listing(labels, MOST_TAGS_LISTED)}."
        )
