"""`%causalnb_new`: a notebook for your own data, from inside another."""

from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.display import FileLink

from causalnb.core.errors import DataError
from causalnb.lab.notebooks import new_notebook, templates
from causalnb.magics import CellError, parse_line


def _parser() -> MagicArgumentParser:
    parser = MagicArgumentParser(
        "%causalnb_new",
        description="Make a notebook from a template, and link to it. Nothing is overwritten.",
    )
    parser.add_argument("template", nargs="?", metavar="TEMPLATE", help=f"one of: {', '.join(templates())}")
    parser.add_argument("--data", dest="source", nargs="+", default=[], metavar="FILE", help="the export")
    parser.add_argument("--output", metavar="PATH", help="a new .ipynb file, or the folder for one")
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    return parser


@magics_class
class TemplateMagics(Magics):
    @no_var_expand
    @line_magic
    def causalnb_new(self, line: str) -> FileLink | None:
        assert self.shell is not None
        options = parse_line(_parser(), line, self.shell.user_ns)
        if options["help"] or "template" not in options:
            print(_parser().format_help())
            return None
        data = None if isinstance(source := options["source"], str) and not source else source
        try:
            return FileLink(new_notebook(options["template"], data, options.get("output")))
        except DataError as error:
            raise CellError(str(error)) from None

    causalnb_new.__doc__ = _parser().format_help()
