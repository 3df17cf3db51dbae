"""Long work shows progress. Here it lasts for as long as a test holds its input back."""

import contextlib
import os
import pty
import re
import select
import subprocess

import pytest

from testbed.paths import HOTWICK
from testbed.process import TIMEOUT_SECONDS

TEXT = b"main;Shop.sell 600\n"
ERASE = "\r\x1b[K"


class Terminal:
    """A command with its stderr on a terminal, and its stdin a pipe that holds a part of TEXT."""

    def __init__(self, stack, folder, arguments, env, stdout):
        self._ours, theirs = pty.openpty()
        stack.callback(os.close, self._ours)
        plain = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        self.child = stack.enter_context(subprocess.Popen(
            [HOTWICK, *arguments], stdin=subprocess.PIPE, stdout=stdout or theirs, stderr=theirs,
            env={**plain, "TERM": "xterm", **env}, cwd=folder, bufsize=0))
        stack.callback(self.child.kill)
        os.close(theirs)
        self.child.stdin.write(TEXT[:10])
        self.shown = ""

    def read_until(self, pattern):
        while not re.search(pattern, self.shown):
            assert select.select([self._ours], [], [], TIMEOUT_SECONDS)[0], self.shown
            self.shown += os.read(self._ours, 4096).decode(errors="replace")

    def finish(self, rest=TEXT[10:]):
        self.child.stdin.write(rest)
        self.child.stdin.close()
        # A terminal that nothing has open any more reads as an error.
        with contextlib.suppress(OSError):
            self.read_until("(?!)")
        assert self.child.wait() == 0
        return self.shown


@pytest.fixture
def terminal(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, env={}, stdout=None: Terminal(stack, tmp_path, arguments, env,
                                                               stdout)


@pytest.mark.parametrize("arguments, result", [
    (["report"], "Shop.sell"),
    (["export", "-f", "collapsed"], "main;Shop.sell 600"),
    (["diff", "before.txt"], "Shop.sell|600"),
], ids=["report", "export", "diff"])
def test_the_line_is_erased_before_the_result(terminal, tmp_path, arguments, result):
    (tmp_path / "before.txt").write_bytes(TEXT)
    command = terminal(*arguments, "/dev/stdin")
    command.read_until(r"\rhotwick: reading /dev/stdin: 10 B \(\d+\.\ds\)\x1b\[K")
    progress, _, rest = command.finish().partition(ERASE)
    assert "\n" not in progress and "reading" not in rest and re.search(result, rest)


def test_a_warning_has_a_line_of_its_own_and_nothing_is_left(terminal, tmp_path):
    (tmp_path / "in\x1b[2J").symlink_to("/dev/stdin")
    command = terminal("export", "in\x1b[2J", "-o", "a.jfr")
    command.read_until("reading")
    shown = command.finish(TEXT[10:] + b"main;Sho")
    assert ERASE + "hotwick: warning: " in shown and "\x1b[2J" not in shown
    assert shown.endswith(("\n", ERASE)) and (tmp_path / "a.jfr").exists()


def test_it_shows_only_on_a_terminal_that_wants_it(terminal, start):
    quiet = [terminal("report", "/dev/stdin", env=env, stdout=subprocess.DEVNULL)
             for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"})]
    to_file = start([HOTWICK, "report", "/dev/stdin"], ready=None, env={"TERM": "xterm"})
    # This one began last, and the first that it shows is after a moment.
    clock = terminal("report", "/dev/stdin")
    clock.read_until(r"\([1-9]\d*\.\ds\)")
    assert not re.search(r"\(0\.[0-4]s\)", clock.shown)
    assert [command.finish() for command in quiet] == ["", ""]
    assert to_file.wait(stdin=TEXT.decode()) == 0 and to_file.stderr == ""
