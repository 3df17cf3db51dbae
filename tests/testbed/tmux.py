"""A real terminal: one pane of a private tmux server, in which a shell with job control runs."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

from testbed.process import TIMEOUT_SECONDS, Argument


def children_of(pid: int) -> list[int]:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def _descendants(pid: int) -> list[int]:
    return [one for child in children_of(pid) for one in [child, *_descendants(child)]]


class Tmux:
    def __init__(self, folder: Path, columns: int = 100, rows: int = 30) -> None:
        self._tmux = ["tmux", "-u", "-f", "/dev/null", "-L", f"hotwick-test-{uuid.uuid4().hex}"]
        self._environment = {**os.environ, "LC_ALL": "C.UTF-8", "PS1": "prompt> ", "HISTFILE": "",
                             "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
        for name in ["TMUX", "NO_COLOR"]:
            self._environment.pop(name, None)
        # Without line editing, the shell neither sets the terminal's modes nor mends them.
        self._call("new-session", "-d", "-x", columns, "-y", rows, "-c", folder,
                   "bash", "--norc", "--noprofile", "--noediting")
        self.shell = int(self.ask("pane_pid"))
        self._socket = Path(self.ask("socket_path"))
        self.device = self.ask("pane_tty")
        self._runs = 0

    def _call(self, *arguments: Argument) -> str:
        return subprocess.run([*self._tmux, *map(str, arguments)], env=self._environment,
                              check=True, capture_output=True, encoding="utf-8",
                              timeout=TIMEOUT_SECONDS).stdout

    def close(self) -> None:
        for pid in _descendants(self.shell):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(subprocess.CalledProcessError):
            self._call("kill-server")
        self._socket.unlink(missing_ok=True)

    def hang_up(self) -> None:
        self._call("kill-server")

    def ask(self, variable: str) -> str:
        return self._call("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys: str) -> None:
        self._call("send-keys", *keys)

    def type(self, line: str) -> None:
        self.press("-l", line)
        self.press("Enter")

    def run(self, command: Sequence[Argument]) -> None:
        self.type(shlex.join(map(str, command)))

    def job(self) -> int:
        """The process that the shell runs."""
        self.wait_until(lambda _: bool(children_of(self.shell)), "a job")
        return children_of(self.shell)[0]

    def exit_code(self) -> int:
        """Waits until the shell's job has ended."""
        self.wait_until(lambda _: not children_of(self.shell), "the job's end")
        self._runs += 1
        self.type(f"echo code {self._runs} is $?.")
        return int(self.wait_for(rf"code {self._runs} is (\d+)\.")[1])

    def resize(self, columns: int, rows: int) -> None:
        self._call("resize-window", "-x", columns, "-y", rows)

    def screen(self, *options: str) -> str:
        return self._call("capture-pane", "-p", *options)

    def modes(self) -> list[str]:
        """All that a full-screen program may change."""
        settings = subprocess.run(["stty", "-g", "-F", self.device], check=True,
                                  capture_output=True, text=True).stdout
        return [settings, *map(self.ask, ["alternate_on", "cursor_flag", "wrap_flag"])]

    def wait_until(self, condition: Callable[[str], object], what: str) -> str:
        """Gives the first screen that meets the condition."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition(screen := self.screen()):
            if time.monotonic() > deadline:
                raise AssertionError(f"waited in vain for {what}:\n{screen}")
            time.sleep(0.05)
        return screen

    def wait_for(self, pattern: str) -> re.Match[str]:
        expression = re.compile(pattern, re.MULTILINE)
        match = expression.search(self.wait_until(expression.search, pattern))
        assert match is not None
        return match
