"""The conditions under which profilers are known to harm their target or to mislead."""

import contextlib
import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from testbed.footprint import footprint, wait_until_released
from testbed.paths import WORKLOADS
from testbed.process import run
from testbed.profile import Profile
from testbed.unruly import Unruly

JEMALLOC = "libjemalloc.so.2"
FEW_FILES = ["prlimit", "--nofile=1024"]


@pytest.fixture
def unruly(runtime, start, tmp_path):
    return Unruly(start, tmp_path, runtime)


@pytest.fixture
def begin(hotwick, start, tmp_path):
    """Starts a recorder, which writes hotwick.wick."""
    def begin_recording(target, *options, under=()):
        recorder = start([*under, hotwick.path, "record", *options, "--pid", target.pid],
                         ready="hotwick: recording")
        return recorder, Profile(tmp_path / "hotwick.wick")

    return begin_recording


@pytest.fixture
def plugin(tmp_path):
    path = tmp_path / "plugin-0.so"
    run(["cc", "-O1", "-shared", "-fPIC", "-o", path, WORKLOADS / "native/plugin.c"])
    return path


def end(recorder):
    recorder.send_signal(signal.SIGINT)
    recorder.wait(check=True)


def needs(*command):
    if run([*command, "true"], check=False).returncode != 0:
        pytest.skip("this user cannot make these namespaces")


def descriptors(process, kind):
    links = []
    for path in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(os.readlink(path))
    return sum(kind in link for link in links)


# Libraries


@pytest.mark.parametrize("allocator", ["", JEMALLOC], ids=["glibc", "jemalloc"])
def test_the_handler_stays_out_of_malloc_and_the_loader(runtime, hotwick, start, tmp_path, plugin,
                                                        allocator):
    unruly = Unruly(start, tmp_path, runtime, allocator=allocator)
    assert allocator in Path(f"/proc/{unruly.target.pid}/maps").read_text()
    with hotwick.recording(unruly.target, "-i", "100us") as profile:
        unruly.act("load")
    unruly.target.wait(check=True)
    assert profile.stacks.share("dlopen") > 5 and profile.stacks.share("*malloc") > 0


def test_thousands_of_libraries_are_told_apart(hotwick, unruly, plugin):
    for number in range(1, 2500):
        shutil.copy(plugin, plugin.with_name(f"plugin-{number}.so"))
    unruly.act("hoard")
    with hotwick.recording(unruly.target) as profile:
        unruly.act("use")
    assert profile.stacks.share("plugin_work") > 50
    assert profile.stacks.under("plugin_work").rooted_share() == 100


def test_a_library_that_was_deleted_keeps_its_names(hotwick, unruly, plugin):
    if os.geteuid() != 0:
        pytest.skip("only root can open a mapped file that has no path")
    unruly.act("hoard")
    plugin.unlink()
    with hotwick.recording(unruly.target) as profile:
        unruly.act("use")
    assert profile.stacks.share("plugin_work") > 50


# Signals


def test_a_sample_inside_another_events_capture_is_kept(sampling_runtime, hotwick):
    profile = hotwick.launch(sampling_runtime.workload("Alloc", 0.4), "-e", "all", "-i", "100us",
                             "--alloc-interval", "16k")
    nested = profile.stacks.under("*TakeEventSample*")
    assert nested.share("Alloc.*") > 50
    assert profile.collapsed("-e", "alloc").share("Alloc.*") > 50


def test_a_library_that_had_the_signal_first_gets_its_own_and_no_other(hotwick, unruly):
    unruly.act("listen")
    with hotwick.recording(unruly.target, "-i", "1ms") as profile:
        unruly.act("talk")
    unruly.target.wait(check=True)
    assert profile.stacks.share("*Talk") > 50


def test_a_handler_that_is_good_for_one_signal_is_not_used_up(hotwick, unruly):
    unruly.act("once")
    with hotwick.recording(unruly.target) as profile:
        unruly.act("work")
    assert profile.stacks.share("*Work") > 50


def test_sampling_stops_when_a_library_takes_the_signal(runtime, hotwick, unruly, begin):
    recorder, profile = begin(unruly.target, "-i", "1ms")
    unruly.act("listen")
    recorder.wait(check=True)
    wait_until_released(unruly.target)
    unruly.act("talk")
    assert "took over the sampling signal" in profile.notes

    if runtime.family == "jdk":
        with hotwick.recording(unruly.target, "-i", "1ms") as moved:
            unruly.act("talk")
        assert moved.stacks.share("*Talk") > 50
    else:
        again = hotwick.run("record", "--pid", unruly.target.pid, check=False)
        assert again.returncode == 1 and "has taken the signals" in again.stderr
    unruly.target.wait(check=True)


def test_the_handler_can_be_called_without_a_context(hotwick, unruly):
    with hotwick.recording(unruly.target) as profile:
        unruly.act("misuse")
    unruly.act("misuse")
    unruly.target.wait(check=True)
    assert profile.report["lost"]["dropped_by_reason"] == {"agent behind": 1}


def test_timers_take_over_where_the_kernel_would_throttle_perf(unruly, begin, tmp_path):
    needs("unshare", "--mount")
    (tmp_path / "rate").write_text("500\n")
    script = 'mount --bind rate /proc/sys/kernel/perf_event_max_sample_rate && exec "$@"'
    recorder, profile = begin(unruly.target, "-i", "1ms",
                              under=["unshare", "--mount", "sh", "-c", script, "sh"])
    end(recorder)
    assert profile.report["processes"][0]["trigger"] == "timer"
    assert "perf_event_max_sample_rate" in profile.notes


def test_timers_take_over_where_perf_may_not_signal(runtime, start, tmp_path, begin):
    """The root of a user namespace can open perf events on its other users, but no more."""
    needs("setpriv", "--reuid=65534", "unshare", "--user")
    namespace = start(["unshare", "--user", "sh", "-c", "echo READY; exec sleep 600"])
    for name in ("uid_map", "gid_map"):
        Path(f"/proc/{namespace.pid}/{name}").write_text("0 65534 1\n1 0 1\n")
    enter = ["nsenter", "--user", "--target", namespace.pid]
    target = start([*enter, "--setuid=1", "--setgid=1", *runtime.workload("Split", 600)])
    recorder, profile = begin(target, under=enter)
    target.wait_for_cpu(0.7)
    end(recorder)
    assert profile.stacks.share(runtime.method("Split.sixty")) > 20
    assert profile.stacks.share("[kernel]") < 50


def test_a_shortage_of_timers_is_named(runtime, hotwick, start):
    target = start(["prlimit", "--sigpending=8", *runtime.workload("Echo")])
    assert "ulimit -i" in hotwick.attach(target, "--trigger", "timer", "-d", "100ms").notes


# Threads


def test_short_threads_leave_nothing_and_an_exit_among_busy_ones_is_clean(hotwick, unruly, begin):
    target = unruly.target
    recorder, profile = begin(target, "-i", "1ms")

    def is_at_baseline():
        threads = len(os.listdir(f"/proc/{target.pid}/task"))
        return (footprint(target.pid)["timers"].count("notify:") <= threads
                and descriptors(recorder, "perf_event") <= 3 * threads)

    held = footprint(target.pid)["descriptors"]
    unruly.act("throng")
    target.wait_until(is_at_baseline, "the timers and perf events of ended threads to go")
    assert footprint(target.pid)["descriptors"] <= held
    unruly.act("busy")
    target.wait_for_cpu(0.5)
    target.wait(check=True)
    recorder.wait(check=True)
    assert profile.collapsed("--thread", "busy").share("*Spin") > 50
    assert profile.events("crash") == []


def test_idle_event_loops_are_not_woken_and_use_no_cpu(hotwick, unruly):
    def wake_ups():
        statuses = []
        for path in Path(f"/proc/{unruly.target.pid}/task").glob("*/status"):
            with contextlib.suppress(OSError):
                statuses.append(path.read_text())
        return sorted(re.findall(r"ctxt_switches:\s*(\d+)", status) for status in statuses
                      if status.startswith("Name:\tloop\n") and "State:\tS" in status)

    unruly.act("loops")
    unruly.target.wait_until(lambda: len(wake_ups()) == 500, "the loops to wait")
    before = wake_ups()
    with hotwick.recording(unruly.target, "-e", "cpu,wall", "-i", "1ms") as profile:
        unruly.act("work")
    assert wake_ups() == before
    stays = [event for event in profile.events("wall") if event["thread"] == "loop"]
    assert len({event["tid"] for event in stays}) == 500
    assert {event["state"] for event in stays} == {"io"}
    assert profile.stacks.share("epoll_wait") == 0


def test_a_crowd_under_a_low_limit_of_files_is_sampled_and_can_open_them(unruly, begin):
    run([*FEW_FILES, "--pid", unruly.target.pid])
    unruly.act("crowd")
    recorder, profile = begin(unruly.target, "-i", "1ms", under=FEW_FILES)
    unruly.act("files")
    unruly.act("employ")
    end(recorder)
    assert profile.stacks.under("*Spin").total() > 0.97 * 1500


def test_waiters_beside_a_busy_thread_have_no_cpu(runtime, hotwick, start, tmp_path):
    unruly = Unruly(start, tmp_path, runtime, runtime.workload("Sleepers", 50))
    with hotwick.recording(unruly.target, "-i", "1ms") as profile:
        before = unruly.target.cpu_seconds()
        for _ in range(2):
            unruly.act("work")
        used_ms = 1000 * (unruly.target.cpu_seconds() - before)
    assert profile.stacks.total() == pytest.approx(used_ms, rel=0.05)
    assert profile.stacks.share(runtime.method("Sleepers.nap")) < 1


# Processes and files


def test_an_exec_ends_the_recording_although_a_forked_child_lives_on(unruly, begin):
    recorder, profile = begin(unruly.target, "-i", "1ms")
    unruly.act("abandon")
    recorder.wait(check=True)
    unruly.target.wait(check=True)
    assert "exec" in profile.notes


def test_a_program_that_closes_our_descriptors_keeps_its_new_ones(hotwick, unruly):
    unruly.act("spare")
    with hotwick.recording(unruly.target, "-e", "cpu,wall") as profile:
        unruly.act("work")
        unruly.act("close")
        unruly.act("work")
    wait_until_released(unruly.target)
    unruly.act("inspect")
    assert profile.stacks.share("*Work") > 30
    # The agent may be waiting on its socket all that while, which keeps it open.
    both_are_there = profile.stacks.under("*Work").total() >= 115
    assert both_are_there or "closed the agent's socket" in profile.notes


def test_a_launch_outlives_its_folder_and_its_output(runtime, hotwick, start, tmp_path):
    recorder = start([hotwick.path, "record", "--", *runtime.workload("Split", 1)])
    child = int(Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text())
    socket = re.search(r"socket=(/tmp/hotwick-[0-9a-f]{16})/",
                       Path(f"/proc/{child}/environ").read_text())
    shutil.rmtree(socket[1])
    (tmp_path / "hotwick.wick").unlink()
    recorder.wait(check=True)
    assert Profile(tmp_path / "hotwick.wick").stacks.share(runtime.method("Split.sixty")) > 30
    assert (tmp_path / "hotwick.wick").stat().st_mode & 0o777 == 0o600


def test_a_file_that_took_a_deleted_outputs_place_is_kept(jvm, start, begin):
    recorder, profile = begin(start(jvm.workload("Echo")))
    profile.path.unlink()
    profile.path.write_text("another")
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 1 and "was deleted" in recorder.stderr
    assert profile.path.read_text() == "another"


def test_a_disk_that_fills_leaves_a_file_that_opens(runtime, start, tmp_path, begin):
    needs("unshare", "--mount")
    target = start(runtime.workload("Split", 600))
    script = 'mkdir disk && mount -t tmpfs -o size=1m none disk && cd disk && exec "$@"'
    recorder, profile = begin(target, "-i", "200us",
                              under=["unshare", "--mount", "sh", "-c", script, "sh"])
    disk = Path(f"/proc/{recorder.pid}/cwd")
    with (disk / "hotwick.wick").open("rb") as recording:
        recorder.wait_until(lambda: os.fstat(recording.fileno()).st_size > 4096, "some samples")
        with pytest.raises(OSError):
            (disk / "filler").write_bytes(bytes(1 << 20))
        assert recorder.wait() == 1 and "No space left" in recorder.stderr
        profile.path.write_bytes(recording.read())
    wait_until_released(target)
    assert profile.stacks.share(runtime.method("Split.sixty")) > 0


def test_ps_bears_processes_that_vanish(runtime, hotwick, start):
    steady = start(runtime.workload("Echo"))
    script = """echo READY; while :; do for life in 0.005 0.02 0.05; do
                  "$@" & sleep $life; kill -KILL $!; wait; done; done"""
    start(["sh", "-c", script, "sh", *runtime.workload("Split", 600)],
          env={"DOTNET_EnableDiagnostics": "0", "JAVA_TOOL_OPTIONS": "-XX:-UsePerfData"})
    for _ in range(30):
        listing = hotwick.run("ps", "--json")
        assert listing.stderr == ""
        assert steady.pid in [entry["pid"] for entry in json.loads(listing.stdout)["processes"]]
