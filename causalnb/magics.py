"""`%historian`, `%%historian` and `%historian_tags`."""

import keyword
import os
import re
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import MagicArgumentParser

from causalnb.core.errors import DataError
from causalnb.historian.catalog import list_tags
from causalnb.historian.reader import read_historian

WORD = re.compile(r"""(?:"[^"]*"|(?<![\w\\/])'[^']*'|\{[^{}]*\}|[^\s"])+""")
QUOTED = re.compile(r""""([^"]*)"|(?<![\w\\/])'([^']*)'""")
VARIABLE = re.compile(r"\$\{?(?P<name>[^\W\d]\w*)\}?|\{(?P<code>[^{}]+)\}")
SQL_PARAMETER = re.compile(r"(?<![:\w]):([^\W\d]\w*)")

# option: (what stands for its value, help)
OPTIONS = {
    "as": ("NAME", "the variable that gets the result (default: history)"),
    "tags": ("TAG", "the codes or descriptions to read"),
    "start": ("TIME", 'the first time, like "2024-03-01 08:00"'),
    "end": ("TIME", "the last time; a bare date stands for its whole day"),
    "every": ("STEP", "a grid on which each tag's last value is held, like 1min"),
    "tz": ("ZONE", "the plant's zone, like Asia/Shanghai"),
    "max-gap": ("LENGTH", "how long a value may be held, like 8h"),
    "quality": ("CODE", "the good quality codes, a vendor such as opc-da, or ignore"),
    "missing": ("NUMBER", "numbers that mean no value, like -9999"),
    "decimal": ("MARK", "the decimal mark"),
    "encoding": ("NAME", "the text's encoding, like gbk"),
    "sheet": ("NAME", "the sheet of a workbook"),
    "time-column": ("HEADING", "the column of times"),
    "tag-column": ("HEADING", "the column of tag names in a long table"),
    "table": ("NAME", "the SQL table or view"),
    "query": ("SQL", "the SQL query; :name takes the Python variable of that name"),
    "timeout": ("SECONDS", "how long to wait for a server (default: 60)"),
    "security": ("SETTINGS", "for OPC UA: Policy,Mode,certificate,private key"),
    "search": ("WORD", "words that the code, description or unit must hold"),
}
LISTS = {"tags", "quality", "missing", "search"}
# flag: (option of read_historian, its value, help)
FLAGS = {
    "dayfirst": ("dayfirst", True, "01/02/2024 is in February"),
    "monthfirst": ("dayfirst", False, "01/02/2024 is in January"),
    "yearfirst": ("yearfirst", True, "24/01/02 is in 2024"),
    "no-clock": ("time_column", False, "read the table without a clock"),
}


def _parser(name: str, description: str, without: set[str]) -> MagicArgumentParser:
    parser = MagicArgumentParser(name, description=description)
    parser.add_argument(
        "source", nargs="*", metavar="SOURCE", help="a file, folder, pattern or server address"
    )
    for option, (value, advice) in OPTIONS.items():
        if option not in without:
            many = option in LISTS or option in ("start", "end")
            parser.add_argument(f"--{option}", metavar=value, help=advice, nargs="+" if many else None)
    for flag, (option, meaning, advice) in FLAGS.items():
        parser.add_argument(f"--{flag}", dest=option, action="store_const", const=meaning, help=advice)
    parser.add_argument("-h", "--help", action="store_true", help="show this help")
    return parser


READ = _parser(
    "%historian",
    "Read a historian export or server, and show the report. $name and {expression} take Python values. "
    "As %%%%historian, the cell's body is the SQL query.",
    without={"search"},
)
LIST = _parser(
    "%historian_tags", "List and search the tags of a source without loading it.", {"tags", "every"}
)


class CellError(DataError):
    """Bad input shows as its message, without a traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"DataError: {self}"]


@magics_class
class HistorianMagics(Magics):
    @no_var_expand
    @line_cell_magic
    def historian(self, line: str, cell: str | None = None) -> Any:
        return self._run(READ, read_historian, line, cell, "history")

    @no_var_expand
    @line_cell_magic
    def historian_tags(self, line: str, cell: str | None = None) -> Any:
        return self._run(LIST, list_tags, line, cell, None)

    historian.__doc__, historian_tags.__doc__ = READ.format_help(), LIST.format_help()

    def _run(
        self, parser: MagicArgumentParser, read: Any, line: str, cell: str | None, name: str | None
    ) -> Any:
        assert self.shell is not None
        variables = self.shell.user_ns
        options = parse_line(parser, line, variables)
        if options.pop("help") or not line.strip():
            print(parser.format_help())
            return None
        name = options.pop("as", name)
        if name is not None and (not str(name).isidentifier() or keyword.iskeyword(name)):
            raise UsageError(f"--as needs a Python name such as fan, not {name!r}.")
        if query := cell or options.get("query"):
            names = SQL_PARAMETER.findall(query)
            options |= {
                "query": query,
                "params": {each: variables[each] for each in names if each in variables},
            }
        try:
            result = read(**options)
        except DataError as error:
            raise CellError(in_magic_terms(str(error))) from None
        if name:
            variables[name] = result
        return result


def parse_line(parser: MagicArgumentParser, line: str, variables: dict[str, Any]) -> dict[str, Any]:
    """The options for `read_historian`. Backslashes are kept, so Windows paths need no doubling."""
    if line.count('"') % 2:
        raise UsageError("A double quote is never closed.")
    written = WORD.findall(re.sub(r"\s#\s[^\"']*$", "", line))
    words = [part for word in written for part in (word.split("=", 1) if word.startswith("--") else [word])]
    # The parser sees stand-ins, so values may be any object and a password never reaches its messages.
    values = {f"<{n}>": word for n, word in enumerate(words) if not re.fullmatch(r"--[\w-]+|-h", word)}
    stand_ins = [f"<{n}>" if f"<{n}>" in values else word.replace("_", "-") for n, word in enumerate(words)]
    parsed, extra = parser.parse_known_args(stand_ins)
    if misspelt := [word for word in extra if word not in values]:
        raise UsageError(f"There is no option {misspelt[0]}. {parser.prog} --help lists them.")
    parsed.source += extra
    options: dict[str, Any] = {}
    for option, given in vars(parsed).items():
        if isinstance(given, list):
            options[option] = _gathered(option, [values[each] for each in given], variables)
        elif given is not None:
            options[option] = _value(values[given], variables) if given in values else given
    if isinstance(options.get("timeout"), str) and re.fullmatch(r"\d+\.?\d*", options["timeout"]):
        options["timeout"] = float(options["timeout"])
    return options


def _gathered(option: str, words: list[str], variables: dict[str, Any]) -> Any:
    if option in ("tags", "missing", "quality"):
        words = [
            part
            for word in words
            for part in ([word] if re.search("[\"'{]", word) else word.split(","))
            if part
        ]
    values = [_value(word, variables) for word in words]
    is_text = all(isinstance(value, str) for value in values)
    if option == "source":
        if len(words) == 1 and words[0] in variables and not os.path.exists(words[0]):  # noqa: PTH110
            return variables[words[0]]
        has_spaces = is_text and os.path.exists(" ".join(values))  # noqa: PTH110
        return " ".join(values) if has_spaces or not values else values[0] if len(values) == 1 else values
    if option in ("start", "end", "search") and is_text:
        return " ".join(values)
    return values[0] if len(values) == 1 else values


def _value(word: str, variables: dict[str, Any]) -> Any:
    """A whole word that names a variable gives the object itself. What names none stays as it was typed."""

    def looked_up(found: re.Match[str]) -> Any:
        try:
            return (
                eval(found["name"] or found["code"], variables) if found["code"] else variables[found["name"]]
            )
        except (KeyError, NameError, SyntaxError):
            return found[0]

    if not VARIABLE.fullmatch(word):
        word = QUOTED.sub(lambda found: found[1] or found[2] or "", word)
    if whole := VARIABLE.fullmatch(word):
        return looked_up(whole)
    return VARIABLE.sub(lambda found: str(looked_up(found)), word)


def in_magic_terms(message: str) -> str:
    """Advice such as `dayfirst=True` with its spelling on the magic's line."""
    for flag, (option, meaning, _) in FLAGS.items():
        message = message.replace(f"{option}={meaning}", f"{option}={meaning} (--{flag})")
    names = "|".join(option.replace("-", "_") for option in OPTIONS)
    return re.sub(
        rf'\b({names})=(?:"([^"]*)"|\[([^\]]*)\])',
        lambda found: f"{found[0]} (--{found[1].replace('_', '-')} {found[2] or found[3]})",
        message,
    )


def _complete(shell: Any, event: Any) -> list[str]:
    """Options after two dashes, tags after --tags, and otherwise files."""
    typed = event.text_until_cursor
    parser = LIST if "historian_tags" in event.command else READ
    word = typed.rpartition(" ")[2]
    options = re.findall(r"(?<=\s)--[\w-]+(?=\s)", typed)
    if word.startswith("-"):
        found = sorted(set(re.findall(r"--[a-z-]+", parser.format_usage())))
    elif options[-1:] == ["--tags"]:
        found = [f'"{tag}"' if re.search(r"[\s,]", tag) else tag for tag in _tags_of(typed, shell.user_ns)]
    else:
        folder = word[: max(word.rfind("/"), word.rfind("\\")) + 1]
        paths = Path(folder).expanduser().glob("[!.]*")
        found = sorted(folder + path.name + "/" * path.is_dir() for path in paths if " " not in path.name)
    # IPython replaces only the part of the word that it takes for a symbol.
    return [event.symbol + each[len(word) :] for each in found if each.startswith(word)]


def _tags_of(typed: str, variables: dict[str, Any]) -> list[str]:
    """Only a file is opened for a key press, never a server."""
    try:
        source = parse_line(READ, typed.partition(" ")[2].partition(" --")[0], variables)["source"]
        return list(list_tags(source).index) if Path(source).expanduser().exists() else []
    except (DataError, OSError, TypeError, UsageError):
        return []


def register(ipython: Any) -> None:
    ipython.register_magics(HistorianMagics)
    ipython.set_hook("complete_command", _complete, re_key=r"\s*%%?historian(_tags)?\s")
