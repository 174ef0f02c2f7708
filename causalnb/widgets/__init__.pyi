from .effect_explorer import EffectExplorer as EffectExplorer
from .expert_editor import ExpertEditor as ExpertEditor
from .history_explorer import HistoryExplorer as HistoryExplorer
from .network_diff import NetworkDiffViewer as NetworkDiffViewer
from .threshold_explorer import ThresholdExplorer as ThresholdExplorer
from .valve_fitter import ValveFitter as ValveFitter
