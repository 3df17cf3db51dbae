"""HotSpot's monitors and java.util.concurrent locks. test_locks.py has what .NET shares."""

import json
import re

import pytest

from testbed.hotwick import Hotwick
from testbed.jni import jni_library
from testbed.process import Process

MONITOR = "Contention$Monitor"
REENTRANT, READ_WRITE, STAMPED = (f"java.util.concurrent.locks.{name}" for name in
                                  ["ReentrantLock", "ReentrantReadWriteLock", "StampedLock"])
KINDS = {"monitor": MONITOR, "array": "int[]", "reentrant": REENTRANT, "reader": READ_WRITE,
         "writer": READ_WRITE, "stamped": STAMPED}
# Before JDK 24, only as many virtual threads as there are carriers can wait for a monitor.
CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=8"


def ask(target, *commands):
    last = target.stdout.count("DONE") + len(commands)
    target.write("".join(f"{command}\n" for command in commands))
    target.wait_for(f"DONE {last}\n")


def weight(events):
    return sum(event["weight"] for event in events)


def under(events, frame):
    return [event for event in events if frame in event["stack"]]


def waits_of(events, thread, name):
    """A thread may also wait a moment for the JDK's own locks."""
    return [event for event in events if event["thread"] == thread and event["name"] == name]


def quiet_flags(jvm):
    return ["-XX:+EnableDynamicAgentLoading"] if jvm.version >= 21 else []


class Contention:
    """One attached recording of all that the workload can do, with two waits already under way."""

    def __init__(self, jvm, folder, flags=()):
        hotwick = Hotwick(folder)
        with Process(jvm.workload("Contention", flags=[*quiet_flags(jvm), *flags])) as self.target:
            ask(self.target, "stick")
            with hotwick.recording(self.target, "-e", "locks", "-i", "2ms") as self.profile:
                ask(self.target, "kinds", "free", "burn", "purpose", "storm")
            self.target.wait(check=True)
        self.waits = self.profile.events("lock")
        self.holders = self.profile.events("lock_holder")

    def holders_for(self, thread, name):
        (lock,) = {wait["lock"] for wait in waits_of(self.waits, thread, name)}
        return [holder for holder in self.holders if holder["lock"] == lock]


@pytest.fixture(scope="module")
def contention(jvm, tmp_path_factory):
    return Contention(jvm, tmp_path_factory.mktemp("locks"), ["-Xcheck:jni"])


def assert_timed(waits, figures, kind):
    own = under(waits_of(waits, kind, KINDS[kind]), "Contention$Waiter.run")
    assert len(own) >= 3
    assert 0.9 * figures[f"{kind}_least_ns"] <= weight(own) <= figures[f"{kind}_most_ns"]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_lock_is_named_and_timed(contention, kind):
    assert_timed(contention.waits, contention.target.figures, kind)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "stamped"])
def test_a_sleeping_holder_is_shown(contention, kind):
    assert under(contention.holders_for(kind, KINDS[kind]), "Contention.sleepHolding")


@pytest.mark.parametrize("thread, name", [("burnMonitor", "java.lang.StringBuilder"),
                                          ("burnLock", REENTRANT)])
def test_a_running_holder_is_shown(contention, thread, name):
    burning = under(contention.holders_for(thread, name), "Contention.burnHolding")
    assert weight(burning) > 0.3e9 / 2


def test_waiting_on_purpose_is_no_contention(contention):
    assert not [wait for wait in under(contention.waits, "Contention.onPurpose")
                if wait["name"] == MONITOR or wait["name"].startswith("java.util.concurrent.locks")]


def test_a_storm_is_sampled_and_keeps_its_total(contention):
    waits = waits_of(contention.waits, "storm", REENTRANT)
    assert weight(waits) == pytest.approx(contention.target.figures["storm_ns"], rel=0.1)
    assert len(waits) < 16_000 / 2 and not under(contention.waits, "[dropped]")


@pytest.mark.parametrize("thread, name", [("stuckMonitor", MONITOR), ("stuckLock", REENTRANT)])
def test_a_wait_from_before_the_attach_counts_when_it_ends(contention, thread, name):
    (wait,) = waits_of(contention.waits, thread, name)
    assert "Contention$Waiter.run" in wait["stack"] and "unfinished" not in wait
    assert under(contention.holders_for(thread, name), "java.util.concurrent.Semaphore.acquire")


def test_the_jvm_prints_no_warning(contention):
    lines = contention.target.stdout.splitlines()
    assert [line for line in lines if not line.startswith(("READY", "DONE", "RESULT"))] == []
    assert contention.target.stderr == ""


def assert_deadlock(profile, first, second):
    waits = {wait["thread"]: wait for wait in profile.events("lock") if wait.get("unfinished")}
    assert set(waits) == {"left", "right", "bystander"}
    for waiter, holder, name in [("left", "right", second), ("right", "left", first),
                                 ("bystander", "left", first)]:
        assert (waits[waiter]["holder"], waits[waiter]["name"]) == (waits[holder]["tid"], name)
        assert "Deadlock.holding" in waits[waiter]["stack"]
    assert waits["right"]["lock"] == waits["bystander"]["lock"] != waits["left"]["lock"]


@pytest.mark.parametrize("kind, first, second", [
    ("monitors", "Deadlock$Monitor", "Deadlock$Monitor"), ("locks", REENTRANT, REENTRANT),
    ("mixed", "Deadlock$Monitor", REENTRANT)])
def test_a_deadlock_older_than_the_attach_has_its_holders(jvm, hotwick, start, kind, first, second):
    target = start(jvm.workload("Deadlock", kind))
    assert_deadlock(hotwick.attach(target, "-e", "locks", "-d", "50ms"), first, second)


def test_a_launch_that_exits_in_a_deadlock_has_its_holders(jvm, hotwick):
    profile = hotwick.launch(jvm.workload("Deadlock", "mixed"), "-e", "locks")
    assert_deadlock(profile, "Deadlock$Monitor", REENTRANT)


def test_threads_stay_inside_the_stand_in_from_one_recording_to_the_next(jvm, hotwick, start):
    target = start(jvm.workload("Contention"))
    with hotwick.recording(target, "-e", "locks") as first:
        ask(target, "stick")
    with hotwick.recording(target, "-e", "locks,wall") as second:
        ask(target, "kinds", "free")
    target.wait(check=True)
    for thread, name in [("stuckMonitor", MONITOR), ("stuckLock", REENTRANT)]:
        (before,), (after,) = (waits_of(profile.events("lock"), thread, name)[-1:]
                               for profile in (first, second))
        assert (before["unfinished"], after.get("unfinished")) == (1, None)
        assert before["lock"] == after["lock"]
    assert_timed(second.events("lock"), target.figures, "reentrant")
    parked = second.collapsed("-e", "wall", "--thread", "stuckLock").under("*.Unsafe.park")
    assert parked.rooted_share() == 100 and not parked.under("*StandIn*")


@pytest.fixture(scope="module")
def park_agent(jvm, tmp_path_factory):
    library = jni_library(jvm, "park_agent", tmp_path_factory.mktemp("agent"))
    return f"-agentpath:{library}"


def bindings(target):
    return re.findall(r"^BOUND lib(jvm|hotwick)", target.stdout, re.MULTILINE)


def test_park_is_bound_only_while_locks_are_recorded(jvm, hotwick, start, park_agent):
    opens = ["--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED"] if jvm.version > 8 else []
    target = start(jvm.workload("Contention", flags=[park_agent, *opens]))
    hotwick.attach(target, "-d", "10ms")
    assert bindings(target) == ["jvm"]
    with hotwick.recording(target, "-e", "locks") as robbed:
        ask(target, "rebind")
    assert "Unsafe.park" in robbed.notes
    assert "Unsafe.park" not in hotwick.attach(target, "-e", "locks", "-d", "10ms").notes
    assert bindings(target) == ["jvm", "hotwick", "jvm", "hotwick", "jvm"]


def test_another_agent_that_has_bound_park_keeps_it(jvm, hotwick, start, park_agent):
    target = start(jvm.workload("Contention", flags=[f"{park_agent}=first"]))
    with hotwick.recording(target, "-e", "locks") as profile:
        ask(target, "kinds")
    target.wait(check=True)
    assert bindings(target) == ["jvm"] and "Unsafe.park" in profile.notes
    assert_timed(profile.events("lock"), target.figures, "monitor")


def test_another_agent_may_go_on_calling_the_stand_in(jvm, hotwick, start, park_agent):
    target = start(jvm.workload("Contention", flags=[f"{park_agent}=later"]))
    hotwick.attach(target, "-e", "locks", "-d", "10ms")
    ask(target, "purpose")
    with hotwick.recording(target, "-e", "locks") as profile:
        ask(target, "kinds")
    target.wait(check=True)
    assert bindings(target) == ["jvm", "hotwick"]
    assert_timed(profile.events("lock"), target.figures, "reentrant")


@pytest.mark.parametrize("arrival", ["launched", "attached"])
@pytest.mark.usefixtures("virtual_threads")
def test_virtual_threads_waits_add_up(jvm, hotwick, attach_first, arrival):
    record = hotwick.launch if arrival == "launched" else attach_first
    profile = record(jvm.workload("VirtualLocks", flags=[CARRIERS]), "-e", "locks", "-i", "2ms")
    waits, holders = profile.events("lock"), profile.events("lock_holder")
    for kind, name, method in [("monitor", "VirtualLocks$Monitor", "viaMonitor"),
                               ("reentrant", REENTRANT, "viaLock"),
                               ("shared", READ_WRITE, "viaLock"), ("stamped", STAMPED, "viaLock")]:
        own = [wait for wait in under(waits, f"VirtualLocks.{method}") if wait["name"] == name]
        assert weight(own) == pytest.approx(profile.target.figures[f"{kind}_ns"], rel=0.1), kind
        if name != STAMPED:
            assert name in {held["name"] for held in under(holders, "VirtualLocks.sleepHolding")}
    assert len([wait for wait in under(waits, "VirtualLocks.stuck") if wait.get("unfinished")]) == 2


@pytest.mark.parametrize("kind", ["monitors", "locks", "mixed"])
@pytest.mark.usefixtures("virtual_threads")
def test_threads_names_a_deadlock_of_virtual_threads(jvm, hotwick, start, kind):
    target = start(jvm.workload("Deadlock", kind, "virtual", flags=[CARRIERS]))
    threads = json.loads(hotwick.run("threads", "--pid", target.pid, "--json").stdout)
    ((first, second),) = threads["deadlocks"]
    assert (first["holder"], second["holder"]) == (second["tid"], first["tid"])
    assert "Deadlock.holding" in first["stack"] and "Deadlock.holding" in second["stack"]
    assert sum(group["count"] for group in threads["groups"]
               if "Deadlock.holding" in group["stack"]) == 3
    # Before JDK 24, one that holds a monitor stays on its carrier, and goes by that one's name.
    if jvm.version >= 24 or kind == "locks":
        assert {first["name"], second["name"]} == {"left", "right"}
