import textwrap

import pytest

import causalnb as cnb


@pytest.fixture
def write(tmp_path):
    """`write(text, name, encoding)` saves an indented text block and gives its path."""

    def write(text, name="export.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    """`read(text, **options)` gives the History of that text."""
    return lambda text, **options: cnb.read_historian(write(text), **options)


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut even a small file into many batches, as a large one is."""
    monkeypatch.setattr("causalnb.historian.files.blocks.BLOCK_BYTES", 700)
    monkeypatch.setattr("causalnb.historian.files.blocks.BLOCK_BYTES_PER_TAG", 1)
