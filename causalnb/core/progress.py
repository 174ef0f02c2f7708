"""Progress and stopping. Engines loop through `tracked`; a widget listens through `watched_by`."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BEFORE_BAR = 1.0
POLL_SECONDS = 0.1
"""How long to wait for a task before looking for Stop again."""


class Stopped(BaseException):
    """The user pressed Stop. Like KeyboardInterrupt, it passes through `except Exception`."""


@dataclass
class Watcher:
    """Takes the place of the progress bar: `report(label, done, total)` is called at every step."""

    report: Callable[[str, int, int | None], None] = lambda label, done, total: None
    stop: threading.Event = field(default_factory=threading.Event)


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def check_stop() -> None:
    """Raise Stopped if the watcher asked for it. Long work calls this at least twice a second."""
    watcher = _watcher.get()
    if watcher and watcher.stop.is_set():
        raise Stopped


@contextmanager
def stoppable() -> Iterator[None]:
    """For another library's long work, which never looks for Stop: raise Stopped in it, as Ctrl+C would."""
    watcher, worker = _watcher.get(), ctypes.c_ulong(threading.get_ident())
    left, leaving = threading.Event(), threading.Lock()

    def watch() -> None:
        while watcher and not left.wait(POLL_SECONDS):
            with leaving:
                if watcher.stop.is_set() and not left.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(Stopped))
                    return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with leaving:
            left.set()


def tracked(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, showing progress once the loop has taken a second, and obeying Stop."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    watcher, started, bar = _watcher.get(), time.monotonic(), None
    try:
        for done, item in enumerate(items):
            check_stop()
            if watcher:
                watcher.report(label, done, total)
            elif bar is not None:
                bar.update()
            elif time.monotonic() - started > SECONDS_BEFORE_BAR:
                from tqdm import tqdm

                # Text: tqdm's widget leaves "model not found" in a notebook. Jupyter paints stderr red.
                stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
                bar = tqdm(desc=label, total=total, initial=done, leave=False, file=stream)
            yield item
    finally:
        if bar is not None:
            bar.close()
