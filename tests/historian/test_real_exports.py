"""Public exports with no options, against pandas told each file's particulars."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb


def timed(frame, form, column=0):
    return frame.iloc[:, column + 1 :].set_axis(pd.to_datetime(frame.iloc[:, column], format=form))


def flow_loop(path):
    frame = pd.read_csv(path)
    return (
        frame[["FT_211", "FV_211"]].set_axis(pd.to_datetime(frame["date"] + " " + frame["time"])).sort_index()
    )


EXPORTS = {
    "alsoenergy_4row_header.csv": lambda path: timed(
        pd.read_csv(path, encoding="latin1", header=2)[1:], "%m/%d/%y %H:%M"
    ),
    "campbell_toa5.csv": lambda path: timed(
        pd.read_csv(path, skiprows=[0, 2, 3]), "%d/%m/%Y %H:%M:%S%z"
    ).drop(columns=["RECORD", "Site"]),
    "chinese_control_loop.txt": lambda path: timed(
        pd.read_csv(path, sep="\t", skiprows=[0, 1, 3, 4]), "ISO8601"
    ),
    "compressor.parquet": pd.read_parquet,
    "compressor_1s.csv": lambda path: timed(pd.read_csv(path), "ISO8601"),
    "flow_loop_newest_first.csv": flow_loop,
    "pvsyst_semicolon.csv": lambda path: timed(
        pd.read_csv(path, sep=";", skiprows=[*range(10), 11]), "%m/%d/%y %H:%M"
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_wide_exports(public_data, name):
    data, expected = (
        cnb.read_historian(public_data / "exports" / name).data,
        EXPORTS[name](public_data / "exports" / name),
    )
    assert data.index.tolist() == expected.index.tolist()
    assert data.columns.tolist() == expected.columns.tolist()
    np.testing.assert_allclose(data, expected.astype(float), rtol=1e-12)


def test_wincc(public_data):
    path = public_data / "exports" / "wincc_comfort_long.csv"
    data, rows = cnb.read_historian(path).data, pd.read_csv(path, usecols=range(5), index_col=False)
    assert sorted(data) == [f"Tag{n}" for n in range(1, 8)]
    for tag in data:
        own = rows[rows.VarName == tag]
        assert data[tag].dropna().tolist() == own.VarValue.tolist()
        shown = pd.to_datetime(own.TimeString, format="%m/%d/%Y %I:%M:%S %p")
        assert abs(data[tag].dropna().index - pd.DatetimeIndex(shown)).max() < pd.Timedelta("1s")


def test_the_air_handler_file_by_file_and_as_a_folder(public_data):
    folder = cnb.read_historian(public_data / "air_handler")
    assert folder.data.index.equals(
        pd.date_range("2022-05-07 12:00", "2022-06-06 12:50", freq="5min", tz="America/Chicago")
    )
    paths = sorted((public_data / "air_handler").glob("*.csv"))
    assert folder.data.shape[1] == len(paths) == 10
    for path in paths:
        form = "%d-%b-%y %I:%M:%S %p CDT" if "SUPFLOW" in path.name else "%m/%d/%Y %H:%M"
        expected = timed(pd.read_csv(path), form).iloc[:, 0]
        alone = cnb.read_historian(path).data.tz_localize(None).iloc[:, 0]
        assert alone.index.equals(expected.index)
        np.testing.assert_array_equal(alone, expected)
        joined = folder.data[path.stem if "Value" in expected.name else expected.name].tz_localize(None)
        joined = joined[expected.index[0] : expected.index[-1]]
        np.testing.assert_array_equal(joined, expected.reindex(joined.index, method="ffill"))


def test_tables_without_a_clock(public_data):
    for name in ("d00.dat", "d04_te.dat"):
        path = public_data / "te_braatz" / name
        np.testing.assert_array_equal(cnb.read_historian(path).data, np.loadtxt(path))
    path = public_data / "lalonde" / "nsw_dw.csv"
    pd.testing.assert_frame_equal(cnb.read_historian(path).data, pd.read_csv(path).drop(columns="data_id"))
    path = public_data / "te_simulink" / "mode1_4_1.xlsx"
    pd.testing.assert_frame_equal(
        cnb.read_historian(path).data, pd.read_excel(path, engine="calamine", index_col=0)
    )
