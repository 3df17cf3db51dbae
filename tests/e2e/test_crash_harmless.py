"""Watching for a crash reports nothing else, and changes nothing that the runtime leaves."""

import re
import signal
from pathlib import Path

import pytest

from testbed.crashing import command, status_of
from testbed.profile import Profile

# The signal's number, errno and code, in a core's NT_SIGINFO.
SIGINFO_NOTE = re.compile(rb"IGISCORE\0{4}(.{12})", re.DOTALL)


def caught_signals(pid):
    mask = re.search(r"SigCgt:\s+(\w+)", Path(f"/proc/{pid}/status").read_text())
    return {number for number in signal.Signals if int(mask[1], 16) >> (number - 1) & 1}


def test_millions_of_faults_that_a_jvm_handles_are_no_crash(jvm, crasher):
    # Compiled code would soon test for null instead of faulting.
    flags = ["-Xint", "-Xss256k", "-XX:-StackTraceInThrowable"]
    death = crasher.launched(jvm, "storm", flags=flags)
    assert death.status == 0 and death.profile.events("crash") == []
    assert death.profile.target.figures == {"nulls": 2_000_000, "overflows": 1000}


def test_millions_of_faults_that_dotnet_handles_are_no_crash(dotnet, crasher):
    death = crasher.launched(dotnet, "storm 2000000")
    assert death.status == 0 and death.profile.events("crash") == []
    assert death.profile.target.figures == {"nulls": 2_000_000}


@pytest.mark.parametrize("how", ["worker", "exit"])
def test_an_uncaught_exception_that_does_not_end_a_jvm_is_no_crash(jvm, crasher, how):
    death = crasher.launched(jvm, how)
    assert "IllegalStateException: on purpose" in death.profile.target.stderr
    assert death.status == 0 and death.profile.events("crash") == []


def test_the_crash_of_a_forked_child_is_not_its_parents(runtime, crasher):
    death = crasher.launched(runtime, "child")
    assert death.profile.target.figures == {"returned": signal.SIGABRT}
    assert death.status == 0 and death.profile.events("crash") == []


def test_a_handler_of_sigabrt_that_calls_the_one_before_it_does_not_end_a_jvm(jvm, crasher):
    assert status_of(crasher.alone(jvm, "chain")) == 0
    death = crasher.launched(jvm, "chain")
    assert death.status == 0 and death.profile.events("crash") == []
    assert death.profile.target.figures == {"returned": signal.SIGABRT}


def error_report(folder):
    """The parts of the one hs_err file that do not vary, which is then removed."""
    [path] = folder.glob("hs_err_pid*.log")
    text = re.sub(r"0x[0-9a-f]+|\d+", "N", path.read_text(errors="replace"))
    path.unlink()
    assert "error occurred during error reporting" not in text
    return [re.search(f"(?ms)^{title}.*?\n\n", text)[0]
            for title in ("siginfo:", "Native frames:", "Java frames:", "Signal Handlers:")]


@pytest.mark.parametrize("flags", [[], ["-XX:-CreateCoredumpOnCrash"]], ids=["abort", "exit"])
def test_hs_err_is_as_without_us(jvm, crasher, tmp_path, flags):
    flags = ["-XX:+IgnoreUnrecognizedVMOptions", *flags]
    status = status_of(crasher.alone(jvm, "segv", flags))
    expected = error_report(tmp_path)
    death = crasher.launched(jvm, "segv", flags=flags)
    assert Path(death.crash["error_file"]).parent == tmp_path
    assert (death.status, error_report(tmp_path)) == (status, expected)


@pytest.mark.parametrize("how", ["throw", "abort"])
def test_the_jvms_own_checks_stay_quiet(jvm, crasher, how):
    for env in ({}, {"LD_PRELOAD": str(min(jvm.home.rglob("libjsig.so")))}):
        alone = crasher.alone(jvm, how, ["-Xcheck:jni"], env)
        death = crasher.attached(jvm, how, flags=["-Xcheck:jni"], env=env)
        target = death.profile.target
        assert (target.stdout, target.stderr) == (alone.stdout, alone.stderr)
        assert death.status == status_of(alone) and "Crashes.fail" in death.crash["stack"]


@pytest.mark.parametrize("how", ["segv", "throw"])
def test_createdump_still_runs(dotnet, crasher, tmp_path, how):
    dump = tmp_path / "dump"
    death = crasher.attached(dotnet, how, env={"DOTNET_DbgEnableMiniDump": "1",
                                               "DOTNET_DbgMiniDumpType": "1",
                                               "DOTNET_DbgMiniDumpName": str(dump)})
    assert dump.read_bytes().startswith(b"\x7fELF")
    dump.unlink()
    assert death.status == status_of(crasher.alone(dotnet, how))
    assert "Crashes.Fail" in death.crash["stack"]


def test_a_core_is_still_dumped(runtime, hotwick, start, tmp_path):
    # With no memory in it, it is small.
    dumping = ["sh", "-c", 'ulimit -c 8192 && echo 0 >/proc/self/coredump_filter && exec "$@"',
               "sh", *command(runtime)]

    def signals_in_core():
        found = []
        for core in tmp_path.glob("core*"):
            found.append(SIGINFO_NOTE.search(core.read_bytes())[1])
            core.unlink()
        return found

    start(dumping, ready=None).wait(stdin="abort\n")
    expected = signals_in_core()
    if not expected:
        pytest.skip("this machine leaves no core in the working folder")
    hotwick.run("record", "-o", "a.wick", "--", *dumping, stdin="abort\n", check=False)
    assert signals_in_core() == expected
    [crash] = Profile(tmp_path / "a.wick").events("crash")
    assert crash["core_dumped"] and "die_of_abort" in crash["stack"]


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL], ids=["stuck", "gone"])
def test_a_crash_does_not_wait_long_for_the_recorder(runtime, crasher, fate):
    recorder, profile = crasher.attach(runtime)
    recorder.send_signal(fate)
    # The main thread would exit with 0 while the dying one is held.
    assert status_of(profile.target, "race\n") == 128 + signal.SIGABRT
    if fate == signal.SIGSTOP:
        recorder.send_signal(signal.SIGCONT)
        recorder.wait(check=True)
        [crash] = profile.events("crash")
        assert "die_of_abort" in crash["stack"]


def test_a_crash_that_holds_up_the_walker_is_reported_without_its_stack(runtime, crasher):
    death = crasher.attached(runtime, "locked")
    assert death.status == 128 + signal.SIGABRT
    assert death.crash["name"] == "SIGABRT" and "could not walk" in death.crash["missing"]


def test_the_hooks_go_with_their_session_and_come_with_the_next(runtime, hotwick, start, tmp_path):
    target = start(command(runtime))
    before = caught_signals(target.pid)
    assert hotwick.attach(target, "-d", "100ms").events("crash") == []
    assert caught_signals(target.pid) - before <= {signal.SIGURG, signal.SIGIO}
    output = tmp_path / "second.wick"
    recorder = start([hotwick.path, "record", "-o", output, "--pid", target.pid], ready="recording")
    target.wait(stdin="throw\n")
    recorder.wait(check=True)
    [crash] = Profile(output).events("crash")
    assert crash["message"] == "on purpose"
