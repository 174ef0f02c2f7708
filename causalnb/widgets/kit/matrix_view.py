"""The matrix view: the graph view's pairs as cells, causes in rows and effects in columns."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from causalnb.historian.table import Tag
from causalnb.widgets.kit.frontend import Synced, module, read_source
from causalnb.widgets.kit.graph_view import PairView


class Cell(NamedTuple):
    cause: Tag
    effect: Tag
    colour: str
    depth: float
    """Of the colour, from 0 to 1."""
    text: str = ""


class MatrixView(PairView):
    _esm = module("matrix_view.js")
    _css = read_source("matrix_view.css")
    cells = Synced([])
    outlines = Synced([])
    dense = Synced(False)
    """Cells too small for text, so that many tags are seen at once."""
    height = Synced(480)
    """The greatest height in pixels. Beyond it the cells scroll under their headers."""

    def draw(self, cells: Iterable[Cell]) -> None:
        self.cells = [[*self.numbers(cause, effect), *look] for cause, effect, *look in cells]

    def outline(self, pairs: Iterable[tuple[Tag, Tag, Literal["solid", "dotted"]]]) -> None:
        """Frame some cells. This is apart from `draw` so that a slider need not send every cell again."""
        self.outlines = [[*self.numbers(cause, effect), style] for cause, effect, style in pairs]
