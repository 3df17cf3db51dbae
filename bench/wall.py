"""Measures what sampling the wall time of 1,000 sleeping threads costs, at 10 ms.

docs/performance.md describes the method.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from clocks import process_cpu, processes_naming
from command import at_least, describe_machine, find_contests, new_parser, run_main
from profilers import Sampler, async_profiling, recording
from tables import OURS, ratio_table
from testbed.process import Process
from testbed.runtimes import Runtime

SLEEPERS = 1000
INTERVAL = "10ms"
WARM_UP_SECONDS = 3
SETTLE_SECONDS = 1
WINDOW_SECONDS = 3  # Whole seconds, so that each sleeper wakes equally often in each.


def _hotwick(pid: int, output: Path) -> contextlib.AbstractContextManager[None]:
    return recording(pid, "-e", "wall", "-i", INTERVAL, "-o", str(output))


def _load(pids: list[int]) -> float:
    """The percentage of a core that these processes use."""
    time.sleep(SETTLE_SECONDS)
    began, cpu = time.monotonic_ns(), sum(map(process_cpu, pids))
    time.sleep(WINDOW_SECONDS)
    return 100 * (sum(map(process_cpu, pids)) - cpu) / (time.monotonic_ns() - began)


def _take_turns(runtime: Runtime, samplers: dict[str, Sampler],
                turns: int) -> Iterator[tuple[str, float]]:
    """The samplers take turns on one process, each set against the times just around it."""
    with (tempfile.TemporaryDirectory() as folder,
          Process(runtime.workload("Sleepers", SLEEPERS)) as target):
        target.wait_for("READY")
        time.sleep(WARM_UP_SECONDS)
        output = Path(folder) / "samples"
        before = _load([target.pid])
        for name, sampler in turns * list(samplers.items()):
            print(f"{name} on {runtime.name}", file=sys.stderr)
            with sampler(target.pid, output):
                helpers = processes_naming(output)
                if name == OURS and not helpers:
                    raise RuntimeError("cannot find the recorder to count its CPU")
                during = _load([target.pid, *helpers])
            after = _load([target.pid])
            yield name, during - (before + after) / 2
            before = after


def added_loads(runtime: Runtime, asprof: Path | None, turns: int) -> dict[str, list[float]]:
    """The percentages of a core, by the profiler's name."""
    samplers: dict[str, Sampler] = {OURS: _hotwick}
    if runtime.family == "jdk" and asprof:
        samplers["async-profiler"] = partial(async_profiling, asprof,
                                             ["-e", "wall", "-i", INTERVAL])
    loads = defaultdict(list)
    for name, load in _take_turns(runtime, samplers, turns):
        loads[name].append(load)
    return loads


def _measure(runtime: Runtime, options: argparse.Namespace) -> str:
    loads = added_loads(runtime, options.async_profiler, options.turns)
    return ratio_table(f"Added on {runtime.name} (% of a core)", {"All CPU": loads})


def main() -> None:
    parser = new_parser("bench/wall", __doc__)
    parser.add_argument("--turns", type=at_least(1), default=5, metavar="N",
                        help="the recordings by each profiler (default: 5, about 2.5 minutes)")
    options = parser.parse_args()
    contests, notes = find_contests(options)
    print(f"{describe_machine()} Medians of {options.turns}, with their range.", *notes,
          *(_measure(contest.runtime, options) for contest in contests), sep="\n\n")


if __name__ == "__main__":
    run_main("bench/wall", main)
