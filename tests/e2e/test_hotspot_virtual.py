"""Virtual threads show the frames that they have left in the heap, whatever the collector."""

import sys

import pytest

from testbed.seccomp import SECCOMP

PARKED = "[parked frames]"
CONTINUATION = "jdk.internal.vm.Continuation."
TRUE_CALLS = {("Resumed.left", *["Resumed.goLeft"] * 40),
              ("Resumed.right", *["Resumed.goRight"] * 40)}

pytestmark = pytest.mark.usefixtures("virtual_threads")


def is_exact(stack):
    outer = stack[:stack.index("Resumed.serve")]
    entries = [frame.removeprefix(CONTINUATION) for frame in outer
               if frame.startswith(CONTINUATION)]
    return outer[-41:] in TRUE_CALLS and entries == ["run", "enterSpecial", "enter", "enter0"]


def test_a_resumed_thread_has_its_whole_stack(jvm, record):
    stacks = record(jvm.workload("Virtual", 1), "-i", "1ms").stacks
    burning = stacks.where(lambda stack: stack[-1] == "Virtual.burn")
    assert burning.share(f"{CONTINUATION}run") == burning.rooted_share() == 100
    assert burning.share_where(lambda stack: stack.count("Virtual.descend") == 31) > 98


def test_chunks_are_read_under_a_seccomp_filter(jvm, hotwick):
    command = [sys.executable, "-c", SECCOMP, *jvm.workload("Virtual", 1)]
    stacks = hotwick.launch(command, "-i", "1ms").stacks
    burning = stacks.where(lambda stack: stack[-1] == "Virtual.burn")
    assert burning.share_where(lambda stack: stack.count("Virtual.descend") == 31) > 98


@pytest.mark.parametrize("flags, least_whole", [
    ("-XX:+UseG1GC -Xcheck:jni", 99),
    ("-XX:+UseSerialGC -Xint", 99),
    ("-XX:+UseParallelGC -XX:-UseCompressedOops -XX:CompileCommand=exclude,Resumed::goRight", 99),
    ("-XX:+UseShenandoahGC -XX:+UseCompactObjectHeaders", 99),
    ("-XX:+UseZGC", 97),
    ("-XX:+UseZGC -XX:+ZGenerational", 97),
], ids=["g1", "serial", "parallel", "shenandoah", "z", "generational-z"])
def test_frames_in_a_moving_heap_are_right_or_counted_as_lost(jvm, hotwick, flags, least_whole):
    flags = ["-Xmx128m", "-XX:+IgnoreUnrecognizedVMOptions", *flags.split()]
    profile = hotwick.launch(jvm.workload("Resumed", 1.5, flags=flags), "-i", "1ms")
    burning = profile.stacks.where(lambda stack: stack[-2:] == ("Resumed.serve", "Resumed.burn"))
    assert burning.share_where(lambda stack: PARKED in stack or is_exact(stack)) == 100
    assert burning.share_where(is_exact) >= least_whole
    parked = profile.stacks.where(lambda stack: PARKED in stack and stack[0][0] != "[")
    assert profile.report["lost"]["broken_by_reason"].get("parked frames", 0) == parked.total()
