"""Browser tests share one JupyterLab. See lab.py and notebook.py for what a test can do with it."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.browser.lab import find_browser, open_lab


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="package")
def lab():
    """Its scope ends with this folder: while Playwright runs, no other test can start an event loop."""
    if find_browser() is None:
        refuse = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        refuse("No Chromium, Chrome or Edge is on PATH, and CAUSALNB_BROWSER names none")
    with open_lab(os.environ.get("CAUSALNB_TEST_APP", "lab")) as running:
        yield running


@pytest.fixture
def open_notebook(lab):
    """`notebook = open_notebook("import causalnb as cnb", "w = ...; w")` runs these cells in a new kernel."""
    with ExitStack() as opened:
        yield lambda *cells, **size: opened.enter_context(lab.notebook(*cells, **size))
