"""A runtime with workloads/native/unruly.cc preloaded."""

import os
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from testbed.paths import HOTWICK
from testbed.process import Argument, Process
from testbed.runtimes import Runtime

_LIBRARY = HOTWICK.parents[1] / "tests/libunruly.so"


class Unruly:
    """`start` is the fixture, and `folder` the one that it runs commands in."""

    def __init__(self, start: Callable[..., Process], folder: Path, runtime: Runtime,
                 command: Sequence[Argument] = (), allocator: str = "") -> None:
        assert _LIBRARY.exists(), "build the tests too, as scripts/test does"
        self._fifo = folder / "fifo"
        os.mkfifo(self._fifo)
        sample_signal = signal.SIGURG if runtime.family == "jdk" else signal.SIGRTMIN
        self.target = start(command or runtime.workload("Echo"), env={
            "LD_PRELOAD": f"{allocator} {_LIBRARY}", "UNRULY_FIFO": str(self._fifo),
            "UNRULY_SIGNAL": str(int(sample_signal))})

    def act(self, name: str) -> None:
        """Waits for the act, in which nothing may go wrong."""
        done = self.target.stdout.count("RESULT")
        self._fifo.write_text(name)
        self.target.wait_until(lambda: self.target.stdout.count("RESULT") > done, name)
        assert self.target.figures[name] == 0, self.target
