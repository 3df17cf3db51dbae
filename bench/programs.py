"""Real programs under load. Each ends by itself, and a server listens on the loopback address."""

import contextlib
import http.client
import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from testbed.process import TIMEOUT_SECONDS, Process, run
from testbed.runtimes import Runtime

_SOURCES = Path(__file__).with_name("apps")
_JARS = Path("/usr/share/java")
_LOOPBACK = "127.0.0.1"
_JAVA_THREAD = "java.lang.Thread.run"
_DOTNET_THREAD = "System.Threading.Thread.StartCallback"
WARM_UP_SHARE = 0.3  # Of the time under load.

Attach = Callable[[], object]


class Program(ABC):
    """Start `command`, by itself or under a profiler, and pass that process to `drive`."""

    name: str
    roots: tuple[str, ...]  # The outermost managed frames of its application threads.

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    def obstacle(self) -> str | None:
        """Why it cannot run on this runtime."""
        return None

    @abstractmethod
    def command(self, scratch: Path, seconds: float, attached: bool = False) -> list[str]:
        """`seconds` is the time under load."""

    @abstractmethod
    def drive(self, target: Process, seconds: float, attach: Attach | None = None) -> None:
        """Returns when the load is over. Calls `attach` once it has warmed up."""


class Compiler(Program):
    """Its work is fixed, and takes some seconds."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.name, self.roots = {
            "jdk": ("javac", ("com.sun.tools.javac.Main.main",)),
            "dotnet": ("Roslyn", ("Microsoft.CodeAnalysis.CSharp.CommandLine.Program.Main",
                                  _DOTNET_THREAD)),
        }[runtime.family]

    def command(self, scratch: Path, seconds: float, attached: bool = False) -> list[str]:
        return self.runtime.compiler(scratch)

    def drive(self, target: Process, seconds: float, attach: Attach | None = None) -> None:
        if attach:
            target.wait_for_cpu(0.5)
            attach()
        target.wait(check=True)


class H2(Program):
    name = "H2"
    roots = ("Sql.main",)

    def obstacle(self) -> str | None:
        return "Debian's build of it needs JDK 11" if self.runtime.version < 11 else None

    def command(self, scratch: Path, seconds: float, attached: bool = False) -> list[str]:
        return self.runtime.program(_SOURCES / "Sql.java", seconds + TIMEOUT_SECONDS,
                                    libraries=[_JARS / "h2.jar"])

    def drive(self, target: Process, seconds: float, attach: Attach | None = None) -> None:
        target.wait_for("READY")
        time.sleep(WARM_UP_SHARE * seconds)
        if attach:
            attach()
        time.sleep((1 - WARM_UP_SHARE) * seconds)
        target.wait(stdin="quit\n", check=True)


@dataclass(frozen=True)
class Served:
    requests: int
    seconds: float
    p99_ms: float


class Server(Program):
    paths: tuple[str, ...]  # wrk asks for them in turn.

    def drive(self, target: Process, seconds: float, attach: Attach | None = None) -> None:
        for path in self.paths:
            self._get(self._port(target), path)
        self.load(target, WARM_UP_SHARE * seconds)
        if attach:
            attach()
        self.load(target, (1 - WARM_UP_SHARE) * seconds)
        self._get(self._port(target), "/quit")
        target.wait(check=True)

    @staticmethod
    def _port(target: Process) -> int:
        target.wait_for("READY")
        return int(re.findall(r"^PORT (\d+)", target.stdout, re.MULTILINE)[0])

    def _get(self, port: int, path: str) -> None:
        with contextlib.closing(
                http.client.HTTPConnection(_LOOPBACK, port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("GET", path)
            if (answer := connection.getresponse()).status != 200:
                raise RuntimeError(f"{self.name} failed at {path}: {answer.read(2000)!r}")

    def load(self, target: Process, seconds: float) -> Served:
        port = self._port(target)
        summary = run(["wrk", "-t1", "-c8", f"-d{math.ceil(seconds)}s",
                       "-s", _SOURCES / "paths.lua", f"http://{_LOOPBACK}:{port}",
                       "--", *self.paths]).stdout
        if "Non-2xx" in summary or " 0 requests in" in summary:
            raise RuntimeError(f"{self.name} failed under load: {summary}")
        requests, microseconds, p99 = map(int, summary.partition("SERVED")[2].split())
        return Served(requests, microseconds / 1e6, p99 / 1e3)


class Tomcat(Server):
    name = "Tomcat"
    roots = (_JAVA_THREAD, "Shop.main")
    paths = ("/items?count=40", "/page.jsp?name=wick")

    def obstacle(self) -> str | None:
        return "it needs JDK 11" if self.runtime.version < 11 else None

    def command(self, scratch: Path, seconds: float, attached: bool = False) -> list[str]:
        parts = ("annotations-api", "api", "catalina", "coyote", "el-api", "jasper", "jasper-el",
                 "jaspic-api", "jni", "jsp-api", "juli", "servlet-api", "util", "util-scan")
        jars = [*(_JARS / f"tomcat10-{part}.jar" for part in parts), _JARS / "eclipse-jdt-core.jar"]
        return self.runtime.program(_SOURCES / "Shop.java", seconds + TIMEOUT_SECONDS,
                                    scratch / "catalina", libraries=jars)


class AspNet(Server):
    name = "ASP.NET"
    paths = ("/items?count=40", "/groups", "/order/24")
    _FRAMEWORK = "Microsoft.AspNetCore.App"

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.roots = (_DOTNET_THREAD, "Service.Main")
        if runtime.version < 10:  # There a thread's first method ends in a tail call.
            self.roots += ("System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart",
                           "System.Net.Sockets.SocketAsyncEngine.EventLoop")

    def obstacle(self) -> str | None:
        if any(self.runtime.home.glob(f"shared/{self._FRAMEWORK}/{self.runtime.version}.*")):
            return None
        return f"this installation lacks {self._FRAMEWORK}"

    def command(self, scratch: Path, seconds: float, attached: bool = False) -> list[str]:
        return self.runtime.program(_SOURCES / "Service.cs", seconds + TIMEOUT_SECONDS, scratch,
                                    libraries=[self._FRAMEWORK])


class Bias(Program):
    """Not a real program, but one whose answer is known: see tests/workloads."""

    _SECONDS = 1.5

    def __init__(self, runtime: Runtime, *mode: str) -> None:
        super().__init__(runtime)
        self._mode = mode
        self.name = " ".join(["Bias", *mode])
        self.roots = (runtime.method("Bias.main"),)
        self.hot_method = runtime.method(f"Bias.hot{''.join(mode).title()}")

    def command(self, scratch: Path, seconds: float, attached: bool = False) -> list[str]:
        return self.runtime.workload("Bias", TIMEOUT_SECONDS if attached else self._SECONDS,
                                     *self._mode)

    def drive(self, target: Process, seconds: float, attach: Attach | None = None) -> None:
        if attach:
            target.wait_for("READY")
            target.wait_for_cpu(self._SECONDS / 2)
            attach()
            target.wait_for_cpu(self._SECONDS)
        else:
            target.wait(check=True)


def server_of(runtime: Runtime) -> Server:
    return Tomcat(runtime) if runtime.family == "jdk" else AspNet(runtime)


def programs_of(runtime: Runtime) -> list[Program]:
    if runtime.family == "jdk":
        return [Compiler(runtime), H2(runtime), Tomcat(runtime),
                *(Bias(runtime, mode) for mode in ("line", "loop", "copy"))]
    return [Compiler(runtime), AspNet(runtime), Bias(runtime)]
