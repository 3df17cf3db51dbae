"""A machine with no shell, compiler or other program, entered as an ordinary user. It needs root.

It has only what is put into it, and shares the host's processes and network.
"""

import re
import shlex
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from testbed.process import Argument, run
from testbed.runtimes import Runtime, built_folder
from testbed.users import NOBODY

# The parts of a runtime whose needs are all that a small program has.
_RUNTIME_PARTS = ("bin/java", "**/libjvm.so", "**/libzip.so", "dotnet", "host/**/libhostfxr.so",
                  "shared/**/libcoreclr.so", "shared/**/libSystem.Native.so")
# Older runtimes load these by name.
_GLIBC_STUBS = ("libdl.so.2", "libpthread.so.0", "librt.so.1")


class BareRoot:
    """Commands start in /home, which is `home` from outside."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        self._shared = [Path("/proc"), Path("/sys"), Path("/dev")]
        for name in ("tmp", "home"):
            (folder / name).mkdir(parents=True)
            (folder / name).chmod(0o1777)

    def outside(self, path: Argument) -> Path:
        return self.folder / str(path).lstrip("/")

    def add_libraries_of(self, files: Iterable[Path]) -> None:
        listing = run(["ldd", *files], check=False).stdout
        paths = {Path(name) for name in re.findall(r"\s(/\S+) \(0x", listing)}
        [libc, *_] = (path for path in paths if path.name == "libc.so.6")
        for path in paths | {libc.with_name(name) for name in _GLIBC_STUBS}:
            if not any(shared in path.resolve().parents for shared in self._shared):
                self.outside(path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, self.outside(path))

    def add_workload(self, runtime: Runtime, command: Sequence[str]) -> list[str]:
        """Adds the runtime and the libraries that it needs, and gives the command for inside."""
        # A runtime from conda-forge has libraries above its home, and Debian's settings in /etc.
        prefixes = (each for each in runtime.home.parents if (each / "conda-meta").is_dir())
        self._shared += [next(prefixes, runtime.home), *Path("/etc").glob("java-*")]
        self.add_libraries_of(path for part in _RUNTIME_PARTS for path in runtime.home.glob(part))
        built = built_folder(command)
        shutil.copytree(built, self.folder / "app")
        (self.folder / "app").chmod(0o755)
        return [word.replace(str(built), "/app") for word in command]

    def age_glibc(self) -> None:
        """Has its loader claim to be older than any that hotwick is built with."""
        [loader] = self.folder.glob("lib*/ld-linux*")
        content, count = re.subn(rb"(release version 2\.)\d\d", rb"\g<1>17", loader.read_bytes())
        assert count == 1
        loader.write_bytes(content)

    def enter(self, *command: Argument) -> list[str]:
        """The command that runs `command` inside, with the same pid."""
        steps = []
        for shared in self._shared:
            self.outside(shared).mkdir(parents=True, exist_ok=True)
            steps.append(shlex.join(["mount", "--rbind", str(shared), str(self.outside(shared))]))
        steps.append(f'exec unshare --root="$0" --wd=/home -S {NOBODY} -G {NOBODY} "$@"')
        return ["unshare", "--mount", "sh", "-ec", "\n".join(steps), str(self.folder),
                *map(str, command)]
