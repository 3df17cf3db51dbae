"""The agent lowers its rates while it costs too much."""

import pytest

LOWERED = "took fewer stacks of allocations"


def test_a_dear_program_is_sampled_less_and_keeps_its_totals(sampling_runtime, hotwick):
    profile = hotwick.launch(sampling_runtime.workload("Lavish", 5), "-e", "cpu,alloc")

    assert LOWERED in profile.notes
    allocated = profile.collapsed("-e", "alloc")
    assert allocated.total() == pytest.approx(profile.target.figures["bytes"], rel=0.1)
    assert allocated.share(sampling_runtime.method("Lavish.many")) == pytest.approx(75, abs=5)


def test_an_explicit_interval_turns_the_budget_off(sampling_runtime, hotwick):
    profile = hotwick.launch(sampling_runtime.workload("Lavish", 4), "-e", "cpu,alloc",
                             "-i", "10ms")
    assert "budget" not in profile.notes
