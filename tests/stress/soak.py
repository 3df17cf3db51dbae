"""One long recording of each runtime, all at once."""

import contextlib
import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from stress.target import CALM, Target, anonymous_mb, require, setups_of
from testbed.hotwick import Hotwick
from testbed.process import Process
from testbed.profile import Profile
from testbed.runtimes import Runtime

_LOOKS = 120
_SLACK_MB = 8


def _growth(curve: Sequence[float]) -> tuple[float, float]:
    """The peaks of its second quarter and of its last. The first is the warm-up."""
    quarter = len(curve) // 4
    return max(curve[quarter:2 * quarter]), max(curve[-quarter:])


def trial(runtimes: Sequence[Runtime], seconds: int, folder: Path) -> Iterator[str]:
    with contextlib.ExitStack() as processes:
        pairs = []
        for runtime in runtimes:
            target = processes.enter_context(Target(setups_of(runtime)[0], CALM, folder))
            recorder = processes.enter_context(Process(
                [Hotwick.path, "record", "-e", "all", "-o", folder / f"{runtime.name}.wick",
                 "--pid", target.pid]))
            recorder.wait_for("hotwick: recording")
            pairs.append((target, recorder))
        curves: dict[int, list[float]] = {side.pid: [] for pair in pairs for side in pair}
        for _ in range(_LOOKS):
            time.sleep(seconds / _LOOKS)
            for pid, curve in curves.items():
                curve.append(anonymous_mb(pid))
        for runtime, (target, recorder) in zip(runtimes, pairs):
            recorder.send_signal(signal.SIGINT)
            recorder.wait(check=True)
            target.finish()
            output = folder / f"{runtime.name}.wick"
            require(Profile(output).report["samples"] > 0, f"{output} has no samples")
            sides = {"target": _growth(curves[target.pid]),
                     "recorder": _growth(curves[recorder.pid])}
            yield f"{runtime.name}: {seconds} s, {output.stat().st_size / 1e6:.1f} MB on disk; " + (
                "; ".join(f"{side} {early:.1f} to {late:.1f} MB"
                          for side, (early, late) in sides.items()))
            for side, (early, late) in sides.items():
                require(late - early < _SLACK_MB, f"the {side} of {runtime.name} keeps growing")
