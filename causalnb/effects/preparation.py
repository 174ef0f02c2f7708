"""From the user's data and options to a Study, and from new rows to a longer one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted, listing
from causalnb.core.progress import check_stop
from causalnb.effects.late_parents import with_late_terms
from causalnb.effects.lengths import lengths, spoken
from causalnb.effects.links import edge_name, links_of, term_name
from causalnb.effects.moves import Habit, habit_of, wild_moves
from causalnb.effects.study import Study
from causalnb.historian.table import Data, Table, Tag, as_table
from causalnb.historian.usable import STOPPED, Running, usable_rows


def prepare(
    data: Data,
    graph: Any,
    window: Any,
    step: Any,
    watch: Any,
    dead_band: Mapping[Tag, float],
    running: Running,
) -> Study:
    table = as_table(data)
    rows = usable_rows(table, running)
    window, step = lengths(window, step, rows.period)
    links, link_notes = links_of(graph, watch, table.book, rows.period)
    if not isinstance(dead_band, Mapping):
        raise DataError('dead_band goes by tag, like {"current": 0.2}.')
    for tag, band in dead_band.items():
        check_number(f"The dead band of {tag}", band, 0, np.inf)
    bands = {table.book.resolve(tag): float(band) for tag, band in dead_band.items()}
    expected_rows = (rows.index[-1] - rows.index[0]) / rows.period if rows.period else len(rows.index)
    study = Study(
        frame=table.frame,
        book=table.book,
        reason=rows.reason,
        after_gap=rows.after_gap,
        period=rows.period,
        links=links,
        habits={},
        window=window,
        step=step,
        duty=min(np.count_nonzero(rows.mask) / expected_rows, 1),
        running=running if running is None or isinstance(running, str | bool) else False,
        row_notes=[*table.notes, *rows.notes],
        notes=link_notes,
    )
    usable = study.usable(0, len(table.frame))
    for tag in dict.fromkeys(tag for link in links for tag in link.edge):
        check_stop()
        study.habits[tag] = habit_of(table.column(tag), usable, bands.get(tag))
        study.notes += _tag_notes(tag, table.column(tag), study.habits[tag], usable)
    study.links = []
    for link in links:
        check_stop()
        study.links.append(with_late_terms(link, table, study.habits, usable))
        if late := study.links[-1].covariates[len(link.covariates) :]:
            study.notes.append(
                f"{edge_name(link.edge)} is also adjusted for what acts later than the graph says: "
                f"{listing([*map(term_name, late)])}."
            )
    return study


def _tag_notes(tag: Tag, values: np.ndarray, habit: Habit, usable: np.ndarray) -> list[str]:
    notes = []
    if (share := np.count_nonzero(np.isnan(values) & usable) / max(np.count_nonzero(usable), 1)) >= 0.05:
        notes.append(
            f"{tag} has no values in {share:.0%} of the running rows. Links that need it lose those."
        )
    if habit.is_coarse:
        notes.append(
            f"{tag} mostly moves in steps of {habit.usual_move:.3g}. If rounded, slopes from it read low."
        )
    if glitches := wild_moves(values, usable, habit):
        notes.append(
            f"{tag}: set aside {counted(glitches, 'jump')} of over {habit.wild_move:.3g} as glitches."
        )
    return notes


def extended(study: Study, data: Data, running: Running) -> Study:
    """Rows at or before the last known time are skipped, so exports may overlap."""
    if running is None and study.running is False:
        raise DataError("This timeline was given its own running rows. Pass running= for the new rows too.")
    if isinstance(data, pd.DataFrame) and not len(data):
        return study
    new = _new_rows(study, data)
    is_new = new.index > study.times[-1] if study.period is not None else np.ones(len(new), bool)
    if not is_new.any():
        return study
    whole = as_table(pd.concat([study.frame, new[is_new]], ignore_index=study.period is None))
    whole.book = study.book
    if running is not None and running is not True and not isinstance(running, str):
        holds = np.asarray(running(new) if callable(running) else running)
        if holds.dtype != bool or holds.shape != (len(new),):
            raise DataError(f"running must be true or false for each of the {len(new):,} new rows.")
        running = np.r_[study.reason != STOPPED, holds[is_new]]
    # Stops are told from the running level, which a few new rows alone would not show.
    rows = usable_rows(whole, study.running if running is None else running)
    old = len(study.frame)
    return replace(
        study,
        frame=whole.frame,
        reason=np.r_[study.reason, rows.reason[old:]],
        after_gap=np.r_[study.after_gap, rows.after_gap[rows.after_gap >= old]],
        row_notes=[*whole.notes, *rows.notes],
    )


def _new_rows(study: Study, data: Data) -> pd.DataFrame:
    table: Table = as_table(data)
    frame = table.frame
    if missing := [tag for tag in study.habits if tag not in frame.columns]:
        raise DataError(f"The new rows lack {listing(missing)}. They need every tag of the graph.")
    if study.period is not None:
        if not table.has_clock or (frame.index.tz is None) != (study.times.tz is None):
            zone = "in a time zone" if study.times.tz else "without a time zone"
            raise DataError(f"The new rows need a time index {zone}, like the timeline's.")
        usual = (frame.index[1:] - frame.index[:-1]).median() if len(frame) > 20 else study.period
        if not 0.6 < usual / study.period < 1.6:
            raise DataError(
                f"The new rows come every {spoken(usual)} and the timeline's every {spoken(study.period)}. "
                f'Read them with every="{spoken(study.period)}".'
            )
        frame = frame.tz_convert(study.times.tz) if study.times.tz else frame
    return frame.reindex(columns=study.frame.columns)
