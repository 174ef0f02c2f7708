import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from causalnb import Expert


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle: a → b → c → a"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "a → b is both required and forbidden"),
        ({"required": [("a", "b"), ("b", "c")], "no_influence": [("a", "c")]}, "yet a → b → c is required"),
        ({"required": [("a", "a")]}, "joins a tag to itself"),
        ({"required": ("current", "damper")}, "a list of pairs"),
    ],
)
def test_contradictions_name_their_edges(statements, message):
    with pytest.raises(cnb.DataError, match=message):
        Expert(**statements)


@given(st.lists(st.text() | st.integers(0, 99), min_size=4, max_size=4, unique=True))
def test_any_names_survive_the_file_and_the_code(tags):
    a, b, c, d = tags
    expert = Expert([(a, b)], [(b, a), (c, d)], [(d, a)])
    assert Expert.from_text(expert.to_text()) == expert
    assert eval(repr(expert)) == expert


def test_the_file_is_readable_and_is_not_overwritten(tmp_path):
    expert = Expert(required=[("电流", "挡板")])
    path = expert.save(tmp_path / "fan.toml")
    assert '["电流", "挡板"],' in path.read_text(encoding="utf-8")
    with pytest.raises(cnb.DataError, match="already exists"):
        Expert().save(path)
    assert cnb.load(path) == expert


@pytest.mark.parametrize("name", ["expert.json", "expert.txt", "expert.cnb", "expert"])
def test_load_opens_the_file_under_any_name(tmp_path, name):
    expert = Expert(forbidden=[("a", "b")])
    assert cnb.load(expert.save(tmp_path / name)) == expert


@pytest.mark.parametrize(
    ("text", "message"),
    [("requierd = []", "Did you mean 'required'"), ("format = 2", "newer"), ("required = [[", "damaged")],
)
def test_a_mistyped_file_is_explained(text, message):
    with pytest.raises(cnb.DataError, match=message):
        Expert.from_text(text)


def test_with_edge_replaces_the_earlier_statement():
    expert = Expert(required=[("a", "b")])
    assert expert.with_edge("a", "b", "forbidden") == Expert(forbidden=[("a", "b")])
    assert expert.with_edge("a", "b", None) == Expert()
    assert expert.required == (("a", "b"),)
