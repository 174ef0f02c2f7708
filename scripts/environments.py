"""New Python environments outside the checkout, for the release checks. Linux and macOS."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).resolve().parent.parent
NODE_PROGRAMS = {"node", "nodejs", "npm", "npx", "yarn", "corepack"}
LONGEST_COMMAND_SECONDS = 1800


class Failed(Exception):
    """A check did not hold."""


class Environment:
    """An install prefix with a working folder of its own, from which the checkout cannot be seen."""

    def __init__(self, folder: Path, system_programs: Path) -> None:
        self.prefix, self.home = folder / "env", folder / "home"
        self.home.mkdir(parents=True)
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")
        }
        self.variables = inherited | {
            "PATH": os.pathsep.join([str(self.prefix / "bin"), str(system_programs)]),
            "JUPYTER_CONFIG_DIR": str(folder / "jupyter-config"),
            "JUPYTER_DATA_DIR": str(folder / "jupyter-data"),
        }

    def run(self, *command: object, folder: str = ".") -> str:
        """Everything that the command printed."""
        words = [str(word) for word in command]
        done = subprocess.run(
            words,
            cwd=self.home / folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=LONGEST_COMMAND_SECONDS,
        )
        if done.returncode:
            raise Failed(f"{' '.join(words)}\n{done.stdout[-6000:]}")
        return done.stdout

    def run_capped(self, *command: object, megabytes: float) -> tuple[float, float]:
        """Seconds and peak resident megabytes of the command with its children, which end at the cap."""
        words, started, peak = [str(word) for word in command], time.monotonic(), 0.0
        with tempfile.TemporaryFile("w+") as log:
            process = psutil.Popen(words, cwd=self.home, env=self.variables, stdout=log, stderr=log)
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family) / 1e6)
                    if peak > megabytes or time.monotonic() - started > LONGEST_COMMAND_SECONDS:
                        for member in family:
                            member.kill()
                time.sleep(0.05)
            log.seek(0)
            if process.returncode:
                raise Failed(f"{' '.join(words)} ended at a peak of {peak:.0f} MB\n{log.read()[-6000:]}")
        return time.monotonic() - started, peak

    def install(self, *requirements: object) -> None:
        self.run("python", "-m", "pip", "install", "--no-compile", *requirements)

    def versions(self, *packages: str) -> str:
        """Of Python, and of those packages that are installed."""
        listing = self.run("python", "-m", "pip", "list", "--format=json").splitlines()
        installed = json.loads(next(line for line in listing if line.startswith("[")))
        found = [f"{each['name']} {each['version']}" for each in installed if each["name"] in packages]
        return ", ".join([self.run("python", "--version").strip(), *found])


class Workshop:
    """A scratch folder with a clone of the last commit, its wheel, and the environments."""

    def __init__(self, folder: Path, pythons: list[str]) -> None:
        self.folder, self.pythons, self.clone = folder, pythons, folder / "clone"
        subprocess.run(["git", "clone", "--quiet", CHECKOUT, self.clone], check=True)

    @cached_property
    def wheel(self) -> Path:
        """Built from the source distribution, which checks that too."""
        place = Environment(self.folder / "build", self.system_programs)
        place.run(sys.executable, "-m", "venv", place.prefix)
        place.install("build")
        place.run("python", "-m", "build", "--outdir", self.folder / "dist", self.clone)
        return next((self.folder / "dist").glob("*.whl"))

    @cached_property
    def system_programs(self) -> Path:
        """Links to the system's programs, all but Node's."""
        links = self.folder / "bin"
        links.mkdir()
        browser = shutil.which("chromium")
        programs = [file for folder in os.defpath.split(os.pathsep) for file in Path(folder).glob("*")]
        for name, file in {
            file.name: file for file in [*programs, *([Path(browser)] if browser else [])]
        }.items():
            if name not in NODE_PROGRAMS:
                (links / name).symlink_to(file)
        return links

    def virtual_environment(self, name: str, version: str) -> Environment:
        place = Environment(self.folder / name, self.system_programs)
        place.run(self._python(version), "-m", "venv", place.prefix)
        return place

    def conda_environment(self, name: str, specification: Path) -> Environment:
        if not (micromamba := shutil.which("micromamba")):
            raise Failed("This step needs micromamba on the PATH.")
        place = Environment(self.folder / name, self.system_programs)
        place.run(micromamba, "create", "--yes", "--prefix", place.prefix, "--file", specification)
        place.variables["CONDA_PREFIX"] = str(place.prefix)
        return place

    def _python(self, version: str) -> str:
        """The first Python of this version among those given, those on the PATH, and pyenv's."""
        pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
        of_pyenv = sorted(pyenv.glob(f"versions/{version}.*/bin/python"), reverse=True)
        question = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
        for candidate in filter(None, [*self.pythons, shutil.which(f"python{version}"), *of_pyenv]):
            answer = subprocess.run([candidate, "-c", question], capture_output=True, text=True).stdout
            if answer.startswith(f"{version} "):
                return answer.split(maxsplit=1)[1].strip()
        raise Failed(f"Found no Python {version} on the PATH or in pyenv. Name one with --python.")
