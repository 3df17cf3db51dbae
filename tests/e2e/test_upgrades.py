"""An agent that an upgrade has left behind, and a runtime that is newer than hotwick knows."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from testbed.paths import HOTWICK, WORKLOADS
from testbed.process import run
from testbed.profile import Profile

AGENT = "lib/libhotwick.so"


def install(folder):
    for part in ("bin", "lib"):
        shutil.copytree(HOTWICK.parents[1] / part, folder / part)
    return folder


def with_profiler(runtime, library, *workload):
    """The command and environment of a program that loads `library` as it starts."""
    if runtime.family == "jdk":
        return runtime.workload(*workload, flags=[f"-agentpath:{library}"]), {}
    return runtime.workload(*workload), {
        "CORECLR_ENABLE_PROFILING": "1", "CORECLR_PROFILER_PATH": str(library),
        "CORECLR_PROFILER": "{686F7477-6963-4B00-9C1E-5A3D7B0F42C8}"}


def caught_signals(process):
    return re.findall("SigCgt:.*", Path(f"/proc/{process.pid}/status").read_text())


def elsewhere(old):
    return HOTWICK


def removed(old):
    shutil.rmtree(old)
    return HOTWICK


def replaced(old):
    shutil.rmtree(old)
    return install(old) / "bin/hotwick"


def renamed(old):
    (old / AGENT).rename(old / "lib/previous")
    return HOTWICK


@pytest.mark.parametrize("upgrade", [elsewhere, removed, replaced, renamed])
def test_the_resident_agent_alone_goes_on_working(runtime, upgrade, start, tmp_path):
    # The loader then knows the file by another name than the kernel does.
    (tmp_path / "current").symlink_to(old := install(tmp_path / "old"))
    command, environment = with_profiler(runtime, tmp_path / "current" / AGENT, "Split", 600)
    target = start(command, env={**environment, "HOTWICK_AGENT_OPTIONS": "output=own.wick"})
    signals = caught_signals(target)
    record = [upgrade(old), "record", "-o", tmp_path / "new.wick", "--pid", target.pid]

    # A second agent would know nothing of the first one's session.
    assert "another hotwick is recording it" in run([*record, "-d", "1s"], check=False).stderr
    run([record[0], "stop", "--pid", target.pid])
    recorder = start(record, ready="recording")
    target.wait_for_cpu(1)
    assert caught_signals(target) == signals
    target.close()
    recorder.wait()
    assert Profile(tmp_path / "new.wick").stacks.share(runtime.method("Split.sixty")) > 20


@pytest.mark.parametrize("upgrade", [removed, renamed])
def test_musl_reaches_the_resident_agent(on_musl, upgrade, hotwick, start, tmp_path):
    target = start(on_musl("Split", 600))
    old = install(tmp_path / "old")
    first = start([old / "bin/hotwick", "record", "--pid", target.pid], ready="recording")
    upgrade(old)
    refused = hotwick.run("record", "-o", "new.wick", "-d", "1s", "--pid", target.pid, check=False)
    assert "another hotwick is recording it" in refused.stderr
    first.close()
    with hotwick.recording(target) as profile:
        target.wait_for_cpu(1)
    assert profile.stacks.share("Split.Sixty") > 20
    maps = Path(f"/proc/{target.pid}/maps").read_text()
    # A deleted file is found again. A renamed one is reached through a new file.
    home = old if upgrade is removed else HOTWICK.parents[1]
    assert set(re.findall(r"\S*libhotwick\.so", maps)) == {str(home / AGENT)}


def test_of_two_agents_at_a_launch_only_the_first_works(runtime, hotwick, tmp_path):
    command, environment = with_profiler(runtime, install(tmp_path / "old") / AGENT, "Split", 0.3)
    profile = hotwick.launch(command, env=environment)
    assert len(profile.report["processes"]) == 1
    assert profile.stacks.share(runtime.method("Split.sixty")) > 10


def older_agent(features):
    return [sys.executable, WORKLOADS / "impostor.py", "older", features]


@pytest.mark.parametrize("features, asked, lacking", [
    (0, ["record", "-e", "cpu,live,wall"], "-e alloc, -e live, -e wall"),
    (1, ["record", "-e", "all"], "-e wall, -e locks, -e exceptions, -e runtime"),
    (3, ["trace", "A.b"], "probes"),
])
def test_what_an_older_agent_lacks_is_refused_by_name(hotwick, features, asked, lacking):
    refusal = hotwick.run(*asked, "--", *older_agent(features), check=False).stderr
    assert f"which lacks {lacking}; restart the process" in refusal


def test_an_older_agent_records_what_it_can_and_the_rest_is_noted(hotwick):
    notes = hotwick.launch(older_agent(7), "-e", "all").notes
    assert "Until a restart, it lacks reports of crashes, labels, the budget." in notes
    assert "older hotwick" not in hotwick.launch(older_agent(63), "-e", "all").notes


@pytest.fixture
def start_newer(runtime, start, tmp_path):
    """Starts a workload on a runtime that calls itself version 99."""
    folder, headers = "jvm" if runtime.family == "jdk" else "dotnet", runtime.home / "include"
    run(["cc", "-shared", "-fPIC", "-Wl,-z,nodelete", f"-I{headers}", f"-I{headers}/linux",
         "-o", tmp_path / "newer.so", WORKLOADS / folder / "newer_version.c"])

    def start_workload(*workload):
        command, environment = with_profiler(runtime, tmp_path / "newer.so", *workload)
        return start(command, env=environment)

    return start_workload


def test_a_newer_runtime_gets_the_fallback_and_refusals(runtime, start_newer, hotwick):
    target, java = start_newer("Split", 600), runtime.family == "jdk"
    with hotwick.recording(target, "-e", "all") as profile:
        target.wait_for_cpu(1)
    assert profile.stacks.share(runtime.method("Split.sixty")) > 20
    assert ("come from AsyncGetCallTrace" if java else "there are no lines") in profile.notes
    assert "newer than hotwick knows, so there is no -e locks" in profile.notes

    refused = [(["record", "-e", "locks", "-d", "1s"], "there is no -e locks"),
               (["codemap"], "not know")]
    if not java:
        refused.append((["trace", "Split.Sixty", "-d", "1s"], "there are no probes"))
    for command, why in refused:
        ran = hotwick.run(*command, "--pid", target.pid, check=False)
        assert (ran.returncode, why in ran.stderr) == (1, True), ran
    assert "there is no -e locks" in " ".join(
        hotwick.run("threads", "--pid", target.pid).stdout.split())
    assert target.returncode is None


def test_the_heap_of_a_newer_runtime_is_not_walked(sampling_runtime, start_newer, hotwick):
    ran = hotwick.run("leaks", "-d", "1s", "--pid", start_newer("Alloc", 600).pid, check=False)
    text = " ".join(ran.stdout.split())
    assert "is newer than hotwick knows; use --no-paths" in text and "paused" not in text, ran


def test_a_newer_runtime_has_labels_only_if_they_pass_a_check(runtime, start_newer, hotwick):
    target = start_newer("Endpoints", "pool", 600)
    with hotwick.recording(target, "-i", "1ms") as profile:
        target.wait_for_cpu(1)
    # The field that is checked came with JDK 24.
    passes = runtime.family == "dotnet" or runtime.version >= 24
    assert bool(profile.collapsed("--label", "endpoint=/cart")) == passes
    assert ("refused" in profile.notes) != passes
