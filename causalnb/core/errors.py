"""The error for bad input, and the messages that several parts share."""

import difflib
import importlib
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from types import ModuleType


class DataError(ValueError):
    """Bad input. The message names the file, tag or row, and says what to do."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a sentence: "a, b and c", cut short after `most`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    """A count with its regular noun: "1 tag", "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unknown(kind: str, name: object, known: Iterable[object]) -> DataError:
    """The error for a misspelt tag or option, with the nearest known one."""
    spellings = {str(each).casefold(): each for each in known}
    nearest = difflib.get_close_matches(str(name).casefold(), spellings, n=1, cutoff=0.5)
    advice = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return DataError(f"There is no {kind} {name!r}.{advice} Known: {listing(spellings.values())}.")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise unknown(option, value, choices)


def check_number(option: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse a value that is not a number from `low` to `high`, both included."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "whole number" if whole else "number"
        raise DataError(f"{option} must be a {kind} from {low:,} to {high:,}, not {value!r}.")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f'This needs {module}. In the causalnb folder, run: pip install ".[{extra}]"'
        ) from error
