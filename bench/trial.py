"""One measurement: a fresh Slices process, with one profiler attached or with none."""

import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from clocks import process_cpu, processes_naming, thread_cpu, thread_times
from peers import Contest
from profilers import Profiler, Session
from testbed.process import Process

# Lets the work that an attach sets off, such as compiling a profiler's own code, die down.
SETTLE_SECONDS = 0.5


@dataclass(frozen=True)
class Load:
    """Both are shares of one core."""

    lost: float  # Time that the busy thread was kept from its work.
    elsewhere: float  # CPU time of the target's other threads and the profiler's processes.


@dataclass(frozen=True)
class Trial:
    load: Load
    rate: float
    attach_seconds: float


def busiest_thread(pid: int) -> Path:
    times = thread_times(pid)
    return max(times, key=lambda task: times[task])


def _cpu_elsewhere(pid: int, busy_thread: Path, helpers: list[int]) -> int:
    while True:
        busy, whole = thread_cpu(busy_thread), process_cpu(pid)
        if busy == thread_cpu(busy_thread):  # Otherwise a tick fell between the readings.
            return whole - busy + sum(map(process_cpu, helpers))


def observe(target: Process, busy_thread: Path, helpers: list[int], seconds: float) -> Load:
    time.sleep(SETTLE_SECONDS)
    printed, began = len(target.stdout), time.monotonic_ns()
    cpu = _cpu_elsewhere(target.pid, busy_thread, helpers)
    time.sleep(seconds)
    target.wait_until(lambda: "LOST " in target.stdout[printed:], "a window")  # On a busy machine.
    cpu = _cpu_elsewhere(target.pid, busy_thread, helpers) - cpu
    elapsed = time.monotonic_ns() - began
    windows = re.findall(r"^LOST (\S+)\n", target.stdout[printed:], re.MULTILINE)
    # Sampling costs the same in every window, and the machine's noise only ever adds to that.
    return Load(sorted(map(float, windows))[len(windows) // 10], cpu / elapsed)


def _start(contest: Contest, depth: int) -> Process:
    return Process(contest.runtime.workload("Slices", depth, flags=contest.flags))


def measure_baseline(contest: Contest, depth: int, seconds: float) -> Load:
    with _start(contest, depth) as target:
        target.wait_for("READY")
        return observe(target, busiest_thread(target.pid), [], seconds)


def measure(contest: Contest, profiler: Profiler, depth: int, interval_ms: float,
            seconds: float) -> Trial:
    with tempfile.TemporaryDirectory() as folder:
        with _start(contest, depth) as target:
            target.wait_for("READY")
            busy_thread = busiest_thread(target.pid)
            session = Session(target.pid, interval_ms, Path(folder) / "samples")
            began = time.monotonic()
            with profiler.sampling(session):
                attach_seconds = time.monotonic() - began
                helpers = processes_naming(session.output)
                if profiler.has_own_process and not helpers:
                    raise RuntimeError(f"cannot find {profiler.name}'s process to count its CPU")
                load = observe(target, busy_thread, helpers, seconds)
        return Trial(load, profiler.rate(session), attach_seconds)
