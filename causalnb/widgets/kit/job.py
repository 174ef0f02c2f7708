"""Long work in the background, so that the notebook stays usable and Stop is heard."""

import contextvars
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from typing import Any

import ipywidgets

from causalnb.core.progress import Stopped, Watcher, watched_by

SECONDS_BETWEEN_REPORTS = 0.1


@dataclass
class Request:
    work: Callable[[], Any]
    then: Callable[[Any], object] | None
    stopped: Callable[[], object] | None
    label: str
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    watcher: Watcher = field(default_factory=Watcher)
    replaced: bool = False


class Job(ipywidgets.HBox):
    """A progress bar and a Stop button over one thread. Every Panel has one, as `self.job`.

        self.job.run(lambda: effect_timeline(data, graph), then=self._show, label="Matching")

    The latest request wins: it replaces one that waits and stops one that runs, so nothing queues.
    Work shows progress and obeys Stop through `core.progress.tracked`. A redraw of under 100 ms needs
    no Job: the browser holds a slider's next value until the kernel is idle.
    """

    def __init__(self, on_error: Callable[[Exception], object] = lambda error: None) -> None:
        self._on_error = on_error
        self._lock = threading.Lock()
        self._idle = threading.Event()
        self._idle.set()
        self._running: Request | None = None
        self._waiting: Request | None = None
        self._reported_at = 0.0
        self.error: Exception | None = None
        self.status = ipywidgets.HTML()
        self.stop_button = ipywidgets.Button(description="Stop", icon="stop")
        self.stop_button.on_click(lambda _: self.stop())
        super().__init__([self.status, self.stop_button])
        self.add_class("cnb-job")

    @property
    def busy(self) -> bool:
        return not self._idle.is_set()

    def run(
        self,
        work: Callable[[], Any],
        then: Callable[[Any], object] | None = None,
        label: str = "Working",
        *,
        stopped: Callable[[], object] | None = None,
        interrupt: bool = True,
    ) -> None:
        """Call `work()` and then `then(its value)`, both on the job's thread; or `stopped()` after Stop.

        With `interrupt=False` running work finishes and is shown first, which suits a dragged slider.
        """
        with self._lock:
            self._waiting = Request(work, then, stopped, label)
            if self._running and interrupt:
                self._running.replaced = True
                self._running.watcher.stop.set()
            if self._idle.is_set():
                self._idle.clear()
                self.add_class("cnb-busy")
                # ipykernel finds the cell that an update belongs to in the context.
                context = contextvars.copy_context()
                threading.Thread(target=context.run, args=[self._serve], name="cnb-job", daemon=True).start()

    def stop(self) -> None:
        """What the Stop button does."""
        with self._lock:
            for request in (self._running, self._waiting):
                if request:
                    request.watcher.stop.set()

    def wait(self, timeout: float | None = None) -> None:
        """Block until the work is done and shown, and raise its error if it had one."""
        started = time.monotonic()
        try:
            while not self._idle.wait(0.05):  # short waits let Windows deliver an interrupt
                if timeout is not None and time.monotonic() - started > timeout:
                    raise TimeoutError(f"Still working after {timeout} s.")
        except KeyboardInterrupt:
            self.stop()
            raise
        if self.error:
            raise self.error

    def _serve(self) -> None:
        while request := self._next():
            request.context.run(self._perform, request)

    def _next(self) -> Request | None:
        with self._lock:
            self._running, self._waiting = self._waiting, None
            if self._running is None:
                self.remove_class("cnb-busy")
                self._idle.set()
            return self._running

    def _perform(self, request: Request) -> None:
        self.error = None
        self._show_progress(request.label, 0, None)
        request.watcher.report = self._report
        try:
            self.status.value = self._outcome(request)
        except Exception as error:
            self.status.value = ""
            if not request.replaced:
                self.error = error
                self._on_error(error)

    def _outcome(self, request: Request) -> str:
        try:
            with watched_by(request.watcher):
                value = None if request.watcher.stop.is_set() else request.work()
                if request.watcher.stop.is_set():
                    raise Stopped
                if request.then:
                    request.then(value)
        except Stopped:
            if not request.replaced:
                if request.stopped:
                    request.stopped()
                return "Stopped."
        return ""

    def _report(self, label: str, done: int, total: int | None) -> None:
        if time.monotonic() - self._reported_at > SECONDS_BETWEEN_REPORTS:
            self._show_progress(label, done, total)

    def _show_progress(self, label: str, done: int, total: int | None) -> None:
        self._reported_at = time.monotonic()
        amount = f' value="{done}" max="{total}"' if total else ""
        self.status.value = f"{escape(label)} <progress{amount}></progress>"
