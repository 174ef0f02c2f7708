"""Controls and arrangements in the family's look. Other ipywidgets controls are themed by the Panel too."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets

from causalnb.widgets.kit import markup
from causalnb.widgets.kit.frontend import FrontEnd, Synced, module


def row(*parts: ipywidgets.Widget) -> ipywidgets.HBox:
    """Controls side by side, wrapping when the notebook is narrow."""
    return ipywidgets.HBox(parts).add_class("cnb-row")


def columns(*parts: ipywidgets.Widget, widths: Sequence[int] | None = None) -> ipywidgets.HBox:
    """Figures side by side in the given proportions, and one below the other when they no longer fit."""
    for part, width in zip(parts, widths or [1] * len(parts), strict=True):
        part.layout.flex = f"{width} 1 0"
    return ipywidgets.HBox(parts).add_class("cnb-columns")


def stack(*parts: ipywidgets.Widget) -> ipywidgets.VBox:
    """Parts one below the other."""
    return ipywidgets.VBox(parts).add_class("cnb-section")


def section(heading: str, *parts: ipywidgets.Widget) -> ipywidgets.VBox:
    """Parts under a small heading."""
    return stack(ipywidgets.HTML(markup.text(heading, "heading")), *parts)


def shown(part: ipywidgets.DOMWidget, visible: bool) -> None:
    """Show or hide a part. Under `display: none`, a bqplot figure would measure nothing and log errors."""
    if visible != is_shown(part):
        (part.remove_class if visible else part.add_class)("cnb-hidden")


def is_shown(part: ipywidgets.DOMWidget) -> bool:
    return "cnb-hidden" not in part._dom_classes


def slider(
    label: str, value: float, low: float, high: float, step: float, tooltip: str = ""
) -> ipywidgets.FloatSlider | ipywidgets.IntSlider:
    """A slider with a readout that can be typed in; of whole numbers if `step` is an int."""
    kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, description=label, tooltip=tooltip)


def choice(options: Mapping[str, Any], value: Any = None, **more: Any) -> ipywidgets.ToggleButtons:
    """A few alternatives as joined buttons: `choice({"Graph": "graph", "Matrix": "matrix"})`."""
    if value is not None:
        more["value"] = value
    return ipywidgets.ToggleButtons(options=list(options.items()), **more)


def dropdown(label: str, options: Mapping[str, Any], value: Any = None) -> ipywidgets.Dropdown:
    """Many alternatives, by label: `dropdown("Flow", {book.label(tag): tag for tag in book.names})`."""
    chosen = {} if value is None else {"value": value}
    return ipywidgets.Dropdown(options=list(options.items()), description=label, **chosen)


class Download(FrontEnd):
    """A button that saves a file on the user's own computer, which need not be the server.

        Download("Download CSV", "valve.csv", lambda: table.to_csv(), self.show_error)

    `content()` gives bytes or text when the button is pressed.
    """

    _esm = module("download.js")
    label = Synced("")
    filename = Synced("")
    disabled = Synced(False)

    def __init__(
        self,
        label: str,
        filename: str,
        content: Callable[[], bytes | str],
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        super().__init__(label=label, filename=filename)
        self.content, self._on_error = content, on_error
        self.on_event("download", self._send_file)

    def _send_file(self, _message: object) -> None:
        try:
            content = self.content()
        except Exception as error:
            if self._on_error is None:
                raise
            self._on_error(error)
        else:
            self.send({"event": "file"}, [content.encode() if isinstance(content, str) else content])
