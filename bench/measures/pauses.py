"""What a sample costs, on Slices and on H2; and the first attach, in time and in memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import real_cost
from clocks import resident_mb
from measures.aims import Aim, Pair, Round
from measures.slices import Cost, Slices, first_attach, slices
from profilers import AsyncProfiler, Profiler, Session
from programs import H2
from testbed.process import TIMEOUT_SECONDS

SHALLOW, DEEP = 20, 200
SECONDS = 2
H2_WARM_UP_SECONDS = 15
# A heap that is resident from the start cannot be mistaken for a profiler's memory.
H2_FLAGS = ["-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch"]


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


def _against_async_profiler(turn: Round, peer: Profiler) -> Iterator[Pair]:
    rivals = [turn.contest.profilers[0], peer]
    names = [profiler.name for profiler in rivals]
    cases = turn.shuffled((one, interval) for one in rivals for interval in (10, 1))
    with slices(turn.contest, SHALLOW) as shallow:
        costs = {(one.name, interval): shallow.cost(one, interval) for one, interval in cases}
    with slices(turn.contest, DEEP) as deep:
        deep_pauses = {one.name: deep.cost(one, 0.1).pause for one in turn.shuffled(rivals)}
    attach_ms, triggers = {}, {}
    for one, interval in cases:
        attach_ms[one.name], handler = first_attach(turn.contest, one, SHALLOW, interval)
        triggers[one.name, interval] = costs[one.name, interval].pause - handler

    def pair(measure: str, most: float | None, values: list[float]) -> Pair:
        return turn.pair(Aim(measure, most), peer.name, *values)

    yield pair("Pause per sample, depth 200, 100 µs (µs)", 0.6, [deep_pauses[n] for n in names])
    yield pair("All CPU per sample, depth 20, 1 ms (µs)", 0.8, [costs[n, 1].whole for n in names])
    yield pair("First attach, until sampling runs (ms)", 0.2, [attach_ms[n] for n in names])
    if H2(turn.contest.runtime).obstacle():
        return
    h2, added = _on_h2(turn, rivals, triggers)
    yield pair("Pause per sample on H2, 10 ms (µs)", 0.5, [h2[n, 10].pause for n in names])
    yield pair("All CPU per sample on H2, 1 ms (µs)", 0.8, [h2[n, 1].whole for n in names])
    yield pair("All CPU per sample on H2, 10 ms (µs)", None, [h2[n, 10].whole for n in names])
    yield pair("Memory added to H2 (MB)", 0.3, [added[n] for n in names])


def _against_others(turn: Round, shallow: Slices) -> Iterator[Pair]:
    ours, *peers = turn.contest.profilers
    cost = shallow.cost(ours, 1)
    yield turn.pair(Aim("Pause per sample, depth 20, 1 ms (µs)", 1.25), "an empty handler",
                    cost.pause, shallow.empty_handler(1).pause)
    for peer in (peer for peer in peers if not isinstance(peer, AsyncProfiler)):
        yield turn.pair(Aim("All CPU per sample, depth 20, 1 ms (µs)", None), peer.name,
                        cost.whole, shallow.cost(peer, 1).whole)


def measure(turn: Round) -> Iterator[Pair]:
    for peer in turn.contest.profilers:
        if isinstance(peer, AsyncProfiler):
            yield from _against_async_profiler(turn, peer)
    with slices(turn.contest, SHALLOW) as shallow:
        yield from _against_others(turn, shallow)
