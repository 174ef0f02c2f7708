from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)> 温度"
SETUP = f"""
import causalnb as cnb
names = {{"XMEAS21": {HOSTILE!r}}}
normal, test = (cnb.datasets.tennessee_eastman(fault).data.rename(columns=names) for fault in (0, 11))
"""
DRAWN = "(ring) => ring._cyreg.cy.edges(':visible').length"
PLACE = """(ring) => {
  const [dot] = ring._cyreg.cy.nodes().filter((node) => node.style("label") === "XMEAS3");
  return dot.renderedPosition();
}"""


def test_scrub_click_a_suspect_play_and_reload(open_notebook):
    notebook = open_notebook(SETUP, "w = cnb.widgets.NetworkDiffViewer(normal, test); w")
    page = notebook.page
    panel, suspects, rings = (
        page.locator(".cnb-panel"),
        page.locator(".cnb-suspects button"),
        page.locator(".cnb-ring"),
    )

    def expect_links_drawn():
        links = notebook.value("w.result.metrics.loc['links', 'test']")
        page.wait_for_function(f"(ring) => ({DRAWN})(ring) === {links}", arg=rings.nth(1).element_handle())

    expect(suspects.first).to_contain_text("1. XMEAS9")
    notebook.drag_slider("Time", 0.15)
    expect(panel).to_contain_text("No clear change")
    notebook.drag_slider("Time", 0.8)
    notebook.wait_for("w.scrubber.value > 70")
    expect(panel).to_contain_text("The network changed clearly")
    expect_links_drawn()

    suspects.filter(has_text=HOSTILE).click()
    expect(panel).to_contain_text(f"Similarity of {HOSTILE} to the others")
    expect(panel).to_contain_text(f"{HOSTILE}, and its normal range")
    rings.first.click(position=rings.first.evaluate(PLACE))
    notebook.wait_for("w.suspect == 'XMEAS3'")

    notebook.drag_slider("Threshold", 0.8)
    notebook.wait_for("w.result.settings['threshold'] > 0.75 and not w.job.busy")
    expect_links_drawn()
    assert notebook.value("eval(w.code).metrics.equals(w.result.metrics)")

    notebook.reload()
    expect(panel).to_contain_text("Similarity of XMEAS3 to the others")
    expect(rings.nth(1).locator("canvas").first).to_be_attached()
    expect_links_drawn()
    before = notebook.value("w.scrubber.value")
    panel.locator(".widget-play button").first.click()
    notebook.wait_for(f"w.scrubber.value > {before + 1}")
    assert not notebook.value("w.error")
