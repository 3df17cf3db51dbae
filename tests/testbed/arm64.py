"""The arm64 CLI and runtimes, behind scripts that run them under qemu-user."""

import functools
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from testbed import arm64_dotnet, discovery, sources
from testbed.cache import cached_folder
from testbed.paths import BUILD, CACHE, WORKLOADS
from testbed.process import run
from testbed.runtimes import Dotnet, Jvm, Runtime

ROOT = Path(os.environ.get("HOTWICK_ARM64_ROOT") or CACHE / "arm64")
CLI = Path(os.environ.get("HOTWICK_ARM64") or BUILD / "arm64/bin/hotwick")
# Signing return addresses by the real algorithm would take most of the time.
_PROCESSOR = os.environ.get("QEMU_CPU", "max,pauth-impdef=on,sve=off")


def _script(name: str, words: Sequence[str]) -> Path:
    text = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'

    def write(folder: Path) -> None:
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)

    return cached_folder(f"arm64-{name}", text, write) / name


def _preload() -> Path:
    source = WORKLOADS / "native/readable_runs.c"

    def build(folder: Path) -> None:
        run(["gcc", "-shared", "-fPIC", "-o", folder / "preload.so", source])

    return cached_folder("arm64-preload", source.read_text(), build) / "preload.so"


def emulated(program: Path) -> Path:
    """A script of the same name, which becomes the emulator and so keeps its process id."""
    # By its real path, the C library can be found for its symbols.
    libraries = f"LD_LIBRARY_PATH={ROOT}/lib/aarch64-linux-gnu"
    # qemu misses code that is patched through a second mapping, such as .NET's write barrier.
    one_mapping = "DOTNET_EnableWriteXorExecute=0"
    return _script(program.name, ["env", f"LD_PRELOAD={_preload()}", one_mapping, "qemu-aarch64",
                                  "-U", "LD_PRELOAD", "-E", libraries, "-cpu", _PROCESSOR,
                                  "-L", str(ROOT), str(program)])


def compile_for_arm64() -> None:
    """From now on `cc` is the cross compiler, and signs return addresses as newer systems do."""
    compiler = _script("cc", ["aarch64-linux-gnu-gcc", "-mbranch-protection=standard"])
    os.environ["PATH"] = f"{compiler.parent}:{os.environ['PATH']}"


@dataclass(frozen=True)
class EmulatedJvm(Jvm):
    """Its programs are compiled by this machine's JDK of the same version, which is in `home`."""

    java: Path = Path()

    @property
    def name(self) -> str:
        return f"jdk-{self.version}-arm64"

    def tool(self, name: str) -> str:
        return str(emulated(self.java)) if name == "java" else super().tool(name)

    def compiler(self, output: Path) -> list[str]:
        return [self.tool("java"), "com.sun.tools.javac.Main", "-d", str(output),
                *map(str, sources.java_files())]


@dataclass(frozen=True)
class EmulatedDotnet(Dotnet):
    """Its programs are compiled by this machine's SDK, which is in `home` and may be newer."""

    sdk_version: int = 0

    @property
    def name(self) -> str:
        return f"dotnet-{self.version}-arm64"

    @property
    def _installation(self) -> Path:
        return arm64_dotnet.installation(Dotnet(self.home, self.sdk_version), self.version)

    def _part(self, folder: str) -> Path:
        version = self.sdk_version if folder == "sdk" else self.version
        return max(path for home in (self.home, self._installation)
                   for path in (home / folder).glob(f"{version}.*"))

    def _command(self, folder: Path, main: str, flags: Sequence[str],
                 libraries: list[str]) -> list[str]:
        return [str(emulated(self._installation / "dotnet")), *flags, str(folder / f"{main}.dll")]


def _dotnets(every_version: bool) -> dict[str, Runtime | None]:
    sdk = discovery.default_dotnet()
    if sdk is None:
        return {"dotnet-arm64": None}
    return {f"dotnet-{version}-arm64": EmulatedDotnet(sdk.home, version, sdk_version=sdk.version)
            for version in discovery.DOTNET_VERSIONS
            if version == sdk.version or every_version and version < sdk.version}


def _jvms() -> dict[str, Runtime | None]:
    found: dict[str, Runtime | None] = {}
    for java in sorted(ROOT.glob("usr/lib/jvm/java-[0-9][0-9]-openjdk-arm64/bin/java")):
        version = int(re.findall(r"java-(\d+)-openjdk", str(java))[-1])
        compiler = discovery.find_jvm(version)
        found[f"jdk-{version}-arm64"] = compiler and EmulatedJvm(compiler.home, version, java=java)
    return found or {"jdk-arm64": None}


@functools.cache
def runtimes(every_version: bool) -> dict[str, Runtime | None]:
    """Each by name, or None where it is absent."""
    return {**_jvms(), **_dotnets(every_version)}
