import subprocess
import sys

LOAD_EVERY_ENGINE = """
import importlib, pkgutil, sys
for name in ["core", "historian", "discovery", "effects", "valve", "network", "fleet", "datasets"]:
    package = importlib.import_module(f"causalnb.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"causalnb.{name}."):
        importlib.import_module(module.name)
print(*sys.modules)
"""


def modules_after(code):
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_engines_open_their_doors_and_slow_libraries_only_on_use():
    loaded = modules_after(LOAD_EVERY_ENGINE)
    assert "causalnb.discovery.result" in loaded
    assert not loaded & {
        "causalnb.views",
        "causalnb.widgets",
        "matplotlib",
        "lingam",
        "skopt",
        "torch",
        "dask",
    }


def test_importing_the_package_loads_no_engine():
    assert not modules_after("import causalnb, sys; print(*sys.modules)") & {"numba", "pandas"}
