"""A small made-up export for each vendor."""

import pandas as pd
import pytest

import causalnb as cnb
from tests.historian.checks import holds, nan, set_aside, times


def test_wincc(read):
    history = read("""
        "VarName";"TimeString";"VarValue";"Validity";"Time_ms"
        "flow";"01.02.2024 06:00:00";1,5;1;45323250000
        "level";"01.02.2024 06:00:00";40;1;45323250000
        "flow";"01.02.2024 06:01:00";0;2;45323250694,4444
        "level";"01.02.2024 06:01:00";41,25;1;45323250694,4444
        "$RT_OFF$";"01.02.2024 06:01:30";0;2;45323251041,6667
        "$RT_COUNT$";6;;;;
    """)
    holds(history, flow=[1.5, nan], level=[40, 41.25])
    assert times(history) == ["2024-02-01 06:00:00", "2024-02-01 06:01:00"]
    assert set_aside(history) == {("flow", "quality 2"): 1}


def test_wincc_time_ms_beats_the_time_string_unless_excel_rounded_it(read):
    rows = "VarName,TimeString,VarValue,Validity,Time_ms\n"
    rows += "a,2/13/2024 6:00:00 AM,1,1,{}\na,2/13/2024 6:01:00 AM,2,1,{}\n"
    assert times(read(rows.format(45335250005.787, 45335250700.2315)), "%S.%f") == ["00.500000"] * 2
    assert times(read(rows.format("4.53E+10", "4.53E+10"))) == ["2024-02-13 06:00:00", "2024-02-13 06:01:00"]


PI_WORDS = [
    "I/O Timeout",
    "Bad Input",
    "Shutdown",
    "Pt Created",
    "Intf Shut",
    "Comm Fail",
    "Scan Off",
    "Calc Failed",
    "No Data",
    "Configure",
    "Arc Off-line",
    "Not Connect",
    "Over Range",
    "Under Range",
    "Bad",
    "[-11059] No Good Data For Calculation",
    "#VALUE!",
    "QNAN",
    "1.#QNAN",
]


def test_pi_status_words_are_missing_and_counted_and_states_are_kept(read):
    rows = [f"01-Jan-24 00:{n:02}:00,{word},{word}" for n, word in enumerate(PI_WORDS)]
    history = read(
        "\n".join([",FT1,P1", *rows, "01-Jan-24 01:00:00,5,Active", "01-Jan-24 01:01:00,6,Inactive\n"])
    )
    holds(history, FT1=[nan] * len(rows) + [5, 6], P1=[nan] * len(rows) + [1, 0])
    assert set_aside(history) == {(tag, word): 1 for tag in ("FT1", "P1") for word in PI_WORDS}


@pytest.mark.parametrize(
    "header", ["FT1,,TT2,", "Timestamp,FT1,Timestamp,TT2", "FT1,,TT2,\nTime,Value,Time,Value", ",FT1,,TT2"]
)
def test_pi_datalink_pairs(read, header):
    history = read(
        f"{header}\n01-Jan-24 00:00:00,1,01-Jan-24 00:00:00,10\n01-Jan-24 00:01:00,2,01-Jan-24 00:02:00,20\n"
        "01-Jan-24 00:02:00,3,,\n01-Jan-24 00:03:00,Shutdown\n"
    )
    holds(history, FT1=[1, 2, 3, nan], TT2=[10, 10, 20, 20])


def test_pi_vision(read):
    text = r"""
        Data Source,Time,Value
        \\SRV\FT1,2024-01-01 00:00:00.000,1
        \\SRV\FT1,2024-01-01 00:01:00.000,I/O Timeout
        \\SRV\TT2,2024-01-01 00:00:00.000,7
        \\SRV\TT2,2024-01-01 00:01:00.000,8
    """
    holds(read(text), **{r"\\SRV\FT1": [1, nan], r"\\SRV\TT2": [7, 8]})
    holds(read(text, tags=["TT2"]), **{r"\\SRV\TT2": [7, 8]})


def test_wonderware_zero_is_good(read):
    history = read("""
        DateTime,TagName,Value,vValue,Quality,QualityDetail,OPCQuality
        2024-01-01 00:00:00.0000000,a,1,1,133,192,192
        2024-01-01 00:01:00.0000000,a,2,2,0,192,192
        2024-01-01 00:02:00.0000000,a,3,3,1,24,24
        2024-01-01 00:03:00.0000000,a,4,4,16,64,64
    """)
    holds(history, a=[1, 2, nan, nan])


IGNITION = """
    tagid,intvalue,floatvalue,stringvalue,datevalue,dataintegrity,t_stamp
    1,,1.5,,,192,1704067200000
    2,7,,,,192,1704067200000
    1,,2.5,,,0,1704067260000
    2,8,,,,192,1704067260000
"""


def test_ignition(write):
    path = write(IGNITION, "sqlt_data_1_2024_01.csv")
    holds(cnb.read_historian(path), **{"1": [1.5, nan], "2": [7, 8]})
    write(
        "id,tagpath,scid,datatype,created,retired\n1,fan/amps,1,1,1700000000000,\n2,fan/step,1,0,1700000000000,\n",
        "sqlth_te.csv",
    )
    for source in (path, path.parent):
        history = cnb.read_historian(source, tz="Asia/Shanghai")
        holds(history, **{"fan/amps": [1.5, nan], "fan/step": [7, 8]})
        assert history.data.index[0] == pd.Timestamp("2024-01-01 08:00+08:00")


def test_ignition_wide(read):
    history = read("t_stamp,a,b\n1704067200000,1,2\n1704067201500,3,4\n")
    holds(history, a=[1, 3], b=[2, 4])
    assert history.data.index[1] == pd.Timestamp("2024-01-01 00:00:01.5Z")


def test_honeywell_phd_bad_samples_are_stored_as_zero(read):
    history = read("""
        TagName,TimeStamp,Value,Confidence
        a,2024-01-01 00:00:00,5,100
        a,2024-01-01 00:01:00,0,-1
        a,2024-01-01 00:02:00,6,50
        a,2024-01-01 00:03:00,0,100
    """)
    holds(history, a=[5, nan, nan, 0])


@pytest.mark.parametrize(
    "statuses", [(0, 1, 2, 4, 6), ("Good", "Suspect", "Bad", "Good/Modified", "Bad/Modified")]
)
def test_aspen_ip21(read, statuses):
    rows = [f"a,13-JAN-24 00:0{n}:00.0,{n},{status}\n" for n, status in enumerate(statuses)]
    holds(
        read("NAME,IP_TREND_TIME,IP_TREND_VALUE,IP_TREND_QSTATUS\n" + "".join(rows)), a=[0, nan, nan, 3, nan]
    )


def test_factorytalk(write):
    path = write(
        """
        ;Date,Time,Millitm,TagIndex,Value,Status,Marker,Internal
        01/13/2024,08:00:00,250,0,   1.50000000,,B,-1
        01/13/2024,08:00:00,250,1,   7.00000000, ,B,-1
        01/13/2024,08:00:01,250,0,   0.00000000,U,,0
        01/13/2024,08:00:01,250,1,   8.00000000,,E,1
        """,
        "2024 01 13 0000 (Float).csv",
    )
    write(
        ";Tagname,TTagIndex,TagType,TagDataType\n[PLC]Amps,0,2,1\n[PLC]Speed,1,2,1\n",
        "2024 01 13 0000 (Tagname).csv",
    )
    for source in (path, path.parent):
        history = cnb.read_historian(source)
        holds(history, **{"[PLC]Amps": [1.5, nan], "[PLC]Speed": [7, 8]})
        assert history.data.index[0] == pd.Timestamp("2024-01-13 08:00:00.25")


def test_ge_proficy(read):
    history = read("""
        [Tags]
        Tagname,Description,DataType
        a,Fan current,SingleFloat
        [Data]
        Tagname,TimeStamp,Value,DataQuality
        a,01/13/2024 08:00:00,1.5,Good
        a,01/13/2024 08:01:00,0,Bad
        a,01/13/2024 08:02:00,2.5,Good NonSpecific
    """)
    holds(history, a=[1.5, nan, 2.5])


def long_table(*qualities):
    return "tag,time,value,quality\n" + "".join(
        f"a,2024-01-01 00:0{n}:00,{n},{q}\n" for n, q in enumerate(qualities)
    )


@pytest.mark.parametrize(
    "qualities",
    [
        (192, 64, 0, 216),
        (0, 0x40000000, 0x80000000, 0),
        ("0x00000000", "0x40920000", "0x808C0000", "0x00A20000"),
    ],
)
def test_opc_codes(read, qualities):
    holds(read(long_table(*qualities)), a=[0, nan, nan, 3])


@pytest.mark.parametrize("qualities", [(0, 0, 1), (0, 0, 0), (1, 1, 1)])
def test_unknown_quality_codes_are_never_guessed(read, qualities):
    with pytest.raises(cnb.DataError, match=r"export\.csv.*quality=\[0\]"):
        read(long_table(*qualities))


@pytest.mark.parametrize(
    ("quality", "values"),
    [([0], [0, nan]), (1, [nan, 1]), ("wonderware", [0, nan]), ("wincc", [nan, 1]), ("ignore", [0, 1])],
)
def test_the_quality_option_settles_it(read, quality, values):
    holds(read(long_table(0, 1), quality=quality), a=values)


CODES, NAMES, UNITS = "10MAA10CP001,10MAA10CT001", "主蒸汽压力,主蒸汽温度", "MPa,℃"


@pytest.mark.parametrize(
    "rows", [(CODES, NAMES, UNITS), (NAMES, CODES, UNITS), (UNITS, NAMES, CODES), (NAMES, UNITS, CODES)]
)
@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
def test_chinese_header_rows_in_any_order(write, rows, encoding):
    text = "1号机组历史数据\n时间,{}\n,{}\n,{}\n2023/7/2 8:05,16.7,538\n2023/7/2 8:06,16.8,坏点\n".format(
        *rows
    )
    history = cnb.read_historian(write(text, encoding=encoding))
    holds(history, **{"10MAA10CP001": [16.7, 16.8], "10MAA10CT001": [538, nan]})
    assert history.tags.to_numpy().tolist() == [["主蒸汽压力", "MPa"], ["主蒸汽温度", "℃"]]


def test_chinese_dates_in_two_columns(read):
    history = read(
        "日期,时间,电流\n2023年7月2日,上午11时05分,1\n2023年7月2日,下午12时05分,2\n2023年7月2日,下午1时05分,3\n"
    )
    assert times(history) == ["2023-07-02 11:05:00", "2023-07-02 12:05:00", "2023-07-02 13:05:00"]
