"""What was read, converted and set aside, and why."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from causalnb.core.errors import counted, listing
from causalnb.core.storage import Storable

UNITS = {"day": 86_400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}


def spoken(duration: pd.Timedelta) -> str:
    """A length of time as it is said: "5 min", "7.5 min", "2 days"."""
    seconds = duration.total_seconds()
    unit = next((unit for unit, size in UNITS.items() if seconds >= size), "ms")
    number = f"{seconds / UNITS[unit]:.3g}"
    return f"{number} {unit}{'s' if unit == 'day' and number != '1' else ''}"


def set_aside_table(counts: Counter[tuple[str, str]] | None = None) -> pd.DataFrame:
    rows = [(tag, reason, count) for (tag, reason), count in (counts or Counter()).most_common() if count]
    return pd.DataFrame(rows, columns=["tag", "reason", "samples"]).astype({"samples": int})


@dataclass(repr=False, eq=False)
class ReadReport(Storable):
    sources: list[str] = field(default_factory=list)
    """Each file or server, with its shape."""
    rows_read: int = 0
    assumed: list[str] = field(default_factory=list)
    """Sentences on how the source was understood."""
    set_aside: pd.DataFrame = field(default_factory=set_aside_table)
    """The samples that became missing or were dropped: tag, reason and their number."""

    def sentences(self) -> list[str]:
        read = (
            [f"Read {counted(self.rows_read, 'row')} from {listing(self.sources)}."] if self.sources else []
        )
        totals = self.set_aside.groupby("reason")["samples"].sum().sort_values(ascending=False)
        reasons = listing((f"{reason} ({count:,})" for reason, count in totals.items()), 20)
        lost = [f"Set aside {counted(int(totals.sum()), 'sample')}: {reasons}."] if len(totals) else []
        return [*read, *self.assumed, *lost]

    def __repr__(self) -> str:
        details = [self.set_aside.to_string(index=False, max_rows=60)] if len(self.set_aside) else []
        return "\n".join([*self.sentences(), *details]) or "This history was made from a table."
