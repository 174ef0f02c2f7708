"""From a graph to links: each edge with its delay and the covariates that isolate its direct effect."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, listing
from causalnb.core.storage import Storable
from causalnb.effects.lengths import duration
from causalnb.historian.table import Tag, TagBook

MOST_PARENTS = 50

Edge = tuple[Tag, Tag]
Term = tuple[Tag, int, bool]
"""A tag, how many rows back, and whether its move (True) or its level (False) is meant."""


@dataclass
class Link(Storable):
    cause: Tag
    effect: Tag
    lag: int
    covariates: list[Term]

    @property
    def edge(self) -> Edge:
        return self.cause, self.effect

    @property
    def terms(self) -> list[Term]:
        return [*self.covariates, (self.cause, self.lag, True), (self.effect, 0, True)]

    @property
    def reach(self) -> int:
        """How many earlier rows each row needs."""
        return max(back + is_move for _, back, is_move in self.terms)


def edge_name(edge: Edge) -> str:
    return f"{edge[0]} → {edge[1]}"


def term_name(term: Term) -> str:
    tag, back, is_move = term
    return f"{tag}: {'move' if is_move else 'level'} {f'{back} back' if back else 'now'}"


def links_of(
    graph: Any, watch: Any, book: TagBook, period: pd.Timedelta | None
) -> tuple[list[Link], list[str]]:
    """The graph's links, then the watched ones, and notes on what was assumed."""
    lags = _lags(graph, book, period)
    watched = {edge: lag for edge, lag in _lags(watch or [], book, period).items() if edge not in lags}
    if not lags and not watched:
        raise DataError('The graph has no edges. Name some, like graph=[("current", "damper")].')
    stated = nx.DiGraph(edge for edge, lag in lags.items() if not lag)
    lags |= watched
    at_once = nx.DiGraph(edge for edge, lag in lags.items() if not lag)
    parents: dict[Tag, dict[Tag, int]] = {effect: {} for _, effect in lags}
    looped = []
    for (cause, effect), lag in lags.items():
        # A guess that runs against the graph must not cast doubt on the graph's own edges.
        paths = at_once if (cause, effect) in watched else stated
        in_loop = not lag and nx.has_path(paths, effect, cause)
        looped += [edge_name((cause, effect))] * in_loop
        # Within a loop the parent's present move is partly the effect's doing, so only its past counts.
        parents[effect][cause] = 1 if in_loop else lag
    note = (
        f"Within one sample a loop cannot be split into its two directions, so these show the link both "
        f"ways: {listing(looped)}. Give the slower edge its lag."
    )
    return [_link(*edge, lag, parents[edge[1]]) for edge, lag in lags.items()], [note] * bool(looped)


def _link(cause: Tag, effect: Tag, lag: int, parents: dict[Tag, int]) -> Link:
    if len(parents) > MOST_PARENTS:
        raise DataError(
            f"{effect} has {len(parents)} causes, and {MOST_PARENTS} is the most. Drop weak edges."
        )
    terms = [(effect, 1, False), (effect, 1, True), (cause, lag + 1, False), (cause, lag + 1, True)]
    for parent, back in parents.items():
        if parent != cause:
            terms += [(parent, back + 1, False), (parent, back, True)]
    return Link(cause, effect, lag, terms)


def _lags(graph: Any, book: TagBook, period: pd.Timedelta | None) -> dict[Edge, int]:
    lags: dict[Edge, int] = {}
    for cause, effect, details in edges_of(graph):
        edge = book.resolve(cause), book.resolve(effect)
        if edge[0] == edge[1]:
            continue  # every link already accounts for its effect's own past
        lag = _lag(edge, details, period)
        if lags.setdefault(edge, lag) != lag:
            raise DataError(f"{edge_name(edge)} is given with two delays. Keep one.")
    return lags


def edges_of(graph: Any) -> list[tuple[Tag, Tag, Mapping[str, Any]]]:
    if callable(getattr(graph, "graph", None)):
        graph = graph.graph()
    if isinstance(graph, nx.Graph):
        if not graph.is_directed():
            raise DataError("The graph's edges have no direction. Use a networkx.DiGraph.")
        return list(graph.edges(data=True))
    if isinstance(graph, pd.DataFrame) and {"cause", "effect"} <= set(graph.columns):
        return [(row["cause"], row["effect"], row) for row in graph.to_dict("records")]
    edges: list[Any] = list(graph) if isinstance(graph, Iterable) else [None]
    if not all(isinstance(edge, tuple | list) and len(edge) in (2, 3) for edge in edges):
        raise DataError(
            "Edges must be a discovery result, a networkx.DiGraph, or a list of (cause, effect) or "
            '(cause, effect, delay), like [("current", "damper")].'
        )
    return [
        (cause, effect, rest[0] if rest and isinstance(rest[0], Mapping) else {"delay": (*rest, 0)[0]})
        for cause, effect, *rest in edges
    ]


def _lag(edge: Edge, details: Mapping[str, Any], period: pd.Timedelta | None) -> int:
    """A delay on the clock comes first: it stays true when the graph was found at another sampling rate."""
    given: list[Any] = [value for key in ("lag", "delay") if not pd.isna(value := details.get(key))]
    times = [value for value in given if isinstance(value, str | timedelta | np.timedelta64)]
    lag = given[0] if given else 0
    if times and period is not None:
        lag = round(duration(f"The delay of {edge_name(edge)}", times[0]) / period)
    elif isinstance(lag, float) and lag.is_integer():
        lag = int(lag)
    check_number(f"The lag of {edge_name(edge)}, in rows,", lag, 0, 1_000_000, whole=True)
    return int(lag)
