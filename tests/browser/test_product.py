"""The launcher, the right-click, every widget in both front ends, and the report, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect

import causalnb as cnb

IMAGE, FORMULA, CHINESE = "<img src=x onerror=alert(1)>", "=1+1", "风机电流"

HOSTILE_DATA = f"""
import causalnb as cnb

def renamed(data, *old):
    return data.rename(columns=dict(zip(old, {[IMAGE, FORMULA, CHINESE]!r})))

fan = renamed(cnb.datasets.fan(days=4).data, "current", "damper", "vib_x")
normal, faulty = (
    renamed(run.data.iloc[2500:3500], run.data.columns[8], run.data.columns[20], run.data.columns[0])
    for run in map(cnb.datasets.tennessee_eastman, (0, 11))
)
found = cnb.discover(fan, groups=2)
"""
WIDGETS = {
    "cnb.widgets.ExpertEditor(found)": ".cnb-line",
    "found.explore()": ".cnb-line",
    "cnb.effect_timeline(fan, found).explore()": ".bqplot path.line",
    f"cnb.fit_valve_curve(fan, {IMAGE!r}, {FORMULA!r}, 2, steady=False).explore()": ".bqplot path.line",
    "cnb.FaultMonitor().fit(normal).score(faulty).explore()": "canvas",
}


def opened(tab, name):
    """The first code cell of the notebook that opens under this name."""
    panel = tab.page.get_by_role("tabpanel", name=name)
    panel.wait_for()
    tab.wait_for_kernel()
    return panel.locator(".jp-CodeCell .cm-content").first


def right_click(tab, name):
    tab.page.locator(".jp-DirListing-item", has_text=name).click(button="right")
    expect(tab.page.get_by_role("menuitem", name="Duplicate")).to_be_visible()
    return tab.page.get_by_role("menuitem", name="Analyse with causalnb")


def test_a_template_from_the_launcher_runs_on_a_real_export(lab, public_data):
    shutil.copy(public_data / "exports" / "flow_loop_newest_first.csv", lab.folder / "loop.csv")
    with lab.tab() as tab:
        cards = tab.page.locator(".jp-LauncherCard[data-category='causalnb']")
        expect(cards.first).to_be_visible()
        labels = cards.all_inner_texts()
        assert labels[:4] == ["Causal network", "Fault monitoring", "Valve curve", "Tutorial 1: tour"]

        cards.first.click()
        opened(tab, "causal-network").locator(".cm-line").first.click(click_count=3)
        tab.page.keyboard.insert_text('data_file = "loop.csv"\n')
        tab.run_all()
        assert tab.value("network.graph().has_edge('FV_211', 'FT_211')")
        assert len(list(lab.folder.glob("causal-network-2*.html"))) == 1

        tab.command("launcher:create")
        cards.filter(has_text="Tutorial 1").click()
        expect(opened(tab, "01-tour")).to_contain_text("import causalnb")


def test_the_right_click_fills_in_the_file(lab):
    (folder := lab.folder / "unit #1").mkdir()
    name = "fan's {2} 风机.CSV"
    for file in (name, "other.csv", "notes.md"):
        (folder / file).write_text("time,a\n")
    with lab.tab() as tab:
        tab.command("filebrowser:go-to-path", path=folder.name)
        expect(right_click(tab, "notes.md")).to_be_hidden()
        tab.page.keyboard.press("Escape")

        right_click(tab, name).click()
        expect(opened(tab, "causal-network")).to_contain_text(f"data_file = {name!r}")
        assert tab.value(f"__import__('os').path.exists({name!r})")

        tab.page.locator(".jp-DirListing-item", has_text=name).click()
        tab.page.locator(".jp-DirListing-item", has_text="other.csv").click(modifiers=["ControlOrMeta"])
        right_click(tab, "other.csv")
        tab.page.get_by_role("menuitem", name="Monitor for Faults").click()
        expect(opened(tab, "fault-monitoring")).to_contain_text(f"data_file = {[name, 'other.csv']!r}")


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_every_widget_draws_and_names_stay_text(app, lab):
    with lab.serving(app) as server, server.notebook(HOSTILE_DATA, *WIDGETS) as notebook:
        for place, drawing in enumerate(WIDGETS.values(), 1):
            panel = notebook.page.locator(".jp-CodeCell").nth(place).locator(".cnb-panel")
            panel.scroll_into_view_if_needed()
            panel.locator(drawing).first.wait_for(state="attached")
            expect(panel).to_contain_text(IMAGE)
        assert notebook.page.locator("img[src='x']").count() == 0


def test_the_report_opens_offline_and_names_stay_text(lab, tmp_path):
    variables = {}
    exec(HOSTILE_DATA, variables)
    fan, found, normal, faulty = (variables[name] for name in ("fan", "found", "normal", "faulty"))
    fit, monitor = cnb.fit_valve_curve(fan, IMAGE, FORMULA, 2, steady=False), cnb.FaultMonitor().fit(normal)
    results = [cnb.History(data=fan), found, cnb.effect_timeline(fan, found), fit, fit.correct()]
    results += [monitor, monitor.score(faulty), cnb.compare_networks(normal, faulty)]
    path = cnb.report(*results, path=tmp_path / "it's.html", title=IMAGE)

    with lab.browser.new_context(offline=True) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.evaluate("[...document.images].map((each) => each.naturalWidth > 0)") == [True] * len(
            results
        )
        assert page.title() == IMAGE
        assert all(name in page.inner_text("main") for name in (IMAGE, FORMULA, CHINESE))
