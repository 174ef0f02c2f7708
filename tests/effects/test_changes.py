"""Dated changes, alarms, and extending a timeline."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from benchmarks.effect_plants import clocked, coupled, remembered
from causalnb.effects.study import Study

DAY = 1440
XY, XZ = ("x", "y"), ("x", "z")
START = pd.Timestamp("2024-03-01")


def gains(*days_and_gains):
    days, values = zip(*days_and_gains, strict=True)
    return np.repeat(values, (np.array(days) * DAY).astype(int))


def days_of(times):
    return ((times - START) / pd.Timedelta("1D")).tolist()


def test_the_fan_tells_the_papers_story():
    fan = cnb.datasets.fan(every="2min", seed=3)
    timeline = cnb.effect_timeline(fan.history, fan.graph)
    damper = timeline.att["current", "damper"]
    assert damper[:"2023-06-30"].dropna().between(0.7, 1.05).all()
    assert (damper["2023-07-03 01:00":"2023-07-07 23:00"] == 0).all()
    changes = timeline.changes()
    dates = {(row.effect, row.kind): row.time for row in changes.itertuples()}
    truth = {
        ("damper", "pinned"): "2023-07-02",
        ("damper", "freed"): "2023-07-08",
        ("vib_x", "stronger"): "2023-07-02",
        ("vib_y", "appeared"): "2023-07-02",
        ("vib_x", "weaker"): "2023-11-01",
        ("vib_y", "vanished"): "2023-11-01",
    }
    assert len(changes) == len(truth)
    assert all(abs(dates[key] - pd.Timestamp(day)) < pd.Timedelta("1D") for key, day in truth.items())
    assert changes.score.is_monotonic_decreasing
    assert timeline.events().changes.tolist() == [3, 1, 2]
    assert "1 November 2023, during a stop: vib_x → vib_y vanished" in timeline.verdict


def test_a_year_without_events_has_no_change_and_no_alarm():
    fan = cnb.datasets.fan(every="5min", seed=4, events=False)
    timeline = cnb.effect_timeline(fan.history, fan.graph, watch=[("vib_x", "vib_y")])
    assert timeline.changes().empty
    assert timeline.alarms().empty
    assert timeline.verdict == "No change was found in 7 links."


@pytest.mark.parametrize(
    ("window", "step"), [("24h", "1h"), ("24h", "24h"), ("12h", "10min"), ("12h", "5h"), ("12h", "1D")]
)
def test_each_kind_of_change_is_dated_sized_and_blamed_on_its_edge(window, step):
    data = coupled(gains((8.3, 0), (8, 1), (8, 2), (8, 0.7), (8, -1), (8, 0)))
    changes = cnb.effect_timeline(data, [XY, XZ], window, step, "slope").changes().sort_values("time")
    assert changes.kind.tolist() == ["appeared", "stronger", "weaker", "reversed", "vanished"]
    assert set(changes.effect) == {"y"}
    assert days_of(changes.time) == pytest.approx([8.3, 16.3, 24.3, 32.3, 40.3], abs=0.6)
    assert changes.after.tolist() == pytest.approx([1, 2, 0.7, -1, 0], abs=0.15)
    assert (changes.confidence > 0.99).all()


@pytest.mark.parametrize("days", [(2, 2), (3, 3), (20, 2), (2, 20)])
def test_a_change_is_found_near_the_ends_and_in_short_data(days):
    changes = cnb.effect_timeline(coupled(gains((days[0], 0.5), (days[1], 1.5))), [XY]).changes()
    assert days_of(changes.time) == pytest.approx([days[0]], abs=0.3)


def test_an_episode_of_three_days_has_a_start_and_an_end():
    changes = cnb.effect_timeline(coupled(gains((20, 1), (3, 2), (20, 1))), [XY]).changes()
    assert sorted(days_of(changes.time)) == pytest.approx([20, 23], abs=0.3)


def test_a_slow_drift_is_reported_as_steps_in_its_direction():
    changes = cnb.effect_timeline(coupled(np.linspace(1, 2, 60 * DAY)), [XY]).changes()
    assert set(changes.kind) == {"stronger"}
    assert len(changes) <= 4


def test_more_noise_lowers_the_direction_but_is_no_change():
    timeline = cnb.effect_timeline(coupled(np.ones(30 * DAY), noise=gains((15, 0.5), (15, 2))), [XY])
    assert timeline.att[XY].iloc[-100:].mean() < timeline.att[XY].iloc[:100].mean() - 0.2
    assert timeline.changes().empty
    assert timeline.alarms().empty


def test_a_doubled_gain_is_found_where_the_direction_is_at_its_limit():
    (change,) = cnb.effect_timeline(coupled(gains((10, 1), (10, 2)), noise=0.02), [XY]).changes().itertuples()
    assert change.kind == "stronger"


@pytest.mark.parametrize("tag", ["x", "y"])
def test_spikes_are_no_change(tag):
    data = coupled(np.ones(40 * DAY))
    data.loc[data.index[[300, 9 * DAY + 7, 20 * DAY + 500, 21 * DAY + 100, -200]], tag] = 9999
    timeline = cnb.effect_timeline(data, [XY])
    assert timeline.with_options(scale="slope").att[XY].between(0.8, 1.2).all()
    assert any(note.startswith(f"{tag}: set aside 10 jumps") for note in timeline.notes)
    assert timeline.changes().empty
    assert timeline.alarms().empty


def test_a_gain_that_wanders_from_day_to_day_is_no_change():
    wander = np.repeat(np.random.default_rng(0).normal(1, 0.2, 120), DAY)
    assert cnb.effect_timeline(coupled(wander, noise=0.3), [XY]).changes().empty


def test_a_change_upstream_is_not_blamed_on_the_edges_below_it():
    random = np.random.default_rng(0)
    x, first, second = (remembered(random.normal(size=30 * DAY), 0.9) for _ in range(3))
    middle = gains((15, 0.3), (15, 1.5)) * x + first
    data = clocked(x=x, middle=middle, y=middle + 0.5 * x + second)
    changes = cnb.effect_timeline(data, [("x", "middle"), ("middle", "y"), XY]).changes()
    assert changes.effect.tolist() == ["middle"]


def test_a_different_level_after_a_stop_is_dated_within_the_stop():
    data = coupled(gains((12, 2), (12, 1)))
    data["2024-03-11":"2024-03-14"] = 0
    (change,) = cnb.effect_timeline(data, [XY, XZ]).changes().itertuples()
    assert change.in_stop
    assert days_of(pd.Series([change.earliest, change.time, change.latest])) == pytest.approx(
        [10, 12, 14], abs=0.3
    )


def test_a_machine_that_stops_every_night_and_weekend():
    data = coupled(gains((23.5, 1), (25, 2)))
    data[(data.index.hour < 6) | (data.index.hour >= 18) | (data.index.day_of_week >= 5)] = 0
    changes = cnb.effect_timeline(data, [XY, XZ]).changes()
    assert days_of(changes.time) == pytest.approx([23.5], abs=1.5)


def test_the_score_ranks_by_importance_whatever_the_scale_and_unit():
    scores = [
        cnb.effect_timeline(coupled(gains((8, 1), (8, gain))) * [1, unit, 1], [XY], scale=scale)
        .changes()
        .score[0]
        for gain, unit, scale in [
            (0.6, 1000, "slope"),
            (0.6, 1, "direction"),
            (0, 1, "slope"),
            (-1, 1, "slope"),
        ]
    ]
    assert scores[0] == pytest.approx(scores[1], rel=0.01)
    assert scores[1] < scores[2] < scores[3]


@pytest.mark.parametrize("running", [None, "x > 20"])
def test_extending_gives_what_one_call_gives_and_computes_only_new_windows(running, monkeypatch):
    data = coupled(gains((6, 1), (6, 2)))
    data["2024-03-03":"2024-03-03"] = data["2024-03-08":"2024-03-09"] = 0
    timeline = first = cnb.effect_timeline(data[: 5 * DAY], [XY, XZ], running=running)
    whole = cnb.effect_timeline(data, [XY, XZ], dead_band=first.dead_band, running=running)
    computed, estimate = [], Study.estimate
    monkeypatch.setattr(
        Study, "estimate", lambda s, ends, c: computed.append(len(ends)) or estimate(s, ends, c)
    )
    for start in range(5 * DAY, len(data), 1000):
        timeline = timeline.extend(data[start - 10 : start + 1000])
    timeline = timeline.extend(data[-1:]).extend(data[:0])
    assert sum(computed) == len(whole.att) - len(first.att)
    assert len(first.att) == 96
    assert timeline.status.equals(whole.status)
    pd.testing.assert_frame_equal(timeline.att, whole.att, atol=0.02)


def test_an_alarm_comes_within_a_day_and_uses_only_the_past():
    data = coupled(gains((10, 1), (8, 2), (6, 1)))
    data.loc["2024-03-22":, "y"] = 100
    timeline = cnb.effect_timeline(data[: 8 * DAY], [XY, XZ])
    replayed, live = timeline.extend(data).alarms(), []
    for start in range(8 * DAY, len(data), 400):
        known = timeline.att.index[-1]
        timeline = timeline.extend(data[start : start + 400])
        live += timeline.alarms(since=known).time.tolist()
    assert live == replayed.time.tolist()
    assert replayed.kind.iloc[[0, 1, -1]].tolist() == ["stronger", "weaker", "pinned"]
    assert 10 < days_of(replayed.time)[0] < 11


def test_new_rows_that_do_not_fit_are_refused():
    data = coupled(np.ones(4 * DAY))
    timeline, new = cnb.effect_timeline(data[: 2 * DAY], [XY]), data[2 * DAY :]
    for rows, words in [
        (new[["x"]], "lack y"),
        (new.tz_localize("UTC"), "without a time zone"),
        (new.reset_index(drop=True), "time index"),
        (new[::5], "every 5min"),
    ]:
        with pytest.raises(cnb.DataError, match=words):
            timeline.extend(rows)
    masked = cnb.effect_timeline(data[: 2 * DAY], [XY], running=np.ones(2 * DAY, bool))
    with pytest.raises(cnb.DataError, match="running="):
        masked.extend(new)
    assert masked.extend(new, running=lambda rows: rows.x < 0).status[XY].iloc[-1] == "stopped"


def test_an_actuator_at_its_limit_for_part_of_each_day_is_named():
    data = coupled(np.ones(24 * DAY))
    data.loc[(data.index >= "2024-03-13") & (data.index.hour >= 12), "y"] = 55.0
    (change,) = cnb.effect_timeline(data, [XY, XZ]).changes().itertuples()
    assert change.kind == "partly pinned"
    assert change.after == pytest.approx(change.before / 2, abs=0.05)


def test_changes_on_a_clock_of_whole_seconds_with_odd_lengths():
    data = coupled(gains((6, 2), (6, 1)), every="7s")
    data.index = data.index.as_unit("s")
    timeline = cnb.effect_timeline(data, [XY], window="10001s", step="400.5s")
    for table in (timeline.changes(), timeline.alarms()):
        assert days_of(table.time) == pytest.approx([0.7], abs=0.1)


def test_a_temperature_in_whole_degrees_that_stands_still_for_days_is_no_event():
    random = np.random.default_rng(1)
    x, weather = (
        remembered(random.normal(size=50_000), 0.98),
        remembered(random.normal(0, 0.05, 50_000), 0.999),
    )
    timeline = cnb.effect_timeline(clocked("5min", x=x, y=np.round(40 + 0.03 * x + weather)), [XY])
    assert "pinned" in set(timeline.status[XY])
    assert timeline.changes().empty
