"""Finds the profilers that can be compared on each runtime."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from profilers import AsyncProfiler, DotnetTrace, FlightRecorder, Hotwick, Profiler
from testbed import dotnet_trace
from testbed.process import run
from testbed.runtimes import Dotnet, Jvm, Runtime


@dataclass
class Contest:
    runtime: Runtime
    profilers: list[Profiler] = field(default_factory=lambda: [Hotwick()])
    flags: tuple[str, ...] = ()  # Of the target, whichever profiler is attached.
    notes: list[str] = field(default_factory=list)  # The peers' versions, and who is skipped.


def find_asprof(path: Path) -> Path | None:
    """`path` is the launcher itself, or the folder of a release or a build."""
    candidates = (path, path / "bin" / "asprof", path / "build" / "bin" / "asprof")
    return next((file.resolve() for file in candidates
                 if file.is_file() and os.access(file, os.X_OK)), None)


def jvm_contest(jvm: Jvm, asprof: Path | None) -> Contest:
    contest = Contest(jvm)
    if asprof:
        contest.profilers.append(AsyncProfiler(jvm, asprof))
        contest.notes.append(run([asprof, "--version"]).stdout.splitlines()[0])
    else:
        contest.notes.append("async-profiler skipped: give its path with --async-profiler")
    if Path(jvm.tool("jfr")).exists():
        contest.profilers.append(FlightRecorder(jvm))
        contest.flags = FlightRecorder.TARGET_FLAGS
    else:
        contest.notes.append("JFR skipped: this JDK has no jfr tool")
    return contest


def dotnet_contest(dotnet: Dotnet) -> Contest:
    contest = Contest(dotnet)
    if library := dotnet_trace.library(dotnet):
        contest.profilers.append(DotnetTrace(dotnet, library))
        version = run([dotnet.host, library, "--version"]).stdout.partition("+")[0].strip()
        contest.notes.append(f"dotnet-trace {version}")
    else:
        contest.notes.append("dotnet-trace skipped: `dotnet tool install dotnet-trace` failed")
    return contest
