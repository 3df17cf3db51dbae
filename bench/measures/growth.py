"""How hotwick's own cost grows with ten times the threads, depth, methods and duration."""

import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from clocks import agent_threads, process_cpu, processes_naming, resident_mb, thread_cpu
from command import markdown_table
from measures.crowd import Shape, crowd
from peers import Contest
from profilers import Hotwick, Session
from tables import summary
from testbed.runtimes import Runtime

MOST_ROUNDS = 3
SECONDS = 2
BASE = Shape(idle=100, depth=20, methods=1000)
CASES = {"100 threads, depth 20, 1,000 methods, 2 s": (BASE, SECONDS),
         "1,000 threads": (replace(BASE, idle=1000), SECONDS),
         "depth 200": (replace(BASE, depth=200), SECONDS),
         "10,000 methods": (replace(BASE, methods=10_000), SECONDS),
         "20 s": (BASE, 10 * SECONDS)}
COLUMNS = ["Our CPU (ms)", "Added to the target (MB)", "Recorder (MB)", "File (KB)"]


def _figures(runtime: Runtime, shape: Shape, seconds: float) -> list[float]:
    profiler = Hotwick()
    with tempfile.TemporaryDirectory() as folder, crowd(runtime, shape) as target:
        session = Session(target.pid, 1, Path(folder) / "samples")
        time.sleep(0.5)
        before = resident_mb(target.pid)
        with profiler.sampling(session):
            time.sleep(seconds)
            recorders = processes_naming(session.output)
            cpu = (sum(map(thread_cpu, agent_threads(target.pid))) +
                   sum(map(process_cpu, recorders)))
            figures = [cpu / 1e6, resident_mb(target.pid) - before,
                       sum(map(resident_mb, recorders))]
        return [*figures, profiler.profile(session).path.stat().st_size / 1e3]


def measure(contests: list[Contest], rounds: int) -> str:
    taken = defaultdict(list)
    for contest in min(rounds, MOST_ROUNDS) * contests:
        print(f"growth on {contest.runtime.name}", file=sys.stderr)
        for name, case in CASES.items():
            taken[f"{contest.runtime.name}: {name}"].append(_figures(contest.runtime, *case))
    return markdown_table(["At 1 ms", *COLUMNS],
                          [[name, *map(summary, zip(*runs))] for name, runs in taken.items()])
