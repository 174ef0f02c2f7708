"""Files saved by earlier code still open, and still tell their simulation's truth."""

import importlib
import pkgutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from causalnb.core.result import Result
from tests.saved.samples import CHANGE_ROW, COMMANDS, EDGES, FLOWS, FOLDER, MAKERS, pump, unlinked

CHANGE = pump(CHANGE_ROW + 1).index[-1]


@cache
def sample(kind):
    return cnb.load(FOLDER / f"{kind}.cnb")


def kinds_of(parent):
    for child in parent.__subclasses__():
        yield from [child.__name__] if child.__module__.startswith("causalnb.") else []
        yield from kinds_of(child)


def test_every_result_type_has_a_sample():
    for module in pkgutil.walk_packages(cnb.__path__, "causalnb."):
        if not any(part in module.name for part in ("__main__", ".widgets", ".servers", ".valve.network")):
            importlib.import_module(module.name)
    saved = {path.stem for path in FOLDER.glob("*.cnb")}
    assert set(kinds_of(Result)) == set(MAKERS) == saved, (
        "Add it to MAKERS; run python -m tests.saved.samples"
    )


@pytest.mark.parametrize("kind", MAKERS)
def test_a_sample_shows_itself_and_survives_another_save(kind, tmp_path):
    result = sample(kind)
    again = cnb.load(result.save(tmp_path / "again.cnb"))
    assert type(result).__name__ == kind
    assert again._repr_html_() == result._repr_html_()
    assert result.plot().axes


def test_history():
    history = sample("History")
    np.testing.assert_array_equal(history.data["电流"], [1.5, np.nan, 2.5])
    assert history.data.index[0] == pd.Timestamp("2024-03-01 00:00Z")
    assert str(history.data.index.tz) == "Asia/Shanghai"
    assert history.report.set_aside["samples"].sum() == 1


def test_discovery_can_be_rescored():
    found = sample("Discovery")
    assert set(found.graph().edges) == set(EDGES)
    assert found.graph().edges[EDGES[0]]["strength"] == pytest.approx(2, abs=0.15)
    assert found.confidence.tolist() == [1] * 10
    wrong = cnb.Expert(required=[("load", "flow"), ("load", "温度")])
    assert found.rescore(wrong).confidence.median() == 0.5


def test_model_comparison():
    comparison = sample("ModelComparison")
    assert set(comparison.table.index) == {"direct", "ica"}
    assert set(comparison["ica"].graph().edges) == set(EDGES)


def test_timeline_can_be_extended():
    timeline = sample("Timeline")
    [change] = timeline.changes().itertuples()
    assert (change.cause, change.effect, change.kind) == ("load", "flow", "vanished")
    assert change.before == pytest.approx(2, abs=0.2) and abs(change.time - CHANGE) < pd.Timedelta("2h")
    assert len(timeline.refutation) == 3 * len(EDGES)
    assert len(timeline.extend(pump(2 * CHANGE_ROW + 120, gain=0)).att) == len(timeline.att) + 2


def test_matched_effect():
    effect = sample("MatchedEffect")
    assert effect.att == pytest.approx(3, abs=0.15)
    assert len(effect.scores) == 400


def test_valve_fit_can_be_refitted():
    fit = sample("ValveFit")
    assert fit.segments == 2
    np.testing.assert_allclose(fit.curve(COMMANDS), FLOWS, atol=0.4)
    assert fit.with_segments(1).rmse > 10 * fit.rmse


def test_correction():
    correction = sample("Correction")
    flows = np.interp(correction.table.iloc[:, -1], COMMANDS, FLOWS)
    np.testing.assert_allclose(flows, correction.table.iloc[:, 0], atol=0.6)


def test_monitor_scores_new_rows():
    alarm = sample("FaultMonitor").score(pump(300, seed=3, bias=12)).alarm
    assert alarm[:240].mean() <= 0.01 and alarm[240:].mean() > 0.8


def test_fault_scores():
    scores = sample("FaultScores")
    assert scores.alarm[:240].mean() <= 0.01 and scores.alarm[240:].mean() > 0.8
    assert scores.suspects().index[0] == "flow"


def test_similarity_network():
    np.testing.assert_allclose(sample("SimilarityNetwork").similarity, pump(300).corr(), atol=1e-5)


def test_network_diff():
    diff = sample("NetworkDiff")
    assert diff.suspects.index[0] == "load"
    np.testing.assert_allclose(diff.test.similarity, unlinked().corr(), atol=1e-5)


def test_sliding_networks():
    sliding = sample("SlidingNetworks")
    assert sliding.changed.tolist() == [True] * 5
    assert sliding.difference(-1).suspects.index[0] == "load"


def test_fleet():
    fleet = sample("Fleet")
    assert fleet.ranking.status.to_dict() == {"worn": "changed", "steady": "steady", "broken": "failed"}
    assert abs(fleet.ranking.time["worn"] - CHANGE) < pd.Timedelta("2h")
    assert list(fleet["worn"].graph().edges) == EDGES
