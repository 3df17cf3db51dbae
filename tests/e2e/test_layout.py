"""The table of folders in docs/architecture.md, held to what CMake enforces."""

import re

from testbed.paths import REPOSITORY

SOURCES = REPOSITORY / "src"


def documented():
    text = (REPOSITORY / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `src/([\w/]+)` \|[^|]*\|([^|]*)\|$", text, re.MULTILINE)
    return {folder: re.findall(r"[\w/]+", uses) for folder, uses in rows}


def built():
    pattern = re.compile(r"^hotwick_folder\((?:[^)]*?USES([a-z/\s]+))?", re.MULTILINE)
    calls = {str(path.parent.relative_to(SOURCES)): pattern.search(path.read_text())
             for path in SOURCES.rglob("CMakeLists.txt")}
    return {folder: (call[1] or "").split() for folder, call in calls.items() if call}


def reach(uses):
    """For each folder, those that it names and all that they bring."""
    def reached(folder):
        return set(uses[folder]).union(*map(reached, uses[folder]))

    return {folder: reached(folder) for folder in uses}


def test_each_folder_is_documented_with_what_it_may_use():
    assert reach(documented()) == reach(built())


def test_the_agent_and_the_host_never_meet():
    for folder, reached in reach(built()).items():
        sides = {name.partition("/")[0] for name in (folder, *reached)}
        assert not ("agent" in sides and "host" in sides), folder
