"""What the user asked `read_historian` for, checked once."""

import codecs
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import date, datetime, timedelta, timezone, tzinfo
from numbers import Number
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd

from causalnb.core.errors import DataError, check_choice, check_number, unknown


@dataclass
class Request:
    """The fields are the options of `read_historian`, which describes them."""

    tags: Any = None
    start: Any = None
    end: Any = None
    every: Any = None
    tz: Any = None
    dayfirst: bool | None = None
    yearfirst: bool = False
    max_gap: Any = None
    quality: Any = None
    missing: Any = ()
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    time_column: str | bool | None = None
    tag_column: str | None = None
    query: str | None = None
    table: str | None = None
    params: Mapping[str, Any] | None = None
    timeout: float = 60
    security: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Request":
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        return cls(**options)

    def __post_init__(self) -> None:
        if self.dayfirst not in (None, True, False):
            raise DataError(f"dayfirst must be True or False, not {self.dayfirst!r}.")
        if self.tags is not None:
            self.tags = list(dict.fromkeys(str(tag) for tag in _several(self.tags)))
            if not self.tags:
                raise DataError("tags is empty. Name at least one tag, or leave the option out.")
        self.tz = None if self.tz is None else zone_named(self.tz)
        self.start, self.end = self._moment("start", self.start), self._moment("end", self.end)
        if self.start and self.end and self.on_wall(self.start) > self.on_wall(self.end):
            raise DataError(f"start ({self.start}) is after end ({self.end}). Swap them.")
        self.every, self.max_gap = _duration("every", self.every), _duration("max_gap", self.max_gap)
        try:
            self.missing = [float(code) for code in _several(() if self.missing is None else self.missing)]
        except (TypeError, ValueError):
            raise DataError(f"missing must list numbers, like [-9999], not {self.missing!r}.") from None
        if self.decimal is not None:
            check_choice("decimal mark", self.decimal, (".", ","))
        if self.encoding is not None:
            try:
                self.encoding = codecs.lookup(self.encoding).name
            except (LookupError, TypeError):
                raise unknown("encoding", self.encoding, ["utf-8", "utf-16", "gbk", "cp1252"]) from None
        check_number("timeout", self.timeout, 0.01, 86_400)

    def on_wall(self, moment: pd.Timestamp) -> pd.Timestamp:
        """What the plant's clock shows at this moment."""
        return (moment.tz_convert(self.tz) if moment.tz and self.tz else moment).tz_localize(None)

    def settings(self) -> dict[str, Any]:
        """The options that were given, as text. A query and its parameters may hold secrets and stay out."""
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        defaults: dict[str, Any] = {each.name: each.default for each in fields(self)} | {"missing": []}
        return {
            name: value if isinstance(value, bool | list) else str(value)
            for name, value in given.items()
            if name not in ("query", "params", "security") and value is not None and value != defaults[name]
        }

    def _moment(self, option: str, value: Any) -> pd.Timestamp | None:
        if value is None:
            return None
        try:
            if isinstance(value, Number):
                raise ValueError
            if isinstance(value, str) and re.match(r"\s*\d\d?[-/.]\d", value) and self.dayfirst is None:
                raise ValueError
            dayfirst = bool(self.dayfirst) and not re.match(r"\s*\d{4}", str(value))
            moment = pd.Timestamp(pd.to_datetime(value, dayfirst=dayfirst))
            if pd.isna(moment):
                raise ValueError
        except (TypeError, ValueError):
            raise DataError(f'{option} must be a time like "2024-03-31 08:00", not {value!r}.') from None
        is_a_day = isinstance(value, str | date) and not isinstance(value, datetime) and ":" not in str(value)
        if option == "end" and is_a_day and moment == moment.normalize():
            is_a_month = re.fullmatch(r"\d{4}-\d\d?", str(value))
            length = pd.DateOffset(months=1) if is_a_month else pd.DateOffset(days=1)
            return moment + length - pd.Timedelta(microseconds=1)
        return moment


def zone_named(name: Any) -> tzinfo:
    """A zone from its name ("Asia/Shanghai") or its offset ("+08:00")."""
    if isinstance(name, tzinfo):
        return name
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d):?(\d\d)?", str(name)):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    try:
        return pd.Timestamp(0, tz=ZoneInfo(name).key).tz  # of the class that this pandas uses
    except (LookupError, OSError, TypeError, ValueError):
        raise unknown("time zone", name, sorted(available_timezones())) from None


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _duration(option: str, value: Any) -> pd.Timedelta | None:
    if value is None:
        return None
    try:
        if isinstance(value, Number) or re.fullmatch(r"[\d.\s]*", str(value)):
            raise ValueError  # a bare number has no unit
        if isinstance(value, str):
            value = re.sub(r"^(?=[a-zA-Z]+$)", "1", value)
            value = re.sub(
                r"(?<=\d)[HSTd]$", lambda unit: {"T": "min"}.get(unit[0], unit[0].swapcase()), value
            )
            if value.endswith("M"):
                raise ValueError  # pandas would read months as minutes
        duration = pd.Timedelta(value)
        if not duration >= pd.Timedelta(milliseconds=1):
            raise ValueError
    except (TypeError, ValueError):
        raise DataError(
            f'{option} must be a length of time like "10s", "5min" or "1h", not {value!r}.'
        ) from None
    return duration
