import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _instances as open_widgets

import causalnb as cnb
from causalnb.widgets import ExpertEditor
from causalnb.widgets.kit.controls import is_shown

TAGS = ["a", 7, "电流", '<img src=x onerror="alert(1)">']


def act(editor, event, *pair):
    """What the browser sends."""
    editor.graph_view._handle_custom_msg({"event": event, "pair": list(pair)}, [])


def test_drawing_changing_and_deleting_an_edge():
    editor = ExpertEditor(TAGS)
    act(editor, "connect", 1, 2)
    assert editor.expert == cnb.Expert(required=[(7, "电流")])
    editor.tool.value = "forbidden"
    act(editor, "press", 1, 2)
    assert editor.result == cnb.Expert(forbidden=[(7, "电流")])
    assert editor.matrix_view.cells[0][:2] == [1, 2]
    act(editor, "press", 1, 2)
    assert editor.expert == cnb.Expert()
    act(editor, "connect", 3, 0)
    assert eval(editor.code) == cnb.Expert(forbidden=[(TAGS[3], "a")])
    assert "<img" not in editor.static_html()
    act(editor, "remove", 3, 0)
    assert editor.graph_view.edges == []


def test_a_contradiction_is_explained_and_drawn_but_not_stored():
    expert = cnb.Expert(required=[("a", 7), (7, "电流")])
    editor = ExpertEditor(TAGS, expert)
    act(editor, "connect", 2, 0)
    assert "a → 7 → 电流 → a" in editor.error
    assert editor.expert == expert
    assert editor.graph_view.drawn[-1].label == "not added"
    act(editor, "connect", 0, 3)
    assert editor.error == ""
    assert "not added" not in [edge.label for edge in editor.graph_view.drawn]
    with pytest.raises(cnb.DataError, match="cycle"):
        editor.set("电流", "a", "required")


KIND = st.sampled_from(["required", "forbidden", "no_influence"])


@given(st.lists(st.tuples(st.permutations(range(4)), KIND), max_size=8))
def test_undo_and_redo_walk_through_every_state(edits):
    editor = ExpertEditor(TAGS)
    states = [editor.expert]
    editor.observe(lambda change: states.append(change["new"]), "expert")
    for order, kind in edits:
        editor.tool.value = kind
        act(editor, "press", *order[:2])
    made = list(states)
    for event, expected in [("undo", made[-2::-1]), ("redo", made[1:])]:
        states.clear()
        for _ in range(len(made) + 1):
            act(editor, event)
        assert states == expected
    editor.close()


def test_a_new_edit_ends_what_can_be_redone():
    editor = ExpertEditor(TAGS)
    editor.set("a", 7, "required")
    editor.undo()
    editor.set(7, "a", "forbidden")
    editor.redo()
    assert editor.expert == cnb.Expert(forbidden=[(7, "a")])


def test_tags_hold_still_until_tidied():
    editor = ExpertEditor(TAGS)
    places = editor.graph_view.places
    editor.set(TAGS[3], "a", "required")
    assert editor.graph_view.places == places
    editor.tidy()
    assert editor.graph_view.places[3][1] > editor.graph_view.places[0][1]


def test_descriptions_are_accepted_and_shown():
    editor = ExpertEditor(cnb.datasets.fan(days=1).history, cnb.Expert([("Motor current", "damper")]))
    assert editor.expert.required == (("current", "damper"),)
    assert editor.graph_view.tags[0] == {"name": "current", "detail": "Motor current (A)"}


def test_many_tags_open_as_a_matrix():
    assert ExpertEditor(pd.DataFrame(np.eye(40))).view.value == "matrix"


def test_save_asks_before_it_replaces_a_file_that_it_did_not_write(tmp_path):
    file = tmp_path / "it's 专家.toml"
    editor = ExpertEditor(TAGS)
    editor.file.name.value = f'"{file}"'
    for pair in [("a", 7), (7, TAGS[3])]:
        editor.set(*pair, "required")
        editor.file.save_button.click()
        assert cnb.Expert.load(file) == editor.expert
    file.write_text("mine")
    editor.file.save_button.click()
    assert file.read_text() == "mine"
    assert is_shown(editor.file.replace_button)
    editor.file.replace_button.click()
    assert cnb.Expert.load(file) == editor.expert
    assert not is_shown(editor.file.replace_button)


def test_load_can_be_undone_and_a_bad_file_loses_nothing(tmp_path):
    first, saved = cnb.Expert([("a", 7)]), cnb.Expert(forbidden=[("电流", "a")])
    editor = ExpertEditor(TAGS, first)
    saved.save(tmp_path / "good.toml")
    cnb.Expert([("a", "电流2")]).save(tmp_path / "other.toml")
    (tmp_path / "damaged.toml").write_text("required = [")
    for name, message in [("other", "Did you mean '电流'"), ("damaged", "damaged"), ("absent", "absent")]:
        editor.file.name.value = str(tmp_path / f"{name}.toml")
        editor.file.load_button.click()
        assert message in editor.error
        assert editor.expert == first
    editor.file.name.value = str(tmp_path / "good.toml")
    editor.file.load_button.click()
    assert editor.expert == saved
    editor.undo()
    assert editor.expert == first


@pytest.mark.parametrize(
    ("source", "expert", "message"),
    [
        ("export.csv", None, "not a str"),
        (["a"], None, "2 to 200 tags"),
        (range(201), None, "not 201"),
        (np.eye(3), None, "holds their names"),
        (["current", "damper"], cnb.Expert([("curent", "damper")]), "Did you mean 'current'"),
        (TAGS, [("a", 7)], "must be a causalnb.Expert"),
    ],
)
def test_bad_input_is_refused_and_opens_no_widget(source, expert, message):
    before = set(open_widgets)
    with pytest.raises(cnb.DataError, match=message):
        ExpertEditor(source, expert)
    assert set(open_widgets) == before
