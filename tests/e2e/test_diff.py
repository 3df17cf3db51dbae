"""`hotwick diff`, on a program of which one method is made slower."""

import json
import re
import shutil
from html.parser import HTMLParser

import pytest

from testbed.paths import REPOSITORY

KNOWN = REPOSITORY / "tests" / "recordings" / "version-1.wick"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.boxes = set(), []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if "title" in (named := dict(attributes)):
            width = float(re.search(r"width:([\d.]+)%", named["style"])[1])
            self.boxes.append((named["title"].split("\n")[0], named["class"], width))


def test_the_gate_trips_on_the_method_that_got_slower(runtime, hotwick, tmp_path):
    parse, render = runtime.method("Regress.parse"), runtime.method("Regress.render")
    before, same, slower = (
        hotwick.launch(runtime.workload("Regress", rounds, percent), "-i", interval).path
        for rounds, percent, interval in [(2000, 100, "1ms"), (3000, 100, "2ms"),
                                          (1200, 300, "1ms")])
    ours = ["--include", "Regress.*"]
    hotwick.run("diff", before, same, *ours, "--fail-above", "10%")
    hotwick.run("diff", before, slower, *ours, "--fail-above", "40%")

    page = tmp_path / "diff.html"
    gate = hotwick.run("diff", before, slower, *ours, "--fail-above", "10%", "--json", "-o", page,
                       check=False)
    assert gate.returncode == 3 and f"{render} rose by" in gate.stderr
    result = json.loads(gate.stdout)
    assert result["over_limit"] == [render]
    first, *_, last = result["methods"]
    assert (first["name"], last["name"]) == (render, parse)
    assert (first["total"]["before"], first["total"]["after"]) == pytest.approx((.5, .75), abs=.08)

    boxes = Page(page).boxes
    assert [(colour, width) for name, colour, width in boxes if name == render and width > 10] == [
        ("rose", pytest.approx(75, abs=8)), ("rose", pytest.approx(50, abs=8))]
    assert {colour for name, colour, width in boxes if name == parse and width > 10} == {"fell"}
    text = hotwick.run("diff", before, slower, *ours).stdout
    assert re.search(rf"Rose\n.* \+\d\d\.\d +{render}\n\n.*Fell\n.* -\d\d\.\d +{parse}\n", text)


def test_a_recording_equals_itself_and_its_name_stays_text(hotwick, tmp_path):
    copy = shutil.copy(KNOWN, tmp_path / '<script>\x1b"')
    page = tmp_path / "diff.html"
    ran = hotwick.run("diff", KNOWN, copy.name, "--fail-above", "0%", "-o", page)
    assert "no change exceeds both the noise" in ran.stdout and "\x1b" not in ran.stdout
    assert "can pass --fail-above" in ran.stderr
    parsed = Page(page)
    assert "script" not in parsed.tags
    assert {colour for _, colour, _ in parsed.boxes} == {"same"}


@pytest.mark.parametrize("arguments, status, problem", [
    ([KNOWN], 2, "AFTER is required"),
    ([KNOWN, KNOWN, "--fail-above", "5"], 2, "write it as 10%"),
    ([KNOWN, KNOWN, "-e", "cpu,alloc"], 2, "give -e only one"),
    ([KNOWN, KNOWN, "-o", "out.svg"], 2, "takes NAME.html"),
    ([KNOWN, "absent.wick"], 1, "absent.wick"),
    ([KNOWN, KNOWN, "-e", "locks"], 1, "has no locks events"),
    ([KNOWN, KNOWN, "--include", "nothing", "--fail-above", "5%"], 1, "no cpu samples to compare"),
])
def test_what_cannot_be_compared_is_an_error(hotwick, arguments, status, problem):
    ran = hotwick.run("diff", *arguments, check=False)
    assert (ran.returncode, ran.stdout) == (status, "") and problem in ran.stderr
