"""Measures what a flight recorder costs beside a plain recording, on one busy thread at 1 ms.

The CPU and the memory are the recorder's own, once it has begun to forget.
"""

import tempfile
import time
from collections import defaultdict
from pathlib import Path

from clocks import process_cpu, processes_naming
from command import at_least, describe_machine, find_contests, new_parser, run_main
from profilers import recording
from tables import OURS, ratio_table
from testbed.paths import HOTWICK
from testbed.process import Process, run
from testbed.runtimes import Runtime

KEEP_SECONDS = 8
WINDOW_SECONDS = 8
OPTIONS: dict[str, list[str]] = {OURS: ["--keep", f"{KEEP_SECONDS}s"], "without --keep": []}


def _peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _measure(runtime: Runtime, turns: int) -> str:
    loads: dict[str, list[float]] = defaultdict(list)
    peaks: dict[str, list[float]] = defaultdict(list)
    saves = []
    with (tempfile.TemporaryDirectory() as folder,
          Process(runtime.workload("Split", 10_000)) as target):
        target.wait_for("READY")
        output = Path(folder) / "out.wick"
        for name, options in turns * list(OPTIONS.items()):
            with recording(target.pid, "-i", "1ms", "-o", str(output), *options):
                (recorder,) = processes_naming(output)
                time.sleep(KEEP_SECONDS)
                began, cpu = time.monotonic_ns(), process_cpu(recorder)
                time.sleep(WINDOW_SECONDS)
                loads[name].append(
                    100 * (process_cpu(recorder) - cpu) / (time.monotonic_ns() - began))
                if options:
                    began = time.monotonic_ns()
                    run([HOTWICK, "save", "--pid", target.pid])
                    saves.append((time.monotonic_ns() - began) / 1e6)
                peaks[name].append(_peak_megabytes(recorder))
    table = ratio_table(f"The recorder on {runtime.name}",
                        {"CPU (% of a core)": loads, "Peak memory (MB)": peaks})
    return f"{table}\n\n`hotwick save` took {min(saves):.0f} to {max(saves):.0f} ms."


def main() -> None:
    parser = new_parser("bench/flight", __doc__)
    parser.add_argument("--turns", type=at_least(1), default=3, metavar="N",
                        help="the recordings of each kind (default: 3, about 3 minutes)")
    options = parser.parse_args()
    contests, _ = find_contests(options)
    print(f"{describe_machine()} Medians of {options.turns}, with their range.",
          *(_measure(contest.runtime, options.turns) for contest in contests), sep="\n\n")


if __name__ == "__main__":
    run_main("bench/flight", main)
