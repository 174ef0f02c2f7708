"""SQLite, and a real PostgreSQL that these tests start on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import threading
import traceback
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

import causalnb as cnb
from causalnb.core.progress import Stopped, Watcher, watched_by
from tests.historian.checks import holds, nan

PASSWORD = "s3cret-Zebra"
HOSTILE = "x'); DROP TABLE samples; --"
INDEX = pd.date_range("2024-01-13", periods=240, freq="h", name="time")
WIDE = pd.DataFrame({"amps": np.arange(240.0), HOSTILE: np.arange(240.0) / 4}, INDEX)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


def fill(url):
    rows = WIDE.reset_index().melt("time", var_name="tag").assign(quality=192)
    rows.loc[1, "quality"] = 0
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    rows.to_sql("samples", engine, index=False)
    WIDE.to_sql("wide", engine)
    return url


@pytest.fixture(scope="module")
def sqlite(tmp_path_factory):
    return fill(f"sqlite:///{tmp_path_factory.mktemp('sql') / 'plant.db'}")


@pytest.fixture(scope="module")
def postgresql():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(
            "PostgreSQL is not installed"
        )
    user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL, timeout=120)

        run("initdb", "-U", "reader", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        with Path(folder, "data", "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses='127.0.0.1'\nport={port}\nunix_socket_directories=''\nfsync=off\n"
            )
        run("pg_ctl", "-w", "-l", "log", "start")
        try:
            yield fill(f"postgresql+psycopg://reader:{PASSWORD}@127.0.0.1:{port}/postgres")
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    return request.getfixturevalue(request.param)


def test_a_long_table_in_pages(url, monkeypatch):
    monkeypatch.setattr("causalnb.historian.servers.database.BATCH_CELLS", 200)
    holds(
        cnb.read_historian(url, table="samples"), **{"amps": [0, nan, *range(2, 240)], HOSTILE: WIDE[HOSTILE]}
    )
    assert sorted(cnb.list_tags(url, table="samples").index) == ["amps", HOSTILE]


@pytest.mark.parametrize("table", ["samples", "wide"])
def test_tags_and_period_are_asked_of_the_database(url, table):
    history = cnb.read_historian(url, [HOSTILE], "2024-01-17", "2024-01-17 05:00", table=table)
    pd.testing.assert_frame_equal(
        history.data, WIDE.loc["2024-01-17":"2024-01-17 05:00", [HOSTILE]], check_freq=False
    )
    assert history.report.rows_read < 130


def test_a_query_binds_its_parameters(url):
    query = "SELECT time, tag, value FROM samples WHERE tag IN :names AND time >= :start AND value < :most;"
    history = cnb.read_historian(
        url, start="2024-01-13 02:00", query=query, params={"names": [HOSTILE], "most": np.int64(1)}
    )
    holds(history, **{HOSTILE: [0.5, 0.75]})
    with pytest.raises(cnb.DataError, match=":names, but no value"):
        cnb.read_historian(url, query=query)


def test_an_engine_or_a_connection_is_left_open(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.connect() as connection:
        for source in (engine, connection):
            holds(cnb.read_historian(source, "amps", table="wide"), amps=range(240))
        assert connection.scalar(sa.text("SELECT 1")) == 1


@pytest.mark.parametrize("query", ["DELETE FROM wide RETURNING *", "DROP TABLE wide"])
def test_a_query_cannot_write(url, query):
    with pytest.raises(cnb.DataError):
        cnb.read_historian(url, query=query)
    assert len(cnb.read_historian(url, table="wide").data) == 240


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "samples and wide"),
        ({"table": "wode"}, "Did you mean 'wide'"),
        ({"query": "SELECT nope"}, "nope"),
        ({"query": "SELECT * FROM wide WHERE amps < 0"}, "no rows"),
    ],
)
def test_mistakes(url, options, message):
    with pytest.raises(cnb.DataError, match=message):
        cnb.read_historian(url, **options)


def test_a_slow_query_times_out_or_is_stopped(url):
    with pytest.raises(cnb.DataError, match=r"No answer came within 0\.5 s"):
        cnb.read_historian(url, query=ENDLESS, timeout=0.5)
    watcher = Watcher()
    threading.Timer(0.3, watcher.stop.set).start()
    with watched_by(watcher), pytest.raises(Stopped):
        cnb.read_historian(url, query=ENDLESS)


def test_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(cnb.DataError, match="No answer"):
        cnb.read_historian(
            f"postgresql+psycopg://127.0.0.1:{silent.getsockname()[1]}/x", table="x", timeout=0.3
        )


def test_the_password_is_never_shown_or_saved(postgresql, tmp_path):
    as_setting = postgresql.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}"
    for number, address in enumerate([postgresql, as_setting]):
        history = cnb.read_historian(address, table="wide")
        with zipfile.ZipFile(history.save(tmp_path / f"{number}.cnb")) as saved:
            assert "Zebra" not in f"{history.report} {history._repr_html_()} {saved.read('causalnb.json')}"
    for address in (
        postgresql.replace(PASSWORD, "wrong-Zebra"),
        postgresql.replace(PASSWORD, "a@Zebra"),
        postgresql.replace("postgresql+psycopg", "nosuch"),
        postgresql.replace("127.0.0.1:", "127.0.0.1:x"),
        postgresql + "_missing",
    ):
        with pytest.raises(cnb.DataError) as caught:
            cnb.read_historian(address, table="wide")
        assert "Zebra" not in "".join(traceback.format_exception(caught.value))


def test_postgresql_types(postgresql):
    query = (
        "SELECT timestamptz '2024-01-13 08:00+08' AS time, 1.25::numeric AS a, true AS b, NULL::float AS c"
    )
    history = cnb.read_historian(postgresql, query=query, tz="Asia/Shanghai")
    holds(history, a=[1.25], b=[1], c=[nan])
    assert history.data.index[0].isoformat() == "2024-01-13T08:00:00+08:00"


def test_ignitions_tables_in_a_sqlite_file(tmp_path):
    with pytest.raises(cnb.DataError, match="no such file"):
        cnb.read_historian(path := tmp_path / "ignition.db")
    assert not path.exists()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            CREATE TABLE sqlth_te (id, tagpath); INSERT INTO sqlth_te VALUES (1, 'fan/amps');
            CREATE TABLE data (tagid, intvalue, floatvalue, dataintegrity, t_stamp);
            INSERT INTO data VALUES (1, NULL, 1.5, 192, 1704067200000), (1, NULL, 2.5, 192, 1709067200000);
        """)
    history = cnb.read_historian(path, table="data", start="2024-02-01")
    holds(history, **{"fan/amps": [2.5]})
    assert history.report.rows_read == 1
