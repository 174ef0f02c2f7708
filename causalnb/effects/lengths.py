"""Windows, steps and delays as users type them. Without a clock they are counts of rows."""

import re
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number

Length: TypeAlias = pd.Timedelta | int


def duration(what: str, value: Any) -> pd.Timedelta:
    advice = f'{what} must be a length of time with its unit, like "24h" or "15min", not {value!r}.'
    if not isinstance(value, str | timedelta | np.timedelta64) or str(value).strip().isdigit():
        raise DataError(advice)
    if isinstance(value, str):  # pandas wants "h" but "D"; engineers type either case
        value = re.sub(r"(?<=[\d ])(d|H)\b", lambda unit: unit[0].swapcase(), value)
    try:
        length = pd.Timedelta(value)
    except ValueError as error:
        raise DataError(advice) from error
    if pd.isna(length):
        raise DataError(advice)
    return length


def lengths(window: Any, step: Any, period: pd.Timedelta | None) -> tuple[Length, Length]:
    """The window and the step, checked against the sampling period."""
    if period is None:
        if isinstance(window, str) or isinstance(step, str):
            raise DataError(
                "The table has no time index, so the window and the step cannot be times. Give it a "
                "DatetimeIndex, or count in rows, like window=1440, step=60."
            )
        check_number("window, in rows,", window, 2, 10**9, whole=True)
        check_number("step, in rows,", step, 1, 10**9, whole=True)
        return int(window), int(step)
    window, step = duration("window", window), duration("step", step)
    if window < 2 * period:
        raise DataError(
            f"A window of {spoken(window)} is too short for a row every {spoken(period)}: matching needs "
            f'hundreds of rows. Try window="{spoken(300 * period)}".'
        )
    if step <= pd.Timedelta(0):
        raise DataError(f'step must be longer than zero, like "1h", not {spoken(step)}.')
    return window, max(step, period)  # a shorter step would only repeat windows


def spoken(length: Length) -> str:
    """A length as one would type it: "24h", "90min"."""
    if not isinstance(length, pd.Timedelta):
        return f"{length} rows"
    for unit in ("D", "h", "min", "s", "ms", "us"):
        count, rest = divmod(length, pd.Timedelta(1, unit))
        if not rest and (unit != "D" or count > 2):
            return f"{count}{unit}"
    return f"{length.value}ns"
