"""The widgets. Each shows a result, calls its engine, and hands the user's choices back."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
