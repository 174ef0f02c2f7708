"""%historian and the explorer, as a user meets them."""

SETUP = """
import numpy as np, pandas as pd
index = pd.date_range("2024-01-13", periods=1000, freq="min", name="时间")
wave = np.sin(np.arange(1000) / 40)
tags = {"<img src=x onerror=alert(1)>": wave, "主蒸汽压力 (MPa)": 16 + wave**3}
pd.DataFrame(tags, index).to_csv("my fan.csv")
%load_ext causalnb
"""


def test_read_then_brush_periods(open_notebook):
    notebook = open_notebook(SETUP, '%historian "my fan.csv" --as fan', "w = fan.explore(); w")
    page = notebook.page
    assert page.locator(".causalnb-result svg").count() == 2
    trend = page.locator(".cnb-sheet").first

    page.get_by_role("button", name="Keep").click()
    notebook.drag(trend, (0.1, 0.5), (0.9, 0.5))
    notebook.wait_for("'.keep(' in w.code")  # a busy kernel would hear the next drag before the next choice
    page.get_by_role("button", name="Drop").click()
    notebook.drag(trend, (0.4, 0.5), (0.5, 0.5))
    notebook.wait_for("'.drop(' in w.code")
    assert 680 < notebook.value("len(w.result.data)") < 720
    assert notebook.value("eval(w.code).data.equals(w.result.data)")

    notebook.reload()
    page.get_by_role("button", name="Undo").click()
    notebook.wait_for("'.drop(' not in w.code")
    assert 785 < notebook.value("len(w.result.data)") < 815
    assert page.locator(".jp-OutputArea img").count() == 0
