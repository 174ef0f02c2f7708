"""How long each long call can leave Stop or an interrupt unanswered, on large simulated input (Unix).

    python -m scripts.check_stops [words of a case's name]

Rather than press Stop at a few moments, this finds the worst one: the longest stretch in which any thread
does not look for Stop, and in which the main thread does not run signal handlers. Both are in CPU seconds,
so other work on the machine matters little. Then it does press Stop, and interrupts, halfway.
"""

import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import causalnb as cnb
from causalnb.core import progress
from scripts.limit_cases import chain

SLOWEST_SECONDS = 1.0
Work = Callable[[], object]


@cache
def fan() -> Any:
    return cnb.datasets.fan(365, "10s")


def export(folder: Path, kind: str) -> Work:
    import pyarrow as pa
    import pyarrow.csv

    path, rows = folder / f"fan {kind}", fan().data.reset_index()
    if kind == "wide.parquet":
        rows.to_parquet(path)
    elif kind == "sheet.xlsx":
        rows[:100_000].to_excel(path, index=False)
    else:
        rows = rows[:1_000_000].melt("time", var_name="tag") if kind == "long.csv" else rows
        pyarrow.csv.write_csv(pa.Table.from_pandas(rows, preserve_index=False), path)
    return lambda: cnb.read_historian(path)


def call(function: Any, *arguments: Any, **options: Any) -> Work:
    return lambda: function(*arguments, **options)


@cache
def timeline() -> Any:
    return cnb.effect_timeline(fan().data, fan().graph)


def valve(**options: Any) -> Work:
    data = cnb.datasets.turbine(3_150_000, mode="sequential").data
    pressures = {"main_pressure": "main_pressure", "stage_pressure": "stage_pressure", "rated": (16.7, 12.1)}
    return call(cnb.fit_valve_curve, data, "command", **pressures, **options)


def fleet(folder: Path) -> Work:
    fan().data.to_parquet(folder / "fan.parquet")
    return call(cnb.analyse_fleet, dict.fromkeys("ab", folder / "fan.parquet"))


EXPERT = cnb.Expert(required=[("current", "damper")])
CASES: dict[str, Callable[[Path], Work]] = {
    "read wide CSV": lambda folder: export(folder, "wide.csv"),
    "read long CSV": lambda folder: export(folder, "long.csv"),
    "read Parquet": lambda folder: export(folder, "wide.parquet"),
    "read Excel": lambda folder: export(folder, "sheet.xlsx"),
    "discover var": lambda _: call(cnb.discover, fan().data, model="var"),
    "discover direct": lambda _: call(cnb.discover, fan().data, model="direct"),
    "discover ica": lambda _: call(cnb.discover, fan().data, model="ica"),
    "discover resit": lambda _: call(cnb.discover, fan().data, model="resit", groups=2),
    "discover 100 tags var": lambda _: call(cnb.discover, chain(100, 200_000), groups=4),
    "discover 100 tags direct": lambda _: call(cnb.discover, chain(100, 200_000), model="direct", groups=4),
    "discover 100 tags ica": lambda _: call(cnb.discover, chain(100, 200_000), model="ica", groups=4),
    "discover 500 tags var": lambda _: call(cnb.discover, chain(500, 50_000), groups=2),
    "discover 500 tags direct": lambda _: call(cnb.discover, chain(500, 50_000), model="direct", groups=2),
    "discover 500 tags ica": lambda _: call(cnb.discover, chain(500, 50_000), model="ica", groups=2),
    "discover one whole group": lambda _: call(
        cnb.discover, chain(7, 3_000_000), model="direct", groups=1, group_size=3_000_000
    ),
    "compare_models": lambda _: call(cnb.compare_models, fan().data, EXPERT, ["var", "ica"], groups=20),
    "effect_timeline": lambda _: call(cnb.effect_timeline, fan().data, fan().graph),
    "effect changes": lambda _: call(lambda found: (found._changes.clear(), found.changes()), timeline()),
    "effect alarms": lambda _: timeline().alarms,
    "effect refute": lambda _: timeline().refute,
    "effect estimate_att": lambda _: call(
        cnb.estimate_att, fan().data.eval("high = current > 100"), "high", "vib_x", ["temp_rear", "vib_y"]
    ),
    "valve exact": lambda _: valve(),
    "valve network": lambda _: valve(solver="network", segments=6),
    "monitor fit": lambda _: call(cnb.FaultMonitor().fit, fan().data),
    "monitor score": lambda _: call(cnb.FaultMonitor().fit(fan().data[:100_000]).score, fan().data),
    "monitor fit 100 tags": lambda _: call(cnb.FaultMonitor().fit, chain(100, 200_000)),
    "monitor fit 1000 tags": lambda _: call(cnb.FaultMonitor().fit, chain(1000, 6000)),
    "networks sliding": lambda _: call(cnb.sliding_networks, fan().data, "8h"),
    "networks sliding 100 tags": lambda _: call(cnb.sliding_networks, chain(100, 200_000), "8h"),
    "networks compare": lambda _: call(cnb.compare_networks, chain(100, 200_000), chain(100, 200_000)),
    "save": lambda folder: call(timeline().save, folder / "timeline.cnb", overwrite=True),
    "report": lambda folder: call(cnb.report, timeline(), path=folder),
    "fleet": fleet,
}


class Silences:
    """Stands in for the current watcher, which every look for Stop asks for."""

    def __init__(self) -> None:
        self.real, self.last, self.longest = progress._watcher, threading.local(), (0.0, "")

    def look(self) -> None:
        now, place = time.thread_time(), traceback.extract_stack(limit=8)[::-1]
        here = next(f"{Path(f.filename).name}:{f.lineno}" for f in place if not f.filename.endswith(OWN))
        before, there = getattr(self.last, "look", (now, ""))
        self.longest = max(self.longest, (now - before, f"{there} to {here}"))
        self.last.look = time.thread_time(), here

    def get(self) -> Any:
        self.look()
        return self.real.get()

    def set(self, watcher: Any) -> Any:
        self.look()
        return self.real.set(watcher)

    def reset(self, token: Any) -> None:
        self.look()
        self.real.reset(token)


OWN = ("progress.py", "contextlib.py", "check_stops.py")


def worst_moments(work: Work) -> tuple[float, tuple[float, str], float, set[str]]:
    """The CPU time, the longest silence towards Stop and towards signals, and the labels of progress."""
    labels, ticks, started = set(), [time.thread_time()], time.process_time()
    silences = progress._watcher = Silences()  # type: ignore[assignment]
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with progress.watched_by(progress.Watcher(lambda label, *_: labels.add(label))):
            work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        progress._watcher = silences.real
    return (
        time.process_time() - started,
        silences.longest,
        np.diff([*ticks, time.thread_time()]).max(),
        labels,
    )


def seconds_to_end(work: Work, after: float, how: str) -> float:
    """The CPU time that all threads together use once asked to end."""
    watcher, asked = progress.Watcher(), []

    def ask(*_: Any) -> None:
        asked.append(time.process_time())
        watcher.stop.set() if how == "Stop" else os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGPROF, ask)
    with suppress(progress.Stopped, KeyboardInterrupt), progress.watched_by(watcher):
        signal.setitimer(signal.ITIMER_PROF, after)
        work()
    signal.setitimer(signal.ITIMER_PROF, 0)
    for thread in threading.enumerate():
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join()
    return time.process_time() - asked[0] if asked else 0.0


def main(words: list[str]) -> int:
    print("| Case | CPU s | Worst Stop | Worst interrupt | Stop, interrupt halfway | Progress | Where |")
    slow = 0
    for name, prepare in CASES.items():
        if words and not any(word in name for word in words):
            continue
        with tempfile.TemporaryDirectory() as folder:
            with progress.watched_by(progress.Watcher()):
                work = prepare(Path(folder))
                work()  # imports and compiles
            seconds, (stop, where), interrupt, labels = worst_moments(work)
            halfway = [seconds_to_end(work, seconds / 2, how) for how in ("Stop", "interrupt")]
        slow += max(stop, interrupt, *halfway) > SLOWEST_SECONDS or (seconds > SLOWEST_SECONDS and not labels)
        figures = f"{seconds:.1f} | {stop:.2f} | {interrupt:.2f} | {halfway[0]:.2f}, {halfway[1]:.2f}"
        print(f"| {name} | {figures} | {'yes' if labels else 'no'} | {where} |", flush=True)
    return slow


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
