"""The pages of the manual, with the commands and links in them."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from testbed.paths import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md",
         *sorted((REPOSITORY / "docs").rglob("*.md"))]

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_CODE = re.compile(r"`([^`]+)`")


def _prose(page: Path) -> str:
    return _BLOCK.sub("", page.read_text())


def shell_lines(page: Path) -> Iterator[str]:
    """The lines of its `sh` blocks, and those after a prompt in any other block."""
    for language, text in _BLOCK.findall(page.read_text()):
        for line in text.replace("\\\n", "").splitlines():
            if language == "sh" or line.startswith("$ "):
                yield line.removeprefix("$ ")


def code_spans(page: Path) -> list[str]:
    return _CODE.findall(_prose(page))


def hotwick_arguments(line: str) -> Iterator[list[str]]:
    """The arguments of each `hotwick` that a line of shell runs."""
    substitution = re.compile(r"\$\(([^()]*)\)")
    for inner in substitution.findall(line):
        yield from hotwick_arguments(inner)
    words = shlex.shlex(substitution.sub("1", line), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    command: list[str] = []
    for word in [*words, ";"]:
        if word.strip("();<>|&"):
            command.append(word)
            continue
        if "hotwick" in command and all(re.fullmatch(r"sudo|exec|[A-Z_]+=.*", before)
                                        for before in command[:command.index("hotwick")]):
            yield command[command.index("hotwick") + 1:]
        command = []


def relative_links(page: Path) -> list[str]:
    links = re.findall(r"\]\(([^)\s]+)\)", _CODE.sub("", _prose(page)))
    return [link for link in links if "://" not in link]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from headings."""
    found: set[str] = set()
    for heading in re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE):
        name = re.sub(r"[^\w\- ]", "", re.sub(r"\]\(.*?\)", "", heading)).lower().replace(" ", "-")
        names = (f"{name}-{number}" if number else name for number in range(len(found) + 1))
        found.add(next(free for free in names if free not in found))
    return found
