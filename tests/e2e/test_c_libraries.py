"""Real runtimes under glibc 2.17 and under musl. docs/platforms.md says which."""

from pathlib import Path

import pytest

from testbed import c_libraries


@pytest.fixture
def on_old_glibc(runtime):
    if not c_libraries.OLD_GLIBC.exists():
        pytest.skip("glibc 2.17 is absent")
    launcher = c_libraries.old_glibc_launcher(runtime)
    if launcher is None:
        pytest.skip(f"this {runtime.name} needs a later glibc")
    return lambda *workload: [launcher, *runtime.workload(*workload)[1:]]


def assert_split_is_right(runtime, profile):
    parts = {name: profile.stacks.under(runtime.method(f"Split.{name}"))
             for name in ("sixty", "thirty", "ten")}
    total = sum(part.total() for part in parts.values())
    assert {name: 100 * part.total() / total for name, part in parts.items()} == pytest.approx(
        profile.target.figures, abs=5)
    assert parts["sixty"].rooted_share() > 99
    assert profile.stacks.share("[broken: *") < 2


def maps_of(target):
    return Path(f"/proc/{target.pid}/maps").read_text()


def test_stacks_are_whole_under_glibc_2_17(runtime, on_old_glibc, record):
    assert_split_is_right(runtime, record(on_old_glibc("Split", 1.5), "-i", "1ms"))


def test_stacks_are_whole_under_musl(dotnet, on_musl, record):
    assert_split_is_right(dotnet, record(on_musl("Split", 1.5), "-i", "1ms"))


def test_an_attach_brings_no_other_glibc(on_old_glibc, hotwick, start):
    target = start(on_old_glibc("Split", 600))
    assert hotwick.attach(target, "-d", "200ms", "-i", "1ms").stacks.total() > 0
    assert "libc-2.17.so" in maps_of(target) and "libc.so.6" not in maps_of(target)


def test_threads_that_are_blocked_in_musl_are_whole(on_musl, hotwick, start):
    target = start(on_musl("Echo", 0))
    stacks = hotwick.attach(target, "-e", "wall", "-d", "500ms").collapsed("-e", "wall")
    assert stacks.share("Echo.Main") > 0
    assert stacks.rooted_share() > 97
    assert "musl" in maps_of(target) and "libc.so.6" not in maps_of(target)


def test_labels_that_come_after_the_agent_are_read_under_musl(on_musl, hotwick):
    profile = hotwick.launch(on_musl("Endpoints", "pool", 1.5), "-i", "1ms")
    labelled = profile.collapsed("--label", "endpoint=/cart")
    assert labelled.total() > 50 and labelled.share("Endpoints.Pay") == 0
