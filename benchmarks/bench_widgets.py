"""ExpertEditor and ThresholdExplorer in a real JupyterLab: from a key or a click to the finished drawing.

Times are the browser's own and include the kernel. Each is the median of several.
"""

import time
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.timing import Measurement, main
from tests.browser.lab import open_lab

TAGS = {"small": 3, "usual": 10, "large": 100}
REPEATS = 7
DRAG_SECONDS = 5
SLIDER_TARGET = 0.1

# Short groups and no floor on strength leave many doubtful edges, so that each step of a slider changes some.
SETUP = """
import numpy as np, pandas as pd, causalnb as cnb
random, tags = np.random.default_rng(7), {tags}
rows = random.uniform(-1, 1, (20_000, tags))
for effect in range(1, tags):
    for cause in random.choice(effect, min(effect, 2), replace=False):
        rows[:, effect] += random.uniform(0.05, 0.6) * rows[:, cause]
data = pd.DataFrame(rows, columns=[f"tag{{number}}" for number in range(tags)])
found = cnb.discover(data, model="direct", groups=50, group_size=300, min_effect=0)
editor = cnb.widgets.ExpertEditor(found)
editor.view.value = "matrix"
explorer = cnb.widgets.ThresholdExplorer(found, editor)
"""


def measure(sizes: tuple[str, ...]) -> Iterator[Measurement]:
    with open_lab() as lab:
        for size in sizes:
            with lab.notebook(SETUP.format(tags=TAGS[size]), "editor", "explorer", height=2000) as notebook:
                yield from _redraws(notebook, TAGS[size])


def _redraws(notebook, tags: int) -> Iterator[Measurement]:
    editor, explorer = (notebook.page.locator(".cnb-panel").nth(place) for place in (0, 1))
    explorer.locator(".cnb-edge").first.wait_for(state="attached")
    notebook.page.wait_for_timeout(1500)
    edges = notebook.value("explorer.graph.number_of_edges()")

    def timed(case: str, act: Callable[[int], object], target: float | None = None) -> Measurement:
        times = [notebook.redraw_seconds(lambda n=n: act(n), settle=0.4) for n in range(REPEATS)]
        remark = f"slowest {max(times):.3f} s" + (f"; target {target} s" if target else "")
        return Measurement(f"{case}, {tags} tags, {edges} edges", median(times), 0, remark=remark)

    def slide(label: str) -> Callable[[int], object]:
        return lambda turn: notebook.slider(label).press("PageDown" if turn % 2 else "PageUp")

    def click(panel) -> Callable[[int], object]:
        return lambda turn: notebook.click_cell(panel, 0, 1 + turn % 2)

    yield timed("ThresholdExplorer: CRR slider", slide("CRR"), SLIDER_TARGET)
    yield timed("ThresholdExplorer: DDA slider", slide("DDA"), SLIDER_TARGET)
    yield _after_dragging(notebook, f"{tags} tags, {edges} edges")
    yield timed("ThresholdExplorer: an edge's evidence", click(explorer))
    yield timed("ExpertEditor: an edit, rescored and drawn", click(editor))


def _after_dragging(notebook, size: str, seconds: float = DRAG_SECONDS) -> Measurement:
    """How long the drawing takes to catch up with a slider that was dragged to and fro, and what it left."""

    def drag() -> None:
        handle, mouse, ends = notebook.slider("CRR"), notebook.page.mouse, time.monotonic() + seconds
        handle.hover()
        box = handle.bounding_box()
        mouse.down()
        while time.monotonic() < ends:
            for offset in (140, -30):
                mouse.move(box["x"] + offset, box["y"], steps=20)
        mouse.move(box["x"] + box["width"] / 2, box["y"])
        mouse.up()

    held = "len(ipywidgets.widgets.widget._instances), psutil.Process().memory_info().rss"
    notebook.run("import ipywidgets, psutil")
    models, memory = notebook.value(held)
    late = notebook.redraw_seconds(drag)
    models_after, memory_after = notebook.value(held)
    case = f"ThresholdExplorer: catching up after {seconds:g} s of dragging, {size}"
    megabytes = max(0, memory_after - memory) / 1e6
    return Measurement(case, late, megabytes, remark=f"{models_after - models} new widget models")


if __name__ == "__main__":
    main(measure)
