"""Attaches that end well, and those that end with a kill of either side."""

import random
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from stress.target import CALM, Target, anonymous_mb, require, setups_of
from testbed.hotwick import Hotwick
from testbed.process import Process
from testbed.runtimes import Runtime

# What the runtime's own compilers and caches may add after the warm-up.
_SLACK_MB = 8
# Fewer cycles are all warm-up.
_FEWEST_FOR_MEMORY = 40
# An attach, and its first batch of samples.
_LATEST_KILL_SECONDS = 0.6


def _repeat(runtime: Runtime, count: int, folder: Path, cycle: Callable[[Target], None]) -> str:
    """Has `count` cycles in one target, which they must leave as it was."""
    with Target(setups_of(runtime)[0], CALM, folder) as target:
        # The first attach starts what the runtime keeps for attaching.
        Hotwick(folder).attach(target, "-e", "all", "-d", "1s")
        before, memory = target.settled_footprint(), []
        for _ in range(count):
            cycle(target)
            memory.append(anonymous_mb(target.pid))
        after = target.settled_footprint()
        require(after == before, f"{runtime.name} held {before}, and now holds {after}")
        quarter = max(count // 4, 1)
        growth = min(memory[-quarter:]) - min(memory[-3 * quarter:][:quarter])
        require(count < _FEWEST_FOR_MEMORY or growth < _SLACK_MB,
                f"{runtime.name} has grown by {growth:.1f} MB")
        target.finish()
    return f"the same descriptors, timers and threads, and {growth:+.1f} MB over the last half"


def stops(runtimes: Sequence[Runtime], count: int, folder: Path) -> Iterator[str]:
    hotwick, dice = Hotwick(folder), random.Random(1)

    def cycle(target: Target) -> None:
        trigger = dice.choice(["perf", "timer"])
        with hotwick.recording(target, "-e", "all", "--trigger", trigger) as profile:
            time.sleep(dice.uniform(0, 0.1))
        require(profile.report["processes"], f"{profile.path} has no process")
        profile.path.unlink()

    each = -(-count // len(runtimes))
    for runtime in runtimes:
        yield f"{runtime.name}: {each} cycles; {_repeat(runtime, each, folder, cycle)}"


class _Killer:
    def __init__(self, folder: Path) -> None:
        self._hotwick = Hotwick(folder)
        self._output = folder / "killed.wick"
        self._dice = random.Random(1)
        self.opened = 0

    def kill_recorder(self, target: Target) -> None:
        self._kill(target, None)
        target.check_alive()

    def kill_target(self, target: Target) -> None:
        self._kill(target, target)

    def _kill(self, target: Target, victim: Process | None) -> None:
        with Process([Hotwick.path, "record", "-e", "all", "-i", "1ms", "-o", self._output,
                      "--trigger", self._dice.choice(["perf", "timer"]),
                      "--pid", target.pid]) as recorder:
            # Half of them fall in the attach itself.
            time.sleep(self._dice.uniform(0, _LATEST_KILL_SECONDS / self._dice.choice([1, 10])))
            require(recorder.returncode is None, f"it ended by itself: {recorder!r}")
            (victim or recorder).send_signal(signal.SIGKILL)
            code = recorder.wait()
            require(code in ((0, 1) if victim else (-signal.SIGKILL,)), f"it broke: {recorder!r}")
            began = "hotwick: recording" in recorder.stderr
            require(began or code != 0, f"it told of no failure: {recorder!r}")
        if began or (self._output.exists() and self._output.stat().st_size != 0):
            self._hotwick.run("report", self._output)
            self.opened += 1
        self._output.unlink(missing_ok=True)


def kills(runtimes: Sequence[Runtime], count: int, folder: Path) -> Iterator[str]:
    each = -(-count // (2 * len(runtimes)))
    for runtime in runtimes:
        killer = _Killer(folder)
        left = _repeat(runtime, each, folder, killer.kill_recorder)
        for _ in range(each):
            with Target(setups_of(runtime)[0], CALM, folder) as target:
                killer.kill_target(target)
        yield (f"{runtime.name}: {each} kills of each side; {left}; all {killer.opened} "
               "recordings that had begun open")
