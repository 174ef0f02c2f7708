"""For each limit in docs/limits.md, simulated input of a given size and the call that takes it."""

import asyncio
import gzip
import socket
import threading
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import causalnb as cnb

Work = Callable[[], Any]
ROW = b"2024-01-01 00:00:00,1.5,2.5\n"


class Limit(NamedTuple):
    prepare: Callable[[int], Work]
    """Runs in an empty folder. The work returns something true if its answer is right."""
    within: int
    past: int
    refusal: str


def chain(tags: int, rows: int) -> pd.DataFrame:
    """Each tag is driven by the one before, and by its own past."""
    from scipy.signal import lfilter

    values = lfilter([1], [1, -0.6], np.random.default_rng(0).laplace(size=(tags, rows)))
    values = lfilter([1], [1, -0.5], values, axis=0) + 50
    return pd.DataFrame(values.T, pd.date_range("2024", periods=rows, freq="1min")).add_prefix("tag")


def links(count: int) -> list[tuple[str, str]]:
    return [(f"tag{n}", f"tag{n + 1}") for n in range(count)]


def discovery(tags: int, rows: int, **options: Any) -> Work:
    data = chain(tags, rows)
    return lambda: len(set(cnb.discover(data, **options).graph().edges) & set(links(tags))) > 0.8 * (tags - 1)


def timeline(tags: int, rows: int, graph: Any, *lengths: str) -> Work:
    data = chain(tags, rows)
    return lambda: cnb.effect_timeline(data, graph, *lengths).att.notna().any().any()


def matching(covariates: int = 1, words: int = 0) -> Work:
    data = chain(covariates + 2, 50_000).reset_index(drop=True)
    data["treated"] = np.random.default_rng(1).random(len(data)) < 0.5
    data["outcome"] = data.pop("tag0") + 3 * data.treated
    data["kind"] = [f"kind {row % max(words, 1)}" for row in range(len(data))]
    names = ["kind"] if words else list(data.columns[:covariates])
    return lambda: abs(cnb.estimate_att(data, "treated", "outcome", names).att - 3) < 0.1


def valve(rows: int = 200_000, segments: Any = (1, 20), points: int = 11, valves: int = 0) -> Work:
    command = np.random.default_rng(0).uniform(0, 100, rows)
    data = pd.DataFrame({"command": command, "flow": 10 * command**0.5 + np.sin(np.arange(rows)) / 5})
    ramp = np.linspace(0, 100, points)
    tables = {f"valve {n}": (ramp, ramp ** (1 + n / 50) / 100 ** (n / 50)) for n in range(valves)}

    def work() -> bool:
        fit = cnb.fit_valve_curve(data, "command", "flow", segments)
        return abs(fit.curve(64) - 80) < 5 and len(fit.correction(tables or None, points)) > 1

    return work


def monitor(tags: int) -> Work:
    data = chain(tags, 6000)
    return lambda: cnb.FaultMonitor().fit(data[:5000]).score(data[5000:]).alarm.mean() <= 0.05


def networks(tags: int) -> Work:
    data = chain(tags, 6000)
    return lambda: len(cnb.compare_networks(data[:5000], data[5000:]).suspects) == tags


def fleet(machines: int) -> Work:
    chain(2, 400).to_parquet("machine.parquet")
    sources = dict.fromkeys(range(machines), "machine.parquet")
    return lambda: not cnb.load(cnb.analyse_fleet(sources, links(1), "2h").save("fleet.cnb")).failed


def reading(path: str, **options: Any) -> Work:
    return lambda: cnb.read_historian(path, **options).data.iloc[0].notna().all()


def packed(kind: str, megabytes: int) -> Work:
    """One row over and over, which packs to far less than a 200th."""
    text = b"time,a,b\n" + ROW * ((megabytes << 20) // len(ROW))
    if kind == "gz":
        Path("export.gz").write_bytes(gzip.compress(text))
    else:
        with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("export.csv", text)
    return reading(f"export.{kind}")


def nested(depth: int) -> Work:
    content = b"time,a,b\n" + ROW + ROW.replace(b"00:00,", b"01:00,")
    for _ in range(depth):
        content = gzip.compress(content)
    Path("export.gz").write_bytes(content)
    return reading("export.gz")


def workbook(megabytes: int) -> Work:
    """A sheet of this size when unpacked, with 50 tags."""
    pd.DataFrame({"a": [1]}).to_excel("seed.xlsx")
    values = np.random.default_rng(0).integers(10**14, 10**15, (1000, 50))
    rows = ["".join(f"<c><v>{value / 1e13}</v></c>" for value in row) + " " * 900 for row in values]
    head = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ["time", *range(50)])
    with (
        zipfile.ZipFile("seed.xlsx") as seed,
        zipfile.ZipFile("export.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in set(seed.namelist()) - {"xl/worksheets/sheet1.xml"}:
            archive.writestr(name, seed.read(name))
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as sheet:
            size = sheet.write(f"<worksheet><sheetData><row>{head}</row>".encode())
            for n in range(1 << 20):
                size += sheet.write(f"<row><c><v>{45000 + n / 1440}</v></c>{rows[n % 1000]}</row>".encode())
                if size > megabytes << 20:
                    break
            sheet.write(b"</sheetData></worksheet>")
    return reading("export.xlsx")


def preamble(lines: int, width: int = 10) -> Work:
    table = chain(2, 100).rename_axis("time").to_csv()
    Path("export.csv").write_text(f"{'remark':x<{width - 1}}\n" * lines + table)
    return reading("export.csv")


def aligned(millions: int, samples: int) -> Work:
    """100 tags, held on a grid of one second to this many million cells."""
    data = chain(100, samples // 100)
    seconds = np.linspace(0, millions * 10_000 - 1, len(data)).round()
    data.set_axis(data.index[0] + pd.to_timedelta(seconds, "s")).to_parquet("export.parquet")
    return reading("export.parquet", every="1s")


def opcua(nodes: int) -> Work:
    """A server of this process on loopback, with folders and one variable that keeps a history."""
    from asyncua import Server, ua

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"opc.tcp://127.0.0.1:{free.getsockname()[1]}/"

    async def start() -> Server:
        await (server := Server()).init()
        server.set_endpoint(address)
        for group in range(nodes // 100):
            folder = await server.nodes.objects.add_folder(2, f"Group{group}")
            for member in range(99):
                await folder.add_folder(2, f"Member{member}")
        variable = await server.nodes.objects.add_variable(2, "Amps", 1.0)
        await variable.write_attribute(ua.AttributeIds.Historizing, ua.DataValue(True))
        await server.start()
        return server

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    asyncio.run_coroutine_threadsafe(start(), loop).result()
    return lambda: "Amps" in cnb.list_tags(address).index


def editor(tags: int) -> Work:
    return partial(cnb.widgets.ExpertEditor, [f"tag{n}" for n in range(tags)])


LIMITS = {
    "zip, MB": Limit(partial(packed, "zip"), 99, 101, "limit of 100 MB"),
    "gzip, MB": Limit(partial(packed, "gz"), 99, 120, "limit of 100 MB"),
    "archives within archives": Limit(nested, 2, 3, "too many archives"),
    "workbook, MB": Limit(workbook, 2040, 2050, "limit of 2,048 MB"),
    "preamble, lines": Limit(preamble, 4950, 5050, "export.csv"),
    "preamble, kB": Limit(partial(preamble, width=1024), 1000, 1030, "export.csv"),
    "sparse aligned cells, millions": Limit(partial(aligned, samples=10_000), 49, 51, "longer every"),
    "aligned cells, millions": Limit(partial(aligned, samples=2_000_000), 999, 1001, "longer every"),
    "OPC UA nodes": Limit(opcua, 49_900, 50_100, "50,000 nodes"),
    "discovery tags": Limit(lambda n: discovery(n, 20_000), 500, 501, "limit is 500"),
    "discovery groups": Limit(
        lambda n: discovery(3, 5000, model="direct", groups=n, group_size=1000), 10_000, 10_001, "10,000"
    ),
    "discovery lag": Limit(lambda n: discovery(7, 100_000, max_lag=n), 2000, 2001, "2,000"),
    "editor tags": Limit(editor, 200, 201, "200 tags"),
    "causes of one effect": Limit(
        lambda n: timeline(n + 1, 20_000, [(f"tag{k}", f"tag{n}") for k in range(n)]),
        50,
        51,
        "50 is the most",
    ),
    "estimates, thousands": Limit(
        lambda n: timeline(11, n * 100 + 99, links(10), "100min", "1min"), 20_000, 20_001, "20,000,000"
    ),
    "covariates": Limit(matching, 500, 501, "limit of 500"),
    "words of a covariate": Limit(lambda n: matching(words=n), 50, 51, "1 to 50"),
    "valve rows, fewest": Limit(valve, 12, 11, "12"),
    "valve segments": Limit(lambda n: valve(segments=n), 40, 41, "1 to 40"),
    "valve table points": Limit(lambda n: valve(points=n, valves=4), 200, 201, "200"),
    "valves": Limit(lambda n: valve(valves=n), 32, 33, "32 valves"),
    "monitor tags": Limit(monitor, 1000, 1001, "limit is 1,000"),
    "monitor rows, fewest": Limit(
        lambda n: partial(cnb.FaultMonitor().fit, chain(5, n)), 50, 49, "at least 50"
    ),
    "network tags": Limit(networks, 1000, 1001, "limit is 1,000"),
    "machines": Limit(fleet, 10_000, 10_001, "limit is 10,000"),
}
