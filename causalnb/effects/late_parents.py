"""A common cause that acts later than the graph says would be blamed on the link. This finds such delays."""

from dataclasses import replace

import numpy as np

from causalnb.effects.links import Link, Term
from causalnb.effects.moves import LARGEST_VALUE, Habit
from causalnb.historian.table import Table, Tag

ROWS_LATE, TERMS_PER_PARENT = 10, 3
SAMPLE_ROWS, ROWS_PER_TERM = 2000, 10
LEAST_SHARE, LEAST_DEVIANCE = 0.1, 40
"""Of the scatter that is left in the effect's moves: what a late term must explain, and surely."""


def with_late_terms(link: Link, table: Table, habits: dict[Tag, Habit], usable: np.ndarray) -> Link:
    """Adjust too for those earlier values of the effect's other parents that clearly move the effect."""
    others = [(tag, back) for tag, back, is_move in link.covariates if is_move and tag not in link.edge]
    late = [(tag, back + rows, True) for tag, back in others for rows in range(1, ROWS_LATE + 1)]
    late += [(tag, back + 1, False) for tag, back, _ in late]
    if not late:
        return link
    *given, outcome = link.terms
    sample = _sample([*given, *late, outcome], table, habits, usable)
    if sample.shape[1] < ROWS_PER_TERM * len(given):
        return link
    added: list[Term] = []
    left = np.cov(sample)
    dust = 1e-9 * left.diagonal()
    for place in range(len(given)):
        left = _without(left, place, dust)
    while left[-1, -1] > dust[-1] and len(added) < TERMS_PER_PARENT * len(others):
        gains = left[-1, :-1] ** 2 / np.where(left.diagonal() > dust, left.diagonal(), np.inf)[:-1]
        best = int(gains.argmax())
        if gains[best] / left[-1, -1] < max(LEAST_SHARE, LEAST_DEVIANCE / sample.shape[1]):
            break
        added.append(late[best - len(given)])
        left = _without(left, best, dust)
    return replace(link, covariates=[*link.covariates, *added])


def _without(covariances: np.ndarray, place: int, dust: np.ndarray) -> np.ndarray:
    """What remains once one variable is accounted for."""
    shared = covariances[place]
    return (
        covariances - np.outer(shared, shared / shared[place]) if shared[place] > dust[place] else covariances
    )


def _sample(terms: list[Term], table: Table, habits: dict[Tag, Habit], usable: np.ndarray) -> np.ndarray:
    """A row per term, at evenly spread times that have them all, clear of stops and glitches."""
    backs = np.unique([[0, back, back + 1] for _, back, _ in terms])
    rows = np.arange(backs[-1], len(usable), len(usable) // SAMPLE_ROWS | 1)
    rows = rows[usable[rows - backs[:, None]].all(axis=0)]
    columns = {tag: table.column(tag) for tag in {tag for tag, _, _ in terms}}
    sample, complete = np.empty((len(terms), len(rows))), np.ones(len(rows), bool)
    for term, (tag, back, is_move) in zip(sample, terms, strict=True):
        values, habit = columns[tag], habits[tag]
        term[:] = values[rows - back] - (values[rows - back - 1] if is_move else habit.usual_level)
        complete &= np.abs(term) <= min(
            habit.wild_move if is_move else np.inf, LARGEST_VALUE * habit.usual_move
        )
    return sample[:, complete]
