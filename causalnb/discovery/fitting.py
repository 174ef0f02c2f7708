"""`discover`: from a table to the votes of its groups."""

from typing import Any

import numpy as np
import pandas as pd

from causalnb.core.errors import DataError, check_number, counted, listing
from causalnb.core.tasks import run_tasks
from causalnb.discovery.expert import Expert
from causalnb.discovery.group_fit import GroupFit, enough_rows
from causalnb.discovery.plan import Plan, Request, make_plan
from causalnb.discovery.result import Discovery, resolved
from causalnb.discovery.screening import screen
from causalnb.discovery.votes import Votes
from causalnb.historian.table import Data, Table, Tag, as_table
from causalnb.historian.usable import Running, usable_rows

MOST_TAGS, MOST_GROUPS, LONGEST_LAG = 500, 10_000, 2000


def discover(
    data: Data | Table,
    expert: Expert | None = None,
    model: Any = "auto",
    groups: int | None = None,
    group_size: int | None = None,
    min_effect: float | None = None,
    seed: int = 0,
    *,
    tags: list[Tag] | None = None,
    running: Running = None,
    max_lag: int | None = None,
    client: Any = None,
) -> Discovery:
    """Find which tag drives which, by fitting a model on many groups of rows and counting their votes.

    model: "auto", "var" (time-aware), "direct", "ica", "resit" (non-linear), or a lingam estimator.
    groups, group_size: chosen from the data by default. The paper uses 1000 groups of 100,000 rows.
    min_effect: the share of its effect's unexplained variance that an edge must explain; 0 for no floor.
    tags: the tags to use, by code or description. running: see `usable_rows`.
    max_lag: the longest delay that "var" tries, in rows. client: a Dask client that fits the groups.
    """
    table = as_table(data, tags)
    request = Request(model, groups, group_size, min_effect, max_lag, seed)
    _check(request, table)
    expert = resolved(expert, table.book)
    # The running condition may name a tag that is not analysed.
    rows = usable_rows(table if running is None else data, running)
    if (usable := int(np.count_nonzero(rows.mask))) < enough_rows(2):
        raise DataError(" ".join([f"Only {counted(usable, 'row')} can be used: too few.", *rows.notes]))
    columns = {tag: table.column(tag) for tag in table.book.names}
    set_aside = screen(columns, rows.mask, {tag for pair in expert.statements() for tag in pair})
    aside_notes = [f"Set aside {tag}, which {why}." for tag, why in set_aside.items()]
    kept = [tag for tag in columns if tag not in set_aside]
    if len(kept) < 2:
        raise DataError(" ".join(["A causal network needs at least two tags that vary.", *aside_notes]))

    plan = make_plan([columns[tag] for tag in kept], rows, request)
    fits = run_tasks(plan.fit, plan.tasks, "Fitting groups", total=plan.groups, client=client)
    votes = _count(fits, kept, plan)
    settings = {"model": plan.model, "groups": plan.groups, "group_size": plan.group_size}
    return Discovery(
        book=table.book,
        expert=expert,
        votes=votes,
        set_aside=set_aside,
        period=rows.period,
        ignores_time=plan.ignores_time,
        notes=[*table.notes, *rows.notes, *aside_notes, *plan.notes, *_absences(fits, votes, plan)],
        settings=settings | {"min_effect": min_effect, "max_lag": plan.max_lag, "seed": seed},
    )


def _check(request: Request, table: Table) -> None:
    if len(table.book.names) > MOST_TAGS:
        raise DataError(
            f"There are {len(table.book.names):,} tags, and the limit is {MOST_TAGS}. Pass tags=[...]."
        )
    check_number("seed", request.seed, 0, 2**32 - 1, whole=True)
    for option, most in {
        "groups": MOST_GROUPS,
        "group_size": len(table.frame),
        "max_lag": LONGEST_LAG,
    }.items():
        if (value := getattr(request, option)) is not None:
            check_number(option, value, 1, most, whole=True)
    if request.min_effect is not None:
        check_number("min_effect", request.min_effect, 0, 1)


def _count(fits: list[GroupFit], tags: list[Tag], plan: Plan) -> Votes:
    fitted = [place for place, fit in enumerate(fits) if len(fit.tags)]
    if not fitted:
        raise DataError(
            "No group had enough rows in which two tags both have values and vary. If the tags are logged "
            'at different times, align them first, as with read_historian(..., every="1min").'
        )
    non_gaussianity, dependence = np.full((len(fitted), len(tags)), np.nan), np.zeros((len(tags), len(tags)))
    for group, place in enumerate(fitted):
        fit = fits[place]
        non_gaussianity[group, fit.tags] = fit.non_gaussianity
        dependence[np.ix_(fit.tags, fit.tags)] += fit.dependence
        for end in ("cause", "effect"):
            fit.edges[end] = fit.tags[fit.edges[end]]
    edges = pd.DataFrame(np.concatenate([fits[place].edges for place in fitted]))
    edges.insert(0, "group", np.repeat(np.arange(len(fitted)), [len(fits[place].edges) for place in fitted]))
    took_part = ~np.isnan(non_gaussianity)
    dependence /= np.maximum(took_part.T.astype(float) @ took_part, 1)
    return Votes(
        tags, edges, non_gaussianity, dependence, None if plan.starts is None else plan.starts[fitted]
    )


def _absences(fits: list[GroupFit], votes: Votes, plan: Plan) -> list[str]:
    notes = []
    if unfit := len(fits) - len(votes.took_part):
        notes.append(f"{counted(unfit, 'group')} had too few rows or varying tags to be fitted.")
    absences = dict(zip(votes.tags, (~votes.took_part).sum(axis=0), strict=True))
    if absent := [f"{tag} ({count})" for tag, count in absences.items() if count]:
        notes.append(f"Tags that sat groups out, being constant or missing in them: {listing(absent)}.")
    drawn = len(votes.took_part) * plan.group_size
    if lost := drawn - sum(fit.rows for fit in fits):
        notes.append(
            f"{lost:,} of the groups' {drawn:,} rows were left out for a missing value, spike or flat line."
        )
    return notes
