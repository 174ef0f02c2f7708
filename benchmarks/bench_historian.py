"""Reading, beside pandas. The usual size is 300,000 rows, so the large one is 3 million."""

import contextlib
import io
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from IPython.core.interactiveshell import InteractiveShell
from pyarrow import csv

import causalnb as cnb
from benchmarks.timing import Measurement, main, timed

ROWS = {"small": 3_000, "usual": 300_000, "large": 3_000_000}
WORDS = ["I/O Timeout", "Bad Input", "Shutdown"]


def plant(rows: int, tags: int = 7, missing: float = 0) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    values = (50 + 10 * random.standard_normal((tags, rows))).round(3)
    if missing:
        values[random.random(values.shape) < missing] = np.nan
    index = pd.date_range("2023-01-13", periods=rows, freq="10s", name="time", unit="s")
    return pd.DataFrame(values.T, index, [f"FT{n:03}" for n in range(tags)])


def as_long(frame: pd.DataFrame) -> pd.DataFrame:
    """In the order of time, with a status word in one row of a hundred."""
    rows = frame.rename_axis(columns="tag").stack().rename("value").reset_index()
    text = pd.Series(pa.array(rows["value"]).cast(pa.string()).to_pandas())
    text[::100] = np.resize(WORDS, len(text[::100]))
    return rows.assign(value=text)


def to_csv(frame: pd.DataFrame, path: Path) -> Path:
    """As `frame.to_csv(path, index=False)`, but quickly."""
    with path.open("wb") as file:
        file.write((",".join(frame.columns) + "\n").encode())
        options = csv.WriteOptions(include_header=False, quoting_style="none")
        csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file, options)
    return path


def read_csv(path: Path, **options: object) -> pd.DataFrame:
    return pd.read_csv(path, index_col="time", parse_dates=["time"], **options)


def recipe(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, parse_dates=["time"], dtype={"value": str})
    rows["value"] = pd.to_numeric(rows["value"], errors="coerce")
    return rows.pivot(index="time", columns="tag", values="value").resample("1min").last()


def magic(line: str, name: str = "historian") -> str:
    """With the report that the cell shows."""
    shell = InteractiveShell.instance()
    with contextlib.redirect_stdout(io.StringIO()):
        shell.run_line_magic("load_ext", "causalnb")
    return shell.run_line_magic(name, line)._repr_html_()


def at_size(rows: int, folder: Path) -> Iterator[Measurement]:
    def case(
        name: str, path: object, peer: str, theirs: object, remark: str = "", **options: object
    ) -> Measurement:
        return timed(
            f"{name}, {rows:,} rows", lambda: cnb.read_historian(path, **options), peer, theirs, remark
        )

    frame, is_large = plant(rows), rows == ROWS["large"]
    clean = to_csv(frame.reset_index(), folder / "clean.csv")
    yield case("Clean CSV", clean, "read_csv", lambda: read_csv(clean), "target 1.25x" * is_large)
    yield timed(f"%historian with its report, {rows:,} rows", lambda: magic(f'"{clean}"'))
    history = cnb.History(data=frame)
    yield timed(f"Opening the explorer, {rows:,} rows", lambda: history.explore().close())

    long = to_csv(as_long(frame[: rows // 7]), folder / "long.csv")
    yield case(
        "Long CSV with status words",
        long,
        "pandas recipe",
        lambda: recipe(long),
        "target 3x" * is_large,
        every="1min",
    )
    yield case("Long CSV on its own stamps", long, "", None)
    yield timed(f"%historian_tags, long CSV, {rows:,} rows", lambda: magic(f'"{long}"', "historian_tags"))

    frame.to_parquet(parquet := folder / "clean.parquet", row_group_size=100_000)
    yield case("Parquet", parquet, "read_parquet", lambda: pd.read_parquet(parquet))
    holes = to_csv(plant(rows, missing=0.3).reset_index(), folder / "holes.csv")
    yield case("CSV, 30% missing", holes, "read_csv", lambda: read_csv(holes))
    if is_large:
        return

    local = folder / "local.csv"
    frame.to_csv(local, sep=";", decimal=",", date_format=(form := "%d.%m.%Y %H:%M:%S"))
    yield case(
        "Day-first CSV with decimal commas",
        local,
        "read_csv, told the format",
        lambda: read_csv(local, sep=";", decimal=",", date_format=form),
    )
    with contextlib.closing(sqlite3.connect(database := folder / "plant.db")) as connection:
        frame.to_sql("fan", connection)
        yield case(
            "SQLite",
            database,
            "read_sql",
            lambda: pd.read_sql("SELECT * FROM fan", connection, "time", parse_dates=["time"]),
        )
    rows //= 10
    frame[:rows].to_excel(book := folder / "clean.xlsx")
    yield case("xlsx", book, "read_excel", lambda: pd.read_excel(book, index_col=0, engine="openpyxl"))


def wide(rows: int, folder: Path) -> Iterator[Measurement]:
    frame = plant(rows, 500)
    path, seven = to_csv(frame.reset_index(), folder / "wide.csv"), list(frame.columns[::72])
    remark = f"the 7 take {rows * 8 * 8 / 1e6:.0f} MB and the 500 take {rows * 501 * 8 / 1e6:.0f} MB"
    del frame
    theirs = "read_csv with usecols", lambda: read_csv(path, usecols=["time", *seven])
    yield timed(f"7 of 500 tags, {rows:,} rows", lambda: cnb.read_historian(path, seven), *theirs, remark)
    yield timed(
        f"500 tags, {rows:,} rows", lambda: cnb.read_historian(path), "read_csv", lambda: read_csv(path)
    )


def measure(sizes: tuple[str, ...]) -> Iterator[Measurement]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            yield from at_size(ROWS[size], Path(folder))
            yield from wide(max(300, ROWS[size] // 50), Path(folder))


if __name__ == "__main__":
    main(measure)
