from .discovery.expert_editor import ExpertEditor as ExpertEditor
from .discovery.threshold_explorer import ThresholdExplorer as ThresholdExplorer
from .effects.explorer import EffectExplorer as EffectExplorer
from .historian.explorer import HistoryExplorer as HistoryExplorer
from .network.viewer import NetworkDiffViewer as NetworkDiffViewer
from .valve.fitter import ValveFitter as ValveFitter
