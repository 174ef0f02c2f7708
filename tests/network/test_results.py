"""Every result saves, loads, shows itself and opens in the viewer."""

import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances as open_models

import causalnb as cnb
from causalnb.widgets import NetworkDiffViewer
from tests.network.plants import during_fault, loop

HOSTILE = "<img src=x onerror=alert(1)> 压力 $x$"
NAMES = {"pressure": HOSTILE, "flow": 7, "inlet": ("unit", 1)}
NORMAL = loop(2000).rename(columns=NAMES)
TEST = loop(seed=1, gain=np.where(during_fault(), -1, 1)).rename(columns=NAMES)
RESULTS = {
    "network": lambda normal, test: cnb.similarity_network(test),
    "diff": lambda normal, test: cnb.compare_networks(normal, test, "partial", 0.3),
    "sliding": lambda normal, test: cnb.sliding_networks(test, 200, normal=normal),
    "monitor": lambda normal, test: cnb.FaultMonitor().fit(normal),
    "scores": lambda normal, test: cnb.FaultMonitor().fit(normal).score(test),
}


@pytest.mark.parametrize("clock", ["zoned", "none"])
@pytest.mark.parametrize("kind", RESULTS)
def test_a_loaded_result_is_the_same_and_can_be_shown(kind, clock, tmp_path):
    tables = [
        each.tz_localize("Asia/Shanghai") if clock == "zoned" else each.reset_index(drop=True)
        for each in (NORMAL, TEST)
    ]
    result = RESULTS[kind](*tables)
    loaded = cnb.load(result.save(tmp_path / "saved.cnb"))
    assert loaded._repr_html_() == result._repr_html_()
    assert "<img" not in loaded._repr_html_()
    if kind == "monitor":
        assert loaded.score(tables[1]).score.equals(result.score(tables[1]).score)
    assert loaded.plot().axes
    viewer = loaded.explore()
    viewer.scrubber.value = 60
    again = eval(viewer.code, {"cnb": cnb, kind: loaded, "scores": viewer.scores})
    pd.testing.assert_series_equal(again.suspects, viewer.result.suspects)
    assert not viewer.error
    viewer.close()


def drawn_links(viewer, side):
    return [
        rule["style"]
        for rule in viewer.rings.views[side].cytoscape_style
        if rule["selector"].startswith("#link")
    ]


def test_the_viewer_follows_its_controls_and_leaks_nothing():
    at_first = len(open_models)
    viewer = NetworkDiffViewer(NORMAL, TEST, groups={7: "Pump", HOSTILE: "Pump"})
    when_open = len(open_models)
    viewer.go_to(TEST.index[950])
    assert viewer.suspect == HOSTILE
    flipped = viewer.result.links["change"].eq("flipped").sum()
    assert flipped == sum(link["line-style"] == "dotted" for link in drawn_links(viewer, "change")) >= 2
    viewer.pick(7)
    for threshold in (0.1, 0.5, 0.9):
        viewer.threshold.value = threshold
        assert len(drawn_links(viewer, "test")) == viewer.result.metrics.loc["links", "test"]
    viewer.method.value, viewer.ranking.value = "partial", "monitor"
    assert viewer.wait().result.settings == {"method": "partial", "threshold": 0.9}
    assert viewer.suspect == 7
    assert not viewer.error
    assert len(open_models) == when_open
    viewer.close()
    assert len(open_models) == at_first


def test_the_fault_picker():
    viewer = NetworkDiffViewer()
    assert viewer.suspect == "XMEAS9"
    viewer.fault.value = 10
    assert viewer.wait().suspect == "XMEAS18"
    assert eval(viewer.code).metrics.equals(viewer.result.metrics)
    viewer.close()


def test_with_200_tags_the_most_changed_links_are_drawn():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(4, 200))
    normal, test = (
        pd.DataFrame(rng.normal(size=(45, 4)) @ mixing + 0.3 * rng.normal(size=(45, 200))) for _ in "ab"
    )
    test[17] *= -1
    viewer = NetworkDiffViewer(normal, test)
    assert viewer.suspect == 17
    assert len(drawn_links(viewer, "change")) == 120
    assert "Only the 120 most changed of" in viewer.rings.note.value
    assert viewer.scores is None
    viewer.close()


def test_a_few_rows_are_enough_and_one_table_is_not():
    viewer = NetworkDiffViewer(NORMAL.iloc[:8], TEST.iloc[:5].set_axis(list("abcde")))
    assert "too few normal rows" in viewer.verdict
    viewer.close()
    with pytest.raises(cnb.DataError, match="two tables"):
        NetworkDiffViewer(NORMAL)
