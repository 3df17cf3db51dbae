"""Each way to die gives a crash with the right frames, and ends the process as without us."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from testbed.crashing import status_of
from testbed.process import run


def own_frames(stack):
    return [frame for frame in stack if re.match(r"Crashes\.|die", frame)]


def path_to(runtime, *frames):
    return [runtime.method(frame) if "." in frame else frame
            for frame in ("Crashes.main", "Crashes.fail", *frames)]


def path_to_native(runtime, function):
    return path_to(runtime, *(["Crashes.die"] if runtime.family == "jdk" else []), "die", function)


def without_numbers(text):
    return re.sub(r"0x[0-9a-f]+|\d+", "N", text)


def die_both_ways(crasher, runtime, how, launch, flags=()):
    """The crash, once its status and output are known to be those of a run without us."""
    alone = crasher.alone(runtime, how, flags)
    death = (crasher.launched if launch else crasher.attached)(runtime, how, flags=flags)
    target = death.profile.target
    assert death.status == status_of(alone) == death.crash["exit_code"] != 0
    assert without_numbers(target.stdout) == without_numbers(alone.stdout)
    # A launch shares its stderr with the recorder.
    assert without_numbers(alone.stderr) in without_numbers(target.stderr)
    assert launch or without_numbers(target.stderr) == without_numbers(alone.stderr)
    assert "missing" not in death.crash and "killed" not in death.profile.notes
    return death


@pytest.mark.parametrize("launch", [True, False], ids=["launched", "attached"])
def test_a_fault_in_native_code_is_told_in_full(runtime, crasher, launch):
    death = die_both_ways(crasher, runtime, "segv", launch)
    crash = death.crash
    assert (crash["name"], crash["cause"], crash["signal"]) == ("SIGSEGV", "signal", signal.SIGSEGV)
    assert (crash["code"], crash["address"]) == ("SEGV_MAPERR", "0x10")
    registers = crash["registers"]
    assert (registers["rax"], registers["rcx"], registers["rip"]) == ("0x10", "0x1234", crash["pc"])
    assert crash["instruction"] == {"bytes": "89 08", "text": "mov dword ptr [rax], ecx"}
    assert own_frames(crash["stack"]) == path_to_native(runtime, "die_of_segv")
    assert crash["stack"][-1] == "die_of_segv" and not crash["stack"][0].startswith("[")

    [library] = [each for each in crash["libraries"] if each["path"].endswith("/libcrashes.so")]
    assert int(library["start"], 16) < int(crash["pc"], 16) < int(library["end"], 16)
    assert f"Build ID: {library['build_id']}\n" in run(["readelf", "-n", library["path"]]).stdout

    others = {each["thread"]: each for each in death.profile.events("thread_at_crash")}
    assert others["sleeper"]["state"] == "sleeping"
    assert runtime.method("Crashes.nap") in others["sleeper"]["stack"]
    assert others["spinner"]["state"] == "running"
    assert runtime.method("Crashes.spin") in others["spinner"]["stack"]
    assert not [name for name in others if name.startswith("hotwick")]
    assert crash["tid"] not in {each["tid"] for each in others.values()}


@pytest.mark.parametrize("how, name, code, instruction", [
    ("bus", "SIGBUS", "BUS_ADRERR", "mov"),
    ("ill", "SIGILL", "ILL_ILLOPN", "ud2"),
    ("fpe", "SIGFPE", "FPE_INTDIV", "idiv"),
    ("jump", "SIGSEGV", "SEGV_MAPERR", ""),
    ("abort", "SIGABRT", "SI_TKILL", ""),
])
def test_other_deaths_in_native_code(runtime, crasher, how, name, code, instruction):
    crash = die_both_ways(crasher, runtime, how, launch=how in ("bus", "abort")).crash
    assert (crash["name"], crash["code"]) == (name, code)
    assert crash["cause"] == ("abort" if how == "abort" else "signal")
    assert own_frames(crash["stack"]) == path_to_native(runtime, f"die_of_{how}")
    assert crash.get("instruction", {"text": ""})["text"].startswith(instruction)


def test_a_fault_in_unsafe_code(runtime, crasher):
    crash = die_both_ways(crasher, runtime, "unsafe", launch=False).crash
    assert (crash["name"], crash["address"]) == ("SIGSEGV", "0x700000000010")
    assert own_frames(crash["stack"]) == path_to(runtime, "Crashes.poke")
    assert crash["instruction"]["text"].startswith("mov dword ptr [")


@pytest.mark.parametrize("launch", [True, False], ids=["launched", "attached"])
def test_an_unhandled_exception(runtime, crasher, launch):
    crash = die_both_ways(crasher, runtime, "throw", launch).crash
    name = {"jdk": "java.lang.IllegalStateException", "dotnet": "System.InvalidOperationException"}
    assert (crash["name"], crash["message"]) == (name[runtime.family], "on purpose")
    assert crash["cause"] == "unhandled_exception"
    assert crash["stack"][-3:] == path_to(runtime, "Crashes.raise")


def test_an_unhandled_null_dereference_is_an_exception_and_no_signal(runtime, crasher):
    crash = die_both_ways(crasher, runtime, "null", launch=True).crash
    assert crash["name"] in ("java.lang.NullPointerException", "System.NullReferenceException")
    assert crash["stack"][-2:] == path_to(runtime) and "registers" not in crash


@pytest.mark.parametrize("how", ["worker", "pool"])
def test_an_unhandled_exception_on_another_thread_ends_dotnet(dotnet, crasher, how):
    crash = die_both_ways(crasher, dotnet, how, launch=False).crash
    assert crash["name"] == "System.InvalidOperationException"
    assert crash["stack"][-1] == "Crashes.Raise" and "Crashes.Main" not in crash["stack"]


def test_fail_fast(runtime, crasher):
    crash = die_both_ways(crasher, runtime, "failfast", launch=False).crash
    java = runtime.family == "jdk"
    assert (crash["name"], crash["message"]) == ("FatalError" if java else "FailFast", "on purpose")
    assert crash["cause"] == "fail_fast"
    caller = "Crashes.die" if java else "Crashes.giveUp"
    assert own_frames(crash["stack"]) == path_to(runtime, caller)


def test_a_fault_that_was_handled_is_not_blamed_for_fail_fast(dotnet, crasher):
    crash = crasher.launched(dotnet, "handler").crash
    assert crash["name"] == "FailFast" and "registers" not in crash
    assert own_frames(crash["stack"])[-1] == "Crashes.GiveUp"


@pytest.mark.parametrize("option", ["CrashOnOutOfMemoryError", "ExitOnOutOfMemoryError"])
def test_a_jvm_that_gives_up_at_a_full_heap(jvm, crasher, option):
    flags = ["-Xmx16m", "-XX:+UseSerialGC", f"-XX:+{option}"]
    death = crasher.launched(jvm, "full", flags=flags)
    assert death.status == status_of(crasher.alone(jvm, "full", flags))
    assert (death.crash["name"], death.crash["cause"]) == (option, "fail_fast")
    assert death.crash["message"] == "java.lang.OutOfMemoryError: Java heap space"
    assert own_frames(death.crash["stack"]) == path_to(jvm)


def test_main_dies_of_a_heap_that_stays_full(jvm, crasher):
    flags = ["-Xmx16m", "-XX:+UseSerialGC"]
    death = crasher.launched(jvm, "full", flags=flags)
    assert death.status == status_of(crasher.alone(jvm, "full", flags)) == 1
    assert death.crash["name"] == "java.lang.OutOfMemoryError"
    assert "Crashes.fail" in death.crash.get("stack", []) or "no room" in death.crash["missing"]
    assert death.profile.target.stdout == "READY\n"


def test_an_exception_that_was_thrown_again_keeps_its_first_place(dotnet, crasher, hotwick):
    death = crasher.launched(dotnet, "await")
    assert own_frames(death.crash["stack"]) == path_to(dotnet)
    assert "at Crashes.Raise()" in death.crash["printed"]
    assert death.profile.report["crashes"][0]["printed"] == death.crash["printed"]
    assert "at Crashes.Raise()" in hotwick.run("report", death.profile.path, "-e", "crash").stdout


def test_a_stack_overflow_in_managed_code(runtime, crasher):
    crash = die_both_ways(crasher, runtime, "overflow", launch=False).crash
    assert crash["name"] in ("java.lang.StackOverflowError", "stack overflow")
    assert crash["stack"][0] == "[truncated]" and len(crash["stack"]) > 1000
    assert set(crash["stack"][1:]) == {runtime.method("Crashes.recurse")}


def test_a_stack_overflow_in_native_code(runtime, crasher):
    death = crasher.launched(runtime, "depth")
    assert death.status == status_of(crasher.alone(runtime, "depth"))
    if runtime.family == "jdk":
        # The JVM has no alternate stack, so the kernel ends it and no handler runs.
        assert death.crash["name"] == "SIGSEGV"
    else:
        assert (death.crash["name"], death.crash["cause"]) == ("stack overflow", "stack_overflow")
        stack = death.crash["stack"][1:]
        # A sample that comes in the last kilobytes is what takes them, and the stack says so.
        if "hotwick::agent::HandleSampleSignal" in stack:
            stack = stack[:stack.index("hotwick::agent::HandleSampleSignal") - 1]
        assert set(stack) == {"die_of_depth"}


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT], ids=lambda each: each.name)
def test_a_signal_that_is_sent_ends_a_jvm(jvm, crasher, number):
    death = crasher.attached(jvm, number)
    assert death.status == 128 + signal.SIGABRT
    crash = death.crash
    assert (crash["name"], crash["cause"], crash["code"]) == (number.name, "signal", "SI_USER")
    assert crash["sender_pid"] == os.getpid()
    assert "address" not in crash and "instruction" not in crash


def holders_of(number, target):
    """The threads for which a signal is pending, or blocked as it is in its handler."""
    holders = set()
    for path in Path(f"/proc/{target.pid}/task").glob("*/status"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            status = path.read_text()
            masks = re.findall(r"(?:ShdPnd|SigBlk):\s*(\w+)", status)
            if "hotwick" not in status and any(int(mask, 16) >> number - 1 & 1 for mask in masks):
                holders.add(path)
    return holders


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT], ids=lambda each: each.name)
@pytest.mark.parametrize("again", [False, True], ids=["once", "twice"])
def test_dotnet_lives_through_one_signal_that_is_sent(dotnet, crasher, number, again):
    recorder, profile = crasher.attach(dotnet)
    target = profile.target
    at_rest = holders_of(number, target)
    target.send_signal(number)
    target.write("nothing\n")
    target.wait_for("returned=")
    if again:
        # Any thread may have got the first, and the runtime takes two that overlap as one.
        target.wait_until(lambda: holders_of(number, target) <= at_rest, "the handler's end")
        target.send_signal(number)
        target.wait_until(lambda: target.returncode is not None, "its end")
    assert status_of(target) == (128 + number if again else 0)
    recorder.wait(check=True)
    told = [(crash["name"], crash["code"], "stack" in crash) for crash in profile.events("crash")]
    assert told == ([(number.name, "SI_USER", True)] if again else [])


def test_of_two_threads_that_crash_at_once_one_is_reported(runtime, crasher):
    death = crasher.launched(runtime, "twice")
    assert death.status == status_of(crasher.alone(runtime, "segv"))
    assert death.crash["thread"] in ("first", "second")
    assert death.crash["stack"][-2:] == ["die", "die_of_segv"]


def test_the_last_samples_and_events_are_kept(runtime, crasher):
    recorder, profile = crasher.attach(runtime, "-e", "cpu,exceptions,runtime", "-i", "1ms")
    profile.target.write("nothing\n")
    profile.target.wait_for_cpu(0.1)
    profile.target.wait(stdin="segv\n")
    recorder.wait(check=True)
    assert profile.stacks.under(runtime.method("Crashes.spin")).total() > 20
    assert "killed" not in profile.notes
    thrown = [each for each in profile.events("exception") if "FormatException" in each["name"]]
    assert sum(each["weight"] for each in thrown) == 2
    asked = [each for each in profile.events("gc") if each["cause"] in ("System.gc()", "Induced")]
    assert len([each for each in asked if each["collected"] != "young"]) == 2
