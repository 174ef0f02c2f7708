"""What the benchmarks share. Each `bench_*.py` has a `measure(sizes)` that yields Measurements."""

import argparse
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import psutil

SIZES = ("small", "usual", "large")  # large is ten times the usual size


@dataclass
class Measurement:
    case: str
    seconds: float
    megabytes: float
    peer: str = ""
    peer_seconds: float | None = None
    remark: str = ""

    def __str__(self) -> str:
        ratio = f"{self.peer_seconds / self.seconds:.3g}x" if self.peer_seconds else ""
        peer = f"{self.peer} {self.peer_seconds:.3g} s" if self.peer_seconds else ""
        cells = [self.case, f"{self.seconds:.3g} s", f"{self.megabytes:.0f} MB", peer, ratio, self.remark]
        return f"| {' | '.join(cells)} |"


HEADER = "| Case | Time | Peak extra memory | Peer | Ratio | Remark |\n|---|---|---|---|---|---|"


def best_seconds(work: Callable[[], object], budget: float = 2.0) -> float:
    """The best of up to five calls, or of as many as fit the budget."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    """How far one call lifts this process's resident memory, sampled every 5 ms."""
    process, done = psutil.Process(), threading.Event()
    seen = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            seen.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return (max(seen) - seen[0]) / 1e6


def timed(
    case: str,
    ours: Callable[[], object],
    peer: str = "",
    theirs: Callable[[], object] | None = None,
    remark: str = "",
) -> Measurement:
    """Our call beside the peer's. The first call gives the memory and loads the kernels."""
    megabytes = peak_megabytes(ours)
    return Measurement(case, best_seconds(ours), megabytes, peer, theirs and best_seconds(theirs), remark)


def main(measure: Callable[[tuple[str, ...]], Iterable[Measurement]]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    print(HEADER)
    for measurement in measure(tuple(parser.parse_args().sizes)):
        print(measurement, flush=True)
