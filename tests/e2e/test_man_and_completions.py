"""The manual page in man, and the completions in real shells."""

import contextlib
import re

import pytest

from testbed.paths import BUILD, HOTWICK
from testbed.process import run
from testbed.tmux import Tmux

SHARE = BUILD / "release/share"
# How each shell starts, and how it then loads the completions.
SHELLS = {
    "bash": ("bash --norc", f"source {SHARE}/hotwick.bash"),
    "zsh": ("zsh -f", f"bindkey -e; fpath=({SHARE} $fpath); autoload compinit; compinit -uD"),
    "fish": ("fish --no-config --private",
             f"set fish_autosuggestion_enabled 0; source {SHARE}/hotwick.fish"),
}


def commands(*group):
    """Each command's words, and its --help."""
    text = run([HOTWICK, *group, "--help"]).stdout
    if not (listing := re.search(r"^Commands:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL)):
        return {" ".join(group): text}
    return {name: each for line in listing[1].splitlines()
            for name, each in commands(*group, line.split()[0]).items()}


def options_in(text):
    return set(re.findall(r"^ {2,7}(?:-\w, ?)?(--[\w-]+)", text, re.MULTILINE))


def test_the_page_has_every_command_option_and_example():
    shown = run(["man", "--warnings", "--local-file", SHARE / "hotwick.1"],
                env={"MANWIDTH": "400", "LC_ALL": "C.UTF-8"})
    assert shown.stderr == ""
    parts = re.split(r"^   hotwick (.*) \[OPTIONS\].*", shown.stdout, flags=re.MULTILINE)
    sections, helps = dict(zip(parts[1::2], parts[2::2])), commands()
    assert "fleet report" in helps and list(sections) == list(helps)
    for name, text in helps.items():
        assert options_in(sections[name]) == options_in(text) - {"--help"}
        for example in text.partition("Examples:\n")[2].splitlines():
            assert example.strip() in sections[name]


def test_fish_offers_exactly_the_options_of_each_command():
    for name, text in commands().items():
        offered = run(["fish", "--no-config", "-c",
                       f"source {SHARE}/hotwick.fish; complete -C 'hotwick {name} --'"]).stdout
        assert {line.split("\t")[0] for line in offered.splitlines()} == options_in(text)


@pytest.fixture(params=SHELLS)
def complete(request, tmp_path):
    """Types a line with tabs in it, and waits for what it should have become."""
    (tmp_path / "sample.wick").touch()
    (tmp_path / "sandbox").mkdir()
    shell, load = SHELLS[request.param]
    with contextlib.closing(Tmux(tmp_path, columns=200)) as terminal:
        terminal.type(f"HOME={tmp_path} PATH={HOTWICK.parent}:$PATH exec {shell}")
        terminal.type(f"{load}; expr 4000 + 2")
        terminal.wait_for("^4002$")

        def check(typed, expected):
            terminal.press("-l", typed)
            terminal.wait_for(" +".join(map(re.escape, expected.split())) + "$")
            terminal.press("C-u", "C-l")

        yield check


def test_a_tab_completes_commands_options_and_values(complete):
    complete("hotwick fle\trep\t--js\tx", "hotwick fleet report --json x")
    complete("hotwick --vers\tx", "hotwick --version x")
    complete("hotwick export sam\t-f spee\tx", "hotwick export sample.wick -f speedscope x")
    complete("hotwick record --trigger=ti\tx", "hotwick record --trigger=timer x")
    complete("hotwick record --source sa\tx", "hotwick record --source sandbox/x")
    complete("hotwick diff sample.wick sam\t-o sam\tx",
             "hotwick diff sample.wick sample.wick -o sample.wick x")
    complete("hotwick report -e cpu,lock-h\t x", "hotwick report -e cpu,lock-holders x")
    complete("hotwick record --json -- sha256s\tsam\tx",
             "hotwick record --json -- sha256sum sample.wick x")


def test_a_tab_knows_the_running_processes(complete, jvm, start):
    target = start(jvm.workload("Split", 600))
    # Only a word that was on offer is followed by a space.
    complete(f"hotwick top -p {target.pid}\tx", f"hotwick top -p {target.pid} x")
