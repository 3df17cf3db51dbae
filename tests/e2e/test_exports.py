"""Each export of one recording of every event, as a reader that we did not write sees it."""

import json
import re
from collections import Counter, defaultdict

import pytest

from testbed import readers
from testbed.hotwick import Hotwick
from testbed.otlp import read_otlp
from testbed.paths import REPOSITORY
from testbed.profile import Profile, Stacks

KNOWN = REPOSITORY / "tests" / "recordings" / "version-1.wick"
REQUESTS = 40
INTERVAL_NS = 2_000_000
# By event: its sample type, and what a weight of 1 comes to.
MEASURES = {
    "cpu": ("cpu/nanoseconds", INTERVAL_NS), "wall": ("wall/nanoseconds", INTERVAL_NS),
    "alloc": ("alloc_space/bytes", 1), "live": ("inuse_space/bytes", 1),
    "locks": ("delay/nanoseconds", 1), "lock-holders": ("holder_delay/nanoseconds", 1),
    "exceptions": ("exceptions/count", 1)}


@pytest.fixture(scope="module")
def profile(runtime, tmp_path_factory):
    heap = [] if runtime.name == "jdk-8" else ["--alloc-interval", "1k"]
    return Hotwick(tmp_path_factory.mktemp("exports")).launch(
        runtime.workload("Checkout", REQUESTS), "-e", "all", "-i", f"{INTERVAL_NS}ns", *heap)


@pytest.fixture(scope="module")
def expected(profile, runtime):
    """By event: its stacks, with the values of MEASURES."""
    stacks = {event: scaled(profile.collapsed("-e", event), scale)
              for event, (_, scale) in MEASURES.items()
              if runtime.name != "jdk-8" or event not in ("alloc", "live")}
    assert all(stacks.values())
    assert stacks["exceptions"].under(runtime.method("Checkout.redeem")).total() == REQUESTS
    return stacks


@pytest.fixture(scope="module")
def database(profile):
    return exported(profile, "all.db")


def scaled(stacks, factor=1):
    """With names as collapsed spells them."""
    result = Stacks()
    for stack, weight in stacks.items():
        result[tuple(name.replace(";", ":") for name in stack)] += weight * factor
    return result


def exported(profile, name, *options, folder=None, env=None):
    """The extension chooses the format."""
    folder = folder or profile.path.parent
    Hotwick(folder).run("export", profile.path, "-o", name, *options, env=env)
    return folder / name


def totals_by_name(stacks):
    return Counter({name: stacks.where(lambda stack: name in stack).total()
                    for name in stacks.frames()})


def test_pprof_has_every_stack(profile, expected):
    for event, stacks in expected.items():
        name, unit = MEASURES[event][0].replace("holder_", "").split("/")
        read = readers.pprof_stacks(exported(profile, "a.pb.gz", "-e", event), name, unit)
        assert scaled(read) == stacks, event


def test_jsonl_has_every_stack(profile, expected):
    events = {"lock": "locks", "lock_holder": "lock-holders", "exception": "exceptions"}
    read = defaultdict(Stacks)
    program = "select(.stack) | [.type, .stack, .weight, .live_bytes]"
    for kind, stack, weight, live in readers.jq(exported(profile, "all.jsonl"), program):
        read[events.get(kind, kind)][tuple(stack)] += weight
        if live:
            read["live"][tuple(stack)] += live
    assert {event: scaled(stacks, MEASURES[event][1]) for event, stacks in read.items()} == expected


@pytest.mark.parametrize("event, unit", [
    ("cpu", "nanoseconds"), ("locks", "nanoseconds"), ("exceptions", "none")])
def test_speedscope_fits_its_schema(profile, expected, event, unit):
    file = readers.speedscope(exported(profile, "a.speedscope.json", "-e", event))
    read = Stacks()
    for thread in file["profiles"]:
        assert (thread["unit"], thread["endValue"]) == (unit, sum(thread["weights"]))
        for frames, weight in zip(thread["samples"], thread["weights"], strict=True):
            read[tuple(file["shared"]["frames"][frame]["name"] for frame in frames)] += weight
    assert scaled(read) == expected[event]


def test_the_firefox_profiler_reads_collapsed(profile, runtime):
    stacks = profile.collapsed("-e", "wall")
    with readers.firefox_profiler(exported(profile, "a.folded", "-e", "wall")) as ask:
        functions = ask("thread", "functions", "--limit", "0", "--include-idle")["functions"]
    assert sum(each["selfSamples"] for each in functions) == stacks.total()
    totals = Counter({each["name"]: each["totalSamples"] for each in functions})
    assert totals == totals_by_name(stacks)
    assert totals[runtime.method("Checkout.reserve")] > 0


def test_the_firefox_profiler_reads_a_trace_with_its_timeline(profile, expected, runtime):
    with readers.firefox_profiler(exported(profile, "a.trace.json")) as ask:
        markers = ask("profile", "markers", "--limit", "100000")["markers"]
    by_kind, slices = defaultdict(list), Counter()
    for marker in markers:
        by_kind[marker["category"]].append(marker)
    for marker in by_kind["Other"]:
        slices[marker["name"].replace(";", ":")] += marker["duration"] * 1e6
    drawn = Counter()
    for stack, weight in expected["cpu"].items():
        for name in stack:
            drawn[name] += weight
    assert slices == pytest.approx(drawn)

    for kind, title in {"gc": "collected", "pause": "name", "compile": "name", "lock": "name",
                        "exception": "name"}.items():
        events = profile.events(kind)
        assert Counter(marker["name"] for marker in by_kind[kind]) == Counter(
            f"{kind}: {event[title]}" if title in event else kind for event in events) != {}
        assert sum(marker.get("duration", 0) for marker in by_kind[kind]) * 1e6 == pytest.approx(
            sum(event.get("duration_ns", 0) for event in events))
    assert runtime.method("Checkout.reserve") in {marker["label"] for marker in by_kind["lock"]}
    coupons = [marker for marker in by_kind["exception"] if marker["name"].endswith("BadCoupon")]
    assert [marker["label"] for marker in coupons] == ["coupon \x1b[2J has expired"] * REQUESTS


def test_a_trace_has_counters_and_what_is_asked_for(profile):
    def trace(*options):
        return json.loads(profile.export("chrome", *options))["traceEvents"]

    def kinds(*options):
        return {event.get("cat", event["ph"]) for event in trace(*options)} - {"M"}

    start_ns = profile.report["start_ns"]
    assert [(round(event["ts"] * 1000), event["args"]["value"])
            for event in trace() if event["name"] == "rss_bytes"] == [
        (event["time_ns"] - start_ns, event["value"])
        for event in profile.events("counter") if event["name"] == "rss_bytes"] != []
    assert kinds("-e", "cpu") == kinds("-e", "locks") == {"B", "E"}
    assert kinds("-e", "wall,locks") == kinds("-e", "locks,lock-holders") == {"B", "E", "lock"}
    assert kinds("-e", "exceptions") == {"exception"}
    assert kinds("-e", "runtime") >= {"gc", "counter"} and "B" not in kinds("-e", "runtime")


def test_otlp_has_every_stack(profile, expected, runtime):
    path = exported(profile, "all.otlp", "--lines", env={"OTEL_SERVICE_NAME": "shop"})
    read = {each.sample_type: each for each in read_otlp(path)}
    assert {name: scaled(each.stacks()) for name, each in read.items()} == {
        MEASURES[event][0]: stacks for event, stacks in expected.items()}
    cpu, process = read["cpu/nanoseconds"], profile.report["processes"][0]
    assert (cpu.period_type, cpu.period) == ("cpu/nanoseconds", INTERVAL_NS)
    assert (cpu.resource["service.name"], cpu.resource["process.pid"]) == ("shop", process["pid"])

    throws = [(time, sample.attributes["thread.id"], sample.attributes["thread.name"])
              for sample in read["exceptions/count"].samples for time in sample.times]
    assert sorted(throws) == sorted(
        (event["time_ns"], event["tid"], event["thread"]) for event in profile.events("exception"))
    wait, frame = next((sample, frame) for sample in read["delay/nanoseconds"].samples
                       for frame in sample.frames
                       if frame["name"] == runtime.method("Checkout.reserve"))
    assert re.fullmatch("Checkout.Stock", wait.attributes["hotwick.lock"])
    assert frame["profile.frame.type"] == {"jdk": "jvm", "dotnet": "dotnet"}[runtime.family]
    assert re.search(r"Checkout\.(java|cs)$", frame["file"]) and frame["line"] in range(24, 31)


def test_otlp_tells_processes_apart_and_keeps_build_ids(tmp_path):
    java, dotnet = read_otlp(exported(Profile(KNOWN), "a.otlp", folder=tmp_path))
    assert [(each.resource["process.pid"], each.resource["service.name"], each.stacks().total())
            for each in (java, dotnet)] == [(100, "unknown_service:java", 1_460_000_000),
                                            (200, "unknown_service:dotnet", 540_000_000)]
    assert java.attributes["hotwick.lost"].startswith("1 dropped")
    assert ("/lib/libjvm.so", "c0ffee02", "native") in {
        (frame["module"], frame.get("process.executable.build_id.gnu"),
         frame.get("profile.frame.type")) for sample in java.samples for frame in sample.frames}
    assert read_otlp(exported(Profile(KNOWN), "b.otlp", "--pid", 1, folder=tmp_path)) == []


def test_a_file_without_times_is_given_none(tmp_path):
    text = Profile(tmp_path / "stacks.txt")
    text.path.write_text("a;b 3\na 2\n")
    (read,) = read_otlp(exported(text, "a.otlp"))
    assert (read.sample_type, read.stacks()) == ("samples/count", {("a", "b"): 3, ("a",): 2})
    assert not any(sample.times for sample in read.samples)
    assert readers.sqlite(exported(text, "a.db"), "SELECT DISTINCT time_ns, offset_s FROM cpu") == [
        {"time_ns": None, "offset_s": None}]


def test_sqlite_has_every_stack(database, expected):
    assert readers.sqlite(database, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert readers.sqlite(database, "PRAGMA foreign_key_check") == []
    for table in ("samples", "stack_totals"):
        read = defaultdict(Stacks)
        for row in readers.sqlite(database, f"SELECT * FROM {table} JOIN paths USING (stack_id)"):
            read[row["event"]][tuple(row["path"].split(";"))] += row["weight"]
        assert {event: scaled(read[event], MEASURES[event][1]) for event in read} == expected


def test_sqlite_has_every_field_of_jsonl(profile, database):
    lines = defaultdict(list)
    for line in map(json.loads, profile.export("jsonl").replace(r"\u001b", r"\\x1b").splitlines()):
        lines[line.pop("type")].append(line)
    counts = readers.sqlite(database, "SELECT type, count(*) AS n FROM events GROUP BY type")
    assert {row["type"]: row["n"] for row in counts} == {kind: len(lines[kind]) for kind in lines}
    for kind, events in lines.items():
        rows = readers.sqlite(
            database, f"SELECT * FROM {kind} JOIN threads USING (thread_id) ORDER BY {kind}.rowid")
        for event, row in zip(events, rows, strict=True):
            assert bool(event.pop("stack", None)) == (row["stack_id"] is not None)
            assert {key: "" if row[key] is None else row[key] for key in event} == event


def test_the_views_of_sqlite_agree_with_the_report(profile, database, expected, runtime):
    def rows(query):
        return sorted(tuple(row.values()) for row in readers.sqlite(database, query))

    report, reserve = profile.report, runtime.method("Checkout.reserve")
    assert rows("SELECT method, self, total FROM hot_methods WHERE event = 'cpu'") == sorted(
        (method["name"], method["self"], method["total"]) for method in report["methods"])
    assert rows("SELECT event, method, self, total FROM hot_methods") == rows("""
        SELECT event, method, sum(weight * (depth = height - 1)), sum(weight * (NOT repeated))
        FROM samples JOIN stacks USING (stack_id) JOIN stack_frames USING (stack_id)
        JOIN frames USING (frame_id) GROUP BY event, method""")
    assert rows("SELECT tid, thread, weight FROM hot_threads WHERE event = 'cpu'") == sorted(
        (thread["tid"], thread["name"], thread["samples"]) for thread in report["threads"])
    site = report["locks"]["sites"][0]
    assert rows("SELECT site, site_line, weight FROM hot_sites WHERE event = 'locks' LIMIT 1") == [
        (reserve, site["site"]["line"], site["wait_ns"])]
    assert rows(f"SELECT caller, weight FROM calls WHERE event = 'locks' AND callee = '{reserve}'"
                ) == [(runtime.method("Checkout.handle"), expected["locks"].under(reserve).total())]
    assert rows(f"SELECT idle, sum(weight) * {INTERVAL_NS} FROM wall GROUP BY idle") == [
        (0, report["wall"]["wall_ns"]), (1, report["wall"]["idle_ns"])]


def test_the_queries_of_the_manual_have_answers(database, expected, runtime):
    manual = (REPOSITORY / "docs" / "sqlite.md").read_text()
    queries = re.findall(r"^```sql\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert len(queries) >= 10
    for query in queries:
        assert readers.sqlite(database, query) or (
            "alloc" not in expected and "FROM alloc" in query), query
    waits = readers.sqlite(database, next(each for each in queries if "holder_site" in each))
    assert (runtime.method("Checkout.reserve"), runtime.method("Checkout.query")) in {
        (wait["site"], wait["holder_site"]) for wait in waits}
    for row in readers.sqlite(database, """
            SELECT each.name AS owner, field.name AS field
            FROM sqlite_master AS each, pragma_table_info(each.name) AS field"""):
        assert f"`{row['owner']}`" in manual and f"`{row['field']}`" in manual, row


def test_sqlite_has_the_losses_and_only_what_is_chosen(profile, tmp_path):
    known = exported(Profile(KNOWN), "known.sqlite", folder=tmp_path)
    assert [tuple(row.values()) for row in readers.sqlite(known, "SELECT * FROM losses")] == [
        ("cpu", *loss, 200) for loss in [
            ("dropped", "buffer full", 1), ("broken", "no unwind rule", 2), ("truncated", None, 3),
            ("unnamed", None, 4), ("without_symbols", "libz.so", 7), ("unsampled", None, 5),
            ("kernel_without_stack", None, 6)]]
    part = exported(Profile(KNOWN), "known.sqlite", "--from", "1s", "--to", "5m", folder=tmp_path)
    assert readers.sqlite(part, "SELECT from_s, to_s, weight FROM recording, totals") == [
        {"from_s": 1, "to_s": 300, "weight": 45}]
    assert readers.sqlite(exported(profile, "locks.db", "-e", "locks"),
                          "SELECT DISTINCT events, type FROM recording, events") == [
        {"events": "locks", "type": "lock"}]


def test_a_database_that_fails_leaves_the_old_one(hotwick, start, tmp_path):
    old, scratch = tmp_path / "old.db", tmp_path / "scratch"
    old.write_text("old")
    export = [hotwick.path, "export", KNOWN, "-o", old]

    def refusal(command):
        process = start(command, ready=None, env={"TMPDIR": str(scratch)})
        assert (process.wait(), old.read_text()) == (1, "old")
        return process.stderr

    assert "set TMPDIR" in refusal(export)
    scratch.mkdir()
    assert "cannot build the database" in refusal(
        ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh", *export])
    (tmp_path / "old.db-wal").write_text("changes")
    assert "old.db is in use" in refusal(export)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["old.db", "old.db-wal", "scratch"]


@pytest.mark.parametrize("options, status, cause", [
    (["-f", "otlp", "-e", "cpu,runtime"], 2, "the runtime's timeline has none"),
    (["-f", "chrome", "-e", "cpu,lock-holders"], 2, "give -e only one"),
    (["-f", "chrome", "-e", "alloc,runtime"], 1, "use -f speedscope|has no alloc events")])
def test_what_a_format_cannot_hold_is_refused(profile, hotwick, options, status, cause):
    refused = hotwick.run("export", profile.path, *options, check=False)
    assert (refused.returncode, refused.stdout) == (status, "")
    assert re.search(cause, refused.stderr)
