"""What the IL rewriter writes is compiled by the real JIT, and does what the original did."""

import json
import re
import shutil

import pytest

from testbed.cache import cached_folder
from testbed.paths import WORKLOADS
from testbed.probing import Probe, line_of
from testbed.process import run

UNTIERED = {"DOTNET_TieredCompilation": "0"}
VARIABLES = WORKLOADS / "dotnet/Variables.cs"
# An async method's probe is in its MoveNext. No name matches the compiler's own helpers.
UNWOVEN = re.compile(r"^async |\+<[^+]*(\.\.c?ctor|\.SetStateMachine)$")


def lines_of(process, word):
    return re.findall(rf"^{word} (.*)", process.stdout, re.MULTILINE)


def launch(hotwick, command, *words, env=None):
    return Probe(hotwick.run(*words, "--json", "--max-cost", 0, "--", *command, env=env))


@pytest.fixture(scope="session")
def results(dotnet):
    """What the work gives without probes."""
    plain = run(dotnet.workload("Rewritten", "System.Linq", "System.Linq.Buffer"), env=UNTIERED)
    assert len(lines_of(plain, "KEPT")) == plain.figures["compiled"]
    return lines_of(plain, "GIVES")


@pytest.mark.parametrize("assembly, methods", [("System.Linq", 800), ("System.Text.Json", 3000)])
def test_every_method_of_a_library(dotnet, hotwick, results, assembly, methods):
    probe = launch(hotwick, dotnet.workload("Rewritten", assembly, assembly),
                   "trace", f"{assembly}.*", "--args", "--rate", 100, env=UNTIERED)
    assert lines_of(probe.process, "INVALID") == []
    assert lines_of(probe.process, "UNTRIED") == []
    assert [name for name in lines_of(probe.process, "KEPT") if not UNWOVEN.search(name)] == []
    assert probe.process.figures["compiled"] > methods
    assert lines_of(probe.process, "GIVES") == results
    assert sum(summary["calls"] for summary in probe.summaries.values()) > 1000
    assert probe.hits


@pytest.mark.parametrize("words", [
    ["trace"],
    ["watch", "--reads", "--rate", 100],
    ["inject", "--delay", "1us", "--share", "1%", "--allow-changes"],
], ids=lambda words: words[0])
def test_other_probes_keep_a_librarys_results(dotnet, hotwick, results, words):
    probe = launch(hotwick, dotnet.workload("Rewritten", "System.Linq", "System.Linq"),
                   words[0], "System.Linq.*", *words[1:], env=UNTIERED)
    assert lines_of(probe.process, "INVALID") == []
    assert lines_of(probe.process, "GIVES") == results
    assert sum(summary["calls"] for summary in probe.summaries.values()) > 1000


@pytest.fixture(scope="session")
def tail_calls(dotnet):
    """The command of a program in F#, whose compiler comes with the SDK."""
    source = WORKLOADS / "dotnet/TailCalls.fs"
    tools = max(dotnet.home.glob(f"sdk/{dotnet.version}.*/FSharp"))
    pack = max(dotnet.home.glob(f"packs/Microsoft.NETCore.App.Ref/{dotnet.version}.*"))

    def build(folder):
        shutil.copy(tools / "FSharp.Core.dll", folder)
        run([dotnet.host, tools / "fsc.dll", "--optimize+", "--tailcalls+", "--noframework",
             "--targetprofile:netcore", "--nocopyfsharpcore", f"-r:{folder}/FSharp.Core.dll",
             *(f"-r:{path}" for path in pack.glob("ref/*/*.dll")), f"-o:{folder}/TailCalls.dll",
             source])
        framework = {"name": "Microsoft.NETCore.App", "version": f"{dotnet.version}.0.0"}
        (folder / "TailCalls.runtimeconfig.json").write_text(
            json.dumps({"runtimeOptions": {"framework": framework}}))

    folder = cached_folder(f"{dotnet.name}-TailCalls", f"{tools}\n{source.read_text()}", build)
    return [dotnet.host, folder / "TailCalls.dll"]


def test_tail_calls_use_no_stack(hotwick, tail_calls):
    probe = launch(hotwick, tail_calls, "trace", "TailCalls.*", "--args", "--rate", 10)
    assert lines_of(probe.process, "GIVES") == ["True", "word", "1.5", "ball"]
    calls = {name: summary["calls"] for name, summary in probe.summaries.items()}
    assert calls["TailCalls.wide<string>"] == calls["TailCalls.wide<decimal>"] == 200_000
    assert calls["TailCalls.Passer<string>.Play"] == 200_001


@pytest.mark.parametrize("env", [{}, UNTIERED], ids=["tiered", "optimised"])
@pytest.mark.parametrize("words", [
    ["trace", "Failing.*", "--args"],
    ["step", "Failing.*", "--limit", 9],
    ["inject", "Failing.*", "--delay", "1us", "--allow-changes"],
    ["watch", "Failing.depth", "--reads"],
    ["log", f"Variables.cs:{line_of(VARIABLES, 'line: failing')}", "{item}"],
], ids=lambda words: words[0])
def test_a_stack_trace_keeps_its_lines(dotnet, hotwick, words, env):
    def trace_of(process):
        return re.findall(r"^   at .*:line \d+$", process.stdout, re.MULTILINE)

    command = dotnet.workload("Variables")
    plain = trace_of(run(command, env=env))
    assert len(plain) == 4
    probe = launch(hotwick, command, *words, env=env)
    assert probe.hits
    assert trace_of(probe.process) == plain
