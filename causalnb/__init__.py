"""Causal networks, valve curves and fault location from plant historian data."""

from typing import Any

import lazy_loader

# The public names stand in __init__.pyi and are imported on first use, which keeps this import quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.1.0"


def load_ipython_extension(ipython: Any) -> None:
    """Register the magics; `%load_ext causalnb` calls this."""
    from causalnb.magics import register
    from causalnb.template_magic import TemplateMagics

    register(ipython)
    ipython.register_magics(TemplateMagics)
