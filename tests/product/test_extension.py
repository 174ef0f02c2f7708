"""The committed build is current, and `causalnb lab` serves it with a server half that keeps users' files."""

import json
import os
import runpy
import subprocess
import sys
import time
import tomllib
import urllib.error
import urllib.request
from pathlib import Path

import nbformat
import pytest

import causalnb as cnb
from causalnb.lab.notebooks import templates, tutorials

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "widgets" / "extension"


def test_the_committed_build_is_that_of_the_source():
    build = runpy.run_path(str(EXTENSION / "build.py"))
    assert build["HASH_FILE"].read_text().strip() == build["source_hash"](), "Run widgets/extension/build.py"
    built = json.loads((EXTENSION / "built" / "package.json").read_text())
    assert (EXTENSION / "built" / built["jupyterlab"]["_build"]["load"]).is_file()


def test_the_installed_extension_is_the_committed_one():
    installed = Path(sys.prefix, "share/jupyter/labextensions/jupyterlab-causalnb/source.sha256")
    assert installed.read_text() == (EXTENSION / "built/source.sha256").read_text(), "Install causalnb again"


def test_one_version_everywhere():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extension = json.loads((EXTENSION / "package.json").read_text())
    assert project["version"] == extension["version"] == cnb.__version__


class Server:
    def __init__(self, folder, url, token):
        self.folder, self.url, self.token = folder, url, token

    def ask(self, path, body=None, *, token=True):
        headers = {"Authorization": f"token {self.token}"} if token else {}
        request = urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, ""

    def make(self, name, folder="", files=(), **options):
        body = {"name": name, "folder": folder, "files": files}
        status, text = self.ask("causalnb/notebooks", body, **options)
        return json.loads(text)["path"] if status == 200 else status


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """`causalnb lab` as a user starts it, in an environment that is not activated."""
    here = tmp_path_factory.mktemp("user's folder")
    folder, runtime = here / "causalnb-notebooks", here / "runtime"
    folder.mkdir()
    (folder / "01-tour.ipynb").write_text("my own work")
    settings = {"PATH": os.defpath, "JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_CONFIG_DIR": str(here)}
    command = [sys.executable, "-m", "causalnb", "lab", "--no-browser", "--port", "18790"]
    process = subprocess.Popen(command, cwd=here, env=os.environ | settings)
    try:
        while not (found := [file for file in runtime.glob("jpserver-*.json") if file.stat().st_size]):
            assert process.poll() is None, "causalnb lab stopped"
            time.sleep(0.1)
        details = json.loads(found[0].read_text())
        yield Server(folder, details["url"], details["token"])
    finally:
        process.terminate()
        process.wait()


def test_lab_opens_the_tour_on_loopback_with_the_extension(server):
    assert server.url.startswith("http://127.0.0.1:18")
    status, page = server.ask("")
    assert status == 200
    assert '"treePath": "01-tour.ipynb"' in page
    assert '"name": "jupyterlab-causalnb"' in page


def test_lab_copies_the_tutorials_and_keeps_the_users_work(server):
    assert {path.stem for path in server.folder.glob("0*.ipynb")} == set(tutorials())
    assert server.make("01-tour") == "01-tour.ipynb"
    assert (server.folder / "01-tour.ipynb").read_text() == "my own work"


def test_elsewhere_the_tutorials_get_a_folder_of_their_own(server):
    (server.folder / "data").mkdir()
    assert server.make("01-tour", "data") == "data/causalnb-notebooks/01-tour.ipynb"
    copies = sorted((server.folder / "data" / "causalnb-notebooks").glob("*.ipynb"))
    assert [path.stem for path in copies] == list(tutorials())
    copies[0].write_text("my own work")
    assert server.make("01-tour", "data") == "data/causalnb-notebooks/01-tour.ipynb"
    assert copies[0].read_text() == "my own work"


def test_the_token_is_needed(server):
    assert len(server.token) >= 32
    assert server.ask("causalnb/notebooks", token=False)[0] == 403
    assert server.make("valve-curve", token=False) == 403


def test_the_launcher_is_told_of_every_notebook(server):
    listed = json.loads(server.ask("causalnb/notebooks")[1])
    assert [each["name"] for each in listed["templates"]] == list(templates())
    assert [each["name"] for each in listed["tutorials"]] == list(tutorials())
    assert listed["tutorials"][0]["label"] == "Tutorial 1: tour"


def test_a_template_is_made_beside_its_data_under_a_new_name_each_time(server):
    (server.folder / "1号机").mkdir()
    made = [server.make("valve-curve", "1号机", ["it's.csv"]) for _ in range(2)]
    assert made == ["1号机/valve-curve-it-s.ipynb", "1号机/valve-curve-it-s-1.ipynb"]
    cells = nbformat.read(server.folder / made[1], 4).cells
    assert any('data_file = "it\'s.csv"' in cell.source for cell in cells)


def test_bad_requests_make_nothing(server):
    before = set(server.folder.parent.rglob("*.ipynb"))
    assert server.make("valve-curve", "..") == 404
    assert server.make("valve-curve", "no such folder") == 404
    assert server.make("no such template") == 404
    assert server.make("valve-curve", files=[1]) == 400
    assert set(server.folder.parent.rglob("*.ipynb")) == before
