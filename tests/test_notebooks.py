"""Every tutorial, with its solutions, and every template runs offline in an empty folder."""

import sys

import nbformat
import pytest

from causalnb.lab.notebooks import templates, tutorials
from tests.notebook_runner import code_of, python_blocks, run_cells

NOTEBOOKS = {**tutorials(), **{f"templates/{name}": each for name, each in templates().items()}}
WIDGETS = ["ExpertEditor", "ThresholdExplorer", "EffectExplorer", "ValveFitter", "NetworkDiffViewer"]
MOST_MEGABYTES = 1000

PEAK_MEMORY = f"""
from pathlib import Path as _Path
_peak = int(_Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000
assert _peak < {MOST_MEGABYTES}, f"The kernel took {{_peak:.0f}} MB"
"""


def solutions(path):
    folded = [cell.source for cell in nbformat.read(path, 4).cells if "<details>" in cell.source]
    return [block for text in folded for block in python_blocks(text)]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_it_is_committed_clean(name):
    notebook = nbformat.read(NOTEBOOKS[name].path, 4)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert notebook.cells[0].source.startswith("# ")
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


def test_the_course_is_complete():
    assert len(tutorials()) >= 6
    assert [name for name, each in tutorials().items() if not solutions(each.path)] == []


@pytest.mark.parametrize("name", tutorials())
def test_the_tutorial_and_its_solutions_run(name, tmp_path):
    path = tutorials()[name].path
    checks = [PEAK_MEMORY] if sys.platform == "linux" else []
    if name == "01-tour":
        checks.append(f"assert {{type(shown).__name__ for shown in Out.values()}} >= {set(WIDGETS)}")
    run_cells([*code_of(path), *checks, *solutions(path)], tmp_path)


@pytest.mark.parametrize("name", templates())
def test_the_template_runs_without_a_file_and_says_that_its_data_are_simulated(name, tmp_path):
    run_cells(code_of(templates()[name].path), tmp_path)
    (report,) = tmp_path.glob("*.html")
    assert "simulated" in report.read_text(encoding="utf-8").partition("</title>")[0]
