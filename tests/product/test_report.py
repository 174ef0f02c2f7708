import base64
import re
from dataclasses import dataclass
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from causalnb.core.result import Result
from causalnb.views.figure import new_figure, styled

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "=1+1",
    '"></style></svg><script>',
    "{{ 7 * 7 }}",
    "$a$ & 风机电流",
]


@dataclass(kw_only=True, eq=False, repr=False)
class Finding(Result):
    title = "A finding"
    tag: str = "current"
    rows: int = 3

    @property
    def verdict(self):
        return f"{self.tag} rose."

    def tables(self):
        return {f"Of {self.tag}": pd.DataFrame({self.tag: [self.tag] * self.rows}), "Empty": pd.DataFrame()}

    @styled
    def plot(self):
        figure = new_figure()
        figure.subplots().set_title(self.tag)
        return figure

    def explore(self):
        raise AssertionError("A report needs no widget.")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def pictures(self):
        sources = [attributes["src"] for tag, attributes in self.elements if tag == "img"]
        return [ElementTree.fromstring(base64.b64decode(source.partition(",")[2])) for source in sources]


def test_a_report_holds_every_part_and_needs_nothing_outside(tmp_path):
    finding = Finding(notes=["Set aside 12 rows."], settings={"window": "24h"})
    page = Page(cnb.report(finding, {"Fan 2": finding}, path=tmp_path / "r.html", title="Week 7", intro="Hi"))
    for words in ["Week 7", "Hi", "A finding", "Fan 2", "current rose.", "Set aside 12 rows.", "window 24h"]:
        assert words in page.text
    assert f"causalnb {cnb.__version__}" in page.text
    assert len(page.pictures()) == 2
    links = [each[name] for _, each in page.elements for name in ("src", "href") if name in each]
    assert all(link.startswith(("data:", "#")) for link in links)


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(name, tmp_path):
    def written(text, file):
        finding = Finding(tag=text, notes=[text], settings={text: text})
        own = {text: pd.DataFrame({text: [1]}, index=pd.Index([text], name=text))}
        return Page(cnb.report(finding, {text: finding}, own, path=tmp_path / file, title=text, intro=text))

    plain, hostile = written("PLAIN", "a.html"), written(name, "b.html")
    assert [(tag, list(each)) for tag, each in hostile.elements] == [
        (tag, list(each)) for tag, each in plain.elements
    ]
    assert hostile.text.count(name) == plain.text.count("PLAIN")
    assert name in hostile.pictures()[0].itertext()


def test_a_control_character_does_not_spoil_the_picture(tmp_path):
    assert "ab" in Page(cnb.report(Finding(tag="a\x02b"), path=tmp_path / "r.html")).pictures()[0].itertext()


def test_an_existing_file_is_kept_unless_asked(tmp_path):
    path = tmp_path / "r.html"
    path.write_text("last week")
    with pytest.raises(cnb.DataError, match="overwrite=True"):
        cnb.report(Finding(), path=path)
    assert path.read_text() == "last week"
    assert "current rose." in Page(cnb.report(Finding(), path=path, overwrite=True)).text


def test_a_folder_gets_a_new_dated_file_each_time(tmp_path):
    first, second = (cnb.report(Finding(tag=tag), path=tmp_path) for tag in "ab")
    assert re.fullmatch(r"plant-data-report-\d{4}-\d\d-\d\d\.html", first.name)
    assert "a rose." in Page(first).text
    assert "b rose." in Page(second).text


def test_long_tables_and_dense_figures_keep_the_file_small(tmp_path):
    figure = new_figure()
    cloud = figure.subplots().scatter(*np.random.default_rng(0).normal(size=(2, 50_000)), s=1)
    path = cnb.report(Finding(rows=50_000), figure, path=tmp_path / "r.html")
    assert "The first 200 of 50,000 rows." in Page(path).text
    assert path.stat().st_size < 600_000
    assert not cloud.get_rasterized()


@pytest.mark.parametrize(
    ("results", "path", "advice"),
    [
        ([], "r.html", "nothing to report"),
        ([Finding(), "out.html"], "r.html", "path="),
        ([42], "r.html", "Got: int"),
        ([Finding()], "gone/r.html", "does not exist"),
        ([Finding()], "gone/", "does not exist"),
        ([Finding()], "export.csv", "ends in .html"),
    ],
)
def test_mistakes_get_advice_and_leave_no_file(results, path, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(cnb.DataError, match=advice):
        cnb.report(*results, path=path)
    assert not list(tmp_path.iterdir())
