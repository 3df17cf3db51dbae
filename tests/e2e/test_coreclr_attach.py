"""Getting the agent into .NET, again and again, and the refusals, which the target survives."""

import shutil
import signal
from pathlib import Path

import pytest

from testbed.doctor import obstacles
from testbed.footprint import wait_until_released
from testbed.process import run

BRIEF = ("-i", "1ms", "-d", "300ms")
NOTIFICATION_SLOTS = 32


def busy(dotnet):
    return dotnet.workload("Deep", 120, 5)


def assert_recordable(hotwick, target):
    assert hotwick.attach(target, *BRIEF).stacks.under("Deep.Busy").total() > 0


def only_child(process):
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())


def test_attaches_more_often_than_there_are_profiler_slots(dotnet, hotwick, start):
    target = start(busy(dotnet))
    for _ in range(NOTIFICATION_SLOTS + 2):
        hotwick.attach(target, "-d", "10ms")
    assert_recordable(hotwick, target)
    wait_until_released(target)
    assert (target.stdout, target.stderr) == ("READY\n", "")


def test_a_later_session_still_hears_of_unloading(dotnet, hotwick, start):
    target = start(dotnet.workload("Unload", 1_000_000))
    for _ in range(3):
        stacks = hotwick.attach(target, "-i", "1ms", "-d", "500ms").stacks
    assert stacks.under("Unload.Even").under("DynamicEven*").total() > 0
    assert stacks.under("Unload.Even").under("*Odd*").total() == 0


def test_attaches_after_a_launched_recorder_is_gone(dotnet, hotwick, start):
    recorder = start([hotwick.path, "record", "--", *busy(dotnet)])
    pid = only_child(recorder)
    recorder.send_signal(signal.SIGKILL)
    recorder.wait()
    hotwick.run("record", *BRIEF, "-o", "again.wick", "--pid", pid)
    assert "Deep.Busy" in hotwick.run("export", "again.wick", "-f", "collapsed").stdout


def test_attaches_while_the_runtime_starts(dotnet, hotwick, start):
    target = start(busy(dotnet), ready=None)
    maps = Path(f"/proc/{target.pid}/maps")
    target.wait_until(lambda: "libcoreclr.so" in maps.read_text(), "the runtime to load")
    with hotwick.recording(target, "-i", "1ms") as profile:
        target.wait_for("READY")
        target.wait_for_cpu(0.1)
    assert profile.stacks.under("Deep.Busy").total() > 0


def test_finds_the_socket_in_its_own_tmpdir_among_stale_ones(dotnet, hotwick, start):
    # Relative, because the scratch folder's own path is too long for a socket.
    target = start(["sh", "-c", 'mkdir t; touch t/dotnet-diagnostic-$$-1-socket; exec "$@"', "sh",
                    *busy(dotnet)], env={"TMPDIR": "t"})
    assert_recordable(hotwick, target)


def test_attaches_to_process_1_of_a_container(dotnet, hotwick, start, tmp_path):
    contain = ["unshare", "--map-root-user", "--pid", "--net", "--fork", "--mount-proc"]
    if run([*contain, "true"], check=False).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    # Only the target sees this mount.
    container = start([*contain, "sh", "-c", 'mount -t tmpfs none /mnt && exec "$@"', "sh",
                       *busy(dotnet)], env={"TMPDIR": "/mnt"})
    hotwick.run("record", *BRIEF, "-o", tmp_path / "c.wick", "--pid", only_child(container))
    assert "Deep.Busy" in hotwick.run("export", "c.wick", "-f", "collapsed").stdout


def test_shares_the_process_with_a_main_profiler(dotnet, record, other_profiler):
    profile = record(dotnet.workload("Deep", 0.5, 5), env=other_profiler)
    assert "other profiler" in profile.target.stdout
    assert profile.stacks.under("Deep.Busy").total() > 0


def assert_refused(hotwick, target, cause):
    assert cause in obstacles(target.pid)
    refusal = hotwick.run("record", "--pid", target.pid, check=False)
    assert refusal.returncode == 1
    assert cause in refusal.stderr and refusal.stderr.count("\n") == 1
    assert target.wait(stdin="alive") == 0
    assert target.stdout == "READY\nalive"


@pytest.mark.parametrize("setting", ["DOTNET_EnableDiagnostics", "COMPlus_EnableDiagnostics",
                                     "DOTNET_EnableDiagnostics_IPC",
                                     "DOTNET_EnableDiagnostics_Profiler"])
def test_a_refusal_names_the_setting(dotnet, hotwick, start, setting):
    assert_refused(hotwick, start(dotnet.workload("Echo"), env={setting: "0"}), f"{setting}=0")


def test_a_refusal_names_a_long_tmpdir(dotnet, hotwick, start, tmp_path):
    folder = tmp_path / ("t" * 120)
    folder.mkdir()
    target = start(dotnet.workload("Echo"), env={"TMPDIR": str(folder)})
    assert_refused(hotwick, target, "TMPDIR is too long")


def test_a_refusal_names_a_deleted_socket(dotnet, hotwick, start, tmp_path):
    (tmp_path / "t").mkdir()
    target = start(dotnet.workload("Echo"), env={"TMPDIR": "t"})
    shutil.rmtree(tmp_path / "t")
    assert_refused(hotwick, target, "has been deleted")


def test_a_launch_that_records_nothing_names_the_setting(dotnet, hotwick):
    launch = hotwick.run("record", "--", *dotnet.workload("Echo"), stdin="alive", check=False,
                         env={"DOTNET_EnableDiagnostics": "0"})
    assert launch.stdout == "READY\nalive"
    assert "DOTNET_EnableDiagnostics=0" in launch.stderr


def test_launch_needs_no_diagnostics_socket(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Deep", 0.1, 5),
                             env={"DOTNET_EnableDiagnostics_IPC": "0"})
    assert profile.stacks.under("Deep.Busy").total() > 0


def test_a_program_that_outlives_its_recorder_starts_normally(dotnet, hotwick):
    variables = hotwick.run("record", "--", "env", "-0", check=False).stdout.split("\0")
    inherited = dict(variable.split("=", 1) for variable in variables
                     if variable.startswith(("CORECLR_", "HOTWICK_")))
    assert inherited
    late = run(dotnet.workload("Echo"), stdin="alive", env=inherited)
    assert (late.stdout, late.stderr) == ("READY\nalive", "echo done\n")
