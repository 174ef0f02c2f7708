from . import datasets as datasets
from . import widgets as widgets
from .core.errors import DataError as DataError
from .core.storage import load as load
from .historian.history import History as History
from .historian.usable import usable_rows as usable_rows

__version__: str
