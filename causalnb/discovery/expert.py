"""What the engineer knows for certain about which tag drives which."""

import json
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import networkx as nx

from causalnb.core.errors import DataError, check_choice, unknown
from causalnb.core.files import PathLike, writing
from causalnb.core.storage import Storable
from causalnb.historian.table import Tag

Pair = tuple[Tag, Tag]

KINDS = {
    "required": "The first tag drives the second directly.",
    "forbidden": "The first tag does not drive the second directly.",
    "no_influence": "The first tag does not reach the second by any path.",
}
FILE_FORMAT = 1


def arrow(*tags: Tag) -> str:
    return " → ".join(map(str, tags))


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Expert(Storable):
    """Statements as (cause, effect) pairs. They score the fits and rule the final graph; no fit sees them."""

    required: tuple[Pair, ...]
    forbidden: tuple[Pair, ...]
    no_influence: tuple[Pair, ...]

    def __init__(
        self, required: Iterable[Pair] = (), forbidden: Iterable[Pair] = (), no_influence: Iterable[Pair] = ()
    ) -> None:
        for kind, pairs in zip(KINDS, (required, forbidden, no_influence), strict=True):
            object.__setattr__(self, kind, _checked_pairs(kind, pairs))
        self._refuse_contradictions()

    def statements(self) -> dict[Pair, str]:
        """The kind of each named pair. "No influence" includes "forbidden"."""
        return {pair: kind for kind in KINDS for pair in getattr(self, kind)}

    def with_edge(self, cause: Tag, effect: Tag, kind: str | None) -> Self:
        """A copy in which this pair is of this kind, or is not named if `kind` is None."""
        lists = {name: [pair for pair in getattr(self, name) if pair != (cause, effect)] for name in KINDS}
        if kind is not None:
            check_choice("kind of statement", kind, KINDS)
            lists[kind].append((cause, effect))
        return type(self)(**lists)

    def renamed(self, rename: Callable[[Tag], Tag]) -> Self:
        return type(self)(*([(rename(a), rename(b)) for a, b in getattr(self, kind)] for kind in KINDS))

    def to_text(self) -> str:
        """The statements as TOML, for reading and editing."""
        lines = ["# Expert knowledge for causalnb. Each pair is [cause, effect].", f"format = {FILE_FORMAT}"]
        for kind, meaning in KINDS.items():
            pairs = [json.dumps(pair, ensure_ascii=False) for pair in getattr(self, kind)]
            lines += ["", f"# {meaning}", f"{kind} = [", *(f"    {pair}," for pair in pairs), "]"]
        return "\n".join(lines).replace("\x7f", r"\u007f") + "\n"  # the one character that only JSON allows

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            content = tomllib.loads(text.removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise DataError(f"This is not a file of expert knowledge, or it is damaged: {error}") from error
        if content.pop("format", FILE_FORMAT) != FILE_FORMAT:
            raise DataError("This expert knowledge was saved by a newer causalnb. Upgrade to open it.")
        for key in content.keys() - KINDS.keys():
            raise unknown("kind of statement", key, KINDS)
        return cls(**content)

    def save(self, path: PathLike, *, overwrite: bool = False) -> Path:
        """Write a TOML file that `Expert.load` and `causalnb.load` open."""
        with writing(path, overwrite) as draft:
            draft.write_text(self.to_text(), encoding="utf-8")
        return Path(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        try:
            return cls.from_text(Path(path).expanduser().read_text(encoding="utf-8"))
        except (DataError, OSError, UnicodeDecodeError) as error:
            raise DataError(f"{path} could not be opened. {error}") from error

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expert) and self.statements() == other.statements()

    def __hash__(self) -> int:
        return hash(frozenset(self.statements().items()))

    def __repr__(self) -> str:
        named = [f"{kind}={list(getattr(self, kind))!r}" for kind in KINDS if getattr(self, kind)]
        return f"Expert({', '.join(named)})"

    def _refuse_contradictions(self) -> None:
        for pair in self.required:
            if pair in self.forbidden:
                raise DataError(f"{arrow(*pair)} is both required and forbidden. Keep one of the two.")
        required = nx.DiGraph(list(self.required))
        if not nx.is_directed_acyclic_graph(required):
            cycle = [cause for cause, _ in nx.find_cycle(required)]
            raise DataError(
                f"The required edges form a cycle: {arrow(*cycle, cycle[0])}. Leave one of them out. "
                "A control loop's way back is found from the data, by its delay."
            )
        for cause, effect in self.no_influence:
            if cause in required and effect in required and nx.has_path(required, cause, effect):
                path = arrow(*nx.shortest_path(required, cause, effect))
                raise DataError(f"{cause} is said to have no influence on {effect}, yet {path} is required.")


def _checked_pairs(kind: str, pairs: Iterable[Pair] | None) -> tuple[Pair, ...]:
    checked = []
    for pair in pairs if isinstance(pairs, Iterable) else [] if pairs is None else [pairs]:
        tags = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else []
        if len(tags) != 2 or not all(isinstance(tag, Tag) for tag in tags):
            raise DataError(
                f'{kind} must be a list of pairs like [("current", "damper")]; it holds {pair!r}.'
            )
        cause, effect = (tag.item() if hasattr(tag, "item") else tag for tag in tags)  # NumPy's scalars
        if cause == effect:
            raise DataError(f"{arrow(cause, effect)} in {kind} joins a tag to itself. Name two tags.")
        checked.append((cause, effect))
    return tuple(dict.fromkeys(checked))
