"""Has the workload Crashes die in a given way, with a recorder or without."""

import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testbed.cache import cached_folder
from testbed.hotwick import Hotwick
from testbed.paths import WORKLOADS
from testbed.process import Process, run
from testbed.profile import Profile
from testbed.runtimes import Runtime


def command(runtime: Runtime, flags: Sequence[str] = ()) -> list[str]:
    source = WORKLOADS / "native/crashes.c"
    java = ["-DFOR_JAVA", f"-I{runtime.home}/include", f"-I{runtime.home}/include/linux"]

    def build(output: Path) -> None:
        run(["cc", "-shared", "-fPIC", "-O2", "-fno-optimize-sibling-calls", "-Wl,--build-id",
             *(java if runtime.family == "jdk" else []), "-o", output / "libcrashes.so", source])

    folder = cached_folder(f"{runtime.name}-libcrashes", source.read_text(), build)
    if runtime.family == "jdk" and runtime.version >= 21:
        flags = ["-XX:+EnableDynamicAgentLoading", *flags]  # Or an attach prints a warning.
    return runtime.workload("Crashes", folder / "libcrashes.so", flags=flags)


def status_of(process: Process, stdin: str = "") -> int:
    """As a shell shows it."""
    code = process.wait(stdin=stdin)
    return 128 - code if code < 0 else code


@dataclass
class Death:
    profile: Profile
    status: int

    @property
    def crash(self) -> Any:
        [crash] = self.profile.events("crash")
        return crash


@dataclass
class Crasher:
    start: Callable[..., Process]
    folder: Path

    def alone(self, runtime: Runtime, how: str, flags: Sequence[str] = (),
              env: Mapping[str, str] | None = None) -> Process:
        target = self.start(command(runtime, flags), env=env)
        target.wait(stdin=how + "\n")
        return target

    def launched(self, runtime: Runtime, how: str, *options: str, flags: Sequence[str] = (),
                 env: Mapping[str, str] | None = None) -> Death:
        output = self.folder / "launched.wick"
        both = self.start([Hotwick.path, "record", "-o", output, *options, "--",
                           *command(runtime, flags)], env=env)
        return Death(Profile(output, both), status_of(both, how + "\n"))

    def attach(self, runtime: Runtime, *options: str, flags: Sequence[str] = (),
               env: Mapping[str, str] | None = None) -> tuple[Process, Profile]:
        """The recorder, and its profile with the target."""
        target = self.start(command(runtime, flags), env=env)
        output = self.folder / "attached.wick"
        recorder = self.start([Hotwick.path, "record", "-o", output, *options, "--pid", target.pid],
                              ready="recording")
        return recorder, Profile(output, target)

    def attached(self, runtime: Runtime, how: str | signal.Signals, *options: str,
                 flags: Sequence[str] = (), env: Mapping[str, str] | None = None) -> Death:
        recorder, profile = self.attach(runtime, *options, flags=flags, env=env)
        target = profile.target
        if isinstance(how, str):
            target.write(how + "\n")
        else:
            target.send_signal(how)
        target.wait_until(lambda: target.returncode is not None, "its end")
        recorder.wait(check=True)
        return Death(profile, status_of(target))
