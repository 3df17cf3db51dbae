"""The five probes, as they are the same on both runtimes."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest

from testbed.footprint import footprint
from testbed.paths import WORKLOADS
from testbed.probing import Probe, ask, line_of

ECHOED = "größer \U0001F525\n\x1b[31m\""
FAILURE = {"jdk": "java.lang.IllegalStateException", "dotnet": "System.InvalidOperationException"}


@pytest.fixture
def target(runtime, start):
    return start(runtime.workload("Probed"))


def source_of(runtime):
    return WORKLOADS / ("jvm/Probed.java" if runtime.family == "jdk" else "dotnet/Probed.cs")


def nested(runtime, name):
    return f"Probed{'$' if runtime.family == 'jdk' else '.'}{name}"


def launch(hotwick, runtime, requests, *arguments, check=True):
    return hotwick.run(*arguments, "--", *runtime.workload("Probed"), stdin=requests, check=check)


def test_counts_are_exact_from_the_first_call(runtime, hotwick):
    add, check = runtime.method("Probed.add"), runtime.method("Probed.check")
    ran = launch(hotwick, runtime, "add 1000\nthreads 500000\ncheck 95\n",
                 "trace", add, check, "--json", "--max-cost", "0")
    assert "ANSWER 500500\n" in ran.stdout
    summaries = Probe(ran).summaries
    assert {name: (site["calls"], site["errors"]) for name, site in summaries.items()} == {
        add: (2_001_000, 0), check: (95, 9)}
    assert 0 < summaries[add]["p50_ns"] <= summaries[add]["p99_ns"] <= summaries[add]["max_ns"]
    assert not Probe(ran).hits


def test_a_busy_method_is_counted_exactly_and_timed_in_part(runtime, target, probe):
    add = runtime.method("Probed.add")
    for options, all_timed in ((), False), (("--time-all",), True):
        trace = probe(target, "trace", add, "--max-cost", "0", *options)
        ask(target, "add 15000000")
        summary = trace.stop().summaries[add]
        assert (summary["calls"], summary["all_timed"]) == (15_000_000, all_timed)
        assert ("one call in 16 was timed" in trace.process.stderr) != all_timed


@pytest.mark.emulated
def test_slow_calls_come_with_their_values_and_stacks(runtime, target, probe):
    nap = runtime.method("Probed.nap")
    trace = probe(target, "trace", nap, "--slower-than", "300ms")
    for _ in range(3):
        ask(target, "nap 0")
    took = int(ask(target, "nap 320"))
    [hit] = trace.stop().hits
    assert (hit["method"], hit["args"], hit["result"]) == (nap, [320], None)
    assert hit["stack"][-3:] == [runtime.method("Probed.main"), runtime.method("Probed.serve"), nap]
    assert 0.98 * 320e6 < hit["duration_ns"] < 1.02 * took
    summary = trace.summaries[nap]
    assert (summary["calls"], summary["hits"]) == (4, 1)
    assert summary["p50_ns"] < 300e6 < summary["max_ns"] == pytest.approx(hit["duration_ns"], abs=2)


def test_each_of_many_hits_has_its_own_stack(runtime, target, probe):
    trace = probe(target, "trace", runtime.method("Probed.add"), "--args", "--rate", "1000000",
                  "--max-cost", "0")
    ask(target, "wander 40000")
    hits = trace.stop().hits
    assert len(hits) > 20000
    assert min(hit["duration_ns"] for hit in hits) > 0
    outer = [runtime.method(f"Probed.{name}") for name in ("main", "serve", "wander")]
    paths = {0: ["viaLeft"], 1: ["viaRight"],
             2: ["viaLeft", "viaInner"], 3: ["viaRight", "viaInner"]}
    assert {(hit["args"][0] % 4, *hit["stack"][hit["stack"].index(outer[0]):]) for hit in hits} == {
        (path, *outer, *(runtime.method(f"Probed.{name}") for name in [*names, "add"]))
        for path, names in paths.items()}


def test_a_condition_reads_fields_collections_and_the_result(runtime, target, probe):
    trace = probe(target, "trace", runtime.method("Probed.describe"), "--when",
                  "arg0.items.size > 100 && result == null && order.prices['tea'] % 25 == 0 "
                  "&& arg0.id.endsWith('5') && arg0.colour == 'Green' && shop == 'corner'")
    ask(target, "describe 200")
    [hit] = trace.stop().hits
    assert hit["result"] is None
    [order] = hit["args"]
    assert order.pop("prices")["tea"] == 175
    assert order == {"$type": nested(runtime, "Order"), "id": "order-175", "colour": "Green",
                     "weight": 43.75, "parent": None, "items": [*range(16), {"$more": 159}]}


def test_an_exception_is_shown_and_still_reaches_its_catcher(runtime, target, probe):
    before = ask(target, "check 25")
    trace = probe(target, "trace", runtime.method("Probed.check"), "--when", "exception != null")
    assert ask(target, "check 25") == before
    assert [(hit["args"], hit["exception"]) for hit in trace.stop().hits] == [
        ([number], {"$type": FAILURE[runtime.family], "message": f"bad {number}"})
        for number in (10, 20)]


def test_a_condition_that_cannot_be_decided_is_counted(runtime, target, probe):
    trace = probe(target, "trace", runtime.method("Probed.describe"),
                  "--when", "arg0.parent.id == 1")
    assert ask(target, "describe 7") == "7"
    assert not trace.stop().hits
    assert re.search(r"7 times --when was neither .* null has no `id`", trace.process.stderr)


def test_strings_are_cut_and_stay_text(runtime, hotwick):
    echo = ["trace", runtime.method("Probed.echo"), "--args"]
    short, long = Probe(launch(hotwick, runtime, "echo 0\necho 1000\n", *echo, "--json")).hits
    assert (short["args"], short["result"]) == ([ECHOED], ECHOED)
    assert long["result"] == ECHOED + "x" * 240 + "…(+760)"
    text = launch(hotwick, runtime, "echo 0\n", *echo).stdout
    assert "\x1b" not in text and 'größer \U0001F525\\n' in text


def test_text_is_short_unless_it_is_asked_for_in_full(runtime, hotwick):
    echo = ["trace", runtime.method("Probed.echo"), "--args"]
    assert 'x…) = "' in launch(hotwick, runtime, "echo 1000\n", *echo).stdout
    assert 'x…(+760)") = "' in launch(hotwick, runtime, "echo 1000\n", *echo, "--full").stdout
    source = source_of(runtime)
    text = launch(hotwick, runtime, "total 7\n", "step", runtime.method("Probed.total")).stdout
    assert "([1, 2, 7]) = 47\n" in text
    assert text.count(f"  {source.name}:{line_of(source, 'adding')}") == 3


def test_hits_are_rate_limited_and_the_rest_are_counted(runtime, target, probe):
    add = runtime.method("Probed.add")
    trace = probe(target, "trace", add, "--args", "--rate", "10")
    ask(target, "add 10000")
    hits, summary = trace.stop().hits, trace.summaries[add]
    assert [(hit["args"], hit["result"]) for hit in hits[:10]] == [
        ([n, 1], n + 1) for n in range(10)]
    assert len(hits) < 1000 and len(hits) + summary["rate_limited"] == summary["calls"] == 10000
    assert "over the rate limit" in trace.process.stderr


def test_a_limit_ends_the_probe(runtime, target, probe):
    trace = probe(target, "trace", runtime.method("Probed.add"), "--args", "--limit", "3")
    ask(target, "add 1000")
    assert [hit["result"] for hit in trace.finish().hits] == [1, 2, 3]


def test_a_probe_that_costs_too_much_turns_itself_off(runtime, target, probe):
    trace = probe(target, "trace", runtime.method("Probed.add"), "--when", "left < 0",
                  "--max-cost", "1%")
    while trace.process.returncode is None:
        assert ask(target, "add 2000000") == "2000001000000"
    assert trace.process.returncode == 1
    assert re.search(r"turned itself off: it took \d+% of a core, most of it in Probed.[aA]dd",
                     trace.process.stderr)


@pytest.mark.emulated
def test_log_shows_locals_arguments_and_statics(runtime, target, probe):
    source = source_of(runtime)
    log = probe(target, "log", f"{source.name}:{line_of(source, 'adding')}",
                "{{{shop}}} {index}: {sum} + {prices[index]} of {prices}", "--when", "index > 0")
    assert ask(target, "total 7") == "47"
    assert [hit["text"] for hit in log.stop().hits] == [
        "{corner} 1: 1 + 2 of [1, 2, 7]", "{corner} 2: 5 + 7 of [1, 2, 7]"]
    assert log.summaries[runtime.method("Probed.total")]["calls"] == 3


def test_watch_shows_writes_and_reads_with_their_stacks(runtime, target, probe):
    account = nested(runtime, "Account")
    deposit, read = (runtime.method(f"{account}.{name}") for name in ("deposit", "read"))
    ask(target, "deposit 5")
    watch = probe(target, "watch", f"{account}.balance")
    assert ask(target, "deposit 2") == "7"
    [hit] = watch.stop().hits
    assert (hit["field"], hit["access"], hit["value"], hit["old"], hit["method"]) == (
        f"{account}.balance", "write", 7, 5, deposit)
    assert hit["stack"][-2:] == [runtime.method("Probed.serve"), deposit]
    assert "reflection" in watch.process.stderr

    watch = probe(target, "watch", f"{account}.balance", "--reads")
    ask(target, "deposit 1")
    assert [(hit["access"], hit["value"], hit["method"]) for hit in watch.stop().hits] == [
        ("read", 7, deposit), ("write", 8, deposit), ("read", 8, read)]


def test_step_shows_the_lines_of_one_call(runtime, target, probe):
    step = probe(target, "step", runtime.method("Probed.stages"), "--when", "millis > 0")
    ask(target, "stages 0")
    assert ask(target, "stages 200") == "401"
    [hit] = step.finish().hits
    lines = [line_of(source_of(runtime), mark) for mark in ("first", "choosing", "napping", "last")]
    assert [entry["line"] for entry in hit["steps"]] == lines
    assert 0.98 * 200e6 < hit["steps"][2]["ns"] <= hit["duration_ns"]
    assert (hit["args"], hit["result"]) == ([200], 401)


def test_inject_returns_throws_and_delays_until_it_ends(runtime, target, probe):
    add, check = runtime.method("Probed.add"), runtime.method("Probed.check")
    inject = probe(target, "inject", add, "--return", "-1", "--when", "left >= 3",
                   "--allow-changes")
    assert ask(target, "add 10") == str(1 + 2 + 3 - 7)
    assert inject.stop().summaries[add]["hits"] == 7
    assert ask(target, "add 10") == "55"

    inject = probe(target, "inject", add, "--return", "0", "--share", "25%", "--allow-changes")
    ask(target, "add 4000")
    assert inject.stop().summaries[add]["hits"] == pytest.approx(1000, abs=5)

    thrown = {"jdk": "java.lang.ArithmeticException", "dotnet": "System.ArithmeticException"}
    inject = probe(target, "inject", check, "--throw", thrown[runtime.family], "--message",
                   "no luck", "--limit", "2", "--allow-changes")
    assert ask(target, "check 5") == "2 ArithmeticException no luck"
    inject.finish()

    inject = probe(target, "inject", runtime.method("Probed.nap"), "--delay", "200ms",
                   "--limit", "1", "--allow-changes")
    assert int(ask(target, "nap 0")) >= 200e6
    inject.finish()


def test_every_probe_is_in_place_for_a_launched_programs_first_call(runtime, hotwick):
    def first(request, *arguments):
        return launch(hotwick, runtime, f"{request}\n", *arguments, "--json")

    source = source_of(runtime)
    log = first("total 7", "log", f"{source.name}:{line_of(source, 'adding')}", "{index}")
    assert [hit["text"] for hit in Probe(log).hits] == ["0", "1", "2"]
    watch = first("deposit 5", "watch", f"{nested(runtime, 'Account')}.balance")
    assert [hit["value"] for hit in Probe(watch).hits] == [5]
    step = first("stages 1", "step", runtime.method("Probed.stages"))
    assert len(Probe(step).hits[0]["steps"]) == 4
    inject = first("add 10", "inject", runtime.method("Probed.add"), "--return", "-1",
                   "--allow-changes")
    assert "ANSWER -10\n" in inject.stdout


def test_the_death_of_the_cli_removes_the_probe_and_frees_a_delayed_call(runtime, target, probe):
    add = runtime.method("Probed.add")
    probe(target, "trace", add).stop()
    idle = footprint(target.pid)
    inject = probe(target, "inject", add, "--delay", "1h", "--allow-changes")
    target.write("add 10\n")
    inject.wait_for_hits(1)
    inject.process.send_signal(signal.SIGKILL)
    target.wait_for("ANSWER 55")
    target.wait_until(lambda: footprint(target.pid) == idle, "the agent to leave")
    trace = probe(target, "trace", add)
    assert ask(target, "add 10") == "55"
    assert trace.stop().summaries[add]["calls"] == 10


def test_a_name_that_matches_nothing_fails_with_the_nearest(runtime, target, hotwick):
    account = nested(runtime, "Account")
    for arguments, nearest in [
            (["trace", "Probed.totla"], runtime.method("Probed.total")),
            (["trace", runtime.method("Probed.add"), "Porbed.nap"], runtime.method("Probed.nap")),
            (["watch", f"{account}.balanse"], f"{account}.balance")]:
        ran = hotwick.run(*arguments, "--pid", target.pid, check=False)
        assert ran.returncode == 1 and not ran.stdout
        assert f"the nearest: {nearest}" in ran.stderr
    ran = launch(hotwick, runtime, "add 3\n", "trace", "Probed.totla", check=False)
    assert (ran.returncode, ran.stdout) == (1, "READY\nANSWER 6\n")
    assert f"the nearest: {runtime.method('Probed.total')}" in ran.stderr


@pytest.mark.parametrize("options", [[], ["--debug"]], ids=["woven", "debug"])
def test_a_jvm_that_ends_at_once_still_gives_the_nearest(jvm, hotwick, options):
    java = jvm.workload("Probed")[0]
    for _ in range(10):
        ran = hotwick.run("trace", "java.lang.String.lenght", *options, "--", java, "-version",
                          check=False)
        assert ran.returncode == 1 and "the nearest: java.lang.String.length" in ran.stderr


def test_debug_is_refused_on_dotnet_and_the_program_runs(dotnet, hotwick):
    ran = launch(hotwick, dotnet, "add 3\n", "trace", "Probed.Add", "--debug", check=False)
    assert (ran.returncode, ran.stdout) == (1, "READY\nANSWER 6\n")
    assert "--debug is for HotSpot" in ran.stderr and "ran no HotSpot JVM" not in ran.stderr


def test_an_unknown_variable_is_refused_by_name(runtime, target, hotwick):
    add = runtime.method("Probed.add")
    ran = hotwick.run("trace", add, "--when", "lefty > 0", "--pid", target.pid, check=False)
    assert ran.returncode == 1 and re.search(f"cannot probe {add}: .*lefty", ran.stderr)


def test_a_class_that_is_loaded_later_is_probed(runtime, target, probe):
    twice = runtime.method(nested(runtime, "Late.twice"))
    trace = probe(target, "trace", twice, "--args")
    assert ask(target, "late 21") == "42"
    assert [hit["result"] for hit in trace.stop().hits] == [42]


def test_a_recording_keeps_what_was_printed(runtime, hotwick, tmp_path):
    check, path = runtime.method("Probed.check"), tmp_path / "probe.wick"
    trace = Probe(launch(hotwick, runtime, "check 10\n", "trace", check, "--args", "--json",
                         "-o", path))
    kept = list(map(json.loads, hotwick.run("export", path, "-f", "jsonl").stdout.splitlines()))
    printed = [*trace.hits, trace.summaries[check]]
    assert len(kept) == len(printed) == 11
    for event, line in zip(kept, printed):
        assert {key: event[key] for key in line} == line
    assert re.search(rf"10 +1 .* {check}\n", hotwick.run("report", path).stdout)
    stack = ";".join(runtime.method(f"Probed.{name}") for name in ("serve", "checkAll", "check"))
    assert hotwick.run("export", path, "-f", "collapsed").stdout.endswith(f";{stack} 10\n")


def test_a_reader_that_stalls_or_leaves_does_not_keep_the_probe_in(runtime, target, hotwick, probe):
    add = runtime.method("Probed.add")
    probe(target, "trace", add).stop()
    idle = footprint(target.pid)
    command = [hotwick.path, "trace", add, "--args", "--json", "--pid", str(target.pid)]
    for options in ["--limit", "2000"], []:
        with subprocess.Popen([*command, *options], stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as trace:
            try:
                assert b"probing" in trace.stderr.readline()
                if not options:
                    trace.stdout.close()
                ask(target, "add 2000")
                target.wait_until(lambda: footprint(target.pid) == idle, "the agent to leave")
                if options:
                    assert trace.stdout.read().count(b'"type":"hit"') == 2000
                assert trace.wait() == 0
            finally:
                trace.kill()


def test_a_terminal_shows_the_histogram_as_it_grows(runtime, target, hotwick):
    ours, theirs = pty.openpty()
    with subprocess.Popen([hotwick.path, "trace", runtime.method("Probed.add"), "-d", "2m", "--pid",
                           str(target.pid)], stdout=theirs, stderr=theirs,
                          env={"TERM": "xterm"}) as trace:
        os.close(theirs)
        try:
            screen = b""
            while b"probing" not in screen:
                screen += os.read(ours, 4096)
            ask(target, "add 1234")
            while not re.search("1,234 .*█.*\x1b\\[J.*1,234 ".encode(), screen, re.DOTALL):
                screen += os.read(ours, 4096)
            assert trace.poll() is None
        finally:
            trace.kill()
            os.close(ours)


@pytest.mark.parametrize("arguments, problem", [
    (["trace"], "METHOD is required"),
    (["trace", "A.b", "--when", "a = 1"], "--when: nothing can be assigned"),
    (["trace", "A.b", "--when", "a.close()"], "never calls the program's code"),
    (["trace", "A.b", "--debug"], "--debug needs -- COMMAND"),
    (["trace", "A.b", "--max-cost", "25"], "not a share"),
    (["trace", *"abcdefghijklmnopq"], "at most 16 names"),
    (["log", "A.java", "text"], "not FILE:LINE"),
    (["log", "A.java:1", "{a"], "} is missing"),
    (["watch", "total"], "not TYPE.FIELD"),
    (["inject", "A.b", "--return", "1"], "add --allow-changes"),
    (["inject", "A.b", "--return"], "add --allow-changes"),
    (["inject", "A.b", "--allow-changes"], "needs one fault"),
    (["inject", "A.b", "--return", "1", "--delay", "1s", "--allow-changes"], "needs one fault"),
    (["inject", "A.b", "--retry", "--allow-changes"], "--retry needs a JVM"),
])
def test_wrong_usage_is_refused_before_anything_is_touched(hotwick, arguments, problem):
    ran = hotwick.run(*arguments, "--pid", os.getpid(), check=False)
    assert ran.returncode == 2 and problem in ran.stderr
