"""What only .NET's exceptions do. test_exceptions.py has what both runtimes share."""

import signal
from collections import Counter

import pytest

from testbed.hotwick import Hotwick
from testbed.process import Process
from testbed.profile import Profile

TIMES = 10


@pytest.fixture(scope="module", params=["launched", "attached"])
def throws(request, dotnet, tmp_path_factory):
    hotwick, command = Hotwick(tmp_path_factory.mktemp("throws")), dotnet.workload("Throws", 0)
    if request.param == "launched":
        return hotwick.launch(command, "-e", "exceptions").events("exception")
    with Process(command) as target:
        target.wait_for("READY")
        output = tmp_path_factory.mktemp("attached") / "throws.wick"
        with Process([hotwick.path, "record", "-e", "exceptions", "-o", output,
                      "--pid", target.pid]) as recorder:
            recorder.wait_for("recording")
            target.wait(check=True)
            recorder.wait(check=True)
    return Profile(output).events("exception")


def stories(throws, name):
    """How often a type was thrown, by the calls above Throws.Catch and by its catcher."""
    found = Counter()
    for event in throws:
        if event["name"] == name:
            calls = event["stack"][event["stack"].index("Throws.Catch") + 1:-1]
            found[" ".join(calls), event.get("caught_in")] += event["weight"]
    return found


def test_a_stack_ends_at_the_thrower_and_not_in_the_runtimes_dispatcher(throws):
    assert stories(throws, "Boxed<int>") == {("Throws.Generic Throws.Throw", "Throws.Catch"): TIMES}


def test_the_processors_faults_are_exceptions(throws):
    assert stories(throws, "System.NullReferenceException") == {
        ("Throws.Dereference", "Throws.Catch"): TIMES}
    assert stories(throws, "System.DivideByZeroException") == {
        ("Throws.Divide", "Throws.Catch"): TIMES}


@pytest.mark.emulated
def test_a_fault_in_a_stub_counts_for_its_caller(dotnet, hotwick):
    throws = hotwick.launch(dotnet.workload("StubFaults"), "-e", "exceptions").events("exception")
    assert Counter(tuple(throw["stack"][-4:-1]) for throw in throws) == {
        ("StubFaults.Main", "StubFaults.Catch", f"StubFaults.{name}"): 10
        for name in ("Store", "Dispatch")}


def test_a_rethrow_counts_again_where_the_runtime_announces_it(throws, dotnet):
    again = {("Throws.Rethrow", "Throws.Catch"): TIMES} if dotnet.version == 8 else {}
    assert stories(throws, "Again") == {("Throws.Rethrow Throws.Throw", "Throws.Rethrow"): TIMES,
                                        **again}


def test_a_throw_from_a_handler_lacks_the_frames_of_the_first(throws):
    assert stories(throws, "Wrapper") == {("Throws.Wrap Throws.Throw", "Throws.Catch"): TIMES}


def test_a_filter_that_throws_does_not_confuse_the_catchers(throws):
    assert stories(throws, "InFilter") == {("Throws.Decline Throws.Filter", None): TIMES}
    assert stories(throws, "Filtered") == {("Throws.Decline Throws.Throw", "Throws.Catch"): TIMES}


def test_a_finally_that_throws_does_not_confuse_the_catchers(throws):
    calls = "Throws.Tidy Throws.Throw"
    assert stories(throws, "Unwound") == {(calls, "Throws.Catch"): TIMES}
    assert stories(throws, "InFinally") == {(calls, "Throws.Tidy"): TIMES}
    calls = "Throws.Replace Throws.Throw"
    assert stories(throws, "Replaced") == {(calls, None): TIMES}
    assert stories(throws, "Replacement") == {(calls, "Throws.Catch"): TIMES}


def test_each_await_throws_again(throws):
    assert Counter(event["caught_in"] for event in throws if event["name"] == "Awaited") == {
        "Throws.Fail.MoveNext": TIMES, "Throws.Await.MoveNext": TIMES}


def test_recordings_begin_and_end_amid_throws_and_collections(dotnet, hotwick, start):
    target = start(dotnet.workload("NullStorm", 1000))
    for _ in range(3):
        with hotwick.recording(target, "-e", "exceptions,runtime") as profile:
            target.wait_for_cpu(0.3)
        thrown = profile.events("exception")
        assert {event["name"] for event in thrown} == {"System.NullReferenceException"}
        assert {event.get("caught_in") for event in thrown} - {None} == {"NullStorm.Dereference"}
    target.wait_for_cpu(0.1)


def test_filters_get_their_exception_while_collections_move_it(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Filters"), "-e", "exceptions,runtime")
    thrown = [event for event in profile.events("exception") if event["name"] == "Tagged"]
    assert profile.target.figures == {"thrown": sum(one["weight"] for one in thrown), "wrong": 0}
    assert {event.get("caught_in") for event in thrown} - {None} == {"Filters.Accept"}


def test_the_exception_that_ends_the_program_is_kept(dotnet, hotwick, tmp_path):
    launch = hotwick.run("record", "-e", "exceptions", "-o", "last.wick", "--",
                         *dotnet.workload("Ending", "throw"), check=False)
    assert launch.returncode in (-signal.SIGABRT, 128 + signal.SIGABRT)
    (last,) = Profile(tmp_path / "last.wick").events("exception")
    assert last["stack"][-2:] == ["Ending.Main", "System.InvalidOperationException"]
    assert (last["message"], last.get("caught_in")) == ("on purpose", None)
