"""The walk of a JVM's heap: its roots and sizes, and what it leaves of the JVM."""

import json
import re
import signal
from pathlib import Path

import pytest

from testbed.footprint import agent_threads, wait_until_released
from testbed.process import run

PATHS = {
    "long[]": ["static Held.CHILDREN", "Held$Child.payload"],
    "short[]": ["static Held.cache", "java.lang.ref.SoftReference.referent"],
    "char[]": ["thread main", "java.lang.Thread.threadLocals",
               "java.lang.ThreadLocal$ThreadLocalMap.table",
               "java.lang.ThreadLocal$ThreadLocalMap$Entry.value"],
    "float[]": ["local in Held.main"],
}
OUTPUT = r"READY\nRESULT child=\d+ array=\d+\nPAUSE \d+\n"


@pytest.fixture(autouse=True)
def needs_jdk_11(jvm):
    if jvm.version < 11:
        pytest.skip("JDK 8 has no sampling of allocations")


@pytest.fixture
def watch(hotwick, start, tmp_path):
    """Starts `leaks`, and lets Held fill its heap. SIGINT then starts the walk."""
    def start_watching(target):
        hunter = start([hotwick.path, "leaks", "--json", "-d", "1h", "-o", tmp_path / "held.wick",
                        "--alloc-interval", "32k", "--pid", target.pid], ready="recording")
        target.write("\n")
        target.wait_for("RESULT")
        return hunter

    return start_watching


def flags_for(jvm, collector):
    flags = ["-Xmx256m", "-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC"]
    if run([jvm.tool("java"), *flags, "-version"], check=False).returncode != 0:
        pytest.skip(f"this JVM has no {collector}")
    return flags


def pipes(pid):
    return sum(descriptor.is_fifo() for descriptor in Path(f"/proc/{pid}/fd").iterdir())


def paths_in(hotwick):
    """Those of the large arrays, by their types."""
    sites = json.loads(hotwick.run("report", "held.wick", "--json").stdout)["live"]["sites"]
    paths = {site["type"]: site["path"] for site in sites if site["live_bytes"] > 3 << 20}
    # The rest of this one differs between versions.
    assert "java.lang.Class.classValueMap" in paths.pop("double[]")
    return paths


def check_sizes(result, target):
    census = {row["type"]: (row["objects"], row["bytes"]) for row in result["census"]}
    assert census["Held$Child"] == (20_000, 20_000 * target.figures["child"])
    assert census["Held$Child[][]"] == (20_000, 20_000 * target.figures["array"])


@pytest.mark.parametrize("flags", [
    "-Xcheck:jni",
    # From JDK 22 on, several workers then write at once.
    "-XX:+UseG1GC -XX:ActiveProcessorCount=16 -XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16"
    " -XX:+IgnoreUnrecognizedVMOptions -XX:+UseCompactObjectHeaders",
], ids=["usual", "unusual"])
def test_finds_each_root_and_the_true_sizes(jvm, hotwick, start, watch, flags):
    target = start(jvm.workload("Held", flags=["-Xmx128m", *flags.split()]))
    hunter = watch(target)
    hunter.send_signal(signal.SIGINT)
    hunter.wait(check=True)
    target.wait(check=True)
    assert re.fullmatch(OUTPUT, target.stdout)
    assert paths_in(hotwick) == PATHS
    check_sizes(json.loads(hunter.stdout), target)


@pytest.mark.parametrize("collector", ["G1", "Z", "Shenandoah"])
def test_walks_a_program_that_ends_and_forbids_attaching(jvm, hotwick, collector):
    flags = [*flags_for(jvm, collector), "-XX:+DisableAttachMechanism"]
    command = jvm.workload("Held", flags=flags)
    hunter = hotwick.run("leaks", "-o", "held.wick", "--alloc-interval", "32k", "--", *command)
    assert re.search(OUTPUT, hunter.stdout)
    # The main thread has gone by then, with what it held.
    assert paths_in(hotwick) == {type: PATHS[type] for type in ("long[]", "short[]")}


def test_outlives_a_recorder_that_is_killed_in_the_walk(jvm, hotwick, start, watch):
    target = start(jvm.workload("Held", "array", 1_000_000, flags=["-Xmx128m"]))
    before = pipes(target.pid)
    hunter = watch(target)
    hunter.send_signal(signal.SIGINT)
    target.wait_until(lambda: "hotwick-dump\n" in agent_threads(target.pid)
                      or hunter.returncode is not None, "the dump")
    hunter.send_signal(signal.SIGKILL)
    wait_until_released(target)
    assert pipes(target.pid) == before

    again = hotwick.run("leaks", "--json", "-d", "100ms", "--pid", target.pid)
    check_sizes(json.loads(again.stdout), target)
    target.wait(check=True)
    assert re.fullmatch(OUTPUT, target.stdout)


def test_refuses_an_array_that_is_too_wide_for_shenandoah(jvm, hotwick, start):
    flags = flags_for(jvm, "Shenandoah")
    target = start(jvm.workload("Held", "array", 3_500_000, flags=flags))
    result = json.loads(hotwick.run("leaks", "--json", "-d", "100ms", "--pid", target.pid).stdout)
    assert result["walks"][0]["problem"].startswith("Shenandoah would need 28 MB more")
    target.wait(check=True)
