"""The table goes into a control system, so its promises are checked on many curves and tables."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import causalnb as cnb
from benchmarks.valve_cases import rows_on

COMMANDS = np.linspace(0, 100, 4001)


@st.composite
def curves(draw):
    """Rising curves on any part of 0 to 100, with slopes that differ up to a hundredfold."""
    low = draw(st.sampled_from([0, 0.003, 12.3456, 40, 55.5]))
    high = draw(st.sampled_from([71.234, 99.99, 100, 104]))
    parts = draw(st.lists(st.tuples(st.floats(1, 10), st.floats(0.05, 5)), min_size=1, max_size=12))
    widths, slopes = np.transpose(parts)
    widths *= (high - low) / widths.sum()
    return cnb.Curve(low + np.r_[0, widths.cumsum()], np.r_[0, (widths * slopes).cumsum()])


@st.composite
def valve_tables(draw):
    """Tables that never fall, with level stretches anywhere, and that may not reach 0 or 100."""
    commands = sorted(draw(st.sets(st.integers(0, 100), min_size=2, max_size=7)))
    position = st.one_of(st.sampled_from([0, 100]), st.integers(0, 100))
    return commands, sorted(draw(st.lists(position, min_size=len(commands), max_size=len(commands))))


def unchanged_commands(curve):
    """Those outside the data, but for the 0.2 points within which data count as reaching a breakpoint."""
    return COMMANDS[(curve.support[0] - 0.2 > COMMANDS) | (curve.support[1] + 0.2 < COMMANDS)]


@settings(max_examples=40)
@given(curve=curves(), points=st.integers(4, 24))
def test_the_demand_table_keeps_its_promises(fit, curve, points):
    correction = replace(fit, curve=curve).correct(points=points)
    table = correction.table
    assert len(table) == points
    assert (table.diff().dropna() > 0).all(axis=None)
    assert table.iloc[[0, -1]].to_numpy().tolist() == [[0, 0], [100, 100]]
    outside = unchanged_commands(curve)
    assert np.interp(outside, table.command, table.corrected) == pytest.approx(outside, abs=1e-9)
    # The stated error is the real one.
    inside = np.linspace(*correction.flow.index[[0, -1]], 20_001)
    flow = curve(np.interp(inside, table.command, table.corrected))
    worst = np.abs(flow - np.linspace(flow[0], flow[-1], len(flow))).max()
    assert table.attrs["error"] == pytest.approx(worst, rel=0.01, abs=0.005)
    assert worst <= correction.linearity.before["largest departure"] + 0.03
    if points >= curve.segments + 5:
        assert worst < 0.003 * np.ptp(curve.flows)


@settings(max_examples=40)
@given(curve=curves(), tables=st.lists(valve_tables(), min_size=1, max_size=2), points=st.integers(9, 20))
def test_valve_tables_keep_their_promises(fit, curve, tables, points):
    present = {"whole": ([0, 100], [0, 100]), **dict(enumerate(tables))}
    try:
        table = replace(fit, curve=curve).correction(present, points)
    except cnb.DataError as error:
        assert "Allow more points" in str(error)
        reject()
    outside = unchanged_commands(curve)
    for valve, (commands, positions) in present.items():
        new = table[table.valve == valve]
        assert len(new) <= points
        assert (np.diff(new.command) > 0).all() and (np.diff(new.position) >= 0).all()
        assert new.position.iloc[[0, -1]].tolist() == [positions[0], positions[-1]]
        kept = np.interp(outside, new.command, new.position)
        assert kept == pytest.approx(np.interp(outside, commands, positions), abs=1e-9)


def test_valves_that_share_breakpoints_keep_their_promises(fit):
    commands = [0, 20, 50, 70, 85, 100]
    present = pd.DataFrame(
        {"command": commands, "a": [0, 20, 60, 100, 100, 100], "b": [0, 0, 0, 15, 45, 100]}
    )
    table = fit.correction(present, points=12)
    assert list(table.columns) == list(present.columns) and len(table) == 12
    assert (table.diff().dropna() >= 0).all(axis=None) and table.command.is_unique
    assert table.iloc[[0, 1, -1]].to_numpy().tolist() == present.iloc[[0, 1, -1]].to_numpy().tolist()
    assert np.interp(39, table.command, table.a) == pytest.approx(np.interp(39, commands, present.a))
    assert table.attrs["error"] < 0.05


def test_with_enough_points_the_table_is_the_formula(fit, truth):
    commands, positions = [0, 30, 60, 90, 100], [0, 10, 30, 60, 100]
    table = fit.correction(pd.DataFrame({"gv": positions}, index=commands), points=12)
    inside = np.linspace(41, 99, 200)
    expected = np.interp(truth.inverse(inside), commands, positions)  # the truth's chord is flow = command
    assert list(table.columns) == ["command", "gv"]
    assert np.interp(inside, table.command, table.gv) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize(("mode", "code"), [("single", 0), ("sequential", 1)])
@pytest.mark.parametrize("per_valve", [False, True])
def test_closing_the_loop_straightens_the_turbine(unit, pressures, mode, code, per_valve):
    fit = cnb.fit_valve_curve(unit.history, **pressures, mode_tag="mode", mode=code)
    table = fit.correction(unit.management[mode] if per_valve else None)
    after = cnb.datasets.turbine(100, management={mode: table})
    assert after.departure(mode, fit.curve.support) < unit.departure(mode, fit.curve.support) / 5


def test_a_rerun_with_the_new_tables_fits_nearly_straight(unit, pressures):
    before = cnb.fit_valve_curve(unit.history, **pressures, mode_tag="mode")
    again = unit.rerun(sequential=before.correction(unit.management["sequential"]))
    after = cnb.fit_valve_curve(again.history, **pressures, mode_tag="mode")
    assert again.data.command.equals(unit.data.command)
    departures = [each.correct().linearity.before["largest departure"] for each in (before, after)]
    assert departures[1] < departures[0] / 5


def test_every_form_of_the_present_table_gives_the_same_answer(fit):
    commands, positions = [0, 50, 80, 100], [0, 25, 55, 100]
    wide = pd.DataFrame({"demand": commands, "gv": positions})
    long = pd.DataFrame({"valve": "gv", "command": commands, "position": positions})
    forms = [wide, wide.set_index("demand"), wide.set_index("demand").gv, long, {"gv": wide}]
    forms += [{"gv": (commands, positions)}, {"gv": list(zip(commands, positions, strict=True))}]
    points = list(zip(commands, positions, strict=True))
    forms += [(commands, positions), points, np.array(points), dict(points), wide.to_dict("list")]
    forms += [wide[["gv", "demand"]], long[["command", "position", "valve"]]]
    tables = [fit.correction(form).iloc[:, -2:].to_numpy().tolist() for form in forms]
    assert all(table == tables[0] for table in tables)


@pytest.mark.parametrize(
    ("management", "points", "message"),
    [
        (None, 1, "points must be"),
        (None, 2, "too few"),
        ({"gv": ([0, 10, 20, 30, 100], [0, 5, 7, 20, 100])}, 5, "takes 6"),
        ({"gv": ([0, 60, 50, 100], [0, 1, 2, 3])}, 11, "strictly ascending"),
        ({"gv": ([0, 50, 100], [0, 60, 50])}, 11, "falls at command 100"),
        ({"gv": ([0, 50, 100], [0, np.nan, 50])}, 11, "empty cell"),
        ({"gv": ([0, 0.5, 1], [0, 0.3, 1])}, 11, "same unit"),
        ({"command": [0, 50, 100], "gv": [0, 100]}, 11, "same length"),
        ([0, 50, 100], 11, "two lists"),
        ("tables.csv", 11, "management must be"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(fit, management, points, message):
    with pytest.raises(cnb.DataError, match=message):
        fit.correction(management, points)


def test_spare_points_do_not_crowd_around_a_knot():
    curve = cnb.Curve(np.array([40.0, 51, 63, 83, 100]), np.array([40.0, 46, 63, 75, 97]))
    table = cnb.fit_valve_curve(rows_on(curve, 20_000), "command", "flow", 4).correction()
    assert table.command.diff().min() > 2


def test_droop_is_the_setting_over_the_gain(fit):
    droop = fit.correct(droop=4).droop
    assert droop["droop before"].tolist() == pytest.approx([4 / 1.4, 4 / 0.6] * 2, rel=0.01)
    assert droop["droop after"].tolist() == pytest.approx([4] * 4, rel=0.01)


def test_another_ideal_curve_is_followed(fit, truth):
    table = fit.correction(points=20, ideal=lambda command: command**2)
    assert truth(np.interp(70, table.command, table.corrected)) == pytest.approx(40 + 60 * 33 / 84, abs=0.1)


def test_files_hold_the_table_and_no_formula(fit, tmp_path):
    names = ["=1+1", "{=1+1}", "一號閥"]
    correction = fit.correct({name: ([0, 100], [0, 100]) for name in names})
    written = pd.read_csv(correction.export(tmp_path / "it's.csv"), encoding="utf-8-sig")
    assert written.valve.unique().tolist() == ["'=1+1", "{=1+1}", "一號閥"]
    assert written.position.tolist() == pytest.approx(correction.table.position.tolist(), abs=1e-7)
    sheet = openpyxl.load_workbook(io.BytesIO(correction.to_bytes("xlsx")))["Table"]
    assert {(cell.value, cell.data_type) for cell in sheet["A"][1:]} == {(name, "s") for name in names}
    assert [cell.value for cell in sheet["B"][1:]] == correction.table.command.tolist()
    with pytest.raises(cnb.DataError, match="already exists"):
        correction.export(tmp_path / "it's.csv")
