"""tests/recordings/version-1.wick, held to all that it contains. Never edit what is expected."""

import sqlite3

from testbed.paths import REPOSITORY

KNOWN = REPOSITORY / "tests" / "recordings" / "version-1.wick"
START_NS, MS = 1767225600 * 10**9, 10**6

MAIN, GC, NO_THREAD = (100, 101, "main"), (100, 102, "GC Thread#0"), (100, 0, "[no thread]")
POOL = (200, 201, 'pool;\\n\\x1b[2J"\\xff🔥')


def frame(method, kind="managed", form=None, tier=None, place=(None, None), native=(None,) * 3):
    return (method, kind, form, tier, *place, *native)


ROOT = frame("start_thread", "native", native=("/lib/libc.so.6", "c0ffee01", 0x1000))
WRITE = frame("write", "native", native=("/lib/libc.so.6", "c0ffee01", 0x1100))
WORK = frame("G1ParTask::work", "runtime", native=("/lib/libjvm.so", "c0ffee02", 0x2000))
ZLIB = frame("libz.so+0x1a2b", "native", native=("/lib/libz.so", "c0ffee03", 0x1a2b))
KERNEL = frame("[kernel]", "kernel")
APP = frame("com.shop.App.main", form="interpreted")
TOTAL = frame("com.shop.Cart.total", form="compiled", tier=4, place=("Cart.java", 42))
COLD_TOTAL = frame("com.shop.Cart.total", form="interpreted", place=("Cart.java", 43))
GET = frame("java.util.HashMap.get", form="inlined")
BILLING = frame("Billing.Program.Main", form="precompiled")
ADD = frame("System.Collections.Generic.List<int>.Add", form="compiled", tier=4)
ODD = frame('Odd.a;b\\n\\x1b[2J"\\xff🔥', form="compiled", tier=4)

# Runs of samples that are 10 ms apart: the first one's ms, their count, weight, thread and stack.
RUNS = [
    (10, 50, 1, MAIN, [ROOT, APP, TOTAL]),
    (510, 10, 2, GC, [ROOT, WORK]),
    (1010, 20, 1, MAIN, [ROOT, APP, TOTAL, TOTAL, GET]),
    (1210, 10, 1, MAIN, [ROOT, APP, COLD_TOTAL]),
    (1310, 8, 1, MAIN, [ROOT, APP, WRITE, KERNEL]),
    (1390, 7, 1, MAIN, [ROOT, APP, ZLIB]),
    (601010, 10, 1, MAIN, [ROOT, APP, TOTAL]),
    (601110, 40, 1, POOL, [ROOT, BILLING, ADD]),
    (601510, 14, 1, POOL, [ROOT, BILLING, ODD]),
    (601650, 1, 1, MAIN, [frame("[dropped]", "marker")]),
    (601660, 2, 1, MAIN, [frame("[broken: no unwind rule]", "marker"), TOTAL]),
    (601680, 3, 1, MAIN, [frame("[truncated]", "marker"), TOTAL]),
    (601710, 4, 1, MAIN, [ROOT, APP, frame("[unknown]", "marker")]),
    (601750, 1, 5, NO_THREAD, [frame("[unsampled]", "marker")]),
    (601760, 6, 1, GC, [KERNEL]),
]


def test_every_sample_frame_and_process_is_there(hotwick, tmp_path):
    hotwick.run("export", KNOWN, "-o", "known.sqlite")
    database = sqlite3.connect(tmp_path / "known.sqlite")

    def rows(query, *values):
        return database.execute(query, values).fetchall()

    def stack(number):
        return rows("""SELECT method, kind, form, tier, file, line, module, build_id, address
                       FROM stack_frames JOIN frames USING (frame_id)
                       WHERE stack_id = ? ORDER BY depth""", number)

    samples = rows("""SELECT time_ns, weight, stack_id, pid, tid, thread
                      FROM cpu JOIN threads USING (thread_id) ORDER BY time_ns""")
    assert [(time_ns, weight, tuple(thread), stack(number))
            for time_ns, weight, number, *thread in samples] == [
        (START_NS + (first_ms + 10 * index) * MS, weight, thread, frames)
        for first_ms, count, weight, thread, frames in RUNS for index in range(count)]
    assert rows("""SELECT pid, runtime, runtime_version, command, attached, cpu_trigger,
                          charged_cpu_ns, notes FROM processes ORDER BY pid""") == [
        (100, "hotspot", "21.0.5", '["java","-Xmx1g","-jar","shop.jar"]', 0, "perf", 1460 * MS,
         "[]"),
        (200, "coreclr", "8.0.11", '["dotnet","Billing.dll"]', 1, "timer", 540 * MS,
         '["A note on this process."]')]
    assert rows("""SELECT host, tool_version, start_ns, duration_ns, events, interval_ns, integrity
                   FROM recording""") == [
        ("example", "0.1.0", START_NS, 602_000 * MS, "cpu", 10 * MS, "complete")]
    assert rows("SELECT reason, weight FROM losses WHERE loss = 'dropped'") == [("buffer full", 1)]
