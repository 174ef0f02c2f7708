"""From a bare clone, with only Python installed:

python run.py lab      open JupyterLab on the tour
python run.py test     run the tests
python run.py check    run ruff, mypy and the import rules
python run.py bench    run the benchmarks beside their peers

Each installs what it needs into .venv first. Further arguments go to the tool that it starts.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")

EXTRAS = {"lab": "", "test": "[test]", "check": "[test,lint]", "bench": "[test,peers]"}


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in EXTRAS:
        print(__doc__)
        return 2
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        print(f"causalnb needs Python 3.11, 3.12 or 3.13; this is {sys.version.split()[0]}.")
        return 2
    command, arguments = sys.argv[1], sys.argv[2:]
    install(command)
    if command == "lab":
        return call(PYTHON, "-m", "causalnb", "lab", *arguments, folder=Path.cwd())
    if command == "test":
        return call(PYTHON, "-m", "pytest", *(arguments or ["--numprocesses", "auto", "--maxprocesses", "4"]))
    if command == "bench":
        return call(PYTHON, "-m", "benchmarks", *arguments)
    checks = [("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",)]
    return max(abs(call(SCRIPTS / tool, *options)) for tool, *options in checks)


def install(command: str) -> None:
    """Install once for each command, and again when the dependencies or the extension change."""
    inputs = [ROOT / "pyproject.toml", ROOT / "widgets/extension/built/package.json"]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    stamp = ENVIRONMENT / f"causalnb-{command}.stamp"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. The first time takes a few minutes.", flush=True)
    if not any(SCRIPTS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if call(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{EXTRAS[command]}"):
        sys.exit("The install failed; pip's message above says why.")
    stamp.write_text(wanted)


def call(*command: object, folder: Path = ROOT) -> int:
    path = f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"
    process = subprocess.Popen([str(part) for part in command], cwd=folder, env=os.environ | {"PATH": path})
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # the tool gets Ctrl+C too, and JupyterLab asks before it stops
            continue


if __name__ == "__main__":
    sys.exit(main())
