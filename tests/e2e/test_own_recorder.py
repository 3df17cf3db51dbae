"""An agent that no hotwick has loaded starts a recorder itself."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from testbed.footprint import wait_until_released
from testbed.paths import HOTWICK
from testbed.process import run
from testbed.profile import Profile

AGENT = HOTWICK.parents[1] / "lib/libhotwick.so"


def loaded(runtime, options, *workload, agent=AGENT):
    """The command of a workload that loads the agent itself."""
    if runtime.family == "jdk":
        return runtime.workload(*workload, flags=[f"-agentpath:{agent}={options}".rstrip("=")])
    return ["env", "CORECLR_ENABLE_PROFILING=1", f"CORECLR_PROFILER_PATH={agent}",
            "CORECLR_PROFILER={686F7477-6963-4B00-9C1E-5A3D7B0F42C8}",
            *([f"HOTWICK_AGENT_OPTIONS={options}"] if options else []),
            *runtime.workload(*workload)]


def listed(hotwick, target):
    recordings = json.loads(hotwick.run("status", "--json").stdout)["recordings"]
    return [entry["state"] for entry in recordings if entry["pid"] == target.pid]


def test_it_records_from_start_to_exit_and_prints_nothing(runtime, hotwick, start, tmp_path):
    target = start(loaded(runtime, "", "Split", 1))
    children = [task.read_text() for task in Path(f"/proc/{target.pid}/task").glob("*/children")]
    target.wait(check=True)

    assert "".join(children) == "" and target.stderr == ""
    [path] = tmp_path.glob("*.wick")
    assert re.fullmatch(rf"hotwick-{target.pid}-\d{{8}}-\d{{6}}\.wick", path.name)
    assert path.stat().st_mode & 0o777 == 0o600
    assert Profile(path).stacks.share(runtime.method("Split.sixty")) > 30
    assert Profile(path).report["integrity"] == "complete"
    assert listed(hotwick, target) == []


def test_the_environment_alone_is_enough_for_a_jvm(jvm, tmp_path):
    run(jvm.workload("Split", 1), cwd=tmp_path,
        env={"JAVA_TOOL_OPTIONS": f"-agentpath:{AGENT}",
             "HOTWICK_AGENT_OPTIONS": "event=cpu,wall, interval=2ms,output=shop.html"})
    assert Profile(tmp_path / "shop.wick").collapsed("-e", "wall").share("Split.sixty") > 0


def test_stop_ends_it_and_leaves_the_process_free(runtime, hotwick, start):
    target = start(loaded(runtime, "output=shop.wick,interval=2ms", "Split", 600))
    target.wait_for_cpu(0.5)
    assert listed(hotwick, target) == ["recording"]
    refused = hotwick.run("record", "-d", "1s", "--pid", target.pid, check=False)
    assert "another hotwick is recording it" in refused.stderr
    assert f"`hotwick stop --pid {target.pid}`" in refused.stderr

    assert runtime.method("Split.sixty") in hotwick.run("stop", "--pid", target.pid).stdout
    wait_until_released(target)
    assert hotwick.attach(target, "-d", "300ms").stacks


def test_without_options_it_gives_way_to_an_attach(runtime, hotwick, start, tmp_path):
    target = start(loaded(runtime, "", "Split", 600))
    target.wait_for_cpu(0.5)
    attached = hotwick.attach(target, "-d", "1s", "-i", "2ms")
    assert attached.stacks.share(runtime.method("Split.sixty")) > 30
    target.wait_until(lambda: listed(hotwick, target) != ["recording"], "the first recording's end")
    [path] = tmp_path.glob(f"hotwick-{target.pid}-*.wick")
    assert Profile(path).report["integrity"] == "complete" and Profile(path).events("crash") == []
    assert Profile(path).stacks.share(runtime.method("Split.sixty")) > 0
    assert "hotwick:" not in target.stderr


def test_its_flight_recorder_saves_and_outlives_a_kill(runtime, hotwick, start, tmp_path):
    target = start(loaded(runtime, "keep=1m,output=shop.wick", "Split", 600))
    target.wait_for_cpu(0.5)
    hotwick.run("save", "--pid", target.pid, "-o", "now.wick")
    assert Profile(tmp_path / "now.wick").stacks.share(runtime.method("Split.sixty")) > 0

    target.send_signal(signal.SIGKILL)
    watcher = start(["sleep", "600"], ready=None)
    watcher.wait_until(lambda: listed(hotwick, target) == [], "the recorder to end")
    assert Profile(tmp_path / "shop.wick").events("crash")


@pytest.mark.parametrize("options, complaint", [
    ("event=cpus", "cpus"), ("colour=red", "unknown option --colour"), ("start", "NAME=VALUE"),
    ("output=/no/such/folder/a.wick", "cannot write /no/such")])
def test_a_mistake_is_told_and_the_program_runs(runtime, tmp_path, options, complaint):
    target = run(loaded(runtime, options, "Split", 0.1), cwd=tmp_path)
    assert "READY" in target.stdout and not list(tmp_path.iterdir())
    assert complaint in target.stderr and "is not recorded" in target.stderr


def test_a_rule_on_calls_works_or_is_refused_by_name(runtime, tmp_path):
    options = f"keep=1m,output=a.wick,save-when=call {runtime.method('Split.sixty')}>1us"
    target = run(loaded(runtime, options, "Split", 3), cwd=tmp_path)
    if runtime.family == "dotnet":
        assert "a 'call' rule needs `hotwick record`" in target.stderr
    else:
        assert list(tmp_path.glob("a-*.wick")), target


def test_an_agent_without_its_recorder_says_so(runtime, tmp_path):
    (tmp_path / "lib").mkdir()
    alone = shutil.copy(AGENT, tmp_path / "lib")
    target = run(loaded(runtime, "", "Split", 0.1, agent=alone), cwd=tmp_path)
    assert f"hotwick: cannot start {tmp_path}/bin/hotwick" in target.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="a pid namespace needs root")
def test_the_recording_of_a_containers_first_process_is_whole(runtime, tmp_path):
    run(["unshare", "--pid", "--fork", "--mount-proc",
         *loaded(runtime, "output=%p.wick", "Split", 1)], cwd=tmp_path)
    assert Profile(tmp_path / "1.wick").report["integrity"] == "complete"
