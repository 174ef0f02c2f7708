"""The normal network, the test network and their difference, on one fixed ring."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import ipycytoscape
import ipywidgets
import pandas as pd

from causalnb.historian.table import Tag
from causalnb.network.difference import NetworkDiff
from causalnb.views import ring
from causalnb.views.palette import GREY, RED
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import columns, stack
from causalnb.widgets.kit.frontend import FrontEnd, Synced, module, read_source

RADIUS, FRAME = 100, 180
MOST_NODES = 200
SIDES = {"normal": "Normal", "test": "Test", "change": "Difference"}


class Upkeep(FrontEnd):
    _esm = module("network_rings.js")
    _css = read_source("network_rings.css")
    dark = Synced(False)


class View(ipycytoscape.CytoscapeWidget):
    """Its parent would make two empty graphs on the way, and leave them open."""

    def __init__(self, graph: ipycytoscape.Graph, **options: Any) -> None:
        ipywidgets.DOMWidget.__init__(self, graph=graph, **options)
        self.on_msg(self._handle_interaction)


class Rings(ipywidgets.VBox):
    """Three views of one graph, which is made once: adding or removing elements leaks models.

    The links are a pool of lines between two unseen corners. A style sheet moves their ends to the tags.
    """

    def __init__(
        self, diff: NetworkDiff, groups: Mapping[Tag, str], on_pick: Callable[[Tag], object]
    ) -> None:
        kept = set(diff.suspects.index[:MOST_NODES])
        places = [place for place, tag in enumerate(diff.book.names) if tag in kept]
        self._angles = ring.ring_angles(diff.normal.similarity.iloc[places, places], groups)
        self._names = ring.short_names(self._angles)
        self._ids = {tag: f"tag{number}" for number, tag in enumerate(self._angles)}
        self._group_angles = (
            pd.Series(list(self._angles.values()))
            .groupby([groups.get(tag, "") for tag in self._angles])
            .mean()
            .drop("", errors="ignore")
        )
        self._drawn: tuple[NetworkDiff, pd.Series, Tag] | None = None
        graph, tag_of = self._graph(), {name: tag for tag, name in self._ids.items()}
        self.views = {side: _view(graph) for side in SIDES}
        for view in self.views.values():
            view.on("node", "click", lambda node: on_pick(tag_of[node["data"]["id"]]))
        self._facts = {side: ipywidgets.HTML() for side in SIDES}
        self.note, self._upkeep = ipywidgets.HTML(), Upkeep()
        self._upkeep.observe(lambda _: self._drawn and self.draw(*self._drawn), "dark")
        panels = [stack(self._facts[side], self.views[side], _legend(side)) for side in SIDES]
        super().__init__([columns(*panels), self.note, self._upkeep])
        self.add_class("cnb-rings")

    def draw(self, diff: NetworkDiff, suspects: pd.Series, chosen: Tag) -> None:
        self._drawn = diff, suspects, chosen
        every_link = diff.links
        links = every_link[every_link["tag"].isin(self._ids) & every_link["other"].isin(self._ids)]
        nodes = self._node_styles(suspects[suspects.index.isin(self._ids)], chosen)
        for side, view in self.views.items():
            lines = ring.link_lines(links, side, diff.settings["threshold"])
            view.cytoscape_style = nodes + [
                self._line_style(place, *line) for place, line in enumerate(lines)
            ]
        changes, metrics = every_link["change"].value_counts(), diff.metrics
        facts = {side: _in_brief(metrics[side]) for side in ("normal", "test")}
        facts["change"] = " · ".join(f"{changes.get(kind, 0):,} {kind}" for kind in ring.CHANGE_LOOKS)
        for side, title in SIDES.items():
            self._facts[side].value = markup.text(title, "heading") + markup.text(facts[side], "hint")
        note = "A larger dot is a likelier suspect."
        if len(every_link) > (drawn := min(len(links), ring.MOST_LINKS)):
            note += f" Only the {drawn} most changed of {len(every_link):,} links are drawn."
        if len(suspects) > len(self._ids):
            note += f" Only the {len(self._ids)} most changed of {len(suspects):,} tags are drawn."
        self.note.value = markup.text(note, "hint")

    def _graph(self) -> ipycytoscape.Graph:
        def node(name: str, x: float, y: float, kind: str = "") -> ipycytoscape.Node:
            return ipycytoscape.Node(data={"id": name}, position={"x": x, "y": y}, classes=kind)

        corners = [node("from", -FRAME, -FRAME, "unseen"), node("to", FRAME, FRAME, "unseen")]
        tags = [node(self._ids[tag], *_point(angle)) for tag, angle in self._angles.items()]
        names = [node(f"group{n}", *_point(a, FRAME - 6), "unseen") for n, a in enumerate(self._group_angles)]
        pool = range(min(ring.MOST_LINKS, math.comb(len(tags), 2)))
        edges = [
            ipycytoscape.Edge(data={"id": f"link{place}", "source": "from", "target": "to"}) for place in pool
        ]
        return ipycytoscape.Graph(nodes=[*corners, *tags, *names], edges=edges)

    def _node_styles(self, suspects: pd.Series, chosen: Tag) -> list[dict[str, Any]]:
        ink = "#d9dce1" if self._upkeep.dark else "#3b4148"
        text = {"color": ink, "font-size": 10, "text-valign": "center", "overlay-opacity": 0}
        smallest = round(min(5, 400 / len(suspects)))
        styles = [
            _rule("node", {"background-color": ink, "width": smallest, "height": smallest, **text}),
            _rule(".unseen", {"background-opacity": 0, "width": 1, "height": 1, "events": "no"}),
            _rule("edge", {"display": "none", "curve-style": "straight", "events": "no"}),
        ]
        for number, (name, angle) in enumerate(self._group_angles.items()):
            turn = angle if math.cos(angle) >= 0 else angle - math.pi
            styles.append(
                _rule(f"#group{number}", {"label": str(name), "text-rotation": turn, "color": GREY})
            )
        ranked = sorted(suspects.index, key=lambda tag: tag != chosen)
        named, largest = set(ring.labelled(ranked, self._angles)), suspects.max() or 1
        values = suspects.to_dict()
        for tag in ranked[: ring.MOST_LABELS]:  # each rule is tried on every element, so the rest stay small
            size = round(smallest + 12 * (values[tag] / largest) ** (0.7 if len(named) == len(ranked) else 2))
            style = {"width": size, "height": size, **(self._label(tag, size) if tag in named else {})}
            if tag == chosen:
                style |= {"background-color": RED, "color": RED, "font-weight": "bold", "shape": "diamond"}
            styles.append(_rule(f"#{self._ids[tag]}", style))
        return styles

    def _label(self, tag: Tag, size: float) -> dict[str, Any]:
        """A name that points away from the ring's centre."""
        angle = self._angles[tag]
        side, (x, y) = 1 if angle < math.pi else -1, _point(angle, 12)
        return {
            "label": self._names[tag],
            "text-halign": "right" if side > 0 else "left",
            "text-rotation": round(angle - side * math.pi / 2, 3),
            "text-margin-x": x - side * size / 2,
            "text-margin-y": y,
            "text-events": "yes",
        }

    def _line_style(
        self, place: int, tag: Tag, other: Tag, colour: str, style: str, width: float
    ) -> dict[str, Any]:
        (x1, y1), (x2, y2) = _point(self._angles[tag]), _point(self._angles[other])
        look = {"display": "element", "line-color": colour, "line-style": style, "width": width}
        ends = {
            "source-endpoint": f"{x1 + FRAME:.1f}px {y1 + FRAME:.1f}px",
            "target-endpoint": f"{x2 - FRAME:.1f}px {y2 - FRAME:.1f}px",
        }
        return _rule(f"#link{place}", look | ends)


def _view(graph: ipycytoscape.Graph) -> ipycytoscape.CytoscapeWidget:
    still = {"user_zooming_enabled": False, "user_panning_enabled": False, "auto_ungrabify": True}
    return View(graph, cytoscape_layout={"name": "preset", "padding": 0}, **still).add_class("cnb-ring")


def _legend(side: str) -> ipywidgets.HTML:
    looks = ring.CHANGE_LOOKS if side == "change" else ring.SIGN_LOOKS
    keys = {
        name.capitalize(): (colour, style.replace("solid", "line")) for name, (colour, style) in looks.items()
    }
    return ipywidgets.HTML(markup.legend(keys))


def _in_brief(metrics: pd.Series) -> str:
    return "degree {mean_degree:.2f} · clustering {clustering:.2f} · density {density:.2f}".format(**metrics)


def _point(angle: float, radius: float = RADIUS) -> tuple[float, float]:
    return round(radius * math.sin(angle), 1), round(-radius * math.cos(angle), 1)


def _rule(selector: str, style: dict[str, Any]) -> dict[str, Any]:
    return {"selector": selector, "style": style}
