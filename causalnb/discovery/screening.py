"""Tags that would mislead every model: empty ones, constants, row counters, copies and exact sums."""

from collections.abc import Collection

import numpy as np

from causalnb.core.errors import listing
from causalnb.historian.copies import find_copies
from causalnb.historian.table import Tag

SAMPLE_ROWS = 4000
FEWEST_VALUES = 20


def screen(columns: dict[Tag, np.ndarray], usable: np.ndarray, favoured: Collection[Tag]) -> dict[Tag, str]:
    """The tags to set aside, each with its reason. Of two copies, a favoured one is kept."""
    rows = np.flatnonzero(usable)
    rows = rows[:: len(rows) // SAMPLE_ROWS | 1]
    samples = {tag: values[rows] for tag, values in columns.items()}
    reasons = {tag: why for tag in columns if (why := _lifeless(samples[tag], columns[tag], usable))}

    def rank(tag: Tag) -> tuple[bool, int, int, str]:  # not by position, so that the columns' order is moot
        return tag not in favoured, int(np.isnan(samples[tag]).sum()), len(str(tag)), str(tag)

    tags = sorted(columns.keys() - reasons.keys(), key=rank)
    if len(tags) > 1:
        copies = find_copies({tag: samples[tag] for tag in tags})
        reasons |= {copy: f"is a duplicate of {original}" for copy, original in copies.items()}
        reasons |= _sums({tag: samples[tag] for tag in tags if tag not in reasons})
    return reasons


def _lifeless(sample: np.ndarray, values: np.ndarray, usable: np.ndarray) -> str | None:
    sample = sample[~np.isnan(sample)]
    if len(sample) < FEWEST_VALUES or sample.min() == sample.max():
        sample = values[usable & ~np.isnan(values)]
    if len(sample) < FEWEST_VALUES:
        return "has too few values"
    if sample.min() == sample.max():
        return "is constant"
    steps = np.diff(values[len(values) // 2 :][:200] if len(values) > 400 else values)
    counts_rows = steps[0] != 0 and np.mean(np.abs(steps - steps[0]) <= 1e-6 * abs(steps[0])) > 0.9
    return "only counts the rows" if counts_rows and (np.diff(sample) * steps[0] > 0).mean() > 0.99 else None


def _sums(samples: dict[Tag, np.ndarray]) -> dict[Tag, str]:
    """A calculated tag, such as a total, leaves LiNGAM no noise to work with."""
    tags, table = list(samples), np.array(list(samples.values()))
    table = table[:, ~np.isnan(table).any(axis=0)]
    if table.shape[1] < 2 * len(tags) + FEWEST_VALUES or (table.std(axis=1) == 0).any():
        return {}
    correlation, kept, sums = np.corrcoef(table), list(range(len(tags))), {}
    while len(kept) > 2:
        variances, axes = np.linalg.eigh(correlation[np.ix_(kept, kept)])
        if variances[0] > 1e-11:
            break
        weights = dict(zip(kept, np.abs(axes[:, 0]), strict=True))
        total = max(weights, key=lambda place: weights[place])  # a total varies more than its parts
        kept.remove(total)
        sums[tags[total]] = (
            f"is calculated from {listing(tags[place] for place in kept if weights[place] > 1e-4)}"
        )
    return sums
