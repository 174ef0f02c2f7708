import pytest

import causalnb as cnb
from benchmarks.valve_cases import rows_on


@pytest.fixture(scope="session")
def truth():
    return cnb.Curve([40, 55, 70, 85, 100], [40, 61, 70, 91, 100])


@pytest.fixture
def rows(truth):
    return rows_on(truth, 30_000, outliers=0)


@pytest.fixture(scope="session")
def fit(truth):
    return cnb.fit_valve_curve(rows_on(truth, 100_000), command="command", flow="flow")


@pytest.fixture(scope="session")
def unit():
    return cnb.datasets.turbine(300_000)


@pytest.fixture(scope="session")
def pressures(unit):
    tags = {name: name for name in ("command", "main_pressure", "stage_pressure", "temperature")}
    return {**tags, "rated": unit.rated, "rated_temperature": unit.rated_temperature}
