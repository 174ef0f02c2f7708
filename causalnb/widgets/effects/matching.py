"""A matching's propensity overlap and balance."""

import bqplot
import ipywidgets
import numpy as np

from causalnb.effects.binary import MatchedEffect
from causalnb.effects.comparison import Comparison
from causalnb.views.palette import BLUE, GREY, ORANGE
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.charts import Chart, set_data
from causalnb.widgets.kit.controls import columns, section
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import name_of


class MatchingView(ipywidgets.VBox):
    def __init__(self) -> None:
        self._chart = Chart("Propensity score", "Rows", height=200)
        filled = {"fill": "bottom", "fill_opacities": [0.3], "stroke_width": 0}
        self._outlines = {
            "controls": self._chart.add(bqplot.Lines, fill_colors=[GREY], **filled),
            "treated": self._chart.add(bqplot.Lines, fill_colors=[BLUE], **filled),
            "matched controls": self._chart.add(bqplot.Lines, colors=[ORANGE], stroke_width=2),
        }
        self._chart.y_scale.min = 0
        self._balance, self._counts = ipywidgets.HTML(), ipywidgets.HTML()
        hint = markup.text("In standard deviations. Under 0.1 is good; regression corrects the rest.", "hint")
        balance = section("Balance", self._balance, ipywidgets.HTML(hint))
        super().__init__([self._counts, columns(section("Overlap", self._chart), balance, widths=[3, 2])])
        self.add_class("cnb-section")

    def draw(self, comparison: Comparison, treated: str = "treated", controls: str = "controls") -> None:
        counts = comparison.overlap()
        half = (counts.index[1] - counts.index[0]) / 2
        x = (counts.index.to_numpy()[:, None] + [-half, half]).ravel()
        for name, outline in self._outlines.items():
            set_data(outline, x, np.repeat(counts[name].to_numpy(), 2))
        keys = {treated: (BLUE, "area"), controls: (GREY, "area"), f"matched {controls}": (ORANGE, "line")}
        self._chart.set_legend({name.capitalize(): key for name, key in keys.items()})
        self._balance.value = markup.table(comparison.balance.rename_axis(None).map("{:z.2f}".format))
        self._counts.value = markup.facts(
            {
                name.replace("treated", treated).replace("controls", controls).capitalize(): f"{count:,}"
                for name, count in comparison.counts.items()
            }
        )


class MatchingViewer(Panel):
    """The widget of an `estimate_att` result."""

    def __init__(self, effect: MatchedEffect) -> None:
        super().__init__(effect.title)
        self._effect, self._name = effect, name_of(effect, "effect")
        view = MatchingView()
        view.draw(effect.comparison)
        self.show(view)
        self.say(effect.verdict)

    @property
    def result(self) -> MatchedEffect:
        return self._effect

    @property
    def code(self) -> str:
        return self._name
