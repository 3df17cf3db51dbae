"""The Churn workload as the subject of a trial."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testbed.cache import cached_folder
from testbed.footprint import footprint
from testbed.paths import WORKLOADS
from testbed.process import Process, run
from testbed.runtimes import Runtime

BUSY = 0
CALM = 40  # Milliseconds between steps.


class Harm(RuntimeError):
    """A trial has failed."""


def require(promise: object, broken: str) -> None:
    if not promise:
        raise Harm(broken)


@dataclass(frozen=True)
class Setup:
    """A runtime with one of its collectors."""
    runtime: Runtime
    collector: str
    flags: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.runtime.name} {self.collector}"


def setups_of(runtime: Runtime) -> list[Setup]:
    """The usual collector comes first. Heaps are small and fixed, so that growth is a leak."""
    if runtime.family == "dotnet":
        small = {"DOTNET_GCgen0size": "400000", "DOTNET_GCHeapHardLimit": "10000000"}
        return [Setup(runtime, "workstation", env=small),
                Setup(runtime, "server", env={**small, "DOTNET_gcServer": "1"}),
                Setup(runtime, "blocking", env={**small, "DOTNET_gcConcurrent": "0"})]
    fixed = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch"]
    collectors = ["G1", "Parallel", "Serial"]
    collectors += ["Z", "Shenandoah"] if runtime.version >= 17 else ["ConcMarkSweep"]
    return [Setup(runtime, name, [f"-XX:+Use{name}GC", *fixed]) for name in collectors]


def _library_churner() -> Path:
    source = WORKLOADS / "native" / "libraries.c"

    def build(folder: Path) -> None:
        run(["cc", "-O1", "-shared", "-fPIC", "-o", folder / "libraries.so", source, "-pthread"])

    return cached_folder("libraries", source.read_text(), build) / "libraries.so"


def _what_it_said(process: Process) -> str:
    # From JDK 21 on, a JVM announces each agent that is attached.
    noise = re.compile(r"^(ALIVE |WARNING: (A JVM TI agent|If a serviceability|Dynamic load)).*\n",
                       re.MULTILINE)
    return noise.sub("", process.stdout + process.stderr)


def anonymous_mb(pid: int) -> float:
    """Its memory that no file backs."""
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(map(int, re.findall(r"^Rss(?:Anon|Shmem):\s+(\d+)", status, re.MULTILINE))) / 1024


class Target(Process):
    def __init__(self, setup: Setup, pause_ms: int, folder: Path) -> None:
        super().__init__(setup.runtime.workload("Churn", pause_ms, flags=setup.flags), cwd=folder,
                         env={**setup.env, "LD_PRELOAD": str(_library_churner()),
                              "LIBRARIES_PAUSE_MS": str(10 + 10 * pause_ms)})
        self._setup = setup
        self._folder = folder
        self._questions = itertools.count()
        self.wait_for("READY")

    def __enter__(self) -> "Target":
        return self

    def check_alive(self) -> None:
        """Each of its threads still makes steps."""
        question = f"{next(self._questions)}\n"
        self.write(question)
        self.wait_for(f"ALIVE {question}")

    def settled_footprint(self) -> dict[str, object]:
        """The least of several, since its own loading holds descriptors for moments."""
        self.wait_until(lambda: not footprint(self.pid)["threads"], "the agent's threads to end")
        looks = []
        for _ in range(3):
            self.check_alive()
            looks.append(footprint(self.pid))
        return min(looks, key=lambda look: int(str(look["descriptors"])))

    def finish(self) -> None:
        """It must end well, having printed what it prints when it is left alone."""
        self.check_alive()
        self.wait(check=True)
        require(_what_it_said(self) == _unprofiled_output(self._setup, self._folder),
                f"its output has changed: {self!r}")


def _unprofiled_output(setup: Setup, folder: Path) -> str:
    """With the same collector, of which a runtime may have something to say."""
    command = setup.runtime.workload("Churn", CALM, flags=setup.flags)
    return _what_it_said(run(command, cwd=folder, env=setup.env))
