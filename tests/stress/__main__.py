"""Runs the trials that are named, as NAME or NAME=AMOUNT."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from stress import cycles, damage, samples, soak
from stress.target import Harm
from testbed import discovery
from testbed.process import ProcessError
from testbed.runtimes import Runtime


@dataclass(frozen=True)
class Trial:
    run: Callable[[Sequence[Runtime], int, Path], Iterator[str]]
    amount: int
    short_amount: int | None  # None for a trial that has no meaning when it is short.
    on_every_version: bool = False


TRIALS = {
    "samples": Trial(samples.trial, 50_000_000, 40_000, on_every_version=True),
    "cycles": Trial(cycles.stops, 1000, 16),
    "kills": Trial(cycles.kills, 200, 8),
    "soak": Trial(soak.trial, 3600, None),
    "damage": Trial(damage.trial, 4000, 60),
}


def _choice(word: str) -> tuple[str, int | None]:
    name, equals, amount = word.partition("=")
    if name not in TRIALS or (equals and not (amount.isdecimal() and int(amount) > 0)):
        raise argparse.ArgumentTypeError(f"'{word}' is not one of {', '.join(TRIALS)}, "
                                         "with or without =AMOUNT")
    return name, int(amount) if equals else None


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/stress", description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--runtime", action="append", choices=list(discovery.every_version()))
    parser.add_argument("trials", nargs="+", type=_choice)
    options = parser.parse_args()
    failed = []
    for name, amount in options.trials:
        trial = TRIALS[name]
        every = options.runtime or (trial.on_every_version and not options.short)
        known = discovery.every_version() if every else discovery.defaults()
        runtimes = [runtime for key, runtime in known.items()
                    if runtime and key in (options.runtime or known)]
        if not runtimes:
            parser.error("no such runtime is installed")
        amount = amount or (trial.short_amount if options.short else trial.amount)
        if amount is None:
            continue
        with tempfile.TemporaryDirectory(prefix="stress-") as folder:
            try:
                for line in trial.run(runtimes, amount, Path(folder)):
                    print(f"{name}: {line}", flush=True)
            except (Harm, ProcessError) as harm:
                print(f"{name}: FAILED: {harm}", flush=True)
                failed.append(name)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
