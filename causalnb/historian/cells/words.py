"""Words among the numbers.

A cell that is no number becomes a NaN whose spare bits say which word it held. So the reason travels with
the sample through every filter and sort, and an empty cell (a plain NaN) stays distinct from a bad one.
"""

import re
import zlib

import numpy as np

QUIET_NAN = 0x7FF8_0000_0000_0000
MOST_STATES = 12
MOST_WORDS = 200
OTHER_TEXT = "other text"

ON = "on true yes open opened running run started active enabled auto automatic ein 开 运行 投入 是 自动 合闸"
OFF = "off false no closed close stopped stop inactive disabled manual man aus 关 停止 停运 退出 否 手动 分闸"
STATES = dict.fromkeys(ON.split(), 1.0) | dict.fromkeys(OFF.split(), 0.0)

STATUS = re.compile(
    r"bad|time ?out|shut ?down|pt created|intf shut|fail|scan off|no (good )?(data|sample|result|value)|"
    r"configure|off-?line|not connect|(over|under) ?range|out of serv|invalid|error|quality|uncertain|"
    r"unit down|tag not found|^#|\d\.#|坏|无效|无数据|故障|超时|超量程|^[-–—?*/. ]+$|"
    r"^[-+]?(q?nan|n/?a|null|none|nat|inf|infinity|missing.*|other text)$",
    re.IGNORECASE,
)
TOTALS = re.compile(
    r"(grand )?totals?|sum(me)?|average|avg|mean|m(in|ax)(imum)?|合计|总计|平均值?|最[大小]值", re.I
)


class Words(dict[int, str]):
    """The words met so far, by their mark."""

    def nan_for(self, word: str) -> float:
        mark = zlib.crc32(word.encode()) | 1 << 32
        self[mark] = word
        return float(np.array(QUIET_NAN | mark, np.uint64).view(np.float64))


def marks_of(values: np.ndarray) -> np.ndarray:
    """The mark of each of these NaNs: a key of Words, or 0 for an empty cell."""
    return (values.view(np.uint64) & np.uint64((1 << 33) - 1)).astype(np.int64)


def is_marked(values: np.ndarray) -> np.ndarray:
    return values.view(np.int64) > QUIET_NAN


def is_empty(values: np.ndarray) -> np.ndarray:
    return values.view(np.uint64) == np.uint64(QUIET_NAN)


def state_codes(words: list[str], columns: list[np.ndarray]) -> dict[str, float]:
    """The numbers that stand for a tag's states. Among measurements, even "Off" is only a status."""
    states = sorted(word for word in words if not STATUS.search(word) and not TOTALS.fullmatch(word))
    known = {word: STATES[word.casefold()] for word in states if word.casefold() in STATES}
    if not states:
        return {}
    numbers = np.concatenate([np.empty(0), *(values[~np.isnan(values)] for values in columns)])
    if len(numbers):
        return known if np.isin(numbers, (0, 1)).all() else {}
    if len(known) == len(states) and len({word.casefold() for word in known}) == len(set(known.values())):
        return known
    if (
        OTHER_TEXT in words
        or not 2 <= len(states) <= MOST_STATES
        or any(re.match(r"[-<>]?\d", s) for s in states)
    ):
        return known
    # On and Off keep their meaning beside a third state such as Tripped.
    kept = known if len(set(known.values())) == len(known) else {}
    others = [word for word in states if word not in kept]
    return kept | {word: float(code) for code, word in enumerate(others, 2 if kept else 0)}
