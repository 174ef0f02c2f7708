"""`analyse_fleet`: the same analysis for every machine, here or on a cluster."""

import inspect
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from causalnb.core.errors import DataError, check_choice, check_number, counted, unknown
from causalnb.core.tasks import run_tasks
from causalnb.discovery.expert import Expert
from causalnb.discovery.fitting import discover
from causalnb.effects.lengths import duration
from causalnb.effects.links import edges_of
from causalnb.effects.window import SCALES
from causalnb.fleet.machine import FAILED, Machine, Recipe
from causalnb.fleet.result import Fleet
from causalnb.fleet.sources import sources_of
from causalnb.historian.request import Request
from causalnb.historian.usable import Running

MACHINES_AT_ONCE = 4
"""Without a cluster. Each holds its rows in memory, and spreads its own work over the cores."""
CRASHED = "Its worker died each time, even with this machine alone. Most often the memory ran out."


def analyse_fleet(
    machines: Any,
    graph: Any = None,
    window: Any = "24h",
    step: Any = "1h",
    scale: str = "direction",
    *,
    expert: Expert | None = None,
    watch: Any = None,
    running: Running = None,
    min_change: float = 0.15,
    discovery: Mapping[str, Any] | None = None,
    machine_column: str | None = None,
    seed: int = 0,
    client: Any = None,
    **reading: Any,
) -> Fleet:
    """Follow every machine's links over time, and rank the machines by how much their links changed.

    machines: a folder, pattern or list with a file or folder per machine; a dict of names and sources
        (what `read_historian` reads, tables, or functions that return one); or Parquet, or a DataFrame,
        whose `machine_column` names each row's machine.
    graph: the links of every machine. Without it each machine's own are discovered, with `expert` and
        the further options of `discover` in `discovery`, such as {"model": "direct"}.
    window, step, scale, watch, running: as in `effect_timeline`. min_change: as in its `changes`.
    client: a Dask client. Its workers read the files, so they must see them under the same paths.
    Other options, such as tags, start, end, every and tz, go to `read_historian`.
    """
    _check(window, step, scale, expert, discovery or {}, graph)
    check_number("min_change", min_change, 0, 2)
    check_number("seed", seed, 0, 2**32 - 1, whole=True)
    reading = {name: value for name, value in reading.items() if value is not None}
    if (tags := reading.get("tags")) is not None:
        reading["tags"] = list(tags) if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]
    shared = {"running": running, "seed": seed}
    recipe = Recipe(
        reading=reading,
        graph=_plain_edges(graph),
        discovery={"expert": expert, **shared, **(discovery or {})},
        timeline={"window": window, "step": step, "scale": scale, "watch": _plain_edges(watch), **shared},
        min_change=min_change,
    )
    if recipe.graph == [] and not recipe.timeline["watch"]:
        raise DataError("The graph has no edges. Leave it out to discover each machine's own.")
    settings = {
        "graph": "discovered for each machine" if graph is None else "given",
        **{"window": str(window), "step": str(step), "scale": scale, "min_change": min_change, "seed": seed},
        **({"running": running} if isinstance(running, str | bool) else {}),
        **Request.of(reading).settings(),
    }
    sources, damaged = sources_of(machines, machine_column, client)
    outcomes = run_tasks(
        recipe.analyse,
        sources.values(),
        "Analysing machines",
        client=client,
        threads=MACHINES_AT_ONCE,
        if_crashed=lambda source: Machine(status=FAILED, verdict=CRASHED),
    )
    if all(machine.status == FAILED for machine in outcomes):
        reason, _ = Counter(machine.verdict for machine in outcomes).most_common(1)[0]
        name = next(name for name, each in zip(sources, outcomes, strict=True) if each.verdict == reason)
        raise DataError(f"None of {counted(len(sources), 'machine')} could be analysed. {name}: {reason}")
    return Fleet.of(dict(zip(sources, outcomes, strict=True)), sources, recipe, damaged, settings)


def _check(window: Any, step: Any, scale: str, expert: Any, discovery: Any, graph: Any) -> None:
    """What is wrong for every machine is refused before any is read."""
    check_choice("scale", scale, SCALES)
    for option, length in {"window": window, "step": step}.items():
        if isinstance(length, str):
            duration(option, length)
    if not isinstance(discovery, Mapping):
        raise DataError('discovery holds options of discover, like {"model": "direct"}.')
    known = [name for name in inspect.signature(discover).parameters if name not in ("data", "client")]
    for name in discovery.keys() - known:
        raise unknown("option of discover", name, known)
    if graph is not None and (expert is not None or discovery):
        raise DataError("With a graph nothing is discovered. Leave out the graph, or expert and discovery.")


def _plain_edges(graph: Any) -> list[Any] | None:
    """Small enough to send with every task, and fit to be saved."""
    if graph is None:
        return None
    return [
        (cause, effect, {key: details[key] for key in ("lag", "delay") if key in details})
        for cause, effect, details in edges_of(graph)
    ]
