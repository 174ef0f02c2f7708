"""The paper's Table 1: which model agrees best with what the expert knows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from causalnb.core.errors import DataError, listing, unknown
from causalnb.core.progress import tracked
from causalnb.core.result import Result
from causalnb.discovery.expert import Expert
from causalnb.discovery.fitting import discover
from causalnb.discovery.result import Discovery
from causalnb.historian.table import Data

MOST_TAGS_FOR_RESIT = 12


@dataclass(kw_only=True, eq=False, repr=False)
class ModelComparison(Result):
    """`comparison["ica"]` is that model's whole result."""

    title: ClassVar[str] = "Comparison of models"

    results: dict[str, Discovery]

    def __getitem__(self, model: str) -> Discovery:
        if model not in self.results:
            raise unknown("model", model, self.results)
        return self.results[model]

    @property
    def table(self) -> pd.DataFrame:
        """One row per model, best first. `confidence` is the mean of S; of two equals, fewer edges win."""
        rows = {
            name: {
                "confidence": found.confidence.mean().round(12),
                "edges": len(found.edges()),
                "undecided": len(found.undecided()),
                "groups": len(found.confidence),
                "group_size": found.settings["group_size"],
                "suits_the_rows": not found.ignores_time,
            }
            for name, found in self.results.items()
        }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
        ranks = ["confidence", "suits_the_rows", "edges"]
        return table.sort_values(ranks, ascending=[False, False, True], kind="stable")

    @property
    def best(self) -> Discovery:
        """The most confident model among those that suit the rows."""
        return self.results[self.table["suits_the_rows"].idxmax()]

    @property
    def verdict(self) -> str:
        confidence, best = self.table["confidence"], self.table["suits_the_rows"].idxmax()
        leaders = list(confidence.index[confidence > confidence.max() - 0.005])
        agree = "agrees best" if len(leaders) == 1 else "agree equally well"
        verdict = f"{listing(leaders)} {agree} with the expert, at a confidence of {confidence.max():.2f}."
        if best not in leaders:
            return (
                f"{verdict} But the rows form a time series, on which a model for independent rows adds "
                f"false edges that the expert's statements do not count. Use {best} ({confidence[best]:.2f})."
            )
        return (
            verdict if len(leaders) == 1 else f"{verdict} Use {best}; more statements would tell them apart."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Confidence of each model": self.table}

    def plot(self) -> Any:
        from causalnb.views.discovery import plot_comparison

        return plot_comparison(self)

    def explore(self) -> Any:
        return self.best.explore()


def compare_models(
    data: Data, expert: Expert, models: Sequence[Any] | Mapping[str, Any] | None = None, **options: Any
) -> ModelComparison:
    """Run `discover` with each model and rank the models by their mean confidence S.

    By default: "direct", "ica", the non-linear "resit" (up to 12 tags) and, for a time series, "var".
    `models` takes names and estimators, or a dict that labels them. Other options go to `discover`.
    """
    if not isinstance(expert, Expert) or not expert.statements():
        raise DataError("Models are compared on the expert's statements. Give an Expert that names an edge.")
    results: dict[str, Discovery] = {}
    if models is None:
        first = discover(data, expert, **options)
        results[first.model] = first
        models = [name for name in ("direct", "ica") if name != first.model]
        models += ["resit"] * (len(first.tags) <= MOST_TAGS_FOR_RESIT)
    chosen = [models] if isinstance(models, str) else models
    labelled = list(chosen.items() if isinstance(chosen, Mapping) else ((None, model) for model in chosen))
    if not labelled:
        raise DataError("models is empty. Name at least one.")
    for label, model in tracked(labelled, "Comparing models"):
        # RESIT's cost grows as the square of a group's rows, so it keeps its own small groups.
        own = options | {"groups": None, "group_size": None} if model == "resit" else options
        found = discover(data, expert, model, **own)
        name = label or found.model
        results[f"{name} ({len(results) + 1})" if name in results else name] = found
    notes = next(iter(results.values())).notes[:1]
    return ModelComparison(results=results, notes=notes, settings={"seed": options.get("seed", 0)})
