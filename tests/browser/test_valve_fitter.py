"""ValveFitter in JupyterLab: pick tags, watch the trials arrive, stop, drag a knot and take the table."""

import pandas as pd
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)> 流量"
SETUP = f"""
import numpy as np, pandas as pd, causalnb as cnb
rng = np.random.default_rng(0)
demand = rng.uniform(40, 100, 50_000)
flow = np.interp(demand, [40, 60, 80, 100], [40, 70, 78, 100]) + rng.normal(0, 0.45, len(demand))
data = pd.DataFrame({{"demand": demand, {HOSTILE!r}: flow}})
w = cnb.widgets.ValveFitter(data, pace=60)  # so that Stop comes before the third trial, on any machine
w
"""


def test_from_tags_to_the_table(open_notebook):
    notebook = open_notebook(SETUP)
    page = notebook.page
    panel = page.locator(".cnb-panel")
    verdict, dots = panel.locator(".cnb-verdict"), panel.locator(".cnb-valve-search .object_grp")

    def press(name):
        panel.locator("button", has_text=name).click()

    expect(panel).to_contain_text("Choose the tags")
    panel.get_by_label("Command", exact=True).select_option(label="demand")
    panel.get_by_label("Flow", exact=True).select_option(label=HOSTILE)
    expect(verdict).to_contain_text("rows kept")

    press("Step")
    expect(verdict).to_contain_text("Trial 1 ")
    press("Run")
    expect(verdict).to_contain_text("Trial 2 ")
    expect(dots).to_have_count(2 + 1)  # the counts tried, and the one on show
    press("Stop")
    expect(panel).to_contain_text("Stopped.")
    expect(verdict).to_contain_text("Best of 2 trials so far")
    assert notebook.value("[len(w.trials), w.job.busy]") == [2, False]

    notebook.run("w._pace = 0.1")
    press("Run")
    expect(verdict).to_contain_text("3 segments, with a validation RMSE of 0.4")
    notebook.wait_for("not w.job.busy")
    best = notebook.value("w.result.rmse")

    knots = panel.locator('.cnb-valve-curve .object_grp:has([style*="fill: rgb(230, 159, 0)"])')
    expect(knots).to_have_count(2)
    notebook.drag(knots.first, (0.5, 0.5), (-5, 0.5))
    expect(panel).to_contain_text("with_knots")
    notebook.wait_for("not w.job.busy")
    assert notebook.value("w.result.curve.knots[1]") < 58
    assert notebook.value("w.result.rmse") > 1.2 * best

    notebook.reload()
    expect(knots).to_have_count(2)
    with page.expect_download() as download:
        press("Download CSV")
    table = pd.read_csv(download.value.path(), encoding="utf-8-sig")
    assert table.to_numpy().tolist() == notebook.value("w.correction.table.to_numpy()")
