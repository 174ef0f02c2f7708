from .effect_explorer import EffectExplorer as EffectExplorer
