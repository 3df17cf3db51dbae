"""The ways in which profilers are known to have failed on .NET, where no other file has them."""

import json
import os
import re
import shutil
import signal
import struct

import pytest

from testbed.cache import cached_folder
from testbed.footprint import wait_until_released
from testbed.paths import WORKLOADS
from testbed.probing import ask
from testbed.process import run

SDK = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true"}


def live_report(hotwick):
    return json.loads(hotwick.run("report", "--json", "-e", "live", "walk.wick").stdout)["live"]


def test_two_thousand_load_contexts_die_with_all_events_on(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Unload", 2000), "-e", "all,live", "-i", "1ms")
    assert profile.target.figures["alive"] == 0
    spinning = profile.collapsed("-e", "cpu").where(lambda stack: stack[-1] == "Unload.Spin")
    for parity in ("Even", "Odd"):
        callees = {stack[-2] for stack in spinning.under(f"Unload.{parity}")}
        # An unload that has not waited for the walker costs a name, and never gives a wrong one.
        assert {name.rstrip("0123456789") for name in callees} - {"[unknown]"} == {
            f"Dynamic{parity}", f"Emitted.{parity}", f"Guest.{parity}"}
    assert len(profile.events("assembly_unload")) == 2 * 2000


@pytest.mark.parametrize("server", ["0", "1"], ids=["workstation", "server"])
def test_millions_of_objects_are_counted_in_little_memory(request, dotnet, hotwick, start, server):
    millions = 30 if request.config.getoption("all_runtimes") else 3
    target = start(dotnet.workload("Crowd", millions), env={"DOTNET_gcServer": server})
    hunter = start([hotwick.path, "leaks", "-o", "walk.wick", "-d", "1h",
                    "--alloc-interval", "100k", "--pid", target.pid], ready="recording")
    target.write("+")
    target.wait_for("RENEWED")
    before = target.peak_bytes()
    hunter.send_signal(signal.SIGINT)
    hunter.wait(check=True)
    assert target.peak_bytes() - before < 40 << 20
    target.wait(check=True)

    live = live_report(hotwick)
    census = {row["type"]: row["objects"] for row in live["census"]}
    assert (census["Member[]"], census["Member"]) == (1, millions * 500_000)
    assert census["object"] == pytest.approx(millions * 500_000, rel=0.01)
    assert [site["path"] for site in live["sites"] if site["type"] == "Member"] == [
        ["static Crowd.All"]]
    assert live["pause_ns"] > 0


@pytest.mark.parametrize("way", ["return", "sigterm", "native"])
def test_a_program_ends_in_the_middle_of_a_heap_walk(dotnet, hotwick, start, tmp_path, way):
    library, fifo = tmp_path / "exit.so", tmp_path / "fifo"
    run(["cc", "-shared", "-fPIC", "-o", library, WORKLOADS / "native/exit_on_request.c"])
    os.mkfifo(fifo)
    env = {"LD_PRELOAD": str(library), "EXIT_FIFO": str(fifo)}
    end = {"return": lambda program: program.write("\n"),
           "sigterm": lambda program: program.send_signal(signal.SIGTERM),
           "native": lambda program: fifo.write_text("")}[way]

    def code_of(program):
        program.wait_until(lambda: program.returncode is not None, "its end")
        return program.returncode

    alone = start(dotnet.workload("Crowd", 0), env=env)
    end(alone)
    code = code_of(alone)

    target = start(dotnet.workload("Crowd", 6), env=env)
    hunter = start([hotwick.path, "leaks", "-o", "walk.wick", "-d", "1h", "--pid", target.pid],
                   ready="recording")
    idle = hunter.peak_bytes()
    hunter.send_signal(signal.SIGINT)
    # The recorder's graph grows as the objects come, and the agent waits for it to read them.
    hunter.wait_until(lambda: hunter.peak_bytes() > idle + (16 << 20), "the walk")
    hunter.send_signal(signal.SIGSTOP)
    end(target)
    if way == "native":
        code_of(target)
    hunter.send_signal(signal.SIGCONT)
    assert code_of(target) == code
    hunter.wait(check=True)
    live = live_report(hotwick)
    [walk] = live["walks"]
    counted = {row["type"]: row["objects"] for row in live["census"]}.get("Member")
    assert counted == (None if walk["problem"] else 3_000_000)


def test_a_program_that_always_collects_is_recorded_again_and_again(dotnet, hotwick, start):
    target = start(dotnet.workload("Restless", 2000))
    first = hotwick.attach(target, "-e", "all,live", "-d", "500ms")
    assert first.events("gc") or "slow to turn its events on" in first.notes
    assert hotwick.attach(target, "-d", "300ms").stacks.under("Restless.Collect").total() > 0
    target.write("\n")
    wait_until_released(target)
    assert target.wait() == 0


PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <OutputType>Exe</OutputType><TargetFramework>net{version}.0</TargetFramework>
  <UseCurrentRuntimeIdentifier>true</UseCurrentRuntimeIdentifier><SelfContained>true</SelfContained>
  <InvariantGlobalization>true</InvariantGlobalization><{option}>true</{option}>
</PropertyGroup></Project>"""


def published(dotnet, workload, option):
    """The program, as the SDK makes it with the runtime and the compiler from NuGet."""
    source = WORKLOADS / f"dotnet/{workload}.cs"
    project = PROJECT.format(version=dotnet.version, option=option)

    def publish(folder):
        shutil.copy(source, folder)
        (folder / "App.csproj").write_text(project)
        sdk = run([dotnet.host, "publish", "--disable-build-servers", "-o", "out"], cwd=folder,
                  env=SDK | {"DOTNET_ROOT": str(dotnet.home)}, check=False)
        if re.search(r"error NU(1101|1102|1301)", sdk.stdout):
            pytest.skip(f"NuGet does not give what {option} needs")
        assert sdk.returncode == 0, sdk
        for scratch in ("bin", "obj"):
            shutil.rmtree(folder / scratch)

    key = f"{dotnet.home}\n{project}\n{source.read_text()}"
    return cached_folder(f"{dotnet.name}-{option}", key, publish) / "out/App"


@pytest.mark.parametrize("option", ["UseAppHost", "PublishSingleFile"],
                         ids=["self-contained", "single-file"])
def test_an_app_that_brings_its_runtime_has_its_names(dotnet, record, option):
    profile = record([published(dotnet, "Library", option), 1], "-i", "1ms", "-e", "all",
                     env={"DOTNET_TieredCompilation": "0"})
    stacks = profile.collapsed("-e", "cpu")
    sorting = stacks.under("System.Collections.Generic.List<int>.Sort")
    assert sorting.under("Library.Main").total() > 0
    assert sorting.rooted_share() == 100, sorting.rootless()
    assert stacks.share("[broken: *") < 0.5, stacks.rootless()


def test_a_native_aot_app_is_refused_and_runs_on(dotnet, hotwick, start):
    app = published(dotnet, "Echo", "PublishAot")
    target = start([app, 0])
    refusal = hotwick.run("record", "--pid", target.pid, check=False)
    assert refusal.returncode == 1
    assert "is a .NET NativeAOT program" in refusal.stderr
    target.wait(stdin="alive\n", check=True)
    assert target.stdout == "READY\nalive\n"

    launch = hotwick.run("record", "--", app, 0, check=False)
    assert (launch.returncode, launch.stdout) == (1, "READY\n")
    assert "NativeAOT" in launch.stderr


def test_calls_that_collectible_code_has_inlined_are_counted_or_named(dotnet, start, probe):
    target = start(dotnet.workload("Plugin"))
    trace = probe(target, "trace", "System.Numerics.Complex.Conjugate", "--max-cost", "0")
    assert (ask(target, "old"), ask(target, "new")) == ("2", "2")
    assert trace.stop().summaries["System.Numerics.Complex.Conjugate"]["calls"] == 1000
    assert "where a collectible assembly had inlined them" in trace.process.stderr


def without_debug_info(image):
    """Gives that section of a ReadyToRun image a type which no runtime knows."""
    debug_info, unknown = 105, 999
    for header in re.finditer(b"RTR\0", image):
        version, _, _, count = struct.unpack_from("<HHII", image, header.end())
        for at in range(header.end() + 12, header.end() + 12 + 12 * min(count, 64), 12):
            if version < 100 and struct.unpack_from("<I", image, at) == (debug_info,):
                return image[:at] + struct.pack("<I", unknown) + image[at + 4:]
    raise ValueError("it has no debug info")


def test_precompiled_code_without_debug_info_is_walked(dotnet, hotwick, tmp_path):
    name = "System.Runtime.Numerics.dll"
    original = max(dotnet.home.glob(f"shared/Microsoft.NETCore.App/{dotnet.version}.*/{name}"))
    (tmp_path / name).write_bytes(without_debug_info(original.read_bytes()))
    stacks = hotwick.launch(dotnet.workload("Borrowed", tmp_path / name), "-i", "1ms",
                            env={"DOTNET_TieredCompilation": "0"}).stacks
    roots = stacks.under("System.Numerics.Complex.Sqrt")
    assert roots.under("Borrowed.Main").total() == roots.total() > 0


@pytest.mark.parametrize("waiting", [200, 600])
def test_a_thread_that_starts_late_has_its_name_or_a_note(dotnet, hotwick, waiting):
    profile = hotwick.launch(dotnet.workload("Named", waiting), "-i", "1ms")
    names = {sample["thread"] for sample in profile.events("cpu")
             if "Named.Work" in sample["stack"]}
    assert ("the first of those that wait" in names) == (waiting < 256)
    assert ("first 15 bytes" in profile.notes) == (waiting > 256)
