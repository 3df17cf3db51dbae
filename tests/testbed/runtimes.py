"""A JDK or a .NET SDK, and how to build and run a one-file program on it."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from testbed import sources
from testbed.cache import cached_folder
from testbed.paths import REPOSITORY, WORKLOADS
from testbed.process import Argument, run

_BASE_FRAMEWORK = "Microsoft.NETCore.App"


def built_folder(command: Sequence[str]) -> Path:
    """Where the files of a workload's command are."""
    built = next(Path(word) for word in command if "/build/workloads/" in word)
    return built if built.is_dir() else built.parent


def _with_wrapper(source: Path) -> list[Path]:
    """A program that sets labels is built with its language's file of api/."""
    sets_labels = re.search(r"\bHotwick\.\w+\(", source.read_text())
    return [source, *([REPOSITORY / "api" / f"Hotwick{source.suffix}"] if sets_labels else [])]


class Runtime(ABC):
    home: Path
    version: int  # The major version.
    family: str  # "jdk" or "dotnet".

    @property
    def name(self) -> str:
        return f"{self.family}-{self.version}"

    def workload(self, name: str, *arguments: Argument, flags: Sequence[str] = ()) -> list[str]:
        """The command that runs a program of tests/workloads. `flags` go to `java` or `dotnet`."""
        return self.program(self._workload_source(name), *arguments, flags=flags)

    def program(self, source: Path, *arguments: Argument, flags: Sequence[str] = (),
                libraries: Sequence[str | Path] = ()) -> list[str]:
        """The command that runs any one-file program, which is built on first use. `libraries` are
        jars, or shared frameworks of .NET."""
        names = list(map(str, libraries))
        texts = [path.read_text() for path in _with_wrapper(source)]
        folder = cached_folder(f"{self.name}-{source.stem}",
                               "\n".join([str(self.home), *names, *texts]),
                               lambda output: self._build(source, output, names))
        return [*self._command(folder, source.stem, flags, names), *map(str, arguments)]

    @abstractmethod
    def method(self, name: str) -> str:
        """Spells "Split.sixty" as this runtime's workloads do."""

    @abstractmethod
    def compiler(self, output: Path) -> list[str]:
        """A real program: javac or Roslyn, busy for some seconds with generated sources."""

    @abstractmethod
    def _workload_source(self, name: str) -> Path: ...

    @abstractmethod
    def _build(self, source: Path, output: Path, libraries: list[str]) -> None: ...

    @abstractmethod
    def _command(self, folder: Path, main: str, flags: Sequence[str],
                 libraries: list[str]) -> list[str]: ...


@dataclass(frozen=True)
class Jvm(Runtime):
    home: Path
    version: int
    family: str = "jdk"

    def tool(self, name: str) -> str:
        return str(self.home / "bin" / name)

    def method(self, name: str) -> str:
        return name

    def compiler(self, output: Path) -> list[str]:
        return [self.tool("javac"), "-d", str(output), *map(str, sources.java_files())]

    def _workload_source(self, name: str) -> Path:
        return WORKLOADS / "jvm" / f"{name}.java"

    def _build(self, source: Path, output: Path, libraries: list[str]) -> None:
        run([self.tool("javac"), "-J-XX:TieredStopAtLevel=1", "-g", "-encoding", "UTF-8",
             *(["-cp", ":".join(libraries)] if libraries else []), "-d", output,
             *_with_wrapper(source)])

    def _command(self, folder: Path, main: str, flags: Sequence[str],
                 libraries: list[str]) -> list[str]:
        # The language fixes the decimal point in what workloads print.
        return [self.tool("java"), "-Duser.language=en", *flags,
                "-cp", ":".join([str(folder), *libraries]), main]


@dataclass(frozen=True)
class Dotnet(Runtime):
    home: Path
    version: int
    family: str = "dotnet"

    @property
    def host(self) -> str:
        return str(self.home / "dotnet")

    def method(self, name: str) -> str:
        owner, dot, method = name.rpartition(".")
        return f"{owner}{dot}{method[:1].upper()}{method[1:]}"

    def compiler(self, output: Path) -> list[str]:
        return [*self._csc(), "-target:library", f"-out:{output}/Generated.dll",
                *map(str, sources.csharp_files())]

    def compile(self, source: Path, output: Path, *options: str) -> None:
        """Builds an assembly with other options than a workload has."""
        run([*self._csc(), *options, f"-out:{output}", source])

    def debug_workload(self, name: str) -> list[str]:
        """As `workload`, but not optimised, and with an embedded PDB."""
        source = self._workload_source(name)
        folder = cached_folder(
            f"{self.name}-debug-{name}", f"{self.home}\n{source.read_text()}",
            lambda output: self._build(source, output, [], ["-o-", "-debug:embedded"]))
        return self._command(folder, name, (), [])

    def _part(self, folder: str) -> Path:
        return max((self.home / folder).glob(f"{self.version}.*"))

    def _csc(self, frameworks: Sequence[str] = (_BASE_FRAMEWORK,)) -> list[str]:
        references = (path for name in frameworks
                      for path in self._part(f"packs/{name}.Ref").glob("ref/*/*.dll"))
        return [self.host, str(self._part("sdk") / "Roslyn/bincore/csc.dll"), "-nologo", "-o+",
                "-unsafe", "-debug:portable", *(f"-r:{path}" for path in sorted(references))]

    def _workload_source(self, name: str) -> Path:
        return WORKLOADS / "dotnet" / f"{name}.cs"

    def _build(self, source: Path, output: Path, libraries: list[str],
               flags: Sequence[str] = ()) -> None:
        frameworks = [_BASE_FRAMEWORK, *libraries]
        defines = (f"-define:NET{major}_0_OR_GREATER" for major in range(8, self.version + 1))
        run([*self._csc(frameworks), *defines, *flags, f"-out:{output / source.stem}.dll",
             *_with_wrapper(source)])
        options = {
            "frameworks": [{"name": name, "version": f"{self.version}.0.0"} for name in frameworks],
            "configProperties": {"System.Globalization.Invariant": True},
        }
        configuration = output / f"{source.stem}.runtimeconfig.json"
        configuration.write_text(json.dumps({"runtimeOptions": options}))

    def _command(self, folder: Path, main: str, flags: Sequence[str],
                 libraries: list[str]) -> list[str]:
        return [self.host, *flags, str(folder / f"{main}.dll")]
