"""Running out of something is recorded whatever -e says, and the program does not notice."""

import pytest

from testbed.profile import Profile

MB = 1 << 20
SMALL_HEAP = {"DOTNET_GCHeapHardLimit": f"{64 * MB:x}"}


def exhaust(runtime, mode, *java_flags):
    flags = ["-Xmx64m", "-XX:+UseSerialGC", *java_flags] if runtime.family == "jdk" else []
    return runtime.workload("Exhaust", mode, flags=flags)


@pytest.fixture(params=["launched", "attached"])
def record_all(request, hotwick, attach_first):
    return hotwick.launch if request.param == "launched" else attach_first


def test_a_full_heap_has_its_stack_and_leaves_the_output_alone(runtime, record_all):
    profile = record_all(exhaust(runtime, "heap"), env=SMALL_HEAP)
    assert profile.target.stdout == "READY\nRESULT errors=1\n"
    [error] = profile.events("out_of_memory")
    assert error["name"] == "heap"
    assert runtime.method("Exhaust.main") in error["stack"]
    assert runtime.method("Exhaust.hoard") in error["stack"]
    assert "-e cpu,live" in error["sites_missing"]
    assert not profile.events("crash")


def test_the_sites_are_those_from_before_the_throw_freed_them(sampling_runtime, record_all):
    runtime = sampling_runtime
    # Hundreds of samples, so that chance moves the size by only about 5%.
    profile = record_all(exhaust(runtime, "heap"), "-e", "live", "--alloc-interval", "64k",
                         env=SMALL_HEAP)
    [error] = profile.events("out_of_memory")
    bulk, extra = error["sites"][:2]
    assert (bulk["type"], bulk["stack"][-2]) == ("byte[]", runtime.method("Exhaust.bulk"))
    assert (extra["type"], extra["stack"][-2]) == ("long[]", runtime.method("Exhaust.extra"))
    assert 30 * MB < bulk["live_bytes"] < 64 * MB
    assert sum(site["live_bytes"] for site in error["sites"][2:]) < 4 * MB
    assert profile.collapsed("-e", "live").under(runtime.method("Exhaust.bulk")).total() == 0


def test_every_error_of_a_storm_is_counted(runtime, hotwick):
    profile = hotwick.launch(exhaust(runtime, "storm"), env=SMALL_HEAP)
    errors = profile.events("out_of_memory")
    assert {error["stack"][-1] for error in errors} - {"[dropped]"} == {
        runtime.method("Exhaust.huge")}
    assert sum(error.get("weight", 1) for error in errors) == 100


def test_a_thread_that_cannot_start_is_told_from_a_full_heap(runtime, hotwick):
    [error] = hotwick.launch(exhaust(runtime, "threads")).events("out_of_memory")
    assert error["name"] == "threads"
    assert runtime.method("Exhaust.spawn") in error["stack"]


def test_metaspace_is_named(jvm, hotwick):
    profile = hotwick.launch(exhaust(jvm, "metaspace", "-XX:MaxMetaspaceSize=16m"))
    error = profile.events("out_of_memory")[0]
    assert error["name"] == "metaspace"
    assert "Exhaust.define" in error["stack"]


def test_an_option_that_ends_the_jvm_does_not_hide_the_error(jvm, hotwick, tmp_path):
    command = exhaust(jvm, "heap", "-XX:+ExitOnOutOfMemoryError")
    ended = hotwick.run("record", "-o", "ended.wick", "--", *command, check=False)
    assert ended.returncode == 3
    assert ended.stdout == "READY\nTerminating due to java.lang.OutOfMemoryError: Java heap space\n"
    [error] = Profile(tmp_path / "ended.wick").events("out_of_memory")
    assert (error["name"], error["message"]) == ("heap", "Java heap space")
    assert "Exhaust.hoard" in error["stack"]


def test_the_jvms_own_log_stays_whole(jvm, hotwick):
    if jvm.version == 8:
        pytest.skip("JDK 8 has no unified log")
    command = exhaust(jvm, "heap", "-Xlog:gc")
    lines = hotwick.launch(command, "-e", "runtime").target.stdout.splitlines()
    assert any("Pause Full" in line for line in lines)
    assert [line for line in lines if line.count("][gc") != 1] == ["READY", "RESULT errors=1"]
    assert all(line.count("[") == 3 for line in lines if "Pause" in line)


def test_nothing_is_printed_after_the_recording(runtime, hotwick, start):
    target = start(exhaust(runtime, "heap"), env=SMALL_HEAP)
    assert not hotwick.attach(target, "-d", "100ms").events("out_of_memory")
    target.wait(stdin="", check=True)
    assert target.stdout == "READY\nRESULT errors=1\n"


def test_other_exceptions_are_not_taken_for_it(runtime, hotwick):
    assert not hotwick.launch(runtime.workload("Throws")).events("out_of_memory")
