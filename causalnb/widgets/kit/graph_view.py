"""The graph view: tags that hold still, and edges that can be redrawn, picked or drawn by hand."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from causalnb.historian.table import Tag, TagBook
from causalnb.views.layout import positions
from causalnb.views.palette import BLUE
from causalnb.widgets.kit.frontend import FrontEnd, Synced, module, read_source

Pair = tuple[Tag, Tag]
EdgeStyle = Literal["solid", "lagged", "undecided", "barred", "faint"]


@dataclass(frozen=True)
class Edge:
    cause: Tag
    effect: Tag
    weight: float = 0.5
    """From 0 to 1: the line's thickness. NaN draws the thinnest."""
    label: str = ""
    """A few characters, written on the line."""
    colour: str = BLUE
    style: EdgeStyle = "solid"
    """Lagged is dashed, undecided is dotted without a head, and barred ends in a bar."""
    tooltip: str = ""


class PairView(FrontEnd):
    """What the graph and the matrix share: tags, known to the browser by number, and pairs to pick."""

    tags = Synced([])
    picking = Synced("one")
    picked = Synced([])
    editing = Synced(False)

    def __init__(self, book: TagBook, **traits: Any) -> None:
        self.book = book
        self._numbers = {tag: number for number, tag in enumerate(book.names)}
        tags = [
            {"name": str(tag), "detail": book.label(tag).removeprefix(str(tag)).removeprefix(" ·").strip()}
            for tag in book.names
        ]
        super().__init__(tags=tags, **traits)

    @property
    def selected(self) -> list[Pair]:
        """The picked (cause, effect) pairs, in the order of picking. It can be set."""
        return [self._pair(numbers) for numbers in self.picked]

    @selected.setter
    def selected(self, pairs: Iterable[Pair]) -> None:
        self.picked = [self.numbers(*map(self.book.resolve, pair)) for pair in pairs]

    def on_select(self, handler: Callable[[list[Pair]], object]) -> None:
        """`handler(selected)` when the selection changes, in the browser or in Python."""
        self.observe(lambda _: handler(self.selected), "picked")

    def on_pair(
        self, event: Literal["connect", "press", "remove"], handler: Callable[[Tag, Tag], object]
    ) -> None:
        """`handler(cause, effect)` when the user, `editing`, joins two tags, or clicks or deletes a pair."""
        self.on_event(event, lambda message: handler(*self._pair(message["pair"])))

    def numbers(self, cause: Tag, effect: Tag) -> list[int]:
        return [self._numbers[cause], self._numbers[effect]]

    def _pair(self, numbers: Sequence[int]) -> Pair:
        return self.book.names[numbers[0]], self.book.names[numbers[1]]


class GraphView(PairView):
    """A directed graph on the tags of `book`, laid out once from `edges`, the surest first.

        view = GraphView(book, graph.edges, picking="many")      # or "one", or "none"
        view.draw(Edge(a, b, weight=abs(att), label=f"{att:.2f}") for (a, b), att in now.items())
        view.on_select(lambda pairs: ...)

    With `editing=True` a drag, or two clicks, from tag to tag calls the "connect" handler of `on_pair`.
    """

    _esm = module("graph_view.js")
    _css = read_source("graph_view.css")
    places = Synced([])
    edges = Synced([])
    height = Synced(320)
    """The least height in pixels. The view grows to show every label whole."""

    def __init__(self, book: TagBook, edges: Iterable[Pair] = (), **traits: Any) -> None:
        super().__init__(book, **traits)
        self.drawn: list[Edge] = []
        self.lay_out(edges)

    def lay_out(self, edges: Iterable[Pair]) -> None:
        """Move the tags. Nothing else does."""
        self.places = list(positions(self.book.names, edges).values())

    def draw(self, edges: Iterable[Edge]) -> None:
        """Replace the edges: at most one for each (cause, effect)."""
        self.drawn = [edge for edge in edges if edge.cause != edge.effect]
        self.edges = [
            {**vars(edge), "cause": self._numbers[edge.cause], "effect": self._numbers[edge.effect]}
            for edge in self.drawn
        ]
