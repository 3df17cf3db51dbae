"""Two equal web servers under load at once, so that the machine's drift hits both alike."""

import contextlib
import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean, stdev

from clocks import agent_threads, process_cpu, processes_naming, thread_cpu
from profilers import Sampler
from programs import Served, Server
from testbed.process import Process

WARM_UP_SECONDS = 30
SETTLE_SECONDS = 3  # Work that is done once, such as reading symbols, is left out.
WINDOW_SECONDS = 3
NOTHING = "nothing"


@dataclass(frozen=True)
class Window:
    served: Served
    cpu: float  # For each request: the whole server's, and the profiler's process's.
    ours: float  # The profiler's threads and process, over the rest of that.

    @property
    def rate(self) -> float:
        return self.served.requests / self.served.seconds


@dataclass(frozen=True)
class Turn:
    """Each twin was recorded once. The first three are percentages above the other twin."""

    cpu: float
    rate: float
    p99: float
    ours: float  # A percentage.
    recorded: list[Window]


class _Twins:
    def __init__(self, server: Server, targets: Sequence[Process], output: Path) -> None:
        self._server, self._targets, self._output = server, targets, output

    def load(self, seconds: float, recorded: Process | None = None) -> list[Window]:
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda target: self._window(target, seconds, target is recorded),
                                 self._targets))

    def turn(self, sampler: Sampler | None) -> Turn:
        pairs = []
        for index, target in enumerate(self._targets):
            with contextlib.ExitStack() as held:
                if sampler:
                    self._output.unlink(missing_ok=True)
                    held.enter_context(sampler(target.pid, self._output))
                    self.load(SETTLE_SECONDS)
                windows = self.load(WINDOW_SECONDS, target)
            pairs.append((windows[index], windows[1 - index]))

        def excess(figure: Callable[[Window], float]) -> float:
            # Whatever makes one twin slower than the other cancels here.
            return 100 * (geometric_mean(figure(one) / figure(twin) for one, twin in pairs) - 1)

        recorded = [one for one, _ in pairs]
        return Turn(excess(lambda window: window.cpu), excess(lambda window: window.rate),
                    excess(lambda window: window.served.p99_ms),
                    100 * mean(window.ours for window in recorded), recorded)

    def _window(self, target: Process, seconds: float, recorded: bool) -> Window:
        threads = list(agent_threads(target.pid))
        recorders = processes_naming(self._output) if recorded else []

        def read() -> tuple[int, int]:
            outside = sum(map(process_cpu, recorders))
            return process_cpu(target.pid) + outside, sum(map(thread_cpu, threads)) + outside

        before = read()
        served = self._server.load(target, seconds)
        total, ours = (last - first for first, last in zip(before, read()))
        return Window(served, total / served.requests, ours / (total - ours))


def take_turns(server: Server, samplers: Mapping[str, Sampler | None],
               count: int) -> dict[str, list[Turn]]:
    lifetime = WARM_UP_SECONDS + 4 * (SETTLE_SECONDS + WINDOW_SECONDS) * count * len(samplers)
    turns: dict[str, list[Turn]] = {name: [] for name in samplers}
    with contextlib.ExitStack() as held:
        folders = [Path(held.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        targets = [held.enter_context(Process(server.command(folder, lifetime)))
                   for folder in folders]
        twins = _Twins(server, targets, folders[0] / "samples")
        twins.load(WARM_UP_SECONDS)
        for name, sampler in count * list(samplers.items()):
            turns[name].append(twins.turn(sampler))
    return turns


def estimate(values: Sequence[float]) -> str:
    """The mean, and twice its standard error."""
    return f"{mean(values):.1f} ± {2 * stdev(values) / math.sqrt(len(values)):.1f}"
