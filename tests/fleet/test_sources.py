"""However a fleet is stored, it gives the same ranking."""

import pandas as pd
import pytest

import causalnb as cnb
from causalnb.fleet.dataset import MachineRows
from causalnb.fleet.sources import sources_of
from causalnb.historian.request import Request
from tests.fleet.plants import GRAPH, assert_same, stacked


def a_csv_each(tables, path):
    for name, table in tables.items():
        table.to_csv(path / f"{name}.csv.gz", compression={"method": "gzip", "compresslevel": 1})
    (path / "README.txt").write_text("Not a machine.")
    return path


def a_folder_each(tables, path):
    for name, table in tables.items():
        (path / name).mkdir()
        table[:4000].to_parquet(path / name / "first.parquet")
        table[4000:].to_parquet(path / name / "second.parquet")
    return str(path)


def a_pattern_over_folders(tables, path):
    for name, table in tables.items():
        (path / name).mkdir()
        table.to_parquet(path / name / "export.parquet")
    return f"{path}/*/export.parquet"


def a_list(tables, path):
    return [table.to_parquet(path / f"{name}.pq") or path / f"{name}.pq" for name, table in tables.items()]


def one_file_in_time_order(tables, path):
    stacked(tables).sort_values("time", kind="stable").to_parquet(path / "all.parquet", row_group_size=5000)
    return path / "all.parquet"


def monthly_files_of_categories(tables, path):
    rows = stacked(tables).astype({"machine": "category"})
    for part, early in enumerate([True, False]):
        rows[(rows.time < "2024-03-05") == early].to_parquet(path / f"{part}.parquet", index=False)
    return path


def a_long_table(tables, path):
    stacked(tables).melt(["machine", "time"], var_name="tag").to_parquet(path / "long.parquet")
    return path / "long.parquet"


def partitioned(tables, path):
    rows = stacked(tables)
    rows.assign(week=rows.time.dt.day // 7).to_parquet(path / "lake", partition_cols=["week", "machine"])
    (path / "lake" / "_SUCCESS").touch()
    return path / "lake"


def one_frame(tables, path):
    return stacked(tables)


def functions(tables, path):
    return {name: table.copy for name, table in tables.items()}


STORES = [a_csv_each, a_folder_each, a_pattern_over_folders, a_list, one_file_in_time_order]
STORES += [monthly_files_of_categories, a_long_table, partitioned, one_frame, functions]
SLICE = {"tags": ["load", "flow"], "start": "2024-03-04 06:00", "end": "2024-03-09"}


@pytest.mark.parametrize("store", STORES)
def test_every_store_gives_the_same_ranking_and_the_same_slice(store, tables, expected, tmp_path):
    machines = store(tables, tmp_path)
    assert_same(cnb.analyse_fleet(machines, GRAPH), expected)
    rows = cnb.analyse_fleet(machines, GRAPH[:1], **SLICE).timeline("pump 2").study.frame
    wanted = tables["pump 2"].loc[SLICE["start"] : SLICE["end"], SLICE["tags"]]
    assert list(rows) == list(wanted) and rows.index.tolist() == wanted.index.tolist()
    assert (rows.to_numpy() == wanted.to_numpy()).all()


@pytest.mark.parametrize("zone", [None, "Asia/Shanghai"])
def test_only_a_machines_own_tags_and_days_are_read(zone, tables, tmp_path):
    zoned = {name: table.tz_localize(zone) for name, table in tables.items()}
    path = one_file_in_time_order(zoned, tmp_path)
    request = Request.of({"tags": ["flow"], "start": "2024-03-06", "end": "2024-03-06"})
    rows = MachineRows([str(path)], "machine", "pump 3").read(request).set_index("time")
    assert list(rows) == ["flow"] and len(rows) < 6 * 720
    assert rows.flow["2024-03-06"].tolist() == zoned["pump 3"].flow["2024-03-06"].tolist()


def test_machines_may_be_numbered_and_rows_without_a_name_are_not_lost(tables, tmp_path):
    rows = stacked(dict(enumerate(tables.values())), "机组").astype({"机组": "Int64"})
    rows.loc[rows["机组"] == 3, "机组"] = None
    rows.to_parquet(tmp_path / "all.parquet")
    for machines in (tmp_path / "all.parquet", rows):
        assert cnb.analyse_fleet(machines, GRAPH, machine_column="机组").changed == [1, "(no name)"]


def test_a_damaged_part_is_named_and_the_rest_is_analysed(tables, expected, tmp_path):
    lake = partitioned(tables, tmp_path)
    next((lake / "week=0").glob("*pump*3/*")).write_bytes(b"PAR1 and no more")
    fleet = cnb.analyse_fleet(lake, GRAPH)
    assert list(fleet.failed) == ["pump 3"] and fleet.failed["pump 3"].startswith("week=0/machine=pump")
    assert fleet.changed == expected.changed

    (months := tmp_path / "months").mkdir()
    (monthly_files_of_categories(tables, months) / "2.parquet").write_bytes(b"")
    fleet = cnb.analyse_fleet(months, GRAPH)
    assert_same(fleet, expected)
    assert "Machines may lack rows, for months/2.parquet could not be read" in fleet.verdict


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/fan 1.csv", "a/fan 2.xlsx"], ["fan 1", "fan 2"]),
        (["a/fan.csv", "a/fan.xlsx"], ["fan.csv", "fan.xlsx"]),
        (["east/1.csv", "east/2.csv", "west/1.csv"], ["east/1", "east/2", "west/1"]),
        (["fan v1.2.csv"], ["fan v1.2"]),
    ],
)
def test_machines_are_named_by_what_tells_their_paths_apart(paths, names):
    assert list(sources_of(paths, None, None)[0]) == names


def test_what_names_no_machines_is_refused(folder, tables, tmp_path):
    (tmp_path / "empty").mkdir()
    stacked(tables, "unit").to_parquet(tmp_path / "units", partition_cols=["unit"])
    stacked(tables, "year").to_parquet(tmp_path / "years", partition_cols=["year"])
    for machines, options, message in [
        ({}, {}, "no machines"),
        (tmp_path / "empty", {}, "no machines"),
        (tmp_path / "gone", {}, "no file or folder"),
        (folder / "pump 1.parquet", {}, "is one file"),
        (tmp_path / "years", {}, "machine_column.*year"),
        (tmp_path / "units", {"machine_column": "units"}, "Did you mean 'unit'"),
        ([tables["pump 1"]], {}, "in a dict"),
        (tables["pump 1"], {}, "no column 'machine'"),
        (7, {}, "not a int"),
        (pd.DataFrame({"machine": range(10_001)}), {}, "limit is 10,000"),
    ]:
        with pytest.raises(cnb.DataError, match=message):
            cnb.analyse_fleet(machines, GRAPH, **options)
