"""The network viewer: normal against test, through time, down to one suspect."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

from causalnb.core.errors import DataError
from causalnb.datasets.te_tags import FAULTS, PAPER_SOURCES
from causalnb.historian.table import Tag
from causalnb.historian.usable import Running
from causalnb.network.difference import NetworkDiff
from causalnb.network.inputs import rows_between, time_text
from causalnb.network.scores import FaultScores
from causalnb.network.sliding import Length, SlidingNetworks
from causalnb.views.network import METRIC_NAMES
from causalnb.views.ring import known_groups
from causalnb.widgets.kit import markup
from causalnb.widgets.kit.controls import choice, columns, dropdown, row, section, shown, slider, stack
from causalnb.widgets.kit.panel import Panel
from causalnb.widgets.kit.source import call, literal
from causalnb.widgets.network.pair import Pair, eastman_pair, pair_of, slide
from causalnb.widgets.network.rings import Rings
from causalnb.widgets.network.trends import Profile, SuspectList, Trends

MILLISECONDS_PER_STEP = 300


@dataclass
class Findings:
    """All that takes time to compute, for one pair of tables and one method."""

    pair: Pair
    whole: NetworkDiff
    sliding: SlidingNetworks | None
    scores: FaultScores | None
    remark: str


class NetworkDiffViewer(Panel):
    """Give it two tables, or a comparison, sliding networks or a monitor's scores.

    With neither it shows Tennessee Eastman, starting at `fault`. `groups` maps tags to process units.
    """

    def __init__(
        self,
        normal: Any = None,
        test: Any = None,
        method: str | None = None,
        threshold: float | None = None,
        *,
        window: Length | None = None,
        groups: Mapping[Tag, str] | None = None,
        running: Running = None,
        fault: int = 11,
    ) -> None:
        is_eastman = normal is None and test is None
        pair = eastman_pair(fault) if is_eastman else pair_of(normal, test, running)
        method = method or pair.settings.get("method", "cosine")
        threshold = pair.settings.get("threshold", 0.4) if threshold is None else threshold
        self._window = window or (
            None if getattr(normal, "limits", 0) is None else pair.settings.get("window")
        )
        self._found = found = self._study(pair, method, threshold, None)
        book = found.whole.book
        units = (
            {book.resolve(tag): str(name) for tag, name in groups.items()}
            if groups
            else known_groups(book.names)
        )
        super().__init__("Network comparison")
        self._lock = threading.RLock()  # the job's thread draws too
        self._picked: Tag | None = None
        self._diff, self._suspects = found.whole, found.whole.suspects
        self._trend_of: tuple[NetworkDiff, Tag] | None = None

        faults = {f"{number or 'None'}: {FAULTS[number]}": number for number in (*PAPER_SOURCES, 0)}
        self.fault = dropdown("Fault", faults, fault) if is_eastman else None
        self.method = choice({"Cosine": "cosine", "Partial correlation": "partial"}, method)
        self.threshold = slider("Threshold", threshold, 0.0, 1.0, 0.01, "Tags this similar are linked")
        by_monitor = found.scores is not None and (is_eastman or pair.scores is not None)
        self.ranking = choice(
            {"By network": "network", "By monitor": "monitor"}, "monitor" if by_monitor else None
        )
        self.metric = dropdown("Show", {name: metric for metric, name in METRIC_NAMES.items()})
        self.scrubber = ipywidgets.IntSlider(description="Time", readout=False).add_class("cnb-scrubber")
        """Its value is 0 for the whole period, and otherwise the window's number from 1."""
        self._play = ipywidgets.Play(interval=MILLISECONDS_PER_STEP, show_repeat=False)
        self._playing = ipywidgets.jslink((self._play, "value"), (self.scrubber, "value"))
        self._period_line, self._remark_line, self._profile_line = (ipywidgets.HTML() for _ in range(3))
        pick = self.guarded(self.pick)
        self.rings, self._list = Rings(found.whole, units, pick), SuspectList(pick)
        self._trends, self._profile = Trends(found.whole.test.data.index), Profile()
        self._arrange()
        self._listen()
        self._show(found)

    @property
    def result(self) -> NetworkDiff:
        """The comparison in view: of the whole period, or of the window at the scrubber."""
        return self._diff

    @property
    def scores(self) -> FaultScores | None:
        return self._found.scores

    @property
    def suspect(self) -> Tag:
        """The tag that was clicked, or else the first in the list."""
        return self._suspects.index[0] if self._picked is None else self._picked

    @property
    def period(self) -> tuple[Any, Any] | None:
        """The first and last row of the window in view, or None for the whole period."""
        index = self._diff.test.data.index
        return (index[0], index[-1]) if self.scrubber.value else None

    @property
    def code(self) -> str:
        (normal, test), running = self._found.pair.sources, self._found.pair.running
        if period := self.period:
            test += f".loc[{literal(period[0])}:{literal(period[1])}]"
        options = {**self._diff.settings, **({"running": running} if isinstance(running, str) else {})}
        return call("cnb.compare_networks", normal, test, **options)

    def pick(self, tag: Tag) -> None:
        """What a click on a suspect or a dot does."""
        self._picked = self._diff.book.resolve(tag)
        self._draw_suspect()

    def go_to(self, time: Any) -> None:
        """Show the first window that ends at or after this time, as a click on a chart does."""
        if (sliding := self._found.sliding) is None:
            raise DataError("There are too few rows for windows.")
        self.scrubber.value = int(np.argmax(rows_between(sliding.metrics.index, time, None))) + 1

    def _arrange(self) -> None:
        whole = self.button("Whole period", lambda: setattr(self.scrubber, "value", 0))
        self._time_row = row(self._play, self.scrubber, whole, self.metric)
        over_time = stack(self._time_row, self._period_line, self._trends, self._remark_line)
        side = section("Suspects", self.ranking, self._list, self._profile_line, self._profile)
        controls = row(*filter(None, [self.fault]), self.method, self.threshold)
        self.show(controls, self.rings, columns(over_time, side, widths=[2, 1]))

    def _listen(self) -> None:
        for control in filter(None, [self.fault, self.method]):
            self.watch(control, self._recompute)
        for control in (self.scrubber, self.ranking):
            self.watch(control, self._draw_moment)
        self.watch(self.threshold, self._rethreshold)
        self.watch(self.metric, lambda: self._trends.draw_metric(self._found.sliding, self.metric.value))
        for trend in self._trends.children:
            trend.on_brush(self.guarded(self._trends.axis.zoom))
            trend.on_click(self.guarded(self._go_near))

    def _go_near(self, time: Any) -> None:
        if self._found.sliding is not None:
            self.go_to(min(time, self._found.sliding.metrics.index[-1]))

    def _study(self, pair: Pair, method: str, threshold: float, known: Findings | None) -> Findings:
        same_pair = known is not None and known.pair is pair
        if known and same_pair and known.whole.settings["method"] == method:
            whole = known.whole.at_threshold(threshold)
        else:
            whole = pair.compare(method, threshold)
        scores, remark = (known.scores, known.remark) if known and same_pair else pair.monitored()
        return Findings(pair, whole, slide(whole, self._window, threshold), scores, remark)

    def _recompute(self) -> None:
        known, options = self._found, (self.method.value, self.threshold.value)
        fault = self.fault and self.fault.value

        def work() -> Findings:
            if fault is None or fault == known.pair.settings["fault"]:
                return self._study(known.pair, *options, known)
            return self._study(eastman_pair(fault), *options, known)

        self.job.run(work, self._show, "Comparing networks", stopped=self._restore_controls)

    def _restore_controls(self) -> None:
        """After Stop the controls again describe what is drawn."""
        self.method.value = self._found.whole.settings["method"]
        if self.fault:
            self.fault.value = self._found.pair.settings["fault"]

    def _rethreshold(self) -> None:
        self._draw_moment()
        self._recompute()  # the metrics over time follow in the background

    def _show(self, found: Findings) -> None:
        with self._lock:
            known, self._found = self._found, found
            is_first = self._trend_of is None
            self._play.max = self.scrubber.max = 0 if found.sliding is None else len(found.sliding.metrics)
            self._trends.draw_metric(found.sliding, self.metric.value)
            if is_first or found.pair is not known.pair:
                self._picked = None
                self._trends.draw_alarm(found.scores)
                self._remark_line.value = markup.text(found.remark, "hint")
                shown(self.ranking, found.scores is not None)
                shown(self._time_row, found.sliding is not None)
            if is_first or found.whole.test.similarity is not known.whole.test.similarity:
                self._draw_moment()

    def _draw_moment(self) -> None:
        with self._lock:
            found, position = self._found, self.scrubber.value
            diff = found.sliding.difference(position - 1) if position and found.sliding else found.whole
            self._diff = diff.at_threshold(self.threshold.value)
            period = self.period
            self._suspects = self._ranked(period or (None, None))
            self._trends.draw_window(period)
            words = (
                " to ".join(map(time_text, period))
                if period
                else "The whole period. Drag, play or click a chart."
            )
            self._period_line.value = markup.text(words if found.sliding else "", "hint")
            self._draw_suspect()
            self.say(self._diff.verdict + self._alarm_words(period or (None, None)))

    def _ranked(self, period: tuple[Any, Any]) -> pd.Series:
        if self.ranking.value == "network" or self.scores is None:
            return self._diff.suspects
        tags, evidence = self._diff.normal.similarity.index, self.scores.suspects(*period)
        return evidence.reindex(tags, fill_value=0).sort_values(ascending=False, kind="stable")

    def _alarm_words(self, period: tuple[Any, Any]) -> str:
        if self.scores is None:
            return ""
        share = self.scores.alarm.to_numpy()[rows_between(self.scores.score.index, *period)].mean()
        return (
            f" The monitor raises an alarm in {share:.1%} of these rows."
            if share
            else " The monitor is quiet."
        )

    def _draw_suspect(self) -> None:
        with self._lock:
            diff, whole, tag = self._diff, self._found.whole, self.suspect
            self.rings.draw(diff, self._suspects, tag)
            self._list.draw(self._suspects, diff.book, tag)
            self._profile.draw(diff, tag)
            self._profile_line.value = markup.text(f"Similarity of {tag} to the others", "heading")
            if (
                self._trend_of is None
                or self._trend_of[0].test.data is not whole.test.data
                or self._trend_of[1] != tag
            ):
                self._trend_of = whole, tag
                self._trends.draw_tag(whole, tag)
