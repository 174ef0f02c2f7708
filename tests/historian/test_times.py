import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from tests.historian.checks import holds, set_aside, times


def table(stamps, heading="Time"):
    return f"{heading};a\n" + "".join(f"{stamp};{n}.5\n" for n, stamp in enumerate(stamps))


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-15T14:05:09", "2024/3/15 14:05:09", "15.03.2024 14:05:09", "15/03/24 14:05:09",
        "3/15/2024 2:05:09 PM", "15-Mar-24 14:05:09", "15 März 2024 14:05:09", "Mar 15, 2024 2:05:09 pm",
        "Fri Mar 15 14:05:09 2024", "2024年3月15日 14时05分09秒", "2024/3/15 下午 2:05:09", "20240315T140509",
        "20240315140509", "45366.58690972222", "45366.58691", "45366,58691", "2024-03-15 14:05:09,000",
        "15-3月-24 14:05:09", "15MAR2024:14:05:09", "2024-03-15 14:05:09 CST",
        "2024-03-15 14:05:09~2024-03-15 15:05:09", "2024-03-15 14.05.09",
    ],
)  # fmt: skip
def test_ways_to_write_a_time(read, written):
    assert read(table([written])).data.index.tolist() == [pd.Timestamp("2024-03-15 14:05:09")]


@pytest.mark.parametrize(
    ("written", "wall"),
    [
        ("2024-03-15T14:05:09Z", "14"),
        ("1710511509", "14"),
        ("1710511509000", "14"),
        ("1710511509000000000", "14"),
        ("2024-03-15 22:05:09+08:00", "22"),
        ("15-Mar-24 9:05:09 AM CDT", "09"),
        ("2024-03-15T09:05:09-05:00 Chicago", "09"),
        ("Fri Mar 15 15:05:09 CET 2024", "15"),
    ],
)
def test_times_with_a_zone_stay_on_their_clock(read, written, wall):
    history = read(table([written]))
    assert history.data.index[0] == pd.Timestamp("2024-03-15 14:05:09Z")
    assert times(history, "%H") == [wall]


def test_midnight_written_as_a_bare_date_or_as_24(read):
    history = read(table(["13/01/2024 23:00", "14/01/2024", "14/01/2024 12:30 AM", "14/01/2024 24:00"]))
    assert times(history, "%d %H:%M") == ["13 23:00", "14 00:00", "14 00:30", "15 00:00"]


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d-%m-%y %H:%M", "%y-%m-%d %H:%M"])
def test_a_clock_that_runs_through_midnight_settles_the_order(read, small_blocks, form):
    index = pd.date_range("2023-02-03", periods=1500, freq="min")  # the first midnight is far below the head
    assert read(table(index.strftime(form))).data.index.equals(index)


@pytest.mark.parametrize(
    "stamps", [["01/02/2024 08:00", "01/02/2024 09:00"], ["01/01/2024", "01/02/2024", "01/03/2024"]]
)
def test_dates_that_fit_both_orders_ask(read, stamps):
    with pytest.raises(cnb.DataError, match=r"export\.csv.*dayfirst=True"):
        read(table(stamps))
    assert times(read(table(stamps), dayfirst=True), "%d/%m")[1] == "01/02"
    assert times(read(table(stamps), dayfirst=False), "%m/%d")[1] == "01/02"


def test_daily_files_settle_the_order_together(write, tmp_path):
    for day in (1, 2):
        write(table([f"0{day}/03/2024 00:00", f"0{day}/03/2024 23:00"]), f"day{day}.csv")
    assert times(cnb.read_historian(tmp_path), "%m-%d") == ["03-01", "03-01", "03-02", "03-02"]


@pytest.mark.parametrize(
    ("stamps", "options"),
    [
        (["13/01/2024", "01/14/2024"], {}),
        (["13/01/2024"], {"dayfirst": False}),
        (["2024-02-28", "2024-02-30"], {}),
    ],
)
def test_impossible_dates_are_named(read, stamps, options):
    with pytest.raises(cnb.DataError, match=r"2024.* does not exist"):
        read(table(stamps), **options)


def test_a_time_column_that_excel_cut_to_minutes_and_seconds_is_refused(read):
    with pytest.raises(cnb.DataError, match=r"no times that can be read.*05:00\.0"):
        read(table(["05:00.0", "05:01.0"]))


AUTUMN = {"Europe/Berlin": "2023-10-29", "America/Chicago": "2023-11-05", "Australia/Sydney": "2023-04-02"}


@pytest.mark.parametrize("zone", AUTUMN)
@pytest.mark.parametrize("step", ["10min", "1h"])
@pytest.mark.parametrize("order", ["oldest first", "newest first", "sorted"])
def test_the_repeated_hour_asks_for_a_zone_and_then_loses_no_row(read, zone, step, order):
    index = pd.date_range(AUTUMN[zone], periods=40, freq=step, tz=zone)
    frame = pd.DataFrame({"a": np.arange(40.0)}, index.tz_localize(None))
    text = {"oldest first": frame, "newest first": frame[::-1], "sorted": frame.sort_index(kind="stable")}[
        order
    ].to_csv()
    with pytest.raises(cnb.DataError, match=r"comes twice.*tz="):
        read(text)
    history = read(text, tz=zone)
    assert history.data.index.equals(index)
    holds(history, a=range(40))
    pd.testing.assert_frame_equal(read(text, tz=zone, every="1h").data, history.data[index.minute == 0])


def test_the_skipped_hour(read):
    index = pd.date_range("2024-03-31", periods=6, freq="h", tz="Europe/Berlin")
    text = table(index.tz_localize(None))
    assert len(read(text).data) == 6
    assert read(text, tz="Europe/Berlin").data.index.equals(index)
    with pytest.raises(cnb.DataError, match="skipped 2024-03-31 02:00"):
        read(table(["2024-03-31 01:00", "2024-03-31 02:00"]), tz="Europe/Berlin")


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M%z", "%d-%b-%y %I:%M:%S %p %Z"])
def test_offsets_that_change_keep_the_plants_clock(read, form):
    index = pd.date_range("2023-11-05", periods=12, freq="30min", tz="America/Chicago")
    assert read(table(index.strftime(form))).data.index.equals(index)


def test_a_file_without_a_zone_takes_that_of_the_others(write, tmp_path):
    write("Time,a\n2024-01-01 08:00+08:00,1\n", "a.csv")
    write("Time,b\n2024-01-01 08:00,2\n", "b.csv")
    history = cnb.read_historian(tmp_path)
    holds(history, a=[1], b=[2])
    assert history.data.index[0].isoformat() == "2024-01-01T08:00:00+08:00"


def test_stamps_without_their_seconds_are_spread_over_the_minute(read):
    index = pd.date_range("2024-01-13 08:00:30", periods=20, freq="10s")
    history = read(table(index.strftime("%Y/%m/%d %H:%M")))
    assert history.data.index.equals(index)
    assert "spread evenly" in repr(history.report)


def test_a_repeated_stamp_keeps_its_last_good_value_and_is_counted(read):
    rows = [(0, 1), (1, 2), (1, 2), (2, 3), (2, 4), (3, 5), (3, "Bad"), *((n, n) for n in range(4, 14))]
    history = read("t,a\n" + "".join(f"2024-01-01 10:{n:02},{value}\n" for n, value in rows))
    holds(history, a=[1, 2, 4, 5, *range(4, 14)])
    assert sum(set_aside(history).values()) == 4


def test_machines_numbered_in_a_column_are_not_mixed(read):
    text = "Time,Machine,a,b\n" + "".join(
        f"2024-01-01 10:{n:02},{m},{n * m}.5,{n + m}\n" for n in range(30) for m in (1, 2)
    )
    assert read(text).data["2.a"].iloc[3] == 6.5
    header, *rows = text.splitlines(keepends=True)
    one_after_the_other = "".join([header, *rows[::2], *rows[1::2]]).replace(",1,", ",1.5,", 1)
    with pytest.raises(cnb.DataError, match="tag_column"):
        read(one_after_the_other)
    assert read(one_after_the_other, tag_column="Machine").data["2.a"].iloc[3] == 6.5


HOURS = pd.date_range("2024-01-13 09:00", periods=20, freq="h")


@pytest.mark.parametrize(
    ("header", "written"),
    [
        ("Date,Hour", lambda t: f"{t:%Y-%m-%d},{t.hour}"),
        ("Date,Time", lambda t: f"{t:%Y%m%d},{t.hour * 10_000}"),
        ("Date,Time", lambda t: f"{45291 + t.day},{t.hour / 24:.6f}"),
        ("Date,Time,", lambda t: f"{t:%Y-%m-%d,%I:%M,%p}"),
        ("时间段", lambda t: f"{t:%Y-%m-%d %H:%M}-{t.hour + 1:02}:00"),
        ("when", lambda t: f"{t.timestamp():.0f}"),
    ],
)
def test_a_time_over_several_columns_or_under_an_odd_heading(read, header, written):
    history = read(f"{header},a\n" + "".join(f"{written(time)},{n}.5\n" for n, time in enumerate(HOURS)))
    assert history.data.index.tz_localize(None).equals(HOURS)
    assert list(history.data) == ["a"]


def test_an_offset_straight_after_the_minutes_is_not_seconds(read):
    assert read(table(["2024-01-13 08:00-05:00"])).data.index[0] == pd.Timestamp("2024-01-13 13:00Z")


@pytest.mark.parametrize("first", ["2024-03-10", "2024-02-20"])
def test_dates_that_excel_converted_in_part_are_refused(read, first):
    days = pd.date_range(first, "2024-03-15")
    with pytest.raises(cnb.DataError, match="Excel may have swapped"):
        read(table(f"{day:%m/%d/%Y}" if day.day > 12 else f"{day:%Y-%d-%m}" for day in days))


@pytest.mark.parametrize("filler", ["0000-00-00 00:00:00", "9999-12-31 00:00:00"])
def test_a_filler_date_is_no_time(read, filler):
    history = read(table([*HOURS, filler]))
    assert history.data.index.equals(HOURS)
    assert "without a time" in repr(history.report)
