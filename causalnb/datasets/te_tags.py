"""The tags and faults of the Tennessee Eastman process, after Downs and Vogel (1993)."""

import pandas as pd

_MEASURED = [
    ("A feed", "kscmh", "Feeds"),
    ("D feed", "kg/h", "Feeds"),
    ("E feed", "kg/h", "Feeds"),
    ("A and C feed", "kscmh", "Feeds"),
    ("Recycle flow", "kscmh", "Recycle"),
    ("Reactor feed rate", "kscmh", "Reactor"),
    ("Reactor pressure", "kPa g", "Reactor"),
    ("Reactor level", "%", "Reactor"),
    ("Reactor temperature", "°C", "Reactor"),
    ("Purge rate", "kscmh", "Recycle"),
    ("Separator temperature", "°C", "Separator"),
    ("Separator level", "%", "Separator"),
    ("Separator pressure", "kPa g", "Separator"),
    ("Separator underflow", "m³/h", "Separator"),
    ("Stripper level", "%", "Stripper"),
    ("Stripper pressure", "kPa g", "Stripper"),
    ("Stripper underflow", "m³/h", "Stripper"),
    ("Stripper temperature", "°C", "Stripper"),
    ("Stripper steam flow", "kg/h", "Stripper"),
    ("Compressor work", "kW", "Recycle"),
    ("Reactor cooling water outlet temperature", "°C", "Reactor"),
    ("Condenser cooling water outlet temperature", "°C", "Separator"),
    *[(f"{part} in the reactor feed", "mol %", "Reactor") for part in "ABCDEF"],
    *[(f"{part} in the purge gas", "mol %", "Recycle") for part in "ABCDEFGH"],
    *[(f"{part} in the product", "mol %", "Stripper") for part in "DEFGH"],
]
_VALVES = [
    ("D feed valve", "%", "Feeds"),
    ("E feed valve", "%", "Feeds"),
    ("A feed valve", "%", "Feeds"),
    ("A and C feed valve", "%", "Feeds"),
    ("Compressor recycle valve", "%", "Recycle"),
    ("Purge valve", "%", "Recycle"),
    ("Separator underflow valve", "%", "Separator"),
    ("Stripper underflow valve", "%", "Stripper"),
    ("Stripper steam valve", "%", "Stripper"),
    ("Reactor cooling water valve", "%", "Reactor"),
    ("Condenser cooling water valve", "%", "Separator"),
]

TAGS = pd.DataFrame(
    _MEASURED + _VALVES,
    index=[f"XMEAS{number}" for number in range(1, 42)] + [f"XMV{number}" for number in range(1, 12)],
    columns=["description", "unit", "group"],
)
TAG_SETS = {
    "paper": list(TAGS.index[:22]),
    "benchmark": [*TAGS.index[:22], *TAGS.index[41:]],
    "all": list(TAGS.index),
}

FAULTS = {
    0: "normal running",
    1: "a step in the A/C feed ratio",
    2: "a step in the feed's B content",
    3: "a step in the D feed temperature",
    4: "a step in the reactor cooling water inlet temperature",
    5: "a step in the condenser cooling water inlet temperature",
    6: "loss of the A feed",
    7: "loss of C header pressure",
    8: "random variation of the A, B and C feed composition",
    9: "random variation of the D feed temperature",
    10: "random variation of the C feed temperature",
    11: "random variation of the reactor cooling water inlet temperature",
    12: "random variation of the condenser cooling water inlet temperature",
    13: "slow drift of the reaction kinetics",
    14: "a sticking reactor cooling water valve",
    15: "a sticking condenser cooling water valve",
    **dict.fromkeys(range(16, 21), "an undisclosed disturbance"),
    21: "the A and C feed valve fixed in place",
}
PAPER_SOURCES = {4: "XMEAS9", 9: "XMEAS21", 10: "XMEAS18", 11: "XMEAS9"}
"""The tag that the paper blames for each of its four faults."""
