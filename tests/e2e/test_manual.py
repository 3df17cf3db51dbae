"""Every command of the manual is one that the CLI takes, and every link leads somewhere."""

import re

import pytest

from testbed import manual
from testbed.paths import REPOSITORY

# What stands for a value or for further options, in a synopsis.
EXAMPLES = {"N": ["1"], "PID": ["1"], "INTERVAL": ["10ms"], "[OPTIONS]": [], "…": []}
LAST = "--no-such-option"


def complaint(hotwick, arguments):
    """What the parser has against them. Neither run gets as far as the command itself."""
    if arguments == ["--version"]:
        return ""
    own = arguments[:arguments.index("--")] if "--" in arguments else arguments
    own = [word for given in own for word in EXAMPLES.get(given, [given])]
    values = hotwick.run(*own, "--help", check=False)
    if values.returncode != 0 or "Commands:\n" in values.stdout:
        return values.stderr
    # Help is given in spite of a stray word, of which the first is named.
    strays = hotwick.run(*[word for word in own if word != "--help"], LAST, check=False).stderr
    return "" if f"unknown option {LAST};" in strays else strays


def complaints(hotwick, lines):
    commands = {tuple(arguments) for line in lines if "hotwick " in line
                for arguments in manual.hotwick_arguments(line)}
    assert len(commands) > 20
    return [(command, why) for command in commands if (why := complaint(hotwick, list(command)))]


@pytest.mark.parametrize("line", [
    "hotwick recrod", "sudo hotwick record --pdi 1", "true && hotwick record -d 5 -- java",
    'cat "$(hotwick report a b)"', "hotwick fleet reprot"])
def test_a_wrong_command_is_noticed(hotwick, line):
    [arguments] = manual.hotwick_arguments(line)
    assert complaint(hotwick, arguments)


def test_the_cli_takes_every_command_of_the_manual(hotwick):
    lines = [line for page in manual.PAGES for line in manual.shell_lines(page)]
    spans = [span for page in manual.PAGES for span in manual.code_spans(page)]
    lines += [span for span in spans if span.startswith(("hotwick ", "sudo hotwick "))]
    assert complaints(hotwick, lines) == []


def test_the_cli_takes_every_example_of_its_help(hotwick):
    def examples(*command):
        text = hotwick.run(*command, "--help").stdout
        yield from text.rpartition("Examples:\n")[2].splitlines()
        for listed in re.findall(r"^Commands:\n((?:.+\n)+)", text, re.MULTILINE):
            for line in listed.splitlines():
                yield from examples(*command, line.split()[0])

    assert complaints(hotwick, examples()) == []


def test_every_link_and_anchor_resolves_and_every_page_is_linked():
    broken, linked = [], set()
    for page in manual.PAGES:
        for link in manual.relative_links(page):
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            linked |= {target} - {page}
            if not target.exists() or (anchor and anchor not in manual.anchors(target)):
                broken.append(f"{page.relative_to(REPOSITORY)}: {link}")
    assert broken == []
    assert set(manual.PAGES[1:]) - linked == set()
