"""Measures what setting a label costs from C, Java and C#, without the agent and while recorded.

Each figure is the median of 500 batches of calls. A value is one of several of 16 characters, so
that none is the same as the last.
"""

import tempfile
from pathlib import Path

from command import describe_machine, find_contests, markdown_table, new_parser, run_main
from testbed.paths import HOTWICK, REPOSITORY
from testbed.process import run
from testbed.runtimes import Jvm

APPS = Path(__file__).with_name("apps")


def main() -> None:
    contests, notes = find_contests(new_parser("bench/labels", __doc__).parse_args())
    print(describe_machine(), *notes, sep="\n", end="\n\n")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "labels")
        run(["cc", "-O2", f"-I{REPOSITORY / 'api'}", APPS / "labels.c", "-o", program])
        # The header does not know whether there is an agent.
        rows += [[f"C: {call}", f"{ns:.1f}", ""] for call, ns in run([program]).figures.items()]
        for runtime in (contest.runtime for contest in contests):
            source = APPS / ("Labels.java" if isinstance(runtime, Jvm) else "Labels.cs")
            command, output = runtime.program(source), Path(folder, "labels.wick")
            alone = run(command).figures
            recorded = run([HOTWICK, "record", "-o", output, "--", *command]).figures
            rows += [[f"{runtime.name}: {call}", f"{ns:.1f}", f"{recorded[call]:.1f}"]
                     for call, ns in alone.items()]
    print(markdown_table(["Call", "Alone, ns", "Recorded, ns"], rows))


if __name__ == "__main__":
    run_main("bench/labels", main)
