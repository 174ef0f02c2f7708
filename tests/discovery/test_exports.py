import networkx as nx
import pandas as pd
import pytest

import causalnb as cnb

HOSTILE = "<img src=x onerror=alert(1)> $\\x$"


@pytest.fixture(scope="module")
def found():
    data = cnb.datasets.fan(days=5).data.rename(columns={"current": HOSTILE, "temp_mid": "中轴承温度"})
    return cnb.discover(data, cnb.Expert(required=[("damper", "vib_y")]), groups=4)


def test_a_saved_result_opens_whole_and_can_be_rescored(found, tmp_path):
    again = cnb.load(found.with_thresholds(crr=0.4).save(tmp_path / "fan.cnb"))
    pd.testing.assert_frame_equal(again.pairs(), found.pairs(crr=0.4))
    pd.testing.assert_frame_equal(again.rescore(None).crr, found.rescore(None).crr)
    assert (again.expert, again.notes) == (found.expert, found.notes)


def test_graphml_holds_the_edges_with_delays_in_seconds(found, tmp_path):
    graph = nx.read_graphml(found.to_graphml(tmp_path / "fan.graphml"))
    assert set(graph.edges) == set(found.graph().edges)
    assert graph.edges[HOSTILE, "temp_front"]["delay"] == 60


def test_cytoscape_holds_the_edges(found):
    edges = found.to_cytoscape().graph.edges
    assert {(edge.data["source"], edge.data["target"]) for edge in edges} == set(found.graph().edges)


def test_names_stay_text_in_the_cell_and_the_figure(found):
    assert "<img" not in found._repr_html_()
    assert "&lt;img" in found._repr_html_()
    figure = found.plot()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert {HOSTILE, "中轴承温度"} <= {text.get_text() for text in figure.axes[0].texts}
