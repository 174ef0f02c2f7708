"""Runs notebooks and docs pages in a real kernel, offline."""

import re
import textwrap

import nbclient
import nbformat

OFFLINE = """
import sys as _sys

def _stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        raise RuntimeError(f"This must run offline, but it asked for {host}.")

_sys.addaudithook(_stay_on_loopback)
"""

PYTHON_BLOCK = re.compile(r"^([ \t]*)```python[ \t]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def python_blocks(markdown):
    return [textwrap.dedent(code).strip() for _, code in PYTHON_BLOCK.findall(markdown)]


def code_of(path):
    return [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def run_cells(cells, folder):
    """Run these sources from top to bottom in a new kernel, and return the outputs of each."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in [OFFLINE, *cells]])
    client = nbclient.NotebookClient(notebook, kernel_name="python3", timeout=400, store_widget_state=False)
    client.execute(cwd=str(folder))
    return [cell.outputs for cell in notebook.cells[1:]]
