"""Tracks on one time index. A value is held forward: never backward, across a bad sample or a long gap."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.core.progress import tracked
from causalnb.historian.cells.times import DAY, HOUR, MINUTE, SECOND, as_index, micros_of
from causalnb.historian.joining.tracks import Track
from causalnb.historian.report import spoken
from causalnb.historian.request import Request

HELD = "Between its samples a tag keeps its last value, but not through a long gap; max_gap sets how long."

MOST_CELLS = 1_000_000_000
FREE_CELLS = 50_000_000
MOST_CELLS_PER_SAMPLE = 1000
TIMES_THE_LONG_STEP = 5
SHORTEST_OUTAGE = HOUR
ROUND_STEPS = [
    *(n * 1000 for n in (1, 10, 20, 50, 100, 200, 500)),
    *(n * unit for unit in (SECOND, MINUTE) for n in (1, 2, 5, 10, 15, 30)),
    *(n * HOUR for n in (1, 2, 4, 8, 12, 24)),
]


def aligned(tracks: list[Track], zone: tzinfo | None, request: Request, notes: list[str]) -> Track:
    """All the tags as one track, within the period asked for."""
    tags = [tag for track in tracks for tag in track.tags]
    stamps = _all_stamps(tracks)
    first = _instant(request.start, zone, request, True) if request.start else stamps[0]
    last = _instant(request.end, zone, request, False) if request.end else stamps[-1]
    within = slice(np.searchsorted(stamps, first), np.searchsorted(stamps, last, "right"))
    if within.start == within.stop:
        raise no_rows(request)
    if len(tracks) == 1 and not request.every:
        return Track(stamps[within], tags, tracks[0].values[:, within])
    times = None if request.every else _shared_stamps(tracks, stamps)
    if times is None:
        step = micros_of(request.every) if request.every else _round_step(tracks)
        # A grid that nobody asked for goes one step further, so that the last samples are on it.
        final = stamps[-1] + (0 if request.every else step - 1)
        times = _grid(max(first, stamps[0]), min(last, final) if request.end else final, step, zone, tracks)
        notes.append(f"Each tag's last value is held on a grid of {spoken(pd.Timedelta(step, 'us'))}.")
    else:
        times = times[(times >= first) & (times <= last)]
        _check_size(len(times), tracks)
    values, row = np.empty((len(tags), len(times))), 0
    grid_step = int(np.median(np.diff(times[:1000]))) if len(times) > 1 else 0
    for track in tracked(tracks, "Aligning"):
        block = values[row : row + len(track.tags)]
        row += len(track.tags)
        if np.array_equal(track.times, times):
            block[:] = track.values
            continue
        steps = _steps(track)
        limit, is_regular = longest_hold(steps, grid_step)
        latest = np.searchsorted(track.times, times, "right") - 1
        age = times - track.times[latest]
        stale = (latest < 0) | (age > micros_of(request.max_gap) if request.max_gap else age >= limit)
        if not request.max_gap:
            # A regular tag may be a little late, but after its last sample none is coming.
            stale |= (
                times >= track.times[-1] + np.median(steps) if is_regular else _in_outage(stamps, times, age)
            )
        np.take(track.values, latest, axis=1, out=block, mode="wrap")
        block[:, stale] = np.nan
        if not request.every and (age[~stale] > 0).any():
            notes.append(HELD)
    return Track(times, tags, values)


def no_rows(request: Request) -> DataError:
    if not (request.start or request.end):
        return DataError("There are no rows with a time and a value. Check the export's period.")
    return DataError(
        f"There are no rows from {request.start or 'the start'} to {request.end or 'the end'}. "
        "Widen the period."
    )


def longest_hold(steps: np.ndarray, grid_step: int = 0) -> tuple[float, bool]:
    """How long a value lasts, and whether the tag is sampled regularly.

    A regular tag's value lasts until its next sample is due. A compressed tag is silent while it is steady,
    so its value lasts several times as long as its longer silences.
    """
    if not len(steps):
        return np.inf, False
    usual = np.quantile(steps, 0.5, method="lower")
    on_time = steps[np.abs(steps - usual) <= 0.25 * usual]
    if len(on_time) >= 0.9 * len(steps) and (len(steps) >= 4 or usual <= 1.25 * grid_step):
        return float(on_time.max() if on_time.min() == on_time.max() else 1.25 * usual), True
    return float(TIMES_THE_LONG_STEP * np.quantile(steps, 0.9, method="lower")), False


def _steps(track: Track) -> np.ndarray:
    steps = track.steps if track.steps is not None and len(track.steps) else np.diff(track.times)
    return steps[:: max(1, len(steps) // 20_000) | 1]


def _in_outage(stamps: np.ndarray, times: np.ndarray, age: np.ndarray) -> np.ndarray:
    """While every tag is silent the historian is down, and even a steady tag is unknown."""
    outage, old = np.zeros(len(times), bool), np.flatnonzero(age > SHORTEST_OUTAGE)
    if len(old) and len(stamps) > 1:
        limit = max(
            SHORTEST_OUTAGE, TIMES_THE_LONG_STEP * np.quantile(np.diff(stamps[:100_000]), 0.9, method="lower")
        )
        outage[old] = times[old] - stamps[np.searchsorted(stamps, times[old], "right") - 1] > limit
    return outage


def _all_stamps(tracks: list[Track]) -> np.ndarray:
    longest = max((track.times for track in tracks), key=len)
    others = [track.times for track in tracks if not np.array_equal(track.times, longest)]
    if not others:
        return longest
    stamps = np.sort(np.concatenate([longest, *others]), kind="stable")  # merges sorted runs
    return stamps[np.r_[True, stamps[1:] != stamps[:-1]]]


def _shared_stamps(tracks: list[Track], stamps: np.ndarray) -> np.ndarray | None:
    """The tags' own stamps, if these make a good index: they are a grid, or most tags have most of them."""
    if all(len(track.times) == len(stamps) for track in tracks):
        return stamps
    steps = np.diff(stamps)
    if np.mean(steps == steps.min()) >= 0.9:
        return stamps
    # One scan may stamp its tags a moment apart. It makes one row, at the last of those moments.
    is_a_moment = 10 * steps < min(np.diff(track.times).min(initial=DAY) for track in tracks)
    if is_a_moment.any() and np.mean(steps == np.median(steps)) >= 0.8:
        return None  # a grid, on which some samples came late
    scans = stamps[np.r_[~is_a_moment, True]]
    spans = [np.ptp(np.searchsorted(scans, track.times[[0, -1]])) + 1 for track in tracks]
    return scans if sum(len(track.times) for track in tracks) >= 0.8 * sum(spans) else None


def _round_step(tracks: list[Track]) -> int:
    """The round step nearest to that of the quicker tags."""
    usual = [np.median(steps) for track in tracks if len(steps := _steps(track))]
    quick = np.quantile(usual, 0.25, method="lower") if usual else MINUTE
    return min(ROUND_STEPS, key=lambda step: abs(np.log(step / quick)))


def _instant(moment: pd.Timestamp, zone: tzinfo | None, request: Request, is_start: bool) -> int:
    if zone is None:
        return micros_of(request.on_wall(moment))
    return micros_of(
        moment if moment.tz else moment.tz_localize(zone, ambiguous=is_start, nonexistent="shift_forward")
    )


def _grid(first: int, last: int, step: int, zone: tzinfo | None, tracks: list[Track]) -> np.ndarray:
    """Round times on the plant's clock."""
    _check_size((last - first) // step, tracks)
    offset = 0
    if zone is not None:
        offset = micros_of(
            pd.Timedelta(pd.Timestamp(first, unit="us", tz="UTC").tz_convert(zone).utcoffset())
        )
    start = -(-(first + offset) // step) * step
    if zone is not None and step % DAY == 0:  # midnights, also after a clock change
        days = as_index(np.arange(start, last + offset + DAY, step))
        times = days.tz_localize(zone, ambiguous=np.ones(len(days), bool), nonexistent="shift_forward").asi8
        times = times[times <= last]
    else:
        times = np.arange(start - offset, last + 1, step)
    if not len(times):
        raise DataError(
            f"The data is shorter than one step of {spoken(pd.Timedelta(step, 'us'))}. Pass a smaller every."
        )
    return times


def _check_size(rows: int, tracks: list[Track]) -> None:
    cells = int(rows) * sum(len(track.tags) for track in tracks)
    samples = sum(track.values.size for track in tracks)
    if cells > min(MOST_CELLS, max(FREE_CELLS, MOST_CELLS_PER_SAMPLE * samples)):
        raise DataError(
            f"One table of these tags would have {rows:,} rows and take {cells * 8 / 1e9:,.1f} GB. "
            "Pass a longer every, fewer tags, or start and end."
        )
