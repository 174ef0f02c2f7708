"""Grids and periods. pandas' own hold of the last value is the oracle."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from tests.historian.checks import holds, nan

START = pd.Timestamp("2024-01-13")


def compressed(seed, hours=12):
    random = np.random.default_rng(seed)
    parts = []
    for tag, mean in (("fast", 40), ("slow", 400)):
        seconds = np.cumsum(random.integers(1, 2 * mean, hours * 3600 // mean))
        stamps = START + pd.to_timedelta(seconds, "s")
        parts.append(
            pd.DataFrame({"tag": tag, "time": stamps, "value": random.integers(0, 999, len(seconds))})
        )
    return pd.concat(parts).sort_values("time", kind="stable")


@pytest.mark.parametrize("every", [None, "10s", "7min", "1h"])
@pytest.mark.parametrize("shape", ["long", "newest first", "sparse wide"])
def test_each_grid_point_has_the_last_value_at_or_before_it(read, small_blocks, every, shape):
    rows = compressed(0)
    wide = rows.pivot(index="time", columns="tag", values="value")
    text = {"long": rows, "newest first": rows[::-1], "sparse wide": wide.reset_index()}[shape].to_csv(
        index=False
    )
    data = read(text, every=every, start="2024-01-13 02:00", end="2024-01-13 10:00").data
    if shape == "sparse wide" and not every:
        expected = wide["2024-01-13 02:00":"2024-01-13 10:00:00"]
    else:
        assert data.index.to_series().diff().nunique() == 1
        expected = wide.ffill().reindex(data.index, method="ffill")
    np.testing.assert_array_equal(data[["fast", "slow"]], expected)


@pytest.mark.parametrize("silent", [["fast"], ["fast", "slow"]])
def test_a_long_gap_is_not_bridged(read, silent):
    rows = compressed(1, 24)
    text = rows[~(rows.tag.isin(silent) & rows.time.dt.hour.between(8, 15))].to_csv(index=False)
    data = read(text, every="1min").data
    assert data.loc["2024-01-13 09:30":"2024-01-13 15:59", silent].isna().all(axis=None)
    assert data["2024-01-13 01:00":"2024-01-13 07:59"].notna().all(axis=None)
    assert read(text, every="1min", max_gap="9h").data["2024-01-13 01:00":].notna().all(axis=None)


def test_a_bad_sample_ends_the_hold(read):
    samples = [("00:00", 1), ("02:10", "Bad"), ("04:30", 2), ("05:05", 3), ("07:00", 4)]
    text = "tag,time,value\n" + "".join(f"a,2024-01-13 00:{time},{value}\n" for time, value in samples)
    holds(read(text, every="1min"), a=[1, 1, 1, nan, nan, 2, 3, 4])


def test_a_regular_tag_lasts_until_its_next_sample_is_due(read):
    rows = [f"quick,2024-01-13 00:{n:02}:00,{n}\n" for n in range(30) if n != 7]
    rows += [f"slow,2024-01-13 00:{n:02}:00,{n}\n" for n in range(0, 25, 5)]
    quick = [nan if n == 7 else n for n in range(30)]
    holds(
        read("tag,time,value\n" + "".join(rows), every="1min"),
        quick=quick,
        slow=[*np.repeat(range(0, 25, 5), 5), *[nan] * 5],
    )


def test_a_days_grid_stays_on_midnight_through_a_clock_change(read):
    index = pd.date_range("2024-03-29 12:00", periods=100, freq="h", tz="Europe/Berlin")
    series = pd.Series(np.arange(100.0), index, name="a")
    holds(read(series.to_csv(), every="1D"), a=series[index.hour == 0])


@pytest.mark.parametrize("options", [{"tags": ["t3"]}, {"every": "1h"}, {"end": "2024-01-13 00:10"}])
def test_what_is_not_asked_for_is_not_kept(tmp_path, monkeypatch, options):
    monkeypatch.setattr("causalnb.historian.files.blocks.LARGEST_BLOCK", 1 << 17)
    monkeypatch.setattr("causalnb.core.tasks.core_count", lambda: 2)
    row = ",".join("1" * 40)
    stamps = pd.date_range(START, periods=60_000, freq="s").astype(str)
    path = tmp_path / "wide.csv"
    path.write_text(
        "\n".join(["time," + ",".join(f"t{n}" for n in range(40)), *(f"{t},{row}" for t in stamps), ""])
    )
    cnb.read_historian(path, end="2024-01-13 00:01")  # imports are not the reader's memory
    tracemalloc.start()
    cnb.read_historian(path, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * 60_000 * 40 * 8
