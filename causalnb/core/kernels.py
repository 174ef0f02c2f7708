"""How kernels are compiled: once per install, with a notice, and free of the GIL."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that loops vectorise. NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile a numeric function with numba. Run kernels side by side with `run_tasks`, never `prange`."""
    options: dict[str, Any] = {"nogil": True, "fastmath": FAST_MATH, "error_model": "numpy"}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        compiled = numba.njit(**options)(function)
    if isinstance(compiled, CPUDispatcher):  # NUMBA_DISABLE_JIT leaves the plain function
        compiled.__class__ = _Kernel
    return cast(Function, compiled)


class _Kernel(CPUDispatcher):
    """numba turns an interrupt into a SystemError when the kernel returns an array. This turns it back."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().__call__(*arguments, **options)
        except SystemError as error:
            cause = error.__cause__
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if cause is None:
                raise
            raise cause from None


class _CompileNotice(event.Listener):
    shown = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.shown and compiling.data["dispatcher"].py_func.__module__.startswith("causalnb."):
            self.shown = True
            print("causalnb is compiling its kernels. This happens once per install.", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
