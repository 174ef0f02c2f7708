import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import causalnb as cnb
from causalnb.cli import main
from causalnb.lab.notebooks import file_name, filled, templates
from causalnb.lab.start import lab_arguments


def parameters(notebook):
    (cell,) = [cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", ())]
    values = {}
    exec("".join(cell["source"]), {}, values)
    return values


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "fan 2's.csv"
    path.write_text("time,a\n")
    return path


def test_version_and_help_load_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "causalnb", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == f"causalnb {cnb.__version__}"
    assert "argparse" in done.stderr
    assert not any(library in done.stderr for library in ("numpy", "pandas", "jupyter"))


@pytest.mark.parametrize("template", ["causal-network", "valve-curve", "fault-monitoring"])
def test_new_fills_in_the_file_and_prints_the_path(template, export, capsys):
    assert main(["new", template, "--data", export.name]) == 0
    notebook = nbformat.read(capsys.readouterr().out.strip(), 4)
    nbformat.validate(notebook)
    assert parameters(notebook) == parameters(templates()[template].read()) | {"data_file": str(export)}


def test_new_never_overwrites(export, capsys):
    first = cnb.new_notebook("valve", export)
    first.write_text("my own work")
    assert cnb.new_notebook("valve", export) == Path("valve-curve-fan-2-s-1.ipynb")
    assert main(["new", "valve", "-o", str(first)]) == 1
    assert "already exists" in capsys.readouterr().err
    assert first.read_text() == "my own work"


def test_new_takes_several_files_and_patterns(export, capsys):
    main(["new", "network", "--data", export.name, "*.csv"])
    made = nbformat.read(capsys.readouterr().out.strip(), 4)
    assert parameters(made)["data_file"] == [str(export), str(export.with_name("*.csv"))]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["new", "valve-curv"], "Did you mean 'valve-curve'"),
        (["new", "valve", "--data", "gone.csv"], "There is no file"),
        (["new", "valve", "-o", "gone/a.ipynb"], "does not exist"),
        (["new", "valve", "-o", "notes.txt"], "ends in .ipynb"),
        (["lab", "--dir", "fan 2's.csv"], "exists"),
    ],
)
def test_mistakes_get_advice_and_make_nothing(arguments, advice, export, capsys):
    assert main(arguments) == 1
    assert advice in capsys.readouterr().err
    assert list(export.parent.iterdir()) == [export]


def test_only_lab_passes_on_unknown_options():
    with pytest.raises(SystemExit, match="2"):
        main(["new", "valve", "--date", "a.csv"])


def test_the_users_options_replace_the_defaults():
    assert "--ip=127.0.0.1" in lab_arguments(Path("work"), ["--port", "1234"])
    for options in (["--ip", "::1"], ["--ip=::1"], ["--ServerApp.ip=::1"]):
        arguments = lab_arguments(Path("work"), options)
        assert "--ip=127.0.0.1" not in arguments
        assert arguments[-len(options) :] == options


@given(st.text(min_size=1))
@example("a'); import os; ('\"b.csv")
@example("C:\\Users\\new\\{date} 风机\n.csv")
@example("<img src=x onerror=alert(1)>.csv")
def test_any_file_name_stays_text(name):
    template = templates()["causal-network"]
    assert parameters(filled(template, [name]))["data_file"] == name
    assert not set(file_name(template, [name])) & set("/\\{}<>:\"'|?* \n")
