"""The import, the commands, the report, the templates, and the first call in a new process."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from IPython.core.interactiveshell import InteractiveShell

import causalnb as cnb
from benchmarks.timing import Measurement, best_seconds, main, timed

DAYS = {"small": 3, "usual": 36, "large": 365}
FIRST_CALLS = {
    "discover": "cnb.discover(cnb.datasets.fan(3).history)",
    "effect_timeline": "fan = cnb.datasets.fan(3); cnb.effect_timeline(fan.history, fan.graph)",
    "fit_valve_curve": "cnb.fit_valve_curve(cnb.datasets.fan(3).history, 'damper', 'current', steady=False)",
    "FaultMonitor": "data = cnb.datasets.tennessee_eastman().data; cnb.FaultMonitor().fit(data).score(data)",
}


def python(*arguments, until=lambda: False, **options):
    """Seconds and peak megabytes of a new Python with its children, up to its end or to `until()`."""
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, *map(str, arguments)], **quiet, **options)
    while process.poll() is None and not until():
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
            process.wait(0.02)
    seconds = time.perf_counter() - started
    if process.poll() is None:
        process.terminate()
        process.wait()
    elif process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return seconds, peak / 1e6


def command(case, *arguments, peer=None, **options):
    def seconds(*words):
        return best_seconds(lambda: subprocess.run([sys.executable, *words], capture_output=True, **options))

    megabytes = python(*arguments, **options)[1]
    return Measurement(case, seconds(*arguments), megabytes, peer or "", peer and seconds("-c", peer))


def starting(folder):
    yield command("import causalnb", "-c", "import causalnb", peer="import pandas")
    yield command(
        "import, up to read_historian", "-c", "from causalnb import read_historian", peer="import pandas"
    )
    yield command("import, up to discover", "-c", "from causalnb import discover", peer="import lingam")
    yield command("causalnb --version", "-m", "causalnb", "--version")
    yield command("causalnb new", "-m", "causalnb", "new", "network", "--data", ".", cwd=folder)

    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "causalnb")
    yield timed("%causalnb_new", lambda: shell.run_line_magic("causalnb_new", f'valve --output "{folder}"'))

    runtime = folder / "runtime"
    options = {"cwd": folder, "env": os.environ | {"JUPYTER_RUNTIME_DIR": str(runtime)}}
    serving = python(
        "-m", "causalnb", "lab", "--no-browser", until=lambda: any(runtime.glob("jp*.json")), **options
    )
    yield Measurement("causalnb lab, until it serves", *serving)


def first_calls(folder):
    """With an empty cache of kernels, and then with the one that this left."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    for name, code in FIRST_CALLS.items():
        for state in ("after an install", "with compiled kernels"):
            cost = python("-c", f"import causalnb as cnb; {code}", env=environment)
            yield Measurement(f"first {name}, {state}", *cost, remark="the whole process")


def reporting(folder, days):
    history = cnb.datasets.fan(days).history
    found = cnb.discover(history)
    results = found, cnb.effect_timeline(history, found), history
    path, size = folder / "report.html", f"{len(history.data):,} rows"
    measured = timed(
        f"report of three results, {size}", lambda: cnb.report(*results, path=path, overwrite=True)
    )
    measured.remark = f"{path.stat().st_size / 1e6:.1f} MB file"
    yield measured

    history.data.to_parquet(export := folder / "fan.parquet")
    run = python("-m", "papermill", cnb.new_notebook("network", export, folder), "run.ipynb", cwd=folder)
    yield Measurement(f"causal-network template under papermill, {size}", *run, remark="the whole process")


def measure(sizes):
    with tempfile.TemporaryDirectory() as scratch:
        if "small" in sizes:
            yield from starting(Path(scratch))
        for size in sizes:
            yield from reporting(Path(scratch), DAYS[size])
        if "usual" in sizes:
            yield from first_calls(Path(scratch))


if __name__ == "__main__":
    main(measure)
