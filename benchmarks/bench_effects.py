"""The effect timeline beside DoWhy's propensity-score matching, and its explorer in a real JupyterLab.

One of our estimates is a window of one edge: two matchings, both scales and their intervals. DoWhy's is
one matching of the same rows and covariates, without an interval.
"""

import logging
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np
import pandas as pd
import psutil

import causalnb as cnb
from benchmarks.timing import Measurement, best_seconds, main, peak_megabytes, timed
from causalnb.core.tasks import core_count
from tests.browser.lab import find_browser, open_lab

FANS = {"small": {"days": 14}, "usual": {}, "large": {"every": "5s"}}
WATCH = [("temp_front", "vib_x"), ("temp_mid", "vib_y"), ("damper", "temp_rear")]
ROWS = {"small": 1440, "usual": 17_280, "large": 172_800}
COVARIATES = ["a", "b", "c", "d"]


def measure(sizes: tuple[str, ...]) -> Iterator[Measurement]:
    for size in sizes:
        yield from _timeline(size)
        yield _binary(ROWS[size])
    if "usual" in sizes:
        yield from _awkward_data()
    if find_browser():
        yield from _explorer(sizes[-1])


def _dowhy(rows: pd.DataFrame) -> Callable[[], object]:
    from dowhy import CausalModel

    logging.getLogger("dowhy").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="dowhy|sklearn")
    model = CausalModel(rows.copy(), "treated", "outcome", common_causes=COVARIATES)
    estimand = model.identify_effect(proceed_when_unidentifiable=True)
    return lambda: model.estimate_effect(estimand, "backdoor.propensity_score_matching", target_units="att")


def _one_window(data: pd.DataFrame) -> pd.DataFrame:
    day = data[data.index < data.index[0] + pd.Timedelta("24h")][["current", "damper"]]
    moves = day.diff()
    past = pd.concat([day.shift(), moves.shift()], axis=1).set_axis(COVARIATES, axis=1)
    rows = past.assign(treated=moves.current > 0, outcome=np.sign(moves.damper))
    return rows.dropna().reset_index(drop=True)


def _timeline(size: str) -> Iterator[Measurement]:
    fan, made = cnb.datasets.fan(**FANS[size], seed=11), []
    cnb.effect_timeline(fan.data[:20_000], fan.graph)  # loads the kernels

    def work() -> None:
        made[:] = [cnb.effect_timeline(fan.history, fan.graph, watch=WATCH)]

    wall, cpu = time.perf_counter(), time.process_time()
    megabytes = peak_megabytes(work)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    wall = wall if wall > 2 else best_seconds(work)
    (timeline,), window = made, _one_window(fan.data)
    rows, estimates = f"{len(fan.data):,} rows", timeline.att.size
    resident = f"the process then holds {psutil.Process().memory_info().rss / 1e6:.0f} MB"
    yield Measurement(
        f"effect_timeline, {rows}, {len(timeline.edges)} edges", wall, megabytes, remark=resident
    )

    peer = _dowhy(window)
    theirs, their_cpu = best_seconds(peer), min(timeit.repeat(peer, timer=time.process_time, number=1))
    remark = f"on {core_count()} cores; {their_cpu * estimates / cpu:.0f}x by processor time; target 100x"
    yield Measurement(f"one estimate, {len(window) + 2:,} rows", wall / estimates, 0, "DoWhy", theirs, remark)

    hour = fan.data[fan.data.index > fan.data.index[-1] - pd.Timedelta("1h")].shift(freq="1h")
    thresholds = iter(np.linspace(0.15, 0.16, 10))  # the same threshold twice would come from the cache
    yield timed(f"changes, {rows}", lambda: timeline.changes(next(thresholds)))
    yield timed(f"alarms, {rows}", timeline.alarms)
    yield timed(f"refute, {rows}", timeline.refute)
    yield timed(f"extend by an hour, {rows}", lambda: timeline.extend(hour))


def _binary(rows: int) -> Measurement:
    random = np.random.default_rng(12)
    data = pd.DataFrame(random.normal(size=(rows, 4)), columns=COVARIATES)
    data["treated"] = random.logistic(size=rows) < data.a - 0.5 * data.b
    data["outcome"] = data.treated + data.a + random.normal(size=rows)
    ours = lambda: cnb.estimate_att(data, "treated", "outcome", COVARIATES)  # noqa: E731
    return timed(f"estimate_att, {rows:,} rows", ours, "DoWhy", _dowhy(data))


def _awkward_data() -> Iterator[Measurement]:
    random, fan = np.random.default_rng(13), cnb.datasets.fan(days=30, seed=13)
    holed = fan.data.mask(random.random(fan.data.shape) < 0.2)
    yield timed("effect_timeline, 30 days, a fifth missing", lambda: cnb.effect_timeline(holed, fan.graph))
    for tags in (100, 500):
        wide = pd.DataFrame(random.normal(size=(7 * 1440, tags)).cumsum(axis=1), fan.data.index[: 7 * 1440])
        chain = [(tag, tag + 1) for tag in range(tags - 1)]
        work = lambda data=wide, graph=chain: cnb.effect_timeline(data, graph).changes()  # noqa: E731
        yield timed(f"effect_timeline and changes, 7 days, {tags} tags", work)


def _explorer(size: str) -> Iterator[Measurement]:
    setup = f"import causalnb as cnb\nfan = cnb.datasets.fan(**{FANS[size]})"
    timeline = f"timeline = cnb.effect_timeline(fan.history, fan.graph, watch={WATCH})"
    with open_lab() as lab, lab.notebook(setup, timeline, "timeline.explore()", height=1400) as notebook:
        sheet, rows = notebook.page.locator(".cnb-sheet").first, notebook.value("len(fan.data)")
        sheet.wait_for()
        notebook.page.wait_for_timeout(2000)
        zooms = [
            notebook.redraw_seconds(lambda: notebook.drag(sheet, (0.3, 0.5), (0.7, 0.5))) for _ in range(7)
        ]
        remark = f"slowest {max(zooms):.3f} s; target 0.15 s"
        yield Measurement(f"EffectExplorer: zoom, {rows:,} rows", median(zooms), 0, remark=remark)
        sheet.dblclick()
        notebook.page.wait_for_timeout(1000)
        places = [{"x": 150 + 60 * turn, "y": 60} for turn in range(5)]
        clicks = [notebook.redraw_seconds(lambda at=at: sheet.click(position=at)) for at in places]
        yield Measurement(f"EffectExplorer: open a window, {rows:,} rows", median(clicks), 0)


if __name__ == "__main__":
    main(measure)
