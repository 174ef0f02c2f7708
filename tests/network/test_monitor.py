from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from tests.network.plants import END, ONSET, during_fault, loop, wander

FAULT = during_fault()


@pytest.fixture(scope="module")
def monitor():
    return cnb.FaultMonitor().fit(loop(4000))


def faulty(kind, seed=1):
    data = loop(seed=seed, gain=np.where(FAULT & (kind == "relation"), -1, 1))
    if kind == "level":
        data.loc[FAULT, "pressure"] += 0.4
    if kind == "spread":
        data.loc[FAULT, "pressure"] += np.random.default_rng(0).normal(0, 0.3, FAULT.sum())
    if kind == "stuck":
        data.loc[FAULT, "pressure"] = 5.0
    if kind == "huge":
        data.loc[FAULT, "pressure"] = np.random.default_rng(0).normal(1e30, 1e20, FAULT.sum())
    return data


def with_holes(data, share, seed=0):
    return data.mask(np.random.default_rng(seed).random(data.shape) < share)


@pytest.mark.parametrize("rate", [0.002, 0.01, 0.1])
@pytest.mark.parametrize("memory", [0, 0.9, 0.98])
def test_the_false_alarm_rate_holds(rate, memory):
    monitors = [cnb.FaultMonitor(rate).fit(loop(3000, seed, memory)) for seed in range(4)]
    assert np.mean([each.score(loop(8000, 20 + n, memory)).alarm for n, each in enumerate(monitors)]) <= rate


def test_a_higher_rate_is_more_sensitive(monitor):
    data = loop(seed=3)
    assert cnb.FaultMonitor(0.2).fit(loop(4000)).score(data).score.mean() > monitor.score(data).score.mean()


@pytest.mark.parametrize("kind", ["level", "spread", "relation", "stuck", "huge"])
def test_a_fault_is_found_named_and_cleared(monitor, kind):
    data = faulty(kind)
    scores = monitor.score(data)
    assert scores.alarm.iloc[ONSET:END].mean() > 0.9
    assert scores.alarm.iloc[:ONSET].mean() < 0.02
    assert scores.alarm.iloc[END + 60 :].mean() < 0.02
    first = scores.explain(data.index[ONSET], data.index[END - 1]).iloc[0]
    assert (first.name, first["change"]) == ("pressure", kind.replace("huge", "level"))
    episode = scores.episodes().nlargest(1, "rows").iloc[0]
    assert data.index[ONSET] <= episode["onset"] <= data.index[ONSET + 20]
    assert episode["suspect"] == scores.suspects().index[0] == "pressure"
    if kind == "relation":
        assert set(first["neighbours"][:2]) == {"flow", "current"}
    if kind == "level":
        assert first["shift"] == pytest.approx(0.4, abs=0.2)


def test_a_faint_offset_is_found_in_time(monitor):
    data = loop(seed=2)
    data.loc[data.index[500:], "voltage"] += 0.6
    assert monitor.score(data).alarm.iloc[900:].mean() > 0.9


def test_an_offset_instrument_is_blamed_rather_than_the_tag_that_follows_it():
    def chain(seed):
        rng = np.random.default_rng(seed)
        source = wander(rng, 3001, 0.95)
        return pd.DataFrame(
            {
                "after": source[:-1] + 0.1 * rng.normal(size=3000),
                "source": source[1:],
                "other": rng.normal(size=3000),
            }
        )

    data = chain(1)
    data.loc[1000:, "source"] += 2
    assert cnb.FaultMonitor().fit(chain(0)).score(data).suspects().index[0] == "source"


def test_suspects_of_a_period(monitor):
    data = loop(3000, seed=4).tz_localize("Asia/Shanghai")
    data.loc["2025-03-01 10:00":"2025-03-01 12:00", "flow"] += 30
    data.loc["2025-03-02 10:00":"2025-03-02 12:00", "inlet"] += 3
    scores = monitor.score(data)
    assert scores.suspects(end="2025-03-01").index[0] == "flow"
    assert scores.suspects("2025-03-02").index[0] == "inlet"
    with pytest.raises(cnb.DataError, match="No row lies"):
        scores.suspects("2026")


@pytest.fixture(scope="module")
def awkward():
    """Drift, holes, a slow analyser and gaps in the clock, all at once."""

    def spoil(data):
        data = with_holes(data.assign(warm=np.arange(len(data)) / 100 + data.voltage / 5), 0.03)
        data["analyser"] = data.inlet.where(np.arange(len(data)) % 7 == 0)
        return data.drop(data.index[[100, 101, 400, *range(700, 760)]])

    fitted, data = cnb.FaultMonitor().fit(spoil(loop(3000))), spoil(faulty("level"))
    return fitted, data, fitted.score(data)


@given(st.lists(st.integers(0, 1436), max_size=8))
def test_streaming_equals_scoring_at_once(awkward, cuts):
    fitted, data, whole = awkward
    stream, edges = fitted.stream(), sorted([0, 1, 2, 3, *cuts, len(data)])
    pieces = [stream.update(data.iloc[start:stop]) for start, stop in pairwise(edges)]
    pd.testing.assert_series_equal(pd.concat([piece.alarm for piece in pieces]), whole.alarm)
    np.testing.assert_allclose(pd.concat([piece.score for piece in pieces]), whole.score, atol=1e-4)


def test_single_rows_and_long_tables_are_scored_alike(monitor):
    data = with_holes(loop(200_000, seed=5), 0.01)
    whole, stream = monitor.score(data).score, monitor.stream()
    rows = [stream.update(row).score.item() for _, row in data.iloc[:20].iterrows()]
    rest = [stream.update(data.iloc[start : start + 50_000]).score for start in range(20, len(data), 50_000)]
    np.testing.assert_allclose(np.concatenate([rows, *rest]), whole, atol=1e-4)


def test_order_units_and_extra_columns_do_not_matter(monitor):
    data = faulty("level")
    before, expected = data.copy(), monitor.score(data).alarm
    assert monitor.score(data[data.columns[::-1]].assign(note="x", extra=1.0)).alarm.equals(expected)
    assert monitor.score(data.iloc[::-1]).alarm.equals(expected.iloc[::-1])
    assert monitor.score(data.reset_index(drop=True)).alarm.tolist() == expected.tolist()
    rescaled = cnb.FaultMonitor().fit(loop(4000) * 1000 + 1e7).score(data * 1000 + 1e7)
    assert (rescaled.alarm != expected).sum() <= 1
    pd.testing.assert_frame_equal(data, before)


@pytest.mark.parametrize("in_training", [0, 0.2])
def test_missing_values_raise_no_alarm_and_hide_no_fault(in_training):
    fitted = cnb.FaultMonitor().fit(with_holes(loop(4000), in_training))
    data = with_holes(faulty("level"), 0.1, seed=1).assign(inlet=None)
    data.iloc[200:260] = np.nan
    scores = fitted.score(data)
    assert scores.alarm.iloc[:ONSET].mean() <= 0.01
    assert scores.alarm.iloc[ONSET:END].mean() > 0.85
    assert scores.suspects().index[0] == "pressure"
    assert fitted.score(loop(5000, seed=6)).alarm.mean() <= 0.01


def test_a_constant_tag_alarms_when_it_moves():
    fitted = cnb.FaultMonitor().fit(loop(2000).assign(bypass=0.0, set_point=0.1))
    scores = fitted.score(loop(seed=1).assign(bypass=np.where(FAULT, 0.5, 0), set_point=0.1))
    assert scores.alarm[FAULT].all()
    assert scores.alarm.iloc[:ONSET].mean() <= 0.01
    assert scores.suspects().index[0] == "bypass"


@pytest.mark.parametrize("held", [True, False])
def test_a_slow_analyser(held):
    def with_analyser(data, offset=0):
        sparse = (data.inlet + offset).where(np.arange(len(data)) % 15 == 0)
        return data.assign(analyser=sparse.ffill() if held else sparse)

    fitted = cnb.FaultMonitor().fit(with_analyser(loop(6000)))
    assert fitted.score(with_analyser(loop(6000, seed=1))).alarm.mean() <= 0.01
    scores = fitted.score(with_analyser(loop(seed=2), 6 * FAULT))
    assert scores.alarm[FAULT].mean() > 0.8
    assert scores.suspects().index[0] == "analyser"


def test_a_copy_of_a_tag_does_not_hide_its_fault():
    def copied(data):
        return data.assign(pressure_psi=14.5 * data.pressure)

    scores = cnb.FaultMonitor().fit(copied(loop(4000))).score(copied(faulty("level")))
    assert scores.alarm[FAULT].mean() > 0.9
    assert scores.suspects().index[0] == "pressure"


def test_a_glitch_in_training_does_not_blind_it():
    normal = loop(4000)
    normal.loc[normal.index[[50, 900]], "pressure"] = -9999
    fitted = cnb.FaultMonitor().fit(normal)
    assert fitted.score(faulty("level")).alarm[FAULT].mean() > 0.9
    assert "pressure: 2 wild readings" in " ".join(fitted.notes)


def test_drift_is_harmless_and_a_step_on_it_is_not():
    data = loop(4500)
    data["voltage"] += np.arange(4500) / 200
    data[["inlet", "outlet"]] += np.arange(4500)[:, None] / 400
    fitted = cnb.FaultMonitor().fit(data.iloc[:3000])
    assert fitted.score(data.iloc[3000:]).alarm.mean() <= 0.01
    for tag, step in (("voltage", 12), ("inlet", 3), ("flow", 15)):
        scores = fitted.score(data.iloc[3000:].assign(**{tag: data[tag].iloc[3000:] + step * FAULT}))
        assert scores.alarm[FAULT].mean() > 0.9
        assert scores.alarm.iloc[END + 100 :].mean() < 0.05
        assert scores.suspects().index[0] == tag


@pytest.mark.parametrize("running", [None, "current > 10"])
def test_stops_like_those_in_training_raise_no_alarm(running):
    def with_stop(data):
        data.iloc[200:400, :3] = 0.0
        return data

    fitted = cnb.FaultMonitor().fit(with_stop(loop(4000)), running=running)
    data = with_stop(faulty("level"))
    assert fitted.score(data).alarm.iloc[:ONSET].mean() <= 0.01
    assert fitted.score(data).alarm[FAULT].mean() > 0.9
    assert not fitted.stream().update(data.iloc[250:260]).alarm.any()


def test_runs_may_share_stamps():
    fitted = cnb.FaultMonitor().fit([loop(1000, seed) for seed in range(10, 14)])
    scores = fitted.score(pd.concat([loop(seed=2), faulty("level")]))
    assert scores.alarm.iloc[: 1500 + ONSET].mean() <= 0.01
    assert scores.alarm.iloc[1500:][FAULT].mean() > 0.9


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: cnb.FaultMonitor(5), "false_alarm_rate must be"),
        (lambda m: cnb.FaultMonitor().score(loop()), "not been fitted"),
        (lambda m: cnb.FaultMonitor().fit([]), "empty"),
        (lambda m: cnb.FaultMonitor().fit(loop(20)), "at least 50"),
        (lambda m: cnb.FaultMonitor().fit([loop(), loop().drop(columns="flow")]), "differ in flow"),
        (lambda m: m.score(loop().drop(columns="flow")), "fitted on flow"),
        (lambda m: m.score(loop().iloc[::10]), "every 60 s.*every 600 s"),
        (lambda m: m.score(loop().to_numpy()), "DataFrame"),
        (lambda m: m.score(loop()).suspects(100), "labels its rows"),
    ],
)
def test_bad_input_is_named(monitor, call, words):
    with pytest.raises(cnb.DataError, match=words):
        call(monitor)
