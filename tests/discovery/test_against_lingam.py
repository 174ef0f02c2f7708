import lingam
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from benchmarks.plants import independent_rows, noise
from causalnb.discovery.entropy import negentropies
from causalnb.discovery.random_rows import random_groups


def whole_table(data, model, **options):
    return cnb.discover(data, model=model, groups=1, group_size=len(data), **options)


def their_weights(estimator, data):
    matrix = estimator.fit(data.to_numpy()).adjacency_matrix_
    return {(data.columns[a], data.columns[b]): matrix[b, a] for b, a in np.argwhere(matrix)}


def test_direct_gives_lingams_graph_and_weights_on_random_problems():
    same = 0
    for seed in range(40):
        data, _ = independent_rows(
            seed, 400 + 60 * seed, 3 + seed % 6, ["laplace", "uniform", "skewed"][seed % 3]
        )
        theirs = their_weights(lingam.DirectLiNGAM(), data)
        ours = {
            (a, b): strength
            for a, b, strength in whole_table(data, "direct", min_effect=0).graph().edges.data("strength")
        }
        same += ours == pytest.approx(theirs, abs=1e-4)
    assert same >= 38


@pytest.mark.parametrize("rows", [3000, 40_000])
@pytest.mark.parametrize("kind", ["laplace", "uniform"])
def test_ica_and_direct_find_the_true_graph(rows, kind):
    data, truth = independent_rows(5, rows, 7, kind)
    assert set(cnb.discover(data, model="ica", groups=10).graph().edges) == truth
    assert set(cnb.discover(data, groups=10).graph().edges) == truth


def test_the_short_cuts_for_many_tags_keep_the_true_graph():
    data, truth = independent_rows(2, 4000, 80)
    assert set(cnb.discover(data, groups=6).graph().edges) == truth


@pytest.mark.parametrize("kind", ["laplace", "uniform", "skewed", "gaussian"])
def test_the_polynomial_entropy_matches_the_formula(kind):
    u = noise(np.random.default_rng(0), 5001, kind)
    u -= u.mean()
    exact = (
        79.047 * (np.log(np.cosh(u)).mean() - 0.37457) ** 2 + 7.4129 * (u * np.exp(-(u**2) / 2)).mean() ** 2
    )
    assert negentropies(u[None].astype("f4"))[0] == pytest.approx(exact, abs=2e-4)


@given(st.integers(1, 700), st.floats(0, 1), st.integers(0, 99))
def test_rows_are_drawn_without_replacement_from_the_usable_ones(rows, part, seed):
    usable = np.arange(rows) % 3 != 1
    size = max(1, int(part * usable.sum()))
    (group,) = random_groups([np.arange(rows, dtype=float)], usable, 1, size, seed)
    assert len(set(group[0])) == size
    (every,) = random_groups([np.arange(rows, dtype=float)], usable, 1, usable.sum(), seed)
    assert (every[0] - every[0, 0] == np.flatnonzero(usable)).all()
    assert set(group[0]) <= set(every[0])


def test_every_row_is_equally_likely():
    drawn = np.concatenate(
        [group[0] for group in random_groups([np.arange(130.0)], np.ones(130, bool), 2000, 26, 0)]
    )
    assert np.bincount((drawn - drawn.min()).astype(int)) == pytest.approx(400, abs=70)


def test_a_lingam_estimator_is_used_as_it_is_and_left_unfitted():
    data, _ = independent_rows(3, 1000, 5)
    estimator = lingam.DirectLiNGAM()
    found = whole_table(data, estimator, min_effect=0)
    assert estimator.adjacency_matrix_ is None
    assert found.model == "DirectLiNGAM"
    assert set(found.graph().edges) == set(their_weights(estimator, data))


def test_lingams_time_series_model_gets_rows_in_order():
    values = np.random.default_rng(0).laplace(size=(3000, 2))
    values[1:, 1] += 0.8 * values[:-1, 0]
    edge = (
        cnb.discover(pd.DataFrame(values, columns=["a", "b"]), model=lingam.VARLiNGAM(), groups=2)
        .edges()
        .iloc[0]
    )
    assert (edge.cause, edge.effect, edge.lag) == ("a", "b", 1)
    assert edge.strength == pytest.approx(0.8, abs=0.05)


def test_the_comparison_favours_the_non_linear_model_on_a_curved_link():
    random = np.random.default_rng(1)
    speed = random.uniform(-2, 2, 1500)
    data = pd.DataFrame({"loss": speed**2 + random.uniform(-0.5, 0.5, 1500), "speed": speed})
    comparison = cnb.compare_models(data, cnb.Expert(required=[("speed", "loss")]))
    assert comparison.table["confidence"].to_dict() == pytest.approx(
        {"resit": 1, "direct": 0, "ica": 0}, abs=0.1
    )
    assert comparison.best is comparison["resit"]
    assert comparison.verdict.startswith("resit agrees best")


def test_the_comparison_does_not_recommend_a_model_that_ignores_time():
    data = cnb.datasets.fan(days=10, events=False).data
    expert = cnb.Expert(required=[("current", "temp_rear")])  # false, but random rows are taken in by it
    comparison = cnb.compare_models(data, expert, models=["direct", "var"], groups=5)
    assert comparison.table.index[0] == "direct"
    assert comparison.best.model == "var"
    assert "Use var" in comparison.verdict
