"""The ways in which profilers have harmed a JVM: freed classes and code, an exit or a start at the
wrong moment, sheer size, and JNI's rules."""

import json
import re
import signal
import time

import pytest

from testbed.footprint import agent_threads, wait_until_released
from testbed.jni import jni_library
from testbed.paths import WORKLOADS
from testbed.probing import ask
from testbed.process import run

EVERYTHING = ("-e", "all", "-i", "1ms")


def assert_names_are_true(stacks, program):
    for own, other in (("Even", "Odds"), ("Odds", "Even")):
        under = stacks.under(f"{program}.run{own}")
        assert under.share(f"{program}${other}.*") == 0
        assert under.share(f"{program}${own}.applyAsLong") > 50


def never_inlining(method):
    return ["-XX:CompileCommand=quiet", f"-XX:CompileCommand=dontinline,{method}"]


def test_throw_away_loaders_are_collected_under_all_events(jvm, hotwick):
    command = jvm.workload("Unload", 0.5, flags=never_inlining("*::applyAsLong"))
    profile = hotwick.launch(command, *EVERYTHING)
    assert profile.target.figures["uncollected"] == 0
    assert_names_are_true(profile.collapsed("-e", "cpu"), "Unload")


def test_a_small_code_cache_is_filled_again_and_again(jvm, hotwick):
    flags = ["-XX:ReservedCodeCacheSize=8m", "-Xbatch", "-XX:TieredStopAtLevel=3",
             "-XX:-PrintWarnings", *never_inlining("*::applyAsLong")]
    profile = hotwick.launch(jvm.workload("Heated", 12, flags=flags), "-i", "1ms")
    stacks, lost = profile.stacks, profile.report["lost"]
    assert_names_are_true(stacks, "Heated")
    assert lost["unnamed"] == stacks.under("[unknown]").total()
    assert lost["broken"] == stacks.under("[broken: *").total()


@pytest.mark.parametrize("ending, code", [("main returns", 0), ("SIGTERM", 128 + signal.SIGTERM)])
def test_the_jvm_may_exit_in_the_middle_of_a_heap_walk(sampling_jvm, hotwick, start, ending, code):
    target = start(sampling_jvm.workload("Held", "array", 2_000_000, flags=["-Xmx128m"]))
    hunter = start([hotwick.path, "leaks", "--json", "-d", "1h", "--pid", target.pid],
                   ready="recording")
    target.write("\n")
    target.wait_until(lambda: re.search("RESULT .*\n", target.stdout), "its figures")
    hunter.send_signal(signal.SIGINT)
    target.wait_until(lambda: "hotwick-dump\n" in agent_threads(target.pid), "the dump")
    if ending == "SIGTERM":
        target.send_signal(signal.SIGTERM)
        hunter.wait()
    assert target.wait() == code
    assert re.fullmatch(r"READY\nRESULT .*\n(PAUSE \d+\n)?", target.stdout)
    hunter.wait(check=True)
    census = {row["type"]: row["objects"] for row in json.loads(hunter.stdout)["census"]}
    assert census["Held$Child"] == 20_000


@pytest.mark.parametrize("flags", [[], ["-Xrs"]], ids=str)
def test_a_jvm_survives_an_attach_in_its_first_moments(jvm, hotwick, start, flags):
    for age_seconds in (0, 0.002, 0.01, 0.05):
        target = start(jvm.workload("Echo", flags=flags), ready=None)
        time.sleep(age_seconds)
        attempt = hotwick.run("record", "-d", "50ms", "--pid", target.pid, check=False)
        # Until the launcher has loaded the JVM's library, there is none to attach to.
        assert attempt.returncode == 0 or "JVM" in attempt.stderr, attempt
        assert target.wait(stdin="alive\n") == 0
        assert target.stdout == "READY\nalive\n"


def test_an_attach_to_many_libraries_and_classes_works_and_passes_jnis_checks(
        jvm, hotwick, start, probe, tmp_path):
    library, copies = tmp_path / "bulky.so", tmp_path / "copies"
    run(["cc", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code", "-o", library,
         WORKLOADS / "jvm/bulky.c"])
    copies.mkdir()
    for index in range(2500):
        (copies / f"{index}.so").write_bytes(library.read_bytes())
    # Older JDKs have each class followed, and their checks search all references at each call.
    checks = ["-Xcheck:jni"] if jvm.version >= 17 else []
    target = start(jvm.workload("Bulky", 100_000, copies, flags=checks))

    with hotwick.recording(target, *EVERYTHING) as profile:
        target.wait_for_cpu(0.5)
    spinning = profile.collapsed("-e", "cpu").under("Java_Bulky_spin")
    assert spinning.share("Bulky.work") == spinning.rooted_share() == 100

    probing = probe(target, "trace", "Bulky.turn", "--args")
    probing.wait_for_hits(1)
    assert probing.stop().summaries["Bulky.turn"]["calls"] > 0
    target.wait(check=True)
    assert re.fullmatch(r"READY\nRESULT pause_ms=\d+\n", target.stdout)


def test_the_prober_detaches_although_a_thread_is_stopped_inside_a_probe(jvm, start, probe):
    if jvm.version > 19:
        pytest.skip("Thread.suspend went with JDK 20")
    target = start(jvm.workload("Suspended"))
    probing = probe(target, "trace", "Suspended.take", "--when", "rows[0][0] == rows[1][1]",
                    "--max-cost", 0)
    assert ask(target, "suspend") == "1"
    probing.stop()
    wait_until_released(target)
    assert ask(target, "threads") == "0"
    target.wait(check=True)


@pytest.mark.parametrize("later", ["alloc", "locks", "runtime"])
def test_native_threads_that_attach_under_the_sampler_leave_the_c_heap_whole(
        sampling_jvm, hotwick, start, tmp_path, later):
    library = jni_library(sampling_jvm, "visitors", tmp_path, "-O2", "-pthread")
    target = start(sampling_jvm.workload("Visitors", library), env={"MALLOC_ARENA_MAX": "1"})
    with hotwick.recording(target, "-e", "alloc,locks"):
        ask(target, "arrive")
    with hotwick.recording(target, "-e", later):
        ask(target, "leave")
    assert ask(target, "look") == "0"
    target.wait(check=True)
