"""What is set aside, and which data get a message instead of a curve."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from benchmarks.valve_cases import rms_error, rows_on

ATMOSPHERE = 0.101325


def fit_of(rows, *arguments, **options):
    return cnb.fit_valve_curve(rows, "command", "flow", *arguments, **options)


def test_each_step_is_counted(truth):
    rows = rows_on(truth, 60_000, outliers=0, clock=True)
    rows.iloc[1000:1300, 1] = np.nan
    rows.iloc[5000:7000, 1] = 0.2
    rows.iloc[9000:9500, 1] = 70.0
    rows.iloc[20_000::400, 1] += 15
    fit = fit_of(rows)
    aside = fit.cleaning["set aside"]
    assert (aside.missing, aside.frozen, aside.stopped, aside.outlier) == (300, 500, 2000, 100)
    assert aside.sum() + fit.cleaning.left.iloc[-1] == len(rows)
    assert fit.segments == 4 and rms_error(fit.curve, truth) < 0.02


def test_rare_low_loads_survive(truth):
    high, low = cnb.Curve(truth.knots[2:], truth.flows[2:]), cnb.Curve(truth.knots[:3], truth.flows[:3])
    rows = pd.concat([rows_on(high, 300_000, outliers=0), rows_on(low, 200, outliers=0)]).sample(
        frac=1, random_state=0
    )
    fit = fit_of(rows)
    assert fit.cleaned.counts["outlier"] < 5
    assert fit.segments == 4 and fit.curve(45) == pytest.approx(truth(45), abs=0.2)


@pytest.mark.parametrize("column", ["command", "flow"])
@pytest.mark.parametrize("glitch", [0.0, 9999.0, -1e30, np.inf, "anywhere"])
def test_glitches_change_neither_the_curve_nor_its_range(truth, rows, column, glitch):
    rows.loc[::100, column] = (
        np.random.default_rng(1).uniform(0, 130, 300) if glitch == "anywhere" else glitch
    )
    curve = fit_of(rows, 4).curve
    assert curve.support == pytest.approx((40, 100), abs=0.5)
    assert rms_error(curve, truth) < 0.02


def test_a_common_error_code_in_the_command_is_set_aside(rows):
    rows.loc[::20, "command"] = 999
    fit = fit_of(rows)
    assert fit.cleaned.counts["outlier"] == pytest.approx(1500, abs=3) and fit.curve.support[1] <= 100


def test_an_error_code_in_the_flow_does_not_make_the_rest_look_stopped(truth):
    rows = rows_on(truth, 30_000, outliers=0, clock=True)
    rows.loc[(rows.command < 43) & (np.arange(len(rows)) % 4 == 0), "flow"] = 999
    fit = fit_of(rows)
    assert fit.cleaned.counts["stopped"] == 0 and rms_error(fit.curve, truth) < 0.1


def test_a_coarsely_rounded_flow_is_not_two_curves():
    rows = rows_on(cnb.Curve([40, 100], [40, 52]), 5000, noise=0.3).round({"flow": 0})
    assert fit_of(rows).curve.slopes == pytest.approx([0.2], abs=0.005)


def test_a_closed_valve_is_not_a_stop():
    truth = cnb.Curve([0, 10, 40, 100], [0, 0.2, 50, 100])
    rows = rows_on(truth, 40_000, outliers=0, clock=True)
    rows.iloc[5000:15_000] = np.c_[np.zeros(10_000), np.random.default_rng(0).normal(0, 0.45, 10_000)]
    fit = fit_of(rows)
    assert fit.cleaned.counts["stopped"] == 0 and fit.curve.support[0] == 0
    assert rms_error(fit.curve, truth) < 0.02


@pytest.mark.parametrize("command", [0, 20, 40, 100])
def test_a_standstill_is_set_aside_wherever_the_command_rests(rows, command):
    rows.iloc[:9000] = np.c_[np.full(9000, command), np.random.default_rng(0).normal(0, 0.2, 9000)]
    fit = fit_of(rows)
    assert fit.cleaned.counts["stopped"] == 9000 and fit.curve.support[0] == pytest.approx(40, abs=0.1)


def test_a_running_condition_may_name_any_tag(rows):
    fit = fit_of(rows.assign(power=np.arange(len(rows))), running="power >= 1000")
    assert fit.cleaned.counts["stopped"] == 1000


def test_the_steady_filter_removes_the_lag_after_a_step(truth):
    rng = np.random.default_rng(0)
    command = pd.Series(
        np.repeat(rng.uniform(40, 100, 400), 100), pd.date_range("2024", periods=40_000, freq="5s")
    )
    rows = pd.DataFrame({"command": command, "flow": truth(command).ewm(halflife=2).mean()})
    fit = fit_of(rows, 4)
    assert fit.cleaned.counts["unsteady"] == pytest.approx(400 * 24, rel=0.2)  # two minutes after each step
    assert fit.rmse < 0.01 < 0.02 < fit_of(rows, 4, steady=False).rmse


def test_loads_that_are_only_ever_crossed_keep_their_rows(truth):
    rows = rows_on(truth, 100_000, clock=True)
    command = 70 + 30 * np.sin(np.arange(len(rows)) / 230)  # at rest only near its turning points
    fit = fit_of(rows.assign(command=command, flow=rows.flow - truth(rows.command) + truth(command)))
    assert "never rests from" in " ".join(fit.notes)
    assert not fit.curve.gaps and rms_error(fit.curve, truth) < 0.01


def test_the_steady_filter_says_when_it_is_skipped(rows):
    assert "skipped: the rows have no clock" in " ".join(fit_of(rows).notes)
    fit = fit_of(rows.set_axis(pd.date_range("2024", periods=len(rows), freq="5s")))
    assert "skipped: too few" in " ".join(fit.notes) and fit.cleaned.counts["unsteady"] == 0


def test_equivalent_flow_follows_the_formula():
    assert cnb.equivalent_flow(16.0, 9.0, (16.7, 12.1)) == pytest.approx(77.634, abs=1e-3)
    hot = cnb.equivalent_flow(16.0, 9.0, (16.7, 12.1), temperature=560, rated_temperature=538)
    assert hot == pytest.approx(77.634 * (811.15 / 833.15) ** 0.5, abs=1e-3)


def test_gauge_pressures_give_the_same_curve(unit, pressures):
    absolute = cnb.fit_valve_curve(unit.data, **pressures, mode_tag="mode", segments=6)
    gauge = unit.data.copy()
    gauge[["main_pressure", "stage_pressure"]] -= ATMOSPHERE
    options = {**pressures, "rated": np.subtract(unit.rated, ATMOSPHERE), "atmosphere": ATMOSPHERE}
    assert (
        rms_error(cnb.fit_valve_curve(gauge, **options, mode_tag="mode", segments=6).curve, absolute.curve)
        < 1e-4
    )
    with pytest.raises(cnb.DataError, match="swapped"):
        cnb.fit_valve_curve(
            unit.data,
            "command",
            main_pressure="stage_pressure",
            stage_pressure="main_pressure",
            rated=unit.rated,
        )


def test_a_cold_boiler_is_a_stop(unit, pressures):
    data = unit.data.copy()
    data.iloc[-20_000:, [1, 2]] = 0.1
    assert cnb.fit_valve_curve(data, **pressures, mode_tag="mode").cleaned.counts["stopped"] == 20_000


@pytest.mark.parametrize(("name", "code"), [("single", 0), ("sequential", 1)])
def test_each_mode_is_found_by_tag_word_or_position(unit, pressures, name, code):
    data = unit.data.assign(方式=unit.data["mode"].map({0: "single", 1: "sequential"}))
    ways = [{"mode_tag": "mode", "mode": code}, {"mode_tag": "方式", "mode": name}]
    for way in [*ways, {"positions": ["gv1", "gv2", "gv3", "gv4"], "mode": name}]:
        fit = cnb.fit_valve_curve(data, **pressures, **way)
        assert fit.cleaned.counts["other mode"] == pytest.approx((data["mode"] != code).sum(), rel=0.02)
        assert rms_error(lambda command: unit.true_flow(command, name), fit.curve) < 0.07


def test_mixed_modes_are_never_fitted_silently(unit, pressures, rows):
    with pytest.raises(cnb.DataError, match="two separate curves"):
        cnb.fit_valve_curve(unit.history, **pressures)
    assert "for mode = 1" in cnb.fit_valve_curve(unit.history, **pressures, mode_tag="mode").verdict
    assert "If valve modes are mixed" in cnb.fit_valve_curve(unit.history, **pressures, mode="mixed").verdict
    with pytest.raises(cnb.DataError, match="no value of mode 2"):
        cnb.fit_valve_curve(unit.history, **pressures, mode_tag="mode", mode=2)
    assert "not the same throughout" not in fit_of(rows).verdict
    rows.loc[:15_000, "flow"] += 1.2  # too close to show as two curves
    assert "not the same throughout" in fit_of(rows).verdict


def test_backlash_is_measured_and_not_taken_for_two_modes(truth):
    rows = rows_on(truth, 80_000, noise=0.2, clock=True)
    rows["flow"] -= 1.5 * np.sign(rows.command.diff().fillna(0))
    assert fit_of(rows).hysteresis().difference[1:-1].tolist() == pytest.approx([3] * 8, abs=0.1)


def test_two_periods_differ_only_where_the_valve_changed(truth, fit):
    worn = cnb.Curve(truth.knots, truth.flows - [0, 0, 0, 1, 1])
    table = fit.compare(fit_of(rows_on(worn, 50_000, seed=1))).set_index("command")
    assert table.change.loc[86:].tolist() == pytest.approx([-1] * 5, abs=0.05)
    assert table.changed.loc[75:].all() and not table.changed.loc[:69].any()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.assign(flow=140 - rows.flow), "falls as the command"),
        (lambda rows: rows.assign(flow=100 - abs(rows.flow - 85)), "falls by"),
        (lambda rows: rows.assign(flow=50.0), "does not rise"),
        (lambda rows: rows.assign(flow=rows.flow.to_numpy()[::-1]), "does not rise"),
        (lambda rows: rows.assign(command=100.0), "stuck at 100"),
        (lambda rows: rows.assign(command=0.0), "stuck at 0"),
        (lambda rows: rows.assign(command=50 + rows.command / 1000), "stuck at 50"),
        (lambda rows: rows.head(5), "Too few rows"),
        (lambda rows: rows.assign(flow=np.nan), "Too few rows"),
    ],
)
def test_data_without_a_curve_get_a_plain_message(rows, spoil, message):
    with pytest.raises(cnb.DataError, match=message):
        fit_of(spoil(rows))


def air_handler_box(folder, number):
    def read(pattern):
        times, values = pd.read_csv(next(folder.glob(pattern))).T.to_numpy()
        style = "%d-%b-%y %I:%M:%S %p CDT" if "CDT" in times[0] else "%m/%d/%Y %H:%M"
        return pd.Series(values.astype(float), pd.to_datetime(times, format=style))

    return pd.DataFrame(
        {"command": read(f"VAV-{number}_DPR-O.csv"), "flow": read(f"VAV-{number}?SUPFLOW.csv")}
    )


@pytest.mark.parametrize("number", [4, 6])
def test_real_dampers_give_curves_though_the_fan_stops_at_night(public_data, number):
    rows = air_handler_box(public_data / "air_handler", number)
    fit = fit_of(rows)
    by_day = rows[rows.flow > 150]
    for command in {4: [29, 39, 100], 6: [45, 60, 75, 100]}[number]:
        nearby = by_day.flow[(by_day.command - command).abs() < 0.6]
        assert fit.curve(command) == pytest.approx(nearby.median(), rel=0.04)


@pytest.mark.parametrize(("number", "message"), [(1, "falls as the command"), (3, "stuck at 100")])
def test_real_faulty_dampers_get_the_right_message(public_data, number, message):
    with pytest.raises(cnb.DataError, match=message):
        fit_of(air_handler_box(public_data / "air_handler", number))


def test_a_few_low_loads_that_stand_apart_are_not_a_stop():
    command = np.r_[np.linspace(0, 8, 8), np.linspace(35, 100, 17), 50, 50.1, 50.2]
    flow = command + np.random.default_rng(0).normal(0, 0.2, len(command))
    fit = cnb.fit_valve_curve(pd.DataFrame({"command": command, "flow": flow}), "command", "flow")
    assert fit.curve.support == (0, 100)
