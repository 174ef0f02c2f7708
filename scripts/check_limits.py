"""Try each stated limit just within and just past it, under a cap on memory and time (Unix; slow).

    python -m scripts.check_limits [words of a limit's name]

Within a limit the answer must be right. Past it there must be a quick DataError that names the limit.
Each try has a process of its own, and times are CPU seconds, so other work on the machine matters little.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any

import psutil

from causalnb import DataError
from causalnb.core.progress import Watcher, watched_by
from scripts.limit_cases import LIMITS

MOST_GIGABYTES = 10
MOST_SECONDS = 600
QUICK_SECONDS = 5
SLOW_REFUSALS = {"OPC UA nodes"}
"""A server does not state its size, so it must be browsed up to the limit."""


def attempt(name: str, size: int, folder: str, pipe: Any) -> None:
    os.chdir(folder)
    work = LIMITS[name].prepare(size)
    started = time.process_time()
    try:
        with watched_by(Watcher()):
            outcome = "right" if work() else "WRONG"
    except DataError as error:
        outcome = "refused" if LIMITS[name].refusal in str(error) else f"REFUSED: {error}"
    pipe.send((outcome, time.process_time() - started))


def capped(name: str, size: int) -> tuple[str, float, float]:
    """The outcome, the work's CPU seconds, and the whole process's peak memory in GB."""
    context, peak = multiprocessing.get_context("spawn"), 0.0
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        child = context.Process(target=attempt, args=(name, size, folder, theirs))
        child.start()
        process, seconds = psutil.Process(child.pid), 0.0
        try:
            while not ours.poll(0.05) and child.is_alive():
                with suppress(psutil.NoSuchProcess):
                    peak, seconds = max(peak, process.memory_info().rss / 1e9), sum(process.cpu_times()[:2])
                if peak > MOST_GIGABYTES or seconds > MOST_SECONDS:
                    return "OVER THE CAP", seconds, peak
            return (*(ours.recv() if ours.poll() else ("CRASHED", seconds)), peak)
        finally:
            child.kill()
            child.join()


def main(words: list[str]) -> int:
    print("| Limit | Within | Past |\n|---|---|---|")
    broken = 0
    for name, limit in LIMITS.items():
        if words and not any(word in name for word in words):
            continue
        within, past = capped(name, limit.within), capped(name, limit.past)
        is_quick = past[1] < QUICK_SECONDS or name in SLOW_REFUSALS
        broken += (within[0], past[0]) != ("right", "refused") or not is_quick
        cells = [
            f"{size:,}: {outcome}, {seconds:.1f} s, {gigabytes:.1f} GB"
            for size, (outcome, seconds, gigabytes) in [(limit.within, within), (limit.past, past)]
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    return broken


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
