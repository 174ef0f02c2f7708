"""Every benchmark, each part in a process of its own so that none inherits another's memory."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import SIZES

PARTS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

parser = argparse.ArgumentParser(prog="python run.py bench")
parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
chosen = parser.parse_args()
failed = []
for part in chosen.parts:
    print(f"\n## {part}\n", flush=True)
    if subprocess.call([sys.executable, "-m", f"benchmarks.bench_{part}", "--sizes", *chosen.sizes]):
        failed.append(part)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
