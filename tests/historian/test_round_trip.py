"""Random tables through random layouts come back as they were."""

import csv
import gzip
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import causalnb as cnb

NAMES = ["FT101", "10MAA10CP001", "主汽压力", "Fan current", "a,b", 'pipe 12"', "T;1", "x"]
TIME_FORMS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d.%m.%y %H:%M:%S",
    "%d-%b-%y %H:%M:%S",
]


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    index = pd.date_range(
        "2023-07-13 23:50", periods=draw(st.integers(5, 60)), freq=draw(st.sampled_from(["1s", "1min", "1h"]))
    )
    values = (random.normal(size=(len(index), len(names))) * 10.0 ** random.integers(0, 5, len(names))).round(
        2
    )
    values[1:][random.random(values[1:].shape) < draw(st.sampled_from([0, 0.2]))] = np.nan
    return pd.DataFrame(values, index.rename("time"), names)


def rows_of(shape, stamps, cells):
    names = list(cells)
    rows = list(zip(stamps, *cells.values(), strict=True))
    match shape:
        case "wide":
            return [["Time", *names], *rows]
        case "time last":
            return [[*names, "Timestamp"], *([*values, stamp] for stamp, *values in rows)]
        case "split":
            return [
                ["Date", "Time", *names],
                *([*stamp.replace("T", " ").split(" ", 1), *values] for stamp, *values in rows),
            ]
        case "pairs":
            return [
                [c for name in names for c in ("Time", name)],
                *([c for v in values for c in (stamp, v)] for stamp, *values in rows),
            ]
    return [
        ["Tag", "Time", "Value"],
        *([name, stamp, value] for name in names for stamp, value in zip(stamps, cells[name], strict=True)),
    ]


@settings(max_examples=250)
@given(
    tables(),
    st.sampled_from(["wide", "time last", "split", "pairs", "long"]),
    st.sampled_from(TIME_FORMS),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", "."), (",", ",")]),
    st.sampled_from(["", "Bad Input", "#N/A", "NULL"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sets(st.sampled_from(["title", "footer", "quoted", "newest first", "gzip", "trailing separator"])),
)
def test_round_trip(frame, shape, time_form, marks, missing, encoding, line_end, extras):
    written = frame[::-1] if "newest first" in extras else frame
    cells = {
        name: [missing if np.isnan(v) else f"{v:.2f}".replace(".", marks[1]) for v in written[name]]
        for name in frame
    }
    rows = rows_of(shape, written.index.strftime(time_form), cells)
    rows = [[*row, ""] if "trailing separator" in extras else row for row in rows]
    rows = (
        [["Plant export"], ["Rows", len(rows)], []] * ("title" in extras)
        + rows
        + [[], ["End"]] * ("footer" in extras)
    )
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if "quoted" in extras else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=marks[0], lineterminator=line_end, quoting=quoting).writerows(rows)
    content = text.getvalue().encode(encoding)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "export.csv")).write_bytes(
            gzip.compress(content) if "gzip" in extras else content
        )
        pd.testing.assert_frame_equal(cnb.read_historian(path).data, frame, check_freq=False)
