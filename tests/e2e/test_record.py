"""`record`, `start`, `status` and `stop`, as users run them."""

import json
import os
import pty
import shlex
import signal
import stat
import sys
from pathlib import Path

import pytest

from testbed.process import run
from testbed.profile import Profile
from testbed.seccomp import SECCOMP
from testbed.users import AS_NOBODY, workload_in


def refusal(process, code=1):
    """The one line of a command that failed."""
    assert (process.returncode, process.stdout) == (code, ""), process
    assert process.stderr.count("\n") == 1, process
    return process.stderr


def test_a_launched_program_keeps_its_streams_and_exit_code(runtime, hotwick, tmp_path):
    (tmp_path / "out.wick").touch(0o644)
    done = hotwick.run("record", "-o", "out.html", "--", *runtime.workload("Echo", 7),
                       stdin="héllo\n", check=False)
    assert (done.returncode, done.stdout) == (7, "READY\nhéllo\n")
    assert done.stderr.startswith("echo done\n")
    assert "<script" in (tmp_path / "out.html").read_text()
    assert stat.S_IMODE((tmp_path / "out.wick").stat().st_mode) == 0o600


def test_a_wrapper_keeps_them_too(runtime, hotwick, tmp_path):
    (tmp_path / "start.sh").write_text(f"{shlex.join(runtime.workload('Echo', 3))}\nexit $?\n")
    done = hotwick.run("record", "--json", "--", "sh", "start.sh", stdin="text\n", check=False)
    *output, summary = done.stdout.splitlines()
    assert (done.returncode, output) == (3, ["READY", "text"])
    assert len(json.loads(summary)["processes"]) == 1


def test_every_runtime_below_a_wrapper_is_recorded_or_those_chosen(runtime, hotwick):
    programs = [shlex.join(runtime.workload(name, 0.5)) for name in ("Split", "Kernel")]
    command = ["sh", "-c", " & ".join(programs) + "; wait"]
    both = hotwick.launch(command)
    assert len(both.report["processes"]) == 2
    assert both.stacks.share("Split.*") > 0 and both.stacks.share("Kernel.*") > 0
    chosen = hotwick.launch(command, "--only", "*Split*")
    assert chosen.stacks.share("Split.*") > 0 and chosen.stacks.share("Kernel.*") == 0


def test_a_jvm_started_by_a_launched_jvm_is_recorded(jvm, hotwick):
    profile = hotwick.launch(jvm.workload("Parent", *jvm.workload("Split", 0.5)))
    assert len(profile.report["processes"]) == 2
    assert profile.stacks.share("Split.sixty") > 0


def test_a_launched_program_runs_on_after_the_duration(runtime, hotwick, start):
    recorder = start([hotwick.path, "record", "-d", "300ms", "--", *runtime.workload("Echo", 4)],
                     ready="wrote hotwick.wick")
    assert recorder.wait(stdin="still here") == 4
    assert recorder.stdout == "READY\nstill here"


def test_a_signal_reaches_the_launched_program(runtime, hotwick, start, tmp_path):
    recorder = start([hotwick.path, "record", "--", *runtime.workload("Split", 600)])
    recorder.send_signal(signal.SIGTERM)
    assert recorder.wait() == 128 + signal.SIGTERM
    assert hotwick.run("report", "hotwick.wick").stderr == ""


def test_a_hangup_reaches_the_launched_program(runtime, hotwick, tmp_path):
    command = [str(hotwick.path), "record", "-o", str(tmp_path / "a.wick"), "--",
               *runtime.workload("Split", 30)]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(command[0], command)
    os.read(terminal, 1)
    os.close(terminal)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 128 + signal.SIGHUP


def test_closed_streams_do_not_end_up_in_the_recording(runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Echo"))
    run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", hotwick.path, "record", "-d", "100ms",
         "--pid", target.pid], cwd=tmp_path)
    assert hotwick.run("report", "hotwick.wick").stderr == ""


def test_more_threads_than_descriptors_are_all_sampled(jvm, hotwick, start, tmp_path):
    target = start(jvm.workload("Threads", 600, 300))
    run(["prlimit", "--nofile=200", hotwick.path, "record", "-d", "1s", "--pid", target.pid],
        cwd=tmp_path)
    profile = Profile(tmp_path / "hotwick.wick")
    assert any("ulimit -Hn" in note for note in profile.report["processes"][0]["notes"])
    assert profile.stacks.share("Threads.busy") > 50


def test_ctrl_c_ends_an_attached_recording_cleanly(runtime, hotwick, start, tmp_path):
    marker = tmp_path.name + str(os.getpid())
    target = start(runtime.workload("Split", 600, marker))
    recorder = start([hotwick.path, "record", "--name", marker], ready="until Ctrl-C")
    target.wait_for_cpu(0.5)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 0
    assert "0 dropped" in recorder.stderr
    assert Profile(tmp_path / "hotwick.wick").stacks.share(runtime.method("Split.sixty")) > 0
    assert target.returncode is None


def test_start_and_stop_bracket_a_load(runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Split", 600))

    def states():
        status = hotwick.run("status", "--pid", target.pid, "--json").stdout
        return [recording["state"] for recording in json.loads(status)["recordings"]]

    with hotwick.recording(target) as profile:
        assert states() == ["recording"]
        again = hotwick.run("start", "--pid", target.pid, check=False)
        assert "already being recorded" in refusal(again)
        beside = hotwick.run("record", "--pid", target.pid, check=False)
        assert "another hotwick" in refusal(beside)
        target.wait_for_cpu(0.5)
    assert profile.stacks.share(runtime.method("Split.sixty")) > 0
    assert states() == []
    assert "no background" in refusal(hotwick.run("stop", "--pid", target.pid, check=False))
    assert not (tmp_path / "hotwick.wick").exists()


def test_stop_reports_a_recording_that_ended_by_itself(runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Split", 600))
    assert start([hotwick.path, "start", "--pid", target.pid, "-d", "300ms", "-o", "a.html"],
                 ready=None).wait() == 0
    target.wait_until(lambda: "finished" in hotwick.run("status", "--pid", target.pid).stdout,
                      "the duration to pass")
    assert "Lost:" in hotwick.run("stop", "--pid", target.pid).stdout
    assert (tmp_path / "a.html").exists()


def test_timers_take_over_where_perf_is_forbidden(runtime, hotwick, tmp_path):
    confined = [sys.executable, "-c", SECCOMP, hotwick.path, "record"]
    run([*confined, "--", *runtime.workload("Split", 1)], cwd=tmp_path)
    profile = Profile(tmp_path / "hotwick.wick")
    process = profile.report["processes"][0]
    assert process["trigger"] == "timer" and "perf is not available" in process["notes"][0]
    assert profile.stacks.share(runtime.method("Split.sixty")) > 30

    forced = run([*confined, "--trigger", "perf", "--", "echo", "ran"], cwd=tmp_path, check=False)
    assert "--trigger timer" in refusal(forced)


def test_needs_no_root_and_root_reaches_other_users(runtime, hotwick, start, public):
    command = workload_in(public, runtime, "Split", 600)
    theirs = start([*AS_NOBODY, "env", "-C", public, *command])
    sixty = runtime.method("Split.sixty")
    assert hotwick.attach(theirs, "-d", "1s").stacks.share(sixty) > 0

    record = [*AS_NOBODY, public / "bin/hotwick", "record", "-d", "1s", "--pid"]
    run([*record, theirs.pid], cwd=public)
    assert Profile(public / "hotwick.wick").stacks.share(sixty) > 0

    ours = start(runtime.workload("Echo"))
    assert "root" in refusal(run([*record, ours.pid], cwd=public, check=False))


def test_only_its_user_and_root_can_ask_a_flight_recorder(jvm, hotwick, start, public):
    theirs = start([*AS_NOBODY, "env", "-C", public, *workload_in(public, jvm, "Echo")])
    keep = ["record", "--keep", "1m", "--pid", theirs.pid]
    save = [public / "bin/hotwick", "save", "--pid", theirs.pid]
    recorder = start([*AS_NOBODY, "env", "-C", public, public / "bin/hotwick", *keep],
                     ready="hotwick: recording")
    assert Path(run([*AS_NOBODY, *save]).stdout.strip()).stat().st_uid == 65534
    run([*save, "-o", public / "roots.wick"])
    assert Profile(public / "roots.wick").events("save")
    assert (public / "roots.wick").stat().st_uid == 0
    stranger = ["setpriv", "--reuid=4321", "--regid=4321", "--clear-groups"]
    assert "no flight recorder of yours" in refusal(run([*stranger, *save], check=False))
    recorder.send_signal(signal.SIGINT)
    recorder.wait(check=True)

    start([hotwick.path, *keep], ready="hotwick: recording")
    assert "no flight recorder of yours" in refusal(run([*AS_NOBODY, *save], check=False))


def test_codemap_needs_no_root_and_lends_none(runtime, hotwick, start, public):
    theirs = start([*AS_NOBODY, "env", "-C", public, *workload_in(public, runtime, "Split", 600)])
    theirs.wait_for_cpu(0.3)
    perf_map, closed = Path(f"/tmp/perf-{theirs.pid}.map"), public / "closed"
    codemap = ["codemap", "--pid", theirs.pid, "--jitdump", "--jitdump-dir"]
    as_nobody = [*AS_NOBODY, public / "bin/hotwick", *codemap, public]
    closed.mkdir(0o755)
    (public / "link").symlink_to(closed)
    try:
        run(as_nobody, cwd=public)
        sixty = runtime.method("Split.sixty")
        assert sixty in perf_map.read_text() and perf_map.stat().st_uid == 65534
        assert sixty.encode() in (public / f"jit-{theirs.pid}.dump").read_bytes()

        assert "may not write" in refusal(hotwick.run(*codemap, public / "link", check=False))
        assert not list(closed.iterdir())
        hotwick.run(*codemap, closed)
        assert (closed / f"jit-{theirs.pid}.dump").exists()
        assert "belongs to user 0" in refusal(run(as_nobody, cwd=public, check=False))
    finally:
        perf_map.unlink(missing_ok=True)


def test_a_full_disk_is_a_failure_that_spares_the_target(runtime, hotwick, start):
    target = start(runtime.workload("Echo"))
    full = hotwick.run("record", "--pid", target.pid, "-o", "/dev/full", check=False)
    assert "No space left" in refusal(full)
    assert target.wait(stdin="alive") == 0 and target.stdout == "READY\nalive"


@pytest.mark.parametrize("output", ["missing/out.wick", "missing/out.html", "."])
def test_an_unwritable_output_is_refused_before_the_launch(hotwick, output):
    assert output in refusal(hotwick.run("record", "-o", output, "--", "echo", "ran", check=False))


def test_what_is_no_target_is_refused_and_the_old_recording_kept(hotwick, start, tmp_path):
    (tmp_path / "hotwick.wick").write_text("older")
    sleeper = start(["sleep", "600"], ready=None)
    for command in ("record", "start"):
        assert "sleep" in refusal(hotwick.run(command, "--pid", sleeper.pid, check=False))
        assert "no such process" in refusal(hotwick.run(command, "--pid", 2**31 - 1, check=False))
    assert "nothing was recorded" in refusal(hotwick.run("record", "--", "true", check=False))
    assert "nothing was recorded" in refusal(
        hotwick.run("record", "--", "sh", "-c", "exit 9", check=False), 9)
    assert "cannot run" in refusal(hotwick.run("record", "--", "./absent", check=False))
    assert sleeper.returncode is None
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


@pytest.mark.parametrize("arguments", [
    "record", "start", "stop", "record --pid 1 -- true", "record --pid 0", "record -i 1us -- true",
    "record -d 0 -- true", "record -e walls -- true", "record --alloc-interval 1k -- true",
    "record -e alloc --alloc-interval 1 -- true", "record -e alloc --gc-detail -- true",
    "record -e alloc -i 1ms -- true", "record --only x --pid 1",
    "record --trigger other -- true", "record -o out.svg -- true",
])
def test_wrong_usage_exits_with_2(hotwick, arguments):
    assert refusal(hotwick.run(*arguments.split(), check=False), 2).startswith("hotwick: ")
