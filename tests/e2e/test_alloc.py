"""Allocations and live objects have the right sites and sizes, on both runtimes."""

import math
import signal

import pytest

from testbed.footprint import agent_threads, footprint, wait_until_released

INTERVAL = 128 << 10
LEAK_MB = 200
SMALL_NURSERY = {"DOTNET_GCgen0size": "1000000"}  # In hexadecimal.
TYPES = {"jdk": {"three": "byte[]", "one": "byte[]", "leak": "byte[]"},
         "dotnet": {"three": "byte[]", "one": "long[]", "leak": "char[]"}}


def alloc(runtime, seconds, leak_mb):
    flags = ["-Xmx512m", "-Xmn32m"] if runtime.family == "jdk" else []
    return runtime.workload("Alloc", seconds, leak_mb, flags=flags)


def bytes_at(stacks, runtime, site):
    at_site = stacks.under(runtime.method(f"Alloc.{site}"))
    return at_site.where(lambda stack: stack[-1] == TYPES[runtime.family][site]).total()


@pytest.mark.parametrize("attached", [False, True], ids=["launched", "attached"])
@pytest.mark.emulated
def test_sites_have_their_bytes_and_only_the_leak_lives(sampling_runtime, hotwick, attach_first,
                                                        attached):
    runtime = sampling_runtime
    record = attach_first if attached else hotwick.launch
    profile = record(alloc(runtime, 1.5, LEAK_MB), "-e", "alloc,live", "--alloc-interval", "128k",
                     env=SMALL_NURSERY)

    allocated, live = profile.collapsed("-e", "alloc"), profile.collapsed("-e", "live")
    truth = profile.target.figures
    for site, size in truth.items():
        # A slow machine makes less garbage, and so fewer samples.
        margin = max(0.1, 4 * math.sqrt(INTERVAL / size))
        assert bytes_at(allocated, runtime, site) == pytest.approx(size, rel=margin), site
    assert allocated.under(runtime.method("Alloc.main")).rooted_share() == 100
    assert bytes_at(live, runtime, "leak") == pytest.approx(truth["leak"], rel=0.25)
    assert bytes_at(live, runtime, "three") + bytes_at(live, runtime, "one") < truth["leak"] / 20


def test_a_thinned_sample_keeps_its_bytes(sampling_jvm, hotwick):
    """.NET samples too rarely to be thinned in a small heap."""
    flags = ["-Xmx512m", "-Xmn8m", "-XX:+UseSerialGC", "-Xint"]
    profile = hotwick.launch(sampling_jvm.workload("Alloc", 0.0001, 300, flags=flags),
                             "-e", "live", "--alloc-interval", "1k")
    live = profile.report["live"]
    assert live["thinned_samples"] > 0
    assert live["live_bytes"] == pytest.approx(
        profile.collapsed("-e", "alloc").under("Alloc.leak").total(), rel=0.05)


def test_a_killed_recorder_leaves_nothing_behind(sampling_runtime, hotwick, start):
    runtime = sampling_runtime
    target = start(alloc(runtime, 600, 40))
    target.write("\n")
    # The first attach starts what the runtime keeps for attaching.
    hotwick.attach(target, "-e", "live", "-d", "100ms")
    wait_until_released(target)
    before = footprint(target.pid)

    recorder = start([hotwick.path, "record", "-e", "live", "--pid", target.pid], ready="recording")
    assert "hotwick-heap\n" in agent_threads(target.pid)
    target.wait_for_cpu(0.5)
    recorder.send_signal(signal.SIGKILL)
    target.wait_until(lambda: footprint(target.pid) == before, "the agent to clean up")

    with hotwick.recording(target, "-e", "alloc") as profile:
        target.wait_for_cpu(0.5)
    assert bytes_at(profile.collapsed("-e", "alloc"), runtime, "three") > 0
    assert (target.stdout, target.returncode) == ("READY\n", None)


def test_an_inlined_call_in_the_same_statement_is_not_blamed(dotnet, hotwick):
    # Random.Next is inlined once the JIT has a profile of its virtual call.
    profile = hotwick.launch(dotnet.workload("Leaks", 1), "-e", "alloc")
    garbage = profile.stacks.under("Leaks.Garbage")
    assert garbage.share_where(lambda stack: stack[-2:] == ("Leaks.Garbage", "byte[]")) > 99
