"""The views of one real recording of the heap agree, and `leaks` behaves as a command should."""

import json
import re

import pytest

from testbed.process import run
from testbed.profile import Profile

PATH = ["static Alloc.CACHE", "java.util.HashMap.table", "java.util.HashMap$Node.value",
        "Alloc$Session.payload"]


def pprof_total(path, *options):
    top = run(["go", "tool", "pprof", "-top", "-unit=B", "-nodefraction=0", *options, path]).stdout
    return int(re.search(r"accounting for (\d+)B", top)[1])


@pytest.fixture
def recorded(sampling_jvm, hotwick, tmp_path):
    command = sampling_jvm.workload("Alloc", 1, 100, flags=["-Xmx256m"])
    hunter = hotwick.run("leaks", "-o", "heap.html", "--", *command)
    return Profile(tmp_path / "heap.wick", hunter)


def test_every_view_tells_the_same(recorded, hotwick, tmp_path):
    alloc, live = recorded.report["alloc"], recorded.report["live"]
    assert recorded.collapsed("-e", "alloc").total() == alloc["bytes"]
    assert recorded.stacks.total() == live["live_bytes"] == live["live_over_time"][-1]
    assert recorded.stacks.most_common(1)[0][0][-1] == "byte[]"
    assert live["sites"][0]["path"] == PATH
    assert live["census"][0]["type"] == "byte[]"

    events = [json.loads(line) for line in recorded.export("jsonl").splitlines()]
    assert [event["time_ns"] for event in events] == sorted(event["time_ns"] for event in events)
    assert sum(event.get("weight", 0) for event in events) == alloc["bytes"]
    assert sum(event.get("count", 0) for event in events) == live["collections"] > 0
    survivors = [json.loads(line) for line in recorded.export("jsonl", "-e", "live").splitlines()]
    assert sum(event["live_bytes"] for event in survivors) == live["live_bytes"]

    assert "held by static Alloc.CACHE → HashMap.table" in recorded.target.stdout
    assert "Census" in hotwick.run("report", recorded.path).stdout
    assert (tmp_path / "heap.html").stat().st_size > 0
    refusal = hotwick.run("report", recorded.path, "-e", "cpu", check=False)
    assert (refusal.returncode, "only alloc,live" in refusal.stderr) == (1, True)

    exported = tmp_path / "heap.pb.gz"
    hotwick.run("export", recorded.path, "-o", exported)
    assert pprof_total(exported) == live["live_bytes"]
    assert pprof_total(exported, "-sample_index=alloc_space") == alloc["bytes"]
    assert 75 << 20 < pprof_total(exported, "-tagfocus=path=Session.payload") <= live["live_bytes"]


def test_leaks_keeps_the_exit_code_and_leaves_no_file(sampling_jvm, hotwick, tmp_path):
    hunter = hotwick.run("leaks", "--json", "--", *sampling_jvm.workload("Echo", 7),
                         stdin="hello\n", check=False)
    *its_own, last = hunter.stdout.splitlines()
    assert (hunter.returncode, its_own, json.loads(last)["leaks"]) == (7, ["READY", "hello"], [])
    assert "--no-paths" in hunter.stderr.splitlines()[0]
    assert "the heap walk paused process" in hunter.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [
    "leaks", "leaks -d 0 -- true", "leaks -o x.json -- true", "leaks -o /dev/null -- true",
    "leaks --only x --pid 1", "leaks --alloc-interval 1 -- true",
    "export x.wick -f collapsed -e alloc,live", "export x.wick -f pprof -e cpu,alloc"])
def test_wrong_usage_gets_one_line(hotwick, arguments):
    process = hotwick.run(*arguments.split(), check=False)
    assert (process.returncode, process.stdout, len(process.stderr.splitlines())) == (2, "", 1)
