"""Measures what a traced call costs, and how fast the method is once the probe is gone.

async-profiler and JFR trace only on a JVM, and JFR only from JDK 25 on; .NET is compared with their
figures of the same run. docs/probes.md describes the method.
"""

import contextlib
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from clocks import process_cpu
from command import at_least, describe_machine, find_contests, markdown_table, new_parser, run_main
from tables import summary
from testbed.paths import HOTWICK
from testbed.probing import Probe, ask
from testbed.process import Process, run
from testbed.runtimes import Jvm, Runtime

APPS = Path(__file__).with_name("apps")
COUNTED, RECORDED = "counted", "recorded"
# Bursts, calls in each, and milliseconds between them. The pauses let every tool write each
# recorded call out, so that none looks cheap for dropping them.
LOADS = {COUNTED: (400, 50_000, 0), RECORDED: (200, 500, 5)}
PEERS = {COUNTED: "async-profiler --trace", RECORDED: "JFR method-trace"}

# Given the target's pid and a file, traces within its block. It yields its own processes.
Tracing = Callable[[int, Path], contextlib.AbstractContextManager[list[int]]]


@dataclass(frozen=True)
class Tracer:
    runtime: Runtime
    kind: str
    name: str
    tracing: Tracing


def _hotwick(runtime: Runtime, kind: str, *options: str) -> Tracer:
    method = runtime.method("Calls.work")

    @contextlib.contextmanager
    def tracing(pid: int, _: Path) -> Iterator[list[int]]:
        with Process([HOTWICK, "trace", method, *options, "--rate", 10_000_000, "--max-cost", 0,
                      "--json", "--pid", pid]) as process:
            process.wait_for("probing")
            yield [process.pid]
            site = Probe(process).stop().summaries[method]
        if site["calls"] == 0 or site["dropped"] + site["rate_limited"] > site["calls"] / 100:
            raise RuntimeError(f"hotwick left calls out: {site}")

    return Tracer(runtime, kind, " ".join(["hotwick trace", *options]), tracing)


def _async_profiler(jvm: Jvm, asprof: Path, kind: str) -> Tracer:
    @contextlib.contextmanager
    def tracing(pid: int, output: Path) -> Iterator[list[int]]:
        # With a threshold that no call passes, it times each call and keeps none.
        run([asprof, "start", "--trace", "Calls.work" + (":1s" if kind == COUNTED else ""),
             "-f", output, pid])
        yield []
        run([asprof, "stop", pid])

    return Tracer(jvm, kind, "async-profiler --trace", tracing)


def _flight_recorder(jvm: Jvm, kind: str) -> Tracer:
    setting = "method-timing" if kind == COUNTED else "method-trace"

    @contextlib.contextmanager
    def tracing(pid: int, output: Path) -> Iterator[list[int]]:
        run([jvm.tool("jcmd"), pid, "JFR.start", "name=calls", f"{setting}=Calls::work",
             f"filename={output}"])
        yield []
        run([jvm.tool("jcmd"), pid, "JFR.stop", "name=calls"])

    return Tracer(jvm, kind, f"JFR {setting}", tracing)


def _tracers(runtime: Runtime, asprof: Path | None) -> Iterator[Tracer]:
    yield _hotwick(runtime, COUNTED)
    yield _hotwick(runtime, COUNTED, "--time-all")
    yield _hotwick(runtime, RECORDED, "--args")
    for kind in LOADS:
        if isinstance(runtime, Jvm) and asprof:
            yield _async_profiler(runtime, asprof, kind)
        if isinstance(runtime, Jvm) and runtime.version >= 25:
            yield _flight_recorder(runtime, kind)


def _load(target: Process, kind: str, helpers: list[int]) -> tuple[float, float]:
    """The nanoseconds of a call: in its own thread, and as CPU time of all that takes part."""
    bursts, calls, pause_ms = LOADS[kind]
    for _ in range(2):  # The first lets the JIT catch up.
        cpu = -sum(map(process_cpu, [target.pid, *helpers]))
        own = float(ask(target, f"{bursts} {calls} {pause_ms}"))
        cpu += sum(map(process_cpu, [target.pid, *helpers]))
    return own, cpu / bursts / calls


def _warm(target: Process) -> float:
    """The time of a call, once the JIT has had the time to do its best."""
    ask(target, "400 50000 2")
    return _load(target, COUNTED, [])[0]


def _trial(tracer: Tracer) -> tuple[float, float, float]:
    """What is added to a call and to all CPU, and the time after removal over that before."""
    source = APPS / ("Calls.java" if isinstance(tracer.runtime, Jvm) else "Calls.cs")
    with tempfile.TemporaryDirectory() as folder, Process(tracer.runtime.program(source)) as target:
        target.wait_for("READY")
        before = _warm(target)
        plain = _load(target, tracer.kind, [])
        with tracer.tracing(target.pid, Path(folder) / "calls.jfr") as helpers:
            traced = _load(target, tracer.kind, helpers)
        return traced[0] - plain[0], traced[1] - plain[1], _warm(target) / before


def _table(kind: str, trials: dict[Tracer, list[tuple[float, float, float]]]) -> str:
    theirs = [added for tracer, figures in trials.items() for added, _, _ in figures
              if (tracer.kind, tracer.name) == (kind, PEERS[kind])]
    rows = []
    for tracer, figures in trials.items():
        if tracer.kind == kind:
            added, cpu, after = zip(*figures)
            ratio = f"{median(added) / median(theirs):.2f}" if theirs else "n/a"
            rows.append([f"{tracer.runtime.name}, `{tracer.name}`", summary(added), ratio,
                         summary(cpu), summary(after)])
    return markdown_table([f"A {kind} call", "Added to it (ns)", f"Over {PEERS[kind]}",
                           "All CPU added (ns)", "Time after removal, over before"], rows)


def main() -> None:
    parser = new_parser("bench/probes", __doc__)
    parser.add_argument("--turns", type=at_least(1), default=5, metavar="N",
                        help="the turns of each tool (default: 5)")
    options = parser.parse_args()
    contests, notes = find_contests(options)
    heading = f"{describe_machine()} Medians of {options.turns}, with the range."
    tracers = [tracer for contest in contests
               for tracer in _tracers(contest.runtime, options.async_profiler)]
    trials = defaultdict(list)
    for tracer in tracers * options.turns:
        print(f"{tracer.runtime.name}, {tracer.kind}: {tracer.name}", file=sys.stderr)
        trials[tracer].append(_trial(tracer))
    print(heading, *notes, *(_table(kind, trials) for kind in LOADS), sep="\n\n")


if __name__ == "__main__":
    run_main("bench/probes", main)
