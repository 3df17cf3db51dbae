"""Runs clang-tidy on all C++, or on the given folders.

Nearly all of clang-tidy's time goes into library headers, so the sources that share a folder and
compiler flags are checked as one translation unit. Those whose private names clash there move to a
further unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from testbed.paths import BUILD, REPOSITORY

SOURCES = REPOSITORY / "src"
FIXTURES = REPOSITORY / "web" / "test"
FUZZERS = REPOSITORY / "tests" / "fuzz"
CONTRACT = REPOSITORY / "tests" / "contract"
TOOLS = REPOSITORY / "tests" / "tools"
# clang-tidy will not only compile: it wants at least one check.
COMPILE_ONLY = "--checks=-*,misc-unused-alias-decls"


@dataclass(frozen=True)
class Unit:
    flags: tuple[str, ...]
    files: tuple[Path, ...]

    def tidy(self, *options: str) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile("w", suffix=".cc") as whole:
            whole.writelines(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n'
                             for file in self.files)
            whole.flush()
            # The compiler's own warnings are the build's business.
            return subprocess.run(
                ["clang-tidy", "--quiet", f"--config-file={REPOSITORY / '.clang-tidy'}", *options,
                 whole.name, "--", *self.flags, "-w", "-ferror-limit=0"],
                capture_output=True, text=True, check=False)

    def without_clashes(self) -> list["Unit"]:
        """Units that hold every file once, and either compile or hold a single file."""
        if len(self.files) == 1 or (compiled := self.tidy(COMPILE_ONLY)).returncode == 0:
            return [self]
        blamed = set(re.findall(r"^(.+):\d+:\d+: error: ", compiled.stdout, re.MULTILINE))
        moved = tuple(file for file in self.files if str(file) in blamed)
        if len(moved) in (0, len(self.files)):
            moved = self.files[len(self.files) // 2:]
        kept = tuple(file for file in self.files if file not in moved)
        return [unit for files in (kept, moved)
                for unit in replace(self, files=files).without_clashes()]


def commands_of(preset: str) -> dict[Path, str]:
    listing = BUILD / preset / "compile_commands.json"
    entries = json.loads(listing.read_text()) if listing.exists() else []
    return {Path(entry["file"]).resolve(): entry["command"] for entry in entries}


def read_units(folders: list[Path]) -> list[Unit]:
    """What both architectures compile is checked once."""
    groups: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for file, command in (commands_of("arm64") | commands_of("release")).items():
        if any(file.is_relative_to(folder) for folder in folders):
            flags = [word for word in shlex.split(command) if re.match(
                r"-(D|I|std=|-sysroot=|f(no-)?(exceptions|rtti|signed-char)$)", word)]
            if "aarch64-linux-gnu-g++" in command:
                # clang finds the cross compiler's C++ headers only without a root.
                root = next(flag for flag in flags if flag.startswith("--sysroot="))
                flags[flags.index(root)] = f"-idirafter{root.partition('=')[2]}/usr/include"
                flags.append("--target=aarch64-linux-gnu")
            system = re.findall(r"-isystem (\S+)", command)
            groups[(*flags, *(f"-isystem{folder}" for folder in system))].append(file)
    return [Unit(flags, tuple(files)) for flags, files in groups.items()]


def unreached_files(folders: list[Path], units: list[Unit]) -> list[Path]:
    """Sources that the build does not compile, and headers that nothing includes."""
    reached = {file for unit in units for file in unit.files}
    for file in (*SOURCES.rglob("*.cc"), *SOURCES.rglob("*.h"), *FUZZERS.glob("*.cc"),
                 *CONTRACT.glob("*.cc")):
        for name in re.findall(r'#include "(.+)"', file.read_text()):
            reached.update((SOURCES / name, file.parent / name))
            if name.startswith("arch/"):
                shared = SOURCES / name.removeprefix("arch/")
                reached.update(shared.parent / part / shared.name for part in ("x86_64", "arm64"))
    return [file for folder in folders for file in sorted(folder.rglob("*"))
            if file.suffix in (".cc", ".h") and file not in reached]


def main() -> int:
    named = [Path(word).resolve() for word in sys.argv[1:]]
    folders = named or [SOURCES, FIXTURES, FUZZERS, CONTRACT, TOOLS]
    units = read_units(folders)
    unreached = unreached_files(folders, units)
    for file in unreached:
        print(f"{file}: error: not part of the build, so it cannot be checked")
    passed = not unreached
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = [unit for parts in pool.map(Unit.without_clashes, units) for unit in parts]
        for result in pool.map(Unit.tidy, units):
            if result.returncode != 0:
                print(result.stdout or result.stderr, end="", flush=True)
                passed = False
    print(f"clang-tidy: {sum(len(unit.files) for unit in units)} sources in {len(units)} units")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
