import numpy as np
import pytest

import causalnb as cnb
from benchmarks import effect_plants as plants
from benchmarks.effect_plants import coupled

DAY = 1440
XY = ("x", "y")


def passed(timeline):
    return timeline.refute().set_index("test").passed.to_dict()


@pytest.mark.parametrize("scale", ["direction", "slope"])
@pytest.mark.parametrize("plant", [plants.common_cause, plants.control_loop, plants.heavy_tails])
def test_sound_estimates_pass_and_a_placebo_gives_zero(plant, scale):
    data, edges, _ = plant(np.random.default_rng(0), 8 * DAY)
    verdicts = cnb.effect_timeline(data, edges, scale=scale).refute(windows=20)
    assert len(verdicts) == 3 * len(edges)
    assert verdicts.passed.all()
    assert verdicts.verdict.str.startswith("Passed").all()
    assert (verdicts["shift"] > 0).all()
    placebos = verdicts[verdicts.test == "placebo"]
    assert (placebos.refuted.abs() < placebos.limit / 3).all()


def test_a_random_common_cause_fails_an_estimate_that_hangs_on_a_few_controls():
    data = coupled(np.full(8 * DAY, 0.3))
    long, short = (cnb.effect_timeline(data, [XY], window) for window in ("24h", "50min"))
    assert short.att[XY].std() > 0.5 * long.att[XY].mean()
    assert passed(long)["random common cause"]
    assert not passed(short)["random common cause"]
    assert "hangs on which rows" in short.refutation.verdict[0]


def test_a_subset_fails_a_slope_that_rests_on_a_few_rows():
    data = coupled(np.zeros(30 * DAY))
    data.iloc[::300, :2] += [2, 90]  # once in each window, one knock hits both tags
    timeline = cnb.effect_timeline(data, [XY], "5h", "5h", scale="slope")
    assert not passed(timeline)["data subset"]
    assert passed(timeline.with_options(scale="direction"))["data subset"]


def test_a_placebo_fails_windows_so_short_that_chance_looks_like_a_link():
    timeline = cnb.effect_timeline(coupled(np.zeros(8 * DAY)), [XY], window="1h")
    assert (timeline.att[XY].abs() > 0.2).mean() > 0.2
    assert not passed(timeline)["placebo"]


def test_an_edge_without_estimates_is_not_said_to_pass():
    verdicts = cnb.effect_timeline(coupled(np.ones(2 * DAY)).assign(x=5.0), [XY]).refute()
    assert not verdicts.passed.any()
    assert verdicts.verdict.str.startswith("Not tested").all()


def test_the_seed_decides_the_refits():
    timeline = cnb.effect_timeline(coupled(np.ones(2 * DAY)), [XY])
    assert timeline.refute(5).equals(timeline.refute(5))
    assert not timeline.refute(5).equals(timeline.refute(5, seed=1))
