"""What every result offers. The cell display and the report are built from these parts alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from causalnb.core import storage
from causalnb.core.files import PathLike


@dataclass(kw_only=True, eq=False, repr=False)
class Result(storage.Storable, ABC):
    """Subclasses are dataclasses with the same three options."""

    title: ClassVar[str]

    notes: list[str] = field(default_factory=list)
    """Sentences on the data's span, what was assumed and what was set aside."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The options that made this result, as plain values."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The finding, in words that a plant engineer would use."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Tables for reading, by caption. A cell shows the first; the report shows all."""

    @abstractmethod
    def plot(self) -> Any:
        """A matplotlib figure, which survives in a saved notebook."""

    @abstractmethod
    def explore(self) -> Any:
        """This result's widget."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write a file that `causalnb.load` opens. An existing file is kept unless `overwrite` is true."""
        return storage.save(self, path, overwrite)

    def __repr__(self) -> str:
        return f"{self.title}: {self.verdict}"

    def _repr_html_(self) -> str:
        from causalnb.views.html import cell_html

        return cell_html(self)
