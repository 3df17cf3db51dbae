"""`hotwick top`, on a real terminal and without one."""

import contextlib
import json
import os
import re
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from testbed.footprint import agent_threads, wait_until_released
from testbed.profile import Profile
from testbed.tmux import Tmux, children_of

CLERK = r"書記\\x1b\[2J\\n[12]"
REFUSED = r"(Phases\$)?Refused"


@pytest.fixture
def tmux(tmp_path):
    with contextlib.closing(Tmux(tmp_path)) as terminal:
        yield terminal


def name(runtime, method):
    return re.escape(runtime.method(f"Phases.{method}"))


def leads(method):
    """The selected row is this method's, with most of the samples in itself."""
    return rf"^> *(?:100|[6-9]\d)\.\d% +[\d.]+%  {method}$"


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@contextlib.contextmanager
def stopped(tmux):
    device = os.open(tmux.device, os.O_RDWR | os.O_NOCTTY)
    termios.tcflow(device, termios.TCOOFF)
    yield
    termios.tcflow(device, termios.TCOON)
    os.close(device)


def objects(process):
    return [json.loads(line) for line in process.stdout.split("\n")[:-1] if line.startswith("{")]


def test_keys_explore_a_recent_window(runtime, hotwick, start, tmux):
    target = start(runtime.workload("Phases"))
    spin, early, late = (name(runtime, method) for method in ["spin", "early", "late"])
    before = tmux.modes()
    tmux.run([hotwick.path, "top", "-i", "2ms", "--window", "2s", "--pid", target.pid])
    tmux.wait_for(leads(spin))
    tmux.wait_for(rf"^Process {target.pid}, .*attached")
    tmux.wait_for(r"^Lost: 0 dropped")
    tmux.wait_for(rf"^ +(100|[6-9]\d)\.\d% .* worker +{spin}$")

    tmux.press("Enter")
    tmux.wait_for(rf"Callers of {spin}, by self\n{leads(early)}")
    tmux.press("p")
    paused = tmux.wait_for("^PAUSED").string
    target.write("turn\n")
    target.wait_for("heard turn")
    target.wait_for_cpu(1.5)
    assert tmux.screen() == paused
    tmux.press("p")
    tmux.wait_until(lambda screen: re.search(late, screen) and not re.search(early, screen),
                    "the window to forget")

    tmux.press("Escape")
    tmux.wait_for("Methods, by self")
    tmux.press("/", "p", "h", "A", "s", "e", "s", ".", "Enter", "s", "s")
    screen = tmux.wait_for("by name, matching 'phAses.'").string
    names = re.findall(r"^[> ] *[\d.]+% +[\d.]+%  (.*)", screen, re.MULTILINE)
    assert len(names) >= 3 and names == sorted(names)
    assert all("Phases." in one for one in names)

    tmux.press("Escape", "s", "Tab", "/", "書", "Enter")
    tmux.wait_for(rf"^>.* {CLERK} ")
    tmux.press("Enter")
    screen = tmux.wait_for(rf"Methods in thread {CLERK}, by self").string
    assert "Warning: " in screen and not re.search(rf"%  {spin}", screen)
    tmux.press("?")
    tmux.wait_for("Pause the view")

    tmux.press("q")
    assert tmux.exit_code() == 0
    assert tmux.modes() == before
    wait_until_released(target)
    target.wait(check=True)


def test_switches_to_events_that_were_not_planned(runtime, hotwick, start, tmux):
    target = start(runtime.workload("Phases"))
    tmux.run([hotwick.path, "top", "--pid", target.pid])
    tmux.wait_for("^cpu, last")
    tmux.press("e")
    tmux.wait_for(r"^>1  cpu +recorded")
    tmux.press("End", "Enter")
    tmux.wait_for(leads(REFUSED))
    tmux.press("Enter")
    tmux.wait_for(leads(name(runtime, "refuse")))
    tmux.press("4")
    tmux.wait_for(leads(name(runtime, "book")))
    tmux.press("5")
    tmux.wait_for(leads(name(runtime, "nap")))
    tmux.press("3")
    if runtime.name == "jdk-8":
        tmux.wait_for(r"^cpu, last(.*\n)+cannot record process")
    else:
        tmux.wait_for(leads(r"long\[\]"))
    tmux.press("2")
    tmux.wait_for(rf"^wall, last(.*\n)+.*% {{2}}{name(runtime, 'nap')}$")

    # What is no longer shown no longer costs.
    tmux.press("1", "e")
    tmux.wait_for(r"^>1  cpu +recorded.*\n 2  wall +Where")
    tmux.press("C-c")
    assert tmux.exit_code() == 0
    wait_until_released(target)
    target.wait(check=True)


def test_a_launched_command_gets_the_terminal_after_the_view(runtime, hotwick, tmux):
    before = tmux.modes()
    tmux.run([hotwick.path, "top", "--", *runtime.workload("Phases", 7)])
    assert "READY" not in tmux.wait_for(leads(name(runtime, "spin"))).string
    tmux.press("o")
    tmux.wait_for("^READY$")
    tmux.press("6")
    tmux.wait_for(leads(REFUSED))
    tmux.press("q")
    tmux.wait_for(r"^READY\n(.*\n)*hotwick: the command runs on")
    assert tmux.modes() == before
    tmux.type("hello")
    tmux.wait_for("^heard hello$")
    tmux.press("C-d")
    assert tmux.exit_code() == 7


def test_a_command_that_forbids_attaching_stays_recorded_and_is_a_job(runtime, hotwick, tmux):
    flag = "-EnableDynamicAgentLoading" if runtime.version > 8 else "+DisableAttachMechanism"
    flags = [f"-XX:{flag}"] if runtime.family == "jdk" else []
    before = tmux.modes()
    tmux.run(["env", "DOTNET_EnableDiagnostics_IPC=0", hotwick.path, "top", "--",
              *runtime.workload("Phases", flags=flags)])
    tmux.wait_for(leads(name(runtime, "spin")))
    pid = int(tmux.wait_for(r"^Process (\d+)")[1])
    tmux.press("2")
    tmux.wait_for(r"^cpu, last(.*\n)+Only -e wall .*\n?.*(-XX:|_IPC=0)")
    assert agent_threads(pid)

    tmux.press("C-z")
    tmux.wait_until(lambda screen: "Stopped" in screen and state_of(pid) == "T", "the job to stop")
    assert tmux.modes() == before
    tmux.type("fg")
    tmux.wait_for(leads(name(runtime, "spin")))
    os.kill(tmux.job(), signal.SIGTERM)
    assert tmux.exit_code() == 128 + signal.SIGTERM
    assert tmux.modes() == before


def test_a_wrapper_keeps_its_events_and_takes_ctrl_c(jvm, hotwick, tmux):
    tmux.run([hotwick.path, "top", "-e", "cpu,exceptions", "--", "sh", "-c", '"$@"; exit', "sh",
              *jvm.workload("Phases")])
    tmux.wait_for("^cpu, last")
    tmux.press("4")
    tmux.wait_for("^Add -e locks: a wrapper")
    tmux.press("6")
    tmux.wait_for(leads(REFUSED))
    tmux.press("C-c")
    assert tmux.exit_code() == 128 + signal.SIGINT


def test_fits_any_size_and_survives_ctrl_z_and_the_targets_end(jvm, hotwick, start, tmux, tmp_path):
    target = start(jvm.workload("Phases"))
    before = tmux.modes()
    tmux.run(["env", "NO_COLOR=1", hotwick.path, "top", "-o", "kept.wick", "--window", "1s",
              "--pid", target.pid])
    tmux.wait_for(leads("Phases.spin"))
    assert "\x1b" not in tmux.screen("-e")
    tmux.press("2")
    tmux.wait_for("^Add -e wall: the recording of -o")
    tmux.press("g")
    tmux.resize(1, 1)
    tmux.wait_for(r"\A…")
    tmux.resize(30, 4)
    tmux.wait_for(r"\A.*cpu, last.*\n +Self.*\n>.*spin\nq quit")
    tmux.resize(120, 40)
    tmux.wait_for(r"\AProcess (.*\n){39}q quit")

    top = tmux.job()
    tmux.press("C-z")
    tmux.wait_for("Stopped")
    assert state_of(top) == "T" and tmux.modes() == before
    # In the background it leaves the terminal alone.
    tmux.type("bg")
    tmux.wait_until(lambda _: state_of(top) != "T", "it to go on")
    target.write("turn\n")
    target.wait_for_cpu(1)
    assert tmux.modes() == before
    tmux.type("fg")
    tmux.wait_for(r"%  Phases.late$")

    target.wait(check=True)
    assert tmux.exit_code() == 0
    assert tmux.modes() == before
    assert re.search(rf"%  Phases.spin\n(.*\n)+hotwick: process {target.pid} has ended\n.*wrote",
                     tmux.screen("-S", "-100"))
    kept = Profile(tmp_path / "kept.wick", target)
    assert kept.stacks.share("Phases.early") > 0 and kept.stacks.share("Phases.late") > 0
    report = json.loads(hotwick.run("report", "--json", "kept.wick").stdout)
    assert report["integrity"] == "complete"


def test_every_end_restores_the_terminal_and_frees_the_target(jvm, hotwick, start, tmux):
    target = start(jvm.workload("Phases"))
    before = tmux.modes()

    def watch():
        tmux.run([hotwick.path, "top", "--pid", target.pid])
        tmux.wait_for("^cpu, last")
        assert tmux.modes() != before
        return tmux.job()

    for number in [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT]:
        os.kill(watch(), number)
        assert tmux.exit_code() == 0
        assert tmux.modes() == before
        wait_until_released(target)

    tmux.run([hotwick.path, "top", "-o", "absent/out.wick", "--pid", target.pid])
    assert tmux.exit_code() == 1
    assert tmux.modes() == before and "cannot write absent/out.wick" in tmux.screen()

    # A signal ends it even while its terminal takes nothing.
    top = watch()
    with stopped(tmux):
        os.kill(top, signal.SIGTERM)
        wait_until_released(target)
        tmux.wait_until(lambda _: not children_of(tmux.shell), "top to end")
    assert tmux.modes()[0] == before[0]
    tmux.type(r"printf '\033[?7h\033[?25h\033[?1049l'")
    tmux.wait_until(lambda _: tmux.modes() == before, "the shell's screen")

    os.kill(children_of(watch())[0], signal.SIGKILL)
    assert tmux.exit_code() == 1
    assert tmux.modes() == before and "the recorder was ended by signal 9" in tmux.screen()
    wait_until_released(target)

    top = watch()
    tmux.hang_up()
    target.wait_until(lambda: not Path(f"/proc/{top}/fd/0").exists(), "top to end")
    wait_until_released(target)
    target.wait(check=True)


def test_a_stopped_terminal_stalls_no_command(jvm, hotwick, tmux, tmp_path):
    flood = 'until [ -e go ]; do sleep 0.05; done; seq 2000000; touch flooded'
    tmux.run([hotwick.path, "top", "--", "sh", "-c", f'"$@" > /dev/null; {flood}', "sh",
              *jvm.workload("Split", 0.3)])
    tmux.wait_for(r"%  Split.mix")
    with stopped(tmux):
        tmux.press("?")
        (tmp_path / "go").touch()
        tmux.wait_until(lambda _: (tmp_path / "flooded").exists(), "the command to write it all")
    assert tmux.exit_code() == 0
    assert "1999999\n2000000\n" in tmux.screen("-S", "-100")


def test_json_tells_the_known_shares(runtime, hotwick):
    run = hotwick.run("top", "--json", "-i", "1ms", "--window", "1m", "--rows", 9999,
                      "-o", "kept.wick", "--", *runtime.workload("Split", 3))
    views = objects(run)
    assert len(views) >= 2 and {view["event"] for view in views} == {"cpu"}
    last = views[-1]
    assert not last["too_few_samples"] and last["lost"]["dropped"] == 0
    totals = {method["name"]: method["total"] for method in last["methods"]}
    parts = {part: totals[runtime.method(f"Split.{part}")] for part in ["sixty", "thirty", "ten"]}
    for part, samples in parts.items():
        assert 100 * samples / sum(parts.values()) == pytest.approx(run.figures[part], abs=3)
    assert sum(parts.values()) == pytest.approx(3000, rel=0.1)
    report = json.loads(hotwick.run("report", "--json", "kept.wick").stdout)
    assert totals == {method["name"]: method["total"] for method in report["methods"]}


def test_prints_snapshots_without_a_terminal(runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Phases"))
    text = hotwick.run("top", "-e", "cpu,exceptions", "-d", "1500ms", "--pid", target.pid).stdout
    assert "\x1b" not in text
    last_cpu, last_throws = text.split("\n\n")[-3:-1]
    assert re.search(rf"cpu, last 1\.\ds(.*\n)+.*Methods\n.*%  {name(runtime, 'spin')}\n", last_cpu)
    assert re.search(rf"exceptions, last(.*\n)+.*{CLERK} +{REFUSED}", last_throws)
    assert list(tmp_path.iterdir()) == []

    # A reader that has seen enough ends it.
    with subprocess.Popen([hotwick.path, "top", "--json", "--pid", str(target.pid)],
                          stdout=subprocess.PIPE) as top:
        assert json.loads(top.stdout.readline())["processes"][0]["pid"] == target.pid
        top.stdout.close()
    assert top.returncode == 0
    wait_until_released(target)


def test_a_recorder_that_grows_starts_afresh(jvm, hotwick, start):
    target = start(jvm.workload("Phases"))
    top = start([hotwick.path, "top", "--json", "-e", "all", "-i", "1ms", "--window", "1s",
                 "--max-growth", "1", "--pid", target.pid], ready='"top"')
    first = children_of(top.pid)
    top.wait_for("so it started afresh")
    top.wait_until(lambda: children_of(top.pid) not in ([], first), "another recorder")
    seen = len(objects(top))
    top.wait_until(lambda: len(objects(top)) > seen + 6, "its views")
    top.send_signal(signal.SIGKILL)
    wait_until_released(target)


@pytest.mark.parametrize("arguments, message", [
    ([], "top needs one target"),
    (["-e", "live", "--", "true"], "hotwick leaks"),
    (["-e", "runtime", "-o", "a.wick", "--", "true"], "top shows -e cpu"),
    (["--window", "10m", "--", "true"], "between 1s and 5m"),
    (["--refresh", "10ms", "--", "true"], "1s or more"),
])
def test_refuses_wrong_usage(hotwick, arguments, message):
    run = hotwick.run("top", *arguments, check=False)
    assert run.returncode == 2 and message in run.stderr


def test_says_when_a_command_gave_nothing(hotwick):
    for command, message in [("true", "nothing was recorded"), ("./absent", "cannot run")]:
        run = hotwick.run("top", "--", command, check=False)
        assert run.returncode == 1 and message in run.stderr
