"""JFR files, in and out, set against what the JDK's own readers make of them."""

import gzip
import json
import re
from collections import Counter

import pytest

from testbed import discovery
from testbed.hotwick import Hotwick
from testbed.process import run
from testbed.profile import Profile
from testbed.runtimes import Jvm

SETTINGS = ["jdk.JavaExceptionThrow#enabled=true", "jdk.JavaExceptionThrow#throttle=off",
            "jdk.ExecutionSample#period=5ms", "jdk.Compilation#threshold=0ms",
            "jdk.ObjectAllocationInNewTLAB#enabled=true",
            "jdk.ObjectAllocationOutsideTLAB#enabled=true"]
HOSTILE = ['a "b"\\ c', "<script>x</script>", "\x1b[2J.\x07m", "größe.😀", "A.B<C.D>..ctor", "[x",
           "[Lx.y", ".a", "b.", "List<int[]>.Add", "x" * 1000]


def jfr(jvm, *arguments):
    return run([jvm.tool("jfr"), "-J-XX:TieredStopAtLevel=1", *arguments]).stdout


def read(jvm, path):
    """The events that RecordingFile gives, by type."""
    command = jvm.workload("FlightReader", path, flags=["-XX:TieredStopAtLevel=1"])
    events = {}
    for event in map(json.loads, run(command).stdout.splitlines()):
        events.setdefault(event["event"].partition(".")[2], []).append(event)
    return events


def summary(jvm, path):
    rows = re.findall(r"^ \w+\.(\w+) +(\d+)", jfr(jvm, "summary", path), re.MULTILINE)
    return {name: int(count) for name, count in rows}


def names(event):
    return tuple(name for name, _ in event["stackTrace"] or [])


@pytest.fixture(scope="session")
def reader():
    return next(found for found in discovery.defaults().values() if isinstance(found, Jvm))


@pytest.fixture(scope="module")
def flight(jvm, tmp_path_factory):
    path = tmp_path_factory.mktemp("flight") / "no.extension"
    return Profile(path, run(jvm.workload("Flight", path, *SETTINGS)))


@pytest.fixture(scope="module")
def printed(jvm, flight):
    """The execution samples, as `jfr print` has them."""
    copy = flight.path.with_suffix(".jfr")
    copy.write_bytes(flight.path.read_bytes())
    assert int(re.search(r"Chunks: (\d+)", jfr(jvm, "summary", copy))[1]) > 3
    text = jfr(jvm, "print", "--json", "--stack-depth", "64", "--events", "ExecutionSample", copy)
    return [event["values"] for event in json.loads(text)["recording"]["events"]]


@pytest.fixture(scope="module")
def truth(jvm, flight):
    return read(jvm, flight.path)


def plainly(name):
    """Without what the JDK garbles, and what differs from run to run."""
    name = re.sub(r"[+/.]0x[0-9a-f]+|[/.]\d+|(?<=\$Lambda)\$\d+", "", name)
    return re.sub(r"[^ -~]+", "?", re.sub(r"(?<=[Pp]roxy)\d+", "", name.replace("/", ".")))


def test_samples_are_those_that_jfr_prints(flight, printed):
    def spell(frame):
        line = f":{frame['lineNumber']}" if frame["lineNumber"] > 0 else ""
        return plainly(f"{frame['method']['type']['name']}.{frame['method']['name']}{line}")

    def stack_of(event):
        stack = event["stackTrace"]
        if stack is None:
            return ("[broken: not in the file]",)
        return ("[truncated]",) * stack["truncated"] + tuple(map(spell, stack["frames"][::-1]))

    ours = Counter((event["tid"], event["thread"], tuple(map(plainly, event["stack"])))
                   for event in flight.events("cpu", "--lines") if event["weight"] == 1)
    assert ours == Counter(
        (event["sampledThread"]["osThreadId"], event["sampledThread"]["javaName"], stack_of(event))
        for event in printed)
    assert (flight.report["samples"], flight.report["interval_ns"]) == (len(printed), 5_000_000)


def test_names_are_spelled_as_in_our_own_recordings(jvm, flight):
    allocations = flight.collapsed("-e", "alloc")
    assert ("Flight.main", "Flight.repeat", "Flight$$Lambda.run", "Flight.allocate",
            "long[]") in allocations
    # JDK 8 fails to walk most stacks in a tight loop.
    if jvm.version > 8:
        assert "Flight.größe𝛑" in flight.stacks.frames()
        assert flight.report["lost"]["truncated"] >= flight.stacks.under("Flight.descend").where(
            lambda stack: stack[0] == "[truncated]").total() > 0
    assert 'holder "1"; größe' in {event["name"] for event in flight.events("thread_start")}


def test_the_process_is_described(jvm, flight):
    [process] = flight.report["processes"]
    assert process["runtime_version"].startswith("1.8" if jvm.version == 8 else str(jvm.version))
    assert process["command"][:3] == ["java", "-Duser.language=en", "Flight"]
    assert process["pid"] == flight.target.pid
    assert re.search(r"Not shown: \d+ jdk\.\w+, .* other types", flight.notes)
    assert "lock waits of 10 ms or more" in flight.notes


def test_allocations_add_up(flight, truth):
    assert flight.collapsed("-e", "alloc").total() == (
        sum(event["tlabSize"] for event in truth["ObjectAllocationInNewTLAB"]) +
        sum(event["allocationSize"] for event in truth["ObjectAllocationOutsideTLAB"]))


def test_monitors_and_parks_are_locks_and_sleeps_are_not(flight, truth):
    locks = flight.events("lock")
    gate = [event for event in truth["JavaMonitorEnter"] if event["monitorClass"] == "Flight$Gate"]
    ours = [event for event in locks if event["name"] == "Flight$Gate"]
    assert [event["stack"][-1] for event in ours] == ["Flight.viaMonitor"] * 3
    # The JDK times all chunks by the first one's reading of the clock, and we each by its own.
    for key, margin in {"time_ns": 20_000_000, "duration_ns": 10_000}.items():
        assert sorted(event[key] for event in ours) == pytest.approx(
            sorted(event[key] for event in gate), rel=0, abs=margin)
    assert [event["name"] for event in locks if "Flight.viaLock" in event["stack"]] == [
        "java.util.concurrent.locks.ReentrantLock"] * 3
    assert not any("Flight.rest" in event["stack"] for event in locks)


def test_wall_time_has_waits_and_native_code(flight, truth):
    wall = flight.collapsed("-e", "wall")
    slept = sum(event["duration_ns"] for event in truth["ThreadSleep"]
                if "Flight.rest" in names(event))
    # Each of the 7 threads that sleep may be half an interval off.
    assert wall.under("Flight.rest").total() == pytest.approx(slept / 5e6, abs=7)
    native = [event for event in flight.events("wall") if event["state"] == "unknown"]
    assert [event["weight"] for event in native] == [4] * len(truth["NativeMethodSample"])


def test_each_exception_counts_once_where_it_was_made(flight):
    assert flight.collapsed("-e", "exceptions").where(lambda stack: "Flight$" in stack[-1]) == {
        ("Flight.main", "Flight.refuse", "Flight$Refused"): 15,
        ("Flight.main", "Flight.fail", "Flight$Broken"): 6}
    assert 'no "entry"; größe 𝛑' in {event.get("message") for event in flight.events("exception")}


def test_the_runtime_has_its_timeline(flight, truth):
    collections = flight.events("gc")
    assert Counter(event["cause"] for event in collections) == Counter(
        event["cause"] for event in truth["GarbageCollection"])
    assert any(event["collected"] == "young" and event["heap_before"] > event["heap_after"]
               for event in collections)
    pauses = [event for event in flight.events("pause") if event["name"] == "GC"]
    assert sum(event["duration_ns"] for event in pauses) == pytest.approx(
        sum(event["duration_ns"] for event in truth["GCPhasePause"]), rel=1e-4)
    theirs = Counter((plainly(event["method"] or "[unknown]"), event["codeSize"])
                     for event in truth["Compilation"] if event["succeded"])
    ours = Counter((plainly(event["name"]), event["code_bytes"])
                   for event in flight.events("compile"))
    assert ours == theirs and any(name.startswith("Flight.") for name, _ in ours)


def test_what_only_later_jdks_sample(jvm, tmp_path):
    path = tmp_path / "a.jfr"
    run(jvm.workload("Flight", path, "jdk.CPUTimeSample#enabled=true",
                     "jdk.CPUTimeSample#throttle=4ms"))
    profile, events = Profile(path), read(jvm, path)
    assert ("ObjectAllocationSample" in events) == (jvm.version >= 16)
    assert ("CPUTimeSample" in events) == (jvm.version >= 25)
    assert "Errors, and no other exceptions" in profile.notes or jvm.version >= 25
    if jvm.version >= 16:
        assert profile.collapsed("-e", "alloc").total() == sum(
            event["weight"] for event in events["ObjectAllocationSample"])
    if jvm.version >= 25:
        lost = sum(event["lostSamples"] for event in events.get("CPUTimeSamplesLost", []))
        assert profile.report["interval_ns"] == 4_000_000
        assert profile.report["lost"]["dropped"] == lost
        assert profile.report["samples"] - lost >= len(events["CPUTimeSample"])
        assert profile.stacks.share("java.util.zip.Deflater.*") > 5


def chunk_ends(content):
    end = 0
    while end < len(content):
        end += int.from_bytes(content[end + 8:end + 16], "big")
        yield end


def samples_in(hotwick, tmp_path, content):
    (tmp_path / "part.jfr").write_bytes(content)
    ran = hotwick.run("report", "part.jfr", "--json")
    return json.loads(ran.stdout)["samples"], ran.stderr


def test_a_cut_or_damaged_file_gives_what_it_holds(flight, hotwick, tmp_path):
    content, total = flight.path.read_bytes(), flight.report["samples"]
    first, second, third, *_ = chunk_ends(content)
    early, warning = samples_in(hotwick, tmp_path, content[:second])
    assert 0 < early < total and warning == ""
    for size in (second + 2, second + 40, second + 100, (second + third) // 2, third - 1):
        count, warning = samples_in(hotwick, tmp_path, content[:size])
        assert early <= count < total and f"part.jfr is cut short at byte {size}" in warning
    assert count > early
    count, warning = samples_in(hotwick, tmp_path, content[:first] + b"junk" + content[first:])
    assert count == total and f"part.jfr is damaged at byte {first}" in warning
    count, warning = samples_in(hotwick, tmp_path, content[:68] + bytes(4) + content[72:])
    assert 0 < count < total and "part.jfr is damaged at byte 68" in warning


def test_it_may_be_gzipped_piped_and_compared(flight, hotwick, tmp_path):
    total = flight.report["samples"]
    assert samples_in(hotwick, tmp_path, gzip.compress(flight.path.read_bytes(), 1)) == (total, "")
    piped = run(["sh", "-c", 'cat "$1" | "$0" report --json /dev/stdin', hotwick.path, flight.path])
    assert json.loads(piped.stdout)["samples"] == total
    hotwick.run("diff", flight.path, "part.jfr", "--fail-above", "1%")


@pytest.fixture(scope="module")
def recorded(runtime, tmp_path_factory):
    """A recording of every event, and its export."""
    hotwick = Hotwick(tmp_path_factory.mktemp("recorded"))
    profile = hotwick.launch(runtime.workload("Checkout", 20), "-e", "all", "-i", "1ms")
    hotwick.run("export", profile.path, "-o", profile.path.with_suffix(".jfr"))
    return profile, profile.path.with_suffix(".jfr")


def weigh(events, weight=lambda event: 1, leaf=None):
    stacks = Counter()
    for event in events:
        stacks[names(event) + ((event[leaf],) if leaf else ())] += weight(event)
    return stacks


def test_the_jdk_reads_every_event_of_an_export(recorded, reader):
    profile, path = recorded
    events = read(reader, path)

    def ours(kind):
        stacks = Counter()
        for event in profile.events(kind):
            stacks[tuple(event["stack"])] += event["weight"]
        return stacks

    assert weigh(events["ExecutionSample"]) == ours("cpu")
    assert Counter(tuple(event["sampledThread"]) for event in events["ExecutionSample"]) == {
        (thread["tid"], thread["name"]): thread["samples"] for thread in profile.report["threads"]}
    assert ({event["time_ns"] for event in events["ExecutionSample"]} ==
            {event["time_ns"] for event in profile.events("cpu")})
    assert weigh(events["WallClockSample"], lambda event: event["samples"]) == ours("wall")
    assert weigh(events["JavaMonitorEnter"] + events.get("ThreadPark", []),
                 lambda event: event["duration_ns"]) == ours("lock")
    assert weigh(events["JavaExceptionThrow"], leaf="thrownClass") == ours("exception")
    messages = {event["message"] for event in events["JavaExceptionThrow"]}
    assert "coupon \x1b[2J has expired" in messages
    assert ([(event["cause"], event["duration_ns"]) for event in events["GarbageCollection"]] ==
            [(event["cause"], event["duration_ns"]) for event in profile.events("gc")])
    assert len(events["OldGarbageCollection"]) >= 1
    assert [event["method"] for event in events["Compilation"]] == [
        event["name"] for event in profile.events("compile")]


def test_the_jfr_tool_reads_an_export(recorded, reader, runtime):
    profile, path = recorded
    assert summary(reader, path)["ExecutionSample"] == profile.report["samples"]
    text = jfr(reader, "print", path)
    assert text.count("jdk.ExecutionSample {") == profile.report["samples"]
    assert re.search(runtime.method("Checkout.redeem") + r"\(\) line: [1-9]", text)


def test_an_export_comes_back_as_it_was(recorded):
    profile, back = recorded[0], Profile(recorded[1])
    for event in ("cpu", "wall", "locks", "exceptions"):
        options = ("-e", event, "--threads")
        assert back.collapsed(*options) == profile.collapsed(*options)
    assert back.report["wall"]["states"] == profile.report["wall"]["states"]
    for key in ("pid", "runtime", "runtime_version", "attached", "command"):
        assert back.report["processes"][0][key] == profile.report["processes"][0][key]
    assert ({(method["name"], method["kind"]) for method in back.report["methods"]} ==
            {(method["name"], method["kind"]) for method in profile.report["methods"]})
    assert back.report["interval_ns"] == profile.report["interval_ns"]


def test_allocations_keep_their_bytes_and_types(sampling_runtime, reader, hotwick, tmp_path):
    profile = hotwick.launch(sampling_runtime.workload("Alloc", 0.3, 1), "-e", "alloc")
    hotwick.run("export", profile.path, "-o", "a.jfr")
    events = read(reader, tmp_path / "a.jfr")["ObjectAllocationSample"]
    theirs = weigh(events, lambda event: event["weight"], leaf="objectClass")
    assert theirs.total() == profile.stacks.total()
    assert {stack[:-1]: size for stack, size in theirs.items() if stack[-1] == "[B"} == {
        stack[:-1]: size for stack, size in profile.stacks.items() if stack[-1] == "byte[]"} != {}
    assert Profile(tmp_path / "a.jfr").stacks == profile.stacks


def test_processes_stay_apart(hotwick, reader, tmp_path):
    command = reader.workload("Split", 0.2)
    profile = hotwick.launch(["sh", "-c", '"$@" && "$@"', "sh", *command])
    hotwick.run("export", profile.path, "-o", "two.jfr")
    back = Profile(tmp_path / "two.jfr")
    assert back.collapsed("--processes") == profile.collapsed("--processes")
    events = read(reader, back.path)
    assert weigh(events["ExecutionSample"]) == profile.stacks
    assert len({event["pid"] for event in events["JVMInformation"]}) == 2


def test_hostile_names_break_no_reader(jvm, hotwick, tmp_path):
    (tmp_path / "a.txt").write_bytes("".join(f"main;{name} 3\n" for name in HOSTILE).encode() +
                                     b"[truncated];bad.\xff 1\n")
    hotwick.run("export", "a.txt", "-o", "a.jfr")
    wanted = {("main", name): 3 for name in HOSTILE} | {("[truncated]", "bad.\ufffd"): 1}
    assert weigh(read(jvm, tmp_path / "a.jfr")["ExecutionSample"]) == wanted
    text = jfr(jvm, "print", tmp_path / "a.jfr")
    assert text.count("jdk.ExecutionSample {") == sum(wanted.values())
    back = Counter(tuple(event["stack"]) for event in Profile(tmp_path / "a.jfr").events("cpu"))
    assert back == wanted


def test_what_jfr_cannot_hold_is_refused(recorded, hotwick, tmp_path):
    ran = hotwick.run("export", recorded[0].path, "-e", "lock-holders", "-o", "a.jfr", check=False)
    assert ran.returncode == 1 and "JFR has no type for lock-holders events" in ran.stderr
    (tmp_path / "a.txt").write_text(f"main {2 ** 50}\n")
    ran = hotwick.run("export", "a.txt", "-o", "a.jfr", check=False)
    assert ran.returncode == 1 and "over the limit of 2 GB" in ran.stderr
    assert not (tmp_path / "a.jfr").exists()
