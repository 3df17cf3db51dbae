"""`doctor` foretells what a recording does. The tests of attaching ask it of each refusal too."""

import shutil
import sys
from pathlib import Path

from testbed.doctor import checkup, obstacles
from testbed.process import run
from testbed.seccomp import SECCOMP

CONFINED = [sys.executable, "-c", SECCOMP]


def test_a_healthy_process_is_left_as_it_was(runtime, hotwick, start):
    target = start(runtime.workload("Echo"))
    checks = checkup(target.pid)
    assert not Path(f"/tmp/.java_pid{target.pid}").exists()
    assert "hotwick.so" not in Path(f"/proc/{target.pid}/maps").read_text()
    for name in ("process", "attach", "agent", "recording", "profilers"):
        assert checks[name]["state"] == "ok"
    assert "no other" in checks["profilers"]["message"]
    assert checks["events"]["state"] == ("limited" if runtime.name == "jdk-8" else "ok")

    [process] = hotwick.attach(target, "-d", "100ms", "-i", "1ms").report["processes"]
    assert (process["trigger"] == "perf") == (checks["perf"]["state"] == "ok")
    assert target.wait(stdin="alive") == 0 and target.stdout == "READY\nalive"


def test_a_recording_under_way_comes_with_the_command_that_ends_it(runtime, hotwick, start):
    target = start(runtime.workload("Echo"))
    with hotwick.recording(target):
        checks = checkup(target.pid)
    assert checks["recording"]["state"] == "broken"
    assert checks["recording"]["command"] == f"hotwick stop --pid {target.pid}"
    target.wait_until(lambda: not obstacles(target.pid), "the session's end")
    assert "no other" in checkup(target.pid)["profilers"]["message"]


def test_the_machine_and_a_filter_on_either_side(jvm, hotwick, start):
    assert checkup()["agent"]["state"] == "ok"
    assert hotwick.run("doctor").stdout.split()[:2] == ["ok", "agent:"]
    checks = checkup(under=CONFINED)
    assert checks["perf"]["state"] == checks["kernel"]["state"] == "limited"
    assert "seccomp" in checks["perf"]["message"] and checks["perf"]["command"] is None
    target = start([*CONFINED, *jvm.workload("Echo")])
    assert checkup(target.pid)["seccomp"]["state"] == "limited"


def test_what_is_no_target_is_broken(hotwick, start):
    assert "not a JVM" in obstacles(start(["sleep", "600"], ready=None).pid)
    assert "no such process" in obstacles(2**31 - 1)
    assert hotwick.run("doctor", "--pid", 1, "--name", "x", check=False).returncode == 2


def test_another_agent_and_a_stripped_library_are_named_as_text(jvm, hotwick, start, tmp_path):
    (tmp_path / "agent.c").write_text("int Agent_OnLoad(void) { return 0; }")
    odd, whole = tmp_path / "$(odd)\x1b[2J.so", tmp_path / "whole.so"
    run(["cc", "-shared", "-s", "-o", odd, "agent.c"], cwd=tmp_path)
    run(["cc", "-shared", "-o", whole, "agent.c"], cwd=tmp_path)

    def examine(library):
        target = start(jvm.workload("Echo", flags=[f"-agentpath:{library}"]))
        checks = checkup(target.pid)
        assert f"loaded {library.name};" in checks["profilers"]["message"]
        assert "odd" not in (checks["symbols"]["command"] or "")
        assert "\x1b" not in hotwick.run("doctor", "--pid", target.pid).stdout
        count = checks["symbols"]["message"].split()[0]
        return 0 if count == "all" else int(count)

    assert examine(odd) == examine(whole) + 1


def test_a_main_profiler_limits_probes(dotnet, start, other_profiler):
    check = checkup(start(dotnet.workload("Echo"), env=other_profiler).pid)["profilers"]
    assert check["state"] == "limited" and "loaded other.so;" in check["message"]


def test_a_missing_pdb_is_named(dotnet, start, tmp_path):
    *host, assembly = dotnet.workload("Echo")
    folder = shutil.copytree(Path(assembly).parent, tmp_path / "app")
    target = start([*host, folder / Path(assembly).name])
    assert checkup(target.pid)["lines"]["state"] == "ok"
    (folder / Path(assembly).with_suffix(".pdb").name).unlink()
    assert f"no source lines for {Path(assembly).name};" in checkup(target.pid)["lines"]["message"]
