import sqlite3
from contextlib import closing

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import causalnb as cnb
from causalnb.magics import READ, parse_line
from tests.historian.checks import holds

TEXT = "Time,FT101,TT102\n,Feed flow,Bearing\n,t/h,°C\n01/02/2024 00:00,1,2\n01/02/2024 00:01,3,4\n"


@pytest.fixture
def shell(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    write(TEXT.replace("01/02/2024", "2024-02-01"), "my fan.csv")
    write(TEXT, "export.csv")
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "causalnb")
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize(
    "source",
    ['"my fan.csv"', "'my fan.csv'", "my fan.csv", "$path", "{path}", "path", '"{stem}.csv"', "my*.csv"],
)
def test_ways_to_name_the_source(shell, source):
    shell.push({"path": "my fan.csv", "stem": "my fan"})
    shown = shell.run_cell(f"%historian {source} --as fan").result
    assert shown is shell.user_ns["fan"]
    holds(shown, FT101=[1, 3], TT102=[2, 4])


@pytest.mark.parametrize("tags", ['Bearing "Feed flow"', "TT102,FT101", "$wanted", "{wanted[:2]}"])
def test_options(shell, tags):
    shell.push({"wanted": ["TT102", "FT101"]})
    shell.run_line_magic(
        "historian", f"export.csv --dayfirst --start 2024-02-01 00:01 --tags {tags} --every=1min"
    )
    holds(shell.user_ns["history"], TT102=[4], FT101=[3])


@pytest.mark.parametrize(
    "path",
    [r"C:\new\tags.csv", r"\\server\d$\fan.csv", r"C:\O'Neil\it's.csv", "C:\\my data\\", r"D:\{a b}\$RT.csv"],
)
def test_windows_paths_stay_as_typed(path):
    assert parse_line(READ, f'"{path}" --missing -9999', {})["source"] == path
    if " " not in path:
        assert parse_line(READ, path, {})["source"] == path


def test_errors_are_short_and_name_the_magics_option(shell, capsys):
    shell.push({"history": "kept"})
    assert isinstance(shell.run_cell("%historian export.csv").error_in_exec, cnb.DataError)
    shown = capsys.readouterr().out
    assert "--dayfirst" in shown
    assert "Traceback" not in shown
    assert shell.user_ns["history"] == "kept"
    for line in ("export.csv --as 1x", "export.csv --nope", '"export.csv', "export.csv --every"):
        with pytest.raises(UsageError):
            shell.run_line_magic("historian", line)


def test_a_cell_is_a_query_with_variables_as_parameters(shell):
    with closing(sqlite3.connect("plant.db")) as connection:
        connection.executescript(
            "CREATE TABLE t (time, a); INSERT INTO t VALUES ('2024-01-13', 1), ('2024-01-14', 2);"
        )
    shell.push({"least": 1})
    shell.run_cell(
        "%%historian sqlite:///plant.db --as fan\nSELECT * FROM t\nWHERE a > :least AND time > '00:00'"
    )
    holds(shell.user_ns["fan"], a=[2])


def test_tags_are_listed_and_searched(shell):
    assert shell.run_line_magic("historian_tags", "export.csv")["unit"].tolist() == ["t/h", "°C"]
    assert shell.run_line_magic("historian_tags", "export.csv --search FLOW f*01").index.tolist() == ["FT101"]


def test_help(shell, capsys):
    shell.run_line_magic("historian", "--help")
    assert "--every STEP" in capsys.readouterr().out
    assert "--every STEP" in shell.find_line_magic("historian").__doc__


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("%historian exp", "export.csv"),
        ("%historian export.csv --ev", "--every"),
        ("%historian export.csv --tags TT102 F", "FT101"),
        ("%historian x --max-g", "--max-gap"),
    ],
)
def test_tab_completion(shell, typed, completed):
    with provisionalcompleter():
        found = [typed[: each.start] + each.text for each in shell.Completer.completions(typed, len(typed))]
    assert f"{typed.rpartition(' ')[0]} {completed}" in found
