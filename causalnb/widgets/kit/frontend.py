"""The bridge to the front-end files in the `widgets` folder."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import anywidget
import ipywidgets
import numpy as np
import traitlets

from causalnb.core.files import bundled
from causalnb.views import palette

LOCAL_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def read_source(name: str) -> str:
    return (bundled("widgets") / name).read_text(encoding="utf-8")


def module(name: str) -> str:
    """A module with the files that it imports written out before it: anywidget loads one text."""
    sources: dict[str, str] = {}

    def add(file: str) -> None:
        source = read_source(file)
        for imported in LOCAL_IMPORT.findall(source):
            add(imported)
        sources.setdefault(file, LOCAL_IMPORT.sub("", source))

    add(name)
    return "\n".join(sources.values())


def theme_css() -> str:
    """theme.css, after the palette as --cnb-blue, --cnb-orange and so on."""
    colours = {
        name: value for name, value in vars(palette).items() if name.isupper() and isinstance(value, str)
    }
    variables = "".join(f"--cnb-{name.lower()}: {value};" for name, value in colours.items())
    return f":root {{{variables}}}\n{read_source('theme.css')}"


def plain(value: Any) -> Any:
    """The value as plain JSON. One numpy.bool_ or NaN in a trait breaks every widget after a page reload."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return str(value)


class Synced(traitlets.TraitType):
    """A trait that the browser sees, made plain JSON as it is set: `edges = Synced([])`."""

    metadata = {"sync": True}  # noqa: RUF012

    def validate(self, obj: Any, value: Any) -> Any:
        return plain(value)


class FrontEnd(anywidget.AnyWidget):
    """A widget drawn by one of our modules, which reports with `model.send({event, ...})`."""

    def on_event(self, event: str, handler: Callable[[dict[str, Any]], object]) -> None:
        def receive(_widget: object, content: dict[str, Any], _buffers: object) -> None:
            if content.get("event") == event:
                handler(content)

        self.on_msg(receive)


def widgets_in(value: Any) -> Iterable[ipywidgets.Widget]:
    if isinstance(value, ipywidgets.Widget):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from widgets_in(each)


def close_all(value: Any) -> None:
    """Close widgets with all that they hold (children, layouts, marks, scales), which `close` leaves open."""
    for widget in widgets_in(value):
        if widget.comm is not None:
            held = [getattr(widget, name) for name in widget.keys if widget.trait_metadata(name, "to_json")]
            widget.close()
            close_all(held)
