"""The templates on users' own files. tests/test_notebooks.py runs them as they ship."""

import html
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from causalnb.lab import defaults
from causalnb.lab.notebooks import templates
from tests.notebook_runner import run_cells

IMAGE, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(template, data=None, **parameters):
    """The template's variables after a run in this process, which is quicker than in a kernel."""
    variables = {}
    for cell in nbformat.read(cnb.new_notebook(template, data), 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", ()):
                assert set(parameters) <= set(variables)
                variables.update(parameters)
    return variables


def report_text():
    (path,) = Path().glob("*.html")
    return path.read_text(encoding="utf-8")


def chain(rows, every="1min"):
    """IMAGE drives FORMULA, and 电流 is unrelated."""
    cause, own, other = np.random.default_rng(0).laplace(size=(3, rows))
    clock = pd.date_range("2024-03-01", periods=rows, freq=every, name="time")
    return pd.DataFrame({IMAGE: 50 + cause, FORMULA: 20 + 2 * cause + own, "电流": 30 + other}, clock)


def saved(table, name="it's 1号 {a}.csv"):
    table.to_csv(name)
    return name


@pytest.mark.parametrize("name", templates())
def test_papermill_finds_the_one_parameters_cell(name):
    import papermill

    notebook = templates()[name].path
    assert (
        sum("parameters" in cell.metadata.get("tags", ()) for cell in nbformat.read(notebook, 4).cells) == 1
    )
    assert {"data_file", "start", "end", "report_to"} <= set(papermill.inspect_notebook(str(notebook)))


def test_a_weekly_run_under_papermill_keeps_last_weeks_report(tmp_path):
    (folder := tmp_path / "reports").mkdir()
    last = cnb.report(pd.DataFrame({"a": [1]}), path=folder, title="Causal network")
    kept, notebook = last.read_bytes(), cnb.new_notebook("network")
    options = ["-p", "data_file", saved(chain(3000)), "-p", "report_to", "reports", "--no-progress-bar"]
    subprocess.run([sys.executable, "-m", "papermill", notebook, "run.ipynb", *options], check=True)
    (new,) = set(folder.iterdir()) - {last}
    assert last.read_bytes() == kept
    text = new.read_text(encoding="utf-8")
    assert html.escape(f"{IMAGE} → {FORMULA}") in text
    assert IMAGE not in text
    outputs = [each for cell in nbformat.read("run.ipynb", 4).cells for each in cell.get("outputs", [])]
    assert not any(IMAGE in each.get("data", {}).get("text/html", "") for each in outputs)


def test_the_causal_network_of_a_real_export_shorter_than_a_day(public_data):
    variables = run("network", public_data / "exports" / "chinese_control_loop.txt")
    assert variables["network"].graph().has_edge("2111FIC46005.MV", "2111FIC46005.PV")
    assert variables["timeline"].att.notna().any(axis=None)
    assert "低低压蒸汽" in report_text()


@pytest.mark.parametrize(
    ("table", "remark"), [(chain(100), "too few rows"), (chain(2000)[[IMAGE, "电流"]], "no link")]
)
def test_without_a_timeline_there_is_still_a_report(table, remark):
    assert run("network", saved(table))["timeline"] is None
    assert remark in report_text()


def valve_export():
    command = 50 + 40 * np.sin(np.arange(4000) / 150)
    flow = np.interp(command, [0, 50, 100], [0, 80, 100]) + np.random.default_rng(0).normal(0, 0.2, 4000)
    return saved(chain(4000).assign(**{IMAGE: command, FORMULA: flow}))


def test_the_valve_template_says_what_to_set_and_lists_the_tags():
    with pytest.raises(cnb.DataError, match="Set command and flow in the parameters cell") as refusal:
        run("valve", valve_export())
    assert all(repr(tag) in str(refusal.value) for tag in (IMAGE, FORMULA, "电流"))


def test_the_valve_template_corrects_a_table_from_a_file_and_writes_no_formula():
    Path("table.csv").write_text(f"command;{FORMULA}\n0;0\n50;50,0\n100;100\n")
    variables = run("valve", valve_export(), command=IMAGE, flow=FORMULA, present_table="table.csv")
    assert variables["fit"].curve.knots[1:-1] == pytest.approx([50], abs=0.5)
    table = variables["correction"].table
    assert np.interp(50, table["command"], table[FORMULA]) == pytest.approx(
        35, abs=1
    )  # flow 56, on the chord
    heading = openpyxl.load_workbook(next(Path().glob("*.xlsx")))["Table"]["B1"]
    assert (heading.value, heading.data_type) == (FORMULA, "s")
    assert IMAGE not in report_text()


@pytest.mark.parametrize("normal", [{}, {"normal_until": "2024-03-01"}, {"normal_file": "normal.csv"}])
def test_fault_monitoring_finds_the_source_however_normal_is_given(normal):
    table = chain(4000)
    table.iloc[:1500].to_csv("normal.csv")
    table.iloc[3000:, 2] += 8
    scores = run("fault", saved(table), **normal)["scores"]
    assert scores.suspects().index[0] == "电流"
    assert scores.alarm.iloc[-900:].all()
    assert ("assumed to be normal" in report_text()) == (not normal)
    assert IMAGE not in report_text()


def test_normal_until_must_leave_rows_on_both_sides():
    with pytest.raises(cnb.DataError, match="Set normal_until between"):
        run("fault", saved(chain(200)), normal_until="2030-01-01")


@given(st.integers(140, 20_000), st.sampled_from(["10ms", "1s", "7s", "1min", "450s", "1h", "24h", None]))
def test_the_chosen_window_holds_enough_rows_and_fits(rows, every):
    table = chain(rows, every) if every else chain(rows).reset_index(drop=True)
    history = cnb.History(data=table)
    window, step = defaults.window_and_step(history)
    row = history.period or 1
    assert 40 <= window / row <= 0.75 * rows
    assert row <= step < window


def test_the_window_is_the_papers_where_it_fits():
    chosen = defaults.window_and_step(cnb.History(data=chain(20_000)))
    assert chosen == (pd.Timedelta("24h"), pd.Timedelta("1h"))


def test_the_magic_takes_quoted_names_and_variables(tmp_path):
    name = saved(chain(5), "fan's 2.csv")
    lines = [f'%causalnb_new valve --data "{name}"', "%causalnb_new fault --data $name --output mine.ipynb"]
    outputs = run_cells([f"%load_ext causalnb\nname = {name!r}", *lines, "%causalnb_new"], tmp_path)
    assert "href='valve-curve-fan-s-2.ipynb'" in outputs[1][0].data["text/html"]
    assert repr(str(tmp_path / name)) in nbformat.read("mine.ipynb", 4).cells[1].source
    assert "causal-network" in outputs[3][0].text
