"""One window of one link, opened up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalnb.effects import window as w
from causalnb.effects.comparison import Comparison, compare
from causalnb.effects.events import time_words
from causalnb.effects.links import Edge, Link, edge_name, term_name
from causalnb.effects.matching import margin_factor
from causalnb.effects.moves import by_kind
from causalnb.effects.propensity import logits
from causalnb.effects.study import Study

ARMS = {"rises": w.RISE, "falls": w.FALL}


@dataclass(repr=False)
class WindowMatch:
    edge: Edge
    start: Any
    end: Any
    att: float
    interval: tuple[float, float]
    status: str
    arms: dict[str, Comparison]
    """The cause's "rises" and "falls", each against its holds, where the window has both."""

    @property
    def balance(self) -> pd.DataFrame:
        tables = {name: arm.balance for name, arm in self.arms.items()}
        return pd.concat(tables, axis=1) if tables else pd.DataFrame()

    @property
    def counts(self) -> pd.DataFrame:
        return pd.DataFrame({name: arm.counts for name, arm in self.arms.items()})

    @property
    def verdict(self) -> str:
        where = f"{edge_name(self.edge)} in the window up to {time_words(self.end)}"
        if self.status == "pinned":
            return f"{where}: 0, because {self.edge[1]} is pinned while {self.edge[0]} moves."
        if self.status != "ok":
            return f"{where}: no estimate ({self.status})."
        matched, treated, controls = (self.counts.loc[name] for name in ("matched", "treated", "controls"))
        return (
            f"{where}: {self.att:.3g} (95% interval {self.interval[0]:.3g} to {self.interval[1]:.3g}). "
            f"{matched.sum():,} of {treated.sum():,} moves were matched among {controls.max():,} holds."
        )

    def plot(self) -> Any:
        from causalnb.views.effects import matching_figure

        return matching_figure(self.arms)

    def __repr__(self) -> str:
        return self.verdict


def inspect_window(study: Study, link: Link, end: pd.Index, figures: np.ndarray, scale: str) -> WindowMatch:
    table, kinds, _ = study.slice(link, study.bounds(end)).rows()
    table, before = by_kind(table, kinds)
    counts, arms = before[:, -1] - before[:, 0], {}
    for name, kind in ARMS.items():
        if min(counts[kind], counts[w.HOLD]) < w.FEWEST_CONTROLS:
            continue
        centre = w.centre_of(table, before[w.HOLD, 0], before[w.HOLD, -1])
        moves, holds = (w.group_of(table, before[k, 0], before[k, -1], centre) for k in (kind, w.HOLD))
        coefficients, weights, _ = w.match_moves(moves, holds)
        treated = kinds[(kinds == kind) | (kinds == w.HOLD)] == kind
        names = [term_name(term) for term in link.covariates]
        scores = logits(moves, coefficients), logits(holds, coefficients)
        arms[name] = compare(treated, (moves, holds), weights, scores, names, scaled_by=1)
    att, error = figures[w.SCALES[scale] :][:2].tolist()
    margin, status = margin_factor(w.BATCHES) * error, w.STATUS_WORDS[int(figures[w.STATUS])]
    return WindowMatch(
        link.edge, end[0] - study.window, end[0], att, (att - margin, att + margin), status, arms
    )
