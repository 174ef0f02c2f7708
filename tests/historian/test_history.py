"""The History itself: its flags, views, periods and explorer."""

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from causalnb.historian.table import as_table

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def history():
    random = np.random.default_rng(0)
    rows = np.arange(2000)

    def wander():
        return 50 + random.normal(size=2000).cumsum() + random.normal(size=2000)

    sound = wander()
    data = {
        "sound": sound,
        "smooth": np.sin(rows / 200),
        "rounded": np.round(20 * np.sin(rows / 200) + 0.3 * wander()),
        "state": rows // 500 % 2,
        "constant": np.ones(2000),
        "stuck": np.where(rows // 500 == 1, 50.5, 50 + random.normal(size=2000)),
        "pinned": np.minimum(95 + 5 * np.sin(rows / 100) + random.normal(size=2000), 98),
        "fahrenheit": np.where(rows % 10, (1.8 * sound + 32).round(3), np.nan),
        HOSTILE: np.interp(rows, rows[::10], wander()[::10]).round(4),
    }
    data["pinned"][100] = 120  # a spike does not hide the limit
    index = pd.date_range("2024-01-13", periods=2000, freq="min", tz="Europe/Berlin")
    return cnb.History(
        data=pd.DataFrame(data, index, dtype=float),
        tags=pd.DataFrame({"description": [HOSTILE], "unit": ["°C"]}, ["sound"]),
    )


def test_flags_match_how_the_tags_were_made(history):
    health = history.health()
    assert health["flags"][health["flags"] != ""].str.replace(r" \d+%", "", regex=True).to_dict() == {
        "constant": "flat",
        "stuck": "flat",
        "pinned": "pinned",
        "fahrenheit": "duplicate of sound",
        HOSTILE: "interpolated",
    }
    assert health.loc["stuck", "flags"] == "flat 25%"
    assert health.loc["fahrenheit", "good"] == 0.9


def test_the_cell_shows_a_sparkline_per_tag_and_keeps_text_as_text(history):
    html = history._repr_html_()
    assert html.count("<svg") == 9
    assert "<img" not in html
    assert "2,000 rows from 2024-01-13 00:00 to 2024-01-14 09:19 (Europe/Berlin), usually 1 min apart" in html


def test_a_plot_keeps_a_lone_spike_and_does_not_bridge_a_hole(history):
    history.data.iloc[1234, 0] = 999
    panel = history.drop(("2024-01-13 04:00", "2024-01-13 05:00")).plot(["sound"]).axes[0]
    assert np.nanmax(panel.lines[0].get_ydata()) == 999
    assert np.isnan(panel.lines[0].get_ydata()).sum() == 1
    assert panel.get_title("left").endswith("(°C)")


def test_it_saves_and_loads(read, tmp_path):
    history = read(
        "Time,a\n,bar\n2024-01-13 00:00,1\n2024-01-13 00:01,Bad\n", tz="Asia/Shanghai", every="1min"
    )
    again = cnb.load(path := history.save(tmp_path / "a.cnb"))
    pd.testing.assert_frame_equal(again.data, history.data)
    pd.testing.assert_frame_equal(again.tags, history.tags)
    assert repr(again.report) == repr(history.report)
    with pytest.raises(cnb.DataError, match=r"causalnb\.load"):
        cnb.read_historian(path)


def test_analyses_take_a_description(read):
    table = as_table(read("Time,FT101 (t/h)\n,Feed flow\n2024-01-13 00:00,1\n"))
    assert table.column("Feed flow").tolist() == [1]
    assert table.book.label("FT101 (t/h)") == "FT101 (t/h) · Feed flow"


def test_keep_and_drop(history):
    assert (
        len(history.keep(("2024-01-13 01:00", "2024-01-13 01:09"), ("2024-01-14", "2024-01-14")).data) == 570
    )
    assert len(history.drop((None, "2024-01-13 00:09")).data) == 1990
    assert len(history.data) == 2000
    for periods in ([("2030-01-01", "2030-01-02")], ["2024-01-13"]):
        with pytest.raises(cnb.DataError):
            history.keep(*periods)


@pytest.mark.parametrize("has_clock", [True, False])
def test_the_explorers_code_gives_its_result(history, has_clock):
    history = history if has_clock else cnb.History(data=history.data.reset_index(drop=True))
    explorer, index = history.explore(), history.data.index
    explorer.keep(index[100], index[999])
    explorer.drop(index[200], index[299])
    explorer.drop(index[500], index[599])
    explorer.undo()
    with pytest.raises(cnb.DataError, match="no rows"):
        explorer.drop(index[0], index[-1])
    expected = history.data.iloc[np.r_[100:200, 300:1000]]
    pd.testing.assert_frame_equal(explorer.result.data, expected)
    pd.testing.assert_frame_equal(eval(explorer.code, {"history": history}).data, expected)
    assert explorer.verdict.startswith("800 of 2,000 rows")
    explorer.close()
