import pytest

import causalnb as cnb
from tests.fleet.plants import GRAPH, pumps


@pytest.fixture(scope="session")
def tables():
    return pumps()


@pytest.fixture(scope="session")
def expected(tables):
    return cnb.analyse_fleet(tables, GRAPH)


@pytest.fixture
def folder(tables, tmp_path):
    (folder := tmp_path / "pumps").mkdir()
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet")
    return folder
