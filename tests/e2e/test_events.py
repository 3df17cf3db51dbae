"""Holds the tables of docs/events.md true."""

import json
import re

import pytest

from testbed.paths import REPOSITORY

MANUAL = (REPOSITORY / "docs" / "events.md").read_text()


def table_under(heading):
    """Its rows, each a cell by its column's title."""
    section = MANUAL.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    titles, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]]
                        for line in section.splitlines() if line.startswith("|"))
    return [dict(zip(titles, row, strict=True)) for row in rows]


def names_in(text):
    return re.findall(r'[`"](\w+)[`"]', text)


def promised(runtime, launched):
    rows = table_under("By runtime")
    family = {"jdk": "JDK ", "dotnet": ".NET "}[runtime.family]
    (column,) = (title for title in rows[0] if title.startswith(family)
                 and str(runtime.version) in re.findall(r"\d+", title))
    given = {"yes": True, "launch": launched, "no": False}
    return {name for row in rows if given[row[column]] for name in names_in(row["Type"])}


@pytest.mark.parametrize("launched", [True, False], ids=["launched", "attached"])
def test_each_runtime_gives_what_the_table_says(runtime, launched, hotwick, attach_first,
                                                other_profiler):
    record = hotwick.launch if launched else attach_first
    options = ("-e", "all", "-i", "2ms")
    if runtime.family == "jdk":
        profile = record(runtime.workload("Timeline", flags=["-Xmx128m", "-Xbatch"]), *options)
    else:
        profile = record(runtime.workload("Timeline"), *options, stdin="Patch All\n",
                         env=other_profiler)
    given = {json.loads(line)["type"] for line in profile.export("jsonl").split("\n")[:-1]}
    # Java's array is too large for its heap. .NET's is longer than any can be, which is no lack.
    exhausted = {"out_of_memory"} if runtime.family == "jdk" else set()
    assert given - {"lost"} == promised(runtime, launched) | exhausted


def test_the_kinds_are_numbered_and_named_as_in_the_source():
    source = (REPOSITORY / "src" / "wire" / "event_kinds.h").read_text()
    shapes = re.findall(r'\{("\w+"),\s*EventGroup::\w+,\s*\{(.*?)\},\s*\{(.*?)\}\}', source)
    rows = table_under("What an event holds")
    assert [int(row["Kind"]) for row in rows] == list(range(len(shapes)))
    assert [[names_in(row[title]) for title in ("Type", "Texts", "Numbers")] for row in rows] == [
        [names_in(part) for part in shape] for shape in shapes]

    by_runtime = {name for row in table_under("By runtime") for name in names_in(row["Type"])}
    assert by_runtime ^ {names_in(row["Type"])[0] for row in rows} == {
        "cpu", "alloc", "lost", "hit", "summary", "crash", "thread_at_crash", "out_of_memory",
        "save"}
