"""Rewrites a .nettrace of version 4 as one of version 6, which no runtime that we test writes."""

import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

_TRACE, _EVENTS, _METADATA, _SEQUENCE_POINT, _STACKS, _THREADS = range(1, 7)


class _Row(NamedTuple):
    type: int
    sequence: int
    thread: int
    writer: int
    stack: int
    ticks: int
    payload: bytes
    sorted_flag: int = 0


class _Reader(io.BytesIO):
    def fields(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, self.read(struct.calcsize("<" + layout)))

    def varint(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def utf16(self) -> bytes:
        return b"".join(iter(lambda: self.read(2), b"\0\0")).decode("utf-16le").encode()


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


def _text(text: bytes) -> bytes:
    return _varint(len(text)) + text


def _sized(row: bytes) -> bytes:
    return struct.pack("<H", len(row)) + row


def _block(kind: int, content: bytes) -> bytes:
    return struct.pack("<I", kind << 24 | len(content)) + content


def _rows(block: bytes) -> Iterator[_Row]:
    reader = _Reader(block)
    reader.seek(*reader.fields("H"))
    kind = sequence = thread = writer = stack = ticks = size = 0
    while reader.tell() < len(block):
        [present] = reader.read(1)
        kind = reader.varint() if present & 1 else kind
        if present & 2:
            sequence, writer, _ = sequence + reader.varint(), reader.varint(), reader.varint()
        sequence = (sequence + 1) % 2 ** 32
        thread = reader.varint() if present & 4 else thread
        stack = reader.varint() if present & 8 else stack
        ticks = (ticks + reader.varint()) % 2 ** 64
        reader.read(16 * bin(present & 48).count("1"))
        size = reader.varint() if present & 128 else size
        yield _Row(kind, sequence, thread, writer, stack, ticks, reader.read(size), present & 64)


def _metadata(row: _Row) -> bytes:
    reader = _Reader(row.payload)
    [kind], provider, [number] = reader.fields("I"), reader.utf16(), reader.fields("I")
    name, (_, version) = reader.utf16(), reader.fields("QI")
    # It describes no fields, and of the optional parts only the version.
    return _sized(_varint(kind) + _text(provider) + _varint(number) + _text(name) + bytes(2) +
                  _sized(bytes([9, version])))


def _events(block: bytes, pid: int, indexes: dict[int, int]) -> bytes:
    threads, events = [], [block[:20]]
    last = _Row(0, 0, 0, 0, 0, 0, b"")
    for row in _rows(block):
        for tid in {row.thread, row.writer} - indexes.keys():
            indexes[tid] = len(indexes) + 1
            threads.append(_sized(b"".join(map(_varint, [indexes[tid], 2, pid, 3, tid]))))
        numbers = [row.type, (row.sequence - last.sequence - 1) % 2 ** 32, indexes[row.writer], 0,
                   indexes[row.thread], row.stack, (row.ticks - last.ticks) % 2 ** 64, 0]
        events += [bytes([0b10011111 | row.sorted_flag]), *map(_varint, numbers),
                   _text(row.payload)]
        last = row
    return _block(_THREADS, b"".join(threads)) + _block(_EVENTS, b"".join(events))


def as_version_6(trace: bytes) -> bytes:
    reader = _Reader(trace)
    reader.seek(53)
    clock, pid, cores, interval_ns = reader.fields("36sIIIx")
    keys = [b"ProcessId", b"%d" % pid, b"ExpectedCPUSamplingRate", b"%d" % interval_ns,
            b"HardwareThreadCount", b"%d" % cores]
    parts = [b"Nettrace", struct.pack("<3I", 0, 6, 0),
             _block(_TRACE, clock + struct.pack("<I", 3) + b"".join(map(_text, keys)))]
    indexes: dict[int, int] = {}
    while reader.read(1) == b"\5":
        name = reader.read(*reader.fields("10xI"))
        [size] = reader.fields("xI")
        reader.read(-reader.tell() % 4)
        block = reader.read(size + 1)[:-1]
        if name == b"MetadataBlock":
            parts.append(_block(_METADATA, bytes(2) + b"".join(map(_metadata, _rows(block)))))
        elif name == b"EventBlock":
            parts.append(_events(block, pid, indexes))
        elif name == b"StackBlock":
            parts.append(_block(_STACKS, block))
        else:
            parts.append(_block(_SEQUENCE_POINT, block[:8] + bytes(8)))
    return b"".join(parts) + bytes(4)
