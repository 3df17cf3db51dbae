"""`-e runtime` on .NET, and how it shares the runtime's events with the other recorders of them."""

import json
import re
from collections import Counter, defaultdict

import pytest

from testbed.footprint import wait_until_released
from testbed.hotwick import Hotwick
from testbed.process import Process
from testbed.profile import Profile

MB = 1_000_000
COLLECTORS = {
    "workstation": {"DOTNET_gcConcurrent": "0"},
    # Two heaps, even on one core and when the runtime would adapt their number.
    "server": {"DOTNET_gcServer": "1", "DOTNET_PROCESSOR_COUNT": "2",
               "DOTNET_GCDynamicAdaptationMode": "0"},
}


class Timeline(defaultdict):
    """A recording's events by type, and the program's own figures."""

    def __init__(self, profile, target):
        super().__init__(list)
        self.figures = target.figures
        for line in map(json.loads, profile.export("jsonl").splitlines()):
            self[line["type"]].append(line)

    def named(self, kind, name):
        return [event for event in self[kind] if event.get("name") == name]

    def one(self, kind, name):
        (event,) = self.named(kind, name)
        return event

    def last(self, counter):
        return max(self.named("counter", counter), key=lambda event: event["time_ns"])["value"]


def tell(target, line):
    done = target.stdout.count("DONE ")
    target.write(f"{line}\n")
    target.wait_until(lambda: target.stdout.count("DONE ") > done, line)


def launch(dotnet, folder, line, events="runtime", env=None):
    output = folder / "launched.wick"
    target = Hotwick(folder).run("record", "-e", events, "-o", output, "--",
                                 *dotnet.workload("Timeline"), stdin=f"{line}\n", env=env)
    return Timeline(Profile(output), target)


def bracket(hotwick, target, line, events="runtime"):
    with hotwick.recording(target, "-e", events) as profile:
        tell(target, "Ask")
        earlier = target.figures["collections"]
        tell(target, line)
    timeline = Timeline(profile, target)
    timeline.figures["collections"] -= earlier
    return timeline


def attach(dotnet, folder, line, env=None):
    with Process(dotnet.workload("Timeline"), env=env) as target:
        target.wait_for("READY")
        timeline = bracket(Hotwick(folder), target, line)
        target.wait(check=True)
    return timeline


@pytest.fixture(scope="module")
def launched(dotnet, tmp_path_factory, other_profiler):
    return launch(dotnet, tmp_path_factory.mktemp("launched"), "Patch All", env=other_profiler)


@pytest.fixture(scope="module")
def attached(dotnet, tmp_path_factory, other_profiler):
    return attach(dotnet, tmp_path_factory.mktemp("attached"), "Patch All", env=other_profiler)


@pytest.fixture(params=["launched", "attached"])
def timeline(request, launched, attached):
    return launched if request.param == "launched" else attached


def test_a_launch_has_the_runtimes_start_and_end(launched, attached):
    (start,), (ready,), (death,) = (launched[f"vm_{step}"] for step in ("start", "init", "death"))
    main = launched.one("compile", "Timeline.Main")
    assert start["time_ns"] < ready["time_ns"] < main["time_ns"] < death["time_ns"]
    assert not attached["vm_start"] + attached["vm_init"] + attached["vm_death"]


def test_a_thread_starts_is_renamed_and_ends(timeline):
    life = [timeline.one("thread_start", "first"), timeline.one("thread_rename", "second"),
            timeline.one("thread_end", "second")]
    assert len({event["tid"] for event in life}) == 1
    assert life == sorted(life, key=lambda event: event["time_ns"])


def test_compilations_have_their_tier_and_size(timeline):
    def tiers(method):
        return [event["tier"] for event in timeline.named("compile", method)]

    assert tiers("Crate<int>.Open") == ["tier 0"]
    assert tiers("Timeline.Eager") in (["optimized"], ["tier 1"])  # .NET 8 says the second.
    assert "OSR" in tiers("Timeline.Heat")
    assert tiers("Timeline.Warm")[-1] == "tier 1"
    assert timeline.one("compile", "Timeline.Eager")["code_bytes"] == 6  # mov eax, 2; ret
    assert not timeline.named("compile", None)
    assert any(event.get("duration_ns") for event in timeline.named("compile", "Timeline.Heat"))
    assert timeline.named("stub", "IL_STUB_PInvoke")[0]["code_bytes"] > 0


def test_another_profilers_rejit_is_told_from_tiering(timeline):
    assert [event["name"] for event in timeline["rejit"]] == ["Timeline.Patched"]
    assert timeline.one("compile", "Timeline.Patched")["time_ns"] < timeline["rejit"][0]["time_ns"]


def test_what_is_unloaded_keeps_its_name(timeline):
    assert timeline.one("class_load", "Crate<int>")
    # The one without a name stands for all reference types in shared code.
    assert len(timeline.named("class_load", None)) <= 1
    assert timeline.named("assembly_load", "Timeline")
    assert [event["name"] for event in timeline["assembly_unload"]] == ["Timeline"]
    assert [event["name"] for event in timeline["class_unload"]] == ["Visitor"]
    assert {event["name"] for event in timeline["code_unload"]} == {"Visitor.Greet", "Passing"}
    assert timeline.named("pause", "unload")


def test_memory_and_the_pool_run_out(timeline):
    assert timeline.one("resource_exhausted", "heap")["stack"][-1] == "Timeline.Exhaust"
    assert "2 threads" in timeline.one("resource_exhausted", "thread pool")["message"]


def test_the_counters_end_at_the_programs_own_figures(attached):
    assert (attached.last("pool_threads"), attached.last("pool_queue")) == (2, 100)
    for counter, figure in {"heap_bytes": "heap", "heap_committed_bytes": "committed"}.items():
        assert attached.last(counter) == pytest.approx(attached.figures[figure], 0.05)


def test_our_own_activity_is_left_out(timeline):
    theirs = [event for events in timeline.values() for event in events]
    assert not [event for event in theirs if event.get("thread", "").startswith("hotwick")]
    assert not [event for event in theirs if "InvokeStub_Event" in event.get("name", "")]
    assert not timeline["lost"]


def check_collections(timeline, background):
    truth, collections = timeline.figures, timeline["gc"]
    assert len(collections) == truth["collections"]
    assert {gc["collected"] for gc in collections if gc["cause"] == "Induced"} == {
        "gen0", "gen1", "gen2"}

    compacting = [gc for gc in collections if gc["cause"] == "InducedCompacting"]
    assert [gc["heap_after"] for gc in compacting] == pytest.approx(
        [truth[f"after{index}"] for index in range(9)], 0.01)
    freed = compacting[0]["heap_before"] - compacting[0]["heap_after"]
    assert freed == pytest.approx(10 * MB, 0.02)
    # The runtime's own figure begins and ends elsewhere, and a thread can lose its core in between.
    assert all(gc["pause_ns"] <= truth[f"took{index}"] for index, gc in enumerate(compacting))
    assert max(gc["pause_ns"] / truth[f"paused{index}"]
               for index, gc in enumerate(compacting)) > 0.9

    concurrent = timeline.named("gc", "background")
    assert bool(concurrent) == background
    assert all(0 < gc["pause_ns"] <= gc["duration_ns"] and gc["heap_after"] > 0
               for gc in concurrent)
    pauses = timeline.named("pause", "GC") + timeline.named("pause", "GC preparation")
    assert all(pause["stopping_ns"] < pause["duration_ns"] for pause in pauses)
    assert sum(gc["pause_ns"] for gc in collections) <= sum(p["duration_ns"] for p in pauses)


def test_collections_agree_with_the_runtimes_figures(timeline):
    check_collections(timeline, background=True)


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.parametrize("way", [launch, attach])
def test_other_collectors(dotnet, tmp_path, collector, way):
    timeline = way(dotnet, tmp_path, "Collect", env=COLLECTORS[collector])
    check_collections(timeline, background=collector == "server")


def test_the_pool_is_read_when_it_is_older_than_the_recording(dotnet, hotwick, start):
    target = start(dotnet.workload("Timeline"))
    tell(target, "Starve")
    timeline = bracket(hotwick, target, "Compile")
    assert (timeline.last("pool_threads"), timeline.last("pool_queue")) == (2, 100)


def test_code_at_a_reused_address_is_unloaded_by_its_own_name(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Unload", 20), "-e", "runtime")
    timeline = Timeline(profile, profile.target)
    assert timeline.figures["alive"] == 0
    compiled, unloaded = (
        Counter(event["name"] for event in timeline[kind] if re.search("Even|Odd", event["name"]))
        for kind in ("compile", "code_unload"))
    assert unloaded == compiled - Counter(["Unload.Even", "Unload.Odd"])
    assert unloaded.total() >= 60


def check_each_event_came_once(timeline):
    assert len(timeline["gc"]) == timeline.figures["collections"]
    assert Counter(event["name"] for event in timeline["code_unload"]) == {
        "Visitor.Greet": 1, "Passing": 1}
    assert timeline.one("compile", "Passing")
    assert timeline.one("exception", "System.OutOfMemoryException")["weight"] == 1
    assert timeline.one("resource_exhausted", "heap")
    assert len([wait for wait in timeline["lock"]
                if any("Contend" in frame for frame in wait["stack"])]) == 1
    assert timeline["alloc"] and timeline["wall"]


SHARED = "Contend Unload Collect Exhaust"


def test_all_events_twice_and_nothing_in_between(dotnet, hotwick, start):
    target = start(dotnet.workload("Timeline"))
    for _ in range(2):
        tell(target, "Ask")
        assert target.figures["heard"] == 0
        timeline = bracket(hotwick, target, SHARED, "all")
        assert timeline.figures["heard"] == 1
        check_each_event_came_once(timeline)
        wait_until_released(target)
    assert target.wait() == 0


def test_all_events_up_to_the_exit(dotnet, tmp_path):
    timeline = launch(dotnet, tmp_path, SHARED, "all")
    check_each_event_came_once(timeline)
    assert len(timeline["vm_death"]) == 1
