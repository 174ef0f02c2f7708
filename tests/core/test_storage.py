import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalnb as cnb
from causalnb.core.storage import MANIFEST, Storable, save


@dataclass
class Box(Storable):
    content: Any


def reopened(content, folder):
    return cnb.load(save(Box(content), folder / "box.cnb", overwrite=True)).content


plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
nested = st.recursive(
    plain,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(plain, inner),
    max_leaves=8,
)


@given(nested)
def test_plain_values_come_back_equal(tmp_path_factory, content):
    assert reopened(content, tmp_path_factory.mktemp("saved")) == content


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3, name="row"),
        pd.date_range("2024-10-27 01:00", periods=3, freq="h", tz="Europe/Berlin", name="time"),
        pd.DatetimeIndex(["2024-01-01", "2024-01-03", "2024-01-04"]).as_unit("s"),
        pd.Index(["电流", 2, ("a", "b")], tupleize_cols=False),
        pd.MultiIndex.from_tuples([("a", "b"), ("b", "c"), ("a", "c")], names=["cause", "effect"]),
    ],
)
def test_tables_keep_their_labels_and_types(tmp_path, index):
    frame = pd.DataFrame({"x": [1.5, np.nan, 3], "n": [1, 2, 3], "word": ["a", "中", ""]}, index=index)
    square = pd.DataFrame(np.eye(3), index=index, columns=index)
    again, square_again, series = reopened([frame, square, frame["x"]], tmp_path)
    pd.testing.assert_frame_equal(again, frame)
    pd.testing.assert_frame_equal(square_again, square)
    pd.testing.assert_series_equal(series, frame["x"])


def test_times_and_arrays_come_back(tmp_path):
    times = [pd.Timestamp("2024-07-02 08:00", tz="Asia/Shanghai"), pd.Timedelta("5s")]
    again, array = reopened([times, np.arange(6, dtype=np.int8).reshape(2, 3)], tmp_path)
    assert again == times
    assert str(again[0].tz) == "Asia/Shanghai"
    assert array.dtype == np.int8
    assert array.tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_file_is_not_overwritten_unasked(tmp_path):
    path = save(Box(1), tmp_path / "box.cnb")
    with pytest.raises(cnb.DataError, match="already exists"):
        save(Box(2), path)
    assert cnb.load(path).content == 1


def test_a_failed_save_leaves_the_old_file_whole(tmp_path):
    path = save(Box(1), tmp_path / "box.cnb")
    with pytest.raises(TypeError):
        save(Box([np.zeros(3), object()]), path, overwrite=True)
    assert cnb.load(path).content == 1
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:80] + b"xxxx" + b[84:], bytes.upper]
)
def test_a_damaged_file_is_named(tmp_path, damage):
    path = save(Box(pd.DataFrame({"x": np.arange(99.0)})), tmp_path / "box.cnb")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(cnb.DataError, match=r"box\.cnb is damaged"):
        cnb.load(path)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"format": 99}, "newer causalnb"),
        ({"format": 1, "content": {"object": ["os.system", {}]}}, "damaged"),
    ],
)
def test_newer_and_foreign_files_are_refused(tmp_path, manifest, message):
    with zipfile.ZipFile(tmp_path / "box.cnb", "w") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest))
    with pytest.raises(cnb.DataError, match=message):
        cnb.load(tmp_path / "box.cnb")
