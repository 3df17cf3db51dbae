"""The work that two busy .NET threads lose to sampling at 1 ms."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measures.aims import Aim, Pair, Round
from measures.crowd import Shape, crowd, pace
from profilers import DotnetTrace, Session

SECONDS = 1.5
SETTLE_SECONDS = 1
AIMS = {0: Aim("Throughput lost, 2 busy threads, 1 ms (%)", 0.2),
        200: Aim("The same with 200 idle threads more (%)", 0.06)}


def _losses(turn: Round, idle: int) -> dict[str, float]:
    """The profilers take turns on one process, each set against the times just around it."""
    losses = {}
    with (tempfile.TemporaryDirectory() as folder,
          crowd(turn.contest.runtime, Shape(busy=2, idle=idle)) as target):
        time.sleep(SETTLE_SECONDS)
        before = pace(target, SECONDS)
        for profiler in turn.shuffled(turn.contest.profilers):
            with profiler.sampling(Session(target.pid, 1, Path(folder) / "samples")):
                time.sleep(SETTLE_SECONDS)
                during = pace(target, SECONDS)
            after = pace(target, SECONDS)
            losses[profiler.name] = 100 * (1 - 2 * during / (before + after))
            before = after
    return losses


def measure(turn: Round) -> Iterator[Pair]:
    ours, *peers = turn.contest.profilers
    for peer in (peer for peer in peers if isinstance(peer, DotnetTrace)):
        for idle, aim in AIMS.items():
            losses = _losses(turn, idle)
            yield turn.pair(aim, peer.name, losses[ours.name], losses[peer.name])
