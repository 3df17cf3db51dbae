"""`hotwick leaks` names what leaks, where it was allocated and what holds it."""

import json
import signal
from fnmatch import fnmatchcase

import pytest

from testbed.process import run

SECONDS = 2
JVM_PATHS = {
    "map": "static Leaks.SESSIONS java.util.HashMap.table java.util.HashMap$Node.value"
           " Leaks$Session.payload",
    "listener": "static Leaks.LISTENERS java.util.ArrayList.elementData Leaks$Listener.payload",
    "local": "thread *java.lang.Thread.threadLocals *Entry.value java.util.ArrayList.elementData",
    "loader": "static Leaks.PLUGINS *Leaks$Plugin.STATE java.util.ArrayList.elementData",
    "timer": "*java.util.TaskQueue.queue Leaks$Reminder.payload",
    "list": "static Leaks.head Leaks$Node.next Leaks$Node.payload",
}
DOTNET_PATHS = {
    "map": "static Leaks.Sessions *Dictionary<int, Session>._entries *Entry.value Session.Payload",
    "listener": "static Leaks.Changed *._invocationList *._target Subscriber.Payload",
    "local": "*Leaks.Context *List<byte[[]]>._items",
    "loader": "static Leaks.Plugins *Plugin.State *List<byte[[]]>._items",
    "timer": "*TimerQueue* Reminder.Payload",
    "list": "static Leaks.Head Node.Next Node.Payload",
}


@pytest.fixture
def hunt(hotwick, start):
    """Attaches for as long as Leaks grows, and gives the JSON."""
    def find_leaks(command, *options, env=None):
        target = start(command, env=env)
        hunter = start([hotwick.path, "leaks", "--json", "-d", "1h", "--pid", target.pid, *options],
                       ready="recording")
        target.write("\n")
        target.wait_for("RESULT")
        hunter.send_signal(signal.SIGINT)
        hunter.wait(check=True)
        target.wait(check=True)
        assert target.stdout == "READY\nRESULT leak=41943040\n"
        assert ("pause" in hunter.stderr) == ("--no-paths" not in options)
        return json.loads(hunter.stdout)

    return find_leaks


def check_first(result, runtime, holder):
    """Gives its path."""
    leak = result["leaks"][0]
    assert leak["type"] == "byte[]"
    assert runtime.method(f"Leaks.{holder}") in leak["stack"]
    assert leak["live_bytes"] == pytest.approx(40 << 20, rel=0.25)
    return " ".join(leak["path"])


@pytest.mark.parametrize("holder, collector", [
    ("map", "Serial"), ("listener", "Parallel"), ("local", "G1"), ("loader", "Z"),
    ("timer", "Shenandoah"), ("list", "G1")])
def test_a_leak_on_hotspot_ranks_first_with_its_holder(sampling_jvm, hunt, holder, collector):
    flags = ["-Xmx256m", "-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC"]
    if run([sampling_jvm.tool("java"), *flags, "-version"], check=False).returncode != 0:
        pytest.skip(f"this JDK was built without {collector}")
    result = hunt(sampling_jvm.workload("Leaks", SECONDS, holder, "cache", flags=flags))
    assert fnmatchcase(check_first(result, sampling_jvm, holder), JVM_PATHS[holder])


@pytest.mark.parametrize("holder, setting", [
    ("map", "gcConcurrent=0"), ("listener", "gcConcurrent=1"), ("local", "gcServer=1"),
    ("loader", "gcConcurrent=1"), ("timer", "gcServer=1"), ("list", "gcConcurrent=1")])
def test_a_leak_on_dotnet_ranks_first_with_its_holder(dotnet, hunt, holder, setting):
    name, value = setting.split("=")
    result = hunt(dotnet.workload("Leaks", SECONDS, holder, "cache"), env={f"DOTNET_{name}": value})
    assert fnmatchcase(check_first(result, dotnet, holder), DOTNET_PATHS[holder])


def test_a_bounded_cache_beside_garbage_is_no_leak(sampling_runtime, hunt):
    assert hunt(sampling_runtime.workload("Leaks", SECONDS, "cache"))["leaks"] == []


@pytest.mark.emulated
def test_a_launched_program_that_ends_by_itself_has_its_paths(sampling_runtime, hotwick):
    command = sampling_runtime.workload("Leaks", SECONDS, "map")
    *its_own, last = hotwick.run("leaks", "--json", "--", *command).stdout.splitlines()
    assert its_own == ["READY", "RESULT leak=41943040"]
    assert check_first(json.loads(last), sampling_runtime, "map").startswith("static Leaks.")


def test_without_a_walk_the_leak_has_no_path(sampling_runtime, hunt):
    small_heap = ["-Xmx128m"] if sampling_runtime.family == "jdk" else []
    command = sampling_runtime.workload("Leaks", SECONDS, "map", flags=small_heap)
    result = hunt(command, "--no-paths", env={"DOTNET_GCgen0size": "400000"})
    assert check_first(result, sampling_runtime, "map") == ""


@pytest.mark.parametrize("ending, flag, code", [
    ("full", "-XX:+UseZGC", 1), ("full", "-XX:+ExitOnOutOfMemoryError", 3),
    ("exit", "-XX:+UseZGC", 7)])
def test_a_jvm_that_ends_badly_keeps_its_exit_code(sampling_jvm, hotwick, ending, flag, code):
    flags = ["-Xmx64m", "-XX:+UnlockExperimentalVMOptions", flag]
    hunter = hotwick.run("leaks", "--json", "--",
                         *sampling_jvm.workload("Ending", ending, flags=flags), check=False)
    assert hunter.returncode == code
    assert json.loads(hunter.stdout.splitlines()[-1])["allocated_bytes"] > 0


def test_a_jvm_does_not_count_our_thread_among_its_own(sampling_jvm, hotwick):
    profile = hotwick.launch(sampling_jvm.workload("Ending", "alone"), "-e", "live")
    assert profile.target.figures == {"threads": 1}
