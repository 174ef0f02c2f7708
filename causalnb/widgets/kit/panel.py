"""The frame that every widget stands in."""

import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any, Self

import ipywidgets
from IPython.display import display

from causalnb.core.errors import DataError
from causalnb.core.result import Result
from causalnb.views.html import cell_html
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import row
from causalnb.widgets.kit.frontend import FrontEnd, Synced, close_all, module, theme_css, widgets_in
from causalnb.widgets.kit.job import Job


class CodeLine(FrontEnd):
    """The state as code, with a Copy button. It also brings the theme and panel.js to the page."""

    _esm = module("panel.js")
    _css = theme_css()
    code = Synced("")
    hides = Synced("")
    """The class of the static view, which is needless once this line is drawn."""


class Panel(ipywidgets.VBox):
    """A title, a verdict in words, a body and the line of code that repeats what was clicked.

        class Smoother(Panel):
            def __init__(self, series):
                super().__init__("Smoother")
                self._series, self._name = series, name_of(series, "series")
                self._width = slider("Width", 5, 1, 99, 1)
                self.watch(self._width, self._redraw)
                self.show(row(self._width, self.button("Fit", self._fit)), chart)
                self._redraw()

            result = property(lambda self: smooth(self._series, self._width.value))
            code = property(lambda self: call("smooth", self._name, width=self._width.value))

            def _redraw(self):
                self.say(self.result.verdict)  # also refreshes the code line

            def _fit(self):
                self.job.run(lambda: fit(self._series), then=self._show_fit, label="Fitting")

    Check the arguments before `super().__init__`, so that a refused call leaves no widget open.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self.verdict = ""
        self.error = ""
        self.job = Job(self.show_error)
        self._verdict_line, self._error_line, self._empty_line = (ipywidgets.HTML() for _ in range(3))
        self._body = ipywidgets.VBox().add_class("cnb-body")
        self._code_line = CodeLine(hides=f"cnb-static-{uuid.uuid4().hex}")
        header = row(ipywidgets.HTML(markup.text(title, "title")), self.job).add_class("cnb-header")
        self._verdict_line.add_class("cnb-verdict")
        lines = [self._verdict_line, self._error_line, self._empty_line]
        super().__init__([header, *lines, self._body, self._code_line])
        for name in ("cnb-panel", "tex2jax_ignore", "mathjax_ignore"):
            self.add_class(name)

    @property
    def result(self) -> Any:
        """The present state as an object, or None while there is none."""
        raise NotImplementedError

    @property
    def code(self) -> str:
        """Python that gives `result` again without the widget."""
        raise NotImplementedError

    def show(self, *parts: ipywidgets.Widget) -> None:
        """Fill the body. Parts kept as attributes of the panel are closed with it, shown or not."""
        self._body.children = parts
        self._empty_line.value = ""

    def show_empty(self, advice: str, *parts: ipywidgets.Widget) -> None:
        """In place of the body: why there is nothing to draw, what to do, and any controls that do it."""
        self._body.children = parts
        self._empty_line.value = markup.text(advice, "empty")

    def say(self, verdict: str) -> None:
        """Set the verdict, and bring the code line up to date."""
        self.verdict = verdict
        self._verdict_line.value = markup.text(verdict)
        self.refresh_code()

    def refresh_code(self) -> None:
        self._code_line.code = self.code

    def show_error(self, error: Exception | str | None) -> None:
        """Show a problem above the body, or clear it with None. A bug comes with its traceback, folded."""
        if error is None or isinstance(error, str | DataError | ImportError | OSError):
            self.error = str(error or "")
            self._error_line.value = self.error and markup.text(self.error, "error")
            return
        self.error = f"Unexpected {type(error).__name__}: {error}"
        trace = escape("".join(traceback.format_exception(error)))
        self._error_line.value = markup.text(self.error, "error") + markup.folded(
            "Details", f"<pre>{trace}</pre>"
        )

    @contextmanager
    def errors_in_place(self) -> Iterator[None]:
        """For callbacks, whose errors Jupyter would hide in its log. It clears the last error first."""
        self.show_error(None)
        try:
            yield
        except Exception as error:
            self.show_error(error)

    def guarded(self, handler: Callable[..., object]) -> Callable[..., None]:
        """The handler, with its errors shown in place: `view.on_select(self.guarded(self._pick))`."""

        def handle(*arguments: Any) -> None:
            with self.errors_in_place():
                handler(*arguments)

        return handle

    def watch(self, control: ipywidgets.Widget, handler: Callable[[], object], trait: str = "value") -> None:
        """Call `handler()` when the control changes, with its errors shown in place."""
        control.observe(self.guarded(lambda _change: handler()), trait)

    def button(
        self, label: str, handler: Callable[[], object], *, primary: bool = False, **options: Any
    ) -> ipywidgets.Button:
        """A button that calls `handler()`. The options are ipywidgets', such as `icon` and `tooltip`."""
        button = ipywidgets.Button(description=label, button_style="primary" if primary else "", **options)
        button.on_click(self.guarded(lambda _button: handler()))
        return button

    def wait(self, timeout: float | None = None) -> Self:
        """For scripts: block until background work is done, and raise its error if it had one."""
        self.job.wait(timeout)
        return self

    def static_html(self) -> str:
        """What stands in a saved notebook, or where the widget cannot be drawn."""
        if isinstance(result := self.result, Result):
            return cell_html(result)
        return f"<p><b>{escape(self.title)}.</b> {escape(self.verdict)}</p>"

    def close(self) -> None:
        """Stop the work and free every part. Other panels that this one is linked to stay open."""
        if getattr(self, "comm", None) is None:
            return
        self.job.stop()
        attributes = [value for name, value in vars(self).items() if not name.startswith("_trait")]
        parts = [part for part in widgets_in(attributes) if not isinstance(part, Panel)]
        super().close()
        close_all([self.children, self.layout, parts])

    def __repr__(self) -> str:
        return f"{self.title}: {self.verdict}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = super()._repr_mimebundle_(**options)
        static = (
            f'<div class="{self._code_line.hides} tex2jax_ignore mathjax_ignore">{self.static_html()}</div>'
        )
        return {**bundle, "text/plain": repr(self), "text/html": static}

    def _ipython_display_(self) -> None:
        """Two outputs: given one, JupyterLab says "model not found" and leaves its HTML unused."""
        if self.comm is not None:
            bundle = self._repr_mimebundle_()
            static = bundle.pop("text/html")
            display(bundle, {"text/html": static}, raw=True)
