"""Traces that the runtime and dotnet-trace wrote, of a program whose answer is known."""

import gzip
import json
import re
from collections import Counter

import pytest

from testbed import dotnet_trace
from testbed.nettrace import as_version_6
from testbed.process import run
from testbed.profile import Profile

SAMPLER = "Microsoft-DotNETCore-SampleProfiler:0:5"
# The collector, the loader, the compiler, contention, exceptions and the thread pool.
RUNTIME = "Microsoft-Windows-DotNETRuntime:0x1c019:5"
INTS = ("Traced.Main", "Traced.Main.lambda_0", "Box<int>.Work", "Traced.Spin")
SHARED = ("Traced.Main", "Traced.Main.lambda_0", "Box<T>.Inner<double>.Work", "Traced.Spin")


def tracing(path, providers, **more):
    return {"DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeOutputPath": str(path),
            "DOTNET_EventPipeConfig": providers, **more}


@pytest.fixture(scope="session")
def trace(dotnet, tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "any.name"
    target = run(dotnet.workload("Traced", 2), env=tracing(path, f"{SAMPLER},{RUNTIME}"))
    return Profile(path, target)


@pytest.fixture
def peer(dotnet):
    return [dotnet.host, dotnet_trace.library(dotnet)]


def milliseconds_by_peer(peer, path, folder):
    """By method: the time for which dotnet-trace has the method on the stack."""
    run([*peer, "convert", "--format", "speedscope", path, "-o", folder / "peer"])
    document = json.loads((folder / "peer.speedscope.json").read_text())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    times = Counter()
    for profile in document["profiles"]:
        for event in profile["events"]:
            if method := re.fullmatch(r"Traced!(Traced\.\w+)\(.*", names[event["frame"]]):
                times[method[1]] += event["at"] if event["type"] == "C" else -event["at"]
    return times


def near(milliseconds, trace):
    """At each end of a method's time, a gap between two samples may count on either side."""
    gap = max(wall["weight"] for wall in trace.events("wall")
              if wall["state"] in ("running", "unknown"))
    return pytest.approx(milliseconds, abs=0.02 * milliseconds + 4 * gap)


def test_stacks_have_the_known_split_and_our_own_names(dotnet, trace, hotwick):
    wall = trace.collapsed("-e", "wall")
    assert wall.under("Box<int>.Work").total() == near(1500, trace)
    assert wall.under("Box<T>.Inner<double>.Work").total() == near(500, trace)
    ours = hotwick.launch(dotnet.workload("Traced", 0.4), "-i", "1ms")
    for stacks in wall, ours.stacks:
        assert {INTS, SHARED} <= {stack[-4:] for stack in stacks}
    deep = wall.under("Traced.Descend").under("Traced.Spin")
    assert deep and {stack[0] for stack in deep} == {"[truncated]"}
    assert wall.share("[unknown]") < 5 and "missing" not in trace.notes
    [process] = trace.report["processes"]
    assert process["pid"] == trace.target.pid and process["command"][-1] == "2"
    assert process["runtime_version"].startswith(f"{dotnet.version}.0.")


def test_a_sleeping_thread_is_wall_time_and_never_cpu(dotnet, trace, hotwick):
    naps = trace.events("wall", "--include", "Traced.Nap")
    assert sum(nap["weight"] for nap in naps if nap["state"] == "sleeping") > 2000
    if dotnet.version == 9 or re.match(r"10\.0\.[0-3]$",
                                       trace.report["processes"][0]["runtime_version"]):
        assert "does not say which were running" in trace.notes
        assert "no cpu events" in hotwick.run("report", trace.path, "-e", "cpu", check=False).stderr
    else:
        assert trace.stacks.share("Traced.Nap") < 1 < 75 < trace.stacks.share("Traced.Spin")
        assert "'cpu' is their time in managed code" in trace.notes


def test_times_are_those_that_dotnet_trace_finds(trace, peer, tmp_path):
    theirs, wall = milliseconds_by_peer(peer, trace.path, tmp_path), trace.collapsed("-e", "wall")
    for method in "Traced.Nap", "Traced.Spin":
        assert wall.under(method).total() == near(theirs[method], trace)


def test_version_6_reads_as_version_4_does(trace, peer, tmp_path):
    newer = Profile(tmp_path / "6.nettrace")
    newer.path.write_bytes(as_version_6(trace.path.read_bytes()))
    theirs = [milliseconds_by_peer(peer, one.path, tmp_path) for one in (trace, newer)]
    assert theirs[0]["Traced.Spin"] > 1000 and theirs[1] == pytest.approx(theirs[0])
    assert newer.export("jsonl") == trace.export("jsonl") and newer.notes == trace.notes


def test_allocations_throws_and_waits_are_the_programs(trace):
    allocated = trace.collapsed("-e", "alloc")[("Traced.Main", "Traced.Allocate", "long[]")]
    assert allocated == pytest.approx(100e6, rel=0.03)
    throws = trace.events("exception")
    assert Counter((tuple(throw["stack"]), throw["message"], throw["caught_in"])
                   for throw in throws) == {
        (("Traced.Main", "Traced.Attempt", "Traced.Refuse", "Refusal"), 'größe "9" 😀',
         "Traced.Attempt"): 20}
    waits = trace.events("lock", "--include", "Traced.Enter")
    assert [wait["holder"] for wait in waits] == [trace.target.pid] * 5
    assert sum(wait["duration_ns"] for wait in waits) > 5 * 30e6


def test_the_timeline_has_the_runtimes_own_figures_and_not_the_samplers_pauses(trace):
    collections, figures = trace.events("gc"), trace.target.figures
    assert len(collections) == figures["collections"]
    assert [(gc["cause"], gc["collected"]) for gc in collections[-3:]] == [("Induced", "gen2")] * 3
    assert all(1e5 < gc["heap_after"] < 1e7 for gc in collections)
    # The runtime's own sum leaves out the wait for the sampler to let go.
    assert sum(gc["pause_ns"] for gc in collections) > 0.9e6 * figures["paused_ms"]
    pauses = Counter(pause["name"] for pause in trace.events("pause"))
    assert pauses["GC"] == len(collections) and pauses["other"] < 20
    assert ("Box<int>.Work", "tier 0") in {(one["name"], one["tier"])
                                           for one in trace.events("compile")}
    assert "Traced" in {assembly["name"] for assembly in trace.events("assembly_load")}


def test_a_servers_background_collection_has_its_second_pause(dotnet, tmp_path):
    server = Profile(tmp_path / "a")
    figures = run(dotnet.workload("Timeline"), stdin="Collect\n",
                  env=tracing(server.path, RUNTIME, DOTNET_gcServer="1")).figures
    collections = server.events("gc")
    assert len(collections) == figures["collections"]
    background = [gc for gc in collections if gc["name"] == "background"]
    assert background and all(0 < gc["pause_ns"] <= gc["duration_ns"] for gc in background)
    assert {"GC", "GC preparation"} <= {pause["name"] for pause in server.events("pause")}
    assert collections[-1]["heap_after"] >= figures["heap"]


def test_every_view_reads_it_and_diff_matches_our_own_recording(dotnet, trace, hotwick, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(trace.path.read_bytes()))
    assert ", imported: " in hotwick.run("report", "a.gz").stdout
    hotwick.export_all("a.gz")
    ours = hotwick.launch(dotnet.workload("Traced", 2), "-e", "wall", "-i", "1ms")
    shifts = json.loads(hotwick.run("diff", ours.path, "a.gz", "-e", "wall", "--include", "Box*",
                                    "--json").stdout)["methods"]
    [ints] = (shift["total"] for shift in shifts if shift["name"] == "Box.Work")
    assert [ints["before"], ints["after"]] == pytest.approx([0.75, 0.75], abs=0.05)


def test_dotnet_trace_on_a_running_process_is_named_by_the_rundown(dotnet, peer, start, tmp_path):
    target, whole = start(dotnet.workload("Traced", 60)), Profile(tmp_path / "a.nettrace")
    run([*peer, "collect", "-p", target.pid, "--duration", "00:00:01", "-o", whole.path])
    assert whole.collapsed("-e", "wall").under("Traced.Main").share("Box<int>.Work") > 95
    assert "missing" not in whole.notes

    cut = Profile(tmp_path / "cut.nettrace")
    content = whole.path.read_bytes()
    cut.path.write_bytes(content[:content.index("DotNETRuntimeRundown".encode("utf-16le"))])
    assert cut.report["integrity"] == "cut" and "rundown" in cut.notes
    stacks = cut.collapsed("-e", "wall")
    assert stacks.total() == pytest.approx(whole.collapsed("-e", "wall").total(), rel=0.2)
    assert stacks.share("[unknown]") > 95


def test_damage_costs_one_block_and_is_named(trace, hotwick, tmp_path):
    content = bytearray(trace.path.read_bytes())
    offset = content.index(b"StackBlock", len(content) // 8) - 15
    content[offset:offset + 40] = b"\xff" * 40
    (tmp_path / "bad").write_bytes(content)
    assert f"bad is damaged at byte {offset}: " in hotwick.run("report", "bad").stderr
    bad = Profile(tmp_path / "bad")
    assert bad.collapsed("-e", "wall").total() == trace.collapsed("-e", "wall").total()
    assert "rundown" not in bad.notes


def test_dropped_events_are_counted(dotnet, tmp_path):
    """Without streaming, the buffer is only written out at the end."""
    full = Profile(tmp_path / "full.nettrace")
    run(dotnet.workload("Traced", 0, 10_000),
        env=tracing(full.path, "Microsoft-Windows-DotNETRuntime:0x8000:2",
                    DOTNET_EventPipeCircularMB="1", DOTNET_EventPipeOutputStreaming="0"))
    kept = full.collapsed("-e", "exceptions").total()
    dropped = int(re.search(r"(\d+) events are missing", full.notes)[1])
    # The one more is that which tells the command line.
    assert dropped > 1 and kept + dropped in (10_000, 10_001)


def test_a_trace_of_nothing_that_we_show_says_what_to_trace(dotnet, hotwick, tmp_path):
    run(dotnet.workload("Traced", 0), env=tracing(tmp_path / "a", "Nobody:1:1"))
    ran = hotwick.run("report", "a", check=False)
    assert ran.returncode == 1 and "trace again with the provider" in ran.stderr
