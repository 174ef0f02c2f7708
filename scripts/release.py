"""The checks before a release: `python scripts/release.py [STEP ...]`. See docs/install.md.

They install the last commit in new environments outside the checkout, so they need the package registries.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from environments import Environment, Failed, Workshop

TEST_TOOLS = ["hypothesis", "notebook>=7", "openpyxl", "papermill", "playwright", "pytest", "pytest-timeout"]
INSTALL_TESTS = ["tests/browser/test_product.py", "tests/product/test_extension.py"]
COMPILE_NOTICE = "is compiling its kernels"
BINDER_MEGABYTES = 2000
TUTORIAL_MEGABYTES = 1000
TUTORIAL_SECONDS = 60


def check_install(shop: Workshop, *, source: str, python: str, pandas: int) -> None:
    """Without Node or torch: a template runs with no extras; the extension and widgets work in Chromium."""
    if not shutil.which("chromium") or not Path(os.environ.get("CAUSALNB_TEST_DATA", "?")).is_dir():
        raise Failed("This step needs chromium on the PATH, and the public data in CAUSALNB_TEST_DATA.")
    place = shop.virtual_environment(f"{source}-{python}-pandas{pandas}", python)
    project = shop.wheel if source == "wheel" else f"git+{shop.clone.as_uri()}"
    place.install(project, f"pandas=={pandas}.*")
    versions = place.versions("pandas", "numpy", "jupyterlab", "torch")
    print(f"  {versions}")
    if "torch" in versions:
        raise Failed("The plain install brought torch.")

    export = Path(os.environ["CAUSALNB_TEST_DATA"], "exports", "compressor_1s.csv").resolve()
    place.run("causalnb", "new", "network", "--data", export, "--output", "mine.ipynb")
    place.run("jupyter", "execute", "mine.ipynb")

    place.install(*TEST_TOOLS)
    shutil.copytree(shop.clone, place.home / "checks", ignore=shutil.ignore_patterns("causalnb", ".git"))
    options = ["--quiet", "--tb=short", "--disable-warnings"]
    summary = place.run("pytest", *options, *INSTALL_TESTS, folder="checks").splitlines()[-1]
    print(f"  {summary}")
    if "skipped" in summary:
        raise Failed("A test was skipped.")


def check_read_only(shop: Workshop) -> None:
    """Kernels are then cached in the user's home, and compiled on each start if that is read-only too."""
    place = shop.virtual_environment("read-only", "3.11")
    place.install(shop.wheel)
    package = next(place.prefix.glob("lib/*/site-packages/causalnb"))
    for source in package.rglob("__init__.py"):
        # Permissions do not bind root, but nobody can make a folder where a file stands.
        shutil.rmtree(source.with_name("__pycache__"), ignore_errors=True)
        source.with_name("__pycache__").touch()
    place.run("chmod", "-R", "a-w", package)
    analysis = "import causalnb as cnb; cnb.report(cnb.discover(cnb.datasets.fan(9).history), path='.')"
    try:
        place.variables["XDG_CACHE_HOME"] = str(place.home / "cache")
        noticed = [COMPILE_NOTICE in place.run("python", "-c", analysis) for _ in range(2)]
        if noticed != [True, False]:
            raise Failed(f"Only the first of two runs should compile, but the notices were {noticed}.")
        place.variables["XDG_CACHE_HOME"] = str(package / "__init__.py" / "cache")
        place.run("python", "-c", analysis)
        place.run("causalnb", "new", "valve")
    finally:
        place.run("chmod", "-R", "u+w", package)


def check_binder(shop: Workshop) -> None:
    """Build binder/ with micromamba, run postBuild, and run each tutorial under Binder's memory cap."""
    place = shop.conda_environment("binder", shop.clone / "binder" / "environment.yml")
    shutil.copytree(shop.clone, place.home, dirs_exist_ok=True)
    place.run("binder/postBuild")
    print(f"  {place.versions('pandas', 'numpy', 'jupyterlab', 'torch')}")
    place.run("python", "-c", "import torch; assert torch.version.cuda is None")
    if "01-tour.ipynb" not in place.run("jupyter", "lab", "workspaces", "export"):
        raise Failed("The tour is not the landing page.")
    tutorials = sorted((place.home / "notebooks").glob("*.ipynb"))
    if faults := [fault for tutorial in tutorials for fault in _tutorial_faults(place, tutorial)]:
        raise Failed(" ".join(faults))


def _tutorial_faults(place: Environment, tutorial: Path) -> list[str]:
    command = ["binder/start", "jupyter", "execute", "--inplace", tutorial]
    seconds, megabytes = place.run_capped(*command, megabytes=BINDER_MEGABYTES)
    print(f"  {tutorial.name}: {seconds:.0f} s, {megabytes:.0f} MB")
    faults = {
        "took too long": seconds > TUTORIAL_SECONDS,
        "took too much memory": megabytes > TUTORIAL_MEGABYTES,
        "compiled a kernel that `causalnb warm` missed": COMPILE_NOTICE in tutorial.read_text("utf-8"),
    }
    return [f"{tutorial.name} {fault}." for fault, happened in faults.items() if happened]


# Every pair of source, Python and pandas occurs once.
MATRIX = [("wheel", "3.11", 2), ("wheel", "3.13", 3), ("git", "3.11", 3), ("git", "3.13", 2)]
STEPS: dict[str, Callable[[Workshop], None]] = {
    **{
        f"{source}-{python}-pandas{pandas}": partial(
            check_install, source=source, python=python, pandas=pandas
        )
        for source, python, pandas in MATRIX
    },
    "read-only": check_read_only,
    "binder": check_binder,
}


def run_step(name: str, shop: Workshop) -> bool:
    print(name)
    started = time.monotonic()
    try:
        STEPS[name](shop)
    except (Failed, OSError, subprocess.SubprocessError) as failure:
        print(f"  FAILED: {failure}")
        return False
    print(f"  passed in {time.monotonic() - started:.0f} s")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"a part of a name: {', '.join(STEPS)}")
    parser.add_argument("--python", action="append", default=[], metavar="PATH", help="a Python to consider")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder, and keep it")
    chosen = parser.parse_args()
    if unknown := [part for part in chosen.steps if not any(part in name for name in STEPS)]:
        parser.error(f"no step is named like {', '.join(unknown)}")
    if chosen.keep and chosen.keep.exists():
        parser.error(f"{chosen.keep} already exists")
    names = [name for name in STEPS if any(part in name for part in chosen.steps or [""])]
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop((chosen.keep or Path(scratch)).resolve(), chosen.python)
        failed = [name for name in names if not run_step(name, shop)]
    print(f"Failed: {', '.join(failed)}" if failed else "Every step passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
