"""A real cluster of two worker processes on loopback gives the local answers, whatever befalls it."""

import os
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pytest

import causalnb as cnb
from causalnb.core.progress import Stopped, Watcher, check_stop, watched_by
from causalnb.core.tasks import run_tasks
from tests.fleet.plants import GRAPH, assert_same, pump, stacked

distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.filterwarnings("error:Sending large graph")


@pytest.fixture(scope="module")
def client():
    import cloudpickle

    from tests.fleet import test_cluster

    cloudpickle.register_pickle_by_value(test_cluster)  # or each new worker would import pytest
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


def test_groups_and_windows_equal_the_local_ones(client, tables):
    data = tables["pump 10"]
    for model in ("var", "direct", "ica"):
        local, remote = (cnb.discover(data, model=model, groups=6, client=each) for each in (None, client))
        pd.testing.assert_frame_equal(remote.votes.edges, local.votes.edges, rtol=1e-6)
    local, remote = (cnb.effect_timeline(data, GRAPH, client=each) for each in (None, client))
    # Not bit for bit: a kernel just compiled may add in another order than one read from the cache.
    np.testing.assert_allclose(remote.figures, local.figures, rtol=1e-6, atol=1e-9)
    pd.testing.assert_frame_equal(remote.refute(6, client=client), local.refute(6), rtol=1e-6)


def test_workers_read_the_machines_and_the_client_reads_no_row(client, tables, tmp_path, monkeypatch):
    stacked(tables).to_parquet(tmp_path / "all.parquet")
    options = {"tags": ["load", "flow", "heat"], "start": "2024-03-02", "running": lambda rows: rows.load > 0}
    local = cnb.analyse_fleet(tmp_path / "all.parquet", **options)
    assert "pump 10" in local.changed
    monkeypatch.setattr("pyarrow.dataset.dataset", None)
    monkeypatch.setattr("pyarrow.parquet.ParquetFile.iter_batches", None)
    monkeypatch.chdir(tmp_path)
    assert_same(cnb.analyse_fleet("all.parquet", client=client, **options), local)


def test_large_tasks_go_a_few_at_a_time_and_leave_nothing_behind(client):
    drawn, ahead = [], []
    tasks = (drawn.append(n) or np.full(1_500_000, float(n)) for n in range(8))
    with watched_by(Watcher(lambda label, done, total: ahead.append(len(drawn) - done))):
        assert run_tasks(np.max, tasks, "Summing", client=client) == list(range(8))
    assert max(ahead) <= 4
    wait_for(lambda: not client.cluster.scheduler.tasks)


def test_a_tasks_error_reaches_the_caller(client):
    with pytest.raises(cnb.DataError, match="not a int"):
        run_tasks(cnb.discover, [1, 2], "Failing", client=client)


def test_stop_ends_the_tasks_that_are_running_on_workers(client, tmp_path):
    def endless(name):
        (tmp_path / f"{name}.began").touch()
        try:
            while True:
                run_tasks(lambda _: time.sleep(0.01), range(5), "Within")
                check_stop()
        finally:
            (tmp_path / f"{name}.ended").touch()

    def tasks():
        yield 0
        wait_for((tmp_path / "0.began").exists)
        watcher.stop.set()
        yield from range(1, 1000)

    with watched_by(watcher := Watcher()), pytest.raises(Stopped):
        run_tasks(endless, tasks(), "Waiting", client=client)
    wait_for((tmp_path / "0.ended").exists)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.began", "0.ended"]
    assert run_tasks(abs, [-1, -2], "Still usable", client=client) == [1, 2]


@contextmanager
def killing_a_worker_midway(client):
    killed = []

    def kill(label, done, total):
        if done == 1 and not killed:
            busiest = max(client.cluster.scheduler.workers.values(), key=lambda each: len(each.processing))
            killed.append(busiest.address)
            os.kill(client.run(os.getpid, workers=killed)[busiest.address], 9)

    client.wait_for_workers(2)
    with watched_by(Watcher(kill)):
        yield
    wait_for(lambda: killed[0] not in client.nthreads())


def test_groups_windows_and_machines_survive_a_worker_killed_midway(client, tables, expected):
    data = pump(1, 1.7, days=30)
    with killing_a_worker_midway(client):
        edges = cnb.discover(data, groups=12, client=client).votes.edges
    pd.testing.assert_frame_equal(edges, cnb.discover(data, groups=12).votes.edges, rtol=1e-6)
    with killing_a_worker_midway(client):
        figures = cnb.effect_timeline(data, GRAPH, "7D", "30min", client=client).figures
    np.testing.assert_allclose(figures, cnb.effect_timeline(data, GRAPH, "7D", "30min").figures, 1e-6, 1e-9)
    with killing_a_worker_midway(client):
        assert_same(cnb.analyse_fleet(tables, GRAPH, client=client), expected)


def test_a_machine_that_always_crashes_is_reported_and_takes_no_other_with_it(client, tables, expected):
    client.cluster.scheduler.allowed_failures = 0  # so Dask gives up on all that a dying worker held
    try:
        fleet = cnb.analyse_fleet({"crashes": partial(os._exit, 1)} | tables, GRAPH, client=client)
    finally:
        client.cluster.scheduler.allowed_failures = 3
    assert list(fleet.failed) == ["crashes"] and "worker died" in fleet.failed["crashes"]
    del fleet.machines["crashes"]
    assert_same(fleet, expected)
