import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb


@pytest.fixture
def machine():
    values = np.random.default_rng(0).normal([100, 60, 3, 50], [5, 4, 0.2, 2], (2000, 4))
    clock = pd.date_range("2024-01-01", periods=2000, freq="min")
    return pd.DataFrame(values, clock, ["current", "damper", "vibration", "bearing (°C)"])


def unusable(data, **options):
    return np.flatnonzero(~cnb.usable_rows(data, **options).mask).tolist()


def test_the_fans_stops_are_found_to_the_minute():
    fan = cnb.datasets.fan(days=120)
    periods, stops = cnb.usable_rows(fan.history).set_aside(), fan.events
    assert periods["reason"].tolist() == ["stopped"] * len(stops)
    assert (periods["start"] - stops["time"]).abs().max() <= pd.Timedelta("1min")
    assert (periods["end"] - stops["end"]).abs().max() <= pd.Timedelta("1h")


@pytest.mark.parametrize("rows", [20, 500, 1500])
def test_a_stop_with_noisy_zeros_is_found_whatever_its_length(machine, rows):
    machine.iloc[300 : 300 + rows, [0, 2]] = np.random.default_rng(1).normal(0.02, 0.02, (rows, 2))
    assert unusable(machine) == list(range(299, 301 + rows))


def test_a_stop_is_found_through_sensor_noise(machine):
    machine.iloc[300:800, :3] *= 0
    noisy = machine + np.random.default_rng(1).normal(0, 0.03, machine.shape) * machine.iloc[0].to_numpy()
    assert unusable(noisy) == list(range(299, 801))


def test_random_walks_near_zero_are_no_stop():
    walks = np.random.default_rng(0).normal(size=(150, 2000, 2)).cumsum(axis=1)
    assert [walk for walk in walks if unusable(pd.DataFrame(walk))] == []


def test_a_tag_that_also_idles_while_the_machine_runs_does_not_lengthen_the_stop(machine):
    machine.iloc[300:600, :3] = 0
    machine.iloc[600:1400, 1] = 0
    assert unusable(machine) == list(range(299, 601))


@pytest.mark.parametrize("value", [0.0, 100.0])
def test_one_closed_or_pinned_tag_removes_no_rows(machine, value):
    machine.iloc[300:900, 1] = value
    assert not unusable(machine)


@pytest.mark.parametrize("draw", ["exponential", "lognormal", "poisson"])
def test_values_that_are_often_near_zero_are_no_stop(draw):
    x = getattr(np.random.default_rng(0), draw)(size=5000).astype(float)
    assert not unusable(pd.DataFrame({"x": x, "y": 2 * x + np.random.default_rng(1).random(5000)}))


def test_a_historian_that_repeats_its_last_values_is_frozen(machine):
    machine.iloc[500:560] = machine.iloc[500].to_numpy()
    assert cnb.usable_rows(machine).set_aside()[["rows", "reason"]].to_numpy().tolist() == [[60, "frozen"]]


def test_slow_rounded_tags_are_not_frozen():
    assert not unusable(pd.DataFrame(np.sin(np.arange(5000)[:, None] / [200, 170]).round(1)))


@pytest.mark.parametrize(
    "running",
    ["`bearing (°C)` > 50", lambda data: data["bearing (°C)"] > 50],
)
def test_a_running_condition_replaces_the_search(machine, running):
    assert (cnb.usable_rows(machine, running).mask == (machine["bearing (°C)"] > 50)).all()


@pytest.mark.parametrize(
    ("running", "message"),
    [
        ("curent > 5", "could not be worked out"),
        ("current", "true or false"),
        ("current > 999", "holds in no row"),
    ],
)
def test_a_bad_condition_is_explained(machine, running, message):
    with pytest.raises(cnb.DataError, match=message):
        cnb.usable_rows(machine, running)


@given(st.sets(st.integers(0, 99), max_size=15), st.sets(st.integers(0, 99), max_size=15))
def test_stretches_cover_the_usable_rows_and_bridge_nothing(lost, empty):
    data = pd.DataFrame(np.random.default_rng(0).random((100, 2)), pd.to_datetime(np.arange(100), unit="m"))
    data.iloc[list(empty)] = np.nan
    data = data.drop(data.index[list(lost)])
    pieces = [data.iloc[start:stop] for start, stop in cnb.usable_rows(data).stretches()]
    pd.testing.assert_frame_equal(pd.concat(pieces), data.dropna(), check_freq=False)
    assert all((np.diff(piece.index) == pd.Timedelta("1min")).all() for piece in pieces)
