"""Times that are written as one number."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from causalnb.historian.cells.times import DAY, HOUR, MINUTE, NO_TIME, SECOND, Stamps, read_times

EXCEL_ZERO = -25_569 * DAY  # 30 December 1899


@dataclass(frozen=True)
class Count:
    """The ranges are the years from about 1980 to 2100."""

    name: str
    low: float
    high: float
    micros: float = 0
    """The length of one, or 0 for packed digits."""
    zero: int = 0

    def read(self, numbers: np.ndarray, grain: int) -> Stamps:
        known = (numbers >= self.low) & (numbers <= self.high)
        numbers = np.where(known, numbers, self.low)
        if not self.micros:
            digits = pc.utf8_rpad(pa.array(numbers.astype(np.int64), mask=~known).cast(pa.string()), 14, "0")
            return read_times(pc.replace_substring_regex(digits, r"^(\d{8})", r"\1T"))
        grain = grain if self.zero else 1
        wall = np.rint(numbers * (self.micros / grain)).astype(np.int64) * grain + self.zero
        wall[~known] = NO_TIME
        return Stamps(wall) if self.zero else Stamps(wall, np.zeros(len(wall), np.int16), {"UTC"})


EXCEL = Count("Excel day numbers", 29_000, 73_000, DAY, EXCEL_ZERO)
WINCC = Count("millionths of an Excel day", 29e9, 73e9, DAY / 1e6, EXCEL_ZERO)
PACKED = Count("the digits of year, month, day and time", 1980e10, 2100e10)
COUNTS = [
    EXCEL,
    *(Count(PACKED.name, PACKED.low / scale, PACKED.high / scale) for scale in (1e6, 1e2, 1)),
    *(
        Count(f"{unit} since 1970 (UTC)", 3e8 * 1000**n, 4.1e9 * 1000**n, SECOND / 1000**n)
        for n, unit in enumerate(["seconds", "milliseconds", "microseconds", "nanoseconds"])
    ),
]


def count_of(numbers: np.ndarray) -> Count | None:
    """The kind of time in whose range these numbers lie. A total below them does not spoil it."""
    low, high = np.quantile(numbers, [0, 0.9], method="lower")
    return next((count for count in COUNTS if count.low <= low and high <= count.high), None)


def grain_of(cells: list[str], days: np.ndarray) -> int:
    """For fractions of a day: the coarsest of minute, second and millisecond that their decimals allow."""
    decimals = max(len(cell.replace(",", ".").partition(".")[2]) for cell in cells)
    slack, micros = max(0.51 * DAY / 10**decimals, 500), days % 1 * DAY
    fitting = (
        each for each in (MINUTE, SECOND) if (abs(micros - np.rint(micros / each) * each) <= slack).all()
    )
    return next(fitting, 1000)


def time_of_day(numbers: np.ndarray, kind: str, grain: int) -> Stamps:
    """From a "fraction" of a day, whole "hours", or "digits" such as 80500."""
    if kind == "digits":
        micros = numbers // 10_000 * HOUR + numbers // 100 % 100 * MINUTE + numbers % 100 * SECOND
    else:
        micros = np.rint(numbers * (DAY if kind == "fraction" else HOUR) / grain) * grain
    known = (micros >= 0) & (micros <= DAY)
    return Stamps(np.where(known, np.where(known, micros, 0).astype(np.int64), NO_TIME))
