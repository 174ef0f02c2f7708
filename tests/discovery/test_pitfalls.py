"""Failures that users of other tools report, each with the right result."""

import lingam
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causalnb as cnb
from benchmarks.plants import as_export, independent_rows, noise
from causalnb.core import tasks

MODELS = pytest.mark.parametrize("model", ["direct", "ica", "var"])


@pytest.fixture(scope="module")
def problem():
    return independent_rows(5, 4000, 5)


def edges(data, model="auto", **options):
    return set(cnb.discover(data, model=model, groups=6, **options).graph().edges)


@MODELS
def test_useless_tags_are_set_aside_and_the_others_unaffected(problem, model):
    data, truth = problem
    extra = data.assign(
        spare=7.0, broken=np.nan, record=np.arange(len(data)), remark="fine", total=data.x0 + data.x1
    )
    found = cnb.discover(extra[extra.columns[::-1]], model=model, groups=6)
    assert set(found.graph().edges) == truth
    assert found.set_aside.keys() == {"spare", "broken", "record", "total"}
    assert "spare is constant" in found.verdict
    assert any("remark" in note for note in found.notes)


@pytest.mark.parametrize("copy_first", [False, True])
@pytest.mark.parametrize("convert", [lambda x: 10 * x, lambda x: -x, lambda x: (1.8 * x + 32).round(1)])
def test_a_copy_in_other_units_is_named_and_one_is_kept(problem, convert, copy_first):
    data, truth = problem
    data = data.assign(x1_f=convert(data.x1))
    found = cnb.discover(data[data.columns[::-1]] if copy_first else data, groups=6)
    assert found.set_aside == {"x1_f": "is a duplicate of x1"}
    assert set(found.graph().edges) == truth


def test_of_two_copies_the_one_that_the_expert_names_is_kept(problem):
    found = cnb.discover(
        problem[0].assign(copy=problem[0].x0 * 2), cnb.Expert(forbidden=[("x1", "copy")]), groups=2
    )
    assert found.set_aside == {"x0": "is a duplicate of copy"}


@pytest.mark.parametrize(("size", "directed"), [(0.1, {("x", "y")}), (0.005, set())])
def test_a_tight_link_is_no_duplicate_and_is_undecided_once_too_little_noise_is_left(size, directed):
    random = np.random.default_rng(0)
    x = noise(random, 5000, "uniform")
    found = cnb.discover(pd.DataFrame({"y": x + size * noise(random, 5000), "x": x}), groups=10)
    assert set(found.graph().edges) == directed
    assert len(found.undecided()) == 1 - len(directed)


@MODELS
@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_scales_offsets_and_column_order_do_not_matter(problem, model, seed):
    data, random = problem[0], np.random.default_rng(seed)
    changed = (data + random.uniform(-1e5, 1e5, 5)) * 10 ** random.uniform(-3, 3, 5)
    before, after = (
        cnb.discover(each, model=model, groups=4)
        for each in (data, changed.sample(frac=1, axis=1, random_state=seed))
    )
    pd.testing.assert_frame_equal(after.crr.loc[before.tags, before.tags], before.crr)


@MODELS
@pytest.mark.parametrize("rows", [200, 100_000])
def test_unrelated_tags_get_no_edge(model, rows):
    found = cnb.discover(
        pd.DataFrame(np.random.default_rng(1).laplace(size=(rows, 6))), model=model, groups=10
    )
    assert not found.graph().edges
    assert found.undecided().empty
    assert found.verdict.startswith("No edge among 6 tags")


def test_unrelated_random_walks_get_no_edge():
    walks = np.random.default_rng(2).laplace(size=(6, 30_000)).cumsum(axis=1)
    assert not edges(as_export(dict(enumerate(walks))))


@MODELS
@pytest.mark.parametrize("rows", [300, 20_000])
def test_gaussian_noise_leaves_links_undecided_and_says_why(model, rows):
    a, b, c = np.random.default_rng(3).normal(size=(3, rows))
    found = cnb.discover(pd.DataFrame({"a": a, "b": a + b, "c": c}), model=model, groups=20)
    assert not found.graph().edges
    assert [{link.cause, link.effect} for link in found.undecided().itertuples()] == [{"a", "b"}]
    assert "Gaussian" in found.verdict
    assert not found.assumptions()["non_gaussian"].any()


def test_a_hidden_common_cause_is_flagged():
    hidden, a, b = np.random.default_rng(4).exponential(size=(3, 20_000)) ** 2
    found = cnb.discover(pd.DataFrame({"a": hidden + a, "b": hidden + b}), groups=5)
    assert not found.assumptions()["independent"].any()
    assert "Do not rely on the direction" in found.verdict or len(found.undecided())


@pytest.mark.parametrize("model", ["direct", "ica", "var", lingam.ICALiNGAM()])
def test_the_same_call_gives_the_same_answer_on_any_core_count(model, monkeypatch):
    data, _ = independent_rows(0, 300, 6, "gaussian")
    first = cnb.discover(data, model=model, groups=5)
    monkeypatch.setattr(tasks, "core_count", lambda: 5)
    pd.testing.assert_frame_equal(cnb.discover(data, model=model, groups=5).votes.edges, first.votes.edges)


@MODELS
def test_the_callers_table_is_untouched(problem, model):
    data = problem[0].mask(problem[0] > 6, np.inf)
    before = data.copy()
    cnb.discover(data, model=model, groups=2)
    pd.testing.assert_frame_equal(data, before)


@MODELS
def test_scattered_missing_values_are_counted(problem, model):
    data, truth = problem
    found = cnb.discover(data.mask(np.random.default_rng(0).random(data.shape) < 0.04), model=model, groups=6)
    assert set(found.graph().edges) == truth
    assert any("left out for a missing value" in note for note in found.notes)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda data: data.head(8), {}, "Only 8 rows"),
        (lambda data: data[["x0"]], {}, "at least two tags"),
        (lambda data: data.to_numpy(), {}, "History or a DataFrame"),
        (lambda data: data.set_axis(list("aabcd"), axis=1), {}, "Several columns are named a"),
        (lambda data: data.where(np.arange(4000)[:, None] % 5 == np.arange(5)), {}, "align them first"),
        (lambda data: pd.DataFrame(np.zeros((30, 501))), {}, "the limit is 500"),
        (None, {"model": "dierct"}, "Did you mean 'direct'"),
        (None, {"model": lingam.DirectLiNGAM}, "an estimator such as"),
        (None, {"groups": 0}, "groups must be"),
        (None, {"group_size": 100_000}, "group_size must be a whole number from 1 to 4,000"),
        (None, {"group_size": 5}, "need at least 20"),
        (None, {"min_effect": 5}, "min_effect must be"),
        (None, {"max_lag": 2000, "model": "var", "running": np.arange(4000) % 1000 > 5}, "0 usable rows"),
        (None, {"tags": ["x0", "X1"]}, "Did you mean 'x1'"),
        (None, {"expert": cnb.Expert(required=[("x0", "x11")])}, "Did you mean 'x1'"),
        (None, {"expert": [("x0", "x1")]}, "must be a causalnb.Expert"),
    ],
)
def test_bad_input_gets_advice(problem, change, options, message):
    with pytest.raises(cnb.DataError, match=message):
        cnb.discover(change(problem[0]) if change else problem[0], **options)
