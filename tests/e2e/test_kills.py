"""Deaths that are seen only from outside, and ends that are no death."""

import contextlib
import json
import os
import signal
import sys

import pytest

from testbed import cgroups
from testbed.profile import Profile
from testbed.seccomp import WITHOUT_PIDFD

LIMIT = 200 << 20
# Since then, a process's exit status outlasts its parent's wait.
KEEPS_STATUS = tuple(map(int, os.uname().release.split(".")[:2])) >= (6, 15)
WAYS = pytest.mark.parametrize("way", ["launched", "wrapped", "attached"])


class Scene:
    """Mortal, ready and being recorded."""

    def __init__(self, runtime, way, hotwick, start, tmp_path, wrapper=(), old_kernel=False):
        flags = ["-XX:MaxDirectMemorySize=1g"] if runtime.name.startswith("jdk") else []
        command = [*wrapper, *runtime.workload("Mortal", flags=flags)]
        self.profile = Profile(tmp_path / "mortal.wick")
        record = [hotwick.path, "record", "-o", self.profile.path]
        if old_kernel:
            record = [sys.executable, "-c", WITHOUT_PIDFD, *record]
        if way == "attached":
            self.target = start(command)
            self.recorder = start([*record, "--pid", self.target.pid], ready="recording")
        else:
            shell = ["sh", "-c", '"$@"; exit $?', "sh"] if way == "wrapped" else []
            self.target = self.recorder = start([*record, "--", *shell, *command])
        self.pid = int(self.target.figures["pid"])
        # We wait for an attached target only after its recorder has ended.
        self.shows_status = way != "wrapped" or KEEPS_STATUS

    @contextlib.contextmanager
    def unseen(self):
        """The attached target ends in the block, and is waited for before the recorder looks."""
        self.recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.recorder.pid, os.WSTOPPED)
        yield
        self.target.wait()
        self.recorder.send_signal(signal.SIGCONT)

    def crashes(self):
        self.recorder.wait_until(lambda: self.recorder.returncode is not None, "the recorder's end")
        return self.profile.events("crash")


@pytest.fixture
def scene(hotwick, start, tmp_path):
    return lambda runtime, way, **options: Scene(runtime, way, hotwick, start, tmp_path, **options)


@pytest.fixture
def memory_group():
    """A wrapper that puts a command under LIMIT. Ask for it before `scene`, which it outlasts."""
    with contextlib.ExitStack() as stack:
        try:
            procs = stack.enter_context(cgroups.memory_limit(LIMIT))
        except OSError as error:
            pytest.skip(f"no memory cgroup can be made here: {error}")
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', procs]


@WAYS
def test_sigkill_is_reported_with_the_memory_curve(runtime, way, scene, hotwick):
    it = scene(runtime, way)
    os.kill(it.pid, signal.SIGKILL)
    [crash] = it.crashes()
    assert crash["pid"] == it.pid and "stack" not in crash
    assert crash["memory"][-1]["rss_bytes"] > 1 << 20
    assert json.loads(it.profile.export("jsonl").splitlines()[-1]) == crash
    if not it.shows_status and crash["cause"] == "no_notice":
        assert crash["name"] == "ended without notice" and "signal" not in crash
        return
    assert (crash["name"], crash["cause"], crash["signal"], crash["exit_code"]) == (
        "SIGKILL", "killed", 9, 137)
    claim = f"! Process {it.pid} was killed by SIGKILL at "
    assert claim in it.recorder.stderr
    assert hotwick.run("report", it.profile.path).stdout.startswith(claim)
    assert it.target.wait() == (-signal.SIGKILL if way == "attached" else 137)


@WAYS
def test_the_oom_killer_is_named(runtime, way, memory_group, scene, hotwick):
    it = scene(runtime, way, wrapper=memory_group)
    it.target.write("grow\n")
    [crash] = it.crashes()
    assert (crash["name"], crash["cause"], crash["signal"]) == ("OOM killer", "oom_kill", 9)
    assert crash["memory_limit_bytes"] == LIMIT
    first, *_, last = crash["memory"]
    assert last["rss_bytes"] > first["rss_bytes"] + LIMIT / 4
    assert LIMIT / 2 < last["cgroup_bytes"] <= LIMIT
    report = hotwick.run("report", it.profile.path).stdout
    assert report.startswith(f"! The kernel's OOM killer ended process {it.pid} at ")
    assert "of a limit of 200 MB" in report


def test_without_a_status_a_kill_is_an_end_without_notice(runtime, scene, hotwick):
    it = scene(runtime, "attached", old_kernel=True)
    with it.unseen():
        os.kill(it.pid, signal.SIGKILL)
    [crash] = it.crashes()
    assert (crash["name"], crash["cause"]) == ("ended without notice", "no_notice")
    assert not {"signal", "exit_code"} & set(crash) and crash["memory"]
    report = hotwick.run("report", it.profile.path).stdout
    assert report.startswith(f"! Process {it.pid} ended without notice") and "  RSS  " in report


def test_without_a_status_the_cgroup_still_shows_the_oom_killer(runtime, memory_group, scene):
    it = scene(runtime, "attached", wrapper=memory_group, old_kernel=True)
    with it.unseen():
        it.target.write("grow\n")
    [crash] = it.crashes()
    assert crash["cause"] == "oom_kill" and "exit_code" not in crash


def test_without_a_status_an_exit_is_still_no_crash(runtime, scene):
    it = scene(runtime, "attached", old_kernel=True)
    with it.unseen():
        it.target.write("exit\n")
    assert it.crashes() == []


def test_a_signal_that_no_handler_sees_is_named(runtime, scene, hotwick):
    it = scene(runtime, "launched")
    os.kill(it.pid, signal.SIGALRM)
    [crash] = it.crashes()
    assert (crash["name"], crash["cause"], crash["exit_code"]) == ("SIGALRM", "signal", 142)
    assert it.profile.report["findings"][0]["rule"] == "crash"
    assert it.profile.events("crash", "-e", "crash", "--thread", "nobody") == [crash]
    assert it.profile.events("crash", "-e", "cpu") == []
    assert "crash: SIGALRM" in it.profile.export("chrome")
    hotwick.export_all(it.profile.path, but=["collapsed"])
    refusal = hotwick.run("export", it.profile.path, "-f", "collapsed", "-e", "crash", check=False)
    assert refusal.returncode == 2 and "use -f jsonl" in refusal.stderr


@pytest.mark.parametrize("way", ["launched", "attached"])
@pytest.mark.parametrize("end", ["return", "exit", "halt", "SIGTERM", "SIGINT"])
def test_an_ordinary_end_is_no_crash(runtime, way, end, scene):
    it = scene(runtime, way)
    if end.startswith("SIG"):
        os.kill(it.pid, signal.Signals[end])
    else:
        it.target.write(f"{end}\n")
    assert it.crashes() == []
    assert "crashes" not in it.profile.report


def test_ctrl_c_below_a_wrapper_is_no_crash(runtime, scene):
    it = scene(runtime, "wrapped", old_kernel=True)
    os.killpg(it.recorder.pid, signal.SIGINT)
    assert it.crashes() == []


def test_an_exec_is_no_crash(dotnet, scene):
    it = scene(dotnet, "launched")
    it.target.write("exec\n")
    assert it.crashes() == []
    assert it.target.returncode == 7


def test_the_end_of_the_recording_is_no_crash(runtime, scene):
    it = scene(runtime, "attached")
    it.recorder.send_signal(signal.SIGINT)
    assert it.crashes() == []
    assert it.target.returncode is None
