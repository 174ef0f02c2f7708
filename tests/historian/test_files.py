"""Kinds of file, several files, and files that must be refused."""

import gzip
import zipfile
from datetime import datetime, time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import causalnb as cnb
from causalnb.historian.files.parquet import row_groups
from causalnb.historian.raw import Plan
from tests.historian.checks import holds, nan, times

INDEX = pd.date_range("2024-01-30", periods=96, freq="h", name="time")
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(96, 2)).round(3), INDEX, ["a", "b"])
CSV = FRAME.to_csv().encode()


def same(history, frame=FRAME):
    pd.testing.assert_frame_equal(history.data, frame, check_freq=False)


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"export/{name}.csv", content)
    return path


@pytest.mark.parametrize(
    "name", ["a.csv", "a.CSV.gz", "a.zip", "a.xlsx", "a.parquet", "text.xls", "a [1] 'x' 数据.txt"]
)
def test_kinds_of_file(tmp_path, name):
    path = tmp_path / name
    {".xlsx": FRAME.to_excel, ".parquet": FRAME.to_parquet}.get(path.suffix, FRAME.to_csv)(path)
    same(cnb.read_historian(path))
    same(
        cnb.read_historian(str(path), ["b"], "2024-01-31", "2024-02-01"),
        FRAME.loc["2024-01-31":"2024-02-01", ["b"]],
    )


def test_an_old_excel_workbook():
    history = cnb.read_historian(Path(__file__).with_name("fan.xls"))
    holds(history, 电流=[41.5, nan, 42])
    assert times(history, "%d %H:%M") == ["13 23:59", "14 00:00", "14 00:01"]


def test_a_workbook_with_a_title_split_times_words_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Made by the shift engineer"])
    for name, day in (("Jan", datetime(2024, 1, 31)), ("Feb", datetime(2024, 2, 1))):
        sheet = book.create_sheet(name)
        for row in (
            ["Fan"],
            [],
            ["Date", "Time", "a", "on"],
            [day, time(0), 1, True],
            [day, time(8, 5), "Bad", False],
        ):
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    history = cnb.read_historian(path)
    holds(history, a=[1, nan, 1, nan], on=[1, 0, 1, 0])
    assert times(history, "%d %H:%M") == ["31 00:00", "31 08:05", "01 00:00", "01 08:05"]
    assert len(cnb.read_historian(path, sheet="Feb").data) == 2


@pytest.mark.parametrize(
    "header",
    [
        "Time,T °C,Flow m³/h",
        "Zeit,Öl °C,Rücklauf",
        "Time,T (°C),b",
        "时间,电流,振动",
        "时间,a,b",
        "Time,Débit,µm",
    ],
)
def test_encodings(write, header):
    for encoding in ("gbk" if "时" in header else "cp1252", "utf-8", "utf-16", "utf-16-le"):
        path = write(header + FRAME.to_csv().removeprefix("time,a,b"), encoding=encoding)
        assert list(cnb.read_historian(path).data) == header.split(",")[1:], encoding


def test_the_encoding_option(write):
    path = write("Time,Расход\n2024-01-13,1\n", encoding="cp1251")
    holds(cnb.read_historian(path, encoding="cp1251"), Расход=[1])
    with pytest.raises(cnb.DataError, match="encoding="):
        cnb.read_historian(path, encoding="utf-8")


def test_monthly_files_that_overlap(tmp_path):
    FRAME[:50].to_csv(tmp_path / "jan.csv")
    FRAME[45:][["b", "a"]].to_csv(tmp_path / "feb.csv")
    (tmp_path / "README.txt").write_text("Sent on 1 March, 2 files")
    (tmp_path / "~$jan.xlsx").write_bytes(b"\0lock")
    for source in (tmp_path, tmp_path / "*.csv", [tmp_path / "jan.csv", tmp_path / "feb.csv"]):
        same(cnb.read_historian(source, tags=["a", "b"]))
    same(cnb.read_historian(zipped(tmp_path / "x.zip", jan=FRAME[:50].to_csv(), feb=FRAME[45:].to_csv())))


def test_one_file_per_tag_and_month(tmp_path):
    for tag in FRAME:
        for month in ("2024-01", "2024-02"):
            FRAME.loc[month, tag].rename("Value (bar)").to_csv(tmp_path / f"{tag}_{month}.csv")
    history = cnb.read_historian(tmp_path)
    same(history)
    assert history.tags["unit"].tolist() == ["bar", "bar"]


def test_machines_whose_files_share_headings_are_told_apart(tmp_path):
    FRAME.to_csv(tmp_path / "fan1.csv")
    (FRAME + 1).to_csv(tmp_path / "fan2.csv")
    history = cnb.read_historian(tmp_path)
    holds(history, **{"fan1.a": FRAME.a, "fan2.a": (FRAME.a + 1), "fan1.b": FRAME.b, "fan2.b": (FRAME.b + 1)})
    holds(cnb.read_historian(tmp_path, tags="fan2.b"), **{"fan2.b": FRAME.b + 1})


def test_parquet_skips_the_row_groups_outside_the_period(tmp_path):
    FRAME.tz_localize("Asia/Shanghai").to_parquet(path := tmp_path / "a.parquet", row_group_size=12)
    start, end = (pd.Timestamp(f"2024-01-31 {hour}:00+08:00") for hour in (11, 13))
    assert row_groups(pq.ParquetFile(path), Plan({}, time_column=2, start=start, end=end)) == [2, 3]
    history = cnb.read_historian(path, start="2024-01-31 11:00", end="2024-01-31 13:00")
    same(history, FRAME.tz_localize("Asia/Shanghai")[start:end])


BROKEN = {
    "empty": (lambda: b"", "empty"),
    "blank": (lambda: b"\xef\xbb\xbf \r\n\r\n", "empty"),
    "header only": (lambda: b"time,a,b\n", "no rows"),
    "prose": (lambda: b"The export failed.\nTry again later.\n", "no rows"),
    "random bytes": (lambda: np.random.default_rng(0).bytes(50_000), "binary"),
    "zeros": (lambda: bytes(5000), "binary"),
    "picture": (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
    "web page": (lambda: b"<html><body>1,2</body></html>", "HTML"),
    "cut in a row": (lambda: CSV[: CSV.rindex(b",") - 2], "cut off"),
    "cut in a time": (lambda: CSV[: CSV.rindex(b":")], "cut off"),
    "cut gzip": (lambda: gzip.compress(CSV)[:-40], "cut off"),
    "cut parquet": (lambda: FRAME.to_parquet()[:-40], "cut off"),
    "cut zip": (lambda: b"PK\x03\x04" + CSV, "cut off"),
    "cut xls": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged"),
    "open quote": (lambda: CSV.replace(b"05:00:00,", b'05:00:00,"', 1), "quote"),
    "sideways": (lambda: FRAME.T.to_csv().encode(), "Transpose"),
    "one long line": (lambda: b"1," * 1_000_000, "longer than"),
    "gzip bomb": (
        lambda: gzip.compress(CSV[:80] + bytes(1 << 20)) + gzip.compress(bytes(1 << 20)) * 200,
        "binary|limit|longer",
    ),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_refusals_name_the_file_and_the_cause(tmp_path, kind):
    content, cause = BROKEN[kind]
    (path := tmp_path / "export.csv").write_bytes(content())
    with pytest.raises(cnb.DataError, match=rf"export\.csv.*({cause})"):
        cnb.read_historian(path)


def test_archives_that_expand_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("causalnb.historian.files.archives.ALWAYS_ALLOWED", 1 << 20)
    rows = b"time,a\n" + b"2024-01-13 00:00:00,1\n" * 250_000
    (tmp_path / "a.gz").write_bytes(gzip.compress(rows))
    for path in (zipped(tmp_path / "a.zip", a=rows), tmp_path / "a.gz"):
        with pytest.raises(cnb.DataError, match="expands to more than the limit"):
            cnb.read_historian(path)


def test_a_damaged_month_is_not_passed_over(tmp_path):
    FRAME.to_csv(tmp_path / "jan.csv")
    (tmp_path / "feb.csv.gz").write_bytes(gzip.compress(CSV)[:-40])
    with pytest.raises(cnb.DataError, match=r"feb\.csv\.gz"):
        cnb.read_historian(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": 5}, "length of time"),
        ({"every": "0s"}, "length of time"),
        ({"every": "1M"}, "length of time"),
        ({"tz": "Berlin"}, "Europe/Berlin"),
        ({"start": "01/02/2024"}, "start must be"),
        ({"tags": []}, "empty"),
        ({"start": "2030-01-01"}, "no rows"),
        ({"start": "2024-02-01", "end": "2024-01-01"}, "after"),
        ({"evry": "1h"}, "Did you mean 'every'"),
        ({"every": "1ms"}, "longer every"),
        ({"table": "x"}, "databases"),
    ],
)
def test_bad_options(write, options, message):
    with pytest.raises(cnb.DataError, match=message):
        cnb.read_historian(write(FRAME.to_csv()), **options)


def test_a_misspelt_file(write):
    with pytest.raises(cnb.DataError, match=r"Did you mean export\.csv"):
        cnb.read_historian(write("").with_name("exprot.csv"))


def test_machines_by_month_and_a_series_of_parts(tmp_path):
    for month in ("2024-01", "2024-02"):
        for name, frame in (("A", FRAME), ("B", FRAME + 1)):
            frame.loc[month, ["a"]].to_csv(tmp_path / f"{name}_{month}.csv")
        FRAME.loc[month, "b"].rename("Value").to_csv(tmp_path / f"b-part{month[-1]}.csv")
    holds(cnb.read_historian(tmp_path), **{"A.a": FRAME.a, "B.a": FRAME.a + 1, "b": FRAME.b})


def test_a_true_number_among_text_with_decimal_commas(tmp_path):
    pd.DataFrame({"a": [1.234, "2,5", "3,5", "Bad"]}, INDEX[:4]).to_excel(path := tmp_path / "a.xlsx")
    holds(cnb.read_historian(path), a=[1.234, 2.5, 3.5, nan])


def test_the_row_numbers_of_a_filtered_table_are_no_tag(tmp_path):
    frame = FRAME.reset_index(drop=True).iloc[[0, 3, 4, 9]]
    frame.to_parquet(path := tmp_path / "a.parquet")
    for source in (path, frame):
        holds(cnb.read_historian(source), a=frame.a, b=frame.b)


def test_one_tag_of_a_wide_parquet_file(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(96, 40)), INDEX).add_prefix("T")
    frame.to_parquet(path := tmp_path / "a.parquet")
    same(cnb.read_historian(path, tags="T33"), frame[["T33"]])


def test_two_exports_that_disagree_throughout_are_refused(tmp_path):
    FRAME.to_csv(tmp_path / "fan_2024-02-05.csv")
    (FRAME + 1).to_csv(tmp_path / "fan_2024-02-06.csv")
    with pytest.raises(cnb.DataError, match="other values of a"):
        cnb.read_historian(tmp_path)


def test_a_file_that_was_gzipped_twice(tmp_path):
    (tmp_path / "plain.csv").write_bytes(CSV)
    (tmp_path / "twice.csv.gz").write_bytes(gzip.compress(gzip.compress(CSV)))
    assert cnb.read_historian(tmp_path / "twice.csv.gz").data.equals(
        cnb.read_historian(tmp_path / "plain.csv").data
    )
