import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import causalnb as cnb

FLAWS = {
    "none": lambda x, random: x,
    "constant": lambda x, random: 0 * x,
    "on and off": lambda x, random: (x > 0).astype(float),
    "one step": lambda x, random: (np.arange(len(x)) > len(x) // 2).astype(float),
    "one blip": lambda x, random: (np.arange(len(x)) == 7).astype(float),
    "holes": lambda x, random: np.where(random.random(len(x)) < 0.3, np.nan, x),
    "ends early": lambda x, random: np.where(np.arange(len(x)) > len(x) // 3, np.nan, x),
    "held": lambda x, random: np.repeat(x[::5], 5)[: len(x)],
    "total": lambda x, random: 1e9 + np.abs(x).cumsum(),
    "tiny": lambda x, random: 1e-30 * x,
    "wild": lambda x, random: np.where(np.arange(len(x)) == 0, 3.4e38, x),
    "sine": lambda x, random: np.sin(np.arange(len(x)) / 9),
    "delayed copy": lambda x, random: np.roll(x, 1),
}
CLOCKS = {
    "none": pd.RangeIndex,
    "zoned": lambda rows: pd.date_range("2024-10-26", periods=rows, freq="7min", tz="Europe/Berlin"),
    "repeated": lambda rows: pd.to_datetime(np.arange(rows) // 6, unit="m"),
    "one stamp": lambda rows: pd.to_datetime(np.zeros(rows), unit="m"),
    "irregular": lambda rows: pd.to_datetime(
        np.random.default_rng(0).exponential(size=rows).cumsum(), unit="h"
    ),
}


@settings(max_examples=120)
@given(
    flaws=st.lists(st.sampled_from(list(FLAWS)), min_size=1, max_size=4),
    clock=st.sampled_from(list(CLOCKS)),
    rows=st.sampled_from([200, 333, 2500]),
    model=st.sampled_from(["auto", "var", "direct", "ica"]),
    related=st.booleans(),
)
def test_flawed_tags_never_cost_a_clear_link_between_sound_ones(flaws, clock, rows, model, related):
    random = np.random.default_rng(rows)
    cause, noise, *others = random.uniform(-1, 1, (2 + len(flaws), rows))
    columns = {"cause": cause, "effect": cause + noise}
    for place, flaw in enumerate(flaws):
        columns[place] = FLAWS[flaw](others[0] if related else others[place], random)
    with np.errstate(all="raise", under="ignore"):
        found = cnb.discover(pd.DataFrame(columns, CLOCKS[clock](rows)), model=model, groups=4)
    assert found.crr.loc["cause", "effect"] + found.crr.loc["effect", "cause"] >= 0.99
    assert np.isfinite(found.edges()[["crr", "dda", "strength", "share"]].to_numpy(float)).all()
    assert found.verdict in found._repr_html_().replace("&#x27;", "'").replace("&quot;", '"')
