"""One browser tab on a notebook: run it, ask its kernel, and use its widgets as a person would."""

import ast
import json
import re
import time
from itertools import filterfalse
from urllib.parse import urlsplit

from playwright.sync_api import expect

PATIENCE = 60  # seconds: generous, because the machine may be busy

# Notebook 7.7's keyboard shortcuts throw this on every page load, also with our extension disabled.
NOTEBOOKS_OWN_ERROR = re.compile(r"\(reading 'schema'\)\s+at \S+/notebook_core")

RELOADS = 3
GAVE_UP_POLLING = re.compile(r"widget model not found\s+at .*get_model.*\s+at .*renderModel")

CURRENT = "window.jupyterapp.shell.currentWidget"

EVALUATE = f"""async ([code, expression]) => {{
  const kernel = {CURRENT}.sessionContext.session.kernel;
  const request = {{ code, silent: true, user_expressions: {{ value: expression }} }};
  return (await kernel.requestExecute(request).done).content;
}}"""

CELL_ERRORS = f"""() => {CURRENT}.model.toJSON().cells
  .flatMap((cell) => cell.outputs ?? [])
  .filter((output) => output.output_type === "error")
  .map((output) => output.traceback.join("\\n"))"""

# From the user's last input to the frame after the last change that it caused.
WATCH_REDRAW = """(element) => {
  const seen = (window.redraw = { input: performance.now(), drawn: null });
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  for (const type of ["pointerup", "keydown"]) {
    addEventListener(type, (event) => (seen.input = event.timeStamp), options);
  }
  const observer = new MutationObserver(() =>
    requestAnimationFrame(() => setTimeout(() => (seen.drawn = performance.now()))));
  observer.observe(element, { subtree: true, childList: true, attributes: true, characterData: true });
  seen.end = () => (observer.disconnect(), listening.abort(), (seen.drawn - seen.input) / 1000);
}"""


class Notebook:
    """`page` is Playwright's. `problems` gathers what fails the test at its end."""

    def __init__(self, page):
        self.page, self.problems = page, []
        page.on("console", self._on_console)
        page.on("pageerror", self._on_uncaught)
        page.on("dialog", self._on_dialog)
        page.on("request", self._on_request)
        page.on("websocket", self._on_request)

    def wait_until_started(self):
        self.page.wait_for_function("window.jupyterapp !== undefined")
        self.page.evaluate("window.jupyterapp.restored.then(() => null)")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def wait_for_kernel(self):
        kernel = f"{CURRENT}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus === 'connected'")
        self.page.evaluate(f"Promise.all([{CURRENT}.context.ready, {kernel}.info]).then(() => null)")

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands, and wait for it."""
        run = "([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(run, [name, arguments])

    def run_all(self):
        """Run every cell, with the side bar shut, and fail on a cell's error."""
        self.wait_for_kernel()
        self.page.evaluate("window.jupyterapp.shell.collapseLeft()")
        self.command("notebook:run-all-cells")
        errors = self.page.evaluate(CELL_ERRORS)
        assert not errors, errors[0]

    def run(self, code):
        """Run statements in the notebook's kernel."""
        self._ask(code, "None")

    def value(self, expression):
        """The value of a Python expression in the kernel, through JSON: tuples come back as lists."""
        plain = "lambda value: value.tolist() if hasattr(value, 'tolist') else str(value)"
        text = self._ask("", f"__import__('json').dumps(({expression}), default={plain})")
        return json.loads(ast.literal_eval(text))

    def wait_for(self, condition, timeout=PATIENCE):
        """Wait until a Python expression is true. A click reaches the kernel a moment after it is made."""
        deadline = time.monotonic() + timeout
        while not self.value(f"bool({condition})"):
            assert time.monotonic() < deadline, f"Still false after {timeout} s: {condition}"
            self.page.wait_for_timeout(100)

    def set_theme(self, theme):
        """Switch to "dark" or "light"."""
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", theme=name)
        self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def reload(self):
        """Save, load the page again, and wait for its widgets. The kernel lives on.

        JupyterLab polls two seconds for an output's model, and takes no last look. If the tab stalls that
        long while the models arrive, it says "model not found". A model that is truly lost fails every time.
        """
        self.command("docmanager:save")
        lost = self.page.get_by_text("Error displaying widget: model not found")
        known = len(self.problems)
        for _ in range(RELOADS):
            self.problems[known:] = filterfalse(GAVE_UP_POLLING.search, self.problems[known:])
            self.page.reload()
            self.wait_until_started()
            self.wait_for_kernel()
            self.page.locator(".cnb-panel").or_(lost).first.wait_for(state="attached")
            expect(self.page.get_by_text("Loading widget...")).to_have_count(0)
            if not lost.count():
                return
        raise AssertionError(f"A widget's model was not found after each of {RELOADS} reloads")

    def screenshot(self, path, selector=".cnb-panel"):
        """A picture of the last match (or of a locator), whole even if it is taller than the window."""
        target = self.page.locator(selector).last if isinstance(selector, str) else selector
        target.wait_for()
        size = self.page.viewport_size
        tall = max(size["height"], int(target.bounding_box()["height"]) + 250)
        self.page.set_viewport_size({**size, "height": tall})
        target.evaluate("(element) => element.scrollIntoView({ block: 'center' })")
        self.page.wait_for_timeout(600)  # bqplot redraws a moment after a resize
        target.screenshot(path=path)
        self.page.set_viewport_size(size)

    def drag(self, locator, start, end, steps=5):
        """Drag within an element, between two (x, y) shares of its size."""
        locator.scroll_into_view_if_needed()
        box = locator.bounding_box()
        first, last = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=steps)
        self.page.mouse.up()

    def slider(self, label):
        """The handle of the slider with this label. Its `press("ArrowRight")` moves it one step."""
        return self.page.locator(".widget-slider", has=self.page.get_by_text(label, exact=True)).locator(
            ".noUi-handle"
        )

    def drag_slider(self, label, share):
        """Drag a slider's handle to a share of its track, give or take a step; past 1 for the very end."""
        handle = self.slider(label)
        handle.hover()
        track = handle.locator("xpath=ancestor::*[contains(@class, 'noUi-base')]").bounding_box()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + share * track["width"], track["y"] + track["height"] / 2, steps=5)
        self.page.mouse.up()

    def click_edge(self, edge):
        """Click the middle of a graph view's edge; the middle of its bounding box may be off the curve."""
        edge.locator(".cnb-end").evaluate("(element) => element.scrollIntoView({ block: 'center' })")
        middle = """(line) => {
          const point = line.getPointAtLength(line.getTotalLength() / 2);
          const { x, y } = point.matrixTransform(line.getScreenCTM());
          return [x, y];
        }"""
        self.page.mouse.click(*edge.locator(".cnb-line").evaluate(middle))

    def click_cell(self, panel, row, column):
        """Click a cell of a panel's matrix view, by the numbers of its cause and effect."""
        rows = panel.locator(".cnb-cells > div")
        box = rows.nth(row).bounding_box()
        rows.nth(row).click(
            position={"x": box["width"] * (column + 0.5) / rows.count(), "y": box["height"] / 2}
        )

    def redraw_seconds(self, act, selector=".cnb-panel", settle=0.5):
        """Seconds from the last key or mouse release of `act()` until `selector` has been drawn.

        The browser times it, kernel included, up to the last change before `settle` quiet seconds.
        """
        self.page.locator(selector).last.evaluate(WATCH_REDRAW)
        act()
        settled = f"redraw.drawn > redraw.input && performance.now() - redraw.drawn > {1000 * settle}"
        self.page.wait_for_function(settled, polling=100)
        return self.page.evaluate("redraw.end()")

    def _ask(self, code, expression):
        reply = self.page.evaluate(EVALUATE, [code, expression])
        answer = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        assert answer["status"] == "ok", "\n".join(answer.get("traceback", [answer["status"]]))
        return answer["data"]["text/plain"]

    def _on_console(self, message):
        if message.type == "error":
            self.problems.append(f"Console: {message.text} ({message.location.get('url')})")

    def _on_uncaught(self, error):
        if not NOTEBOOKS_OWN_ERROR.search(error.stack or ""):
            self.problems.append(f"Uncaught: {error.stack or error}")

    def _on_dialog(self, dialog):
        if dialog.type != "beforeunload":
            self.problems.append(f"A script opened a dialog: {dialog.message}")
        dialog.accept()

    def _on_request(self, request):
        address = urlsplit(request.url)
        if address.scheme not in ("blob", "data", "file") and address.hostname != "127.0.0.1":
            self.problems.append(f"A request for outside loopback: {request.url}")
