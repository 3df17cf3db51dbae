"""Each rule on a program that has its ailment, and on programs that do not."""

import contextlib
import json
import os
import re

import pytest

from testbed.cgroups import cpu_limit
from testbed.profile import Profile

# A small young generation makes collections frequent, whatever the machine.
SMALL_HEAP = {"JAVA_TOOL_OPTIONS": "-Xmn8m -XX:+UseSerialGC", "DOTNET_GCgen0size": "400000"}


def findings_of(report):
    return {finding["rule"]: finding for finding in report["findings"]}


def warnings_of(profile):
    """Without throttling, which the tests' own container may cause."""
    findings = findings_of(profile.report)
    return {rule for rule in findings if findings[rule]["warns"]} - {"throttling"}


def text_of(finding):
    return f"{finding['claim']} {finding['evidence']}"


@pytest.fixture
def examine(hotwick, start):
    def record(runtime, mode, events="all", duration="2s", cores=None):
        target = start(runtime.workload("Ailing", mode), env=SMALL_HEAP)
        with contextlib.ExitStack() as limits:
            try:
                if cores is not None:
                    limits.enter_context(cpu_limit(target.pid, cores))
            except OSError as refusal:
                pytest.skip(f"no cgroup can be made here: {refusal}")
            interval = ["-i", "2ms"] if re.search("all$|cpu|wall", events) else []
            return hotwick.attach(target, "-e", events, "-d", duration, *interval)

    return record


def test_a_healthy_program_has_only_its_hot_method(runtime, examine, hotwick):
    profile = examine(runtime, "healthy", duration="3s")
    assert warnings_of(profile) == set()
    findings = findings_of(profile.report)
    assert not {"too-few-samples", "idle-cpu", "hot-path", "flat-profile"} & set(findings)
    hot, crunch = findings["hot-method"], runtime.method("Ailing.crunch")
    assert hot["method"] == crunch
    assert abs(int(re.search(r"(\d+)%", hot["claim"])[1]) - profile.stacks.share(crunch)) <= 1
    assert re.search(rf"through {runtime.method('Ailing.main')} > .*{crunch}", hot["evidence"])

    text = hotwick.run("report", profile.path).stdout
    assert text.startswith(f"* {hot['claim']}\n")
    assert text.count("\n") <= 50
    linked = json.loads(hotwick.run("report", profile.path, "--json", *hot["options"]).stdout)
    assert linked["samples"] == profile.stacks.under(crunch).total()

    glimpse = json.loads(hotwick.run("report", profile.path, "--json", "--to", "100ms").stdout)
    assert "too-few-samples" in findings_of(glimpse)
    assert "hot-method" not in findings_of(glimpse)


def test_costly_collections_name_what_allocates(sampling_runtime, examine):
    profile = examine(sampling_runtime, "churn", "cpu,alloc,runtime")
    assert warnings_of(profile) == {"gc"}
    gc = findings_of(profile.report)["gc"]
    paused = profile.report["runtime"][0]["collections"]["pause_ns"] / profile.report["duration_ns"]
    assert f"for {paused:.0%} of the time" in gc["claim"]
    assert (gc["event"], gc["method"]) == ("alloc", sampling_runtime.method("Ailing.churn"))
    assert re.search(r"allocates \d+% of the .*/s, as Ailing.Node", gc["evidence"])


def test_hotspots_collector_shows_in_the_cpu_alone(jvm, examine):
    gc = findings_of(examine(jvm, "churn", "cpu").report)["gc"]
    assert re.search(r"takes \d+% of the CPU.*-e alloc", text_of(gc))


def test_a_leak_is_named(sampling_runtime, examine):
    profile = examine(sampling_runtime, "leak", "alloc,live", "4s")
    assert warnings_of(profile) == {"leak"}
    leak = findings_of(profile.report)["leak"]
    assert leak["method"] == sampling_runtime.method("Ailing.leak")
    assert re.search(r"may leak: .* of byte\[\] stays alive, and grows by", leak["claim"])


def test_a_walk_makes_a_leak_sure_and_names_its_root(sampling_runtime, hotwick, start, tmp_path):
    target = start(sampling_runtime.workload("Ailing", "leak"), env=SMALL_HEAP)
    hotwick.run("leaks", "-d", "3s", "-o", tmp_path / "leak.wick", "--pid", target.pid)
    leak = findings_of(Profile(tmp_path / "leak.wick").report)["leak"]
    assert re.search(r"^Memory leaks: .* held by static Ailing.KEPT", text_of(leak))


def test_a_lock_comes_with_its_holder(runtime, hotwick):
    profile = hotwick.launch(runtime.workload("Checkout", 40), "-e", "locks,exceptions")
    assert warnings_of(profile) == {"lock"}
    lock = findings_of(profile.report)["lock"]
    assert re.search(rf"Checkout.Stock, in {runtime.method('Checkout.reserve')}", lock["claim"])
    assert f"its holder was in {runtime.method('Checkout.query')}" in lock["evidence"]


def test_a_storm_has_its_type_and_site(runtime, examine):
    profile = examine(runtime, "storm", "exceptions")
    assert warnings_of(profile) == {"exception-storm"}
    storm = findings_of(profile.report)["exception-storm"]
    assert f"Refused was thrown {profile.report['exceptions']['count']:,} times" in storm["claim"]
    assert storm["method"] == runtime.method("Ailing.fail")


def test_a_starved_pool_says_where_its_threads_wait(runtime, examine, hotwick):
    profile = examine(runtime, "starve", "wall,runtime")
    assert warnings_of(profile) == {"pool-starvation"}
    starved = findings_of(profile.report)["pool-starvation"]
    assert re.search(r"is starved: .* up to \d+ tasks queued", starved["claim"])
    assert starved["method"] == runtime.method("Ailing.block")
    assert "short-of-cores" not in findings_of(profile.report)
    assert "thread pool is starved" in hotwick.run("report", profile.path, "-e", "runtime").stdout


def test_an_executor_without_a_free_thread_may_be_starved(jvm, examine):
    starved = findings_of(examine(jvm, "executor", "wall").report)["pool-starvation"]
    assert re.search(r"pool-1-thread-\* may be starved: .* its 3 threads", starved["claim"])


def test_a_waiting_program_is_told_to_record_its_waits(runtime, examine):
    findings = findings_of(examine(runtime, "starve", "cpu", "2100ms").report)
    assert "-e wall" in findings["idle-cpu"]["evidence"]


def test_a_pool_that_computes_is_not_starved(runtime, examine):
    profile = examine(runtime, "busy", "cpu,wall,runtime")
    assert profile.report["runtime"][0]["counters"]["pool_queue"]["least"] > 0
    assert warnings_of(profile) == set()


def test_a_pool_on_one_core_is_short_of_cores(runtime, hotwick, start):
    core = min(os.sched_getaffinity(0))
    target = start(["taskset", "-c", core, *runtime.workload("Ailing", "busy")])
    profile = hotwick.attach(target, "-e", "wall", "-d", "2s", "-i", "2ms")
    assert "waiting for a core" in findings_of(profile.report)["short-of-cores"]["claim"]


def test_throttling_is_found_by_a_plain_recording(runtime, examine):
    profile = examine(runtime, "busy", "cpu", cores=0.2)
    assert findings_of(profile.report)["throttling"]["warns"]
    assert profile.events("counter") == []


def test_a_limit_that_is_not_reached_is_no_finding(runtime, examine):
    profile = examine(runtime, "busy", "cpu,runtime", "1s", cores=2 * os.cpu_count())
    assert profile.report["runtime"][0]["counters"]["throttled_ns"]["total"] == 0
    assert "throttling" not in findings_of(profile.report)


def test_a_compiler_that_has_just_started_warms_up(runtime, hotwick, tmp_path):
    # Roslyn would otherwise run from its precompiled code.
    profile = hotwick.launch(runtime.compiler(tmp_path), env={"DOTNET_ReadyToRun": "0"})
    findings = findings_of(profile.report)
    assert re.search(r"JIT compiler takes \d+% of the CPU", findings["jit-warm-up"]["claim"])
    assert "hot-method" not in findings
