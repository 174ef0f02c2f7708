"""Headers, numbers and words in one table."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from tests.historian.checks import holds, nan, set_aside, times

T0, T1, T2 = (f"2024-01-13 00:0{n}:00" for n in range(3))


def column(*cells, separator=";"):
    return f"Time{separator}a\n" + "".join(
        f"2024-01-13 00:{n:02}{separator}{c}\n" for n, c in enumerate(cells)
    )


@pytest.mark.parametrize(
    "above",
    [
        "",
        "Fan report\n\n",
        "sep=,\n",
        "```csv\n",
        f"Exported,{T0}\nRows,2\n\n",
        f"{T0}\nBy,Ann\n",
        ",Pump,Pump\n",
        "# a, b; c\n",
    ],
)
@pytest.mark.parametrize(
    "below",
    ["", "\n\n", ",,\n,,\n", "Total,4,6\n", "End of report", "```\n", "Time,a,b\n", "\n2024-03-01 10:00\n"],
)
def test_titles_and_footers(read, above, below):
    history = read(f"{above}Time,a,b\n{T0},1,2\n{T1},3,4\n{below}")
    holds(history, a=[1, 3], b=[2, 4])
    assert times(history) == [T0, T1]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1,234"], [1.5, 1.234]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234.5", "1,234", "1,234,567"], [1234.5, 1234, 1234567]),
        (["1\u00a0234,5", "1'234,5"], [1234.5, 1234.5]),
        (
            ["−1.5", "(2.5)", "3.5-", "+4.5", "１２.５", "45%", "1E-3", " 7 "],
            [-1.5, -2.5, -3.5, 4.5, 12.5, 45, 0.001, 7],
        ),
        (["5", "inf", "9.9e37", "NaN", "<0.5", "about 3", "1.2.3", "Off", ""], [5, *[nan] * 8]),
        (["On", "OFF", "Bad", "on"], [1, 0, nan, 1]),
        (["TRUE", "0", "FALSE"], [1, 0, 0]),
        (["运行", "停止"], [1, 0]),
        (["Running", "Tripped", "Stopped"], [1, 2, 0]),
        (["Low", "High", "Low"], [1, 0, 1]),
        (["72.5 °F", "73 °F", "Bad"], [72.5, 73, nan]),
    ],
)
def test_values(read, cells, values):
    holds(read(column(*cells)), a=values)


def test_a_decimal_comma_that_first_comes_far_down(read, small_blocks):
    index = pd.date_range("2024-01-13", periods=600, freq="min")
    text = "Time;a\n" + "".join(f"{time};{'2,5' if n > 550 else 2}\n" for n, time in enumerate(index))
    holds(read(text), a=[2] * 551 + [2.5] * 49)


@pytest.mark.parametrize(
    ("cells", "separator", "mark"), [(["1,234", "2,345"], "\t", "."), (["1.234", "987"], ";", ",")]
)
def test_a_mark_that_may_be_either_asks(read, cells, separator, mark):
    with pytest.raises(cnb.DataError, match=r"1[.,]234.*decimal="):
        read(column(*cells, separator=separator))
    assert read(column(*cells, separator=separator), decimal=mark).data["a"].iloc[0] == 1234


def test_decimal_commas_between_commas_are_refused(read):
    with pytest.raises(cnb.DataError, match="names 3 columns, but the rows have 5"):
        read(f"Time,a,b\n{T0},1,5,2,5\n{T1},3,5,4,5\n")
    with pytest.raises(cnb.DataError, match=f"{T1},3,5,4"):
        read(f"Time,a,b\n{T0},1,2\n{T1},3,5,4\n{T2},5,6\n")


def test_missing_codes(read):
    assert read(column(1, -9999)).health().loc["a", "flags"] == "filler -9999"
    holds(read(column(1, -9999), missing=[-9999]), a=[1, nan])


def test_repeated_names(read):
    holds(read(f"Time,a,a,b,b\n{T0},1,2,3,3\n"), **{"a": [1], "a (2)": [2], "b": [3]})
    holds(
        read(f",P1,,P2,\nTime,a,b,a,b\n{T0},1,2,3,4\n"),
        **{"P1 a": [1], "P1 b": [2], "P2 a": [3], "P2 b": [4]},
    )


@pytest.mark.parametrize(
    "names",
    [("101", "102"), ("A", "V"), ("T", "P"), ("=1+1", "<b>"), ("Status", "Quality"), ("Run Time", "Name")],
)
@pytest.mark.parametrize("title", ["", "Report\n"])
def test_odd_tag_names_stay_tags(read, names, title):
    history = read(f"{title}Time,{','.join(names)}\n{T0},1,2.5\n{T1},0,4.5\n")
    holds(history, **dict(zip(names, [[1, 0], [2.5, 4.5]], strict=True)))


def test_units_and_descriptions(read):
    history = read(
        f'Time,FT101,"TT102\n(°C)"\n,Feed flow,Bearing\n,t/h,\n{T0},1,2\n', tags=["Bearing", "FT101"]
    )
    assert history.tags.to_dict("index") == {
        "TT102 (°C)": {"description": "Bearing", "unit": "°C"},
        "FT101": {"description": "Feed flow", "unit": "t/h"},
    }
    with pytest.raises(cnb.DataError, match="Did you mean 'FT101'"):
        read(f"Time,FT101\n{T0},1\n", tags=["FT1O1"])


@pytest.mark.parametrize(
    "header", ["a,a Quality,b,b Quality", "a,Quality,b,Quality", "a,a.Status,b,b.Status"]
)
def test_quality_columns_in_a_wide_table(read, header):
    holds(read(f"Time,{header}\n{T0},1,Good,2,Bad\n{T1},3,Uncertain,4,Good\n"), a=[1, nan], b=[nan, 4])


def test_a_column_of_comments_is_set_aside_even_with_line_breaks(read, small_blocks):
    frame = pd.DataFrame({"a": np.arange(90.0), "note": [f'see "log"\nentry, {n}' for n in range(90)]})
    history = read(frame.set_index(pd.date_range("2024-01-13", periods=90, freq="min")).to_csv())
    holds(history, a=range(90))
    assert "note" in repr(history.report)


def test_a_long_table_under_any_headings(read):
    rows = f"{T0},x,1\n{T0},y,2\n{T1},x,3\n{T1},y,4\n"
    for header in ("Zeit,Messstelle,Messwert\n", "时间,点名,数值\n", ""):
        holds(read(header + rows), x=[1, 3], y=[2, 4])


def test_a_long_table_with_units_and_several_machines(read):
    history = read(
        f"Tag,Description,Time,Value,Unit\nx,Fan current,{T0},1,A\nx,Fan current,{T1},2,A\n",
        tags="Fan current",
    )
    assert history.tags.loc["x"].tolist() == ["Fan current", "A"]
    text = f"Time,Fan,amps,rpm\n{T0},A,1,2\n{T0},B,3,4\n{T1},A,5,6\n{T1},B,7,8\n"
    holds(read(text), **{"A.amps": [1, 5], "A.rpm": [2, 6], "B.amps": [3, 7], "B.rpm": [4, 8]})
    holds(read(text, tags=["rpm"]), **{"A.rpm": [2, 6], "B.rpm": [4, 8]})


def test_a_column_that_names_only_one_machine_changes_no_name(read):
    holds(read(f"Time,Name,amps,rpm\n{T0},A,1,2\n{T1},A,3,4\n"), amps=[1, 3], rpm=[2, 4])


def test_a_second_column_of_dates_is_not_a_clock(read):
    history = read(f"Time,a,Last service,b\n{T0},1,2023-05-01,2\n{T1},3,2023-05-01,4\n")
    holds(history, a=[1, 3], b=[2, 4])
    assert times(history) == [T0, T1]


def test_a_time_in_parts(read):
    history = read("Year,Month,Day,Hour,Minute,a\n2024,1,13,0,0,5\n2024,1,13,0,1,6\n")
    holds(history, a=[5, 6])
    assert times(history) == [T0, T1]


@pytest.mark.parametrize("header", ["Time  a  b", "Date Time a b"])
def test_columns_parted_by_spaces(read, header):
    history = read(f"{header}\n  {T0}   1.5  2\n  {T1}  10.5  4\n")
    holds(history, a=[1.5, 10.5], b=[2, 4])
    assert times(history) == [T0, T1]


def test_tables_without_a_clock(read):
    holds(read("a,b\n1,2\n\n3,Bad\n5,6\nTotal,8\n"), a=[1, 3, 5], b=[2, nan, 6])
    holds(read(",a,b\n0,1,2\n1,3,4\n"), a=[1, 3], b=[2, 4])
    holds(read("1 2\n3 4\n"), **{"column 1": [1, 3], "column 2": [2, 4]})
    holds(read("a\n1.5\n2.5\n"), a=[1.5, 2.5])
    assert read("Time (h),a\n0,1\n0.5,2\n").data.index.tolist() == [0, 0.5]
    assert read("Time,a\n23:59:59,1\n00:00:01,2\n").data.index.tolist() == [86_399, 86_401]
    with pytest.raises(cnb.DataError, match="no dates"):
        read("a,b\n1,2\n", every="1min")


def test_rows_with_values_but_no_time_are_counted(read):
    history = read(f"Time,a,b\n{T0},1,2\n####,3,4\n{T2},5,Bad\n")
    holds(history, a=[1, 5], b=[2, nan])
    assert "1 row of export.csv without a time, such as '####'" in repr(history.report)
    assert set_aside(history) == {("b", "Bad"): 1}


def test_a_dataframe_is_read_like_a_file_and_left_alone():
    frame = pd.DataFrame({"tag": ["x", "x"], "time": pd.to_datetime([T1, T0]), "value": [1.5, "Bad"]})
    before = frame.copy()
    holds(cnb.read_historian(frame), x=[nan, 1.5])
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("second", ["Time,b,a", "Time,c,d"])
def test_exports_pasted_together_must_have_the_same_columns(read, second):
    holds(read(f"Time,a,b\n{T0},1,2\nTime,a,b\n{T1},3,4\n"), a=[1, 3], b=[2, 4])
    with pytest.raises(cnb.DataError, match="Further down"):
        read(f"Time,a,b\n{T0},1,2\n{second}\n{T1},3,4\n")


@pytest.mark.parametrize(
    "above",
    [f"Start,{T0},5\n", "Unit,Boiler 1\nName,Daily export\n", "".join(f"t{n},{n},1\n" for n in range(900))],
)
def test_a_preamble_that_looks_like_data_or_names(read, above):
    rows = "".join(f"a,2024-01-13 00:{n:02},{n}\n" for n in range(50))
    holds(read(f"{above}Tag,Time,Value\n{rows}"), a=range(50))


def test_names_in_the_row_above_value_and_quality(read):
    holds(read(f",a,,b,\nTime,Value,Quality,Value,Quality\n{T0},1,Good,2,Bad\n"), a=[1], b=[nan])


def test_names_with_a_hash_are_not_spreadsheet_errors(read):
    holds(
        read(f"时间,设备,数值\n{T0},1#泵,1\n{T0},2#泵,2\n{T1},1#泵,3\n{T1},2#泵,4\n"),
        **{"1#泵": [1, 3], "2#泵": [2, 4]},
    )


def test_an_unknown_quality_word_asks(read):
    text = f"Tag,Time,Value,Status\na,{T0},1,Raw\n"
    with pytest.raises(cnb.DataError, match="Raw"):
        read(text)
    holds(read(text, quality=["Raw"]), a=[1])
