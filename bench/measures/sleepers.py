"""One turn of bench/wall."""

from collections.abc import Iterator

import wall
from measures.aims import Aim, Pair, Round


def measure(turn: Round) -> Iterator[Pair]:
    if turn.contest.runtime.family == "jdk" and turn.asprof:
        (_, ours), (peer, theirs) = wall.added_loads(turn.contest.runtime, turn.asprof, 1).items()
        yield turn.pair(Aim("Wall time of 1,000 sleepers, 10 ms (% of a core)", 0.1), peer,
                        *ours, *theirs)
