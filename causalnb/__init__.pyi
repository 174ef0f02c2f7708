from . import datasets as datasets
from . import widgets as widgets
from .core.errors import DataError as DataError
from .core.storage import load as load
from .historian.history import History as History
from .historian.usable import usable_rows as usable_rows
from .lab.notebooks import new_notebook as new_notebook
from .views.report import report as report

__version__: str
