"""What a sample costs one thread of Slices."""

import contextlib
import ctypes
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import real_cost
from clocks import processes_naming
from peers import Contest
from preloads import Counter, library, preloaded
from profilers import Profiler, Session
from testbed.process import Process
from trial import Load, busiest_thread, observe

SECONDS = 1.5
UNPROFILED_SECONDS = 0.7
_EMPTY_HANDLER = "empty_handler.c"


@dataclass(frozen=True)
class Cost:
    """Microseconds for each sample."""

    pause: float
    elsewhere: float

    @property
    def whole(self) -> float:
        return self.pause + self.elsewhere


class Slices:
    """The profilers take turns on one process, each set against the times just around it."""

    def __init__(self, target: Process, signals: Counter, output: Path) -> None:
        self._target, self._signals, self._output = target, signals, output
        self._thread = busiest_thread(target.pid)
        self._unprofiled = self._observe_unprofiled()

    def cost(self, profiler: Profiler, interval_ms: float) -> Cost:
        self._output.unlink(missing_ok=True)
        session = Session(self._target.pid, interval_ms, self._output)
        with profiler.sampling(session):
            helpers = processes_naming(session.output)
            if profiler.has_own_process and not helpers:
                raise RuntimeError(f"cannot find {profiler.name}'s process to count its CPU")
            load = observe(self._target, self._thread, helpers, SECONDS)
        return self._per_sample(load, profiler.rate(session))

    def empty_handler(self, interval_ms: float) -> Cost:
        trigger = ctypes.CDLL(str(library(_EMPTY_HANDLER))).OpenTrigger(
            int(self._thread.name), round(interval_ms * 1e6))
        if trigger < 0:
            raise RuntimeError("perf events are not available")
        with open(trigger, "rb"):
            began, signals = time.monotonic(), self._signals.read()
            load = observe(self._target, self._thread, [], SECONDS)
            rate = (self._signals.read() - signals) / (time.monotonic() - began)
        return self._per_sample(load, rate)

    def _observe_unprofiled(self) -> Load:
        return observe(self._target, self._thread, [], UNPROFILED_SECONDS)

    def _per_sample(self, load: Load, rate: float) -> Cost:
        before, self._unprofiled = self._unprofiled, self._observe_unprofiled()
        lost = (before.lost + self._unprofiled.lost) / 2
        elsewhere = (before.elsewhere + self._unprofiled.elsewhere) / 2
        return Cost(1e6 * (load.lost - lost) / rate, 1e6 * (load.elsewhere - elsewhere) / rate)


def _command(contest: Contest, depth: int) -> list[str]:
    return contest.runtime.workload("Slices", depth, flags=contest.flags)


@contextlib.contextmanager
def slices(contest: Contest, depth: int) -> Iterator[Slices]:
    with (tempfile.TemporaryDirectory() as folder,
          preloaded(_command(contest, depth), _EMPTY_HANDLER) as (target, signals)):
        yield Slices(target, signals, Path(folder) / "samples")


def first_attach(contest: Contest, profiler: Profiler, depth: int,
                 interval_ms: float) -> tuple[float, float]:
    """Its milliseconds, and then the microseconds in the handler for each sample."""
    with (tempfile.TemporaryDirectory() as folder,
          real_cost.clocked(_command(contest, depth)) as (target, counter)):
        session = Session(target.pid, interval_ms, Path(folder) / "samples")
        began = time.monotonic()
        with profiler.sampling(session):
            attach_ms = 1000 * (time.monotonic() - began)
            return attach_ms, next(real_cost.windows(target, session, counter, 1))[0]
