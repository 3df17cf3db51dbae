"""`-e wall` shows every thread, running or blocked, and disturbs none."""

import re
import sys
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from testbed.footprint import footprint, wait_until_released
from testbed.hotwick import Hotwick
from testbed.paths import WORKLOADS
from testbed.process import Process, run
from testbed.profile import Profile
from testbed.seccomp import SECCOMP

# The threads of Stays that wait for an hour.
STATES = {"sleeper": "sleeping", "waiter": "waiting", "latched": "waiting", "monitored": "blocked",
          "locked": "blocked", "acceptor": "io", "selector": "io", "reader": "io", "poller": "io",
          "napper": "sleeping", "grower": "io", "mutexed": "blocked"}
NATIVE_CALLS = {"poller": "in_poll", "napper": "in_nanosleep", "grower": "in_alloca"}
BUSY = ["spinner", "mixed", "flitter"]
# .NET signals its threads to change tiers, and ends the idle ones of its pool.
STEADY = {"DOTNET_TieredCompilation": "0", "DOTNET_ThreadPool_ThreadsToKeepAlive": "-1"}
WALL = ("-e", "wall", "-i", "1ms")
LAPS = 120
MS = 1_000_000


def states_of(runtime):
    return {**STATES, "stacker": "io"} if runtime.family == "dotnet" else STATES


def await_laps(target, count):
    done = target.stdout.count("DONE")
    target.write(f"{count}\n")
    target.wait_until(lambda: target.stdout.count("DONE") > done, "its laps")


def switches(target, names):
    """How often each thread has left a core, or None if it is not asleep."""
    counts = {}
    for name in names:
        status = Path(f"/proc/{target.figures[name]:.0f}/status").read_text()
        total = sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", status)))
        counts[name] = total if "State:\tS" in status else None
    return counts


def settle(runtime, target):
    """Waits until the threads have come to rest, and returns their switches."""
    # HotSpot itself wakes a thread that waits for a monitor.
    names = set(states_of(runtime)) - {"monitored"}
    target.wait_until(lambda: {*states_of(runtime), *BUSY, "pooled"} <= set(target.figures),
                      "its threads")

    def rest():
        before = switches(target, names)
        await_laps(target, 15)
        return None not in before.values() and switches(target, names) == before

    target.wait_until(rest, "rest")
    return switches(target, names)


def by_thread(profile):
    threads = defaultdict(list)
    for event in sorted(profile.events("wall"), key=lambda event: event["time_ns"]):
        threads[event["thread"]].append(event)
    return threads


def weight_of(events, frame=None):
    return sum(event["weight"] for event in events if frame is None or frame in event["stack"])


def left_behind(target):
    wait_until_released(target)
    return footprint(target.pid)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("stays") / "libstays.so"
    run(["cc", "-O2", "-fno-omit-frame-pointer", "-shared", "-fPIC", "-o", path,
         WORKLOADS / "native/stays.c"])
    return path


# Cached here, since pytest would make a fixture again each time that the runtime changes.
@cache
def record_attached(runtime, library):
    """Two recordings of one process; the second with CPU timers."""
    (folder := library.parent / runtime.name).mkdir(exist_ok=True)
    hotwick = Hotwick(folder)
    with Process(runtime.workload("Stays", library), env=STEADY) as target:
        before = settle(runtime, target)
        flits_before = target.figures["flits"]
        with hotwick.recording(target, *WALL) as first:
            await_laps(target, LAPS)
        figures, left_by_first = target.figures, left_behind(target)
        with hotwick.recording(target, *WALL, "--trigger", "timer") as second:
            await_laps(target, 20)
        left_by_second = left_behind(target)
        after = switches(target, before)
        target.wait(check=True)
    return SimpleNamespace(
        profile=first, threads=by_thread(first), second=second, figures=figures,
        flits=figures["flits"] - flits_before, disturbed=target.figures["disturbed"],
        switches=(before, after), footprints=(left_by_first, left_by_second))


@cache
def record_launched(runtime, library):
    output = library.parent / f"{runtime.name}.wick"
    command = [Hotwick.path, "record", "-o", output, *WALL, "--",
               *runtime.workload("Stays", library)]
    with Process(command, env=STEADY) as target:
        before = settle(runtime, target)
        flits_before = target.figures["flits"]
        await_laps(target, LAPS)
        figures, after = target.figures, switches(target, before)
        target.wait(check=True)
    profile = Profile(output)
    return SimpleNamespace(
        profile=profile, threads=by_thread(profile), figures=figures, switches=(before, after),
        flits=figures["flits"] - flits_before, disturbed=target.figures["disturbed"])


@pytest.fixture
def attached(runtime, library):
    return record_attached(runtime, library)


@pytest.fixture(params=[record_launched, record_attached], ids=["launched", "attached"])
def stays(request, runtime, library):
    return request.param(runtime, library)


def assert_each_stay_is_whole(runtime, threads):
    for name, state in states_of(runtime).items():
        event = max(threads[name], key=lambda event: event["weight"])
        assert event["state"] == state, event
        assert not event["stack"][0].startswith("["), event
        assert runtime.method(f"Stays.{name}") in event["stack"], event
        assert name not in NATIVE_CALLS or NATIVE_CALLS[name] in event["stack"], event


def test_a_blocked_thread_has_its_state_and_its_whole_stack(runtime, stays):
    assert_each_stay_is_whole(runtime, stays.threads)
    assert stays.threads["napper"][-1]["system_call"] == "clock_nanosleep"


def test_a_second_recording_has_them_too(runtime, attached):
    assert_each_stay_is_whole(runtime, by_thread(attached.second))


def test_the_runtimes_own_threads_are_whole(stays):
    stacks = stays.profile.collapsed("-e", "wall")
    assert len(stays.threads) > len(STATES) + len(BUSY) + 8
    assert stacks.share("[broken: *") < 0.5
    assert stacks.rooted_share() > 97


def test_a_running_thread_runs_or_waits_for_a_core(runtime, stays):
    events = stays.threads["spinner"]
    working = [event for event in events if event["state"] in ("running", "runnable")]
    assert weight_of(working, runtime.method("Stays.spinner")) > 0.85 * weight_of(events)


def test_a_thread_that_alternates_is_shared_out_by_time(runtime, stays):
    events = stays.threads["mixed"]
    waits = [event for event in events if event["state"] in ("io", "sleeping")]
    brief, lengthy = (weight_of(waits, runtime.method(f"Stays.{method}"))
                      for method in ("brief", "lengthy"))
    assert lengthy / (brief + lengthy) == pytest.approx(0.75, abs=0.1)
    assert brief + lengthy > 0.85 * LAPS * 16
    assert weight_of(events, runtime.method("Stays.work")) > 0


def test_waits_of_microseconds_are_counted_as_waits(attached):
    waits = [event for event in attached.threads["flitter"] if event["state"] == "io"]
    assert waits and {event["system_call"] for event in waits} >= {"ppoll"}
    assert weight_of(waits, "in_ppoll") > 0.8 * weight_of(waits)


def test_threads_that_live_equally_long_have_equal_totals(attached):
    totals = {name: weight_of(attached.threads[name]) for name in [*STATES, *BUSY]}
    assert totals == pytest.approx(dict.fromkeys(totals, totals["sleeper"]), rel=0.05)


def test_a_thread_that_comes_and_goes_counts_for_its_life(attached):
    assert weight_of(attached.threads["visitor"]) * MS == pytest.approx(
        attached.figures["visit_ns"], rel=0.1)


def test_no_blocked_thread_is_woken(stays):
    before, after = stays.switches
    assert after == before


def test_no_wait_is_interrupted_however_brief(stays):
    assert stays.flits > 100
    assert stays.disturbed == 0


def test_the_agents_threads_are_left_out(stays):
    assert [name for name in stays.threads if name.startswith("hotwick")] == []


def test_nothing_stays_behind(attached):
    first, second = attached.footprints
    assert second == first
    assert (first["rings"], first["timers"]) == (0, "")


def test_the_report_folds_idle_threads_and_an_export_does_not(runtime, attached, hotwick):
    rows = {row["tid"]: row for row in attached.profile.report["wall"]["threads"]}
    for name, idle in {"pooled": True, "acceptor": True, "sleeper": False, "reader": False}.items():
        row = rows[attached.figures[name]]
        assert (row["idle_ns"] > 0.95 * (row["idle_ns"] + row["wall_ns"])) == idle, row
    acceptor = runtime.method("Stays.acceptor")
    only = (attached.profile.path, "--thread", "acceptor")
    assert acceptor not in hotwick.run("report", *only).stdout
    assert acceptor in hotwick.run("report", *only, "--idle").stdout
    assert attached.profile.collapsed("-e", "wall").under(acceptor)


def test_wall_alone_writes_no_cpu_samples(stays):
    assert stays.profile.events("cpu") == []


@pytest.mark.parametrize("events, has_cpu", [("locks", False), ("cpu,wall", True)])
def test_cpu_samples_are_written_only_when_asked_for(runtime, hotwick, events, has_cpu):
    profile = hotwick.launch(runtime.workload("Split", 0.3), "-e", events, "-i", "1ms")
    assert bool(profile.events("cpu")) == has_cpu


def test_each_of_a_thousand_sleepers_has_its_time(runtime, hotwick, start):
    target = start(runtime.workload("Sleepers", 1000))
    asked = time.time_ns()
    with hotwick.recording(target, "-e", "wall") as profile:
        began = time.time_ns()
        time.sleep(3)  # Not a wait for anything: this is the time to be measured.
        least = time.time_ns() - began
    most = time.time_ns() - asked
    totals, naps = Counter(), Counter()
    for name, events in by_thread(profile).items():
        if name.startswith("sleeper-"):
            totals[name] = 10 * MS * weight_of(events)
            naps[name] = 10 * MS * weight_of(events, runtime.method("Sleepers.nap"))
    assert len(totals) == 1000
    assert 0.95 * least < min(naps.values()) <= max(totals.values()) < 1.05 * most


def test_a_sandboxed_process_has_whole_stacks_too(runtime, hotwick, start):
    target = start([sys.executable, "-c", SECCOMP, *runtime.workload("Sleepers", 3)])
    stacks = hotwick.attach(target, "-e", "wall", "-d", "500ms").collapsed("-e", "wall")
    naps = stacks.under(runtime.method("Sleepers.nap"))
    assert naps and naps.rooted_share() == 100
