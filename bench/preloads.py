"""The small C libraries that measure from inside a target."""

import contextlib
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

from testbed.cache import cached_folder
from testbed.process import Process, run

_NUMBER = struct.Struct("=q")


class Counter:
    """The number of counter.h."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.write_bytes(bytes(_NUMBER.size))

    def read(self) -> int:
        return int(_NUMBER.unpack(self.path.read_bytes())[0])


def library(name: str) -> Path:
    source = Path(__file__).with_name(name)

    def build(folder: Path) -> None:
        run(["gcc", "-O2", "-shared", "-fPIC", "-o", folder / "preload.so", source, "-ldl"])

    text = source.read_text() + source.with_name("counter.h").read_text()
    return cached_folder(source.stem, text, build) / "preload.so"


@contextlib.contextmanager
def preloaded(command: list[str], name: str) -> Iterator[tuple[Process, Counter]]:
    """Is entered when the program is ready."""
    with tempfile.NamedTemporaryFile() as file:
        counter = Counter(Path(file.name))
        environment = {"LD_PRELOAD": str(library(name)), "BENCH_COUNTER": file.name}
        with Process(command, env=environment) as target:
            target.wait_for("READY")
            yield target, counter
