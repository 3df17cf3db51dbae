"""The flight recorder: `--keep`, `--save-when` and `save`."""

import json
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest

from testbed import crashing
from testbed.footprint import footprint
from testbed.profile import Profile

SECOND = 1e9


class Flight:
    """A workload under a flight recorder in the foreground, which writes to `folder`."""

    def __init__(self, target, recorder, folder):
        self.target, self.recorder, self.folder = target, recorder, folder

    def do(self, *commands):
        done = self.target.stdout.count("DONE") + len(commands)
        self.target.write("".join(f"{command}\n" for command in commands))
        self.target.wait_until(lambda: self.target.stdout.count("DONE") == done, str(commands))

    def files(self, tag=""):
        return sorted(self.folder.glob(f"out-*-*-{tag}*.wick"))

    def saved(self, tag, *while_doing):
        """Waits for the first save of that kind."""
        def is_there():
            if not self.files(tag):
                self.do(*while_doing)
            return bool(self.files(tag))

        self.recorder.wait_until(is_there, f"a save for {tag}")
        return Profile(self.files(tag)[0])

    def finish(self):
        self.target.wait(check=True)
        self.recorder.wait(check=True)
        return Profile(self.folder / "out.wick")


@pytest.fixture
def fly(hotwick, start, tmp_path):
    def begin(command, *options, launched=False, env=None):
        record = [hotwick.path, "record", "-o", "out.wick", *options]
        if launched:
            recorder = start([*record, "--", *command], env=env)
            return Flight(recorder, recorder, tmp_path)
        target = start(command, env=env)
        return Flight(target, start([*record, "--pid", target.pid], ready="hotwick: recording"),
                      tmp_path)

    return begin


def why(profile):
    assert profile.report["integrity"] == "complete"
    (save,) = profile.events("save")
    return save["name"], save.get("message")


def ask(hotwick, pid, *options):
    return Profile(Path(hotwick.run("save", "--pid", pid, *options).stdout.rstrip("\n")))


def test_holds_only_the_recent_past_and_counts_only_that(runtime, fly, hotwick):
    follows = runtime.name != "jdk-8"
    flight = fly(runtime.workload("Moods"), "--keep", "2s", "--save-when", "call *Cart.?otal>1h",
                 "-e", "all", launched=True)
    flight.do("early 500", "hoard 40", "quick 1000", "collect 7", "late 5000")
    second_part_ns = time.time_ns()
    flight.do("keep 20", "quick 30", "collect 2", "late 300")
    before_ns = time.time_ns()
    profile = ask(hotwick, flight.recorder.pid)

    assert why(profile) == ("hotwick save", "a user asked")
    report = profile.report
    assert before_ns - 4 * SECOND < report["start_ns"]
    assert report["duration_ns"] >= 2 * SECOND
    assert min(e["time_ns"] for e in profile.events("cpu")) >= report["start_ns"]
    assert not profile.stacks.under(runtime.method("Moods.early"))
    late = profile.stacks.under(runtime.method("Moods.late"))
    assert late.total() > 10 and not late.under("[unknown]")
    # Totals are those of the kept span.
    charged = report["processes"][0]["charged_cpu_ns"]
    assert abs(charged - profile.stacks.total() * 1e7) < 1.5 * SECOND
    assert "kept only the last" in profile.notes
    # On a busy machine, some of the second part is forgotten too.
    has_second_part = report["start_ns"] < second_part_ns
    (summary,) = profile.events("summary")
    assert summary["calls"] == 30 if has_second_part else summary["calls"] <= 30
    if follows:
        live = profile.collapsed("-e", "live")
        assert not live.under(runtime.method("Moods.hoard"))
        assert live.under(runtime.method("Moods.keep")).total() > 5 << 20 or not has_second_part
        assert report["live"]["collections"] < 7
        assert "are not counted" in profile.notes
    hotwick.export_all(profile.path)
    assert why(flight.finish())[0] == "end"


def test_each_rule_saves_when_it_is_met_and_not_before(runtime, fly):
    rules = {"exception": "exception Outage", "call": "call *Cart.?otal>400ms",
             "heap": "heap>50%", "cpu": "cpu>10% for 2s"}
    flags = ["-Xmx256m"] if runtime.family == "jdk" else []
    flight = fly(runtime.workload("Moods", flags=flags), "--keep", "1m", "--cool-down", "0",
                 "--max-saves", "1000", "--save-when", "rss>100GB", "--save-when", "gc>1h",
                 *(word for rule in rules.values() for word in ("--save-when", rule)),
                 env={"DOTNET_GCHeapHardLimit": "0x10000000"})
    flight.do("hiccup 5", "slow 1", "hoard 60", "collect 1", "outage 1")
    profile = flight.saved("exception")
    name, message = why(profile)
    assert name == rules["exception"] and "Outage was thrown" in message
    assert len([e for e in profile.events("exception") if e["name"].endswith("Hiccup")]) == 5
    assert not flight.files("call") and not flight.files("heap")

    flight.do("slow 500")
    profile = flight.saved("call")
    assert "a call of Moods" in why(profile)[1]
    (hit,) = profile.events("hit")
    assert hit["duration_ns"] >= 0.5 * SECOND and runtime.method("Moods.obey") in hit["stack"]

    profile = flight.saved("cpu", "late 200")
    assert why(profile)[0] == rules["cpu"]

    flight.do("hoard 90", "collect 1")
    assert re.search(r"the heap held \d+ MB, [5-9]\d% of 2\d\d MB", why(flight.saved("heap"))[1])
    assert len(flight.files("exception")) == len(flight.files("call")) == 1
    assert not flight.files("rss") and not flight.files("gc")


def test_the_cool_down_and_the_cap_suppress_saves_and_say_so(runtime, fly):
    flight = fly(runtime.workload("Moods"), "--keep", "1m", "--save-when", "gc>1us",
                 "--cool-down", "1s", "--max-saves", "1", "--json", launched=True)
    assert "a collection paused the program" in why(flight.saved("gc", "collect 1"))[1]

    def is_told_of_both():
        flight.do("collect 1", "slow 50")
        return "--max-saves 1" in flight.recorder.stderr and "cool-down" in flight.recorder.stderr

    flight.recorder.wait_until(is_told_of_both, "suppressed saves")
    profile = flight.finish()
    assert len(flight.files()) == 1
    keep = json.loads(flight.recorder.stdout.splitlines()[-1])["keep"]
    assert keep["saves"] == 1 and keep["suppressed_by_caps"] >= 1
    assert f"{keep['suppressed_by_cool_down']} suppressed by the cool-down" in profile.notes


def test_runs_in_the_background_and_leaves_nothing_behind(runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Moods"))
    refused = hotwick.run("save", "--pid", target.pid, check=False)
    assert refused.returncode == 1 and "has no flight recorder" in refused.stderr
    mistyped = hotwick.run("start", "--pid", target.pid, "--keep", "1m", "-o", "typo.wick",
                           "--save-when", "call Cart.totl>1s", check=False)
    assert mistyped.returncode == 1 and "the nearest: Moods" in mistyped.stderr
    assert not (tmp_path / "typo.wick").exists()

    with hotwick.recording(target, "--keep", "5m", "--save-when", "pause>1h") as final:
        target.write("late 300\n")
        target.wait_for("DONE")
        answer = hotwick.run("save", "--pid", target.pid, "-o", "a.html", "--json").stdout
        assert json.loads(answer) == {"pid": target.pid, "recording": "a.wick", "page": "a.html"}
        assert Profile(tmp_path / "a.wick").stacks.under(runtime.method("Moods.late"))
        assert (tmp_path / "a.html").stat().st_size > 0
        assert "another hotwick is writing" in hotwick.run(
            "save", "--pid", target.pid, "-o", final.path, check=False).stderr
        assert "keeping the last 5m" in hotwick.run("status", "--pid", target.pid).stdout
        (listed,) = json.loads(hotwick.run("status", "--pid", target.pid, "--json").stdout)[
            "recordings"]
        assert (listed["keep"]["rules"], listed["keep"]["saves"]) == (["pause>1h"], 1)
    assert why(final)[0] == "end" and "kept only" not in final.notes
    assert not list(Path(f"/tmp/hotwick-{os.geteuid()}").glob(f"*-{target.pid}"))
    assert footprint(target.pid)["threads"] == []


@pytest.mark.parametrize("launched", [True, False], ids=["launched", "attached"])
def test_sigquit_saves_but_an_attach_does_not(jvm, fly, hotwick, launched):
    flight = fly(jvm.workload("Moods"), "--keep", "1m", launched=launched)
    pid = ask(hotwick, flight.recorder.pid).report["processes"][0]["pid"]
    assert "another hotwick" in hotwick.run("record", "--pid", pid, check=False).stderr
    ask(hotwick, pid)
    assert not flight.files("sigquit")
    flight.target.send_signal(signal.SIGQUIT)
    assert why(flight.saved("sigquit"))[0] == "SIGQUIT"
    assert "Full thread dump" in flight.target.stdout


@pytest.mark.parametrize("launched", [True, False], ids=["launched", "attached"])
def test_a_crash_is_saved_whatever_the_cool_down(runtime, fly, launched):
    flight = fly(crashing.command(runtime), "--keep", "1m", "--cool-down", "1h",
                 launched=launched)
    assert flight.target.wait(stdin="segv\n") != 0
    flight.recorder.wait()
    (saved,) = map(Profile, flight.files())
    assert why(saved) == ("crash", "SIGSEGV")
    for profile in saved, Profile(flight.folder / "out.wick"):
        last = json.loads(profile.export("jsonl").splitlines()[-1])
        assert last["type"] == "crash" and any("Crashes" in name for name in last["stack"])


def test_a_killed_process_is_saved_while_its_wrapper_goes_on(jvm, fly):
    flight = fly(["sh", "-c", '"$@"; cat', "sh", *jvm.workload("Moods")], "--keep", "1s",
                 launched=True)
    flight.do("late 300")
    (child,) = Path(f"/proc/{flight.recorder.pid}/task/{flight.recorder.pid}/children"
                    ).read_text().split()
    os.kill(int(Path(f"/proc/{child}/task/{child}/children").read_text()), signal.SIGKILL)
    assert why(flight.saved("crash"))[0] == "crash"
    assert flight.finish().events("crash")


def test_running_out_of_memory_is_saved(runtime, fly):
    flags = ["-Xmx64m"] if runtime.family == "jdk" else []
    flight = fly(runtime.workload("Moods", flags=flags), "--keep", "1m",
                 env={"DOTNET_GCHeapHardLimit": "0x4000000"})
    flight.do("gorge 1")
    profile = flight.saved("oom")
    assert why(profile) == ("out of memory", "the process ran out of heap")
    assert runtime.method("Moods.hoard") in profile.events("out_of_memory")[0]["stack"]


def test_a_failed_save_is_told_and_the_recording_goes_on(jvm, fly, hotwick):
    flight = fly(jvm.workload("Moods"), "--keep", "1m", "--save-when", "exception Outage")
    # As a full disk does, this fails a write half way.
    limits = resource.prlimit(flight.recorder.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(flight.recorder.pid, resource.RLIMIT_FSIZE, (500, limits[1]))
    flight.do("late 200", "outage 1")
    flight.recorder.wait_for("not saved: cannot write")
    failed = hotwick.run("save", "--pid", flight.target.pid, "-o", "a.wick", check=False)
    assert failed.returncode == 1 and "File too large" in failed.stderr
    assert [path.name for path in flight.folder.iterdir()] == ["out.wick"]
    resource.prlimit(flight.recorder.pid, resource.RLIMIT_FSIZE, limits)
    (flight.folder / "out.wick").unlink()
    profile = flight.finish()
    assert "2 failed" in profile.notes and profile.stacks.under("Moods.late")


def test_a_stopped_process_is_saved_with_a_note(jvm, fly, hotwick):
    flight = fly(jvm.workload("Moods"), "--keep", "1m")
    flight.do("late 300")
    assert "are missing" not in ask(hotwick, flight.target.pid).notes
    flight.target.send_signal(signal.SIGSTOP)
    profile = ask(hotwick, flight.target.pid)
    assert "samples and events are missing" in profile.notes and profile.stacks.under("Moods.late")


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() >> 20


def test_memory_levels_off_and_names_last_while_threads_and_classes_come_and_go(
        runtime, fly, hotwick):
    # A round has 400 names. The JVM gets past the 524,288 that one table of them holds, while .NET,
    # which has to compile each method, only has its table renewed a few times.
    # The recorder's tables reach their full size at about round 1500.
    warm, rounds = (2250, 3600) if runtime.family == "jdk" else (0, 260)
    flags = (["-XX:MetaspaceSize=256m", "-XX:-ClassUnloadingWithConcurrentMark"]
             if runtime.family == "jdk" else [])
    flight = fly(runtime.workload("Turnover", flags=flags), "--keep", "1MB", "-i", "1ms", "-e",
                 "cpu,wall")

    def peak_until(goal):
        readings = []

        def has_got_there():
            readings.append(resident_mb(flight.recorder.pid))
            return f"ROUND {goal}\n" in flight.target.stdout

        flight.target.wait_until(has_got_there, f"round {goal}")
        return max(readings)

    if warm:
        first = peak_until(warm)
        assert peak_until(rounds) < first * 1.3
    else:
        peak_until(rounds)
    profile = ask(hotwick, flight.target.pid)
    assert profile.path.stat().st_size < 1.05 * (1 << 20)
    assert "filled up" not in profile.notes
    spinning = profile.stacks.under(runtime.method("Turnover.spin"))
    assert spinning.under(f"Guest{rounds - 1}.m0") or spinning.under(f"Guest{rounds - 2}.m0")
    # Code that is unloaded before its sample is walked has no name, with or without --keep.
    assert spinning.rooted_share() > 50
    spinning -= spinning.rootless()
    whole = 0
    for stack, count in spinning.items():
        guests = [name for name in stack if name.startswith("Guest")]
        assert len({name.partition(".")[0] for name in guests}) <= 1, stack
        whole += count * ([name.partition(".")[2] for name in guests] ==
                          [f"m{number}" for number in range(400)])
    assert whole > 0.9 * spinning.total()


@pytest.mark.parametrize("options, complaint", [
    (["--save-when", "gc>1s"], "add --keep 5m"),
    (["--keep", "300"], "a duration such as 5m or a size such as 200MB"),
    (["--keep", "10ms"], "at least 1s"),
    (["--keep", "2GB"], "between 16k and 1GB"),
    (["--keep", "1m", "--keep", "2m"], "at most one duration"),
    (["--keep", "5MB", "--max-saved", "1MB"], "room for one save"),
    (["--keep", "5m", "--save-when", "cpu>80"], "write it as 'cpu>80% for 10s'"),
])
def test_bad_options_are_refused_before_anything_starts(hotwick, tmp_path, options, complaint):
    refused = hotwick.run("record", *options, "--", "touch", "started", check=False)
    assert refused.returncode == 2 and complaint in refused.stderr
    assert not list(tmp_path.iterdir())
