"""A real JupyterLab and Chromium, for the browser tests, the benchmarks and scratch scripts.

    from tests.browser.lab import open_lab          # run from the repository's root

    with open_lab() as lab, lab.notebook("import causalnb as cnb", "w = ...; w") as notebook:
        notebook.page.get_by_role("button", name="Run").click()      # a Playwright page
        notebook.wait_for("w.result is not None")
        print(notebook.value("w.code"))
        notebook.set_theme("dark")
        notebook.screenshot("dark.png")

CAUSALNB_BROWSER names the browser, and CAUSALNB_TEST_PYTHON the Python that runs the server and kernels.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import psutil
from playwright.sync_api import expect, sync_playwright

from tests.browser.notebook import PATIENCE, Notebook

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge", "msedge"]
QUIET_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


def find_browser():
    named = os.environ.get("CAUSALNB_BROWSER")
    return next(filter(None, map(shutil.which, [named] if named else BROWSERS)), None)


class Lab:
    """`folder` is the server's root, and every kernel's working folder."""

    def __init__(self, browser, url, token, folder, app):
        self.browser, self.url, self.token, self.folder, self.app = browser, url, token, folder, app

    @contextmanager
    def serving(self, app):
        """This server if it runs that app, or else a new one that does, in the same browser."""
        if app == self.app:
            yield self
            return
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
            _server(os.environ.get("CAUSALNB_TEST_PYTHON", sys.executable), app, Path(home)) as served,
        ):
            yield Lab(self.browser, *served, app)

    @contextmanager
    def tab(self, path="", width=1366, height=900):
        """A tab on JupyterLab's launcher, or on a file. Leaving it shuts down the kernels.

        It fails on a console error, a dialog, or a request that would leave loopback.
        """
        context = self.browser.new_context(
            viewport={"width": width, "height": height}, timezone_id="America/Los_Angeles", locale="en-US"
        )
        context.set_default_timeout(1000 * PATIENCE)
        notebook = Notebook(context.new_page())
        place = f"lab/workspaces/{secrets.token_hex(4)}" + (path and f"/tree/{path}")
        try:
            notebook.page.goto(
                f"{self.url}{place if self.app == 'lab' else f'tree/{path}'}?token={self.token}"
            )
            notebook.wait_until_started()
            yield notebook
            problems = list(notebook.problems)
        finally:
            notebook.page.close()
            headers = {"Authorization": f"token {self.token}"}
            for session in context.request.get(f"{self.url}api/sessions", headers=headers).json():
                context.request.delete(f"{self.url}api/sessions/{session['id']}", headers=headers)
            context.close()
        assert not problems, "\n".join(problems)

    @contextmanager
    def notebook(self, *cells, **size):
        """A new notebook of these code cells, run from top to bottom."""
        name = f"test-{secrets.token_hex(4)}.ipynb"
        document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        document.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(document, self.folder / name)
        with self.tab(name, **size) as notebook:
            notebook.run_all()
            yield notebook


@contextmanager
def open_lab(app="lab", python=None):
    """A server with its own settings and token, and a browser. `app="notebook"` is Notebook 7."""
    python = python or os.environ.get("CAUSALNB_TEST_PYTHON", sys.executable)
    expect.set_options(timeout=1000 * PATIENCE)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        _server(python, app, Path(home)) as (url, token, folder),
        sync_playwright() as playwright,
    ):
        # No name but loopback resolves, so a stray request is recorded and goes nowhere.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=find_browser(), args=arguments)
        try:
            yield Lab(browser, url, token, folder, app)
        finally:
            browser.close()


@contextmanager
def _server(python, app, home):
    folder, token = home / "work", secrets.token_hex(16)
    folder.mkdir()
    for plugin, settings in QUIET_SETTINGS.items():
        file = home / "settings" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings))
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([str(Path(python).parent), os.environ["PATH"]]),
        "JUPYTER_TOKEN": token,
        "IPYTHONDIR": str(home / "ipython"),
        **{f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")},
        **{f"JUPYTERLAB_{name.upper()}_DIR": str(home / name) for name in ("settings", "workspaces")},
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
    options += ["--LabApp.extension_manager=readonly"]
    command = [python, "-m", "jupyterlab" if app == "lab" else "notebook", *options]
    log = home / "server.log"
    with log.open("w") as output:
        server = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield _address(server, home / "runtime", log), token, folder
    finally:
        for process in [*server.children(recursive=True), server] if server.poll() is None else []:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def _address(server, runtime, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        if "is running at" in log.read_text(errors="replace"):
            with suppress(StopIteration, ValueError):  # the file is written a moment after that line
                return json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"Jupyter did not start:\n{log.read_text(errors='replace')}")
