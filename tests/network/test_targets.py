"""The headline figures of docs/methods/network.md."""

from benchmarks import accuracy_network as study


def test_the_monitor_ranks_the_papers_tags_first_on_the_shipped_runs():
    assert study.shipped()["monitor"].str.startswith("rank 1,").all()


def test_the_monitor_ranks_the_papers_tags_first_on_simulink(public_data):
    assert study.simulink()["monitor"].str.startswith("rank 1,").all()


def test_the_braatz_benchmark(public_data):
    mean = study.braatz().loc["mean"]
    assert mean["monitor %"] >= 92
    assert mean["monitor false %"] <= 1


def test_pump_rigs_that_are_still_warming_up():
    found = study.pump(rigs=30).loc["monitor", "both"]
    assert found["F1"] >= 0.78
    assert found["false alarms"] <= 0.2
