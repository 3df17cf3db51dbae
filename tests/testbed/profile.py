"""A recording, seen through the commands that users have."""

import json
from collections import Counter
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from testbed.paths import HOTWICK
from testbed.process import Argument, Process, run

Stack = tuple[str, ...]  # The root first.

# A stack that begins with one of these did not reach its thread's root. Nor did "[kernel]" alone.
_ROOTLESS = ("[truncated]", "[broken: ", "[dropped]", "[unsampled]", "[kernel]")


def _matches(frame: str, glob: str) -> bool:
    # Brackets are literal, as in "[kernel]".
    return fnmatchcase(frame, glob.replace("[", "[[]"))


class Stacks(Counter[Stack]):
    """Samples by stack; `total()` counts them. Shares are percentages, and frames are globs."""

    def __repr__(self) -> str:
        lines = (f"{count} {';'.join(stack)[-300:]}" for stack, count in self.most_common(10))
        return "\n".join([f"{self.total()} samples, most of them in:", *lines])

    def where(self, wanted: Callable[[Stack], bool]) -> "Stacks":
        return Stacks({stack: count for stack, count in self.items() if wanted(stack)})

    def under(self, frame: str) -> "Stacks":
        """The samples that have the frame anywhere in their stack."""
        return self.where(lambda stack: any(_matches(name, frame) for name in stack))

    def share_where(self, wanted: Callable[[Stack], bool]) -> float:
        return self._share_of(self.where(wanted))

    def share(self, frame: str) -> float:
        return self._share_of(self.under(frame))

    def self_share(self, frame: str) -> float:
        return self.share_where(lambda stack: _matches(stack[-1], frame))

    def rooted_share(self) -> float:
        """Of all samples, lost ones too, those that reached their thread's root."""
        return 100 - self._share_of(self.rootless())

    def rootless(self) -> "Stacks":
        return self.where(lambda stack: stack[0].startswith(_ROOTLESS))

    def frames(self) -> set[str]:
        return {name for stack in self for name in stack}

    def _share_of(self, part: "Stacks") -> float:
        if not self:
            raise ValueError("there are no samples to take a share of")
        return 100 * part.total() / self.total()


def read_collapsed(text: str) -> Stacks:
    stacks = Stacks()
    for line in text.splitlines():
        frames, _, count = line.rpartition(" ")
        stacks[tuple(frames.split(";"))] += int(count)
    return stacks


class Profile:
    def __init__(self, path: Path, target: Process | None = None) -> None:
        self.path = path
        self._target = target

    @property
    def target(self) -> Process:
        """What was recorded. After a launch it is `hotwick record`, which shares its streams."""
        assert self._target is not None
        return self._target

    def export(self, form: str, *options: Argument) -> str:
        return run([HOTWICK, "export", self.path, "-f", form, *options]).stdout

    def collapsed(self, *options: Argument) -> Stacks:
        """With options of `hotwick export`, such as `--thread main`."""
        return read_collapsed(self.export("collapsed", *options))

    def events(self, kind: str, *options: Argument) -> list[Any]:
        """The lines of jsonl that have this type."""
        lines = map(json.loads, self.export("jsonl", *options).split("\n")[:-1])
        return [line for line in lines if line["type"] == kind]

    @property
    def notes(self) -> str:
        """What the report says limits the first process's data."""
        return " ".join(self.report["processes"][0]["notes"])

    @cached_property
    def stacks(self) -> Stacks:
        return self.collapsed()

    @cached_property
    def report(self) -> Any:
        return json.loads(run([HOTWICK, "report", self.path, "--json"]).stdout)
