"""Whether 01/02/2024 is in January or February: decided by whole columns, or asked."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from causalnb.core.errors import DataError
from causalnb.core.progress import check_stop
from causalnb.historian.cells.time_forms import form_of
from causalnb.historian.cells.times import DAY, NO_TIME, ImpossibleDate
from causalnb.historian.files.finding import blamed_on
from causalnb.historian.layout.columns import Layout
from causalnb.historian.raw import Cells, Plan
from causalnb.historian.request import Request

WORDS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}


@dataclass
class Readings:
    """For each order that is still possible: the stamps on either side of each change of date."""

    example: str
    edges: dict[str, list[np.ndarray]] = field(default_factory=dict)

    def walls(self) -> dict[str, np.ndarray]:
        return {order: np.concatenate(parts) for order, parts in self.edges.items()}


def settle_day_order(layouts: list[Layout], request: Request) -> None:
    """Set each clock's order. A file that cannot tell follows the files that can."""
    for clock in (clock for layout in layouts for clock in layout.clocks):
        clock.order = _asked(request)
    open_tables = [(layout, readings) for layout in layouts if (readings := _readings(layout, request))]
    orders = [_proven(readings.walls()) or _likely(readings) for _, readings in open_tables]
    shared = set(orders) - {None}
    if not shared and len(open_tables) > 1:
        walls = [readings.walls() for _, readings in open_tables]
        pooled = {
            o: np.sort(np.concatenate([w[o] for w in walls])) for o in WORDS if all(o in w for w in walls)
        }
        shared = {_proven(pooled)} - {None}
    for (layout, readings), own in zip(open_tables, orders, strict=True):
        order = own or (next(iter(shared)) if len(shared) == 1 else None) or _customary(readings)
        if order is None:
            raise DataError(
                f"{layout.table.name}: in {readings.example!r} the day or the month may come first, and the "
                "rest of the column fits both. Pass dayfirst=True or dayfirst=False."
            )
        layout.notes.append(f"Dates were read as {WORDS[order]}.")
        for clock in layout.clocks:
            clock.order = order


def _asked(request: Request) -> str:
    return "ymd" if request.yearfirst else {True: "dmy", False: "mdy", None: ""}[request.dayfirst]


def _readings(layout: Layout, request: Request) -> Readings | None:
    cells = (cell for clock in layout.clocks if not clock.count for cell in layout.table.column(clock.column))
    example, form = next(((c, f) for c in cells if (f := form_of(c)) and f.has_open_order), ("", None))
    if form is None:
        return None
    orders = [_asked(request)] if _asked(request) else list(WORDS)[: 3 if form.digits("year") == 2 else 2]
    readings = Readings(example, {order: [] for order in orders})
    with blamed_on(layout.table.name), closing(_time_cells(layout)) as batches:  # type: ignore[type-var]
        for batch in batches:
            _try_orders(readings, layout, batch)
            if _proven(readings.walls()):
                break
    return readings


def _time_cells(layout: Layout) -> Iterator[Cells]:
    """The sample, which usually settles it, and then the whole column."""
    table, places = layout.table, [place for clock in layout.clocks for place in clock.columns]
    yield {place: pa.array([row[place] for row in table.sample]) for place in places}
    for batch in table.batches(Plan(dict.fromkeys(places, "text"))):
        check_stop()
        yield batch()


def _try_orders(readings: Readings, layout: Layout, batch: Cells) -> None:
    is_second_batch = all(len(parts) == 1 for parts in readings.edges.values())
    for order, parts in list(readings.edges.items()):
        try:
            wall = np.concatenate([clock.read(batch, order).wall for clock in layout.clocks])
        except ImpossibleDate:
            del readings.edges[order]
            if not readings.edges:
                raise
            continue
        wall = wall[wall != NO_TIME]
        changes = np.flatnonzero(np.diff(wall // DAY, prepend=NO_TIME // DAY, append=NO_TIME // DAY))
        if is_second_batch:  # it begins with the sample again
            parts[0] = wall[:0]
        parts.append(
            wall[np.unique(np.r_[changes - 1, changes].clip(0, len(wall) - 1))] if len(wall) else wall
        )


def _proven(walls: dict[str, np.ndarray]) -> str | None:
    """The only possible order, or the one in which the clock runs on through midnight."""
    if len(walls) == 1:
        return next(iter(walls))
    nights = {
        order: np.count_nonzero((np.diff(wall // DAY) != 0) & (np.abs(np.diff(wall)) < DAY))
        for order, wall in walls.items()
    }
    best = [order for order, count in nights.items() if count == max(nights.values())]
    return best[0] if len(best) == 1 else None


def _likely(readings: Readings) -> str | None:
    """With the whole column seen: the only order in which the dates are sorted."""
    walls = readings.walls()
    if "ymd" in walls and len(walls["ymd"]):
        year_first = walls.pop("ymd")
        if all(np.ptp(wall) > 100 * max(np.ptp(year_first), DAY) for wall in walls.values()):
            return "ymd"
    steps = {order: np.diff(wall // DAY) for order, wall in walls.items()}
    in_order = [order for order, step in steps.items() if (step >= 0).all() or (step <= 0).all()]
    return next(iter(walls)) if len(walls) == 1 else in_order[0] if len(in_order) == 1 else None


def _customary(readings: Readings) -> str | None:
    """No country writes month.day.year with points; and for 01/01 the order makes no difference."""
    walls, form = readings.walls(), form_of(readings.example)
    first, *others = walls.values()
    return (
        next(iter(walls))
        if (form and form.mark == ".") or all(np.array_equal(first, wall) for wall in others[:1])
        else None
    )
