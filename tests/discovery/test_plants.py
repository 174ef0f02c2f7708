"""The default on raw simulated plants, against their truth, and on a real fan."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from benchmarks import plants


@pytest.fixture(scope="module")
def fan():
    return cnb.datasets.fan()


@pytest.fixture(scope="module")
def found(fan):
    return cnb.discover(fan.history)


def test_the_fans_year_gives_its_true_edges_with_their_lags(fan, found):
    assert found.model == "var"
    assert sorted(found.graph().edges.data("lag")) == sorted(fan.graph.edges.data("lag"))
    assert found.graph().edges["current", "damper"]["strength"] == pytest.approx(0.8, rel=0.02)
    assert found.graph().edges["current", "temp_front"]["delay"] == pd.Timedelta("1min")


def test_an_edge_of_the_fault_is_found_only_in_its_months(found):
    groups = found.evidence("vib_x", "vib_y")
    assert groups[groups["start"].between("2023-07-02", "2023-10-10")]["found"].all()
    assert not groups[~groups["start"].between("2023-06-10", "2023-11-01")]["found"].any()


def test_the_papers_random_rows_are_misled_and_say_so(fan):
    published = cnb.discover(fan.history, model="direct", groups=5, group_size=100_000)
    assert plants.f1(published.graph().edges, fan.graph.edges) < 0.75
    assert 'prefer model="var"' in published.verdict


@pytest.mark.parametrize(
    "plant",
    [
        lambda: plants.heated_machine(101, 120_000, memory=4),
        lambda: plants.heated_machine(102, 120_000, memory=45),
        lambda: plants.loaded_machine(103, 120_000),
        lambda: plants.control_loop(104, 60_000),
        lambda: plants.control_loop(105, 180_000, controller_lag=0),
        lambda: plants.random_plant(106, 40_000),
    ],
)
def test_other_raw_plants(plant):
    data, truth = plant()
    assert plants.f1(cnb.discover(data).graph().edges, truth) >= 0.9


def test_both_directions_of_a_loop_stand_and_a_dead_time_is_measured():
    found = cnb.discover(plants.control_loop(7, 40_000, controller_lag=0)[0])
    lags = {(a, b): lag for a, b, lag in found.graph().edges.data("lag")}
    assert (lags["flow", "valve"], lags["valve", "flow"], lags["flow", "outlet"]) == (0, 2, 10)
    assert [set(cycle) for cycle in found.cycles()] == [{"flow", "valve"}]


def test_a_short_closed_loop_run_with_gaussian_noise():
    data, truth = plants.closed_loop_unit(11)
    assert plants.f1(cnb.discover(data).graph().edges, truth, directed=False) >= 0.9


def test_noisy_sensors_and_hidden_upsets_do_not_link_everything():
    data, truth = plants.noisy_closed_loop_unit(11)
    assert plants.f1(cnb.discover(data).graph().edges, truth, directed=False) >= 0.65


@pytest.mark.parametrize("seed", [1, 2])
def test_a_gain_that_changes_within_every_group_does_not_reverse_its_edge(seed):
    around_the_fault = cnb.datasets.fan(20, "5min", seed, start="2023-06-22")
    assert cnb.discover(around_the_fault.data).graph().has_edge("vib_x", "vib_y")


def test_a_tag_that_is_only_the_time_of_day_has_no_cause():
    data = cnb.datasets.fan(days=6).data
    assert not cnb.discover(data.assign(sun=plants.daily(len(data)))).crr["sun"].any()


def test_no_lag_reaches_across_a_gap():
    # b follows a only from the last row before each gap to the first row after it.
    values = np.random.default_rng(0).laplace(size=(12_000, 2))
    values[12::12, 1] = 3 * values[11:-1:12, 0]
    minutes = np.arange(12_000) + 100 * (np.arange(12_000) // 12)
    data = pd.DataFrame(values, pd.to_datetime(minutes, unit="m"), ["a", "b"])
    assert not cnb.discover(data).graph().edges
    assert cnb.discover(data.reset_index(drop=True), model="var").graph().has_edge("a", "b")


def test_spikes_shuffled_rows_and_a_time_column_change_nothing(fan):
    data = fan.data["2023-02-01":"2023-03-15"]
    raw = data.mask(np.random.default_rng(0).random(data.shape) < 0.001, 9999.0).sample(
        frac=1, random_state=0
    )
    assert set(cnb.discover(raw.reset_index()).graph().edges) == set(fan.graph.edges) - {("vib_x", "vib_y")}


def test_a_pinned_tag_sits_groups_out_and_keeps_its_crr(fan):
    found = cnb.discover(fan.data["2023-06-26":"2023-07-14"], groups=10, group_size=2500)
    assert 4 <= len(found.evidence("current", "damper")) < 10
    assert found.crr.loc["current", "damper"] == 1


def test_without_a_clock_autocorrelation_decides(fan):
    rows = fan.data["2023-03-01":"2023-03-03"].reset_index(drop=True)
    assert cnb.discover(rows, groups=1).model == "var"
    assert cnb.discover(rows.sample(frac=1, random_state=0), groups=1).model == "direct"


def test_the_real_air_handler(public_data):
    found = cnb.discover(cnb.read_historian(public_data / "air_handler"))
    graph = found.graph()
    for box in (4, 6):  # air follows its damper in seconds, so within one row
        edge = graph.edges[f"VAV-{box}_DPR-O", f"VAV-{box}-SUPFLOW"]
        assert edge["strength"] > 0
        assert edge["lag"] == 0
    assert graph.edges["duct_static", "supply_vfd_speed"]["strength"] < 0  # the pressure controller
    assert any("the machine was stopped" in note for note in found.notes)
