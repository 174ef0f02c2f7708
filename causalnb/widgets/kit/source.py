"""Pieces of the line of code that repeats what was clicked."""

import datetime
from typing import Any

import numpy as np
from IPython import get_ipython


def name_of(value: object, otherwise: str) -> str:
    """The notebook's variable that holds this object, so that the code runs as it stands."""
    shell = get_ipython()
    variables = dict(shell.user_ns) if shell else {}
    names = [name for name, held in variables.items() if held is value and not name.startswith("_")]
    return otherwise if otherwise in names or not names else names[0]


def literal(value: Any) -> str:
    """Python source for a tag, number, time or a collection of them. Times become strings."""
    return repr(_builtin(value))


def call(function: str, /, *sources: str, **options: Any) -> str:
    """`call("cnb.discover", "data", seed=1)`: the positional arguments are source, the options values."""
    return (
        f"{function}({', '.join([*sources, *(f'{key}={literal(each)}' for key, each in options.items())])})"
    )


def _builtin(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.timedelta | np.datetime64):
        return str(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {_builtin(key): _builtin(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(_builtin(each) for each in value)
    return value
