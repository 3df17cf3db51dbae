"""Java class files, by the names that they have in a jar: reading, weaving and making them."""

import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from testbed.paths import HOTWICK
from testbed.process import run

Classes = dict[str, bytes]

_WEAVER = HOTWICK.parents[1] / "tests" / "weave_classes"


def read_jar(jar: Path) -> Classes:
    with zipfile.ZipFile(jar) as archive:
        return {name: archive.read(name) for name in archive.namelist()
                if name.endswith(".class") and "-" not in name}


def read_folder(folder: Path) -> Classes:
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.class")}


def write_jar(jar: Path, classes: Classes) -> Path:
    with zipfile.ZipFile(jar, "w") as archive:
        for name, content in classes.items():
            archive.writestr(name, content)
    return jar


def with_version(classes: Classes, version: int) -> Classes:
    return {name: content[:6] + struct.pack(">H", version) + content[8:]
            for name, content in classes.items()}


def without_frames(classes: Classes) -> Classes:
    """As a JVM hands back the classes that it has not verified."""
    return {name: content.replace(b"\0\x0dStackMapTable", b"\0\x0dNoStackMapsAt")
            for name, content in classes.items()}


@dataclass
class Woven:
    classes: Classes
    methods: int
    refused: list[tuple[str, str]]  # The method, and why.


def weave(classes: Classes, probes: str, scratch: Path) -> Woven:
    """`probes` are words of tests/tools/weave_classes.cc."""
    file = scratch / "classes"
    file.write_bytes(b"".join(struct.pack(">I", len(each)) + each for each in classes.values()))
    weaver = run([_WEAVER, file, file, *probes.split()])
    woven = {}
    with file.open("rb") as stream:
        for name in classes:
            woven[name] = stream.read(int.from_bytes(stream.read(4), "big"))
    file.unlink()
    refusals = (line.partition(": ") for line in weaver.stdout.splitlines()[:-1])
    return Woven(woven, int(weaver.figures["woven"]), [(name, why) for name, _, why in refusals])


def _numbers(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}H", *numbers)


def _attribute(name: int, body: bytes) -> bytes:
    return struct.pack(">HI", name, len(body)) + body


def assemble(name: str, version: int, lines: Sequence[str]) -> Classes:
    """A class with one `public static int run(int)`, from a line of hex for each line of source.
    Constant 4 is the class Object."""
    def text(letters: str) -> bytes:
        return b"\1" + _numbers(len(letters)) + letters.encode()

    pool = [text(name), b"\7\0\1", text("java/lang/Object"), b"\7\0\3",
            *map(text, ["run", "(I)I", "Code", "LineNumberTable"])]
    code, table = b"", _numbers(len(lines))
    for number, line in enumerate(lines, 1):
        table += _numbers(len(code), number)
        code += bytes.fromhex(line)
    body = struct.pack(">HHI", 8, 4, len(code)) + code + _numbers(0, 1) + _attribute(8, table)
    return {f"{name}.class": b"\xca\xfe\xba\xbe" + _numbers(0, version, len(pool) + 1)
            + b"".join(pool) + _numbers(0x21, 2, 4, 0, 0, 1, 9, 5, 6, 1) + _attribute(7, body)
            + _numbers(0)}
