"""Readings of processes and threads: their CPU time, their memory and the moment of their end."""

import contextlib
import os
import select
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from testbed.process import TIMEOUT_SECONDS, Argument, Process


def process_cpu(pid: int) -> int:
    """In nanoseconds, from the clock that clock_getcpuclockid(3) names. /proc counts in ticks."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def thread_cpu(task: Path) -> int:
    return int((task / "schedstat").read_text().split()[0])


def thread_times(pid: int) -> dict[Path, int]:
    times = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            times[task] = thread_cpu(task)
    return times


def agent_threads(pid: int) -> Iterator[Path]:
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if (task / "comm").read_text().startswith(("hotwick", "Async-profiler")):
                yield task


def processes_naming(path: Path) -> list[int]:
    pids = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if os.fsencode(path) in command_line.read_bytes():
                pids.append(int(command_line.parent.name))
    return pids


def resident_mb(pid: int) -> float:
    """From the page tables. The counts in `status` lag behind them."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(rollup[rollup.index("Rss:") + 1]) * 1024 / 1e6


def await_exit(process: Process) -> None:
    """Returns at once when it has succeeded. `Process.wait` looks only every 50 ms."""
    with open(os.pidfd_open(process.pid), "rb") as end:
        select.select([end], [], [], TIMEOUT_SECONDS)
    process.wait(check=True)


def run_promptly(command: Sequence[Argument]) -> float:
    """Returns the seconds that it took."""
    began = time.monotonic()
    with Process(command) as process:
        await_exit(process)
        return time.monotonic() - began
