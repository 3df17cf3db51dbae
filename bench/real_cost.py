"""The CPU time per sample on warm H2, whose stacks vary and whose data fill the caches.

H2's own pace is too uneven to show a pause, so each part of the cost is read from a CPU clock.
"""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from clocks import agent_threads, process_cpu, processes_naming, thread_cpu
from command import markdown_table
from peers import Contest
from preloads import Counter, preloaded
from profilers import Profiler, Session
from programs import H2
from tables import INTERVALS_MS, summary
from testbed.process import TIMEOUT_SECONDS, Process
from trial import SETTLE_SECONDS

WINDOWS = 5
WARM_UP_WINDOWS = 20


@dataclass(frozen=True)
class Reading:
    own_work: int  # The target's nanoseconds, less the profiler's.
    nanoseconds: tuple[int, int, int]  # In the handler, the agent's threads and the recorder.


def clocked(command: list[str]) -> contextlib.AbstractContextManager[tuple[Process, Counter]]:
    """Starts it with a counter of the nanoseconds in the profilers' signal handlers."""
    return preloaded(command, "handler_clock.c")


def windows(target: Process, session: Session, counter: Counter, seconds: float,
            count: int = WINDOWS) -> Iterator[list[float]]:
    """For each window, the microseconds per sample of each part."""
    time.sleep(SETTLE_SECONDS)
    threads, helpers = list(agent_threads(target.pid)), processes_naming(session.output)

    def read() -> Reading:
        in_handler = counter.read()
        in_threads = sum(map(thread_cpu, threads))
        return Reading(process_cpu(target.pid) - in_handler - in_threads,
                       (in_handler, in_threads, sum(map(process_cpu, helpers))))

    for _ in range(count):
        before = read()
        target.wait_for_cpu(seconds)
        after = read()
        if after.nanoseconds[0] == before.nanoseconds[0]:
            raise RuntimeError("the profiler's signal handler was not seen to run")
        # Not the number of signals: hotwick also takes some to find system calls.
        samples = (after.own_work - before.own_work) / (session.interval_ms * 1e6)
        yield [(end - start) / 1000 / samples
               for start, end in zip(before.nanoseconds, after.nanoseconds)]


def _rows(contest: Contest, profiler: Profiler, seconds: float) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        command = H2(contest.runtime).command(Path(folder), TIMEOUT_SECONDS)
        with clocked(command) as (target, counter):
            target.wait_for_cpu(WARM_UP_WINDOWS * seconds)
            for interval in INTERVALS_MS:
                session = Session(target.pid, interval, Path(folder) / f"samples-{interval}")
                with profiler.sampling(session):
                    costs = list(windows(target, session, counter, seconds))
                yield [f"{interval} ms, {profiler.name}", *map(summary, zip(*costs)),
                       summary([sum(parts) for parts in costs])]


def measure(contest: Contest, seconds: float) -> str:
    """`seconds` is the target's CPU time in one window."""
    if obstacle := H2(contest.runtime).obstacle():
        return f"H2 skipped: {obstacle}."
    rows = [row for profiler in contest.profilers if profiler.samples_in_a_signal_handler
            for row in _rows(contest, profiler, seconds)]
    return markdown_table(
        ["CPU per sample on H2 (µs)", "Handler", "Agent's threads", "Recorder", "All"],
        sorted(rows, key=lambda row: -int(row[0].split()[0])))
