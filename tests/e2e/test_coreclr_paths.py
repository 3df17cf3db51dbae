"""The walk of a .NET heap names each kind of root and field, and ends with any exit."""

import json
import signal
from fnmatch import fnmatchcase

import pytest

# By the method of Holders that allocates; steps are joined by " > ".
PATHS = {
    "Inherited": "static Holders.First > Holders.Base.Inherited",
    "Property": "static Holders.Second > Holders.Heir.Property",
    "Nested": "static Holders.Nest > Holders.Outer.Pair.Item2.value.Deep",
    "Entry": "static Holders.Map > *.Dictionary<int, byte??>._entries"
             " > *.Dictionary<int, byte??>.Entry.value",
    "Cell": "static Holders.Grid > Holders.Inner.Deep",
    "StaticStruct": "static Holders.Boxed > Holders.Inner.Deep",
    "OfClass": "static Holders.Generic<string>.Item",
    "OfStruct": "static Holders.Generic<int>.Item",
    "OfThread": "thread static Holders.Own",
    "OfThreadAndClass": "thread static Holders.Generic<System.Uri>.OwnItem",
    "Dependent": "static Holders.Key > dependent handle",
    "Handle": "GC handle",
    "Last": "static Holders.Wide",
    "Captured": "static Holders.Callback > System.Delegate._target > Holders.closure.captured",
    "Awaiting": "static Holders.Never > *.StateMachine.kept",
    "Loaded": "static Holders.Context > *AssemblyLoadContext._native* > static Guest.State",
    "Emit": "static Holders.Emitted > Made.Field",
    "Local": "local in Holders.Local",
}


def check_paths(dotnet, hotwick, recording):
    """Gives the report on live objects."""
    live = json.loads(hotwick.run("report", "--json", "-e", "live", recording).stdout)["live"]
    assert [walk["problem"] for walk in live["walks"]] == [None]
    found = {}
    for site in live["sites"]:
        if site["type"] == "byte[]" and site["live_bytes"] >= 2 << 20:
            found[site["site"]["method"].split(".")[1]] = " > ".join(site["path"])
    expected = PATHS | ({"OfThreadAndClass": "GC handle"} if dotnet.name == "dotnet-8" else {})
    assert found.keys() == expected.keys()
    for site, path in found.items():
        assert fnmatchcase(path, expected[site]), site
    return live


@pytest.mark.parametrize("server", ["0", "1"], ids=["workstation", "server"])
def test_an_attached_program_is_walked_in_little_memory(dotnet, hotwick, start, server):
    target = start(dotnet.workload("Holders"), env={"DOTNET_gcServer": server})
    hunter = start([hotwick.path, "leaks", "-o", "walk.wick", "-d", "1h",
                    "--alloc-interval", "100k", "--pid", target.pid], ready="recording")
    target.write("\n")
    target.wait_for("RESULT")
    before = target.peak_bytes()
    hunter.send_signal(signal.SIGINT)
    hunter.wait(check=True)
    # A copy of the references in its widest array would take 80 MB.
    assert target.peak_bytes() - before < 40 << 20
    target.wait(check=True)

    live = check_paths(dotnet, hotwick, "walk.wick")
    assert live["pause_ns"] > 0
    census = {row["type"]: (row["objects"], row["bytes"]) for row in live["census"]}
    assert census["byte[]"][1] // (2 << 20) == target.figures["held"]
    assert census["object[]"][1] // 1_000_000 == 80


@pytest.mark.parametrize("options, ending", [([], []), ([], ["exit"]), (["--gc-detail"], [])],
                         ids=["return", "exit", "gc-detail"])
def test_a_launched_program_is_walked_as_it_ends(dotnet, hotwick, options, ending):
    hotwick.run("leaks", "-o", "walk.wick", "--alloc-interval", "100k", *options,
                "--", *dotnet.workload("Holders", *ending))
    check_paths(dotnet, hotwick, "walk.wick")


def test_the_census_is_exact_while_other_threads_allocate_and_end(dotnet, hotwick, start):
    target = start(dotnet.workload("Crowd", 0.2, 2))
    result = json.loads(hotwick.run("leaks", "--json", "-d", "200ms", "--pid", target.pid).stdout)
    target.wait(check=True)
    census = {row["type"]: (row["objects"], row["bytes"]) for row in result["census"]}
    assert census["Member[]"] == (1, 24 + 8 * 100_000)
    # Each of the two threads can hold one more, and so can their common field.
    assert 100_000 <= census["Member"][0] <= 100_003
