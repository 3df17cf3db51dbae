"""`-e exceptions` on both runtimes, against a program that throws a known number of times."""

from collections import Counter

import pytest

STORM = 10_000  # On each of four threads.
CATCHER = {"jdk": "Throws.swallow", "dotnet": "Throws.Catch"}
# By the method that fails.
RUNTIME_ERRORS = {
    "jdk": {"Throws.dereference": "java.lang.NullPointerException",
            "Throws.divide": "java.lang.ArithmeticException"},
    "dotnet": {"Throws.Dereference": "System.NullReferenceException",
               "Throws.Divide": "System.DivideByZeroException"},
}


def check_single_throws(runtime, of_type):
    catcher = CATCHER[runtime.family]
    plain = of_type("Plain")
    assert [(throw["message"], throw["caught_in"], throw["weight"]) for throw in plain] == [
        ("größer \U0001F525\n<b>", catcher, 1)] * 10
    assert all(runtime.method("Throws.simple") in throw["stack"][-3:] for throw in plain)
    assert [throw["caught_in"] for throw in of_type("Cause")] == [
        runtime.method("Throws.wrap")] * 10
    assert [throw["caught_in"] for throw in of_type("Wrapper")] == [catcher] * 10
    for method, name in RUNTIME_ERRORS[runtime.family].items():
        if method == "Throws.Divide" and runtime.name.endswith("arm64") and runtime.version > 8:
            # No division faults there, so the JIT checks and calls this.
            method = "Internal.Runtime.CompilerHelpers.ThrowHelpers.ThrowDivideByZeroException"
        assert [(throw["stack"][-2:], throw["caught_in"]) for throw in of_type(name)] == [
            ([method, name], catcher)] * 10


def check_storm(runtime, of_type):
    storm, rare = of_type("Storm"), of_type("Rare")
    assert sum(throw["weight"] for throw in storm) == 4 * STORM
    assert 2000 <= len(storm) < 2 * STORM
    assert [throw["weight"] for throw in rare] == [1] * (4 * STORM // 1000)
    # Each event is one draw, whatever its weight, so this share is close.
    sites = Counter(throw["stack"][-2] for throw in storm)
    assert sites[runtime.method("Throws.often")] / len(storm) == pytest.approx(0.75, abs=0.06)
    assert sites[runtime.method("Throws.seldom")] / len(storm) == pytest.approx(0.25, abs=0.06)
    texts = Counter((throw.get("message"), throw.get("caught_in")) for throw in storm)
    assert texts.most_common(1)[0][0] == ("storm", CATCHER[runtime.family])


@pytest.mark.parametrize("arrival", ["launched", "attached"])
@pytest.mark.emulated
def test_counts_are_exact_and_a_storm_is_sampled(runtime, hotwick, attach_first, arrival):
    record = hotwick.launch if arrival == "launched" else attach_first
    profile = record(runtime.workload("Throws", STORM), "-e", "exceptions")
    throws = profile.events("exception")

    def of_type(name):
        return [throw for throw in throws if throw["name"] == name]

    check_single_throws(runtime, of_type)
    check_storm(runtime, of_type)
    stacks = profile.collapsed("-e", "exceptions")
    assert stacks.where(lambda stack: stack[-1] == "Storm").total() == 4 * STORM
    assert stacks.rooted_share() == 100
    report = hotwick.run("report", profile.path).stdout
    assert "40,000  Storm" in report and "Counts by type are exact" in report


def test_recordings_may_begin_and_end_in_a_storm(runtime, hotwick, start):
    target = start(["sh", "-c", 'exec "$@" < /dev/null', "sh",
                    *runtime.workload("Throws", 2_000_000_000)])
    target.wait_for_cpu(0.3)
    for _ in range(2):
        stacks = hotwick.attach(target, "-e", "exceptions", "-d", "300ms").collapsed()
        assert stacks.self_share("Storm") > 50
    target.wait_for_cpu(0.1)
    assert target.stdout == "READY\n"
