"""The `causalnb` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from causalnb import __version__
from causalnb.core.errors import DataError
from causalnb.lab.notebooks import TUTORIAL_FOLDER, new_notebook, templates


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    chosen, others = parser.parse_known_args(arguments)
    if others and chosen.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        match chosen.command:
            case "lab":
                from causalnb.lab.start import start_lab

                start_lab(chosen.dir, others)
            case "new":
                print(new_notebook(chosen.template, chosen.data, chosen.output))
            case "warm":
                from causalnb.lab.warm import warm

                warm()
            case _:
                parser.print_help()
    except (DataError, OSError) as error:
        print(f"causalnb: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="causalnb",
        description="Causal networks, valve curves and fault location from plant historian data.",
    )
    parser.add_argument("--version", action="version", version=f"causalnb {__version__}")
    commands = parser.add_subparsers(dest="command")

    lab = commands.add_parser(
        "lab",
        help="open JupyterLab on the tour",
        description="Copy the tutorials into a working folder, overwriting nothing, and open the tour.",
        epilog="Other options, such as --no-browser or --port 8890, go to JupyterLab.",
        allow_abbrev=False,
    )
    lab.add_argument(
        "--dir",
        type=Path,
        default=Path(TUTORIAL_FOLDER),
        metavar="FOLDER",
        help="the working folder (default: %(default)s)",
    )

    new = commands.add_parser(
        "new",
        help="make a notebook for your own data",
        description="Make a notebook from a template and print its path. No file is ever overwritten.",
    )
    new.add_argument("template", metavar="TEMPLATE", help=f"one of: {', '.join(templates())}")
    new.add_argument(
        "--data", nargs="+", action="extend", metavar="FILE", help="the export: files, a folder or a pattern"
    )
    new.add_argument("-o", "--output", metavar="PATH", help="a new .ipynb file, or the folder for one")

    commands.add_parser(
        "warm",
        help="compile the kernels now",
        description="Compile the numeric kernels, so that the first analysis does not wait for them.",
    )
    return parser
