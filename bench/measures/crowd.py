"""A program with any number of threads, frames and methods, whose progress can be read."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from testbed.cache import cached_folder
from testbed.process import Process
from testbed.runtimes import Runtime

_GROUP = 100
_BODY = "for (int i = 0; i < 200; i++) { x ^= x << 13; x ^= x >> 7; x ^= x << 17; }"


@dataclass(frozen=True)
class Shape:
    busy: int = 1
    idle: int = 0
    depth: int = 20
    methods: int = _GROUP


def _methods(count: int, head: str) -> str:
    """`every` calls them all, in groups that the JIT will take. Both languages read this."""
    def method(name: str, body: str) -> str:
        return f"    {head} long {name}(long x) {{ {body} return x; }}\n"

    def calls(prefix: str, numbers: range) -> str:
        return " ".join(f"x = {prefix}{number}(x);" for number in numbers)

    groups = range(0, count, _GROUP)
    return "".join([*(method(f"m{number}", _BODY) for number in range(count)),
                    *(method(f"g{at}", calls("m", range(at, at + _GROUP))) for at in groups),
                    method("every", calls("g", groups))])


@contextlib.contextmanager
def crowd(runtime: Runtime, shape: Shape) -> Iterator[Process]:
    java = runtime.family == "jdk"
    name = "Crowd.java" if java else "Crowd.cs"
    text = (Path(__file__).parents[1] / "apps" / name).read_text().replace(
        "    // METHODS\n",
        _methods(shape.methods, "static" if java else "[MethodImpl(Optimised)] static"))

    def write(folder: Path) -> None:
        (folder / name).write_text(text)

    source = cached_folder("crowd", text, write) / name
    flags = ["-XX:TieredStopAtLevel=1"] if java else []  # The compiler is then soon done.
    with Process(runtime.program(source, shape.busy, shape.idle, shape.depth,
                                 flags=flags)) as target:
        target.wait_for("READY")
        yield target


def _progress(target: Process) -> tuple[int, int]:
    printed = len(target.stdout)
    target.write("\n")
    target.wait_until(lambda: target.stdout[printed:].endswith("\n"), "its progress")
    _, rounds, nanoseconds = target.stdout[printed:].split()
    return int(rounds), int(nanoseconds)


def pace(target: Process, seconds: float) -> float:
    """Its rounds of work in a nanosecond, over so long a time."""
    before = _progress(target)
    time.sleep(seconds)
    after = _progress(target)
    return (after[0] - before[0]) / (after[1] - before[1])
