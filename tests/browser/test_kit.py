import pytest
from playwright.sync_api import expect

PANELS = """
import itertools, time
import numpy as np, pandas as pd
from ipywidgets.widgets.widget import _instances as open_widgets
from causalnb.core.progress import tracked
from causalnb.widgets.kit.controls import Download, row, slider
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.trend import TimeAxis, Trend

class Counter(Panel):
    result, code = None, ""

    def __init__(self, title):
        super().__init__(title)
        self.steps, self.level = 0, slider(title + " level", 0, 0, 100, 1)
        self.watch(self.level, self.follow)
        index = pd.date_range("2024-06-01", "2024-06-02", freq="5s", tz="Asia/Shanghai")
        self.trend = Trend(TimeAxis(index))
        self.trend.plot({"电流": pd.Series(np.arange(len(index)), index)})
        self.trend.on_brush(self.trend.axis.zoom)
        run = self.button("Run", lambda: self.job.run(self.count))
        self.show(row(run, self.level, Download("Get", "a.csv", lambda: "电流")), self.trend)
        self.say("Ready.")

    def count(self):
        for self.steps in tracked(itertools.count(), "Counting"):
            time.sleep(0.02)

    def follow(self):
        level = self.level.value
        self.job.run(lambda: time.sleep(0.05), lambda _: self.say(f"At {level}."))

first, second = Counter("First"), Counter("Second")
display(first, second)
"""


def test_two_panels_under_stress(open_notebook):
    notebook = open_notebook(PANELS)
    page = notebook.page
    first, second = page.locator(".cnb-panel").nth(0), page.locator(".cnb-panel").nth(1)
    opened = notebook.value("len(open_widgets)")

    for panel in (first, second):
        panel.get_by_role("button", name="Run").click()
        expect(panel.locator("progress")).to_be_visible()
    first.get_by_role("button", name="Stop").click()
    expect(first).to_contain_text("Stopped.")
    notebook.wait_for(f"second.steps > {notebook.value('second.steps')}")
    second.get_by_role("button", name="Stop").click()

    for share in (0.9, 0.1, 1.1):
        notebook.drag_slider("First level", share)
    expect(first).to_contain_text("At 100.")
    notebook.wait_for("not (first.job.busy or second.job.busy)")
    assert notebook.value("len(open_widgets)") == opened

    # The browser is in Los Angeles, and the plant in Shanghai.
    notebook.drag(first.locator(".cnb-sheet"), (0.24, 0.5), (0.51, 0.5))
    notebook.wait_for("first.trend.axis.zoomed")
    assert notebook.value("[time.hour for time in first.trend.axis.span]") == [5, 12]
    hours = first.locator(".axis[text-anchor='middle'] .tick text")
    expect(hours.first).to_have_text("01 Jun 06:00")
    line, sheet = (first.locator(part).last.bounding_box() for part in (".curve .line", ".cnb-sheet"))
    assert [line["x"], line["width"]] == pytest.approx([sheet["x"], sheet["width"]], abs=15)

    heights = first.locator(".axis[text-anchor='end']")
    expect(heights.get_by_text("6000")).to_be_visible()
    expect(heights.locator("[data-crowded]", has_text="6500")).to_have_count(1)

    with page.expect_download() as download:
        first.get_by_role("button", name="Get").click()
    assert download.value.path().read_text(encoding="utf-8") == "电流"

    static = page.locator(".jp-RenderedHTML", has_text="First. Ready.").locator("p")
    expect(static).to_be_hidden()
    notebook.run("first.close()")
    expect(static).to_be_visible()
