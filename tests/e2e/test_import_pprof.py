"""Profiles that Go wrote, and our own, each checked against `go tool pprof`."""

import gzip
import json
import re
from collections import Counter

import pytest

from testbed.paths import REPOSITORY, WORKLOADS
from testbed.process import run
from testbed.profile import Profile

KNOWN = REPOSITORY / "tests" / "recordings" / "version-1.wick"


@pytest.fixture(scope="session")
def by_go(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    run(["go", "run", WORKLOADS / "go" / "profiles.go"], cwd=folder)
    return lambda name: Profile(folder / f"{name}.pprof")


def stacks_by_pprof(path, sample_type, unit):
    text = run(["go", "tool", "pprof", "-traces", "-symbolize=none", f"-sample_index={sample_type}",
                f"-unit={unit}", path]).stdout
    stacks = Counter()
    for trace in re.split(r"-+\+-+\n", text)[1:-1]:
        lines = [line.strip() for line in trace.splitlines() if not re.match(r" *\w+:  ", line)]
        value, lines[0] = lines[0].split(maxsplit=1)
        stack = tuple(line.removesuffix(" (inline)") for line in reversed(lines))
        stacks[stack] += int(re.match(r"\d+", value)[0])
    return +stacks


@pytest.mark.parametrize("name, event, sample_type, unit", [
    ("cpu", "cpu", "samples", "count"),
    ("heap", "alloc", "alloc_space", "B"),
    ("heap", "live", "inuse_space", "B"),
    ("mutex", "locks", "delay", "ns"),
    ("block", "locks", "delay", "ns"),
    ("goroutine", "cpu", "goroutine", "count"),
])
def test_each_stack_has_the_value_that_pprof_finds(by_go, name, event, sample_type, unit):
    ours = Counter()
    for stack, value in by_go(name).collapsed("-e", event).items():
        ours[stack[:-1] if stack[-1] == "[unknown type]" else stack] += value
    assert ours and ours == stacks_by_pprof(by_go(name).path, sample_type, unit)


def test_inlined_lines_and_thread_labels_are_kept(by_go):
    cpu = by_go("cpu")
    assert cpu.report["interval_ns"] == 10_000_000 and cpu.stacks.share("main.three") > 55
    one = cpu.collapsed("--thread", "one", "--lines")
    assert one.share("main.one:33") > 80 and one.share("main.spin:2?") > 80
    assert not one.under("main.three*")


def test_the_heap_has_its_objects_and_no_invented_history(by_go, hotwick):
    heap = by_go("heap")
    kept = heap.report["live"]["sites"][0]
    assert kept["site"]["method"] == "main.keep" and kept["trend"] == "unclear"
    assert kept["live_objects"] == pytest.approx(1024, rel=0.4)
    assert kept["live_bytes"] / kept["live_objects"] == pytest.approx(65536, rel=0.01)
    assert heap.report["live"]["known"] and not heap.events("gc")
    text = hotwick.run("report", heap.path).stdout
    assert "One profile cannot show a leak" in text
    assert not re.search(r"B/s|\b0s\b|launched|start-up|No leak", text), text


def test_notes_say_what_the_values_are(by_go):
    assert "of the holders" in by_go("mutex").notes and "holders" not in by_go("block").notes
    assert by_go("goroutine").notes == "What shows as samples is goroutine/count."
    assert by_go("goroutine").stacks.under("main.idle").total() == 7
    sites = by_go("block").report["locks"]["sites"]
    assert [site["waits"] for site in sites if site["site"]["method"] == "main.wait"] == [5]


def test_no_sentence_claims_what_the_profile_lacks(by_go, hotwick):
    for name in "goroutine", "mutex", "block", "heap":
        text = hotwick.run("report", by_go(name).path).stdout
        assert not re.search(r"CPU goes|lower -|Too few|was not seen|as \[unknown", text), text
    refusal = hotwick.run("report", by_go("cpu").path, "-e", "wall", check=False).stderr
    assert refusal.endswith("only cpu: choose those\n")


def test_as_jfr_it_has_its_allocations_and_gains_no_type(by_go, hotwick, tmp_path):
    written = hotwick.run("export", by_go("heap").path, "-o", "heap.jfr", "--json").stdout
    heap = Profile(tmp_path / "heap.jfr")
    assert json.loads(written)["samples"] == len(heap.events("alloc"))
    assert {stack[-1] for stack in heap.collapsed("-e", "alloc")} == {"[unknown type]"}
    hotwick.run("export", by_go("block").path, "-o", "block.jfr")
    assert "[unknown] at main.wait" in hotwick.run("report", "block.jfr").stdout


@pytest.mark.parametrize("name", ["cpu", "heap", "block", "goroutine"])
def test_every_view_reads_it_but_those_of_time(by_go, hotwick, name):
    path = by_go(name).path
    hotwick.export_all(path, but=["chrome"])
    hotwick.run("diff", path, path, "--fail-above", "1%", "-o", "diff.html")
    assert "draws times" in hotwick.run("export", path, "-f", "chrome", check=False).stderr
    assert "no times" in hotwick.run("report", path, "--from", "1s", check=False).stderr


def test_diff_counts_the_samples_that_were_drawn(by_go, hotwick):
    def drawn(name, *options):
        path = by_go(name).path
        return json.loads(hotwick.run("diff", path, path, "--json", *options).stdout)["before"]

    assert drawn("cpu")["samples"] == by_go("cpu").stacks.total()
    assert drawn("heap", "-e", "alloc")["samples"] == pytest.approx(320 * 2, rel=0.25)


def test_our_export_comes_back_whole_packed_or_not(hotwick, tmp_path):
    hotwick.run("export", KNOWN, "-o", "a.pb.gz")
    (tmp_path / "a.pb").write_bytes(gzip.decompress((tmp_path / "a.pb.gz").read_bytes()))
    known = Profile(KNOWN)
    for again in Profile(tmp_path / "a.pb.gz"), Profile(tmp_path / "a.pb"):
        # The export has only valid UTF-8.
        assert again.export("collapsed") == known.export("collapsed").replace("\\xff", "\ufffd")
        for key in "cpu_ns", "start_ns", "duration_ns":
            assert again.report[key] == known.report[key]
        assert set(map(str, again.report["threads"])) == set(map(str, known.report["threads"]))


def test_our_other_events_come_back_whole(dotnet, hotwick, tmp_path):
    ours = hotwick.launch(dotnet.workload("Traced", 0.1), "-e", "wall,alloc,locks,exceptions")
    for event in "wall", "alloc", "locks", "exceptions":
        hotwick.run("export", ours.path, "-e", event, "-o", "a.pb.gz")
        assert Profile(tmp_path / "a.pb.gz").stacks == ours.collapsed("-e", event) != {}


def test_a_cut_or_damaged_file_gives_what_it_holds(by_go, hotwick, tmp_path):
    packed = by_go("cpu").path.read_bytes()
    plain = gzip.decompress(packed)
    for content, warning in [(plain[:-3], "cut short at byte"),
                             (packed[:-4], f"cut short at byte {len(packed) - 4} of its gzip"),
                             (packed[:-8] + bytes(8), "damaged at byte"),
                             (plain + b"\x0f", f"damaged at byte {len(plain)}")]:
        (tmp_path / "a").write_bytes(content)
        assert f"warning: a is {warning}" in hotwick.run("report", "a").stderr
        assert Profile(tmp_path / "a").stacks.total() == by_go("cpu").stacks.total()


def test_the_difference_of_two_profiles_is_refused(by_go, hotwick, tmp_path):
    run(["go", "tool", "pprof", "-proto", "-symbolize=none", "-output", tmp_path / "a",
         "-diff_base", by_go("cpu").path, by_go("cpu").path])
    ran = hotwick.run("report", "a", check=False)
    assert ran.returncode == 1 and "negative value" in ran.stderr and "hotwick diff" in ran.stderr
