"""One machine of a fleet in the EffectExplorer."""

from typing import Any

from causalnb.fleet.result import Fleet
from causalnb.widgets.effects.explorer import EffectExplorer
from causalnb.widgets.kit.source import literal, name_of


def explore_machine(fleet: Fleet, name: Any, events: Any) -> EffectExplorer:
    timeline, source = fleet.timeline(name), f"{name_of(fleet, 'fleet')}.timeline({literal(name)})"
    return EffectExplorer(timeline, events, title=f"{timeline.title}: {name}", source=source)
