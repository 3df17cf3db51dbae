"""Child processes that are always ended."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

Argument = str | Path | int | float

# Only there to end a hang, so generous enough for a loaded machine.
TIMEOUT_SECONDS = 180.0

# .NET refuses to start without ICU otherwise, and a bare machine has none.
_ENVIRONMENT = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}


class ProcessError(RuntimeError):
    """A child failed or hung. The message holds its output."""


def _text_of(file: IO[bytes]) -> str:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="replace")


def cpu_seconds(pid: int) -> float:
    """The user and system time of a process, with that of its ended threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Process:
    """A child in a process group of its own, which `close` kills. Its output can be read at any
    time, and its stdin stays open until `wait`."""

    def __init__(self, command: Sequence[Argument], *, env: Mapping[str, str] | None = None,
                 cwd: Path | None = None) -> None:
        self.command = [str(word) for word in command]
        self._stdout = tempfile.TemporaryFile("a+b")
        self._stderr = tempfile.TemporaryFile("a+b")
        self._final_output: tuple[str, str] | None = None
        self._child = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=self._stdout, stderr=self._stderr,
            env={**os.environ, **_ENVIRONMENT, **(env or {})}, cwd=cwd, start_new_session=True)
        self.pid = self._child.pid

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (f"{shlex.join(self.command)[:500]}\nexit code: {self.returncode}\n"
                f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-2000:]}")

    @property
    def stdout(self) -> str:
        return self._final_output[0] if self._final_output else _text_of(self._stdout)

    @property
    def stderr(self) -> str:
        return self._final_output[1] if self._final_output else _text_of(self._stderr)

    @property
    def returncode(self) -> int | None:
        """None while it runs, and minus the signal's number if one ended it."""
        return self._child.poll()

    @property
    def figures(self) -> dict[str, float]:
        """The values in its `RESULT name=number ...` lines."""
        lines = " ".join(re.findall(r"^RESULT (.*)", self.stdout, re.MULTILINE))
        return {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", lines)}

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) << 10

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.pid)

    def write(self, text: str) -> None:
        assert self._child.stdin is not None
        self._child.stdin.write(text.encode())
        self._child.stdin.flush()

    def send_signal(self, number: int) -> None:
        """Signals the process alone, not its children."""
        self._child.send_signal(number)

    def wait_until(self, condition: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            # Read first: the condition may come true just before the process ends.
            hopeless = self.returncode is not None or time.monotonic() > deadline
            if condition():
                return
            if hopeless:
                raise ProcessError(f"waited in vain for {what}: {self!r}")
            time.sleep(0.01)

    def wait_for(self, text: str) -> None:
        """Waits until `text` is in its stdout or stderr."""
        self.wait_until(lambda: text in self.stdout or text in self.stderr, repr(text))

    def wait_for_cpu(self, seconds: float) -> None:
        """Waits until it has used that much more CPU time, however loaded the machine is."""
        goal = self.cpu_seconds() + seconds
        self.wait_until(lambda: self.cpu_seconds() >= goal, f"{seconds} s of CPU time")

    def wait(self, *, stdin: str = "", check: bool = False) -> int:
        """Writes the rest of its stdin, closes that, and returns the exit code."""
        try:
            if self.returncode is None:
                self._child.communicate(stdin.encode(), timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise ProcessError(f"did not end: {self!r}") from None
        code = self._child.wait()
        if check and code != 0:
            raise ProcessError(f"failed: {self!r}")
        return code

    def close(self) -> None:
        if self._final_output:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self._final_output = (self.stdout, self.stderr)
        for file in (self._child.stdin, self._stdout, self._stderr):
            if file is not None:
                with contextlib.suppress(BrokenPipeError):
                    file.close()


def run(command: Sequence[Argument], *, stdin: str = "", check: bool = True,
        env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Process:
    """Runs a command to its end."""
    with Process(command, env=env, cwd=cwd) as process:
        process.wait(stdin=stdin, check=check)
    return process
