"""A JVM's allocations are weighed and followed truly, whoever makes them and whoever frees them."""

import re

import pytest

from testbed.jni import jni_library
from testbed.paths import WORKLOADS
from testbed.process import run

MIB = 1 << 20


def check_sites(profile, owner):
    stacks = profile.collapsed("-e", "alloc")
    for site, size in profile.target.figures.items():
        assert stacks.under(f"{owner}.{site}").total() == pytest.approx(size, rel=0.1), site
    return stacks


@pytest.fixture
def other_sampler(sampling_jvm, tmp_path):
    return jni_library(sampling_jvm, "sampler", tmp_path)


def test_what_the_vm_allocates_counts_once(sampling_jvm, hotwick):
    command = sampling_jvm.workload("Allocators", 256, "cloned", "reflected", "nested", "jni",
                                    flags=["-Xmx128m"])
    stacks = check_sites(hotwick.launch(command, "-e", "alloc", "--alloc-interval", "128k"),
                         "Allocators")
    for site, types in {"cloned": {"long[]"}, "reflected": {"Allocators[]"},
                        "nested": {"int[]", "int[][]", "int[][][]"},
                        "jni": {"byte[]", "java.lang.String"}}.items():
        assert {stack[-1] for stack in stacks.under(f"Allocators.{site}")} >= types


def test_objects_that_overflow_a_buffer_have_their_bytes(sampling_jvm, hotwick):
    command = sampling_jvm.workload("Allocators", 2000, 256, 100_000, 2_000_000,
                                    flags=["-Xmx256m", "-XX:+UseG1GC"])
    profile = hotwick.launch(command, "-e", "alloc")
    check_sites(profile, "Allocators")
    assert ("samples unevenly" in profile.notes) == (sampling_jvm.version < 25)


@pytest.mark.parametrize("walker", ["tables", "asgct"])
def test_a_stack_has_its_inlined_frames_and_lines(sampling_jvm, hotwick, walker):
    command = sampling_jvm.workload("Alloc", 0.5, flags=["-Xmx256m", "-Xbatch", "-Xcheck:jni"])
    profile = hotwick.launch(command, "-e", "live", env={"HOTWICK_HOTSPOT_WALKER": walker})
    source = (WORKLOADS / "jvm/Alloc.java").read_text().splitlines()

    def frame(method, text):
        line, = (number for number, code in enumerate(source, 1) if text in code)
        return f"Alloc.{method}:{line}"

    stacks = profile.collapsed("-e", "alloc", "--lines")
    for site in ("three", "one"):
        assert {stack[-3:] for stack in stacks.under(f"Alloc.{site}:*")} == {
            (frame("main", "three(); one();"), frame(site, f"void {site}()"), "byte[]")}
    assert stacks.rooted_share() == 100
    assert "WARNING" not in profile.target.stdout


@pytest.mark.parametrize("kib, interval, most_mib", [(16, "512k", 20), (1024, "16m", 700)])
def test_gaps_from_before_an_attach_add_no_bytes(sampling_jvm, attach_first, kib, interval,
                                                 most_mib):
    profile = attach_first(sampling_jvm.workload("Crowd", kib, flags=["-Xmx128m"]),
                           "-e", "alloc", "--alloc-interval", interval)
    assert profile.collapsed("-e", "alloc").under("Crowd.later").total() < most_mib * MIB


@pytest.mark.usefixtures("virtual_threads")
def test_virtual_threads_have_their_bytes_and_whole_stacks(sampling_jvm, attach_first):
    profile = attach_first(sampling_jvm.workload("Requests", flags=["-Xmx128m"]),
                           "-e", "alloc", "--alloc-interval", "64k")
    replies = check_sites(profile, "Requests").under("Requests.reply")
    assert replies.share_where(lambda stack: stack.count("Requests.descend") == 31) > 98


@pytest.mark.parametrize("flags", [
    "-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC", "-XX:+UseG1GC -XX:-UsePerfData",
    "-XX:+UseZGC", "-XX:+UseZGC -XX:+ZGenerational", "-XX:+UseShenandoahGC"])
def test_only_what_is_kept_survives_a_collection(sampling_jvm, hotwick, flags):
    flags = ["-Xmx256m", "-XX:+UnlockExperimentalVMOptions", *flags.split()]
    if run([sampling_jvm.tool("java"), *flags, "-version"], check=False).returncode != 0:
        pytest.skip("this JDK has no such collector")
    command = sampling_jvm.workload("Survivors", 1, flags=flags)
    profile = hotwick.launch(command, "-e", "live", "--alloc-interval", "96k")

    live, samples = profile.collapsed("-e", "live"), profile.events("alloc")
    for size in ("Small", "Large"):
        assert live.under(f"Survivors.keep{size}").total() == pytest.approx(32 * MIB, rel=0.25)
        garbage = [sample for sample in samples if f"Survivors.drop{size}" in sample["stack"]]
        assert sum(sample["survived"] > 0 for sample in garbage) < len(garbage) / 20
    collections = profile.events("gc")
    assert 2 <= sum(gc["count"] for gc in collections) <= profile.target.figures["cycles"] + 1
    assert 64 * MIB <= max(gc["heap_bytes"] for gc in collections) <= 256 * MIB


def test_an_array_that_is_followed_by_address_has_its_path(sampling_jvm, hotwick):
    command = sampling_jvm.workload("Survivors", 0, flags=["-Xmx256m", "-XX:+UseG1GC"])
    summary = hotwick.run("leaks", "--", *command).stdout
    assert re.search(r"32 MB.* Survivors.keepLarge .*\n +held by static Survivors.KEPT", summary)
    assert "dropLarge" not in summary


def test_following_keeps_no_class_loaded(sampling_jvm, hotwick):
    profile = hotwick.launch(sampling_jvm.workload("Unload", 0.3), "-e", "live",
                             "--alloc-interval", "1k")
    assert "java.lang.Class" in profile.collapsed("-e", "alloc").under("Unload.round").frames()
    assert profile.target.figures["uncollected"] == 0


def test_the_sampler_is_given_back_and_never_taken_away(sampling_jvm, hotwick, start,
                                                        other_sampler):
    target = start(sampling_jvm.workload("Echo"))
    hotwick.attach(target, "-e", "live", "-d", "50ms")
    run([sampling_jvm.tool("jcmd"), target.pid, "JVMTI.agent_load", other_sampler])
    assert "SAMPLER taken" in target.stdout

    refusal = hotwick.run("record", "-e", "alloc", "--pid", target.pid, check=False)
    assert refusal.returncode == 1 and refusal.stderr.count("\n") == 1
    assert "another agent in it is sampling allocations" in refusal.stderr
    assert target.wait() == 0


def test_a_launched_program_keeps_its_own_sampler(sampling_jvm, hotwick, other_sampler):
    command = sampling_jvm.workload("Echo", flags=[f"-agentpath:{other_sampler}"])
    recorder = hotwick.run("record", "-e", "alloc", "--", *command, check=False)
    assert recorder.stdout == "SAMPLER taken\nREADY\n"
    assert "another agent in it is sampling" in re.sub(r"\s+", " ", recorder.stderr)


def test_jdk_8_is_refused(jvm, hotwick, start):
    if jvm.version > 8:
        pytest.skip("this JDK can sample allocations")
    target = start(jvm.workload("Echo"))
    for subject in (["--pid", target.pid], ["--", *jvm.workload("Echo")]):
        refusal = hotwick.run("record", "-e", "alloc", *subject, check=False)
        assert refusal.returncode == 1 and "needs JDK 11 or later" in refusal.stderr
    assert target.wait(stdin="alive\n") == 0 and target.stdout == "READY\nalive\n"
