"""The samples of all the tables as one DataFrame."""

from collections import Counter, defaultdict
from datetime import tzinfo

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, counted, listing
from causalnb.historian.cells.times import Stamps, as_index
from causalnb.historian.cells.words import TOTALS, Words, is_empty, marks_of, state_codes
from causalnb.historian.files.finding import blamed_on
from causalnb.historian.joining.grid import aligned, no_rows
from causalnb.historian.joining.merging import merged
from causalnb.historian.joining.tracks import Log, Track, put_in_order, stacked
from causalnb.historian.joining.zones import choose_zone
from causalnb.historian.layout.columns import Layout
from causalnb.historian.naming import file_labels
from causalnb.historian.request import Request
from causalnb.historian.samples import Samples
from causalnb.historian.window import Piece

TIME_UNIT = pd.to_datetime(["2000-01-01 00:00:00"]).unit  # as this pandas would have read it


def joined(
    tables: list[tuple[Layout, Samples]], request: Request, log: Log
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The frame, and the name as written of each tag that had to be renamed."""
    labels = file_labels([layout for layout, _ in tables])
    found = [
        (layout, stamps, track)
        for (layout, samples), label in zip(tables, labels, strict=True)
        for stamps, track in _tracks(samples, label)
    ]
    if not found:
        raise no_rows(request)
    words = Words({mark: word for _, samples in tables for mark, word in samples.words.items()})
    marks: Counter[tuple[str, int]] = Counter()
    for _, samples in tables:
        marks.update(samples.marks)
    if not tables[0][0].clocks:
        return _without_clock(found[0][2], tables[0][0], words, marks, log), {}
    zone = choose_zone([stamps for _, stamps, _ in found], request.tz, log.notes)
    for layout, stamps, track in found:
        with blamed_on(layout.table.name):
            put_in_order(track, stamps, zone, log)
    tracks = [track for _, _, track in found]
    _settle_words(tracks, words, marks, log)
    tracks, renamed = merged(tracks, log)
    whole = aligned(tracks, zone, request, log.notes)
    return _frame(whole, _index(whole.times, zone)), renamed


def _tracks(samples: Samples, label: str) -> list[tuple[Stamps, Track]]:
    by_tags: dict[tuple[str, ...], list[Piece]] = defaultdict(list)
    for piece in samples.pieces:
        by_tags[tuple(piece.values)].append(piece)
    samples.pieces = []
    tracks = []
    for tags in list(by_tags):
        pieces = by_tags.pop(tags)
        steps = [piece.steps for piece in pieces if piece.steps is not None]
        stamps, values = stacked(pieces)
        if len(stamps.wall):
            track = Track(
                stamps.wall,
                list(tags),
                values,
                np.concatenate(steps) if steps else None,
                pieces[0].is_long,
                label,
            )
            tracks.append((stamps, track))
    return tracks


def _settle_words(tracks: list[Track], words: Words, marks: Counter[tuple[str, int]], log: Log) -> None:
    """States become numbers; every other word is counted as set aside."""
    by_tag: dict[str, dict[int, int]] = defaultdict(dict)
    for (tag, mark), count in marks.items():
        by_tag[tag][mark] = count
    rows: dict[str, list[np.ndarray]] = defaultdict(list)
    for track in tracks:
        for tag, values in zip(track.tags, track.values, strict=True):
            rows[tag].append(values)
    for tag, counts in by_tag.items():
        codes = state_codes([words[mark] for mark in counts], rows[tag])
        if codes:
            log.notes.append(
                f"{tag} holds states: {listing((f'{w} = {c:g}' for w, c in codes.items()), 12)}."
            )
        for mark, count in counts.items():
            if words[mark] not in codes:
                log.set_aside[tag, words[mark]] += count
        for values in rows[tag]:
            missing = np.flatnonzero(np.isnan(values))
            held = marks_of(values[missing])
            values[missing] = np.nan
            for mark in (mark for mark in counts if words[mark] in codes):
                values[missing[held == mark]] = codes[words[mark]]


def _index(times: np.ndarray, zone: tzinfo | None) -> pd.DatetimeIndex:
    index = as_index(times).as_unit(TIME_UNIT).rename("time")
    return index if zone is None else index.tz_localize("UTC").tz_convert(zone)


def _frame(track: Track, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(np.ascontiguousarray(track.values).T, index=index, columns=track.tags, copy=False)


def _without_clock(
    track: Track, layout: Layout, words: Words, marks: Counter[tuple[str, int]], log: Log
) -> pd.DataFrame:
    has_number = ~np.isnan(track.values).all(axis=0)
    totals = [mark for mark, word in words.items() if TOTALS.fullmatch(word)]
    is_total = (
        (np.isnan(track.values) & np.isin(marks_of(track.values), totals)).any(axis=0)
        if totals
        else np.zeros_like(has_number)
    )
    # Rows within the table keep their place, since it stands for their time. Totals and notes below it go.
    end = np.flatnonzero(has_number & ~is_total).max(initial=-1) + 1
    if is_total[end:].any():
        log.notes.append(f"Set aside {counted(int(is_total[end:].sum()), 'row')} of totals.")
    track.values = track.values[:, :end][
        :, ~is_empty(track.values[:, :end]).all(axis=0) | (len(track.tags) == 1)
    ]
    _settle_words([track], words, marks, log)
    frame = _frame(track, pd.RangeIndex(track.values.shape[1]))
    if frame.empty:
        raise DataError(f"{layout.table.name}: It has no rows of numbers.")
    if layout.elapsed:
        elapsed = frame[layout.elapsed.name]
        if layout.elapsed.is_time_of_day:
            elapsed = elapsed + 86_400 * (elapsed.diff() < -43_200).cumsum()
        if elapsed.is_unique and (elapsed.is_monotonic_increasing or elapsed.is_monotonic_decreasing):
            log.notes.append(f"There are no dates; the rows are indexed by {layout.elapsed.name}.")
            return frame.drop(columns=layout.elapsed.name).set_axis(pd.Index(elapsed)).sort_index()
    log.notes.append("There is no clock; the rows are numbered in the order of the file.")
    if frame.shape[1] > len(frame) > 1:
        log.notes.append("It has more columns than rows. If each row is a tag, use history.data.T.")
    return frame
