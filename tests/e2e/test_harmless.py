"""The target runs on as it was, whatever it does and whatever happens to us."""

import resource
import signal

import pytest

from testbed.footprint import footprint, wait_until_released
from testbed.unruly import Unruly

TRIGGERS = pytest.mark.parametrize("trigger", ["perf", "timer"])


@pytest.fixture
def act(hotwick, start, tmp_path):
    """Records an idle runtime while a native thread in it does one act of unruly.cc."""
    def run_act(runtime, name, *options):
        unruly = Unruly(start, tmp_path, runtime)
        with hotwick.recording(unruly.target, *options) as profile:
            unruly.act(name)
        unruly.target.wait(check=True)
        return profile

    return run_act


@TRIGGERS
def test_no_system_call_is_interrupted(runtime, act, trigger):
    profile = act(runtime, "wait", "-i", "200us", "--trigger", trigger)
    assert profile.stacks.share("*Wait") > 50


def test_a_thread_that_blocks_all_signals_shows_as_unsampled(runtime, act):
    assert act(runtime, "deaf", "-i", "100us").stacks.share("[unsampled]") > 85


@TRIGGERS
def test_the_program_survives_its_exec(runtime, act, trigger):
    stacks = act(runtime, "exec", "-i", "200us", "--trigger", trigger).stacks
    assert stacks.share("*Spin") > 40
    assert stacks.share("*Spin") + stacks.share("[unsampled]") > 90


def test_forked_children_are_left_alone(runtime, act):
    assert act(runtime, "fork", "-i", "200us").stacks.total() > 0


def test_a_thread_that_ends_is_counted_once(runtime, act):
    profile = act(runtime, "burst", "-i", "1ms")
    charged_ms = profile.report["processes"][0]["charged_cpu_ns"] / 1e6
    assert profile.stacks.total() == pytest.approx(charged_ms, rel=0.05)
    assert profile.stacks.share("[unsampled]") < 5


def test_a_full_signal_queue_does_not_kill(dotnet, hotwick, start):
    target = start(dotnet.workload("Split", 600))
    with hotwick.recording(target, "-i", "1ms"):
        resource.prlimit(target.pid, resource.RLIMIT_SIGPENDING, (0, 0))
        target.wait_for_cpu(0.5)
    assert target.returncode is None


def test_the_time_of_short_threads_is_not_lost(runtime, act):
    assert act(runtime, "churn", "-i", "1ms").stacks.total() >= 3000 * 0.3


@TRIGGERS
def test_a_killed_recorder_leaves_nothing_behind(runtime, hotwick, start, tmp_path, trigger):
    target = start(runtime.workload("Split", 600))
    # The first attach starts what the runtime keeps for attaching.
    hotwick.attach(target, "-d", "100ms")
    wait_until_released(target)
    before = footprint(target.pid)

    recorder = start([hotwick.path, "record", "--pid", target.pid, "--trigger", trigger],
                     ready="recording")
    assert footprint(target.pid) != before
    target.wait_for_cpu(2)
    recorder.send_signal(signal.SIGKILL)
    target.wait_until(lambda: footprint(target.pid) == before, "the agent to clean up")

    assert runtime.method("Split.sixty") in hotwick.run("report", "hotwick.wick").stdout
    assert hotwick.attach(target, "-d", "1s").stacks.share(runtime.method("Split.sixty")) > 0
    assert target.stdout == "READY\n"


def test_a_launched_program_outlives_a_killed_recorder(runtime, hotwick, start, tmp_path):
    script = '"$@"; echo "exit code $?" > outcome'
    recorder = start([hotwick.path, "record", "--", "sh", "-c", script, "sh",
                      *runtime.workload("Split", 2)])
    recorder.send_signal(signal.SIGKILL)
    outcome = tmp_path / "outcome"
    waiter = start(["sleep", "600"], ready=None)
    waiter.wait_until(lambda: outcome.exists() and outcome.read_text() != "", "the program's end")
    assert outcome.read_text() == "exit code 0\n"


def test_a_stopped_recorder_does_not_hold_the_target(runtime, hotwick, start):
    target = start(runtime.workload("Deep", 600, 1500))
    recorder = start([hotwick.path, "record", "--pid", target.pid, "-i", "1ms", "--json"],
                     ready="recording")
    recorder.send_signal(signal.SIGSTOP)
    target.wait_for_cpu(2)
    recorder.send_signal(signal.SIGCONT)
    target.wait_for_cpu(1)
    recorder.send_signal(signal.SIGINT)
    recorder.wait(check=True)
    assert "[dropped]" in hotwick.run("export", "hotwick.wick", "-f", "collapsed").stdout
    assert target.returncode is None


def test_the_recording_of_a_killed_target_has_names(runtime, hotwick, start):
    target = start(runtime.workload("Split", 600))
    with hotwick.recording(target) as profile:
        target.wait_for_cpu(1.5)
        target.send_signal(signal.SIGKILL)
        target.wait()
    assert profile.stacks.share(runtime.method("Split.sixty")) > 30
    assert any("was killed" in note for note in profile.report["processes"][0]["notes"])
