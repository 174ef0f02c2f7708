import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from tests.network.plants import loop


def mixed(seed, rows=120, tags=7, missing=0.0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, tags)) + rng.normal(size=(rows, tags))
    values = values * 10.0 ** rng.integers(-3, 4, tags) + 1e5
    return pd.DataFrame(np.where(rng.random(values.shape) < missing, np.nan, values))


def by_networkx(similarity, threshold):
    """The paper's directed graph, built pair by pair."""
    graph, tags = nx.DiGraph(), list(similarity.index)
    graph.add_nodes_from(tags)
    for place, x in enumerate(tags):
        for y in tags[place + 1 :]:
            if abs(similarity.loc[x, y]) >= threshold:
                graph.add_edge(*((x, y) if similarity.loc[x, y] > 0 else (y, x)))
    degree = np.mean([degree for _, degree in graph.degree])
    return graph, [degree, nx.average_clustering(graph), nx.density(graph.to_undirected()), len(graph.edges)]


@given(st.integers(0, 999), st.floats(0.05, 0.9), st.sampled_from([0, 0.3]))
def test_the_network_is_that_of_pandas_and_networkx(seed, threshold, missing):
    data = mixed(seed, missing=missing)
    network = cnb.similarity_network(data, threshold=threshold)
    graph, metrics = by_networkx(data.corr(), threshold)
    np.testing.assert_allclose(network.similarity, data.corr(), atol=1e-6)
    np.testing.assert_allclose(network.metrics, metrics)
    np.testing.assert_array_equal(network.adjacency, nx.to_numpy_array(graph))
    assert set(map(frozenset, network.graph.edges)) == set(map(frozenset, graph.edges))


def test_partial_correlation_is_that_of_regression_residuals():
    data = loop()
    others = np.c_[np.ones(len(data)), data.drop(columns=["flow", "pressure"])]
    pair = data[["flow", "pressure"]].to_numpy()
    left = pair - others @ np.linalg.lstsq(others, pair, rcond=None)[0]
    found = cnb.similarity_network(data, "partial").similarity.loc["flow", "pressure"]
    assert found == pytest.approx(np.corrcoef(left.T)[0, 1], abs=1e-6)


@pytest.mark.parametrize("method", ["cosine", "partial"])
def test_constant_empty_and_copied_tags_leave_the_others_alone(method):
    data = loop()
    plain = cnb.similarity_network(data, method)
    odd = cnb.similarity_network(data.assign(set_point=0.1, dead=np.nan), method)
    pd.testing.assert_frame_equal(odd.similarity, plain.similarity)
    assert "constant: set_point" in " ".join(odd.notes)
    assert "no values: dead" in " ".join(odd.notes)
    copied = cnb.similarity_network(data.assign(fahrenheit=1.8 * data.inlet + 32), method).similarity
    assert copied.loc["inlet", "fahrenheit"] == pytest.approx(1)
    assert copied.loc["flow", "current"] == pytest.approx(plain.similarity.loc["flow", "current"], abs=1e-4)


def test_a_stop_links_nothing():
    data = loop()
    data.iloc[300:500] *= 0.001
    assert cnb.similarity_network(data).degree["voltage"] == 0
    assert cnb.similarity_network(data, running=True).degree["voltage"] == 5


def test_links_gained_lost_and_flipped():
    normal, test = loop(4000), loop(2000, seed=1, gain=-1)
    test["voltage"] = test.inlet + np.random.default_rng(0).normal(size=len(test))
    before = test.copy()
    diff = cnb.compare_networks(normal, test[test.columns[::-1]])
    changes = diff.links.set_index(["tag", "other"])["change"]
    assert changes["flow", "pressure"] == "flipped"
    assert changes["inlet", "voltage"] == "gained"
    assert changes["flow", "current"] == "kept"
    assert cnb.compare_networks(test, normal).links["change"].eq("lost").sum() == changes.eq("gained").sum()
    assert diff.changed
    assert diff.suspects.index[0] == "pressure"
    assert diff.profile("pressure").loc["flow"].tolist() == pytest.approx([-0.96, 0.96], abs=0.02)
    assert diff.at_threshold(0.99).metrics.loc["links"].tolist() == [0, 0, 0]
    pd.testing.assert_frame_equal(test, before)


def test_normal_running_is_seldom_a_clear_change():
    assert (
        sum(cnb.compare_networks(loop(2000, seed), loop(500, seed + 50)).changed for seed in range(30)) <= 2
    )


def test_a_tag_that_freezes_is_the_suspect():
    diff = cnb.compare_networks(loop(), loop(seed=1).assign(flow=100.1))
    assert diff.suspects.index[0] == "flow"
    assert diff.test.degree["flow"] == 0


@given(st.integers(0, 999), st.integers(25, 60), st.integers(1, 70), st.sampled_from([0, 0.2]))
def test_sliding_windows_equal_a_loop(seed, window, step, missing):
    data = mixed(seed, missing=missing)
    data.iloc[40:110, 2] = data.iloc[:, 2].mean()
    sliding = cnb.sliding_networks(data, window, step, running=True)
    starts = range(0, len(data) - window + 1, step)
    assert list(sliding.metrics.index) == [start + window - 1 for start in starts]
    for place in {0, len(starts) // 2, len(starts) - 1}:
        part = data.iloc[starts[place] : starts[place] + window]
        similarity = (part - data.mean()).corr().fillna(0)
        np.testing.assert_allclose(sliding.metrics.iloc[place, :4], by_networkx(similarity, 0.4)[1])


def test_sliding_windows_find_when_a_relation_changed():
    data = loop(3000, seed=1, gain=np.where(np.arange(3000) < 2000, 1, -1))
    sliding = cnb.sliding_networks(data, "5h", "30min", normal=loop(6000))
    assert sliding.changed.iloc[: 1700 // 30].mean() < 0.1
    assert sliding.changed[data.index[2200] :].all()
    assert sliding.at(data.index[-1]).suspects.iloc[0] == pytest.approx(sliding.metrics["change"].iloc[-1])
    assert "pressure changed most" in sliding.verdict


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cnb.similarity_network(loop(), "cosin"), "Did you mean 'cosine'"),
        (lambda: cnb.similarity_network(loop(), threshold=40), "threshold must be"),
        (lambda: cnb.similarity_network(loop()[["flow"]]), "two tags"),
        (lambda: cnb.similarity_network(loop(2)), "3 usable rows"),
        (lambda: cnb.similarity_network(pd.DataFrame(np.eye(5, 1001))), "limit is 1,000"),
        (lambda: cnb.compare_networks(loop(), loop().add_prefix("x")), "no values in one of the tables"),
        (lambda: cnb.sliding_networks(loop(), 2000), "window must be"),
        (lambda: cnb.sliding_networks(loop(), "soon"), "duration"),
        (lambda: cnb.sliding_networks(loop().reset_index(drop=True), "1h"), "no clock"),
        (lambda: cnb.sliding_networks(loop(), 500, normal=loop()), "at most 375 rows"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(cnb.DataError, match=words):
        call()
