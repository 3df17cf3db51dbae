"""Attaching to a JVM works or says why not, and the JVM neither dies nor prints a thread dump."""

import os
import socket
import time
from pathlib import Path

import pytest

from testbed.doctor import obstacles
from testbed.process import Process, run

BRIEFLY = ("-d", "50ms")
DISABLE = "-XX:+DisableAttachMechanism"
UNCOUNTED = "-XX:-UsePerfData"


def socket_of(target):
    return Path(f"/tmp/.java_pid{target.pid}")


def assert_unharmed(target):
    assert not Path(f"/tmp/.attach_pid{target.pid}").exists()
    assert target.wait(stdin="alive\n") == 0
    assert target.stdout == "READY\nalive\n"


def assert_refused(hotwick, target, cause, foretold=True):
    assert (cause in obstacles(target.pid)) == foretold
    refusal = hotwick.run("record", *BRIEFLY, "--pid", target.pid, check=False)
    assert refusal.returncode == 1
    assert cause in refusal.stderr and refusal.stderr.count("\n") == 1
    assert_unharmed(target)


@pytest.mark.parametrize("flags", [[], [UNCOUNTED], ["-Xrs"], ["-Xrs", UNCOUNTED]], ids=str)
def test_a_jvm_that_is_still_starting_is_waited_for(jvm, hotwick, start, flags):
    target = start(jvm.workload("Echo", flags=flags), ready=None)
    # Without its library, it is no JVM yet.
    while "libjvm.so" not in Path(f"/proc/{target.pid}/maps").read_text():
        assert target.returncode is None
        time.sleep(0.001)
    hotwick.attach(target, *BRIEFLY)
    hotwick.attach(target, *BRIEFLY)
    assert_unharmed(target)


@pytest.mark.parametrize("flags", [[DISABLE], [DISABLE, UNCOUNTED], [DISABLE, "-Xrs"]], ids=str)
def test_disabled_attach_is_refused(jvm, hotwick, start, flags):
    assert_refused(hotwick, start(jvm.workload("Echo", flags=flags)), DISABLE)


@pytest.mark.parametrize("variable", ["JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"])
def test_attach_disabled_by_the_environment_is_refused(jvm, hotwick, start, variable):
    target = start(jvm.workload("Echo", flags=[UNCOUNTED]), env={variable: DISABLE})
    assert_refused(hotwick, target, DISABLE)


@pytest.mark.parametrize("flags, deleted, cause", [
    ([UNCOUNTED], False, DISABLE), ([UNCOUNTED], True, "cannot be read"), ([], True, DISABLE)])
def test_attach_disabled_by_a_file_is_refused(jvm, hotwick, start, tmp_path, flags, deleted, cause):
    file = tmp_path / "options"
    file.write_text(DISABLE if jvm.version > 8 else DISABLE.removeprefix("-XX:"))
    option = "@options" if jvm.version > 8 else "-XX:Flags=options"
    target = start(jvm.workload("Echo", flags=[*flags, option]))
    if deleted:
        file.unlink()
    assert_refused(hotwick, target, cause)


def test_forbidden_agent_loading_is_refused(jvm, hotwick, start):
    if jvm.version < 9:
        pytest.skip("the option came with JDK 9")
    option = "-XX:-EnableDynamicAgentLoading"
    assert_refused(hotwick, start(jvm.workload("Echo", flags=[option])), option)


def test_a_stale_or_deleted_socket_is_renewed(jvm, hotwick, start):
    def leave_stale_socket():
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(socket_of(target)))

    target = start(jvm.workload("Echo"))
    leave_stale_socket()
    hotwick.attach(target, *BRIEFLY)
    socket_of(target).unlink()
    hotwick.attach(target, *BRIEFLY)
    socket_of(target).unlink()
    leave_stale_socket()
    hotwick.attach(target, *BRIEFLY)
    assert_unharmed(target)


def test_a_lost_socket_under_xrs_is_refused(jvm, hotwick, start):
    target = start(jvm.workload("Echo", flags=["-Xrs"]))
    target.wait_until(socket_of(target).exists, "its socket")
    socket_of(target).unlink()
    assert_refused(hotwick, target, "-Xrs")


def test_another_processs_socket_is_refused(jvm, hotwick, start):
    target = start(jvm.workload("Echo"))
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(socket_of(target)))
        other.listen()
        try:
            assert_refused(hotwick, target, "belongs to another process", foretold=False)
        finally:
            socket_of(target).unlink()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")
def test_a_strangers_trigger_file_is_refused(jvm, hotwick, start, tmp_path):
    target = start(jvm.workload("Echo"))
    trigger = tmp_path / f".attach_pid{target.pid}"
    trigger.touch()
    os.chown(trigger, 12345, 12345)
    assert_refused(hotwick, target, "remove that file")


def test_a_jvm_with_its_own_pid_and_tmp_is_reached(jvm, hotwick, start):
    unshare = ["unshare", "--pid", "--fork", "--mount-proc"]
    if run([*unshare, "true"], check=False).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    # The build may itself lie in /tmp.
    *java, folder, main = jvm.workload("Echo")
    script = 'cd "$0" && mount -t tmpfs none /tmp && cp ./*.class /tmp && cd /tmp && exec "$@"'
    wrapper = start([*unshare, "sh", "-c", script, folder, *java, ".", main])
    pid = int(Path(f"/proc/{wrapper.pid}/task/{wrapper.pid}/children").read_text())
    hotwick.run("record", *BRIEFLY, "--pid", pid)
    left = {path.name for path in Path(f"/proc/{pid}/root/tmp").iterdir()}
    assert {name for name in left if not name.startswith("hsperfdata_")} == {
        ".java_pid1", "Echo.class"}
    assert_unharmed(wrapper)


def test_attaching_twice_at_once_sends_one_signal(jvm, hotwick, start, tmp_path):
    target = start(jvm.workload("Echo"))
    command = [hotwick.path, "record", *BRIEFLY, "--pid", target.pid, "-o"]
    with Process([*command, tmp_path / "a"]) as a, Process([*command, tmp_path / "b"]) as b:
        assert 0 in {a.wait(), b.wait()}
    assert_unharmed(target)


def test_the_jvm_starts_although_the_recorder_is_gone(jvm, hotwick, start, tmp_path):
    agent = hotwick.path.parent.parent / "lib" / "libhotwick.so"
    flags = [f"-agentpath:{agent}=socket={tmp_path}/gone", f"-agentpath:{agent}"]
    target = start(jvm.workload("Echo", flags=flags))
    hotwick.attach(target, *BRIEFLY)
    assert_unharmed(target)
    assert "hotwick" not in target.stderr.replace(str(agent), "")
