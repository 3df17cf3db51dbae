"""Each profiler under test: how to launch or attach it, and how to read its samples."""

import contextlib
import json
import signal
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clocks import await_exit, run_promptly
from samples import Sample, parse_samples
from testbed.paths import HOTWICK
from testbed.process import Process, run
from testbed.profile import Profile
from testbed.runtimes import Dotnet, Jvm

MAX_DEPTH = 2048  # JFR's limit, and the default of hotwick and async-profiler.

# Given the target's pid and a file for the output, samples within its block.
Sampler = Callable[[int, Path], contextlib.AbstractContextManager[None]]


@dataclass(frozen=True)
class Session:
    pid: int  # 0 in a launch.
    interval_ms: float
    output: Path  # In a folder of its own.

    @property
    def interval(self) -> str:
        return f"{round(1000 * self.interval_ms)}us"

    def target_is_alive(self) -> bool:
        return Path(f"/proc/{self.pid}").exists()


class Profiler(ABC):
    name: str
    only_interval_ms: int | None = None
    has_own_process = False  # If so, the session's output is on that process's command line.
    samples_in_a_signal_handler = False

    @abstractmethod
    def sampling(self, session: Session) -> contextlib.AbstractContextManager[None]:
        """Is entered as soon as sampling runs."""

    @abstractmethod
    def rate(self, session: Session) -> float:
        """The samples that it took of the busy thread of Slices in a second."""

    @abstractmethod
    def launching(self, session: Session, command: list[str]) -> list[str]:
        """The command that records the whole run of `command`, with the time of each sample."""

    def following(self, session: Session) -> contextlib.AbstractContextManager[None]:
        """Attaches, and records in the same way. The target may end within the block."""
        return self.sampling(session)

    @abstractmethod
    def samples(self, session: Session) -> list[Sample]:
        """Of `launching` or `following`."""


def with_jvm_flags(command: list[str], flags: Sequence[str]) -> list[str]:
    prefix = "-J" if Path(command[0]).name == "javac" else ""
    return [command[0], *(prefix + flag for flag in flags), *command[1:]]


def _flight_samples(jvm: Jvm, session: Session) -> list[Sample]:
    reader = jvm.program(Path(__file__).with_name("FlightSamples.java"), f"{session.output}.jfr")
    return parse_samples(run(reader).stdout)


def _rate_of(samples: Sequence[Sample]) -> float:
    seconds = [sample.seconds for sample in samples
               if any(frame.startswith("Slices.") for frame in sample.stack)]
    if len(seconds) < 2:
        raise RuntimeError("the profiler took no samples of the workload")
    return (len(seconds) - 1) / (max(seconds) - min(seconds))


@contextlib.contextmanager
def recording(pid: int, *options: str) -> Iterator[None]:
    """hotwick records the process within the block."""
    with Process([HOTWICK, "start", "--pid", pid, *options]) as start:
        await_exit(start)
        yield
        run([HOTWICK, "stop", "--pid", pid])


@contextlib.contextmanager
def async_profiling(asprof: Path, options: Sequence[str], pid: int, output: Path) -> Iterator[None]:
    run([asprof, "start", *options, pid])
    yield
    run([asprof, "stop", "-o", "collapsed", "-f", output, pid])


class Hotwick(Profiler):
    name = "hotwick"
    has_own_process = True
    samples_in_a_signal_handler = True

    def __init__(self, *options: str) -> None:
        self._extra_options = options
        self.name = " ".join([self.name, *options])

    def profile(self, session: Session) -> Profile:
        return Profile(session.output.with_suffix(".wick"))

    def _options(self, session: Session) -> list[str]:
        return ["-i", session.interval, "-o", str(self.profile(session).path),
                *self._extra_options]

    def sampling(self, session: Session) -> contextlib.AbstractContextManager[None]:
        return recording(session.pid, *self._options(session))

    def rate(self, session: Session) -> float:
        return _rate_of(self.samples(session))

    def launching(self, session: Session, command: list[str]) -> list[str]:
        return [str(HOTWICK), "record", *self._options(session), "--", *command]

    def samples(self, session: Session) -> list[Sample]:
        events = map(json.loads, self.profile(session).export("jsonl", "-e", "cpu").splitlines())
        return [Sample(event["tid"], event["time_ns"] / 1e9, tuple(map(sys.intern, event["stack"])),
                       event["weight"]) for event in events]


class AsyncProfiler(Profiler):
    """`sampling` is its cheapest mode, which adds stacks up in memory and keeps no times."""

    name = "async-profiler"
    samples_in_a_signal_handler = True

    def __init__(self, jvm: Jvm, asprof: Path) -> None:
        self._jvm = jvm
        self._asprof = asprof
        self._last_duration = 0.0

    @contextlib.contextmanager
    def sampling(self, session: Session) -> Iterator[None]:
        run_promptly([self._asprof, "start", "-e", "cpu", "-i", session.interval, session.pid])
        began = time.monotonic()
        yield
        self._last_duration = time.monotonic() - began
        run([self._asprof, "stop", "-o", "collapsed", "-f", session.output, session.pid])

    def rate(self, session: Session) -> float:
        lines = session.output.read_text().splitlines()
        samples = sum(int(line.rpartition(" ")[2]) for line in lines if "Slices." in line)
        return samples / self._last_duration

    def launching(self, session: Session, command: list[str]) -> list[str]:
        library = self._asprof.parents[1] / "lib" / "libasyncProfiler.so"
        return with_jvm_flags(command, [f"-agentpath:{library}=start,event=cpu,jfr,"
                                        f"interval={session.interval},"
                                        f"file={session.output}.jfr"])

    @contextlib.contextmanager
    def following(self, session: Session) -> Iterator[None]:
        run([self._asprof, "start", "-e", "cpu", "-i", session.interval, "-o", "jfr",
             "-f", f"{session.output}.jfr", session.pid])
        yield
        if session.target_is_alive():
            run([self._asprof, "stop", session.pid])

    def samples(self, session: Session) -> list[Sample]:
        return _flight_samples(self._jvm, session)


class FlightRecorder(Profiler):
    """With execution samples and no other event."""

    name = "JFR"
    TARGET_FLAGS = (f"-XX:FlightRecorderOptions=stackdepth={MAX_DEPTH}",)

    def __init__(self, jvm: Jvm) -> None:
        self._jvm = jvm

    def _options(self, session: Session) -> list[str]:
        settings = session.output.with_suffix(".jfc")
        settings.write_text(
            '<configuration version="2.0"><event name="jdk.ExecutionSample">'
            '<setting name="enabled">true</setting>'
            f'<setting name="period">{session.interval_ms} ms</setting></event></configuration>')
        return ["name=bench", f"settings={settings}", f"filename={session.output}.jfr",
                "dumponexit=true"]

    @contextlib.contextmanager
    def sampling(self, session: Session) -> Iterator[None]:
        jcmd = [self._jvm.tool("jcmd"), str(session.pid)]
        run_promptly([*jcmd, "JFR.start", *self._options(session)])
        yield
        if session.target_is_alive():
            run([*jcmd, "JFR.stop", "name=bench"])

    def rate(self, session: Session) -> float:
        return _rate_of(self.samples(session))

    def launching(self, session: Session, command: list[str]) -> list[str]:
        # The others turn DebugNonSafepoints on by themselves.
        return with_jvm_flags(command, [
            "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints",
            f"-XX:StartFlightRecording={','.join(self._options(session))}"])

    def samples(self, session: Session) -> list[Sample]:
        return _flight_samples(self._jvm, session)


class DotnetTrace(Profiler):
    """With the sample profiler and no other provider."""

    name = "dotnet-trace"
    only_interval_ms = 1  # The runtime sleeps that long between samples; the tool cannot set it.
    has_own_process = True

    def __init__(self, dotnet: Dotnet, library: Path) -> None:
        self._dotnet = dotnet
        self._library = library

    def _collect(self, session: Session) -> list[str]:
        return [self._dotnet.host, str(self._library), "collect", "-o", str(session.output),
                "--providers", "Microsoft-DotNETCore-SampleProfiler"]

    @contextlib.contextmanager
    def sampling(self, session: Session) -> Iterator[None]:
        with Process([*self._collect(session), "-p", session.pid]) as tool:
            # It creates the file once the runtime has started the session.
            tool.wait_until(session.output.exists, "the trace file")
            yield
            if session.target_is_alive():
                tool.send_signal(signal.SIGINT)
            tool.wait(check=True)

    def rate(self, session: Session) -> float:
        return _rate_of(self.samples(session))

    def launching(self, session: Session, command: list[str]) -> list[str]:
        return [*self._collect(session), "--show-child-io", "--", *command]

    def samples(self, session: Session) -> list[Sample]:
        reader = self._dotnet.program(Path(__file__).with_name("TraceSamples.cs"),
                                      self._library.parent, session.output)
        return parse_samples(run(reader).stdout)
