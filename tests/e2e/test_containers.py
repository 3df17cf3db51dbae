"""Attaching across namespaces, users and mounts, with nothing prepared by hand."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from testbed.containers import KINDS, PLACES, STRANGER, contained, pid_inside
from testbed.doctor import obstacles
from testbed.process import run
from testbed.profile import Profile

BRIEFLY = ("-i", "1ms", "-d", "500ms")


@pytest.fixture
def contain(start):
    def begin(runtime, kind, *options):
        needs = [f"--reuid={STRANGER}", "unshare", "--user"] if kind == "rootless" else []
        if run(["unshare", "--mount", "--pid", "--net", "--fork", "setpriv", *needs, "true"],
               check=False).returncode != 0:
            pytest.skip("this user cannot make these namespaces")
        return pid_inside(start(contained(runtime, runtime.workload("Split", 600), kind, *options)))

    return begin


def assert_profiled(runtime, profile, pid):
    assert profile.stacks.share(runtime.method("Split.sixty")) > 0
    for place in PLACES:
        assert list(Path(f"/proc/{pid}/root{place}").glob("hotwick*")) == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_host_reaches_in_twice_and_leaves_nothing_there(runtime, hotwick, contain, kind):
    pid = contain(runtime, kind)
    assert Path(f"/proc/{pid}").stat().st_uid == STRANGER
    for _ in range(2):
        assert obstacles(pid) == ""
        profile = hotwick.attach(SimpleNamespace(pid=pid), *BRIEFLY)
        assert_profiled(runtime, profile, pid)
        assert profile.stacks.share("__libc_start_main") + profile.stacks.share("JavaMain") > 0


def test_a_code_map_lands_in_a_rootless_container(runtime, hotwick, contain):
    pid = contain(runtime, "rootless")
    try:
        hotwick.run("codemap", "--jitdump", "--pid", pid)
    finally:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    for name in ("perf-1.map", "jit-1.dump"):
        assert Path(f"/proc/{pid}/root/tmp/{name}").stat().st_uid == STRANGER
    assert "stub" in Path(f"/proc/{pid}/root/tmp/perf-1.map").read_text()


def test_a_sidecar_reaches_a_process_of_its_pid_namespace(runtime, hotwick, contain, tmp_path):
    pid = contain(runtime, "namespaces")
    run(["nsenter", "--pid", "--target", pid, "unshare", "--mount", "--mount-proc", hotwick.path,
         "record", *BRIEFLY, "--pid", 1], cwd=tmp_path)
    assert_profiled(runtime, Profile(tmp_path / "hotwick.wick"), pid)


def test_the_agent_finds_a_place_beside_a_noexec_tmp(runtime, hotwick, contain):
    pid = contain(runtime, "rootless", ["/tmp:noexec", "/dev/shm:noexec", "/run:exec"])
    assert obstacles(pid) == ""
    assert_profiled(runtime, hotwick.attach(SimpleNamespace(pid=pid), *BRIEFLY), pid)


def test_a_refusal_names_each_mount(jvm, hotwick, contain):
    pid = contain(jvm, "namespaces", ["/tmp:noexec"])
    refusal = hotwick.run("record", "--pid", pid, check=False)
    assert (refusal.returncode, refusal.stderr) == (1, f"hotwick: {obstacles(pid)}\n")
    assert "/tmp (mounted noexec), /var/tmp (Read-only file system)" in refusal.stderr


def test_a_jvm_needs_a_tmp_that_it_can_write(jvm, hotwick, contain):
    pid = contain(jvm, "namespaces", ["/run:exec"])
    refusal = hotwick.run("record", "--pid", pid, check=False)
    assert (refusal.returncode, refusal.stderr) == (1, f"hotwick: {obstacles(pid)}\n")
    assert "needs a /tmp" in refusal.stderr


def test_an_installed_agent_on_a_noexec_mount_is_copied(jvm, hotwick, start):
    if run(["unshare", "--mount", "true"], check=False).returncode != 0:
        pytest.skip("this user cannot make namespaces")
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,noexec "$0" && exec "$@"'
    target = start(["unshare", "--mount", "sh", "-c", script, hotwick.path.parents[1] / "lib",
                    *jvm.workload("Split", 600)])
    assert hotwick.attach(target, *BRIEFLY).stacks.share(jvm.method("Split.sixty")) > 0
