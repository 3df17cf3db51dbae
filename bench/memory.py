"""Measures what sampling allocations and following their objects costs, at 500 MB a second.

docs/performance.md describes the method.
"""

import argparse
import contextlib
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from clocks import process_cpu, processes_naming, thread_cpu, thread_times
from command import at_least, describe_machine, find_contests, new_parser, run_main
from profilers import Sampler, async_profiling, recording
from tables import OURS, ratio_table
from testbed.process import Process
from testbed.runtimes import Runtime

STEP_SECONDS = 0.1  # What one of Churn's lines stands for.
SETTLE_STEPS = 3
WINDOW_STEPS = 10
TURNS = 6
PARTS = ("The allocating thread", "All CPU")


def _hotwick(pid: int, output: Path) -> contextlib.AbstractContextManager[None]:
    return recording(pid, "-e", "alloc,live", "-o", str(output))


def _await_steps(target: Process, count: int) -> int:
    """Returns how many there have been."""
    wanted = target.stdout.count("STEP") + count
    target.wait_until(lambda: target.stdout.count("STEP") >= wanted, "its allocations")
    return target.stdout.count("STEP")


def _allocating_thread(target: Process) -> Path:
    """The busiest from now on: another may have done more at the start."""
    before = thread_times(target.pid)
    _await_steps(target, SETTLE_STEPS)
    after = thread_times(target.pid)
    return max(after, key=lambda task: after[task] - before.get(task, 0))


def _load(target: Process, thread: Path, helpers: list[int]) -> list[float]:
    """For each part, its percentage of a core."""
    def read(steps: int) -> tuple[int, int, int]:
        return (_await_steps(target, steps), thread_cpu(thread),
                sum(map(process_cpu, [target.pid, *helpers])))

    start, end = read(SETTLE_STEPS), read(WINDOW_STEPS)
    seconds = (end[0] - start[0]) * STEP_SECONDS
    return [(end[part] - start[part]) / 1e7 / seconds for part in (1, 2)]


def _added_loads(runtime: Runtime, sampler: Sampler) -> Iterator[list[float]]:
    """The program's own load drifts, so each turn is set against the times just around it."""
    java = runtime.family == "jdk"
    command = runtime.program(Path(__file__).parent / "apps" / f"Churn.{'java' if java else 'cs'}",
                              flags=["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"] if java else [])
    with tempfile.TemporaryDirectory() as folder, Process(command) as target:
        target.wait_for("READY")
        thread, output = _allocating_thread(target), Path(folder) / "samples"
        before = _load(target, thread, [])
        for _ in range(TURNS):
            with sampler(target.pid, output):
                during = _load(target, thread, processes_naming(output))
            after = _load(target, thread, [])
            yield [load - (early + late) / 2 for early, load, late in zip(before, during, after)]
            before = after


def _measure(runtime: Runtime, options: argparse.Namespace) -> str:
    if runtime.name == "jdk-8":
        return "jdk-8 skipped: it cannot sample allocations."
    samplers: dict[str, Sampler] = {OURS: _hotwick}
    if runtime.family == "jdk" and options.async_profiler:
        samplers["async-profiler"] = partial(async_profiling, options.async_profiler,
                                             ["--alloc", "512k", "--live"])
    rows: dict[str, dict[str, list[float]]] = {part: defaultdict(list) for part in PARTS}
    for number in range(1, options.rounds + 1):
        print(f"round {number} of {options.rounds}: {runtime.name}", file=sys.stderr)
        for name, sampler in samplers.items():
            for loads in _added_loads(runtime, sampler):
                for part, load in zip(PARTS, loads):
                    rows[part][name].append(load)
    return ratio_table(f"Added on {runtime.name} (% of a core)", rows)


def main() -> None:
    parser = new_parser("bench/memory", __doc__)
    parser.add_argument("--rounds", type=at_least(1), default=4, metavar="N",
                        help="the processes for each profiler (default: 4, about 4 minutes)")
    options = parser.parse_args()
    contests, notes = find_contests(options)
    print(f"{describe_machine()} Medians of {options.rounds * TURNS}, with their range.", *notes,
          *(_measure(contest.runtime, options) for contest in contests), sep="\n\n")


if __name__ == "__main__":
    run_main("bench/memory", main)
