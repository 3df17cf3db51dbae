"""Measures what hotwick and its peers cost, and prints Markdown tables.

docs/performance.md describes the method.
"""

import argparse
import random
import sys

import real_cost
import trial
from command import at_least, describe_machine, find_contests, new_parser, run_main
from tables import DEPTHS, INTERVALS_MS, Results, render


def parse_options() -> argparse.Namespace:
    parser = new_parser("bench/run", __doc__)
    parser.add_argument("--rounds", type=at_least(1), default=5, metavar="N",
                        help="how often each figure is measured (default: 5, about 9 minutes)")
    parser.add_argument("--quick", action="store_true",
                        help="one short round, which shows that it works and little else")
    return parser.parse_args()


def run_round(results: Results, seconds: float, dice: random.Random) -> None:
    contest = results.contest
    for depth in DEPTHS:
        results.baselines.append(trial.measure_baseline(contest, depth, seconds))
        cases = [(profiler, interval) for profiler in contest.profilers for interval in INTERVALS_MS
                 if profiler.only_interval_ms in (None, interval)]
        dice.shuffle(cases)
        for profiler, interval in cases:
            results.trials[profiler.name, interval, depth].append(
                trial.measure(contest, profiler, depth, interval, seconds))


def main() -> None:
    options = parse_options()
    rounds, seconds = (1, 1.0) if options.quick else (options.rounds, 2.0)
    contests, notes = find_contests(options)
    parts = [f"{describe_machine()} Medians of {rounds} × {seconds:.0f} s, with their range."]
    all_results = [Results(contest) for contest in contests]
    dice = random.Random(1)
    for number in range(1, rounds + 1):
        for results in all_results:
            print(f"round {number} of {rounds}: {results.contest.runtime.name}", file=sys.stderr)
            run_round(results, seconds, dice)
    parts += notes
    for results in all_results:
        parts.append(render(results))
        if results.contest.runtime.family == "jdk":
            print(f"H2: {results.contest.runtime.name}", file=sys.stderr)
            parts.append(real_cost.measure(results.contest, seconds / 2))
    print(*parts, sep="\n\n")


if __name__ == "__main__":
    run_main("bench/run", main)
