"""Figures of hotwick and a peer from one round, and the table of their ratios."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from command import markdown_table
from peers import Contest
from tables import number

Item = TypeVar("Item")


@dataclass(frozen=True)
class Aim:
    measure: str  # With its unit.
    most: float | None  # Of the ratio to the peer; None for a figure that is only of interest.


@dataclass(frozen=True)
class Pair:
    aim: Aim
    runtime: str
    peer: str
    ours: float
    theirs: float


@dataclass(frozen=True)
class Round:
    number: int
    contest: Contest
    asprof: Path | None

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        """No profiler always comes first."""
        listed = list(items)
        random.Random(self.number).shuffle(listed)
        return listed

    def pair(self, aim: Aim, peer: str, ours: float, theirs: float) -> Pair:
        return Pair(aim, self.contest.runtime.name, peer, ours, theirs)


def _row(pairs: list[Pair]) -> list[str]:
    first = pairs[0]
    cells = [first.aim.measure, first.runtime, number(median(pair.ours for pair in pairs)),
             f"{first.peer}, {number(median(pair.theirs for pair in pairs))}"]
    if min(pair.theirs for pair in pairs) <= 0:
        return [*cells, "below the noise", ""]
    ratios = [pair.ours / pair.theirs for pair in pairs]
    cells.append(f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
    if first.aim.most is None:
        return [*cells, ""]
    verdict = "met" if median(ratios) <= first.aim.most else "**missed**"
    return [*cells, f"{first.aim.most:g}: {verdict}"]


def render(pairs: Iterable[Pair]) -> str:
    rows = defaultdict(list)
    for pair in pairs:
        rows[pair.aim, pair.runtime, pair.peer].append(pair)
    return markdown_table(["Measure", "On", "hotwick", "Peer", "Ratio", "Aim"],
                          list(map(_row, rows.values())))
