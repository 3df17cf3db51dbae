"""The arm64 CLI and runtimes, behind scripts that run them under qemu-user."""

import functools
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from testbed import discovery, sources
from testbed.cache import cached_folder
from testbed.paths import BUILD, CACHE
from testbed.runtimes import Jvm, Runtime

ROOT = Path(os.environ.get("HOTWICK_ARM64_ROOT") or CACHE / "arm64")
CLI = Path(os.environ.get("HOTWICK_ARM64") or BUILD / "arm64/bin/hotwick")
# Signing return addresses by the real algorithm would take most of the time.
_PROCESSOR = os.environ.get("QEMU_CPU", "max,pauth-impdef=on,sve=off")


def emulated(program: Path, *arguments: str) -> Path:
    """A script of the same name, which becomes the emulator and so keeps its process id."""
    words = ["qemu-aarch64", "-cpu", _PROCESSOR, "-L", str(ROOT), str(program), *arguments]
    text = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'

    def write(folder: Path) -> None:
        (folder / program.name).write_text(text)
        (folder / program.name).chmod(0o755)

    return cached_folder(f"arm64-{program.name}", text, write) / program.name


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


def _jvms() -> dict[str, Runtime | None]:
    found: dict[str, Runtime | None] = {}
    for java in sorted(ROOT.glob("usr/lib/jvm/java-[0-9][0-9]-openjdk-arm64/bin/java")):
        version = int(re.findall(r"java-(\d+)-openjdk", str(java))[-1])
        compiler = discovery.find_jvm(version)
        found[f"jdk-{version}-arm64"] = compiler and EmulatedJvm(compiler.home, version, java=java)
    return found or {"jdk-arm64": None}


@functools.cache
def runtimes() -> dict[str, Runtime | None]:
    """Each by name, or None where it is absent."""
    return {**_jvms()}
