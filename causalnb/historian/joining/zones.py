"""One zone for all the tables, and the hours that a local clock repeats or skips."""

from datetime import UTC, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, listing
from causalnb.historian.cells.times import (
    DAY,
    HOUR,
    HOURS_FROM_UTC,
    MINUTE,
    NO_OFFSET,
    NO_TIME,
    Stamps,
    as_index,
)
from causalnb.historian.request import zone_named
from causalnb.historian.runs import runs_of

CHANGING_ZONES = [
    "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Anchorage",
    "America/Halifax", "America/St_Johns", "America/Mexico_City", "America/Santiago", "America/Sao_Paulo",
    "Europe/London", "Europe/Berlin", "Europe/Helsinki", "Asia/Jerusalem", "Africa/Cairo",
    "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland",
]  # fmt: skip
MOST_HOURS_FROM_UTC = 14
SUMMER_NAMES = {"EDT", "CDT", "MDT", "PDT", "AKDT", "BST", "WEST", "CEST", "MESZ", "EEST", "AEDT", "NZDT"}


def choose_zone(all_stamps: list[Stamps], asked: tzinfo | None, notes: list[str]) -> tzinfo | None:
    """The plant's zone, or None if nothing states one."""
    names = set().union(*(stamps.zones for stamps in all_stamps))
    if "CST" in names and "CDT" not in names:  # China or Chicago
        for stamps in all_stamps:
            stamps.offset = None if "CST" in stamps.zones else stamps.offset
    unclear = {name for name in names if name.isalpha() and name.isupper() and name not in HOURS_FROM_UTC}
    unclear |= {"CST"} & names if "CDT" not in names else set()
    if asked:
        return asked
    if unclear:
        notes.append(
            f"{listing(sorted(unclear))} does not name one zone, so those times stand as written; tz sets it."
        )
    zoned = [
        stamps for stamps in all_stamps if stamps.offset is not None and (stamps.offset != NO_OFFSET).any()
    ]
    if not zoned:
        return None
    local = [stamps for stamps in zoned if stamps.offset is not None and stamps.offset.any()]
    zone = _zone_of(local or zoned, names)
    if zone is UTC:
        notes.append("The times are in UTC. Pass tz to see them on the plant's clock.")
    else:
        notes.append(f"The times are in the zone {zone}, which fits what the source states; tz changes it.")
    if any(stamps.offset is None for stamps in all_stamps):
        notes.append("Times without a zone were taken to be in that zone too.")
    return zone


def _zone_of(zoned: list[Stamps], names: set[str]) -> tzinfo:
    if len(full_names := [name for name in names if "/" in name]) == 1:
        return zone_named(full_names[0])
    utc, offsets = (np.concatenate(parts) for parts in zip(*map(_around_changes, zoned), strict=True))
    if (hours := abs(offsets).max() / 60) > MOST_HOURS_FROM_UTC:
        raise DataError(f"The times end in an offset of {hours:g} h, which no zone has. Correct it.")
    if len(set(offsets)) == 1 and not names & SUMMER_NAMES:
        return timezone(timedelta(minutes=int(offsets[0]))) if offsets[0] else UTC
    for zone in map(zone_named, CHANGING_ZONES):
        if (wall_of(utc, zone) - utc == offsets * MINUTE).all():
            return zone
    return timezone(timedelta(minutes=int(offsets[0]))) if len(set(offsets)) == 1 else UTC


def _around_changes(stamps: Stamps) -> tuple[np.ndarray, np.ndarray]:
    assert stamps.offset is not None
    changes = np.flatnonzero(np.diff(stamps.offset))[:100]
    rows = np.r_[0, changes, changes + 1, len(stamps.wall) - 1]
    rows = rows[stamps.offset[rows] != NO_OFFSET]
    return stamps[rows].instants(), stamps.offset[rows].astype(np.int64)


def wall_of(utc: np.ndarray, zone: tzinfo) -> np.ndarray:
    return as_index(utc).tz_localize("UTC").tz_convert(zone).tz_localize(None).asi8


def instants_of(stamps: Stamps, zone: tzinfo) -> np.ndarray:
    """UTC, for stamps in the order of time."""
    if stamps.offset is None:
        return _localized(stamps.wall, zone)
    instants, bare = stamps.instants(), stamps.offset == NO_OFFSET
    instants[bare] = _localized(stamps.wall[bare], zone)
    return instants


def _localized(wall: np.ndarray, zone: tzinfo) -> np.ndarray:
    utc = as_index(wall).tz_localize(zone, ambiguous="NaT", nonexistent="NaT").asi8.copy()
    unclear = np.flatnonzero(utc == NO_TIME)
    if not len(unclear):
        return utc
    times = wall[unclear]
    is_summer = np.ones(len(times), bool)
    for night in np.unique((times + 6 * HOUR) // DAY):
        rows = np.flatnonzero((times + 6 * HOUR) // DAY == night)
        is_summer[rows] = _is_first_pass(times[rows])
    utc[unclear] = as_index(times).tz_localize(zone, ambiguous=is_summer, nonexistent="NaT").asi8
    if (utc == NO_TIME).any():
        skipped = as_index(wall[utc == NO_TIME])[0]
        raise DataError(
            f"The clocks of {zone} skipped {skipped}, but it is in the data. If this clock ignores summer "
            'time, pass its fixed offset, like tz="+01:00".'
        )
    return utc


def _is_first_pass(times: np.ndarray) -> np.ndarray:
    """The clock steps back where the second pass begins. In a sorted file each stamp comes twice."""
    steps = np.diff(times)
    if (steps < 0).any():
        return np.arange(len(times)) <= steps.argmin()
    first = np.ones(len(times), bool)
    for start, stop in runs_of(steps == 0):
        first[(start + stop + 2) // 2 : stop + 1] = False
    return first


def refuse_repeated_hour(wall: np.ndarray, values: np.ndarray) -> None:
    """Without a zone, the second pass through an autumn hour would overwrite the first."""
    steps = np.diff(wall)
    turns = np.flatnonzero((steps <= 0) & (steps >= -HOUR))
    turns = turns[np.isin(wall[turns + 1] % DAY // HOUR, (23, 0, 1, 2, 3))]
    hours = np.unique(wall[turns + 1] // HOUR * HOUR)
    if not len(hours):
        return
    repeated = np.any(
        [
            as_index(hours).tz_localize(z, ambiguous="NaT", nonexistent="shift_forward").isna()
            for z in CHANGING_ZONES
        ],
        axis=0,
    )
    for hour in hours[repeated]:
        rows = np.flatnonzero((wall >= hour) & (wall < hour + HOUR))
        around = wall[(wall >= hour - 2 * HOUR) & (wall < hour + 3 * HOUR)]
        stamps = len(np.unique(wall[rows]))
        different = len(pd.DataFrame(values[:, rows].T).assign(time=wall[rows]).drop_duplicates())
        others = np.setdiff1d(around, wall[rows])
        usual = (len(around) - len(rows)) / len(others) if len(others) else 1
        goes_back = np.diff(wall[rows]).min(initial=0) < -10 * MINUTE
        is_copy = different == stamps < len(rows) and np.ptp(np.nan_to_num(values[:, rows]), axis=1).any()
        if not is_copy and (goes_back or len(rows) / stamps >= 1.5 * usual):
            raise DataError(
                f"The hour from {as_index(np.array([hour]))[0]:%Y-%m-%d %H:%M} comes twice, as when summer "
                'time ends. Pass the plant\'s zone, like tz="Europe/Berlin", so that both hours are kept.'
            )
