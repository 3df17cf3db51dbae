"""Profiles agree with what the programs and the kernel measure."""

import ctypes
import os
import struct

import pytest

# Samples are counted in intervals, so at this one a total is in milliseconds.
EVERY_MILLISECOND = ("-i", "1ms")
# bash reports the rusage of the command, in the form that `figures` reads.
TIMED = ("bash", "-c",
         'TIMEFORMAT="RESULT user=%3U system=%3S"; LC_ALL=C; { time "$@"; } 2>&1', "-")


def perf_is_allowed():
    """Asks the kernel, so that a fault in hotwick cannot turn into a skip."""
    perf_event_open, software, cpu_clock, exclude_kernel = 298, 1, 0, 1 << 5
    attributes = struct.pack("IIQ24xQ16x", software, 64, cpu_clock, exclude_kernel)
    descriptor = ctypes.CDLL(None).syscall(perf_event_open, attributes, 0, -1, -1, ctypes.c_long(0))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


@pytest.fixture(params=["perf", "timer"])
def trigger(request):
    if request.param == "perf" and not perf_is_allowed():
        pytest.skip("this machine forbids perf_event_open")
    return request.param


@pytest.fixture(params=["launched", "attached"])
def record_with_cpu_time(request, runtime, hotwick, start, trigger):
    """Gives a workload's stacks, and the seconds that the kernel charged it meanwhile."""
    options = (*EVERY_MILLISECOND, "--trigger", trigger)

    def launched(workload):
        profile = hotwick.launch([*TIMED, *runtime.workload(workload, 3)], *options)
        return profile.stacks, profile.target.figures["user"] + profile.target.figures["system"]

    def attached(workload):
        target = start(runtime.workload(workload, 60))
        with hotwick.recording(target, *options) as profile:
            before = target.cpu_seconds()
            target.wait_for_cpu(3)
            seconds = target.cpu_seconds() - before
        return profile.stacks, seconds

    return launched if request.param == "launched" else attached


def assert_total_is(stacks, seconds):
    assert stacks.total() / 1000 == pytest.approx(seconds, rel=0.05)
    # The total must come from samples, and not from the entry that makes up for their absence.
    assert stacks.share("[unsampled]") < 5


@pytest.mark.emulated
def test_split_is_within_three_points(runtime, record):
    # Replacing Main on the stack takes an emulator long enough to spoil the program's figures.
    env = {"DOTNET_TC_QuickJitForLoops": "0"} if runtime.name.endswith("arm64") else None
    profile = record(runtime.workload("Split", 3), *EVERY_MILLISECOND, env=env)
    samples = {name: profile.stacks.under(runtime.method(f"Split.{name}")).total()
               for name in ("sixty", "thirty", "ten")}
    assert sum(samples.values()) > 1000, profile.stacks
    shares = {name: 100 * count / sum(samples.values()) for name, count in samples.items()}
    assert shares == pytest.approx(profile.target.figures, abs=3)


def test_total_is_the_cpu_time(record_with_cpu_time):
    assert_total_is(*record_with_cpu_time("Split"))


def test_total_is_the_cpu_time_with_half_in_the_kernel(runtime, record_with_cpu_time):
    stacks, seconds = record_with_cpu_time("Kernel")
    assert_total_is(stacks, seconds)
    # The kernel's half must not be spread over the code that was sampled in the other half.
    in_user = stacks.under(runtime.method("Kernel.inUser")).total()
    callers = {"[unknown caller]", runtime.method("Kernel.inKernel")}
    in_kernel = stacks.where(
        lambda stack: stack[0] == "[kernel]" or not callers.isdisjoint(stack)).total()
    assert 100 * in_kernel / (in_kernel + in_user) == pytest.approx(50, abs=5), stacks


def test_threads_that_block_often_leave_perf_and_keep_their_time(runtime, hotwick):
    if not perf_is_allowed():
        pytest.skip("this machine forbids perf_event_open")
    profile = hotwick.launch([*TIMED, *runtime.workload("Relay")])
    assert "moved to CPU timers" in profile.notes
    seconds = profile.target.figures["user"] + profile.target.figures["system"]
    assert profile.stacks.total() / 100 == pytest.approx(seconds, rel=0.05)
    assert profile.stacks.share("[unsampled]") < 15
    work = profile.stacks.under(runtime.method("Relay.spin"))
    assert work.share(runtime.method("Relay.heavy")) == pytest.approx(75, abs=15)

    forced = hotwick.launch(runtime.workload("Relay", 20_000), "--trigger", "perf")
    assert "CPU timers" not in forced.notes


def assert_blames(stacks, hot_method, main):
    # Left out is only what is known to be the runtime's own start-up and threads.
    program = stacks.where(lambda stack: main in stack or stack[0].startswith("[broken"))
    assert program.share(hot_method) >= 85


@pytest.mark.parametrize("mode", ["loop", "line", "copy"])
def test_no_safepoint_bias_on_hotspot(jvm, hotwick, mode):
    profile = hotwick.launch(jvm.workload("Bias", 3, mode), *EVERY_MILLISECOND)
    assert_blames(profile.stacks, f"Bias.hot{mode.title()}", "Bias.main")


def test_no_safepoint_bias_on_coreclr(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Bias", 3), *EVERY_MILLISECOND)
    assert_blames(profile.stacks, "Bias.Hot", "Bias.Main")


@pytest.mark.parametrize("mode", ["launched", "attached"])
def test_a_compilers_stacks_reach_the_root(runtime, hotwick, start, tmp_path, mode):
    command = runtime.compiler(tmp_path)
    if mode == "launched":
        stacks = hotwick.launch(command, "-i", "2ms").stacks
    else:
        target = start(command, ready=None)
        target.wait_for_cpu(0.5)
        stacks = hotwick.attach(target, "-i", "2ms").stacks
        target.wait(check=True)
    own_code = {"jdk": "com.sun.tools.javac.*", "dotnet": "Microsoft.CodeAnalysis.*"}
    assert stacks.under(own_code[runtime.family]).total() > 200
    assert stacks.rooted_share() >= 98, stacks.rootless()
