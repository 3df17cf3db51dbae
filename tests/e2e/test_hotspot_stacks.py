"""The walker against the JVM's own stack traces, and where the JVM disturbs its frames."""

import zipfile

import pytest

from testbed.jni import jni_library


def test_get_stack_trace_agrees(jvm, hotwick, tmp_path):
    stacks = hotwick.launch(jvm.compiler(tmp_path), "-d", "4s",
                            env={"HOTWICK_HOTSPOT_WALKER": "oracle"}).stacks
    compared = stacks.under("[walks *]")
    assert compared.total() > 200
    assert compared.share("[walks agree]") >= 99.9, compared.under("[walks differ]")


def storm(jvm, hotwick, folder, *arguments, flags=()):
    agent = folder / "agent.jar"
    with zipfile.ZipFile(agent, "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF",
                     "Premain-Class: Storms\nCan-Retransform-Classes: true\n")
    command = jvm.workload("Storms", 1, *arguments, flags=[f"-javaagent:{agent}", *flags])
    return hotwick.launch(command, "-i", "1ms")


@pytest.mark.parametrize("part", ["exceptions", "deoptimisations", "redefinitions", "strings"])
def test_a_storm_leaves_stacks_whole(jvm, hotwick, tmp_path, part):
    profile = storm(jvm, hotwick, tmp_path, part)
    # A frame that deoptimisation is still building has no method yet.
    stacks = profile.collapsed("--exclude", "*Deoptimization::unpack_frames")
    storming = stacks.under(f"Storms.{part}")
    callers = ("Storms.main", "Storms.run", f"Storms.{part}")
    assert storming.total() > 20
    assert storming.share_where(lambda stack: callers in zip(stack, stack[1:], stack[2:])) > 99
    assert stacks.share("[broken: *") + stacks.share("[unknown]") < 2


@pytest.mark.emulated
def test_a_walk_passes_through_jni_in_both_directions(jvm, hotwick, tmp_path):
    library = jni_library(jvm, "storms", tmp_path, "-O2")
    # Where `burn` is inlined, the JIT's debug info gives it some instructions of its caller.
    stacks = storm(jvm, hotwick, tmp_path, "natives", library,
                   flags=["-XX:CompileCommand=dontinline,Storms::burn"]).stacks
    calls = {tuple(frame for frame in stack if "Storms" in frame)
             for stack in stacks.under("Storms.burn")}
    assert calls == {("Storms.main", "Storms.run", "Storms.natives",
                      *("Storms.down", "Java_Storms_down", "Storms.up") * 3, "Storms.burn")}
    assert stacks.share("[broken: *") + stacks.share("[unknown]") < 1
