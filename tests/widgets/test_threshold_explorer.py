import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _instances as open_widgets
from ipywidgets.widgets.widget import _remove_buffers

import causalnb as cnb
from causalnb.widgets import ExpertEditor, ThresholdExplorer
from causalnb.widgets.kit.controls import is_shown

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def found():
    """A sure edge, a weak one that some groups find, a Gaussian pair and a constant tag."""
    random = np.random.default_rng(0)
    a, b, c = random.uniform(-1, 1, (3, 6000))
    d, e = random.normal(size=(2, 6000))
    data = pd.DataFrame({"a": a, HOSTILE: a + b, 3: 0.12 * a + c, "d": d, "e": d + e, "flat": 1.0})
    return cnb.discover(data, model="direct", groups=20, group_size=500, min_effect=0)


@pytest.fixture(scope="module")
def shared_explorer(found):
    return ThresholdExplorer(found)


def drawn(explorer, *styles):
    return {(edge.cause, edge.effect) for edge in explorer.graph_view.drawn if edge.style in styles}


@given(crr=st.floats(0, 1), dda=st.floats(0, 1))
def test_what_is_drawn_is_the_engines_graph_on_a_still_layout(found, shared_explorer, crr, dda):
    explorer, places = shared_explorer, shared_explorer.graph_view.places
    explorer.crr, explorer.dda = crr, dda
    edges, undecided = set(found.graph(crr, dda).edges), found.undecided(crr, dda)
    assert drawn(explorer, "solid", "lagged") == set(explorer.graph.edges) == edges
    assert drawn(explorer, "undecided") == set(zip(undecided["cause"], undecided["effect"], strict=True))
    framed = [entry[:2] for entry in explorer.heat_map.outlines if entry[2] == "solid"]
    assert sorted(framed) == sorted(explorer.heat_map.numbers(*edge) for edge in edges)
    assert (explorer.scatter.lines.x[0], explorer.scatter.lines.y[-1]) == (crr, dda)
    assert explorer.graph_view.places == places
    assert explorer.error == ""


def test_the_crr_slider_drops_the_weak_edge_and_can_show_it_faintly(found):
    explorer = ThresholdExplorer(found, crr=0.05, dda=0.05)
    assert explorer.graph.has_edge("a", 3)
    explorer.crr = 1
    assert set(explorer.graph.edges) == {("a", HOSTILE)}
    assert not drawn(explorer, "faint")
    explorer.show_dropped.value = True
    assert ("a", 3) in drawn(explorer, "faint")


def test_an_edit_rescores_at_once_and_the_code_repeats_it(found):
    editor = ExpertEditor([*found.book.names, "not analysed"])
    explorer = ThresholdExplorer(found, editor, crr=0.3)
    editor.set("a", HOSTILE, "forbidden")
    editor.set("e", "d", "required")
    editor.set("a", "not analysed", "required")
    assert drawn(explorer, "barred") >= {("a", HOSTILE)}
    assert explorer.graph.has_edge("e", "d")
    assert not explorer.graph.has_edge("a", HOSTILE)
    again = eval(explorer.code, {"cnb": cnb, "found": found})
    pd.testing.assert_frame_equal(again.pairs(), explorer.result.pairs())
    assert found.expert == cnb.Expert()


@pytest.mark.parametrize("linked", [False, True])
def test_the_evidence_buttons_state_the_selected_edge(found, linked):
    editor = ExpertEditor(found) if linked else None
    explorer = ThresholdExplorer(found, editor)
    explorer.selected = ("d", "e")
    explorer._tools["required"].click()
    assert explorer.result.expert == cnb.Expert([("d", "e")])
    assert not linked or editor.expert == explorer.result.expert
    explorer.selected = ("e", "d")
    explorer._tools["required"].click()
    assert "cycle" in explorer.error


def test_any_pair_has_evidence_and_the_views_agree_on_the_selection(found):
    explorer = ThresholdExplorer(found)
    explorer.heat_map.picked = [[0, 1]]
    assert explorer.selected == ("a", HOSTILE)
    assert "20 of 20 groups" in explorer.evidence.words.value
    assert "<img" not in explorer.evidence.words.value
    np.testing.assert_allclose(explorer.evidence.points.y, np.ones(20), atol=0.15)
    explorer.selected = ("flat", "a")
    assert "set aside" in explorer.evidence.words.value
    assert explorer.heat_map.selected == [("flat", "a")]
    explorer.selected = None
    assert not is_shown(explorer.evidence)
    assert explorer.error == ""


def test_a_discovery_without_edges_says_so():
    data = pd.DataFrame(np.random.default_rng(0).uniform(size=(3000, 3)))
    explorer = cnb.discover(data, min_effect=0.5).explore()
    explorer.crr, explorer.selected = 0, (0, 1)
    assert explorer.verdict.startswith("No group found an edge")
    assert explorer.error == ""


def test_dragging_and_editing_leak_nothing_and_close_frees_all(found):
    before = set(open_widgets)
    editor = ExpertEditor(found)
    with_editor = set(open_widgets)
    explorer = ThresholdExplorer(found, editor)
    opened = set(open_widgets)
    for step in range(40):
        explorer.crr, explorer.selected = step / 40, ("a", 3) if step % 3 else None
        editor.set("d", "e", "required" if step % 2 else None)
    assert set(open_widgets) == opened
    for model in opened - before:  # what a page reload asks for
        json.dumps(_remove_buffers(open_widgets[model].get_state())[0], allow_nan=False)
    explorer.close()
    assert set(open_widgets) == with_editor
    editor.set("d", "e", None)
    assert explorer.result.expert.required == (("d", "e"),)
    editor.close()
    assert set(open_widgets) == before


def test_bad_input_is_refused(found):
    with pytest.raises(cnb.DataError, match="result of discover"):
        ThresholdExplorer(pd.DataFrame())
    with pytest.raises(cnb.DataError, match="must be an ExpertEditor"):
        ThresholdExplorer(found, cnb.Expert())
    explorer = ThresholdExplorer(found)
    with pytest.raises(cnb.DataError, match="crr must be a number from 0 to 1"):
        explorer.crr = 20
    with pytest.raises(cnb.DataError, match="no tag 'z'"):
        explorer.selected = ("a", "z")


def test_it_says_when_a_statement_leaves_few_groups_a_vote():
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, 5000))
    data = pd.DataFrame({"a": a, "b": a + b, "c": c + (np.arange(5000) < 1000) * a})
    found = cnb.discover(data, model="var", groups=5, group_size=1000)
    explorer = cnb.widgets.ThresholdExplorer(found.rescore(cnb.Expert([("a", "c")])))
    assert "only 1 of 5 groups" in explorer.verdict
    explorer.close()
    explorer = cnb.widgets.ThresholdExplorer(found.rescore(cnb.Expert([("a", "b")])))
    assert "Take care" not in explorer.verdict
    explorer.close()
