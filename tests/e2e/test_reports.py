"""`hotwick report` and `export`, on a recording whose content is known and on real ones."""

import json
import os
import pty
import re
import shutil
import subprocess
from collections import Counter

import pytest

from testbed.paths import HOTWICK, REPOSITORY
from testbed.process import run
from testbed.profile import Profile

KNOWN = REPOSITORY / "tests" / "recordings" / "version-1.wick"
FORMATS = ["html", "collapsed", "jsonl", "pprof", "speedscope", "chrome", "otlp", "sqlite"]


def events_of(profile, *options):
    return [json.loads(line) for line in profile.export("jsonl", *options).split("\n")[:-1]]


def pprof(hotwick, profile, folder, *options):
    hotwick.run("export", profile.path, "-o", folder / "cpu.pb.gz")
    return run(["go", "tool", "pprof", *options, folder / "cpu.pb.gz"]).stdout


def only_line(process, status):
    assert (process.wait(), process.stdout) == (status, "")
    (line,) = process.stderr.splitlines()
    return line


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as screen:
        with open(theirs, "wb") as terminal:
            status = subprocess.run([HOTWICK, *arguments], stdout=terminal, stderr=terminal,
                                    env=environment, timeout=30).returncode
        text = b""
        with pytest.raises(OSError):  # How a terminal says that its other end has closed.
            while True:
                text += screen.read(4096)
    return status, text.decode()


def test_version_1_reads_as_it_always_did():
    profile = Profile(KNOWN)
    report = profile.report
    assert (report["integrity"], report["samples"], report["cpu_ns"]) == ("complete", 200, 2e9)
    assert (report["start_ns"], report["duration_ns"]) == (1767225600 * 10**9, 602e9)
    assert report["methods"][0] == {
        "name": "com.shop.Cart.total", "kind": "managed", "pid": 100, "self": 75, "total": 95}
    assert report["threads"][0] == {"pid": 100, "tid": 101, "name": "main", "samples": 115}
    assert report["processes"][1] == {
        "pid": 200, "runtime": "coreclr", "runtime_version": "8.0.11", "attached": True,
        "command": ["dotnet", "Billing.dll"], "trigger": "timer", "samples": 54,
        "charged_cpu_ns": 540e6, "notes": ["A note on this process."]}
    assert report["lost"] == {
        "dropped": 1, "dropped_by_reason": {"buffer full": 1},
        "broken": 2, "broken_by_reason": {"no unwind rule": 2}, "truncated": 3, "unnamed": 4,
        "without_symbols": 7, "without_symbols_by_file": {"libz.so": 7},
        "unsampled": 5, "kernel_without_stack": 6, "inexact": 0}
    assert profile.stacks["start_thread", "com.shop.App.main", "com.shop.Cart.total"] == 70
    assert events_of(profile)[0] == {
        "type": "cpu", "time_ns": 1767225600010000000, "pid": 100, "tid": 101, "thread": "main",
        "weight": 1, "stack": ["start_thread", "com.shop.App.main", "com.shop.Cart.total"]}


@pytest.mark.parametrize("options, samples", [
    ([], 200),
    (["-e", "cpu", "--from", "1s", "--to", "5m"], 45),
    (["--pid", "200"], 54),
    (["--thread", "GC*", "--thread", "201"], 80),
    (["--include", "*Cart*", "--exclude", "[*]"], 90),
    (["--include", "Cart"], 0),
])
def test_every_view_filters_alike(hotwick, options, samples):
    profile = Profile(KNOWN)
    report = hotwick.run("report", KNOWN, "--json", *options)
    assert json.loads(report.stdout)["samples"] == samples
    assert ("no sample passes" in report.stderr) == (samples == 0)
    assert profile.collapsed(*options).total() == samples
    assert sum(event["weight"] for event in events_of(profile, *options)) == samples


def test_pprof_has_labels_mappings_and_whole_names(hotwick, tmp_path):
    raw = pprof(hotwick, Profile(KNOWN), tmp_path, "-raw")
    assert "samples/count cpu/nanoseconds" in raw
    assert re.search(r"20 +200000000: .*\n +thread:\[GC Thread#0\]\n +pid:\[100\] tid:\[102\]", raw)
    assert "/lib/libjvm.so c0ffee02" in raw
    assert "List<int>.Add" in raw


def test_all_views_of_a_real_program_agree(runtime, hotwick, tmp_path):
    profile = hotwick.launch(runtime.workload("Split", 1), "-i", "1ms")
    report = profile.report
    assert report["samples"] > 100

    from_events = Counter()
    for event in events_of(profile):
        from_events[tuple(name.replace(";", ":") for name in event["stack"])] += event["weight"]
    assert from_events == Counter(profile.stacks)

    hottest = report["methods"][0]
    assert profile.stacks.where(lambda s: s[-1] == hottest["name"]).total() == hottest["self"]
    assert profile.stacks.where(lambda s: hottest["name"] in s).total() == hottest["total"]

    top = pprof(hotwick, profile, tmp_path, "-top", "-sample_index=samples")
    assert f"of {report['samples']} total" in top
    row = rf"^ *{hottest['self']} .* {hottest['total']} .* {re.escape(hottest['name'])}$"
    assert re.search(row, top, re.MULTILINE)
    assert f"of {report['cpu_ns']}ns total" in pprof(hotwick, profile, tmp_path, "-top", "-unit=ns")

    screen = hotwick.run("report", profile.path).stdout
    assert runtime.method("Split.sixty") in screen
    assert max(map(len, screen.splitlines())) <= 100


def test_speedscope_and_chrome_have_all_the_time_of_a_real_program(runtime, hotwick):
    profile = hotwick.launch(runtime.workload("Split", 0.5), "-i", "1ms")
    total_ns = profile.collapsed().total() * 1_000_000
    threads = json.loads(profile.export("speedscope"))["profiles"]
    assert sum(sum(thread["weights"]) for thread in threads) == total_ns

    calls, clocks, drawn_us = {}, {}, 0
    for event in json.loads(profile.export("chrome"))["traceEvents"]:
        stack = calls.setdefault(event["tid"], [])
        if event["ph"] == "M":
            continue
        assert event["ts"] >= clocks.get(event["tid"], 0)
        drawn_us += event["ts"] - clocks[event["tid"]] if stack else 0
        clocks[event["tid"]] = event["ts"]
        if event["ph"] == "B":
            stack.append(event["name"])
        else:
            assert stack.pop() == event["name"]
    assert not any(calls.values()) and drawn_us * 1000 == pytest.approx(total_ns)


def test_a_cut_or_damaged_file_gives_its_good_part(hotwick, tmp_path):
    whole = KNOWN.read_bytes()
    for integrity, content in {"cut": whole[:-1], "damaged": whole[:-1] + b"\xee"}.items():
        (tmp_path / "a.wick").write_bytes(content)
        report = hotwick.run("report", "a.wick", "--json")
        (warning,) = report.stderr.splitlines()
        assert warning.startswith(f"hotwick: warning: a.wick is {integrity}")
        assert json.loads(report.stdout)["integrity"] == integrity
        assert json.loads(report.stdout)["samples"] == Profile(tmp_path / "a.wick").stacks.total()
        assert json.loads(report.stdout)["samples"] == 115


@pytest.mark.parametrize("content, cause", [
    (None, "No such file"),
    (b"", "is empty"),
    (b"\x7fELF\0 and so on", "not a hotwick recording"),
    (KNOWN.read_bytes()[:100], "no whole block"),
    (KNOWN.read_bytes()[:8] + b"\2\0\0\0", "version 2"),
], ids=["missing", "empty", "foreign", "cut", "newer"])
def test_an_unreadable_file_gets_one_line_and_costs_no_output(hotwick, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.wick").write_bytes(content)
    (tmp_path / "old.html").write_text("old")
    assert cause in only_line(hotwick.run("report", "a.wick", check=False), 1)
    assert cause in only_line(hotwick.run("export", "a.wick", "-o", "old.html", check=False), 1)
    assert (tmp_path / "old.html").read_text() == "old"


@pytest.mark.parametrize("arguments, cause", [
    ([], "no command"),
    (["reprot"], "unknown command 'reprot'"),
    (["report"], "FILE is required"),
    (["report", KNOWN, "extra"], "unexpected argument 'extra'"),
    (["record", "4242"], "a process goes after --pid"),
    (["report", KNOWN, "-e", "cpu", "-e", "wall"], "give --event only once, with a comma list"),
    (["report", KNOWN, "--pid", "1", "--pid", "2"], "give --pid only once;"),
    (["report", KNOWN, "--\x1b[2J"], r"unknown option --\x1b[2J"),
    (["report", KNOWN, "--from", "5"], "'5' is not a duration"),
    (["report", KNOWN, "--from", "2s", "--to", "1s"], "--to must be later"),
    (["report", KNOWN, "-e", "cpu,walls"], "'walls'"),
    (["export", KNOWN], "choose a format"),
    (["export", KNOWN, "-f", "svg"], "'svg' is not one of"),
    (["export", KNOWN, "-f", "jsonl", "--threads"], "are for -f collapsed"),
    (["export", KNOWN, "-f", "chrome", "-e", "cpu,wall"], "chrome holds one kind of event"),
])
def test_wrong_usage_gets_one_line(hotwick, arguments, cause):
    assert cause in only_line(hotwick.run(*arguments, check=False), 2)


def test_without_a_file_they_read_what_record_writes(hotwick, tmp_path):
    (tmp_path / "hotwick.wick").write_bytes(KNOWN.read_bytes())
    assert hotwick.run("report").stdout == hotwick.run("report", KNOWN).stdout
    assert "is the recording hotwick.wick itself" in only_line(
        hotwick.run("export", "-f", "jsonl", "-o", "hotwick.wick", check=False), 2)
    hotwick.run("export", "-o", "hotwick.html")
    assert "its recording is hotwick.wick" in only_line(
        hotwick.run("report", "hotwick.html", check=False), 2)


def test_every_command_has_examples(hotwick):
    assert "format version 1" in hotwick.run("--version").stdout
    commands = re.findall(r"^  ([a-z]+)  ", hotwick.run("--help").stdout, re.MULTILINE)
    assert {"report", "export"} <= set(commands)
    for command in commands:
        assert f"hotwick {command}" in hotwick.run(command, "--help").stdout.split("Examples:")[1]


def test_the_recording_is_never_the_output(hotwick, tmp_path):
    shutil.copy(KNOWN, tmp_path / "a.wick")
    (tmp_path / "link.html").symlink_to("a.wick")
    assert "itself" in only_line(hotwick.run("export", "a.wick", "-o", "link.html", check=False), 2)
    assert (tmp_path / "a.wick").read_bytes() == KNOWN.read_bytes()


def test_dev_stdout_is_appended_to(tmp_path):
    (tmp_path / "log").write_text("before\n")
    with open(tmp_path / "log", "a") as log:
        subprocess.run([HOTWICK, "export", KNOWN, "-f", "collapsed", "-o", "/dev/stdout"],
                       stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "before\n" + Profile(KNOWN).export("collapsed")


@pytest.mark.parametrize("command", [["report"], *(["export", "-f", form] for form in FORMATS)])
def test_a_full_disk_fails_and_a_closed_pipe_is_quiet(command):
    with open("/dev/full", "w") as full:
        ended = subprocess.run([HOTWICK, *command, KNOWN], stdout=full, stderr=subprocess.PIPE)
    assert ended.returncode == 1
    assert ended.stderr == b"hotwick: cannot write to stdout: No space left on device\n"

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        # It inherits Python's SIG_IGN, and so sees EPIPE.
        ended = subprocess.run([HOTWICK, *command, KNOWN], stdout=closed, stderr=subprocess.PIPE,
                               restore_signals=False)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_terminal_gets_colour_but_nothing_raw_from_the_target(hotwick):
    _, coloured = on_terminal("report", KNOWN, TERM="xterm")
    assert "\x1b[1m" in coloured and "\x1b[2J" not in coloured
    assert "\x1b" not in on_terminal("report", KNOWN, TERM="xterm", NO_COLOR="1")[1]
    assert "\x1b" not in hotwick.run("report", KNOWN).stdout
    assert "\x1b" not in on_terminal("export", KNOWN, "-f", "collapsed")[1]
    status, refusal = on_terminal("export", KNOWN, "-f", "pprof")
    assert status == 2 and refusal.startswith("hotwick: pprof is binary")
