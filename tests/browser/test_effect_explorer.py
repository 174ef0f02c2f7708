import pandas as pd
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)> 挡板"
SETUP = f"""
import causalnb as cnb
fan = cnb.datasets.fan(days=20, every="2min", start="2023-06-22")
data = fan.data.rename(columns={{"damper": {HOSTILE!r}}}).tz_localize("Asia/Shanghai")
graph = [("current", {HOSTILE!r}), ("current", "vib_x"), ("vib_x", "vib_y")]
timeline = cnb.effect_timeline(data, graph)
"""


def near(time, day):
    return abs(pd.Timestamp(time) - pd.Timestamp(day, tz="Asia/Shanghai")) < pd.Timedelta("2h")


def test_brush_click_pick_rescale_refute_and_reload(open_notebook):
    notebook = open_notebook(SETUP, "w = timeline.explore(events={'2023-07-02': 'heat wave'}); w")
    page = notebook.page
    panel, sheet = page.locator(".cnb-panel"), page.locator(".cnb-sheet").first
    expect(panel).to_contain_text(f"{HOSTILE} is pinned")
    expect(panel).to_contain_text("2023-07-02 00:00: heat wave")

    points = "len(w._trends.raw[0]._lines[0][0].x)"
    assert notebook.value(points) < 1100 < notebook.value("len(data)")
    notebook.drag(sheet, (0.4, 0.5), (0.8, 0.5))
    notebook.wait_for("len(w.selection) < 200")
    start, end = notebook.value("w.span")
    assert near(start, "2023-06-30")
    assert near(end, "2023-07-08")

    box = sheet.bounding_box()
    sheet.click(position={"x": box["width"] / 2, "y": 50})
    notebook.wait_for("w.window is not None")
    assert near(notebook.value("w.window.end"), "2023-07-04")
    expect(panel).to_contain_text("vib_x → vib_y in the window up to 2023-07-0")
    expect(panel.locator(".cnb-table").filter(has_text="vib_y: level 1 back")).to_be_visible()
    expect(panel.locator(".cnb-edge", has_text="pinned")).to_have_count(1)

    notebook.click_edge(panel.locator(".cnb-edge").nth(1))
    notebook.wait_for("w.window.edge == ('current', 'vib_x')")
    assert notebook.value("w.selection.shape[1]") == 3

    page.get_by_role("button", name="Slope").click()
    panel.locator("select").first.select_option(label="12h")
    notebook.wait_for("[w.result.settings[key] for key in ('window', 'scale')] == ['12h', 'slope']")
    assert notebook.value("eval(w.code).att.equals(w.result.att)")
    page.get_by_role("button", name="Refute").click()
    expect(panel).to_contain_text("Refutation: 9 of 9 tests passed")

    notebook.reload()
    expect(panel).to_contain_text("Refutation: 9 of 9 tests passed")
    sheet.dblclick()
    notebook.wait_for("len(w.selection) == len(w.result.att)")
    assert not notebook.value("w.error")
