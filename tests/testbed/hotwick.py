"""The built CLI, run in a scratch folder."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from testbed.paths import HOTWICK
from testbed.process import Argument, Process, run
from testbed.profile import Profile


class Hotwick:
    path = HOTWICK

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._outputs = (folder / f"recording-{n}.wick" for n in itertools.count(1))

    def run(self, *arguments: Argument, stdin: str = "", check: bool = True,
            env: Mapping[str, str] | None = None) -> Process:
        return run([self.path, *arguments], stdin=stdin, check=check, env=env, cwd=self._folder)

    def export_all(self, path: Argument, but: Sequence[str] = ()) -> None:
        """Exports to each format that the CLI lists. Each must succeed and write something."""
        refusal = self.run("export", path, "-f", "none", check=False).stderr
        forms = set(refusal.partition(" one of ")[2].partition(";")[0].split(", ")) - set(but)
        assert {"html", "pprof"} <= forms, refusal
        for form in forms:
            self.run("export", path, "-f", form, "-o", f"exported-{form}")
            assert (self._folder / f"exported-{form}").stat().st_size > 0

    def launch(self, command: Sequence[Argument], *options: Argument, stdin: str = "",
               env: Mapping[str, str] | None = None) -> Profile:
        """Records a command, which must exit with 0."""
        output = next(self._outputs)
        return Profile(output, self.run("record", "-o", output, *options, "--", *command,
                                        stdin=stdin, env=env))

    def attach(self, target: Process, *options: Argument) -> Profile:
        """Records a running process, until it ends unless `-d` is among the options."""
        output = next(self._outputs)
        self.run("record", "-o", output, *options, "--pid", target.pid)
        return Profile(output, target)

    @contextlib.contextmanager
    def recording(self, target: Process, *options: Argument) -> Iterator[Profile]:
        """Brackets a block with `start` and `stop`. The profile is complete after the block."""
        output = next(self._outputs)
        # Not `run`, which would end the recorder that `start` leaves behind.
        with Process([self.path, "start", "-o", output, *options, "--pid", target.pid]) as start:
            start.wait(check=True)
            yield Profile(output, target)
            self.run("stop", "--pid", target.pid)
