"""Measures what a daemon costs with ten busy servers, and what two ClickHouse shards make of the
segments of 1,000 simulated hosts."""

import argparse
import contextlib
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from command import describe_machine, markdown_table, run_main
from programs import Server, server_of
from testbed import clickhouse, discovery
from testbed.daemon import DIRECT, Daemon
from testbed.paths import BUILD, HOTWICK
from testbed.process import Argument, Process, run

TARGETS = 10
SERVICES = 10
WARM_UP_SECONDS = 20
Rows = list[list[str]]


def start_server(server: Server, folder: Path, seconds: float, env: dict[str, str]) -> Process:
    folder.mkdir()
    return Process(server.command(folder, seconds), env=env)


def agent_seconds(target: Process) -> float:
    total = 0
    for task in Path(f"/proc/{target.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if (task / "comm").read_text().startswith("hotwick"):
                total += int((task / "schedstat").read_text().split()[0])
    return total / 1e9


def measure_daemon(folder: Path, url: str, servers: list[Server], seconds: int) -> Rows:
    """At its default settings, with both cores busy."""
    kinds = [servers[n % len(servers)] for n in range(TARGETS)]
    with contextlib.ExitStack() as running, ThreadPoolExecutor(TARGETS) as threads:
        daemon = running.enter_context(Daemon(folder))
        targets = [running.enter_context(start_server(kind, folder / f"server-{n}", seconds,
                                                      daemon.marked(f"server-{n}")))
                   for n, kind in enumerate(kinds)]

        def load(length: float) -> None:
            list(threads.map(Server.load, kinds, targets, [length] * TARGETS))

        def clocks() -> tuple[float, float, float]:
            return time.monotonic(), daemon.process.cpu_seconds(), sum(map(agent_seconds, targets))

        daemon.configure(segment=None, interval=None, rest=f'[clickhouse]\nurl = "{url}"')
        daemon.start()
        daemon.wait_for_metric("targets", TARGETS, "recording")
        load(WARM_UP_SECONDS)
        before = clocks()
        load(seconds)
        length, own, agents = (after - first for after, first in zip(clocks(), before))
        if daemon.metric("targets", "recording") != TARGETS or daemon.metric("push_failures_total"):
            raise RuntimeError(f"the daemon did not keep up: {daemon.process.stderr}")
        peak = daemon.process.peak_bytes()
    return [[f"The daemon's CPU, with {TARGETS} targets", f"{100 * own / length:.2f}% of a core"],
            ["Its peak resident memory", f"{peak / 2**20:.0f} MB"],
            ["The agents' threads, in all targets", f"{100 * agents / length:.2f}% of a core"]]


def record_pool(folder: Path, server: Server) -> Path:
    pool = folder / "pool.wick"
    with start_server(server, folder / "pool", 60, {}) as target:
        server.load(target, 10)
        with Process([HOTWICK, "record", "-i", "500us", "-d", "10s", "-o", pool,
                      "--pid", target.pid]) as recorder:
            server.load(target, 11)
            recorder.wait(check=True)
    return pool


def time_query(url: str, *options: Argument) -> str:
    times = []
    for _ in range(5):
        start = time.monotonic()
        run([HOTWICK, "fleet", "export", "--url", url, "--from", "-2h", *options], env=DIRECT)
        times.append(time.monotonic() - start)
    return f"{statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"


def measure_database(folder: Path, shards: list[clickhouse.Shard], pool: Path, hosts: int) -> Rows:
    def replay(first: int, minutes: int) -> float:
        start = time.monotonic()
        with ThreadPoolExecutor(len(shards)) as threads:
            list(threads.map(lambda n: run(
                [BUILD / "release/bench/fleet_replay", shards[n % len(shards)].url, pool,
                 f"service-{n}", hosts // SERVICES, first, minutes], env=DIRECT), range(SERVICES)))
        return time.monotonic() - start

    def server_seconds() -> float:
        return sum(shard.process.cpu_seconds() for shard in shards)

    def stored(*tables: str) -> int:
        names = ", ".join(f"'{table}_local'" for table in tables)
        for shard in shards:
            for table in tables:
                clickhouse.ask(shard.url, f"OPTIMIZE TABLE hotwick.{table}_local FINAL")
        return sum(int(clickhouse.ask(shard.url, "SELECT sum(bytes_on_disk) FROM system.parts "
                                                 f"WHERE active AND table IN ({names})"))
                   for shard in shards)

    before = server_seconds()
    live = replay(0, 1)
    busy = server_seconds() - before
    catching_up = replay(1, 59)
    url, page = shards[0].url, folder / "page.html"
    one = time_query(url, "--service", "service-0", "-o", page)
    everything = time_query(url, "-o", page)
    stacks = clickhouse.ask(
        url, "SELECT uniqExact(id) FROM hotwick.stacks WHERE service = 'service-0'")
    return [
        ["Segments taken one at a time, each with all its names", f"{hosts / live:.0f} a second"],
        ["The servers' CPU for each of those", f"{1000 * busy / hosts:.0f} ms"],
        ["Segments taken 59 at a time", f"{59 * hosts / catching_up:.0f} a second"],
        ["Stored for each host and day", f"{24 * stored('segments') / hosts / 2**20:.1f} MB"],
        [f"Stored for each service, with {int(stacks):,} stacks",
         f"{stored('stacks', 'frames', 'contexts') / SERVICES / 2**20:.1f} MB"],
        [f"The page of one service's hour, on {hosts // SERVICES} hosts", one],
        [f"The page of that hour on all {hosts:,} hosts", everything]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/fleet", description=__doc__)
    parser.add_argument("--part", choices=["daemon", "database"], help="default: both")
    parser.add_argument("--hosts", type=int, default=1000, choices=range(SERVICES, 2001, SERVICES),
                        metavar="N", help="default: 1000")
    options = parser.parse_args()
    servers = [server_of(runtime) for runtime in discovery.defaults().values() if runtime]
    servers = [server for server in servers if not server.obstacle()]
    if not servers:
        raise RuntimeError("neither Tomcat nor ASP.NET can run here")
    print(describe_machine(), flush=True)
    rows: Rows = []
    for part in [options.part] if options.part else ["daemon", "database"]:
        with tempfile.TemporaryDirectory() as name, clickhouse.cluster(Path(name)) as shards:
            folder = Path(name)
            run([HOTWICK, *clickhouse.init_arguments(shards)], env=DIRECT)
            if part == "daemon":
                rows += measure_daemon(folder, shards[0].url, servers, 120)
            else:
                pool = record_pool(folder, servers[0])
                rows += measure_database(folder, shards, pool, options.hosts)
    print(markdown_table(["Measure", "Result"], rows))


if __name__ == "__main__":
    run_main("bench/fleet", main)
