"""ExpertEditor: draw what you know of the plant, and get it back as an `Expert`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import ipywidgets
import pandas as pd
import traitlets

from causalnb.core.errors import DataError, counted, listing
from causalnb.discovery.expert import Expert
from causalnb.discovery.result import Discovery, resolved
from causalnb.historian.history import History
from causalnb.historian.table import Data, Tag, TagBook, as_table
from causalnb.views.palette import GREEN, GREY, ORANGE, PURPLE, RED
from causalnb.widgets.discovery.expert_file import ExpertFile
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import choice, columns, row, section, shown, stack
from causalnb.widgets.kit.frontend import Synced, module, read_source
from causalnb.widgets.kit.graph_view import Edge, EdgeStyle, GraphView, Pair, PairView
from causalnb.widgets.kit.matrix_view import Cell, MatrixView
from causalnb.widgets.kit.panel import Panel

MOST_TAGS = 200
MOST_TAGS_AS_A_GRAPH = 15


class Look(NamedTuple):
    verb: str
    colour: str
    style: EdgeStyle
    sign: str
    label: str = ""


TOOLS = {"required": "Require", "forbidden": "Forbid", "no_influence": "No influence"}
LOOKS = {
    "required": Look("drives", GREEN, "solid", "✓"),
    "forbidden": Look("does not directly drive", RED, "barred", "✕", "✕"),
    "no_influence": Look("has no influence on", PURPLE, "barred", "⊘", "⊘"),
}
FOUND = Look("was found to drive", GREY, "faint", "·")
REFUSED = Look("cannot be joined to", ORANGE, "lagged", "!", "not added")
HINTS = {
    "graph": "Drag or click from a cause to its effect. Click an edge to change it.",
    "matrix": "Click a cell to set it, and again to clear it. Causes are the rows.",
}


class StatementList(PairView):
    _esm = module("statement_list.js")
    _css = read_source("statement_list.css")
    statements = Synced([])


class ExpertEditor(Panel):
    """Require or forbid edges among the tags of a table, a discovery or a list.

    `expert` holds the statements. It can be set, and observed: `editor.observe(handler, "expert")`.
    With a discovery, its edges stand faintly behind the statements, each of which shows its CRR.
    """

    expert = traitlets.Any()

    def __init__(self, source: Data | Discovery | Iterable[Tag], expert: Expert | None = None) -> None:
        self.book = _book_of(source)
        found = source if isinstance(source, Discovery) else None
        expert = resolved(found.expert if found and expert is None else expert, self.book)
        super().__init__("Expert knowledge")
        self._found = None if found is None else found.rescore(None)
        self._found_edges = [] if self._found is None else list(self._found.graph().edges)
        self._earlier: list[Expert] = []
        self._later: list[Expert] = []

        self.tool = choice({f"{LOOKS[kind].sign} {tool}": kind for kind, tool in TOOLS.items()})
        first_view = "graph" if len(self.book.names) <= MOST_TAGS_AS_A_GRAPH else "matrix"
        self.view = choice({"Graph": "graph", "Matrix": "matrix"}, first_view)
        self._undo = self.button("Undo", self.undo, icon="undo", tooltip="Ctrl+Z")
        self._redo = self.button("Redo", self.redo, icon="repeat", tooltip="Ctrl+Y")
        self._tidy = self.button("Tidy", self.tidy, tooltip="Put the causes above their effects")
        self.graph_view = GraphView(
            self.book, [*expert.required, *self._found_edges], editing=True, height=280
        )
        self.matrix_view = MatrixView(self.book, editing=True)
        self._list = StatementList(self.book, editing=True)
        self.file = ExpertFile(self)
        self._hint, self._no_statements = ipywidgets.HTML(), ipywidgets.HTML()
        self._canvas = stack()
        self.show(
            row(self.tool, self.view, self._undo, self._redo, self._tidy),
            columns(self._canvas, section("Statements", self._no_statements, self._list), widths=(5, 2)),
            self.file,
        )
        self._listen()
        self._switch_view()
        self.expert = expert

    @property
    def result(self) -> Expert:
        return self.expert

    @property
    def code(self) -> str:
        return f"cnb.{self.expert!r}"

    def set(self, cause: Tag, effect: Tag, kind: str | None) -> None:
        """State "required", "forbidden" or "no_influence" of a pair; None takes the statement back."""
        self.expert = self.expert.with_edge(self.book.resolve(cause), self.book.resolve(effect), kind)

    def undo(self) -> None:
        self._travel(self._earlier, self._later)

    def redo(self) -> None:
        self._travel(self._later, self._earlier)

    def tidy(self) -> None:
        self.graph_view.lay_out([*self.expert.required, *self._found_edges])

    def static_html(self) -> str:
        sentences = [self._sentence(pair, kind) for pair, kind in self.expert.statements().items()]
        return super().static_html() + markup.bullets(sentences)

    @traitlets.validate("expert")
    def _on_known_tags(self, proposal: Any) -> Expert:
        return resolved(proposal["value"], self.book)

    @traitlets.observe("expert")
    def _remember(self, change: Any) -> None:
        if change["old"] is not None:
            self._earlier.append(change["old"])
            self._later = []
        self._redraw()

    def _travel(self, source: list[Expert], trail: list[Expert]) -> None:
        if source:
            trail.append(self.expert)
            expert = source.pop()
            history = list(self._earlier), list(self._later)
            self.expert = expert
            self._earlier, self._later = history
        self._redraw()

    def _listen(self) -> None:
        self.watch(self.view, self._switch_view)
        for view in (self.graph_view, self.matrix_view, self._list):
            view.on_pair("connect", self.guarded(lambda *pair: self._attempt(pair, self.tool.value)))
            view.on_pair("press", self.guarded(self._toggle))
            view.on_pair("remove", self.guarded(lambda *pair: self._attempt(pair, None)))
            view.on_event("undo", self.guarded(lambda _: self.undo()))
            view.on_event("redo", self.guarded(lambda _: self.redo()))

    def _toggle(self, *pair: Tag) -> None:
        is_set = self.expert.statements().get(pair) == self.tool.value
        self._attempt(pair, None if is_set else self.tool.value)

    def _attempt(self, pair: tuple[Tag, ...], kind: str | None) -> None:
        cause, effect = pair
        try:
            self.set(cause, effect, kind)
        except DataError as contradiction:
            self._redraw(refused=(cause, effect))
            self.show_error(f"Not added. {contradiction}")

    def _switch_view(self) -> None:
        is_graph = self.view.value == "graph"
        grey = " Grey is what the data found." if self._found_edges else ""
        self._hint.value = markup.text(HINTS[self.view.value] + grey, "hint")
        self._canvas.children = [self.graph_view if is_graph else self.matrix_view, self._hint]
        shown(self._tidy, is_graph)

    def _redraw(self, refused: Pair | None = None) -> None:
        statements = self.expert.statements()
        looks = dict.fromkeys(self._found_edges, FOUND) | {
            pair: LOOKS[kind] for pair, kind in statements.items()
        }
        if refused and refused not in statements:
            looks[refused] = REFUSED
        self.graph_view.draw(
            Edge(a, b, 0.4, look.label, look.colour, look.style, f"{a} {look.verb} {b}")
            for (a, b), look in looks.items()
        )
        self.matrix_view.draw(
            Cell(a, b, look.colour, 0.3 if look is FOUND else 0.6, look.sign)
            for (a, b), look in looks.items()
        )
        self._list_statements(statements)
        self._undo.disabled, self._redo.disabled = not self._earlier, not self._later
        self.say(_summary(self.expert, self.book))

    def _list_statements(self, statements: dict[Pair, str]) -> None:
        crr = {} if self._found is None else self._found.crr.to_dict("index")
        self._list.statements = [
            {
                "pair": self._list.numbers(*pair),
                "words": self._sentence(pair, kind),
                "remark": _support(crr.get(pair[0], {}).get(pair[1])),
                "colour": LOOKS[kind].colour,
            }
            for pair, kind in statements.items()
        ]
        advice = "None yet. State only what you are sure of: a few edges are enough."
        self._no_statements.value = "" if statements else markup.text(advice, "empty")

    @staticmethod
    def _sentence(pair: Pair, kind: str) -> str:
        return f"{pair[0]} {LOOKS[kind].verb} {pair[1]}"


def _support(crr: float | None) -> str:
    return "" if crr is None else f"{crr:.0%} of the groups find this edge"


def _summary(expert: Expert, book: TagBook) -> str:
    counts = {"required edge": expert.required, "forbidden edge": expert.forbidden}
    parts = [counted(len(pairs), noun) for noun, pairs in counts.items() if pairs]
    if expert.no_influence:
        parts.append(f"{counted(len(expert.no_influence), 'pair')} without influence")
    return f"{listing(parts) or 'No statements'} among {counted(len(book.names), 'tag')}."


def _book_of(source: Any) -> TagBook:
    if isinstance(source, Discovery):
        book = source.book
    elif isinstance(source, History | pd.DataFrame):
        book = as_table(source, in_time_order=False).book
    elif isinstance(source, Iterable) and not isinstance(source, str):
        tags = source.tolist() if hasattr(source, "tolist") else list(source)
        if not all(isinstance(tag, Tag) for tag in tags):
            raise DataError('A list of tags holds their names, like ["current", "damper"].')
        book = TagBook(list(dict.fromkeys(tags)))
    else:
        raise DataError(
            f"Give a table, a result of discover or a list of tags, not a {type(source).__name__}."
        )
    if not 2 <= len(book.names) <= MOST_TAGS:
        raise DataError(
            f"The editor takes 2 to {MOST_TAGS} tags, not {len(book.names):,}. List those that matter."
        )
    return book
