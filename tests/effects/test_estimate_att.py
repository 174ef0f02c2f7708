import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from benchmarks.effect_plants import clocked, remembered
from causalnb.effects.matching import CALIPER, TIE, match

LALONDE = ["age", "education", "black", "hispanic", "married", "nodegree", "re74", "re75"]


def confounded(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    treated = random.logistic(size=rows) < a + 0.5 * b - 0.7
    outcome = 2 * treated + 3 * a - b + 0.5 * a**2 + random.normal(size=rows)
    return pd.DataFrame({"a": a, "b": 1e4 * b + 1e6, "t": treated, "y": outcome})


def covers(effect, truth):
    return effect.interval[0] <= truth <= effect.interval[1]


def test_lalonde_gives_matchits_scores_and_holds_the_experimental_effect(public_data):
    trial, survey = (
        pd.read_csv(public_data / "lalonde" / name) for name in ("nsw_dw.csv", "cps_controls3.csv")
    )
    data = pd.concat([trial[trial.treat == 1], survey])
    effect = cnb.estimate_att(data, "treat", "re78", LALONDE)
    assert effect.scores.groupby(data.treat.to_numpy()).mean().round(4).tolist() == [0.1822, 0.5774]
    assert covers(effect, 1794)
    assert effect.balance.after.abs().max() < 0.2 < effect.balance.before.abs().median()
    assert cnb.estimate_att(trial, "treat", "re78", []).att == pytest.approx(1794, abs=0.5)

    data["race"] = np.select([data.black == 1, data.hispanic == 1], ["black", "hispanic"], "white")
    worded = cnb.estimate_att(data, "treat", "re78", ["race", *LALONDE[:2], *LALONDE[4:]])
    assert np.allclose(worded.scores, effect.scores, atol=1e-5)


def test_scores_equal_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    data = confounded()
    standard = (data[["a", "b"]] - data[["a", "b"]].mean()) / data[["a", "b"]].std()
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(standard, data.t).predict_proba(standard)[:, 1]
    assert np.allclose(cnb.estimate_att(data, "t", "y", ["a", "b"]).scores, expected, atol=1e-5)


def test_the_effect_is_found_where_the_plain_difference_doubles_it_and_intervals_cover():
    effects = [cnb.estimate_att(confounded(1000, seed), "t", "y", ["a", "b"]) for seed in range(300)]
    assert np.mean([effect.att for effect in effects]) == pytest.approx(2, abs=0.03)
    assert 0.9 <= np.mean([covers(effect, 2) for effect in effects]) <= 0.98
    assert cnb.estimate_att(confounded(), "t", "y").att > 3.8


def test_it_is_the_effect_on_the_treated_and_not_on_all():
    data = confounded(50_000)
    data["y"] += 3 * data.a * data.t
    on_the_treated = 2 + 3 * data.a[data.t].mean()
    assert cnb.estimate_att(data, "t", "y", ["a", "b"]).att == pytest.approx(on_the_treated, rel=0.02)


def test_without_covariates_it_is_welchs_comparison():
    data = confounded(900)
    effect, groups = cnb.estimate_att(data, "t", "y", []), data.y.groupby(data.t)
    assert effect.att == pytest.approx(groups.mean().diff().iloc[1], rel=1e-5)
    assert effect.interval[1] - effect.att == pytest.approx(1.96 * np.hypot(*groups.sem()), rel=0.02)


def test_with_a_clock_the_interval_allows_for_autocorrelation():
    covered = {"clock": 0, "none": 0}
    for seed in range(100):
        push, noise = (remembered(np.random.default_rng([seed, k]).normal(size=4000), 0.95) for k in (0, 1))
        data = clocked(t=push > 0, y=(push > 0) + noise)
        covered["clock"] += covers(cnb.estimate_att(data.sample(frac=1, random_state=0), "t", "y"), 1)
        covered["none"] += covers(cnb.estimate_att(data.reset_index(drop=True), "t", "y"), 1)
    assert covered["clock"] >= 88 > 75 > covered["none"]


@given(st.integers(0, 10_000), st.integers(2, 60), st.integers(2, 60), st.floats(0, 4))
def test_matching_agrees_with_a_search_of_every_pair(seed, ones, zeros, apart):
    random = np.random.default_rng(seed)
    treated, controls = (random.normal(m, 1, n).astype(np.float32) for m, n in ((apart, ones), (0, zeros)))
    (weights, loads), grades = match(treated, controls, CALIPER, np.inf)
    distances = np.abs(grades[0].astype(int)[:, None] - grades[1])
    nearest = (distances == distances.min(axis=1, keepdims=True)) & (distances <= round(CALIPER / TIE))
    assert np.array_equal(weights, nearest.any(axis=1))
    assert np.allclose(loads, (nearest / np.maximum(nearest.sum(axis=1, keepdims=True), 1)).sum(axis=0))
    spread = np.sqrt((treated.var() + controls.var()) / 2)
    assert np.allclose(distances * TIE, np.abs(treated[:, None] - controls) / spread, atol=1.01 * TIE)


def test_who_was_dropped_and_reused_is_counted_and_the_input_is_untouched():
    data = confounded(500)
    data.loc[:9, "a"] = np.nan
    data.loc[10, ["a", "t"]] = 9, True
    before = data.copy()
    effect = cnb.estimate_att(data, "t", "y", ["a", "b"])
    assert data.equals(before)
    assert effect.scores.isna().tolist() == data.a.isna().tolist()
    assert effect.weights[10] == 0
    assert effect.counts["matched"] == pytest.approx(effect.weights[~data.t].sum())
    assert effect.counts["treated"] == data.t[10:].sum() > effect.counts["matched"]
    assert "Set aside 10 rows with a missing value." in effect.notes
    everyone = cnb.estimate_att(data, "t", "y", ["a", "b"], caliper=None).counts
    assert everyone["matched"] == everyone["treated"]


def test_constant_and_copied_covariates_do_no_harm():
    data = confounded().assign(flat=3.3, copy=lambda rows: 1.8 * rows.a + 32)
    plain = cnb.estimate_att(data, "t", "y", ["a", "b"]).att
    assert cnb.estimate_att(data, "t", "y", ["flat", "a", "copy", "b"]).att == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize(
    ("change", "covariates", "words"),
    [
        ({"t": lambda rows: rows.a}, ["b"], "must be 0 or 1"),
        ({"t": True}, ["a"], "0 controls"),
        ({"t": lambda rows: rows.a > 0}, ["a"], "do not overlap.* a"),
        ({"c": lambda rows: rows.t * 2.0}, ["a", "c"], "do not overlap.* c"),
        ({"c": lambda rows: "unit " + rows.index.astype(str)}, ["c"], "2,000 different words"),
        ({}, ["y"], "different columns"),
        ({}, ["aa"], "Did you mean 'a'"),
    ],
)
def test_bad_input_is_explained(change, covariates, words):
    with pytest.raises(cnb.DataError, match=words):
        cnb.estimate_att(confounded().assign(**change), "t", "y", covariates)


def test_a_short_trial_in_a_long_record_gets_an_honest_interval():
    trial = (np.arange(3000) >= 1500) & (np.arange(3000) < 1600)
    noises = np.random.default_rng(0).normal(size=(200, 3000))
    effects = [cnb.estimate_att(clocked(t=trial, y=trial + noise), "t", "y") for noise in noises]
    assert 0.9 <= np.mean([covers(effect, 1) for effect in effects]) <= 0.99
