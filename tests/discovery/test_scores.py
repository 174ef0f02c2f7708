"""S, CRR, DDA and the final graph, on scripted votes whose scores can be worked out by hand."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import causalnb as cnb
from causalnb import Expert
from causalnb.discovery.group_fit import EDGE
from causalnb.discovery.votes import Votes
from causalnb.historian.table import TagBook

TAGS = list("abcd")


def voted(*groups, absent=()):
    """Each group is like "ab cd2": a drives b, and c drives d two rows later."""
    found = [(group, word) for group, words in enumerate(groups) for word in words.split()]
    records = [(TAGS.index(word[0]), TAGS.index(word[1]), 1, int(word[2:] or 0), 2, 0.5) for _, word in found]
    edges = pd.DataFrame(np.array(records, EDGE)).assign(group=np.array([group for group, _ in found], int))
    non_gaussianity = np.full((len(groups), 4), 100.0)
    for group, tag in absent:
        non_gaussianity[group, TAGS.index(tag)] = np.nan
    votes = Votes(TAGS, edges, non_gaussianity, np.eye(4), None)
    return cnb.Discovery(
        book=TagBook(TAGS, {"a": "电流"}), expert=Expert(), votes=votes, settings={"model": "direct"}
    )


def names(found, **thresholds):
    return {a + b for a, b in found.graph(**thresholds).edges}


def test_confidence_weights_only_the_edges_that_the_expert_did_not_name():
    found = voted("ab bc", "ba bc cd", "ab da", "ab cb").rescore(Expert([("a", "b")], [("d", "a")]))
    assert found.confidence.tolist() == [1, 0.5, 0.5, 1]
    assert found.crr.loc["a", "b"] == 0.75
    assert found.crr.loc["d", "a"] == 0.25
    assert found.crr.loc["b", "c"] == pytest.approx(1.5 / 3)
    assert found.crr.loc["c", "b"] == pytest.approx(1 / 3)
    assert found.dda.loc["b", "c"] == found.dda.loc["c", "b"] == pytest.approx(0.2)
    assert names(found) == {"ab", "bc"}
    assert names(found, dda=0.21) == {"ab"}
    assert names(found, crr=0.1) == {"ab", "bc", "cd"}
    assert len(found.with_thresholds(dda=0.21).undecided()) == 1


def test_one_wrong_statement_does_not_empty_the_graph():
    found = voted("ab bc", "ab bc").rescore(Expert(required=[("b", "a")]))
    assert found.confidence.tolist() == [0, 0]
    assert names(found) == {"ba", "bc"}
    assert "contradict the expert" in found.verdict
    assert "overrules the data on b → a" in found.verdict


def test_the_verdict_says_when_a_statement_silences_most_groups():
    assert "only 1 of 3 groups" in voted("ab", "cd", "cd").rescore(Expert(required=[("a", "b")])).verdict


def test_groups_in_which_a_tag_sat_out_do_not_count():
    found = voted("ab cd", "cd", "cd", absent=[(1, "b"), (2, "b")]).rescore(Expert(required=[("a", "b")]))
    assert found.crr.loc["a", "b"] == 1
    assert found.confidence.tolist() == [1, 1, 1]


def test_no_influence_covers_paths_and_forbidden_does_not():
    found = voted("ab bc", "ab bc", "ab")
    assert found.rescore(Expert(forbidden=[("a", "c")])).confidence.tolist() == [1, 1, 1]
    strict = found.rescore(Expert(no_influence=[("a", "c")], forbidden=[("d", "a")]))
    assert strict.confidence.tolist() == [0.5, 0.5, 1]
    assert names(strict) == {"ab"}
    assert "cannot reach" in strict.explain("b", "c")[-1]


def test_dda_does_not_judge_lagged_edges():
    assert names(voted("ab ba2 cd1 dc3", "ab ba2 cd1 dc3"), dda=1) == {"ab", "ba", "cd", "dc"}
    assert not names(voted("ab", "ba"), dda=0)


def test_forbidding_one_direction_settles_an_undecided_pair():
    assert names(
        voted("ab", "ab", "ba", "ba").rescore(Expert([], [("c", "d"), ("d", "c"), ("b", "d"), ("a", "b")]))
    ) == {"ba"}


def test_a_tag_may_be_named_by_its_description():
    assert voted("ab").rescore(Expert(required=[("电流", "c")])).expert.required == (("a", "c"),)


pair = st.permutations(TAGS).map(lambda tags: tuple(tags[:2]))
group = st.dictionaries(pair, st.sampled_from(["", "1"]), max_size=6).map(
    lambda found: " ".join(a + b + lag for (a, b), lag in found.items())
)


@given(
    st.lists(group, min_size=1, max_size=5),
    *[st.lists(pair, max_size=2)] * 3,
    st.floats(0, 1),
    st.floats(0, 1),
)
def test_the_final_graph_always_obeys_the_expert(groups, required, forbidden, no_influence, crr, dda):
    try:
        expert = Expert(required, forbidden, no_influence)
    except cnb.DataError:
        assume(False)
    found = voted(*groups).rescore(expert).with_thresholds(crr, dda)
    graph = found.graph()
    assert set(required) <= set(graph.edges)
    assert not set(forbidden) & set(graph.edges)
    assert not any(nx.has_path(graph, *ends) for ends in no_influence)
    assert not any(graph.has_edge(link.cause, link.effect) for link in found.undecided().itertuples())
    assert found.crr.stack().between(0, 1).all()
    assert str(graph.number_of_edges() or "No") in found.verdict
