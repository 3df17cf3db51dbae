"""With `-e wall`, virtual threads that are on no carrier have their stacks, states and time."""

import re
import time
from collections import defaultdict

import pytest

from testbed.profile import Profile

PARKED = ("-e", "wall", "--thread", "*virtual threads*")
INTERVAL_SECONDS = 0.01
HELD_SECONDS = 1.0
# Each method of Parked, with the threads in it and their state.
TRUTH = {"accepts": (1, "io"), "locks": (2, "blocked"), "sleeps": (3, "sleeping"),
         "executed": (4, "waiting"), "pooled": (5, "waiting"), "scoped": (6, "waiting"),
         "nested": (7, "waiting")}

pytestmark = pytest.mark.usefixtures("virtual_threads")


def hold(hotwick, target):
    """Returns a recording, and the seconds that it has lasted at most."""
    began = time.monotonic()
    with hotwick.recording(target, "-e", "wall") as profile:
        time.sleep(HELD_SECONDS)
    return profile, time.monotonic() - began


def seconds_per_thread(stacks, method, threads):
    return stacks.under(f"Parked.{method}").total() * INTERVAL_SECONDS / threads


def assert_all_are_seen(profile, most_seconds):
    stacks = profile.collapsed(*PARKED)
    for method, (threads, _) in TRUTH.items():
        seconds = seconds_per_thread(stacks, method, threads)
        assert HELD_SECONDS - 2 * INTERVAL_SECONDS <= seconds <= most_seconds, method
        assert all(stack.count("Parked.descend") == 11 and "java.lang.VirtualThread.run" in stack
                   for stack in stacks.under(f"Parked.{method}"))


def test_an_attach_sees_every_thread_with_its_state_and_so_does_the_next(jvm, hotwick, start):
    target = start(jvm.workload("Parked", flags=["-Xcheck:jni"]))
    for _ in range(2):
        profile, most_seconds = hold(hotwick, target)
        assert_all_are_seen(profile, most_seconds)
    states = defaultdict(set)
    for event in profile.events("wall", *PARKED):
        for method in TRUTH:
            if f"Parked.{method}" in event["stack"]:
                states[method].add(event["state"])
    assert states == {method: {state} for method, (_, state) in TRUTH.items()}
    # A mounted thread counts once, on its carrier.
    assert profile.collapsed("-e", "wall").under("Parked.spins")
    assert not profile.collapsed(*PARKED).under("Parked.spins")
    assert "too many" not in profile.notes and "trackAllThreads" not in profile.notes
    assert "nested" not in profile.notes
    target.wait(check=True)
    assert "WARNING" not in target.stdout


def test_a_launch_sees_every_thread(jvm, hotwick, start, tmp_path):
    began, output = time.monotonic(), tmp_path / "launched.wick"
    recorder = start([hotwick.path, "record", "-e", "wall", "-o", output, "--",
                      *jvm.workload("Parked")])
    time.sleep(HELD_SECONDS)
    recorder.wait(check=True)
    assert_all_are_seen(Profile(output), time.monotonic() - began)


def test_a_crowd_is_sampled_and_hides_nobody_and_is_not_kept_alive(jvm, hotwick, start):
    crowd = 20_000
    target = start(jvm.workload("Parked", crowd))
    profile, most_seconds = hold(hotwick, target)
    assert_all_are_seen(profile, most_seconds)
    stacks = profile.collapsed(*PARKED)
    assert seconds_per_thread(stacks, "crowded", crowd) == pytest.approx(
        seconds_per_thread(stacks, "sleeps", 3), rel=0.3)
    assert "a random share was read" in profile.notes
    read = re.search(r"every \d+ ms on average, about (\d+) at a time", profile.notes)
    assert read and int(read[1]) < crowd / 5
    with hotwick.recording(target, "-e", "wall"):
        target.write("\n")
        target.wait_for("RESULT")
    assert target.figures["left"] == 0


def test_threads_that_the_jdk_does_not_track_are_said_to_be_missing(jvm, hotwick, start):
    target = start(jvm.workload("Parked", flags=["-Djdk.trackAllThreads=false"]))
    profile, _ = hold(hotwick, target)
    stacks = profile.collapsed(*PARKED)
    assert stacks.under("Parked.executed") and not stacks.under("Parked.sleeps")
    assert "-Djdk.trackAllThreads=true" in profile.notes


def test_threads_in_scopes_that_are_nested_too_deeply_are_said_to_be_missing(jvm, hotwick, start):
    profile, _ = hold(hotwick, start(jvm.workload("Parked", 0, 40)))
    assert profile.collapsed(*PARKED).under("Parked.nest")
    assert "nested over 32 deep" in profile.notes


@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_stacks_are_right_while_threads_and_the_heap_move(jvm, hotwick, collector):
    command = jvm.workload("Resumed", 1.5, flags=["-Xmx128m", f"-XX:+Use{collector}GC"])
    serving = hotwick.launch(command, "-e", "wall").collapsed(*PARKED).under("Resumed.serve")
    calls = {tuple(frame for frame in stack if re.fullmatch(r"Resumed\.\w+", frame))
             for stack in serving}
    assert calls and calls <= {("Resumed.left", *["Resumed.goLeft"] * 40, "Resumed.serve"),
                               ("Resumed.right", *["Resumed.goRight"] * 40, "Resumed.serve")}
