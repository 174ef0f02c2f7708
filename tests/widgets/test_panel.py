import json
import threading

import bqplot
import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances as open_widgets

from causalnb import DataError
from causalnb.core.files import bundled
from causalnb.core.progress import check_stop
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.charts import Chart, set_data
from causalnb.widgets.kit.controls import Download, slider
from causalnb.widgets.kit.frontend import module, plain
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call

HOSTILE = "<img src=x onerror=alert(1)>"


class Inverse(Panel):
    def __init__(self):
        super().__init__("Inverse")
        self.number, self.spare = slider("x", 1, -1, 9, 1), Chart()
        self.spare.add(bqplot.Lines)
        self.watch(self.number, lambda: self.say(f"It is {self.result}."))
        self.show(self.number)

    @property
    def result(self):
        if self.number.value < 0:
            raise DataError(f"{HOSTILE} is negative.")
        return 1 / self.number.value

    @property
    def code(self):
        return f"1 / {self.number.value}"


def test_errors_show_in_place_as_text_and_clear_with_the_next_action():
    panel = Inverse()
    panel.number.value = -1
    assert panel.error == f"{HOSTILE} is negative."
    assert "&lt;img" in panel._error_line.value
    assert "Traceback" not in panel._error_line.value
    panel.number.value = 0
    assert panel.error.startswith("Unexpected ZeroDivisionError")
    assert "Traceback" in panel._error_line.value
    panel.number.value = 4
    assert (panel.error, panel.verdict, panel._code_line.code) == ("", "It is 0.25.", "1 / 4")


def test_close_frees_every_part_shown_or_not_and_stops_the_work():
    def endless():
        while not threading.Event().wait(0.005):
            check_stop()

    before = set(open_widgets)
    panel = Inverse()
    panel.job.run(endless)
    panel.close()
    panel.wait(30)
    assert set(open_widgets) == before


def test_the_static_view_holds_the_verdict_as_text():
    panel = Inverse()
    panel.say(HOSTILE)
    bundle = panel._repr_mimebundle_()
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == panel.model_id
    assert bundle["text/plain"] == f"Inverse: {HOSTILE}"
    assert "&lt;img src=x" in bundle["text/html"]


@pytest.mark.parametrize(
    "write",
    [
        markup.text,
        lambda name: markup.bullets([name]),
        lambda name: markup.facts({name: name}),
        lambda name: markup.legend({name: "red"}),
        lambda name: markup.table(pd.DataFrame({name: [name]}, index=[name])),
    ],
)
def test_markup_keeps_names_as_text(write):
    assert "<img" not in write(HOSTILE)
    assert "&lt;img" in write(HOSTILE)


def test_synced_values_are_strict_json():
    value = {1: (np.bool_(True), np.float32("nan"), np.inf, np.arange(2)), "at": pd.Timestamp("2024-01-02")}
    expected = '{"1": [true, null, null, [0, 1]], "at": "2024-01-02 00:00:00"}'
    assert json.dumps(plain(value), allow_nan=False) == expected


def test_generated_code_gives_the_values_back():
    options = {"tag": 'it\'s "x"\n\\', "edges": [(np.int64(1), np.str_("电流"))], "level": np.float64(0.3)}
    assert eval(call("dict", **options), {}) == options


def test_a_line_never_ends_on_a_missing_point():
    line = Chart().add(bqplot.Lines)
    set_data(line, [0, 1, 2, 3], [5, np.nan, 6, np.nan])
    np.testing.assert_array_equal(line.y, [5, np.nan, 6])
    set_data(line, [0, 1], [[np.nan, np.nan], [1, 2]])
    assert line.x.size == line.y.size == 0


def test_download_sends_utf8_or_reports_the_error(monkeypatch):
    sent, errors = [], []
    download = Download("CSV", "a.csv", lambda: "电", errors.append)
    monkeypatch.setattr(download, "send", lambda _message, buffers: sent.extend(buffers))
    download._handle_custom_msg({"event": "download"}, [])
    download.content = lambda: 1 / 0
    download._handle_custom_msg({"event": "download"}, [])
    assert sent == [b"\xe7\x94\xb5"]
    assert [type(error) for error in errors] == [ZeroDivisionError]


@pytest.mark.parametrize("name", [file.name for file in sorted(bundled("widgets").glob("*.js"))])
def test_a_front_end_module_is_whole_and_fetches_nothing(name):
    source = module(name)
    assert not [line for line in source.splitlines() if line.startswith("import ")]
    assert "https://" not in source
    assert "innerHTML" not in source
