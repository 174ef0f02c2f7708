"""ThresholdExplorer: see what the CRR and DDA thresholds keep, and why."""

from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets
import networkx as nx
import pandas as pd

from causalnb.core.errors import DataError, counted
from causalnb.discovery.expert import KINDS, Expert
from causalnb.discovery.judging import DROPPED, KEPT, UNDECIDED
from causalnb.discovery.result import Discovery
from causalnb.discovery.wording import few_voters
from causalnb.historian.table import Tag, TagBook
from causalnb.widgets.discovery import threshold_plots as plots
from causalnb.widgets.discovery.edge_evidence import EdgeEvidence
from causalnb.widgets.discovery.expert_editor import TOOLS, ExpertEditor
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import columns, row, section, shown, slider, stack
from causalnb.widgets.kit.graph_view import GraphView, Pair
from causalnb.widgets.kit.matrix_view import MatrixView
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call, name_of

MOST_EDGES = 300
MOST_TAGS_BESIDE_THE_PLOTS = 14
CRR_MEANING = "Causality retention rate: the least share of groups that must find an edge"
DDA_MEANING = "Degree of directional asymmetry: how far the groups must agree on its direction"
HINT = (
    "CRR is the share of the groups of rows that find an edge, and DDA how well they agree on its direction."
)


class ThresholdExplorer(Panel):
    """A discovery under two sliders. `crr`, `dda` and `selected` can be set; `graph` and `result` follow.

    With an `editor`, each of its edits rescores the same fits at once.
    """

    def __init__(
        self,
        found: Discovery,
        editor: ExpertEditor | None = None,
        crr: float | None = None,
        dda: float | None = None,
    ) -> None:
        if not isinstance(found, Discovery):
            raise DataError(f"Give the result of discover, not a {type(found).__name__}.")
        if editor is not None and not isinstance(editor, ExpertEditor):
            raise DataError(f"editor must be an ExpertEditor, not a {type(editor).__name__}.")
        start = found.with_thresholds(crr, dda)
        super().__init__("Causal network")
        self.found, self.editor = found, editor
        self._scored = found if editor is None else found.rescore(_within(editor.expert, found.book))

        self._crr = slider("CRR", start.crr_threshold, 0, 1, 0.01, CRR_MEANING)
        self._dda = slider("DDA", start.dda_threshold, 0, 1, 0.01, DDA_MEANING)
        self.show_dropped = ipywidgets.Checkbox(description="Show dropped edges", indent=False)
        book = _marking_set_aside(found)
        self.graph_view = GraphView(book, self._standing(), height=490)
        self._is_large = len(book.names) > MOST_TAGS_BESIDE_THE_PLOTS
        self.heat_map = MatrixView(book, height=520, dense=self._is_large)
        self.scatter = plots.ThresholdScatter(
            self.guarded(lambda pair: setattr(self, "selected", pair)), height=340 if self._is_large else 190
        )
        tools: dict[Any, str] = {**TOOLS, None: "Leave to the data"}
        self._tools = {kind: self.button(tool, partial(self._state, kind)) for kind, tool in tools.items()}
        self.evidence = EdgeEvidence(found, list(self._tools.values()))
        self._reading = ipywidgets.HTML()
        self._arrange()

        for control in (self._crr, self._dda, self.show_dropped):
            self.watch(control, self._redraw)
        self.graph_view.on_select(self.guarded(self._show_selection))
        self.heat_map.on_select(lambda pairs: setattr(self.graph_view, "selected", pairs))
        if editor is not None:
            editor.observe(self._follow_editor, "expert")
        self._show_scores()

    @property
    def crr(self) -> float:
        return float(self._crr.value)

    @crr.setter
    def crr(self, value: float) -> None:
        self._crr.value = self._scored.with_thresholds(crr=value).crr_threshold

    @property
    def dda(self) -> float:
        return float(self._dda.value)

    @dda.setter
    def dda(self, value: float) -> None:
        self._dda.value = self._scored.with_thresholds(dda=value).dda_threshold

    @property
    def selected(self) -> Pair | None:
        """The (cause, effect) whose evidence is shown."""
        return next(iter(self.graph_view.selected), None)

    @selected.setter
    def selected(self, pair: Pair | None) -> None:
        self.graph_view.selected = [] if pair is None else [pair]

    @property
    def result(self) -> Discovery:
        return self._scored.with_thresholds(self.crr, self.dda)

    @property
    def graph(self) -> nx.DiGraph:
        return self.result.graph()

    @property
    def code(self) -> str:
        source = name_of(self.found, "found")
        if self._scored.expert != self.found.expert:
            source += f".rescore(cnb.{self._scored.expert!r})"
        return call(f"{source}.with_thresholds", crr=self.crr, dda=self.dda)

    def tidy(self) -> None:
        """Lay the tags out for the present edges."""
        self.graph_view.lay_out(self._standing())

    def close(self) -> None:
        if getattr(self, "comm", None) is not None and self.editor is not None:
            self.editor.unobserve(self._follow_editor, "expert")
        super().close()

    def _arrange(self) -> None:
        tidy = self.button("Tidy", self.tidy, tooltip="Put the causes above their effects")
        meaning = "Labels give CRR and delay. The heat map frames the same edges."
        key = markup.legend(plots.GRAPH_KEY) + markup.text(meaning, "hint")
        scores = [section("CRR against DDA", self.scatter), section("CRR of every pair", self.heat_map)]
        hint = ipywidgets.HTML(markup.text(HINT, "hint"))
        controls = stack(row(self._crr, self._dda, self.show_dropped, tidy), hint)
        graph, details = stack(self.graph_view, ipywidgets.HTML(key)), [self._reading, self.evidence]
        if self._is_large:
            self.show(controls, graph, *details, columns(*scores, widths=(2, 3)))
        else:
            self.show(controls, columns(graph, stack(*scores), widths=(5, 4)), *details)

    def _standing(self) -> list[Pair]:
        pairs = self.result.pairs()
        return plots.pairs_of(pairs[pairs["status"] != DROPPED])

    def _state(self, kind: str | None) -> None:
        if self.selected is None:
            return
        if self.editor is None:
            self._rescore(self._scored.expert.with_edge(*self.selected, kind))
        else:
            self.editor.set(*self.selected, kind)

    def _follow_editor(self, change: Any) -> None:
        with self.errors_in_place():
            self._rescore(_within(change["new"], self.found.book))

    def _rescore(self, expert: Expert) -> None:
        self._scored = self.found.rescore(expert)
        self._show_scores()

    def _show_scores(self) -> None:
        """Draw what no threshold changes, then the rest."""
        pairs = self._scored.pairs()
        self.heat_map.draw(plots.heat_cells(pairs, figures=not self.heat_map.dense))
        self.scatter.place(pairs)
        self._show_selection(self.graph_view.selected)

    def _show_selection(self, selected: list[Pair]) -> None:
        self.heat_map.selected = selected
        self.scatter.ring(selected)
        shown(self.evidence, bool(selected))
        for pair in selected:
            self.evidence.plot(self._scored, *pair)
            for kind, button in self._tools.items():
                button.disabled = kind == self._scored.expert.statements().get(pair)
        self._redraw()

    def _redraw(self) -> None:
        result, selected = self.result, self.graph_view.selected
        pairs = result.pairs()
        edges = plots.graph_edges(pairs, self.crr, selected, self.show_dropped.value)
        edges.sort(key=lambda edge: ((edge.cause, edge.effect) not in selected, edge.style == "faint"))
        self.graph_view.draw(edges[:MOST_EDGES])
        self.scatter.judge(pairs, self.crr, self.dda)
        self.heat_map.outline(plots.heat_outlines(pairs))
        too_many = f" The graph draws the {MOST_EDGES} of highest CRR." if len(edges) > MOST_EDGES else ""
        self.say(_tally(pairs) + few_voters(result.confidence) + too_many)
        if self.selected is None:
            advice = markup.text("Click an edge, a point or a cell for its evidence.", "hint")
            self._reading.value = markup.text(result.verdict) + advice
        else:
            self._reading.value = ""
            self.evidence.describe(result, *self.selected)


def _tally(pairs: pd.DataFrame) -> str:
    if not len(pairs):
        return "No group found an edge, so the thresholds have nothing to judge."
    status = pairs["status"].to_numpy()
    undecided = {frozenset(pair) for pair in plots.pairs_of(pairs[status == UNDECIDED])}
    kept, dropped = int((status == KEPT).sum()), int((status == DROPPED).sum())
    return f"{counted(kept, 'edge')} kept, {counted(len(undecided), 'pair')} undecided, {dropped:,} dropped."


def _within(expert: Expert, book: TagBook) -> Expert:
    """An editor may hold more tags than were analysed."""
    known: set[Tag] = set(book.names)
    return Expert(*([pair for pair in getattr(expert, kind) if known.issuperset(pair)] for kind in KINDS))


def _marking_set_aside(found: Discovery) -> TagBook:
    marks = {tag: f"{found.book.descriptions.get(tag, '')} [set aside]".strip() for tag in found.set_aside}
    return replace(found.book, descriptions={**found.book.descriptions, **marks})
