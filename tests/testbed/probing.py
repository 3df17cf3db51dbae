"""A probe command with --json, and what it has printed."""

import json
import signal
from pathlib import Path
from typing import Any

from testbed.process import Process

Record = dict[str, Any]


class Probe:
    def __init__(self, process: Process) -> None:
        self.process = process

    def records(self, kind: str) -> list[Record]:
        """The whole lines so far. A launched program's own are passed over."""
        lines = self.process.stdout.split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith(f'{{"type":"{kind}"')]

    @property
    def hits(self) -> list[Record]:
        return self.records("hit")

    @property
    def summaries(self) -> dict[str, Record]:
        """By method."""
        return {record["method"]: record for record in self.records("summary")}

    def wait_for_hits(self, count: int) -> list[Record]:
        self.process.wait_until(lambda: len(self.hits) >= count, f"{count} hits")
        return self.hits

    def stop(self) -> "Probe":
        """Ends it as Ctrl-C does. It must exit with 0."""
        self.process.send_signal(signal.SIGINT)
        return self.finish()

    def finish(self) -> "Probe":
        """Waits for it to end by itself, with 0."""
        self.process.wait(check=True)
        return self


def ask(target: Process, request: str) -> str:
    """Sends a line to a workload that answers each with `ANSWER text`, and gives the text."""
    def answers() -> list[str]:
        return [line.removeprefix("ANSWER").strip() for line in target.stdout.split("\n")[:-1]
                if line.startswith("ANSWER")]

    before = len(answers())
    target.write(request + "\n")
    target.wait_until(lambda: len(answers()) > before, f"an answer to {request!r}")
    return answers()[before]


def line_of(source: Path, mark: str) -> int:
    """The number of the one line that ends with the comment `// mark`."""
    [number] = [index for index, line in enumerate(source.read_text().split("\n"), 1)
                if line.endswith(f"// {mark}")]
    return number
