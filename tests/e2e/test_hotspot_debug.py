"""Probes in a JVM that is launched with --debug, which JVMTI's own events serve."""

import pytest

from testbed.jni import jni_library
from testbed.paths import WORKLOADS
from testbed.probing import Probe, line_of
from testbed.process import run

SOURCE = WORKLOADS / "jvm" / "Debugged.java"
CALLS = ["= tea$4294967296", "= ArithmeticException", "= 0", "= 13", "= 42"]
CROWD = ["= 35200"]
JDWP = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"


@pytest.fixture(scope="module")
def library(jvm, tmp_path_factory):
    return jni_library(jvm, "debugged", tmp_path_factory.mktemp("debugged"))


@pytest.fixture
def debug(jvm, hotwick, library):
    """Runs a scene to its end under a probe. The JVM checks our use of JNI meanwhile."""
    def launch(scene, *arguments, flags=("-Xcheck:jni",), debug=True, check=True):
        process = hotwick.run(*arguments, *["--debug"] * debug, "--json", "--max-cost", 0, "--",
                              *jvm.workload("Debugged", scene, library, flags=flags), check=check)
        # JDK 8's own launcher leaves exceptions unchecked, and later calls get the blame.
        assert not [line for line in process.stdout.splitlines() if line.startswith("WARNING")
                    and not (jvm.version == 8 and "without checking exceptions" in line)]
        return Probe(process)

    return launch


@pytest.fixture(params=["threads", "virtual"])
def crowd(request, jvm):
    if request.param == "virtual" and jvm.version < 21:
        pytest.skip("virtual threads came with JDK 21")
    return request.param


def outcomes(probe):
    return [line for line in probe.process.stdout.splitlines() if line.startswith("= ")]


def counts(probe):
    return {name.rpartition(".")[2]: (summary["calls"], summary["errors"])
            for name, summary in probe.summaries.items()}


def at(mark):
    return f"Debugged.java:{line_of(SOURCE, mark)}"


def lines(hit):
    return [step["line"] for step in hit["steps"]]


def marked(marks):
    return [line_of(SOURCE, mark) for mark in marks.split()]


def test_trace_counts_each_call_once(debug):
    probe = debug("calls", "trace", "Debugged.price", "Debugged.countDown", "Debugged.nothing",
                  "Debugged.descend", "Debugged.<init>", "Debugged$$Lambda*.applyAsInt")
    assert outcomes(probe) == CALLS
    assert counts(probe) == {"price": (2, 1), "countDown": (2, 0), "nothing": (3, 0),
                             "descend": (3, 0), "<init>": (1, 0), "applyAsInt": (1, 0)}


def test_trace_shows_the_arguments_as_they_were_at_entry(debug):
    probe = debug("calls", "trace", "Debugged.price", "--args", "--when", 'name == "shop"')
    paid, failed = probe.hits
    assert paid["args"] == [2, 1 << 33, 0.25, 1.5, "$", True, "tea"]
    assert paid["result"] == "tea$4294967296"
    assert "Debugged.main" in paid["stack"] and paid["stack"][-1] == "Debugged.price"
    assert failed["args"][-1] is None and "ArithmeticException" in str(failed["exception"])


def test_trace_sees_native_methods_and_intrinsics(debug):
    probe = debug("natives", "trace", "Debugged.swap", "java.lang.Long.reverseBytes",
                  "java.lang.Math.sqrt", "--when", "exception != null")
    assert outcomes(probe) == ["= 0", "= IllegalArgumentException", "= 1"]
    assert counts(probe) == {"swap": (2, 1), "reverseBytes": (30_000, 0)}
    [hit] = probe.hits
    assert "negative" in str(hit["exception"]) and hit["stack"][-1] == "Debugged.swap"
    assert "cannot probe java.lang.Math.sqrt: it is an intrinsic" in probe.process.stderr


def test_trace_keeps_threads_apart_while_objects_move(debug, crowd):
    probe = debug(crowd, "trace", "Debugged.box", "--when", "exception != null || result[0] != n",
                  flags=["-Xmn1m", "-XX:+UseSerialGC"])
    assert outcomes(probe) == CROWD and counts(probe) == {"box": (800, 80)}
    assert sorted(hit["args"][0] for hit in probe.hits) == sorted(8 * list(range(9, 100, 10)))


def test_trace_counts_the_calls_that_a_full_stack_ends(debug):
    probe = debug("overflow", "trace", "Debugged.dive", "--when", 'label != "down"',
                  flags=["-Xss256k"])
    depth = int(outcomes(probe)[0][2:])
    assert counts(probe) == {"dive": (depth, depth)} and not probe.hits


def test_arguments_are_read_without_a_table_of_variables(jvm, hotwick, tmp_path):
    run([jvm.tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d", tmp_path, SOURCE])
    probe = Probe(hotwick.run("log", at("priced"), "{arg1} {arg4} {arg6} {this.name}", "--debug",
                              "--json", "--", jvm.tool("java"), "-cp", ".", "Debugged", "calls"))
    assert [hit["text"] for hit in probe.hits] == ["8589934592 $ null shop"]


@pytest.mark.parametrize("mark, text, expected", [
    ("priced", "{label} {total} {count} {arg1} {tax} {name} {failures}",
     ["tea$ 4294967296 0 8589934592 1.5 shop 0"]),
    ("spans", "{i} {sum}", ["0 8", "1 10"]),
    ("caught", "{zero.detailMessage}", ["/ by zero"]),
])
def test_log_reads_locals_at_a_breakpoint(debug, mark, text, expected):
    probe = debug("calls", "log", at(mark), text)
    assert outcomes(probe) == CALLS and [hit["text"] for hit in probe.hits] == expected


def test_log_refuses_a_local_that_has_no_value_yet(debug):
    probe = debug("calls", "log", at("divide"), "{label}", check=False)
    assert outcomes(probe) == CALLS and not probe.hits
    assert "it has no variable or field label" in probe.process.stderr


def test_step_shows_the_lines_that_rewriting_shows(debug):
    [stepped], [woven] = (debug("calls", "step", "Debugged.walk", debug=with_events).hits
                          for with_events in (True, False))
    assert lines(stepped) == lines(woven) and stepped["result"] == 13
    assert lines(stepped)[:3] == marked("begin loop spans")
    assert lines(stepped)[-4:] == marked("fail caught mend end")


def test_step_follows_a_call_through_its_recursion(debug):
    [hit] = debug("calls", "step", "Debugged.descend", "--when", "n == 2").hits
    assert lines(hit) == marked("test deeper unwound")


def test_step_follows_calls_that_throw_or_change_carriers(debug, crowd):
    probe = debug(crowd, "step", "Debugged.box", "--limit", 50, "--when", "n >= 0")
    assert outcomes(probe) == CROWD and len(probe.hits) == 50
    last = line_of(SOURCE, "boxed")
    for hit in probe.hits:
        assert lines(hit) == list(range(last - 3, last - 1 if "exception" in hit else last + 1))


def test_watch_sees_bytecode_jni_and_reflection(debug):
    probe = debug("fields", "watch", "Debugged$Account.balance", "--reads")
    assert outcomes(probe) == ["= NullPointerException", "= 1", "= IllegalArgumentException",
                               "= IllegalArgumentException", "= 4", "= 4"]
    assert [(hit["access"], hit["value"], hit.get("old")) for hit in probe.hits] == [
        ("write", 1, 0), ("read", 1, None), ("write", 2, 1), ("write", 3, 2), ("write", 4, 3),
        ("read", 4, None), ("read", 4, None)]
    assert [hit["stack"][-1].rpartition(".")[2] for hit in probe.hits[:6]] == [
        "fields", "swap", "swap", "setLong", "set", "get"]


def test_watch_sees_a_static_that_reflection_initialises(debug):
    probe = debug("fields", "watch", "Debugged$Settings.mode")
    assert [hit["value"] for hit in probe.hits] == ["initial", "reflected", "direct"]
    assert probe.hits[-1]["old"] == "reflected"


def test_inject_returns_early_with_each_type(debug):
    probe = debug("results", "inject", "Debugged.as*", "--return", 7, "--allow-changes")
    assert outcomes(probe) == ["= 7 7 7.0 7.0 7 7 7 false"] and len(probe.hits) == 7


def test_inject_returns_early_on_any_thread(debug, crowd):
    probe = debug(crowd, "inject", "Debugged.box", "--return", "null", "--when", "n == 99",
                  "--limit", 1, "--allow-changes", check=False)
    assert outcomes(probe)[0] == "= ExecutionException" and len(probe.hits) == 1


@pytest.mark.parametrize("method, fault, reason", [
    ("countDown", "--return=7", "it begins with a loop"),
    ("swap", "--return=7", "it is native"),
    ("asChar", "--return=77", "it returns char"),
    ("<init>", "--retry", "a constructor")])
def test_inject_refuses_what_a_breakpoint_cannot_do(debug, method, fault, reason):
    probe = debug("calls", "inject", f"Debugged.{method}", fault, "--allow-changes", check=False)
    assert outcomes(probe) == CALLS
    assert f"cannot probe Debugged.{method}: {reason}" in probe.process.stderr


def test_inject_still_throws_by_rewriting(debug):
    probe = debug("results", "inject", "Debugged.asChar", "--throw", "java.io.IOException",
                  "--allow-changes")
    assert outcomes(probe) == ["= IOException"]


def test_retry_runs_each_call_twice_with_the_same_arguments(debug):
    probe = debug("retries", "inject", "Debugged.send", "--retry", "--allow-changes")
    twice = "= 2 [a1/0.5, a1/0.5] kept"
    assert outcomes(probe) == [twice, twice, twice, "= IllegalStateException", twice,
                               "= 2", "= 3 false"]
    assert len(probe.hits) == 6 and "from native code are not run again" in probe.process.stderr


def test_retry_can_be_for_calls_that_threw(debug):
    probe = debug("retries", "inject", "Debugged.send", "--retry", "--allow-changes",
                  "--when", "exception != null")
    once, twice = "= 1 [a1/0.5] kept", "= 2 [a1/0.5, a1/0.5] kept"
    assert outcomes(probe) == [once, twice, once, "= IllegalStateException", twice,
                               "= 1", "= 2 false"]


def test_retry_can_be_for_a_result(debug):
    probe = debug("retries", "inject", "Debugged.send", "--retry", "--allow-changes",
                  "--when", "exception == null && result == 1")
    twice, failed = "= 2 [a1/0.5, a1/0.5] kept", "= IllegalStateException"
    assert outcomes(probe) == [twice, failed, twice, failed, failed, "= 2", "= 3 false"]


def test_retry_works_under_compiled_callers_and_spares_virtual_threads(debug, crowd):
    probe = debug(crowd, "inject", "Debugged.box", "--retry", "--allow-changes", "--when",
                  "n >= 95", flags=["-Xmn1m", "-Xbatch", "-XX:CompileThresholdScaling=0.01",
                                    "-XX:+IgnoreUnrecognizedVMOptions"])
    assert outcomes(probe) == CROWD and len(probe.hits) == (40 if crowd == "threads" else 0)
    assert ("virtual threads are not run again" in probe.process.stderr) == (crowd == "virtual")


@pytest.mark.parametrize("arguments", [
    ["trace", "Debugged.twice", "--args"], ["step", "Debugged.twice"],
    ["watch", "Debugged$Account.balance"]], ids=lambda arguments: arguments[0])
def test_the_program_is_compiled_again_when_the_probe_ends(jvm, hotwick, start, arguments):
    process = start([hotwick.path, *arguments, "--debug", "--json", "--limit", 3, "--",
                     *jvm.workload("Debugged", "spin", flags=["-XX:+PrintCompilation"])])
    process.wait_for("Debugged::twice")
    process.wait(stdin="\n", check=True)
    assert len(Probe(process).hits) == 3 and "= 0" in process.stdout


def test_costly_events_turn_the_probe_off(jvm, hotwick, start):
    process = start([hotwick.path, "trace", "Debugged.twice", "--debug", "--max-cost", "1%", "--",
                     *jvm.workload("Debugged", "spin")], ready="turned itself off")
    process.wait(stdin="\n")
    assert "= 0" in process.stdout


def test_only_debug_holds_the_capabilities(debug):
    def held(with_events):
        return outcomes(debug("capabilities", "step", "Debugged.twice", debug=with_events))

    assert held(False) == ["= 0"] and held(True) != ["= 0"]


def test_a_debuggers_agent_keeps_its_breakpoints(debug):
    refused = debug("calls", "trace", "Debugged.price", flags=[JDWP], check=False)
    assert outcomes(refused) == CALLS and "a debugger's agent" in refused.process.stderr
    # That agent would end the JVM if any of its capabilities were held.
    woven = debug("calls", "trace", "Debugged.price", flags=[JDWP], debug=False)
    assert counts(woven) == {"price": (2, 1)}
