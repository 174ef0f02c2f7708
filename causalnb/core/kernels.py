"""How kernels are compiled: once per install, with a notice, and free of the GIL."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that loops vectorise. NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a numeric function with numba. Run kernels side by side with `run_tasks`, never `prange`."""
    options: dict[str, Any] = {"nogil": True, "fastmath": FAST_MATH, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    shown = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.shown and compiling.data["dispatcher"].py_func.__module__.startswith("causalnb."):
            self.shown = True
            print("causalnb is compiling its kernels. This happens once per install.", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
