"""A run of a plant with one known fault."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from causalnb.core.errors import counted
from causalnb.historian.history import History


@dataclass(repr=False)
class FaultyRun:
    """Simulated data and their truth."""

    history: History
    description: str
    faulty: pd.Series
    """True in the rows in which the fault is present."""
    source: str | None = None
    """The tag that should be blamed, where one is known."""

    @property
    def data(self) -> pd.DataFrame:
        return self.history.data

    @property
    def onset(self) -> Any:
        """The time of the first faulty row, or None for normal running."""
        return self.faulty.idxmax() if self.faulty.any() else None

    def __repr__(self) -> str:
        size = f"{counted(len(self.data), 'row')} of {counted(self.data.shape[1], 'tag')}"
        return f"{self.description} (simulated): {size}. See .history, .data, .faulty, .onset and .source."
