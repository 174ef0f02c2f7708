from itertools import combinations

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from causalnb.views.layout import positions

EDGES = st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=70)


@given(edges=EDGES, count=st.integers(0, 30))
def test_any_graph_gives_each_tag_its_own_slot(edges, count):
    places = positions(range(count), edges)
    assert list(places) == list(range(count))
    assert all(0 < x < 1 and 0 < y < 1 for x, y in places.values())
    assert all(y != v or abs(x - u) > 1 / 6 - 1e-9 for (x, y), (u, v) in combinations(places.values(), 2))


@given(edges=EDGES)
def test_causes_stand_above_their_effects(edges):
    edges = [(a, b) for a, b in edges if a < b]
    places = positions(range(30), edges)
    assert all(places[a][1] > places[b][1] for a, b in edges)


def test_the_last_edge_of_a_cycle_is_the_one_that_points_up():
    places = positions("abc", ["bc", "ca", "ab"])
    assert places["b"][1] > places["c"][1] > places["a"][1]


def test_a_tree_has_no_crossings_whatever_the_order_of_its_tags():
    tree = nx.DiGraph([("r", "a"), ("r", "b"), ("a", 1), ("b", (2, 3)), ("a", "z")])
    places = positions([1, (2, 3), "z", "b", "a", "r"], tree.edges)
    left = places["a"][0] < places["b"][0]
    assert all((places[leaf][0] < places[2, 3][0]) == left for leaf in (1, "z"))
