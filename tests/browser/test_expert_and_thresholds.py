from playwright.sync_api import expect

WIDGETS = """
editor = cnb.widgets.ExpertEditor(found)
explorer = cnb.widgets.ThresholdExplorer(found, editor)
display(editor, explorer)
"""
HOSTILE = "<img src=x onerror=alert(1)>"
CHINESE = "一号机组一次风机A电机电流（集控室远传信号，已滤波，单位安培）"
LONG = "PLANT1.UNIT2.FD_FAN_A.BEARING_DE.TEMPERATURE.PV"

# A chain of strong edges, and a weak one from the first tag to the last that only some groups find.
PLANT = f"""
import numpy as np, pandas as pd, causalnb as cnb
a, b, c, d = np.random.default_rng(0).uniform(-1, 1, (4, 8000))
data = pd.DataFrame({{{CHINESE!r}: a, {HOSTILE!r}: a + b, {LONG!r}: a + b + c, "$x_1$ =1+1": 0.12 * a + d}})
found = cnb.discover(data, model="direct", groups=20, group_size=500, min_effect=0)
"""


def panels(notebook):
    return notebook.page.locator(".cnb-panel").nth(0), notebook.page.locator(".cnb-panel").nth(1)


def tag(panel, name):
    return panel.locator(f'.cnb-tag[data-tag="{name}"]')


def edge(panel, cause, effect):
    return panel.locator(f'.cnb-edge[data-cause="{cause}"][data-effect="{effect}"]')


def tag_places(panel):
    return panel.locator(".cnb-tag").evaluate_all("tags => tags.map((tag) => tag.style.cssText)")


def test_draw_edges_move_a_slider_and_reload(open_notebook):
    notebook = open_notebook(PLANT, WIDGETS)
    page, (editor, explorer) = notebook.page, panels(notebook)
    weak = edge(explorer, CHINESE, "$x_1$ =1+1")
    expect(weak).to_have_count(1)
    places = tag_places(explorer)

    tag(editor, CHINESE).drag_to(tag(editor, HOSTILE))
    tag(editor, HOSTILE).click()
    tag(editor, LONG).click()
    required = [[CHINESE, HOSTILE], [HOSTILE, LONG]]
    notebook.wait_for("len(explorer.result.expert.required) == 2")
    assert notebook.value("editor.expert.required") == required

    tag(editor, LONG).drag_to(tag(editor, CHINESE))
    expect(editor.get_by_role("alert")).to_contain_text(f"{HOSTILE} → {LONG}")
    assert notebook.value("editor.expert.required") == required

    notebook.drag_slider("CRR", 1.1)
    expect(weak).to_have_count(0)
    assert notebook.value("explorer.crr") == 1
    assert notebook.value("list(explorer.graph.edges)") == required
    assert tag_places(explorer) == places

    notebook.click_edge(edge(explorer, HOSTILE, LONG))
    expect(explorer.locator(".cnb-evidence")).to_contain_text(f"20 of 20 groups found {HOSTILE} → {LONG}")
    explorer.get_by_role("button", name="Forbid").click()
    expect(editor.locator(".cnb-statements")).to_contain_text(f"{HOSTILE} does not directly drive {LONG}")

    notebook.reload()
    expect(edge(explorer, HOSTILE, LONG)).to_have_class("cnb-edge cnb-barred")
    expect(explorer.locator(".cnb-code code")).to_have_text(notebook.value("explorer.code"))
    expect(page.locator(".causalnb-result")).to_be_hidden()
    assert notebook.value("list(eval(explorer.code).graph().edges)") == required[:1]

    # Every name is whole, as text, inside its box and the frame.
    assert explorer.locator(".cnb-tag").all_text_contents() == notebook.value("list(data)")
    assert page.locator(".cnb-panel :is(img, mjx-container)").count() == 0
    cut = "parts => parts.filter((part) => part.scrollWidth > part.clientWidth).length"
    assert page.locator(".cnb-tag, .cnb-graph, .cnb-panel").evaluate_all(cut) == 0

    notebook.set_theme("dark")
    expect(explorer).to_have_css("background-color", "rgb(17, 17, 17)")


def test_the_editor_by_keyboard_alone(open_notebook):
    notebook = open_notebook('import causalnb as cnb; editor = cnb.widgets.ExpertEditor(list("abc")); editor')
    editor, keyboard = notebook.page.locator(".cnb-panel"), notebook.page.keyboard

    def press(keys, required):
        for key in keys.split():
            keyboard.press(key)
        notebook.wait_for(f"[a + b for a, b in editor.expert.required] == {required}")
        expect(editor.locator(".cnb-statements > div")).to_have_count(len(required))

    tag(editor, "a").focus()
    press("Enter Escape ArrowRight Enter ArrowRight Enter", ["bc"])
    press("Tab Delete", [])
    press("Control+z", ["bc"])
    editor.get_by_role("button", name="Matrix").click()
    editor.locator(".cnb-cells").focus()
    press("ArrowRight Space", ["bc", "ab"])
    press("Control+z", ["bc"])
    press("Control+y", ["bc", "ab"])
    notebook.click_cell(editor, 1, 2)
    press("", ["ab"])


def test_the_real_air_handler(open_notebook, public_data):
    load = f"history = cnb.read_historian({str(public_data / 'air_handler' / '*.csv')!r})"
    notebook = open_notebook(f"import causalnb as cnb; {load}; found = cnb.discover(history)", WIDGETS)
    editor, explorer = panels(notebook)
    damper, flow = "VAV-4_DPR-O", "VAV-4-SUPFLOW"
    tag(editor, damper).drag_to(tag(editor, flow))
    notebook.wait_for("explorer.result.expert.required")
    before = notebook.value("explorer.graph.number_of_edges()")
    notebook.drag_slider("CRR", 1.1)
    notebook.wait_for("explorer.crr == 1")
    expected = f"found.rescore(cnb.Expert([{damper, flow}])).graph(crr=1)"
    edges = notebook.value(f"list({expected}.edges)")
    assert [damper, flow] in edges
    assert len(edges) < before
    assert notebook.value("list(explorer.graph.edges)") == edges
    expect(explorer.locator(".cnb-edge:is(.cnb-solid, .cnb-lagged)")).to_have_count(len(edges))
