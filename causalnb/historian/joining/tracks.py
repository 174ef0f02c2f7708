"""Tracks: tags that share their stamps, put in order with each stamp once."""

from collections import Counter
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from causalnb.core.errors import DataError
from causalnb.core.tasks import run_tasks
from causalnb.historian.cells.times import MINUTE, NO_OFFSET, SECOND, Stamps, as_index
from causalnb.historian.cells.words import is_empty
from causalnb.historian.joining.zones import instants_of, refuse_repeated_hour
from causalnb.historian.window import Piece

FEW_CONFLICTS, MOST_CONFLICTS = 3, 0.3
CELLS_WORTH_THREADS = 2_000_000

NEWEST_FIRST = "The newest row came first; the order was reversed."
OUT_OF_ORDER = "Rows were out of order and were sorted by time."
SPREAD = "Stamps repeat because their last digits were cut off; such rows were spread evenly over that time."
COPIES = "repeated sample"
CONFLICTS = "earlier of two different values at one time"


@dataclass
class Track:
    times: np.ndarray
    """Microseconds: UTC if there is a zone, else the wall clock."""
    tags: list[str]
    values: np.ndarray
    """One row per tag."""
    steps: np.ndarray | None = None
    is_long: bool = False
    label: str = ""
    """The file that it came from."""


@dataclass
class Log:
    """What joining did, for the report."""

    notes: list[str]
    set_aside: Counter[tuple[str, str]]
    """Samples by tag and reason."""


def stacked(pieces: list[Piece]) -> tuple[Stamps, np.ndarray]:
    """The pieces of one track, end to end."""
    parts = [piece.stamps for piece in pieces]
    stamps = Stamps(
        np.concatenate([each.wall for each in parts]), None, set().union(*(each.zones for each in parts))
    )
    if any(each.offset is not None for each in parts):
        stamps.offset = np.concatenate(
            [np.full(len(s.wall), NO_OFFSET, np.int16) if s.offset is None else s.offset for s in parts]
        )
    tags = list(pieces[0].values)
    values = np.empty((len(tags), len(stamps.wall)))

    def fill(place: int) -> None:
        np.concatenate([piece.values.pop(tags[place]) for piece in pieces], out=values[place])

    if values.size > CELLS_WORTH_THREADS:
        run_tasks(fill, range(len(tags)), "Joining")
    else:
        for place in range(len(tags)):
            fill(place)
    return stamps, values


def put_in_order(track: Track, stamps: Stamps, zone: tzinfo | None, log: Log) -> None:
    """Set the track's times from its stamps as the file gave them."""
    times = stamps.instants()
    is_rising = bool((times[1:] > times[:-1]).all())
    if not is_rising and np.count_nonzero(times[1:] < times[:-1]) > 2 * np.count_nonzero(
        times[1:] > times[:-1]
    ):
        stamps, track.values = stamps[::-1], track.values[:, ::-1]
        log.notes.append(NEWEST_FIRST)
    if zone is None and not is_rising:
        refuse_repeated_hour(stamps.wall, track.values)
    track.times = stamps.wall if zone is None else instants_of(stamps, zone)
    if (is_rising and zone is None) or (track.times[1:] > track.times[:-1]).all():
        return
    if (track.times[1:] < track.times[:-1]).any():
        log.notes.append(OUT_OF_ORDER)
    else:
        _spread_repeats(track, log)
    times = track.times
    if drop_repeats(track, log) > max(FEW_CONFLICTS, MOST_CONFLICTS * len(times)):
        stamps_seen, counts = np.unique(times, return_counts=True)
        raise DataError(
            f"Many times, such as {as_index(stamps_seen)[counts.argmax()]}, come more than once with "
            "different values. If a column says which tag or machine a row belongs to, name it with "
            "tag_column; if the times have lost digits, export them in full."
        )


def _spread_repeats(track: Track, log: Log) -> None:
    """Excel shows and saves 08:05:10 as 08:05. The rows of one minute then get their even shares of it."""
    starts = np.flatnonzero(np.diff(track.times, prepend=track.times[0] - 1))
    counts = np.diff(starts, append=len(track.times))
    grain = next((each for each in (MINUTE, SECOND) if not (track.times % each).any()), None)
    usual = int(np.median(counts[1:-1])) if len(counts) > 2 else int(counts.max())
    if (
        grain is None
        or len(starts) < 2
        or np.mean(counts > 1) < 0.3
        or np.median(np.diff(track.times[starts])) != grain
    ):
        return
    values, firsts = np.nan_to_num(track.values), np.repeat(starts, counts)
    later = firsts != np.arange(len(firsts))
    is_partial = (np.isnan(track.values) != np.isnan(track.values[:, firsts])).any(axis=0)
    if not (values != values[:, firsts]).any() or is_partial[later].mean() > 0.9:
        return  # copies, or rows that each give some of the tags
    places, shares = np.arange(len(firsts)) - firsts, np.maximum(counts, usual)
    places[: counts[0]] += shares[0] - counts[0]  # the first minute may have begun before the file
    track.times = track.times + places * grain // np.repeat(shares, counts)
    log.notes.append(SPREAD)


def drop_repeats(track: Track, log: Log) -> int:
    """Sort, and keep each stamp's last good value. Returns how many rows disagreed with the one kept."""
    order = np.argsort(track.times, kind="stable")
    times = track.times[order]
    is_last = np.r_[times[1:] != times[:-1], True]
    kept = track.values.take(order[is_last], axis=1)
    dropped = np.flatnonzero(~is_last)
    homes = np.cumsum(is_last)[dropped]
    disagrees = np.zeros(len(dropped), bool)
    for tag, values, keep in zip(track.tags, track.values, kept, strict=True) if len(dropped) else ():
        earlier = values[order[dropped]]
        for fills in (~is_empty(earlier) & is_empty(keep[homes]), ~np.isnan(earlier) & np.isnan(keep[homes])):
            keep[homes[fills]] = earlier[fills]
        differs = ~np.isnan(earlier) & (earlier != keep[homes])
        log.set_aside[tag, CONFLICTS] += int(differs.sum())
        log.set_aside[tag, COPIES] += int(np.count_nonzero(earlier == keep[homes]))
        disagrees |= differs
    track.times, track.values = times[is_last], kept
    return int(disagrees.sum())
