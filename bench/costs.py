"""Measures each aim for hotwick's cost against its peer, and prints Markdown tables.

docs/performance.md describes the method.
"""

import argparse
import sys
from collections.abc import Callable, Iterable

from command import at_least, describe_machine, find_contests, new_parser, run_main
from measures import growth, launches, pauses, servers, sleepers, throughput
from measures.aims import Pair, Round, render
from peers import Contest

# These are taken once in each round, and fill the table of aims.
PAIRED: dict[str, Callable[[Round], Iterable[Pair]]] = {
    "pause": pauses.measure,
    "throughput": throughput.measure,
    "start": launches.measure_start,
    "bytes": launches.measure_bytes,
    "wall": sleepers.measure,
}
# These have rounds and a table of their own.
TABLES: dict[str, Callable[[list[Contest], int], str]] = {
    "servers": servers.measure,
    "growth": growth.measure,
}


def parse_options() -> argparse.Namespace:
    parser = new_parser("bench/costs", __doc__)
    parser.add_argument("--rounds", type=at_least(2), default=5, metavar="N",
                        help="how often each figure is measured (default: 5, about 25 minutes)")
    parser.add_argument("--part", action="append", choices=[*PAIRED, *TABLES],
                        help="measures only this; may be repeated (default: all)")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    parts = options.part or [*PAIRED, *TABLES]
    contests, notes = find_contests(options)
    notes += [f"{note}." for contest in contests for note in contest.notes]
    print(describe_machine(), f"{options.rounds} rounds.", *notes)
    pairs: list[Pair] = []
    for number in range(1, options.rounds + 1):
        for contest in contests:
            for part in filter(parts.__contains__, PAIRED):
                print(f"round {number}: {part} on {contest.runtime.name}", file=sys.stderr)
                pairs += PAIRED[part](Round(number, contest, options.async_profiler))
    if pairs:
        print(f"\n{render(pairs)}", flush=True)
    for part in filter(parts.__contains__, TABLES):
        print(f"\n{TABLES[part](contests, options.rounds)}", flush=True)


if __name__ == "__main__":
    run_main("bench/costs", main)
