"""One tag from several files: months that follow or overlap, or machines that only share a heading."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from causalnb.core.errors import DataError, listing
from causalnb.historian.joining.tracks import Log, Track, drop_repeats
from causalnb.historian.naming import long_name


def merged(tracks: list[Track], log: Log) -> tuple[list[Track], dict[str, str]]:
    """Tracks in which each tag comes once, and the old name of each tag that was renamed."""
    renamed = _tell_machines_apart(tracks, log)
    homes = _homes(tracks)
    together: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for tag, places in homes.items():
        together[tuple(places)].append(tag)
    return [_joined([tracks[n] for n in places], tags, log) for places, tags in together.items()], renamed


def _homes(tracks: list[Track]) -> dict[str, list[int]]:
    homes = defaultdict(list)
    for place, track in enumerate(tracks):
        for tag in track.tags:
            homes[tag].append(place)
    return homes


def _joined(parts: list[Track], tags: list[str], log: Log) -> Track:
    if len(parts) == 1 and parts[0].tags == tags:
        return parts[0]
    parts = sorted(parts, key=lambda part: part.times[0])
    rows = [
        part.values if part.tags == tags else part.values[[part.tags.index(tag) for tag in tags]]
        for part in parts
    ]
    steps = [part.steps for part in parts if part.steps is not None]
    track = Track(
        np.concatenate([part.times for part in parts]),
        tags,
        np.concatenate(rows, axis=1),
        np.concatenate(steps) if steps else None,
        any(part.is_long for part in parts),
    )
    if not (track.times[1:] > track.times[:-1]).all():
        log.notes.append(
            "Files overlap in time; where they differ, the good value of the later file was kept."
        )
        drop_repeats(track, log)
    return track


def _tell_machines_apart(tracks: list[Track], log: Log) -> dict[str, str]:
    """Files that cover the same time with other values hold other tags, whatever their headings say."""
    homes = _homes(tracks)
    rivals = set()
    for tag, places in homes.items():
        for one, other in pairwise(sorted((tracks[n] for n in places), key=lambda track: track.times[0])):
            if not _contradict(one, other, tag):
                continue
            if one.label == other.label:
                raise DataError(
                    f"Two files whose names differ only by a date give other values of {tag} for the same "
                    "time. Read only the right one, or name each after its machine."
                )
            rivals.update(places)
    shared = dict.fromkeys(tag for tag, places in homes.items() if len(rivals.intersection(places)) > 1)
    renamed: dict[str, str] = {}
    for track in (tracks[place] for place in sorted(rivals)):
        names = [long_name(track.label, tag) if tag in shared else tag for tag in track.tags]
        renamed |= dict(zip(names, track.tags, strict=True))
        track.tags = names
    if shared:
        log.notes.append(
            f"Files disagree on {listing(shared)} at the same times, so each is named after its file."
        )
    return renamed


def _contradict(one: Track, other: Track, tag: str) -> bool:
    overlap = min(one.times[-1], other.times[-1]) - max(one.times[0], other.times[0])
    if overlap <= 0.5 * max(np.ptp(one.times[[0, -1]]), np.ptp(other.times[[0, -1]])):
        return False
    _, here, there = np.intersect1d(one.times, other.times, assume_unique=True, return_indices=True)
    a, b = one.values[one.tags.index(tag), here], other.values[other.tags.index(tag), there]
    both = ~np.isnan(a) & ~np.isnan(b)
    if not len(here):
        return not one.is_long  # a long table names its tags itself
    return bool(both.any()) and np.isclose(a[both], b[both], rtol=1e-4).mean() < 0.5
