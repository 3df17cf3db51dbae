"""Whole runs of a JVM under each profiler: the time that it adds, and the file that it leaves."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from clocks import run_promptly
from measures.aims import Aim, Pair, Round
from profilers import AsyncProfiler, Profiler, Session
from samples import is_walked

STARTS = 5


def _rivals(turn: Round) -> list[Profiler]:
    """hotwick and async-profiler, or neither."""
    ours, *peers = turn.contest.profilers
    return [one for peer in peers if isinstance(peer, AsyncProfiler) for one in (ours, peer)]


def _delay_ms(profiler: Profiler, command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        profiled = profiler.launching(Session(0, 10, Path(folder) / "samples"), command)
        return 1000 * median(run_promptly(profiled) - run_promptly(command) for _ in range(STARTS))


def measure_start(turn: Round) -> Iterator[Pair]:
    if rivals := _rivals(turn):
        command = turn.contest.runtime.program(Path(__file__).parents[1] / "apps" / "Empty.java")
        delays = {one: _delay_ms(one, command) for one in turn.shuffled(rivals)}
        yield turn.pair(Aim("Delay added to an empty program (ms)", 0.2), rivals[1].name,
                        *(delays[one] for one in rivals))


def _bytes_per_sample(turn: Round, profiler: Profiler, interval_ms: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        session = Session(0, interval_ms, Path(folder) / "samples")
        run_promptly(profiler.launching(session, turn.contest.runtime.compiler(Path(folder))))
        size = sum(file.stat().st_size for file in Path(folder).glob("samples.*"))
        return size / sum(is_walked(sample.stack) for sample in profiler.samples(session))


def measure_bytes(turn: Round) -> Iterator[Pair]:
    rivals = _rivals(turn)
    for interval in (1, 10) if rivals else ():
        sizes = {one: _bytes_per_sample(turn, one, interval) for one in turn.shuffled(rivals)}
        yield turn.pair(Aim(f"File per sample of javac, {interval} ms (bytes)", 0.25),
                        rivals[1].name, *(sizes[one] for one in rivals))
