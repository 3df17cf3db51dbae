"""What the commands of this folder share."""

import argparse
import os
import platform
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import peers
from testbed import discovery
from testbed.runtimes import Dotnet, Jvm


def _asprof(text: str) -> Path:
    if asprof := peers.find_asprof(Path(text)):
        return asprof
    raise argparse.ArgumentTypeError(
        f"there is no asprof at {text}; give the launcher or its release's folder")


def at_least(least: int) -> Callable[[str], int]:
    """The type of an option that counts."""
    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return count


def new_parser(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=name, description=description)
    parser.add_argument("--async-profiler", type=_asprof, metavar="PATH",
                        help="its asprof launcher, or the folder of a release or a build")
    parser.add_argument("--runtime", action="append", metavar="NAME",
                        choices=discovery.every_version(),
                        help="such as jdk-21 or dotnet-8; may be repeated (default: the installed)")
    return parser


def find_contests(options: argparse.Namespace) -> tuple[list[peers.Contest], list[str]]:
    """One for each chosen runtime, and a note for each that is absent."""
    runtimes = ({name: discovery.every_version()[name] for name in options.runtime}
                if options.runtime else discovery.defaults())
    contests, notes = [], []
    for name, runtime in runtimes.items():
        if isinstance(runtime, Jvm):
            contests.append(peers.jvm_contest(runtime, options.async_profiler))
        elif isinstance(runtime, Dotnet):
            contests.append(peers.dotnet_contest(runtime))
        else:
            notes.append(f"{name} skipped: it is absent.")
    return contests, notes


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release()}, load average {os.getloadavg()[0]:.1f} at the start.")


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def run_main(name: str, main: Callable[[], None]) -> None:
    # A background job ignores SIGINT, as would dotnet-trace, which is stopped by it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        main()
    except RuntimeError as error:
        sys.exit(f"{name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
