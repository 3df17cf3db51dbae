"""Measures the time and the memory from a JFR file to a page, beside async-profiler's jfrconv.

docs/jfr.md describes the method.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from command import describe_machine, markdown_table, new_parser, run_main
from tables import OURS, ratio_table
from testbed import discovery
from testbed.paths import HOTWICK
from testbed.process import Argument, run
from testbed.runtimes import Jvm

PEER = "jfrconv"
SAMPLES = 100_000  # Of the smaller generated file.
SAMPLES_A_STACK = 10
METHODS = 20_000
SMALL, LARGE = "generated", "generated, ten times the size"

Figures = dict[str, dict[str, list[float]]]  # By file, and by converter.


def _generate(samples: int, path: Path) -> Path:
    """Each stack leaves an earlier one within its last 20 frames, and is 20 to 80 deep."""
    dice = random.Random(samples)
    methods = [f"com.shop.module{n % 50}.Service{n // 10}.handle{n % 10}" for n in range(METHODS)]
    stacks = [dice.choices(methods, k=50)]
    while len(stacks) < samples // SAMPLES_A_STACK:
        trunk = dice.choice(stacks)[:-dice.randint(1, 19)][:60]
        stacks.append(trunk + dice.choices(methods, k=max(dice.randint(1, 20), 20 - len(trunk))))
    text = path.with_suffix(".txt")
    text.write_text("".join(f"{';'.join(stack)} {SAMPLES_A_STACK}\n" for stack in stacks))
    run([HOTWICK, "export", text, "-o", path])
    return path


def _record_javac(jvm: Jvm, option: str, path: Path) -> Path:
    javac, *arguments = jvm.compiler(path.parent)
    run([javac, f"-J{option}", *arguments])
    return path


def _make_files(jvm: Jvm, asprof: Path | None, folder: Path) -> dict[str, Path]:
    files = {SMALL: _generate(SAMPLES, folder / "small.jfr"),
             LARGE: _generate(10 * SAMPLES, folder / "large.jfr")}
    path = folder / "jdk.jfr"
    files["javac, by the JDK"] = _record_javac(
        jvm, f"-XX:StartFlightRecording=settings=profile,filename={path}", path)
    if asprof:
        path, library = folder / "async.jfr", asprof.parent.parent / "lib/libasyncProfiler.so"
        files["javac, by async-profiler"] = _record_javac(
            jvm, f"-agentpath:{library}=start,event=cpu,interval=250us,file={path}", path)
    return files


def _measure(command: list[Argument], jvm: Jvm, folder: Path) -> tuple[float, float]:
    """Milliseconds, and the most resident megabytes."""
    # A child's peak is at least its parent's size, so the parent must be small.
    peak = folder / "peak"
    began = time.monotonic()
    ran = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", peak, *map(str, command)],
                         env={**os.environ, "JAVA_HOME": str(jvm.home)}, capture_output=True)
    taken = time.monotonic() - began
    if ran.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {ran.stderr.decode(errors='replace')}")
    return 1000 * taken, int(peak.read_text()) / 1024


def _describe(name: str, path: Path) -> list[str]:
    samples = json.loads(run([HOTWICK, "report", path, "--json"]).stdout).get("samples", 0)
    return [name, f"{path.stat().st_size / 2**20:.1f}", f"{samples:,}"]


def _growth(times: Figures, memory: Figures) -> str:
    rows = [[title, *(f"{median(figures[LARGE][name]) / median(values):.1f}"
                      for name, values in figures[SMALL].items())]
            for title, figures in (("Time", times), ("Memory", memory))]
    return markdown_table(["Growth at ten times the size", *times[SMALL]], rows)


def _parse_options() -> argparse.Namespace:
    parser = new_parser("bench/convert", __doc__)
    parser.add_argument("--turns", type=int, default=5, help="runs of each converter on each file")
    parser.add_argument("--file", type=Path, action="append", default=[],
                        help="a JFR file to use in place of the usual ones; may be repeated")
    return parser.parse_args()


def main() -> None:
    options = _parse_options()
    runtimes = ([discovery.every_version()[name] for name in options.runtime] if options.runtime
                else list(discovery.defaults().values()))
    jvm = next((runtime for runtime in runtimes if isinstance(runtime, Jvm)), None)
    if jvm is None:
        raise RuntimeError("it needs a JDK: choose one that is installed with --runtime")
    asprof = options.async_profiler
    print(describe_machine(),
          f"{PEER} runs on {jvm.name}." if asprof else f"{PEER} skipped: give --async-profiler.")
    times: Figures = defaultdict(lambda: defaultdict(list))
    memory: Figures = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {path.name: path for path in options.file} or _make_files(jvm, asprof, folder)
        page = folder / "page.html"
        for label, path in options.turns * list(files.items()):
            print(label, file=sys.stderr)
            commands: dict[str, list[Argument]] = {OURS: [HOTWICK, "export", path, "-o", page]}
            if asprof:
                commands[PEER] = [asprof.with_name(PEER), path, page]
            for converter, command in commands.items():
                taken, peak = _measure(command, jvm, folder)
                times[label][converter].append(taken)
                memory[label][converter].append(peak)
        tables = [markdown_table(["File", "MB", "CPU samples"],
                                 [_describe(label, path) for label, path in files.items()]),
                  ratio_table("Time (ms)", times), ratio_table("Peak memory (MB)", memory)]
    print("", *tables, *([] if options.file else [_growth(times, memory)]), sep="\n\n")


if __name__ == "__main__":
    run_main("bench/convert", main)
