"""The docs' examples run, their links lead somewhere, and the index misses no public name."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from nbclient.exceptions import CellExecutionError

import causalnb as cnb
from tests.notebook_runner import python_blocks, run_cells

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read(page):
    return page.read_text(encoding="utf-8")


def name(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"[a-z]+:", link):
            file, _, anchor = unquote(link).partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                yield link


@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(read(page))], ids=name)
def test_examples_run_from_top_to_bottom(page, tmp_path):
    run_cells(python_blocks(read(page)), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_the_index_has_every_public_name():
    index = read(ROOT / "docs" / "api.md")
    names = [f"cnb.{each}" for each in cnb.__all__]
    for package in ("datasets", "widgets"):
        names += [f"cnb.{package}.{each}" for each in getattr(cnb, package).__all__]
    assert [each for each in names if not re.search(rf"`{re.escape(each)}\b", index)] == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A title\n[a](#a-title) [b](#other) [c](page.md#a-title) [d](gone.md) `x[0](y)`")
    assert list(broken_links(page)) == ["#other", "gone.md"]


def test_an_example_that_fails_to_draw_or_goes_online_is_found(tmp_path):
    fails_to_draw = "class Bad:\n    def _repr_html_(self): return 1 / 0\nBad()"
    with pytest.raises(CellExecutionError, match="ZeroDivisionError"):
        run_cells([fails_to_draw], tmp_path)
    with pytest.raises(CellExecutionError, match="must run offline"):  # the event alone: no socket is opened
        run_cells(["import sys; sys.audit('socket.getaddrinfo', 'example.invalid', 80)"], tmp_path)
