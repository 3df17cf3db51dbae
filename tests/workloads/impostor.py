"""Poses as hotwick's agent, and lies. Launch it with `hotwick record -- python3 impostor.py ACT`.

Each act is a function below. The layouts are those of src/wire, which are frozen."""

import contextlib
import mmap
import os
import random
import re
import signal
import socket
import struct
import sys
import threading
import time
from pathlib import Path

RING_BYTES = 1 << 20
RING_START = 128
DEEPEST = 16_000
# It ends a process that does not catch it.
SIGNAL = signal.SIGUSR1
FEATURES = 63

HELLO, RUNNING, DRAIN, THREAD_STARTED, QUESTION, DYING, SAVE = 0x4b434957, 2, 3, 4, 11, 13, 14

MODULE, NATIVE_FRAME = (1, "II"), (2, "IIQQ")
SYMBOL, SYMBOL_FRAME = (3, "IHBx"), (4, "IIIBBBx")
SAMPLE, BATCH_END, THREAD_NAME, NOTE = (5, "QIIBBBxI"), (6, "QQQ"), (7, "I"), (8, "I")
ASSEMBLY, IL_FRAME = (9, "II"), (10, "IIIIIBBxx")
ALLOCATION, DROPPED, FATES = (11, "QQQQIIII"), (12, "Q"), (13, "Q")
SWEEP, COLLECTION = (14, "QQQQQ"), (15, "QQQQQ")
EVENT, LOOK = (16, "QQQQQQIHHHBBBBxx"), (17, "QQQQIIiIBBBB4x")
SITE, NOTICE, TALLY = (18, "HHI"), (19, "BxHI"), (20, "IIQQQQQQQQ")
HIT, STEPS, CRASH = (21, "QQIIHHBBxx"), (22, "I4xQ"), (23, "BBxx")
LABEL_LOSSES, LABELLED = (24, "QQQ"), (25, "QI4x")
EXCEPTION, TIMER = 3, 1


def recorders_socket():
    return os.environ["HOTWICK_AGENT_OPTIONS"].removeprefix("socket=")


def new_socket():
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def hello(refusal=b"", features=FEATURES):
    return struct.pack("IiQ16s96s256s", HELLO, SIGNAL, features, b"hotspot", b"17", refusal)


def greet(channel, features=FEATURES):
    """Returns the ring's descriptor, or None if the recorder hangs up."""
    channel.connect(recorders_socket())
    with contextlib.suppress(ConnectionError):
        channel.send(hello(features=features))
        return next(iter(socket.recv_fds(channel, 1024, 1)[1]), None)
    return None


def ids(*numbers):
    return struct.pack(f"{len(numbers)}I", *numbers)


class Agent:
    def __init__(self):
        self.channel = new_socket()
        self.memory = mmap.mmap(greet(self.channel), 0)
        self._words = memoryview(self.memory).cast("Q")
        self._position = 0
        self.channel.send(ids(RUNNING))
        while self.channel.recv(1 << 16) != ids(RUNNING):
            pass
        self.write(SYMBOL, 1, 4, 0, tail=b"mainMain.java")
        self.write(SYMBOL_FRAME, 1, 1, 7, 0, 0, 0)

    def write(self, layout, *fields, tail=b""):
        self.write_bytes(layout[0], struct.pack("=" + layout[1], *fields) + tail)

    def write_bytes(self, kind, body):
        record = struct.pack("IHxx", len(body), kind) + body
        self._wait_for_room(len(record))
        offset = self._position % RING_BYTES
        head, rest = record[:RING_BYTES - offset], record[RING_BYTES - offset:]
        self.memory[RING_START + offset:RING_START + offset + len(head)] = head
        self.memory[RING_START:RING_START + len(rest)] = rest
        self._position += len(record)
        self._words[0] = self._position

    def sample(self, tid, stack):
        self.write(SAMPLE, time.time_ns(), tid, 1, TIMER, 0, 0, 0, tail=stack)

    def _wait_for_room(self, size):
        if self._position + size - self._words[8] > RING_BYTES:
            self.channel.send(ids(DRAIN))
        while self._position + size - self._words[8] > RING_BYTES:
            time.sleep(0.001)
            if random.random() < 0.1:
                self.channel.send(ids(DRAIN))

    def finish(self):
        """Leaves one honest sample, and tells the most memory that the recorder has had."""
        self.sample(os.getpid(), ids(1))
        self.write(BATCH_END, time.time_ns() + 10**9, 0, 0)
        self._wait_for_room(RING_BYTES)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{os.getppid()}/status").read_text())
        print(f"RESULT peak_mb={int(peak[1]) >> 10}")

    def await_end(self):
        while self.channel.recv(1 << 16):
            pass


def honest_records(number, chance):
    """One of each kind, with ids that follow those of the last call."""
    now, tid, stack = time.time_ns(), os.getpid(), ids(1, 3 * number - 1, 3 * number, 1)
    path = os.fsencode(sys.executable)
    values = b"\x0a\x07\x01\x00x" + bytes(8) + b"\x0d" + bytes(8)
    return [
        (MODULE, [number, 0], path),
        (ASSEMBLY, [number, 16], bytes(16) + path),
        (SYMBOL, [number + 1, 3, chance.randrange(4)], b"A.bA.java"),
        (NATIVE_FRAME, [3 * number - 1, number, 0x500000, 0x500001], b""),
        (SYMBOL_FRAME, [3 * number, number, 5, 4, 4, 0], b""),
        (IL_FRAME, [3 * number + 1, number, number, 0x6000001, 2, 4, 1], b""),
    ], [
        (LABELLED, [now, tid], b"\x01\x01kv"),
        (SAMPLE, [now, tid, 1, chance.randrange(3), 0, 0, 0], stack),
        (THREAD_NAME, [tid], b"main"),
        (NOTE, [0], b"A note."),
        (ALLOCATION, [now, 24, 1000, number, tid, number, 1, 0], stack),
        (DROPPED, [number], b""),
        (FATES, [now], struct.pack("QIBBxx", number - 1, 1, 0, 1)),
        (SWEEP, [now, number, 1000, 10**6, number], b""),
        (COLLECTION, [now, 1000, 5, 5, 1], b""),
        *((EVENT, [now, 1000, 1, number, chance.randrange(16), 1, tid, 4, 1, 1, kind, 0, 0, 1],
           b"nameab" + stack) for kind in chance.sample(range(31), 8)),
        (LOOK, [now, now - 10**6, 0, 0, tid, number - 1, 202, 1, chance.randrange(7), 1, 0, 0],
         stack),
        (SITE, [number - 1, 0xffff, 3], b"A.bA.java"),
        (NOTICE, [chance.choice([0, 1, 2, 3, 4, 5, 8, 9]), 1, 0], b"ab"),
        (TALLY, [0, 0, 0x3ff << 52, 1, 0, 9, 1, 0, 0, 0], struct.pack("QQ", 5, 1)),
        (STEPS, [number, 0], struct.pack("QI4x", 1, 7)),
        (HIT, [now, 1000, tid, number, 0, len(values), 0, 0], values + stack),
        (CRASH, [chance.randrange(6), 0], ids(11, 1) + bytes(200)),
        (LABEL_LOSSES, [1, 1, 1], b""),
        (BATCH_END, [now, 0, 0], b""),
    ]


def damage(chance, data):
    data = bytearray(data)
    size = chance.choice([1, 2, 4, 8])
    at = chance.randrange(len(data)) // size * size
    data[at:at + size] = chance.choice(
        [bytes(size), b"\xff" * size, b"\xff" * (size - 1) + b"\x7f", chance.randbytes(size)])
    if chance.random() < 0.1:
        del data[chance.randrange(1, len(data) + 1):]
    return bytes(data)


def damaged(seed):
    """Records and packets of every kind, most with a wrong field, and some of random bytes."""
    agent, chance = Agent(), random.Random(int(seed))
    packets = [ids(THREAD_STARTED, os.getpid()) + b"worker".ljust(120, b"\0"), ids(SAVE),
               ids(QUESTION, 1, 2 << 16, 1) + bytes(16) + b"/a",
               ids(DYING, 0, os.getpid(), 11) + bytes(240),
               ids(DYING, 3, os.getpid(), 0) + b"Unhandled exception. A: b".ljust(240, b"\0")]
    for number in range(1, 400):
        definitions, others = honest_records(number, chance)
        for layout, fields, tail in definitions:
            agent.write(layout, *fields, tail=tail)
        for (kind, form), fields, tail in definitions + others * 2:
            body = struct.pack("=" + form, *fields) + tail
            agent.write_bytes(kind, damage(chance, body) if chance.random() < 0.7 else body)
        agent.write_bytes(chance.randrange(30), chance.randbytes(chance.randrange(300)))
        agent.channel.send(damage(chance, chance.choice(packets)))
        agent.channel.send(chance.randbytes(chance.randrange(1, 9000)))
    agent.finish()


def garbage(seed):
    agent = Agent()
    agent.finish()
    agent.memory[:] = random.Random(int(seed)).randbytes(len(agent.memory))
    agent.await_end()


def names():
    """Frames that would hold 20 GB."""
    agent = Agent()
    agent.write(MODULE, 1, 60_000, tail=b"\xab" * 60_000 + b"/" + b"x" * 4000)
    for number in range(2, 160_002):
        agent.write(NATIVE_FRAME, number, 1, number, 0)
    agent.sample(os.getpid(), ids(160_000))
    for number in range(100):
        agent.write(NOTE, 0, tail=b"Note %d." % number)
    agent.finish()


def returning():
    """Eight sessions in a row, with a gigabyte of frames among them."""
    for session in range(8):
        agent = Agent()
        agent.write(MODULE, 1, 0, tail=b"/%d" % session + b"x" * 4000)
        for number in range(2, 16_000):
            agent.write(NATIVE_FRAME, number, 1, number, 0)
        agent.finish()
        agent.channel.shutdown(socket.SHUT_WR)
        agent.await_end()


def threads():
    agent = Agent()
    # Their ends lie in the future, so none is ever swept.
    for number in range(70_000):
        agent.write(SAMPLE, time.time_ns() + 10**12, (1 << 23) + number, 1, TIMER, 0, 0, 0)
        agent.write(THREAD_NAME, (1 << 30) + number, tail=b"virtual")
    agent.finish()


def stacks():
    """A gigabyte of deep stacks, of exceptions that await their messages and of waits."""
    agent, deep = Agent(), ids(1) * DEEPEST
    for number in range(4000):
        now = time.time_ns()
        agent.write(EVENT, now + 10**12, 0, 1, number, 1, 0, os.getpid(), 1, 0, 0, EXCEPTION, 0, 0,
                    0, tail=b"E" + deep)
        agent.write(LOOK, now, now - 1000, 0, 0, (1 << 23) + number, 0, 202, 1, 0, 0, 0, 0,
                    tail=deep)
    agent.finish()


def costly(path):
    """Names a file again and again, and leaves."""
    agent = Agent()
    agent.finish()
    for number in range(1, RING_BYTES // (len(path) + 20)):
        agent.write(MODULE, number, 0, tail=os.fsencode(path))


def module(path, address):
    agent = Agent()
    agent.write(MODULE, 1, 0, tail=os.fsencode(path))
    agent.write(NATIVE_FRAME, 2, 1, int(address), 0)
    agent.sample(os.getpid(), ids(2))
    agent.finish()


def spin_unprotected():
    """Forks a child that SIGNAL would end, and that spins for a while."""
    signal.signal(SIGNAL, signal.SIG_DFL)
    child = os.fork()
    if child == 0:
        while time.process_time() < 0.5:
            pass
        os._exit(0)
    return child


def tell_of(bystander):
    print(f"RESULT bystander={os.waitstatus_to_exitcode(os.waitpid(bystander, 0)[1])}")


def foreign_thread():
    """Claims the thread of another process."""
    bystander = spin_unprotected()
    signal.signal(SIGNAL, lambda *_: None)
    agent = Agent()
    agent.channel.send(ids(THREAD_STARTED, bystander) + bytes(120))
    agent.sample(bystander, ids(1))
    agent.finish()
    tell_of(bystander)


def reused_pid():
    """Greets from a process that then gives its id to another. Run it in a pid namespace."""
    assert os.getppid() == 1
    channel, first = new_socket(), os.fork()
    if first == 0:
        os._exit(greet(channel) is None)
    assert os.waitpid(first, 0)[1] == 0
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(first - 1))
    bystander = spin_unprotected()
    assert bystander == first
    channel.send(ids(RUNNING))
    tell_of(bystander)


def sessions():
    channels = [new_socket() for _ in range(10)]
    print(f"RESULT rings={sum(greet(channel) is not None for channel in channels)}")


def older(features):
    channel = new_socket()
    if greet(channel, int(features)) is not None:
        channel.send(ids(RUNNING))
        channel.recv(1)


def refuse():
    channel = new_socket()
    channel.connect(recorders_socket())
    channel.send(hello(b"\x1b[2Jgone"))
    channel.recv(1)


if __name__ == "__main__":
    signal.signal(SIGNAL, lambda *_: None)
    # The recorder takes a process with one thread for dead.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    globals()[sys.argv[1]](*sys.argv[2:])
    # Python would take the handler away while the signals still come.
    sys.stdout.flush()
    os._exit(0)
