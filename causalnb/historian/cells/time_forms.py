"""The ways in which a time is written.

A stamp's shape is its text with every digit turned to 0. A column has few shapes, so each is matched once,
and the digits of all its rows are then picked out by position.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

MONTH_NAMES = [
    "jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz|mrt", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aoû|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|déc|dic",
]  # fmt: skip

_NAME = rf"(?P<name>(?:{'|'.join(MONTH_NAMES)})[^\W\d]{{0,7}})\.?"
_MINUTES = r"(?P<minute>00?)(?:(?:(?P=colon)|[分m])(?P<second>00?)[秒s]?(?:[.,:](?P<fraction>0+))?|分)?"
_HALF = r"\s*(?P<half>[ap]\.? ?m\.?|上午|下午)?"
_ZONE = (
    r"\s*(?P<zone>[a-z]{1,5})?\s*(?:(?P<sign>[+-])(?P<zone_hour>00?):?(?P<zone_minute>00)?)?"
    r"(?:\s?\[[\w/+-]+\]|\s\([\w ]+\)|(?<=0)\s[a-z_]+)?"
)
_EARLY = r"(?P<early>上午|下午)?\s*"
_TIME = rf"(?:(?:[\sT_,-]+|(?<=日)|:){_EARLY}(?P<hour>00?)"
_TIME += rf"(?:(?P<colon>[:：时点h.\-]?){_MINUTES}|[时点]|(?=\s*[ap]m)){_HALF}{_ZONE})?"
# A period counts from its start.
_UNTIL = r"(?:\s*(?:[~～至—]|to| - |-(?=0000[-/]|00?:00:))\s*0[0:/\-\s年月日时分]*)?"
_YEAR = r"(?P<year>0000|00)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_DATES = [
    rf"(?P<year>0000)[-/.](?:(?P<month>00?)|{_NAME})[-/.](?P<day>00?){_TIME}",
    rf"{_YEAR}\s*年\s*(?P<month>00?)\s*月\s*(?P<day>00?)\s*日?{_TIME}",
    rf"(?P<year>0000)(?P<month>00)(?P<day>00)(?=[T _]0){_TIME}",
    rf"(?P<day>00?)[-/. ]*(?:{_NAME}|(?P<month>00?)月)[-/., ]*{_YEAR}{_TIME}",
    rf"{_NAME}[-/ ]+(?P<day>00?)[-/, ]+{_YEAR}{_TIME}",
    rf"{_NAME} +(?P<day>00?){_TIME} (?P<year>0000)",
    rf"(?P<first>00?)(?P<mark>[-/.]) ?(?P<middle>00?)(?P=mark) ?{_YEAR}{_TIME}",
]
_PATTERNS = [re.compile(_WEEKDAY + date + _UNTIL, re.IGNORECASE) for date in _DATES]
_TIME_OF_DAY = re.compile(
    rf"{_EARLY}(?P<hour>0{{1,4}})[:：时点](?P<minute>00)分?"
    rf"(?::?(?P<second>00)秒?(?:[.,:](?P<fraction>0+))?)?{_HALF}{_ZONE}{_UNTIL}",
    re.IGNORECASE,
)
_ZEROS = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True)
class Form:
    spans: dict[str, tuple[int, int]]
    """The bytes that hold each number."""
    month: int | None
    """The month, if it is named."""
    half: str
    """ "am", "pm" or nothing."""
    zone: str
    sign: int
    mark: str

    @property
    def has_date(self) -> bool:
        return "year" in self.spans

    @property
    def has_time(self) -> bool:
        return "hour" in self.spans

    @property
    def has_open_order(self) -> bool:
        """Whether the day or the month may come first."""
        return "first" in self.spans

    def digits(self, field: str) -> int:
        start, stop = self.spans[field]
        return stop - start


def shape_of(cell: str) -> str:
    return cell.translate(_ZEROS)


def form_of(cell: str) -> Form | None:
    """How this date, time or both is written, or None if it is neither."""
    return _form(shape_of(cell)) if 4 <= len(cell) <= 70 else None


@lru_cache(4096)
def _form(shape: str) -> Form | None:
    match = next(filter(None, (each.fullmatch(shape) for each in (*_PATTERNS, _TIME_OF_DAY))), None)
    if match is None:
        return None
    parts = {field: text for field, text in match.groupdict().items() if text}
    spans = {
        field: (len(shape[: match.start(field)].encode()), len(shape[: match.end(field)].encode()))
        for field, text in parts.items()
        if text[0] == "0"
    }
    named = (n for n, names in enumerate(MONTH_NAMES, 1) if re.match(names, parts.get("name", ""), re.I))
    half = parts.get("half", parts.get("early", " "))[0].lower()
    return Form(
        spans,
        month=next(named, None),
        half={"a": "am", "上": "am", "p": "pm", "下": "pm"}.get(half, ""),
        zone=parts.get("zone", "").upper(),
        sign={"+": 1, "-": -1}.get(parts.get("sign", ""), 0),
        mark=parts.get("mark", ""),
    )
