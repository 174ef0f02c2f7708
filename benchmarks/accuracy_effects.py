"""How right the effect timeline is, on simulations whose truth is known.

python -m benchmarks.accuracy_effects [slopes] [changes] [fan] [binary]
"""

import sys
import warnings

import numpy as np
import pandas as pd

import causalnb as cnb
from benchmarks.effect_plants import PLANTS, coupled

DAY = 1440


def coverage(timeline, edge, truth):
    return ((timeline.low[edge] <= truth) & (truth <= timeline.high[edge])).sum() / timeline.att[edge].count()


def slopes(windows=400):
    """A direction has no closed form, so the mean over all the windows stands for its truth."""
    print("| Plant | Edge | Truth | Mean slope | Spread | Coverage | Direction's coverage |")
    print("|---|---|---|---|---|---|---|")
    for plant in PLANTS:
        data, edges, truth = plant(np.random.default_rng(101), (windows + 1) * DAY)
        directions = cnb.effect_timeline(data, edges, step="24h")
        timeline = directions.with_options(scale="slope")
        for edge, slope in truth.items():
            att, direction = timeline.att[edge], directions.att[edge].mean()
            covered = f"{coverage(timeline, edge, slope):.1%} | {coverage(directions, edge, direction):.1%}"
            cells = f"{slope} | {att.mean():z.3f} | {att.std():.3f} | {covered}"
            print(f"| {plant.__name__} | {edge[0]} → {edge[1]} | {cells} |")


def changes(runs=20):
    found = raised = edges = 0
    for plant in PLANTS:
        data, graph, _ = plant(np.random.default_rng(102), 365 * DAY)
        timeline = cnb.effect_timeline(data, graph)
        found, raised, edges = (
            found + len(timeline.changes()),
            raised + len(timeline.alarms()),
            edges + len(graph),
        )
    print(f"{edges} steady edge-years: {found} false changes and {raised} false alarms.\n")
    print("| Slope from 1 to | Found | Others | Median date error | Date range holds | Median alarm delay |")
    print("|---|---|---|---|---|---|")
    for gain in (1.25, 1.5, 2, 0.5, 0):
        errors, held, delays, others = [], [], [], 0
        for seed in range(runs):
            row = np.random.default_rng(seed).integers(10 * DAY, 20 * DAY)
            data = coupled(np.where(np.arange(30 * DAY) < row, 1, gain), seed + 200)
            timeline, time = cnb.effect_timeline(data, [("x", "y"), ("x", "z")]), data.index[row]
            table = timeline.changes()
            hits = table[(table.effect == "y") & (abs(table.time - time) <= pd.Timedelta("2D"))].head(1)
            errors += [*abs(hits.time - time) / pd.Timedelta("1h")]
            held += [*(hits.earliest <= time) & (time <= hits.latest)]
            delays += [*(timeline.alarms(since=time).time[:1] - time) / pd.Timedelta("1h")]
            others += len(table) - len(hits)
        alarms = f"{np.median(delays):.0f} h ({len(delays)} of {runs})" if delays else "none"
        cells = f"{others} | {np.median(errors):.1f} h | {np.mean(held):.0%} | {alarms}"
        print(f"| {gain} | {len(errors)} of {runs} | {cells} |")


def fan(years=5):
    for every in ("1min", "5min"):
        errors, false, raised = [], 0, 0
        for seed in range(1, years + 1):
            eventful, quiet = (cnb.datasets.fan(every=every, seed=seed, events=on) for on in (True, False))
            found = cnb.effect_timeline(eventful.data, eventful.graph).changes()
            fault = eventful.events.set_index("event").loc["bearing fault"]
            for edge in (("current", "vib_x"), ("vib_x", "vib_y")):
                times = found.time[(found.cause == edge[0]) & (found.effect == edge[1])]
                errors += [abs(times - truth).min() for truth in (fault.time, fault.end)]
            steady = cnb.effect_timeline(quiet.data, eventful.graph)
            false, raised = false + len(steady.changes()) + len(found) - 6, raised + len(steady.alarms())
        worst = np.max(np.array(errors) / pd.Timedelta("1h"))
        print(
            f"Fan every {every}, {years} years with events and {years} without: fault and overhaul dated "
            f"within {worst:.0f} h, {false} false changes, {raised} false alarms in the quiet years."
        )


def binary(runs=400):
    print("| Rows | Mean estimate (truth 2) | Plain difference | Coverage |\n|---|---|---|---|")
    for rows in (200, 2000, 20_000):
        random, effects, plain = np.random.default_rng(rows), [], []
        for _ in range(runs):
            a, b = random.normal(size=(2, rows))
            treated = random.logistic(size=rows) < a + 0.5 * b - 0.7
            outcome = 2 * treated + 3 * a - b + 0.5 * a**2 + random.normal(size=rows)
            data = pd.DataFrame({"a": a, "b": b, "treated": treated, "outcome": outcome})
            effects.append(cnb.estimate_att(data, "treated", "outcome", ["a", "b"]))
            plain.append(outcome[treated].mean() - outcome[~treated].mean())
        covered = np.mean([effect.interval[0] <= 2 <= effect.interval[1] for effect in effects])
        mean = np.mean([effect.att for effect in effects])
        print(f"| {rows:,} | {mean:.3f} | {np.mean(plain):.2f} | {covered:.1%} |")


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    for study in (slopes, changes, fan, binary):
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            study()
            print()
