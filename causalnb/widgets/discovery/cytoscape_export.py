"""A causal network as a plain ipycytoscape widget, for users who build on that library."""

import ipycytoscape
import networkx as nx

from causalnb.views.palette import BLUE, GREY

STYLE = [
    {
        "selector": "node",
        "style": {
            "label": "data(id)",
            "shape": "round-rectangle",
            "width": "label",
            "padding": "6px",
            "text-valign": "center",
            "background-color": "white",
            "border-color": GREY,
            "border-width": 1,
        },
    },
    {
        "selector": "edge",
        "style": {
            "curve-style": "bezier",
            "width": "mapData(crr, 0, 1, 1, 4)",
            "line-color": BLUE,
            "target-arrow-color": BLUE,
            "target-arrow-shape": "triangle",
        },
    },
]


def as_cytoscape(graph: nx.DiGraph) -> ipycytoscape.CytoscapeWidget:
    """`graph` holds only text and numbers."""
    nodes = [{"data": {"id": tag, **details}} for tag, details in graph.nodes(data=True)]
    edges = [{"data": {"source": a, "target": b, **details}} for a, b, details in graph.edges(data=True)]
    widget = ipycytoscape.CytoscapeWidget()
    widget.graph.add_graph_from_json({"nodes": nodes, "edges": edges}, directed=True)
    widget.set_style(STYLE)
    widget.set_layout(name="dagre", nodeDimensionsIncludeLabels=True, rankDir="LR")
    return widget
