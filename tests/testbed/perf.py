"""The real `perf`, pointed at one process, and what it makes of that process's generated code."""

import collections
import contextlib
import functools
import re
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

from testbed.process import Argument, Process, ProcessError, cpu_seconds, run

# Where a sample is that is in no ELF file: the perf map, what `perf inject` made, .NET's two kinds
# of files, and memory that perf knows nothing of.
_GENERATED = re.compile(r"/perf-\d+\.map$|/jitted-\d+-\d+\.so$|^/memfd:|\.dll$|^//anon|^\[unknown")
_SAMPLE = re.compile(r"\s*[0-9a-f]+ (.*) \(((?:[^()]|\(deleted\))*)\)")


class PerfData:
    def __init__(self, folder: Path, name: str = "perf.data") -> None:
        self._folder = folder
        self.path = folder / name

    def _perf(self, *arguments: Argument) -> list[Argument]:
        return ["perf", "--buildid-dir", self._folder / "build-ids", *arguments]

    @contextlib.contextmanager
    def recording(self, pid: int) -> Iterator[None]:
        """Brackets a block, once perf's own child has said that the events are on."""
        command = self._perf("record", "-k", "mono", "-e", "cpu-clock:u", "-F", 4000, "-N",
                             "-o", self.path, "-p", pid, "--", "sh", "-c", "echo ON; cat")
        for _ in range(3):
            with Process(command) as perf:
                perf.wait_until(lambda: "ON" in perf.stdout or perf.returncode is not None, "ON")
                # perf gives up silently if one of the runtime's threads ends as it lists them.
                if perf.returncode == 255 and not perf.stderr:
                    continue
                yield
                assert perf.wait() in (0, -signal.SIGTERM), perf
                return
        raise ProcessError(f"perf did not start: {perf!r}")

    def record(self, target: Process, pid: int | None = None) -> "PerfData":
        """Half a second of CPU time of `target`, or of its child `pid`."""
        busy = pid or target.pid
        with self.recording(busy):
            goal = cpu_seconds(busy) + 0.5
            target.wait_until(lambda: cpu_seconds(busy) >= goal, "CPU time")
        return self

    def inject(self) -> "PerfData":
        injected = PerfData(self._folder, "perf.jit.data")
        run(self._perf("inject", "--jit", "-i", self.path, "-o", injected.path))
        return injected

    def run(self, *arguments: Argument) -> str:
        return run(self._perf(*arguments, "-i", self.path), cwd=self._folder).stdout

    def generated(self) -> list[str]:
        """The symbol of each sample in generated code, in the order of time."""
        lines = self.run("script", "-F", "ip,sym,dso").splitlines()
        samples = [_SAMPLE.fullmatch(line) for line in lines]
        assert all(samples), lines
        return [sample[1] for sample in samples if sample and _GENERATED.search(sample[2])]

    def shares(self) -> dict[str, float]:
        """Of the samples in generated code, in percent by symbol."""
        symbols = self.generated()
        assert len(symbols) > 300
        counts = collections.Counter(symbols)
        return collections.defaultdict(
            float, {name: 100 * count / len(symbols) for name, count in counts.most_common()})


@functools.cache
def why_perf_fails() -> str:
    """Empty if perf may sample a process of ours."""
    if shutil.which("perf") is None:
        return "perf is absent"
    trial = run(["perf", "stat", "-e", "cpu-clock:u", "true"], check=False)
    return "" if trial.returncode == 0 else f"perf does not work here: {trial.stderr[:200]}"
