"""Where the tags of a network stand, in figures and widgets alike: causes above their effects."""

import math
from collections.abc import Hashable, Iterable, Sequence
from statistics import fmean

import networkx as nx

SWEEPS = 4


def positions(
    tags: Iterable[Hashable], edges: Iterable[Sequence[Hashable]]
) -> dict[Hashable, tuple[float, float]]:
    """(x, y) of each tag, both between 0 and 1, with y upwards. The same input gives the same places.

    Give the surest edges first: one that would close a cycle has no say in the rows.
    Tags without an edge stand in the last rows.
    """
    tags = list(tags)
    number = {tag: index for index, tag in enumerate(tags)}
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(tags)))
    for cause, effect, *_ in edges:
        if cause in number and effect in number and not nx.has_path(graph, number[effect], number[cause]):
            graph.add_edge(number[cause], number[effect])
    widest = max(3, math.ceil(math.sqrt(len(tags))))
    rows = [row for layer in _untangled(_layers(graph), graph) for row in _wrapped(layer, widest)]
    rows += _wrapped(list(nx.isolates(graph)), widest)
    across = _across(rows, graph)
    depth = {node: 1 - (level + 0.5) / len(rows) for level, row in enumerate(rows) for node in row}
    return {tag: (across[node], depth[node]) for node, tag in enumerate(tags)}


def _layers(graph: nx.DiGraph) -> list[list[int]]:
    linked = graph.subgraph(node for node in graph if graph.degree(node))
    level = {node: index for index, layer in enumerate(nx.topological_generations(linked)) for node in layer}
    for node in level:
        if not graph.in_degree(node):  # a root cause stands just above its first effect
            level[node] = min(level[effect] for effect in graph[node]) - 1
    return [sorted(node for node in level if level[node] == index) for index in sorted(set(level.values()))]


def _untangled(layers: list[list[int]], graph: nx.DiGraph) -> list[list[int]]:
    """Order each layer by where its neighbours stand, which removes most crossings."""
    place = {node: (index + 0.5) / len(layer) for layer in layers for index, node in enumerate(layer)}
    for sweep in range(SWEEPS + 1):
        neighbours = graph.succ if sweep % 2 else graph.pred
        for layer in reversed(layers) if sweep % 2 else layers:
            pull = {node: fmean([place[other] for other in neighbours[node] or [node]]) for node in layer}
            layer.sort(key=pull.__getitem__)
            place.update({node: (index + 0.5) / len(layer) for index, node in enumerate(layer)})
    return layers


def _wrapped(layer: list[int], widest: int) -> list[list[int]]:
    count = math.ceil(len(layer) / widest)
    return [layer[row * len(layer) // count : (row + 1) * len(layer) // count] for row in range(count)]


def _across(rows: list[list[int]], graph: nx.DiGraph) -> dict[int, float]:
    """Each tag as near below its causes as its row allows, one slot clear of its neighbours."""
    slots = max(map(len, rows), default=1)
    slot: dict[int, float] = {}
    for row in rows:
        even = {node: (index + 0.5) * slots / len(row) for index, node in enumerate(row)}
        wanted = [fmean([slot[cause] for cause in graph.pred[node]] or [even[node]]) for node in row]
        rightwards, leftwards = list(wanted), list(wanted)
        for index in range(1, len(row)):
            rightwards[index] = max(rightwards[index], rightwards[index - 1] + 1)
            leftwards[-index - 1] = min(leftwards[-index - 1], leftwards[-index] - 1)
        for index, node in enumerate(row):
            middle = (rightwards[index] + leftwards[index]) / 2
            slot[node] = min(max(middle, index + 0.5), slots - len(row) + index + 0.5)
    return {node: place / slots for node, place in slot.items()}
