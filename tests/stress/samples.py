"""Samples at the shortest interval, with every event on and probes coming and going."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from stress.target import BUSY, Setup, Target, require, setups_of
from testbed.hotwick import Hotwick
from testbed.profile import Profile
from testbed.runtimes import Runtime

_SAMPLES_PER_SECOND = 10_000
_LONGEST_SESSION_SECONDS = 20
# These stand for time in which no signal was taken.
_NOT_TAKEN = {"[kernel]", "[dropped]", "[unsampled]"}


def _taken(profile: Profile) -> int:
    """The samples that a signal took, and that have a stack."""
    return profile.collapsed("-e", "cpu").where(_NOT_TAKEN.isdisjoint).total()


def _strain(setup: Setup, wanted: int, folder: Path) -> tuple[int, int]:
    """Gives the samples and the sessions."""
    hotwick, probed = Hotwick(folder), setup.runtime.method("Churn.probed")
    seconds = min(max(wanted / _SAMPLES_PER_SECOND / 2, 1), _LONGEST_SESSION_SECONDS)
    # A flight recorder's rule is a probe that lasts through a recording.
    probing = ["--keep", "1GB", "--save-when", f"call {probed}>1h"]
    plain: list[str] = []
    taken = sessions = 0
    with Target(setup, BUSY, folder) as target:
        for options in itertools.cycle([probing, plain]):
            profile = hotwick.attach(target, "-e", "all", "-i", "100us", "--trigger", "perf",
                                     "-d", f"{seconds:.1f}s", *options)
            count = _taken(profile)
            require(count > 0, f"a recording of {setup} has no samples")
            profile.path.unlink()
            traced = hotwick.run("trace", probed, "--args", "-n", 20, "--json", "--pid", target.pid)
            require('"type":"hit"' in traced.stdout, f"a probe of {setup} saw no call: {traced!r}")
            target.check_alive()
            taken, sessions = taken + count, sessions + 2
            if taken >= wanted:
                break
        target.finish()
    return taken, sessions


def trial(runtimes: Sequence[Runtime], count: int, folder: Path) -> Iterator[str]:
    """Where the samples are too few to go round, the usual collectors get them."""
    setups = [setup for runtime in runtimes for setup in setups_of(runtime)]
    if count < 2 * _SAMPLES_PER_SECOND * len(setups):
        setups = [setups_of(runtime)[0] for runtime in runtimes]
    total = 0
    for done, setup in enumerate(setups):
        taken, sessions = _strain(setup, max(count - total, 1) // (len(setups) - done), folder)
        total += taken
        yield f"{setup}: {taken:,} samples in {sessions} sessions"
    yield f"{total:,} samples: no crash, no hang, and the same output"
