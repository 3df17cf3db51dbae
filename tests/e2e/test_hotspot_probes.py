"""What is particular to probes on HotSpot. test_probes.py has what both runtimes share."""

import signal

import pytest

from testbed.cache import cached_folder
from testbed.footprint import wait_until_released
from testbed.jni import jni_library
from testbed.paths import WORKLOADS
from testbed.probing import Probe, ask, line_of
from testbed.process import run

SOURCE = WORKLOADS / "jvm/Woven.java"
TINY = "Woven$Work.tiny"
UNLIMITED = ("--rate", 100_000, "--max-cost", 0)
# Whatever JNI's checks find goes to stdout. The JDK's own classes are verified too.
CHECKED = ("-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+BytecodeVerificationLocal")


def line(mark):
    return f"Woven.java:{line_of(SOURCE, mark)}"


def calls(probing):
    return {name: summary["calls"] for name, summary in probing.stop().summaries.items()}


def assert_ends_cleanly(target):
    assert target.wait() == 0
    assert [text for text in target.stdout.partition("READY\n")[2].splitlines()
            if not text.startswith("ANSWER")] == []


@pytest.fixture(scope="session")
def code_bytes(jvm, tmp_path_factory):
    return jni_library(jvm, "code_bytes", tmp_path_factory.mktemp("woven"))


@pytest.fixture
def woven(jvm, start, code_bytes):
    """Starts Woven.java, which must end well and have printed nothing but its answers."""
    targets = []

    def start_woven(*flags):
        targets.append(start(jvm.workload("Woven", code_bytes, flags=flags)))
        return targets[-1]

    yield start_woven
    for target in targets:
        assert_ends_cleanly(target)


@pytest.fixture
def target(woven):
    return woven(*CHECKED)


@pytest.fixture
def refused(hotwick):
    def refusal(target, *arguments):
        process = hotwick.run(*arguments, "-d", "20s", "--pid", target.pid, check=False)
        assert process.returncode == 1, process
        return process.stderr

    return refusal


@pytest.fixture
def launch(hotwick):
    def launch_probed(command, *arguments, stdin):
        return Probe(hotwick.run(*arguments, "--json", "--", *command, stdin=stdin))

    return launch_probed


def test_an_inlined_method_is_counted_exactly_and_gets_its_code_back(woven, probe):
    target = woven("-Xbatch")
    size, hot = ask(target, "size Woven$Work"), ask(target, "heat")
    probing = probe(target, "trace", TINY, "--max-cost", 0)
    assert int(ask(target, "size Woven$Work")) > int(size)
    assert ask(target, "tiny 1000") == "500500"
    assert calls(probing) == {TINY: 1000}
    assert ask(target, "size Woven$Work") == size

    probing = probe(target, "trace", TINY, "--max-cost", 0)
    assert ask(target, "heat") == hot
    assert calls(probing) == {TINY: 20_000_000}


def test_the_errors_of_a_busy_method_are_exact(woven, probe):
    target = woven()
    probing = probe(target, "trace", "Woven$Work.rare", "--max-cost", 0)
    assert ask(target, "rare 30000000") == "30000"
    summary = probing.stop().summaries["Woven$Work.rare"]
    assert (summary["calls"], summary["errors"]) == (30_000_000, 30_000)


def test_constructors_default_methods_and_bridged_ones(target, probe):
    expected = ask(target, "shapes 1000")
    probing = probe(target, "trace", "Woven$Square.*", "Woven$Shape.<init>", "Woven$Named.name")
    assert ask(target, "shapes 1000") == expected
    # No handler can cover the call of super, so what that throws passes the probe by.
    assert {name: (summary["calls"], summary["errors"])
            for name, summary in probing.stop().summaries.items()} == {
        "Woven$Shape.<init>": (1000, 100), "Woven$Square.<init>": (900, 0),
        "Woven$Square.compareTo": (900, 0), "Woven$Named.name": (900, 0)}
    assert "not counted if super(...)" in probing.process.stderr


def test_a_lambda_is_counted_on_the_threads_of_a_pool(target, probe):
    probing = probe(target, "trace", "Woven$Work.lambda$*")
    assert ask(target, "async 1000") == "999000"
    assert list(calls(probing).values()) == [1000]


def test_every_type_of_argument(target, probe):
    probing = probe(target, "trace", "Woven$Work.every", "--args", "--limit", 1,
                    "--when", "size == 'LARGE' && numbers[1] == 2 && total == 0")
    ask(target, "every")
    [hit] = probing.finish().hits
    assert hit["args"] == [True, -2, "é", -3, -4, 1 << 40, 0.1, -2.5, "smile 😀", [1, 2], "LARGE", 7]
    assert hit["result"] == (1 << 40) - 4
    assert hit["stack"][-3:] == ["Woven.main", "Woven$Scenes.play", "Woven$Work.every"]


def test_probes_that_run_under_a_monitor(target, probe):
    probing = probe(target, "trace", "Woven$Work.locked", "--when", "exception != null")
    assert ask(target, "locked 100") == "4490"
    assert [hit["args"] for hit in probing.stop().hits] == [[x] for x in range(0, 100, 10)]
    probing = probe(target, "log", line("locked"), "{x} on {total}")
    assert ask(target, "locked 3") == "2"
    assert [hit["text"] for hit in probing.stop().hits] == ["1 on 4500", "2 on 4501"]


def test_watch_finds_a_field_by_any_subclass(target, probe):
    probing = probe(target, "watch", "Woven$Shape.sides")
    ask(target, "fields")
    assert [(hit["old"], hit["value"], hit["stack"][-1]) for hit in probing.stop().hits] == [
        (0, 4, "Woven$Shape.<init>"), (4, 5, "Woven$Scenes.fields")]
    assert "reflection" in probing.process.stderr


def test_watching_all_fields_of_a_class_leaves_other_classes_alone(target, probe):
    size = ask(target, "size java.lang.System")
    probing = probe(target, "watch", "Woven$Shape.*", "--reads")
    assert ask(target, "size java.lang.System") == size
    ask(target, "fields")
    assert calls(probing) == {"Woven$Shape.made": 2, "Woven$Shape.sides": 2}


def test_watch_waits_for_the_class_of_a_static(target, probe):
    probing = probe(target, "watch", "Woven$Late.count", "--reads")
    ask(target, "fields")
    assert ask(target, "late 1") == "9"
    assert sorted((hit["access"], hit["value"]) for hit in probing.stop().hits) == [
        ("read", 8), ("write", 7), ("write", 8)]


@pytest.mark.parametrize("arguments", [("trace", "Woven$Late.work"), ("log", line("late"), "{x}")],
                         ids=["trace", "log"])
def test_a_class_that_is_not_loaded_yet_is_waited_for(target, probe, arguments):
    probing = probe(target, *arguments)
    assert ask(target, "late 1") == "8"
    size = ask(target, "size Woven$Late")
    assert calls(probing) == {"Woven$Late.work": 1}
    assert int(ask(target, "size Woven$Late")) < int(size)


def test_classes_of_other_loaders_are_probed_and_can_be_collected(target, probe):
    ask(target, "load")
    probing = probe(target, "trace", "Woven$Plugin.applyAsInt", "--when", "last == 499", *UNLIMITED)
    ask(target, "load")
    assert ask(target, "plugins 500") == "250500"
    assert [hit["result"] for hit in probing.wait_for_hits(2)] == [500, 500]
    assert ask(target, "drop") == "collected"
    assert calls(probing) == {"Woven$Plugin.applyAsInt": 1000}


def test_an_exception_comes_from_the_probed_class_loader(target, probe):
    ask(target, "load")
    probing = probe(target, "inject", "Woven$Plugin.applyAsInt", "--throw", "Woven$Plugin$Failure",
                    "--allow-changes")
    assert ask(target, "plugins 1") == "Woven$Plugin$Failure"
    assert "takes no message" in probing.stop().process.stderr
    assert ask(target, "plugins 1") == "1"
    assert ask(target, "drop") == "collected"


@pytest.mark.parametrize("loaded", [True, False], ids=["loaded", "later"])
def test_methods_of_the_jdks_modules(target, probe, loaded):
    if loaded:
        ask(target, "sql 1"), ask(target, "bits 1")
    probing = probe(target, "trace", "java.sql.Time.valueOf", "java.util.BitSet.flip")
    assert (ask(target, "sql 1000"), ask(target, "bits 1000")) == ("8000", "1000")
    assert calls(probing) == {"java.sql.Time.valueOf": 1000, "java.util.BitSet.flip": 1000}


def test_a_class_of_the_shared_archive_is_probed_at_a_launch(jvm, launch):
    probing = launch(jvm.workload("Woven", flags=CHECKED), "trace", "java.util.BitSet.flip",
                     "Woven.main", "Woven$Late.<clinit>", stdin="bits 1000\nlate\n")
    assert {name: summary["calls"] for name, summary in probing.summaries.items()} == {
        "java.util.BitSet.flip": 1000, "Woven.main": 1, "Woven$Late.<clinit>": 1}


def test_a_class_of_jdk_8s_shared_archive_is_probed_late(jvm, woven, probe, tmp_path):
    if jvm.version != 8:
        pytest.skip("it shows its archive's classes to agents")
    (tmp_path / "classes").write_text("java/lang/Object\njava/util/BitSet\n")
    archive = ("-XX:+UnlockDiagnosticVMOptions", f"-XX:SharedArchiveFile={tmp_path}/classes.jsa")
    run([jvm.tool("java"), *archive, f"-XX:SharedClassListFile={tmp_path}/classes", "-Xshare:dump"])
    target = woven(*archive, "-Xshare:on")
    probing = probe(target, "trace", "java.util.BitSet.flip", "--args")
    target.wait_until(lambda: ask(target, "bits 1") == "1" and bool(probing.hits), "a hit")
    assert "shared archive" in probing.stop().process.stderr


def test_watch_names_a_few_of_the_methods_that_it_cannot_see(target, probe):
    ask(target, "async 1")
    notes = probe(target, "watch", "java.lang.invoke.M*.*", "--reads").stop().process.stderr
    assert notes.count(" are not seen: ") == 10
    assert "the JVM treats java.lang.invoke specially" in notes and "yet more methods" in notes


@pytest.mark.parametrize("arguments", [
    ("trace", "java.lang.Str*", "java.lang.Thread*", "java.lang.Class*", "java.lang.ref.*",
     "java.util.Tree*", "java.util.HashMap*", "java.util.Formatter*", "--args"),
    ("watch", "java.lang.*.value", "--reads"),
    ("step", "java.lang.String*", "--limit", 200),
], ids=["trace", "watch", "step"])
def test_the_heart_of_the_jdk_works_under_probes(target, probe, arguments):
    expected = ask(target, "library 100")
    probing = probe(target, *arguments, "--max-cost", 0)
    assert ask(target, "library 100") == expected
    assert (ask(target, "load"), ask(target, "async 10")) == ("1", "90")
    # `step` follows 8 calls at a time, so a burst has few hits if the walker gets no core.
    for _ in range(100):
        if len(probing.hits) >= 100:
            break
        assert ask(target, "library 100") == expected
    probing.wait_for_hits(100)
    probing.process.send_signal(signal.SIGINT)
    assert "would not replace" not in probing.finish().process.stderr
    assert "stays in" not in probing.process.stderr
    assert ask(target, "library 100") == expected


@pytest.mark.usefixtures("virtual_threads")
def test_virtual_threads(jvm, target, probe):
    probing = probe(target, "trace", "Woven$Work.nap", "--when", "x % 100 == 0", *UNLIMITED)
    assert ask(target, "virtual 1000") == "499500"
    assert calls(probing) == {"Woven$Work.nap": 1000}
    assert sorted(hit["result"] for hit in probing.hits) == list(range(0, 1000, 100))
    for hit in probing.hits:
        assert hit["duration_ns"] > 900_000
        assert "java.util.concurrent.FutureTask.run" in hit["stack"]

    probing = probe(target, "step", "Woven$Work.nap")
    ask(target, "virtual 100")
    awake = line_of(SOURCE, "awake")
    assert [step["line"] for step in probing.finish().hits[0]["steps"]] == [awake - 1, awake]

    probing = probe(target, "trace", "java.lang.*Thread*", "jdk.internal.vm.Continuation.*",
                    "java.util.concurrent.ForkJoinPool.*", "--args", "--max-cost", 0)
    assert ask(target, "virtual 1000") == "499500"
    assert not any(name.startswith(("java.lang.VirtualThread.", "jdk.internal.vm."))
                   for name in calls(probing))


def test_each_type_of_result_can_be_injected(target, probe):
    for value, answers in {
        "7": {"letter": "7", "small": "7", "big": "7", "single": "7.0", "real": "7.0", "text": "7",
              "boxed": "7", "any": "7", "flag": "false"},
        "true": {"flag": "true", "any": "true", "boxed": "1"},
        "300": {"small": "1", "big": "300"},
        "null": {"text": "null", "boxed": "null", "big": "1"},
    }.items():
        probing = probe(target, "inject", "Woven$Results.*", "--return", value, "--allow-changes")
        assert {name: ask(target, f"result {name}") for name in answers} == answers
        probing.stop()
    assert "cannot probe Woven$Results.big: it returns long" in probing.process.stderr
    assert ask(target, "result text") == "own"


def test_an_exceptions_constructor_gets_no_fault(target, probe):
    probing = probe(target, "inject", "Woven$Results*", "--throw", "Woven$Results$Failure",
                    "--message", "no disk", "--allow-changes")
    assert ask(target, "result text") == "Woven$Results$Failure: no disk"
    probing.stop()


def test_what_cannot_be_probed_is_refused_with_the_reason(target, refused):
    ask(target, "async 1")
    size = ask(target, "size Woven$Work")
    throw = ("inject", TINY, "--allow-changes", "--throw")
    for arguments, reason in {
        ("trace", "Woven$Work.codeBytes"): "it is native",
        ("trace", "Woven$Priced.price"): "it is abstract",
        ("trace", "java.lang.Integer.bitCount"): "it is an intrinsic",
        ("trace", "java.lang.Object.toString"): "the methods of Object",
        ("trace", "Woven$Work$$Lambda*.applyAsInt"): "its class is hidden",
        ("trace", TINY, "--when", "y > 1"): "no variable or field y; it has x",
        ("log", line("return"), "{square}"): "no variable or field square",
        ("log", "Woven.java:2", "text"): "that line has no code",
        ("inject", "Woven$Shape.<init>", "--allow-changes", "--return"): "a constructor cannot",
        (*throw, "no.Such"): "knows no exception type no.Such",
        (*throw, "java.lang.String"): "is not an exception type",
        ("trace", "java.lang.Hotw*"): "no method matches",
        ("trace", "Woven$Work.tinny"): TINY,
        ("trace", "Woven$Square.inherited"): "Woven$Shape.inherited",
        ("trace", "Woven$Late.wrok"): "Woven$Late.work",
        ("watch", "Woven$Work.totl"): "Woven$Work.total",
        ("log", "Wovn.java:40", "text"): "Woven.java",
    }.items():
        assert reason in refused(target, *arguments), arguments
    assert ask(target, "size Woven$Work") == size


def test_a_call_that_is_already_running_is_named(target, probe):
    ask(target, "hold")
    probing = probe(target, "trace", "Woven$Work.hold")
    assert ask(target, "release") == "42"
    assert calls(probing) == {"Woven$Work.hold": 0}
    assert "A call of Woven$Work.hold is already running" in probing.process.stderr


def test_many_running_calls_make_one_note(target, probe):
    ask(target, "hold")
    notes = probe(target, "trace", "Woven*", "java.lang.ref.*").stop().process.stderr
    assert notes.count("A call of") == 1 and " more is already running" in notes


@pytest.mark.parametrize("arguments", [
    ("trace", "Woven$Work.hold", "--args"), ("step", "Woven$Work.hold"),
    ("log", line("released"), "{gate}")], ids=["trace", "step", "log"])
def test_a_call_in_flight_outlives_its_probe_and_is_not_the_next_ones(target, probe, arguments):
    first = probe(target, *arguments)
    ask(target, "hold")
    first.stop()
    second = probe(target, *arguments)
    assert ask(target, "release") == "42"
    assert calls(second) == {"Woven$Work.hold": 0}
    assert first.hits == second.hits == []
    assert "interprets the running loop of Woven$Work.hold" in first.process.stderr


def test_the_death_of_the_cli_removes_a_fault(target, probe):
    size = ask(target, "size Woven$Work")
    probing = probe(target, "inject", TINY, "--return", 0, "--allow-changes")
    assert ask(target, "tiny 10") == "0"
    probing.process.send_signal(signal.SIGKILL)
    wait_until_released(target)
    assert (ask(target, "tiny 10"), ask(target, "size Woven$Work")) == ("55", size)


def test_a_full_stack_and_a_full_heap(woven, probe):
    target = woven("-Xmx16m", "-XX:+UseSerialGC")
    probing = probe(target, "trace", "Woven$Work.down", TINY, "--args", "--max-cost", 0)
    assert ask(target, "overflow 3") == "overflowed"
    assert ask(target, "starve 10") == "55"
    summaries = probing.stop().summaries
    assert summaries["Woven$Work.down"]["errors"] == summaries["Woven$Work.down"]["calls"] > 1000
    assert summaries[TINY]["calls"] == 10


def test_a_class_is_woven_as_it_loads_on_a_full_stack(woven, probe):
    target = woven("-Xss256k")
    probing = probe(target, "trace", "Woven$Late.work", "--when", "count == 7")
    assert ask(target, "bottom") == "7"
    assert ask(target, "late 1") == "8"
    assert probing.stop().hits[-1]["result"] == 8


def test_the_jvm_may_end_under_a_probe(target, probe):
    probing = probe(target, "trace", "Woven$Work.*", "--args", "--max-cost", 0)
    ask(target, "churn 4")
    probing.wait_for_hits(10)
    assert target.wait() == 0
    assert probing.finish().summaries[TINY]["calls"] > 0


def test_probes_come_and_go_without_filling_the_metaspace(jvm, woven, probe, pytestconfig):
    rounds = 1000 if pytestconfig.getoption("all_runtimes") else 120
    kinds = [("trace", "Woven$Work.*", "--args"), ("log", line("sum"), "{square}"),
             ("watch", "Woven$Work.total"), ("trace", "Woven$Work.*"),
             ("inject", TINY, "--delay", "1us", "--allow-changes")]
    # Stale compiled code holds a class's old versions, and a roomy code cache is swept late.
    target = woven("-XX:MaxMetaspaceSize=128m", "-XX:ReservedCodeCacheSize=8m", "-XX:+UseSerialGC")
    size = ask(target, "size Woven$Work")
    ask(target, "churn 2")

    def metaspace_after(count):
        for index in range(count):
            with probe(target, *kinds[index % len(kinds)]).stop().process:
                pass
            # JDK 8 counts freed blocks as used, so its figure is the peak between collections.
            if index % 20 == 0:
                ask(target, "metaspace")
        return int(ask(target, "metaspace"))

    early, late = metaspace_after(rounds // 2), metaspace_after(rounds // 2)
    # The old versions of a round take 16 KB. JDK 8 never reuses the smallest of their blocks.
    assert late - early < 400_000 + (4000 if jvm.version == 8 else 500) * (rounds // 2)
    assert (ask(target, "release"), ask(target, "size Woven$Work")) == ("0", size)


def test_reflection_sees_no_change(jvm, start, probe):
    source = WORKLOADS / "jvm/Reflected.java"
    folder = cached_folder(
        f"{jvm.name}-{source.stem}-parameters", f"{jvm.home}\n{source.read_text()}",
        lambda output: run([jvm.tool("javac"), "-parameters", "-d", output, source]))
    target = start([jvm.tool("java"), "-cp", folder, source.stem])
    facts = ask(target, "")
    assert "final java.lang.String reason" in facts and "OfType" in facts
    probing = probe(target, "trace", "Reflected$*.work", "--when", "arg0 == 1")
    assert ask(target, "") == facts
    assert len(probing.stop().hits) == 2
    assert ask(target, "") == facts
    probing = probe(target, "trace", "Reflected$Marked.work", "--when", "reason == 'none'")
    assert ask(target, "") == facts
    assert len(probing.stop().hits) == 1
