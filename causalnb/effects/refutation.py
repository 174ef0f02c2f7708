"""Three attempts to break an estimate. Each refits the propensity and matches again."""

from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.progress import check_stop
from causalnb.core.tasks import run_tasks
from causalnb.effects import window as w
from causalnb.effects.moves import by_kind
from causalnb.effects.study import Slice, Study

COMMON_CAUSE, SUBSET, PLACEBO = TESTS = ("random common cause", "data subset", "placebo")
LIMITS = {COMMON_CAUSE: 0.10, SUBSET: 0.12, PLACEBO: 0.10}
SUBSET_SHARE = 0.8
WINDOWS_PER_TASK = 20

WHAT_WAS_DONE = {
    COMMON_CAUSE: "an unrelated covariate moves the estimate by",
    SUBSET: "leaving out a fifth of the rows moves the estimate by",
    PLACEBO: "a shuffled cause, which should give 0, gives",
}
WHAT_FAILING_MEANS = {
    COMMON_CAUSE: "The estimate hangs on which rows happen to be matched. Take a longer window.",
    SUBSET: "The estimate rests on a few rows. Look for spikes, or take a longer window.",
    PLACEBO: "Chance alone gives that much, so a weak link cannot be told from none. Take a longer window.",
}


def refit(
    study: Study, ends: pd.Index, figures: np.ndarray, windows: int, seed: int, client: Any
) -> pd.DataFrame:
    """A row per link, chosen window and test, with the original and the new estimate on both scales."""
    bounds, chosen = study.bounds(ends), []
    for place, each in enumerate(figures):
        estimated = np.flatnonzero(each[:, w.STATUS] == w.OK)
        spread = np.linspace(0, len(estimated) - 1, min(windows, len(estimated))).round().astype(int)
        chosen += [(place, window) for window in estimated[spread].tolist()]
    tasks = (
        [
            (study.slice(study.links[p], bounds[k : k + 1]), (seed, p, k))
            for p, k in chosen[first : first + WINDOWS_PER_TASK]
        ]
        for first in range(0, len(chosen), WINDOWS_PER_TASK)
    )
    parts = run_tasks(
        _refit_each, tasks, "Refuting", total=-(-len(chosen) // WINDOWS_PER_TASK), client=client
    )
    new = np.concatenate([np.empty((0, w.STATUS + 1)), *parts])
    places, numbers = np.repeat(np.array(chosen, int).reshape(-1, 2), len(TESTS), axis=0).T
    new[:, w.SLOPE] *= np.array([study.slope_unit(link) for link in study.links])[places]
    table = {"link": places, "end": ends[numbers], "test": np.tile(TESTS, len(chosen))}
    for scale, column in w.SCALES.items():
        table |= {scale: figures[places, numbers, column], f"new {scale}": new[:, column]}
    return pd.DataFrame(table)


def _refit_each(windows: list[tuple[Slice, tuple[int, int, int]]]) -> np.ndarray:
    figures = []
    for window, seed in windows:
        check_stop()
        table, kinds, _ = window.rows()
        for changed, changed_kinds in _variants(table, kinds, np.random.default_rng(seed)):
            figures.append(
                w.estimate_windows(by_kind(changed, changed_kinds), np.array([[0, len(changed_kinds)]]))
            )
    return np.concatenate(figures)


def _variants(table: np.ndarray, kinds: np.ndarray, random: np.random.Generator) -> list[tuple]:
    """The window's rows as each of TESTS changes them."""
    rows = len(kinds)
    unrelated = random.standard_normal((1, rows), np.float32)
    kept = np.flatnonzero(random.random(rows) < SUBSET_SHARE)
    order, placebo = random.permutation(rows), table.copy()
    placebo[-w.OUTCOMES] = table[-w.OUTCOMES, order]
    return [
        (np.r_[unrelated, table], kinds),
        (table.take(kept, axis=1), kinds[kept]),
        (placebo, kinds[order]),
    ]


def limit_of(test: str, study: Study, place: int, scale: str, original: float) -> float:
    """The paper's limits are on the direction scale. For a slope, a perfect link's slope stands for 1."""
    return LIMITS[test] * (
        max(study.slope_unit(study.links[place]), abs(original)) if scale == "slope" else 1
    )


def judge(refits: pd.DataFrame, study: Study, scale: str) -> pd.DataFrame:
    """`shift` is the mean distance, window by window, from what the test should give."""
    olds, news = refits[scale].to_numpy(), refits[f"new {scale}"].to_numpy()
    rows_of, verdicts = refits.groupby(["link", "test"]).indices, []
    for place, link in enumerate(study.links):
        for test in TESTS:
            rows = rows_of.get((place, test), np.empty(0, int))
            kept = rows[~np.isnan(news[rows])]
            original = refuted = shift = limit = np.nan
            if not len(rows):
                verdict = "Not tested: no window has a matched estimate."
            elif 2 * len(kept) < len(rows):
                verdict = "Failed: most windows no longer have enough matches. Take a longer window."
            else:
                original, refuted = olds[kept].mean(), news[kept].mean()
                shift = np.abs(news[kept] - (0 if test == PLACEBO else olds[kept])).mean()
                limit = limit_of(test, study, place, scale, original)
                finding = f"{WHAT_WAS_DONE[test]} {shift:.2g} on average (limit {limit:.2g})."
                verdict = (
                    f"Passed: {finding}"
                    if shift <= limit
                    else f"Failed: {finding} {WHAT_FAILING_MEANS[test]}"
                )
            verdicts.append(
                (*link.edge, test, bool(shift <= limit), original, refuted, shift, limit, len(kept), verdict)
            )
    columns = [
        "cause",
        "effect",
        "test",
        "passed",
        "original",
        "refuted",
        "shift",
        "limit",
        "windows",
        "verdict",
    ]
    return pd.DataFrame(verdicts, columns=columns)
