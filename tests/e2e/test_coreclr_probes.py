"""Probes in the kinds of method that .NET compiles differently, and what is left after them."""

import calendar
import json
import shutil
import signal
from pathlib import Path

import pytest

from testbed.paths import WORKLOADS
from testbed.probing import Probe, ask, line_of

SOURCE = WORKLOADS / "dotnet/Recompiled.cs"
UNLIMITED = ("--max-cost", "0")


def do(target, command, count=1):
    return ask(target, f"{command} {count}")


class Session(Probe):
    """A probe of Recompiled.cs. At a launch, the target is the command itself."""

    def __init__(self, process, target):
        super().__init__(process)
        self.target = target

    def do(self, command, count=1):
        return do(self.target, command, count)

    def end(self):
        return self.finish() if self.process is self.target else self.stop()

    @property
    def calls(self):
        return {method: summary["calls"] for method, summary in self.summaries.items()}


@pytest.fixture
def run_program(dotnet, start):
    return lambda env=None: start(dotnet.workload("Recompiled"), env=env)


@pytest.fixture
def attach(probe):
    return lambda target, *words: Session(probe(target, *words, *UNLIMITED).process, target)


@pytest.fixture(params=["launched", "attached"])
def begin(request, dotnet, hotwick, start, run_program, attach):
    """Sets a probe. An attach comes after the commands of `first`."""
    def set_probe(*words, first=(), env=None):
        if request.param == "launched":
            process = start([hotwick.path, *words, "--json", *UNLIMITED, "--",
                             *dotnet.workload("Recompiled")], env=env)
            return Session(process, process)
        program = run_program(env)
        for command in first:
            do(program, command)
        return attach(program, *words)

    return set_probe


@pytest.mark.parametrize("env", [{}, {"DOTNET_TieredCompilation": "0"}], ids=["tiers", "no-tiers"])
def test_counts_an_inlined_method(begin, env):
    trace = begin("trace", "Small.Twice", first=["Inlined"], env=env)
    assert trace.do("Inlined", 1000) == "1000000"
    assert trace.end().calls == {"Small.Twice": 1000}


def test_an_inliner_gets_its_old_code_back(run_program, attach):
    program = run_program()
    before = do(program, "Where")
    trace = attach(program, "trace", "Small.Twice")
    assert before.startswith("Inliner+") and do(program, "Where").startswith("Twice+")
    assert "already running" in trace.end().process.stderr
    assert do(program, "Where") == before


@pytest.mark.parametrize("command, caller", [("Where", "Inliner"), ("WhereFar", "FarInliner")])
def test_a_caller_that_was_optimised_meanwhile_inlines_afterwards(run_program, attach, command,
                                                                  caller):
    program = run_program()
    for _ in range(3):
        trace = attach(program, "trace", "Small.Twice")
        assert trace.do(command).startswith("Twice+")
        assert trace.end().calls == {"Small.Twice": 1}
        assert do(program, command).startswith(f"{caller}+")


def test_counts_a_method_that_precompiled_code_has_inlined(begin):
    trace = begin("trace", "System.DateTime.IsLeapYear", first=["Precompiled"])
    assert int(trace.do("Precompiled", 1000)) == 28_000 + calendar.leapdays(1, 1001)
    assert trace.end().calls == {"System.DateTime.IsLeapYear": 1000}


def test_counts_in_an_assembly_that_is_loaded_later(begin):
    trace = begin("trace", "Complex.Add", "--wait")
    assert trace.do("Late", 1000) == "500500"
    assert trace.end().calls == {"System.Numerics.Complex.Add": 1000}


def test_finds_the_inliners_in_an_assembly_that_is_loaded_later(begin, request):
    trace = begin("trace", "Complex.op_Addition", "--args", "--wait")
    if request.node.callspec.params["begin"] == "attached":
        trace.process.wait_until(lambda: trace.do("Late") and trace.hits, "a hit")
        trace.process.wait_for("were missed for a moment")
    trace.do("Late", 5)
    assert [hit["args"][0]["m_real"] for hit in trace.end().hits[-5:]] == [0, 1, 2, 3, 4]


def test_tells_instantiations_apart(begin):
    trace = begin("trace", "Box.Work", "Box.Pick", "Box.Later", first=["Generic"])
    assert trace.do("Generic", 1000).isdigit()
    assert trace.end().calls == {
        "Box<string>.Work": 1000, "Box<System.Uri>.Work": 2000, "Box<int>.Work": 3000,
        "Box<string>.Pick<System.Uri>": 1000, "Box<System.Uri>.Pick<int>": 1000,
        "Box<string>.Later": 1000, "Box<int>.Later": 1000}


def test_probes_one_instantiation_of_shared_code(begin):
    trace = begin("trace", "Box<string>.Work", "--args")
    trace.do("Generic", 2)
    assert trace.end().calls == {"Box<string>.Work": 2}
    assert [(hit["args"], hit["result"]) for hit in trace.hits] == [(["text"], "text")] * 2


def test_times_an_async_method_to_its_completion(begin):
    trace = begin("trace", "Slow.*", "--when", "arg0 == 8 || arg0 == 9", first=["Async"])
    assert trace.do("Async", 1000) == "949500"
    assert trace.end().calls == {"Slow.Sum": 1000, "Slow.Maybe": 1000}
    assert trace.summaries["Slow.Sum"]["errors"] == 100
    assert trace.summaries["Slow.Sum"]["p50_ns"] > 20e6
    hits = {hit["args"][0]: hit for hit in trace.hits if hit["method"] == "Slow.Sum"}
    assert hits[8]["result"] == 9
    assert hits[9]["exception"] == {"$type": "System.InvalidOperationException", "message": "nine"}
    assert "MoveNext" not in trace.process.stderr


def test_refuses_collectible_code_and_lets_it_go(begin):
    trace = begin("trace", "Guest.Visit", "Box.Work", "--args")
    assert trace.do("Collectible", 50) == "alive=0"
    assert trace.end().calls == {"Guest.Visit": 0, "Box<Guest>.Work": 50}
    assert [hit["args"] for hit in trace.hits] == [[{"$type": "Guest", "Name": "guest"}]] * 50
    assert "cannot probe Guest.Visit: its assembly is collectible" in trace.process.stderr


ORDER = {"$type": "Order", "Colour": "Red", "Pair": {"$type": "Pair", "Left": 1, "Right": "r"},
         "Maybe": 3, "Price": 19.99, "Id": 7}
PAIR = {"$type": "Pair", "Left": 4, "Right": "four"}


def test_reads_each_kind_of_value(begin):
    trace = begin("trace", "Takes.*", "--args")
    trace.do("Values")
    assert {hit["method"]: hit["args"] for hit in trace.end().hits} == {
        "Takes.Numbers": [True, "é", -3, 2**64 - 1, 0.5, -1e100, -9],
        "Takes.Structs": ["Red", 5, 6, None, PAIR,
                          {"$type": "System.ValueTuple<int, string>", "Item1": 8,
                           "Item2": "eight"}],
        "Takes.Spelled": [-19.99, str(2**96 - 1), "01234567-89ab-cdef-0123-456789abcdef",
                          "2024-02-29T13:05:09Z"],
        "Takes.Objects": ["naïve 😀", 42, ORDER,
                          {"$type": "System.ArgumentException", "message": "bad"}, None],
        "Takes.Lists": [[1, 2], ["a", None],
                        {"$type": "System.Collections.Generic.Dictionary<string, int>", "k": 1},
                        [PAIR]],
        "Takes.Refs": [5, "set", PAIR, [-1, 2], "ett"]}
    assert trace.hits[0]["stack"][-3:] == ["Recompiled.Main", "Recompiled.Values", "Takes.Numbers"]
    assert "cannot probe Takes.getpid: it is extern" in trace.process.stderr


def test_a_call_that_threw_has_its_own_stack(begin):
    trace = begin("trace", "Gate.Dive", "--args")
    assert trace.do("Dive", 2) == "System.FormatException: deep"
    stacks = [hit["stack"][hit["stack"].index("Recompiled.Dive") + 1:] for hit in trace.end().hits]
    assert stacks == [["Gate.Dive"] * depth for depth in (3, 2, 1)]


def test_a_woven_caller_keeps_its_line(dotnet, hotwick):
    shown = hotwick.run("trace", "Gate.Dive", "--when", "depth == 0", "--",
                        *dotnet.workload("Recompiled"), stdin="Dive 1\n").stdout
    line = line_of(SOURCE, "dives")
    assert f"at Gate.Dive (Recompiled.cs:{line})\n    at Recompiled.Dive" in shown


def test_survives_references_that_point_nowhere(run_program, attach):
    trace = attach(run_program(), "trace", "Takes.Wild", "--args")
    assert trace.do("Wild") == ""
    null, *others = trace.end().hits[0]["args"]
    assert null is None and len(others) == 4
    assert all("$unreadable" in json.dumps(value) for value in others)


def test_a_condition_reads_fields_and_statics(begin):
    trace = begin("trace", "Order.Ship", "--when",
                  'count > limit && Region == "north" && Price < 20 && Colour == "Red" && Id == 7')
    trace.do("Ship", 8)
    assert [(hit["args"], hit["result"]) for hit in trace.end().hits] == [([6], 16), ([7], 17)]


def test_values_stay_right_while_collections_move_them(run_program, attach):
    program = run_program()
    before = do(program, "Churn", 5000)
    trace = attach(program, "trace", "Takes.Churn", "--args", "--rate", "100000")
    assert trace.do("Churn", 5000) == before
    assert trace.end().calls == {"Takes.Churn": 15_000}
    assert len(trace.hits) > 100
    assert all(hit["args"][0][0]["Id"] == int(hit["args"][1]) for hit in trace.hits)


def test_steps_through_a_call(begin):
    step = begin("step", "Gate.Steps")
    step.do("Steps")
    steps = {entry["line"]: entry["ns"] for entry in step.end().hits[0]["steps"]}
    assert list(steps) == [line_of(SOURCE, name) for name in ("first", "second", "sleeps", "last")]
    assert steps[line_of(SOURCE, "sleeps")] > 20e6


@pytest.mark.parametrize("fault, answer", [
    (["--return", "100"], "122"),
    (["--throw", "System.TimeoutException", "--message", "late"], "System.TimeoutException: late"),
    (["--delay", "1ms"], "33")], ids=["return", "throw", "delay"])
def test_injects_into_the_calls_that_are_chosen(begin, fault, answer):
    inject = begin("inject", "Order.Ship", *fault, "--when", "count == 1", "--allow-changes")
    assert inject.do("Ship", 3) == answer
    assert [hit["args"] for hit in inject.end().hits] == [[1]]


def test_the_death_of_the_cli_removes_the_probe(run_program, attach):
    program = run_program()
    before = do(program, "Where")
    inject = attach(program, "inject", "Small.Twice", "--return", "0", "--allow-changes")
    assert do(program, "Inlined", 10) == "10"
    inject.process.send_signal(signal.SIGKILL)
    program.wait_until(lambda: do(program, "Inlined", 10) == "100", "the true result")
    program.wait_until(lambda: do(program, "Where") == before, "the old code")


def test_calls_in_flight_finish_and_count_for_no_later_probe(run_program, attach):
    program = run_program()
    do(program, "Enter", 1)
    for number in (2, 3):
        trace = attach(program, "trace", "Gate.Wait*", "--args")
        do(program, "Enter", number)
        if number == 2:
            assert trace.end().calls == {"Gate.Wait": 0, "Gate.WaitAsync": 0}
    assert do(program, "Leave") == "18"
    assert trace.end().calls == {"Gate.Wait": 1, "Gate.WaitAsync": 1}
    assert [hit["args"] for hit in trace.hits] == [[3], [3]]


def test_the_program_can_end_while_its_threads_are_in_probes(begin):
    for _ in range(3):
        trace = begin("trace", "Box.*", "Recompiled.*", "--args")
        trace.do("Storm", 3)
        trace.wait_for_hits(20)
        trace.target.wait(check=True)
        assert trace.finish().calls["Box<string>.Work"] > 0


def test_attaches_while_assemblies_come_and_go(dotnet, start, probe):
    target = start(dotnet.workload("Unload", 1_000_000))
    for _ in range(5):
        trace = probe(target, "trace", "Unload.*", "Guest.*", "--args")
        trace.wait_for_hits(50)
        assert trace.stop().summaries["Unload.Round"]["errors"] == 0
    assert target.returncode is None


def test_a_probe_that_has_reached_its_limit_is_taken_out(dotnet, hotwick, start):
    launch = start([hotwick.path, "trace", "Small.Twice", "--args", "--limit", "1", "--",
                    *dotnet.workload("Recompiled")])
    assert do(launch, "Where").startswith("Twice+")
    launch.wait_until(lambda: do(launch, "Where").startswith("Inliner+"), "the method's own code")
    launch.wait(check=True)


def resident_bytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096


def test_adds_and_removes_a_probe_again_and_again(request, run_program, attach):
    rounds = 1000 if request.config.getoption("all_runtimes") else 40
    program = run_program()
    before = do(program, "Where")
    for number in range(rounds):
        trace = attach(program, "trace", "Small.Twice")
        assert do(program, "Inlined", 10) == "100"
        assert trace.end().calls == {"Small.Twice": 10}
        trace.process.close()
        if number == 9:
            settled = resident_bytes(program)
    assert do(program, "Where") == before
    # The runtime never frees a method's old versions.
    assert resident_bytes(program) - settled < (4 << 20) + rounds * (16 << 10)


def test_refusals_leave_the_program_as_it_was(run_program, hotwick):
    program = run_program()
    before = do(program, "Where")
    for words, reason in [
            (["trace", "Small.Twise"], "the nearest: Small.Twice"),
            (["trace", "Small.Twice", "--when", "y > 1"], "no argument or field called `y`"),
            (["trace", "Slow.Forget"], "it is async void"),
            (["trace", "System.Math.Sqrt"], "cannot probe System.Math.Sqrt"),
            (["trace", "System.String.get_Length"], "cannot probe System.String.get_Length"),
            (["step", "System.DateTime.IsLeapYear"], "no portable PDB"),
            (["inject", "Small.Twice", "--throw", "Order", "--allow-changes"], "not an exception"),
            (["inject", "Small.Twice", "--return", "text", "--allow-changes"], "cannot probe")]:
        refused = hotwick.run(*words, "--pid", program.pid, check=False)
        assert refused.returncode == 1 and reason in refused.stderr, refused
    assert do(program, "Where") == before


@pytest.mark.parametrize("name", [b"TaskCompletionSource", b"get_Id"], ids=["type", "method"])
def test_refuses_what_a_trimmed_runtime_cannot_run(dotnet, start, attach, tmp_path, name):
    framework = max(dotnet.home.glob(f"shared/Microsoft.NETCore.App/{dotnet.version}.*"))
    home = tmp_path / "dotnet"
    for folder in (framework, dotnet.home / "host"):
        shutil.copytree(folder, home / folder.relative_to(dotnet.home))
    core = home / framework.relative_to(dotnet.home) / "System.Private.CoreLib.dll"
    # To code that asks for it by name, what has another name is as good as gone.
    core.write_bytes(core.read_bytes().replace(name + b"\0", name[:-1] + b"_\0"))
    program = start([shutil.copy(dotnet.host, home), *dotnet.workload("Recompiled")[1:]])
    trace = attach(program, "trace", "Slow.Sum", "Small.Twice")
    assert trace.do("Async", 10) == "90"
    assert "cannot probe Slow.Sum: the program is trimmed" in trace.end().process.stderr
    shutil.rmtree(home)


def test_a_launch_gives_the_nearest_names_at_its_end(dotnet, hotwick):
    refused = hotwick.run("trace", "Small.Twise", "--", *dotnet.workload("Recompiled"), check=False)
    assert refused.returncode == 1 and "the nearest: Small.Twice" in refused.stderr


def test_refuses_when_another_profiler_has_the_main_slot(run_program, hotwick, other_profiler):
    program = run_program(other_profiler)
    refused = hotwick.run("trace", "Small.Twice", "--pid", program.pid, check=False)
    assert refused.returncode == 1 and "another profiler holds" in refused.stderr
    assert do(program, "Inlined", 10) == "100"
    hotwick.attach(program, "-d", "10ms")


def test_a_launch_leaves_the_main_slot_to_its_owner(dotnet, hotwick, other_profiler):
    refused = hotwick.run("trace", "Small.Twice", "--", *dotnet.workload("Recompiled"),
                          env=other_profiler, check=False)
    assert refused.returncode == 1 and "another profiler holds" in refused.stderr
