from . import datasets as datasets
from . import widgets as widgets
from .core.errors import DataError as DataError
from .core.storage import load as load
from .effects.binary import estimate_att as estimate_att
from .effects.timeline import effect_timeline as effect_timeline
from .fleet.analysis import analyse_fleet as analyse_fleet
from .historian.catalog import list_tags as list_tags
from .historian.history import History as History
from .historian.reader import read_historian as read_historian
from .historian.usable import usable_rows as usable_rows
from .lab.notebooks import new_notebook as new_notebook
from .valve.curve import Curve as Curve
from .valve.fitting import fit_valve_curve as fit_valve_curve
from .valve.signals import equivalent_flow as equivalent_flow
from .views.report import report as report

__version__: str
from .discovery.comparison import compare_models as compare_models
from .discovery.expert import Expert as Expert
from .discovery.fitting import discover as discover
from .discovery.result import Discovery as Discovery
from .network.difference import compare_networks as compare_networks
from .network.monitor import FaultMonitor as FaultMonitor
from .network.sliding import sliding_networks as sliding_networks
from .network.snapshot import similarity_network as similarity_network
