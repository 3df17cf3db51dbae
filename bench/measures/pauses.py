"""What a sample costs, on Slices and on H2; and the first attach, in time and in memory."""

import ctypes
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import real_cost
import trial
from clocks import resident_mb
from measures.aims import Aim, Pair, Round
from preloads import library, preloaded
from profilers import AsyncProfiler, Profiler, Session
from programs import H2
from testbed.process import TIMEOUT_SECONDS

SECONDS = 2
H2_WARM_UP_SECONDS = 15
# A heap that is resident from the start cannot be mistaken for a profiler's memory.
H2_FLAGS = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"]


@dataclass(frozen=True)
class Cost:
    """Microseconds for each sample."""

    pause: float
    elsewhere: float

    @property
    def whole(self) -> float:
        return self.pause + self.elsewhere


class _Slices:
    """One round's trials at one depth."""

    def __init__(self, turn: Round, depth: int) -> None:
        self._contest, self._depth = turn.contest, depth
        self._baseline = trial.measure_baseline(turn.contest, depth, SECONDS)
        self.attach_ms: dict[str, float] = {}

    def cost(self, profiler: Profiler, interval_ms: float) -> Cost:
        taken = trial.measure(self._contest, profiler, self._depth, interval_ms, SECONDS)
        self.attach_ms[profiler.name] = 1000 * taken.attach_seconds
        return self._per_sample(taken.load, taken.rate)

    def empty_handler(self, interval_ms: float) -> Cost:
        with preloaded(self._command(), "empty_handler.c") as (target, signals):
            thread = trial.busiest_thread(target.pid)
            trigger = ctypes.CDLL(str(library("empty_handler.c"))).OpenTrigger(
                int(thread.name), round(interval_ms * 1e6))
            if trigger < 0:
                raise RuntimeError("perf events are not available")
            with open(trigger, "rb"):
                began = time.monotonic()
                load = trial.observe(target, thread, [], SECONDS)
                return self._per_sample(load, signals.read() / (time.monotonic() - began))

    def trigger(self, profiler: Profiler, interval_ms: float, pause: float) -> float:
        """The part of that pause that is not in the profiler's handler."""
        with (tempfile.TemporaryDirectory() as folder,
              real_cost.clocked(self._command()) as (target, counter)):
            session = Session(target.pid, interval_ms, Path(folder) / "samples")
            with profiler.sampling(session):
                return pause - next(real_cost.windows(target, session, counter, 1))[0]

    def _command(self) -> list[str]:
        return self._contest.runtime.workload("Slices", self._depth, flags=self._contest.flags)

    def _per_sample(self, load: trial.Load, rate: float) -> Cost:
        return Cost(1e6 * (load.lost - self._baseline.lost) / rate,
                    1e6 * (load.elsewhere - self._baseline.elsewhere) / rate)


def _on_h2(turn: Round, rivals: list[Profiler], triggers: dict[tuple[str, int], float],
           ) -> tuple[dict[tuple[str, int], Cost], dict[str, float]]:
    """The costs by profiler and interval, and the megabytes that each profiler added."""
    costs = {}
    added: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        java, *rest = H2(turn.contest.runtime).command(Path(folder), TIMEOUT_SECONDS)
        with real_cost.clocked([java, *H2_FLAGS, *rest]) as (target, counter):
            target.wait_for_cpu(H2_WARM_UP_SECONDS)
            for interval in (10, 1):
                for profiler in turn.shuffled(rivals):
                    session = Session(target.pid, interval, Path(folder) / "samples")
                    before = resident_mb(target.pid)
                    with profiler.sampling(session):
                        target.wait_for_cpu(1)
                        handler, *others = next(
                            real_cost.windows(target, session, counter, SECONDS))
                        added.setdefault(profiler.name, resident_mb(target.pid) - before)
                    key = profiler.name, interval
                    costs[key] = Cost(triggers[key] + handler, sum(others))
    return costs, added


def _against_async_profiler(turn: Round, shallow: _Slices, peer: Profiler) -> Iterator[Pair]:
    rivals = [turn.contest.profilers[0], peer]
    names = [profiler.name for profiler in rivals]
    costs, triggers = {}, {}
    for profiler, interval in turn.shuffled((one, ms) for one in rivals for ms in (10, 1)):
        key = profiler.name, interval
        costs[key] = shallow.cost(profiler, interval)
        triggers[key] = shallow.trigger(profiler, interval, costs[key].pause)
    deep = _Slices(turn, 200)
    deep_pauses = {one.name: deep.cost(one, 0.1).pause for one in turn.shuffled(rivals)}

    def pair(measure: str, most: float | None, values: list[float]) -> Pair:
        return turn.pair(Aim(measure, most), peer.name, *values)

    yield pair("Pause per sample, depth 200, 100 µs (µs)", 0.6, [deep_pauses[n] for n in names])
    yield pair("All CPU per sample, depth 20, 1 ms (µs)", 0.8, [costs[n, 1].whole for n in names])
    yield pair("First attach, until sampling runs (ms)", 0.2, [deep.attach_ms[n] for n in names])
    if H2(turn.contest.runtime).obstacle():
        return
    h2, added = _on_h2(turn, rivals, triggers)
    yield pair("Pause per sample on H2, 10 ms (µs)", 0.5, [h2[n, 10].pause for n in names])
    yield pair("All CPU per sample on H2, 1 ms (µs)", 0.8, [h2[n, 1].whole for n in names])
    yield pair("All CPU per sample on H2, 10 ms (µs)", None, [h2[n, 10].whole for n in names])
    yield pair("Memory added to H2 (MB)", 0.3, [added[n] for n in names])


def measure(turn: Round) -> Iterator[Pair]:
    ours, *peers = turn.contest.profilers
    shallow = _Slices(turn, 20)
    cost = shallow.cost(ours, 1)
    yield turn.pair(Aim("Pause per sample, depth 20, 1 ms (µs)", 1.25), "an empty handler",
                    cost.pause, shallow.empty_handler(1).pause)
    for peer in peers:
        if isinstance(peer, AsyncProfiler):
            yield from _against_async_profiler(turn, shallow, peer)
        else:
            aim = Aim("All CPU per sample, depth 20, 1 ms (µs)", None)
            yield turn.pair(aim, peer.name, cost.whole, shallow.cost(peer, 1).whole)
