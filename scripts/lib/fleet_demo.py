"""A fleet on one machine: two shards, a daemon, and a program of each runtime."""

import contextlib
import os
import shlex
import signal
import sys
import tempfile
from pathlib import Path

from testbed import clickhouse, discovery
from testbed.daemon import DIRECT, Daemon
from testbed.paths import HOTWICK
from testbed.process import Process, run

SERVICE = "split"
ENDLESS_SECONDS = 1e7
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def hotwick(*arguments: str) -> None:
    print(f"\n$ {shlex.join([os.path.relpath(HOTWICK), *arguments])}", flush=True)
    print(run([HOTWICK, *arguments], env=DIRECT).stdout, end="", flush=True)


def show(folder: Path, running: contextlib.ExitStack) -> str:
    """Gives the server's URL."""
    shards = running.enter_context(clickhouse.cluster(folder))
    url = shards[0].url
    hotwick(*clickhouse.init_arguments(shards))
    daemon = running.enter_context(Daemon(folder))
    daemon.configure(segment="2s", interval="10ms", rest=f'[clickhouse]\nurl = "{url}"')
    programs = 0
    for family, runtime in discovery.defaults().items():
        if runtime is None:
            print(f"{family} is absent, so its program is left out.")
            continue
        programs += 1
        environment = daemon.marked(SERVICE, f"service.version={programs},runtime={family}")
        program = Process(runtime.workload("Split", ENDLESS_SECONDS), env=environment)
        running.enter_context(program).wait_for("READY")
    daemon.start()
    print("\nThe daemon records for a few seconds…", flush=True)
    daemon.wait_for_metric("targets", programs, "recording")
    daemon.wait_for_metric("segments_sent_total", 4 * programs)
    hotwick("fleet", "report", "--url", url, "--service", SERVICE)
    return url


def main() -> None:
    for number in ENDINGS:
        signal.signal(number, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as running:
        try:
            folder = running.enter_context(tempfile.TemporaryDirectory(prefix="hotwick-fleet-"))
            url = show(Path(folder), running)
            if "--keep-running" in sys.argv:
                command = f"{os.path.relpath(HOTWICK)} fleet"
                print(f"\nClickHouse is at {url}\nTry these, and end the demo with Ctrl-C:",
                      f"{command} report --url {url}",
                      f"{command} export --url {url} --where runtime=jdk -o split.html",
                      f"{command} diff --url {url} --where version=2", sep="\n  ", flush=True)
                signal.pause()
        finally:
            # A second Ctrl-C would leave some of them running.
            for number in ENDINGS:
                signal.signal(number, signal.SIG_IGN)


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(f"fleet-demo: {error}")
