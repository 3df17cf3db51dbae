"""A probe follows an async call to its end, in each kind of state machine and task."""

import pytest

from testbed.paths import WORKLOADS
from testbed.probing import Probe, line_of

GATE_NS = 50_000_000
RESULTS = {"WithResult": 70, "Without": None, "Light": None, "Generic<string>": "word",
           "Generic<double>": 1.5}


@pytest.fixture(scope="session", params=["struct", "class"])
def program(request, dotnet):
    """A state machine is a class where the compiler does not optimise."""
    if request.param == "struct":
        return dotnet.workload("Suspends")
    return dotnet.debug_workload("Suspends")


def launch(hotwick, program, *words):
    probe = Probe(hotwick.run(*words, "--json", "--max-cost", 0, "--", *program))
    assert probe.process.figures == {"sum": 5 * 185, "failed": 5, "ambient": 0}
    return probe


def test_trace(hotwick, program):
    probe = launch(hotwick, program, "trace", "Calls.*", "--args")
    assert "cannot probe Calls<TOwner>.Forgotten: it is async void" in probe.process.stderr
    for method, result in RESULTS.items():
        name = f"Calls<System.Uri>.{method}"
        assert (probe.summaries[name]["calls"], probe.summaries[name]["errors"]) == (20, 1)
        hits = {hit["args"][0]: hit for hit in probe.hits if hit["method"] == name}
        assert sorted(hits) == list(range(20))
        assert all(hits[n]["duration_ns"] > 0.9 * GATE_NS for n in range(1, 20, 2))
        assert hits[7].get("result") == result
        assert hits[5]["exception"]["$type"] == "System.FormatException"


def test_step(hotwick, program):
    probe = launch(hotwick, program, "step", "Calls.WithResult", "--when", "n == 1")
    last = line_of(WORKLOADS / "dotnet/Suspends.cs", "the last line")
    [hit] = probe.hits
    assert hit["file"].endswith("Suspends.cs")
    times = {step["line"]: step["offset_ns"] for step in hit["steps"]}
    assert [line for line in times if last - 3 <= line <= last] == list(range(last - 3, last + 1))
    assert times[last - 1] > 0.9 * GATE_NS


def test_an_instantiation_has_its_methods_file(hotwick, program):
    [hit] = launch(hotwick, program, "step", "Calls.Generic<double>").hits
    assert hit["method"] == "Calls<System.Uri>.Generic<double>"
    assert hit["file"].endswith("Suspends.cs")
