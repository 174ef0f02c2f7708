import zipfile

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from tests.fleet.plants import CHANGE, GRAPH, assert_same, pump


def test_changed_machines_come_first_with_their_dates(expected):
    assert list(expected) == ["pump 2", "pump 10", "pump 1", "pump 3"]
    assert expected.ranking.status.tolist() == ["changed", "changed", "steady", "steady"]
    changes = expected.changes()
    assert changes[["machine", "cause", "effect", "kind"]].to_numpy().tolist() == [
        ["pump 2", "load", "flow", "vanished"],
        ["pump 10", "load", "flow", "stronger"],
    ]
    assert (abs(changes.time - CHANGE) < pd.Timedelta("12h")).all()
    assert expected.verdict.startswith("Links changed in 2 of 4 machines: pump 2 and pump 10. pump 2, ")


def test_each_machine_gets_what_the_single_calls_give(tables):
    fleet = cnb.analyse_fleet(tables, window="12h", step="2h", scale="slope", discovery={"groups": 4}, seed=3)
    found = cnb.discover(tables["pump 10"], groups=4, seed=3)
    timeline = cnb.effect_timeline(tables["pump 10"], found, "12h", "2h", "slope")
    assert set(fleet["pump 1"].graph().edges) == set(GRAPH)
    pd.testing.assert_frame_equal(fleet["pump 10"].discovery.crr, found.crr)
    pd.testing.assert_frame_equal(fleet["pump 10"].changes, timeline.changes())
    pd.testing.assert_frame_equal(fleet.timeline("pump 10").att, timeline.att)


def test_a_machine_that_cannot_be_judged_is_not_called_steady(tables):
    noise = tables["pump 1"][["load", "other"]]
    fleet = cnb.analyse_fleet({"no links": noise, "short": pump(0, days=2), "fine": tables["pump 1"]})
    assert fleet.ranking.status.to_dict() == {
        "no links": "not judged",
        "short": "not judged",
        "fine": "steady",
    }
    assert fleet.verdict == "No link changed in 1 machine. Too little to judge: no links and short."
    assert fleet.changes().empty
    assert len(fleet.timeline().study.frame) == 2 * 720  # of the first machine that has a timeline


def test_bad_machines_cost_the_others_nothing(folder, expected):
    whole = (folder / "pump 1.parquet").read_bytes()
    (folder / "cut.parquet").write_bytes(whole[: len(whole) // 2])
    (folder / "empty.csv").touch()
    pump(0).drop(columns="heat").to_parquet(folder / "lacking.parquet")
    sources = {path.stem: path for path in sorted(folder.iterdir())}
    fleet = cnb.analyse_fleet(sources | {"gone": folder / "gone.csv", "buggy": lambda: 1 / 0}, GRAPH)
    assert list(fleet.failed) == ["cut", "empty", "lacking", "gone", "buggy"]
    assert "cut off or damaged" in fleet.failed["cut"]
    assert "no tag 'heat'" in fleet.failed["lacking"]
    assert fleet.failed["buggy"] == "ZeroDivisionError: division by zero"
    assert "Could not be analysed: cut, empty" in fleet.verdict
    pd.testing.assert_frame_equal(fleet.changes(), expected.changes(), check_dtype=False)
    with pytest.raises(cnb.DataError, match="cut has no timeline"):
        fleet.explore("cut")


def test_a_fleet_in_which_all_fail_is_an_error(tables):
    with pytest.raises(cnb.DataError, match=r"None of 4 machines.*Did you mean 'flow'"):
        cnb.analyse_fleet(tables, [("load", "flwo")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": "slop"}, "Did you mean 'slope'"),
        ({"window": "24"}, "with its unit"),
        ({"strat": "2024-01-01"}, "Did you mean 'start'"),
        ({"every": 5}, "every must be"),
        ({"discovery": {"modle": "ica"}}, "Did you mean 'model'"),
        ({"graph": GRAPH, "expert": cnb.Expert()}, "nothing is discovered"),
        ({"graph": []}, "no edges"),
        ({"client": "localhost"}, "must be a dask.distributed.Client"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_read(options, message):
    read = []
    with pytest.raises(cnb.DataError, match=message):
        cnb.analyse_fleet({"pump": lambda: read.append(1)}, **options)
    assert read == []


def test_tables_without_a_clock_keep_numbers_as_tags(tables):
    plain = {n: pd.DataFrame(table.to_numpy()) for n, table in enumerate(tables.values())}
    fleet = cnb.analyse_fleet(plain, [(0, 1)], window=720, step=30, tags=[0, 1])
    assert fleet.changed == [1, 3]
    assert abs(fleet.ranking.time[1] - 6 * 720) < 360
    assert fleet.plot()._repr_png_()


def test_no_rows_are_kept_yet_a_saved_fleet_finds_them_again(folder, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = cnb.analyse_fleet("pumps", GRAPH, running="load > 0", start="2024-03-01").save(tmp_path / "f.cnb")
    assert path.stat().st_size < (folder / "pump 1.parquet").stat().st_size / 2
    monkeypatch.chdir(folder)
    loaded = cnb.load(path)
    assert_same(loaded, expected)
    np.testing.assert_array_equal(loaded.timeline().att, expected.timeline("pump 2").att)


def test_a_saved_fleet_keeps_no_query_and_calls_no_server(tables, tmp_path):
    address = f"sqlite:///{tmp_path / 'private.db'}"
    tables["pump 2"].to_sql("readings", address)
    fleet = cnb.analyse_fleet({"pump": address}, GRAPH, query="select * from readings where 'a secret' != ''")
    assert fleet.changed == ["pump"]
    with zipfile.ZipFile(fleet.save(tmp_path / "f.cnb")) as archive:
        manifest = archive.read("causalnb.json").decode()
    assert "a secret" not in manifest
    with pytest.raises(cnb.DataError, match="cannot read pump again"):
        cnb.load(tmp_path / "f.cnb").timeline()


def test_the_explorer_opens_the_top_or_a_named_machine(expected):
    for explorer, name in [(expected.explore(), "pump 2"), (expected.explore("pump 3"), "pump 3")]:
        again = eval(explorer.code, {"fleet": expected})
        pd.testing.assert_frame_equal(again.att, expected.timeline(name).att)
        assert explorer.title.endswith(name)
        explorer.close()
    with pytest.raises(cnb.DataError, match="Did you mean 'pump 10'"):
        expected.explore("Pump10")


def test_names_stay_text_in_the_cell_and_the_report(tables, tmp_path):
    name = "<img src=x onerror=alert(1)>$_$"
    zoned = tables["pump 10"].tz_localize("Asia/Shanghai")
    fleet = cnb.analyse_fleet({name: tables["pump 2"], "zoned": zoned, "bad": "gone.csv"}, GRAPH)
    page = cnb.report(fleet, path=tmp_path / "fleet.html").read_text(encoding="utf-8")
    for html in (page, fleet._repr_html_()):
        assert "<img src=x" not in html and "&lt;img src=x" in html
    assert [label.get_text() for label in fleet.plot().axes[0].get_yticklabels()][1:] == ["zoned", "bad"]
