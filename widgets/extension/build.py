"""Rebuild the extension: `python widgets/extension/build.py`. Only this needs Node (20 or later).

The output in built/ is committed, with the hash of its source, which a test compares.
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

HERE = Path(__file__).parent
BUILT = HERE / "built"
HASH_FILE = BUILT / "source.sha256"


def source_hash() -> str:
    """Line endings do not count, since git changes them on Windows."""
    digest = hashlib.sha256()
    for path in [HERE / "package.json", *sorted((HERE / "src").glob("*.js"))]:
        digest.update(f"{path.name}\n{path.read_text(encoding='utf-8')}".encode())
    return digest.hexdigest()


def build() -> None:
    npm = shutil.which("npm") or sys.exit("Building the extension needs Node and npm.")
    with tempfile.TemporaryDirectory() as scratch:  # keeps node_modules and lock files out of the tree
        shutil.copy(HERE / "package.json", scratch)
        shutil.copytree(HERE / "src", Path(scratch, "src"))
        subprocess.run([npm, "install", "--no-audit", "--no-fund"], cwd=scratch, check=True)
        core = str(files("jupyterlab") / "staging" / "package.json")
        builder = [sys.executable, "-m", "jupyter_builder.main", "build"]
        subprocess.run([*builder, "--core-package-file", core, scratch], check=True)
        shutil.rmtree(BUILT, ignore_errors=True)
        shutil.copytree(Path(scratch, "built"), BUILT)
    HASH_FILE.write_text(source_hash() + "\n", encoding="utf-8")


if __name__ == "__main__":
    build()
