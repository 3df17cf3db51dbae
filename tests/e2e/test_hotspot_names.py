"""A Java frame's file and line, the code from before an attach, and names that the JVM makes up."""

import gzip
import re
import struct
import zipfile
from pathlib import Path

import pytest

from testbed.paths import WORKLOADS
from testbed.probing import line_of

FAST = ("-i", "1ms")
LINES = WORKLOADS / "jvm/Lines.java"
WALKERS = {"tables": {}, "fallback": {"HOTWICK_HOTSPOT_WALKER": "asgct"}}


def at(method, line):
    return f"Lines.{method}:{line}"


def source_files(hotwick, profile):
    output = profile.path.with_suffix(".pb.gz")
    hotwick.run("export", profile.path, "--lines", "-f", "pprof", "-o", output)
    return set(re.findall(rb"(?:Lines|Maths)\.(?:java|kt)", gzip.decompress(output.read_bytes())))


def assert_is_the_hot_path(profile, leaf):
    callers = tuple(at(method, line_of(LINES, method)) for method in ("main", "outer", "middle"))
    inner = profile.collapsed("--lines").under("Lines.inner*")
    assert inner.total() > 20
    assert inner.share_where(lambda stack: stack[-4:] == (*callers, leaf)) > 70, inner


@pytest.mark.parametrize("flags, walker", [
    (["-Xint"], "tables"), (["-XX:TieredStopAtLevel=1"], "tables"), (["-Xbatch"], "tables"),
    (["-Xbatch"], "fallback")], ids=["interpreted", "c1", "c2", "fallback"])
def test_every_frame_has_its_line(jvm, hotwick, flags, walker):
    profile = hotwick.launch(jvm.workload("Lines", 0.6, flags=flags), *FAST, env=WALKERS[walker])
    assert_is_the_hot_path(profile, at("inner", line_of(LINES, "hot")))
    assert source_files(hotwick, profile) == {b"Lines.java"}


def test_lines_hold_during_a_collection(jvm, hotwick):
    source = (WORKLOADS / "jvm" / "Collected.java").read_text()
    line = source[:source.index("// call")].count("\n") + 1
    command = jvm.workload("Collected", 15, flags=["-Xint", "-XX:+UseSerialGC"])
    profile = hotwick.launch(command, *FAST)
    summing = profile.collapsed("--lines").under("*Adler32.updateByteBuffer*")
    assert summing.total() > 0
    assert summing.share(f"Collected.sum:{line}") == 100


def with_debug_extension(original, text):
    """`original` is a class file whose only attribute is SourceFile."""
    sizes = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4}
    count, = struct.unpack_from(">H", original, 8)
    index, end = 1, 10
    while index < count:
        tag = original[end]
        end += 1 + (2 + struct.unpack_from(">H", original, end + 1)[0] if tag == 1 else sizes[tag])
        index += 2 if tag in (5, 6) else 1
    assert original[-10:-8] == b"\0\1"
    name = b"SourceDebugExtension"
    return b"".join([
        original[:8], struct.pack(">H", count + 1), original[10:end],
        struct.pack(">BH", 1, len(name)), name, original[end:-10],
        b"\0\2", original[-8:], struct.pack(">HI", count, len(text)), text])


def test_a_source_map_gives_the_true_file_and_line(jvm, hotwick, record, tmp_path):
    hot = line_of(LINES, "hot")
    # As kotlinc writes it, and longer than a page.
    unused = "".join(f"{line}#2:{line}\n" for line in range(1000, 1500))
    source_map = (
        "SMAP\nLines.java\nKotlin\n*S Kotlin\n*F\n+ 1 Lines.java\nLines\n+ 2 Maths.kt\nMathsKt\n"
        f"*L\n{unused}1#1,{hot - 2}:1\n70#2,3:{hot - 1}\n{hot + 2}#1,99:{hot + 2}\n"
        f"*S KotlinDebug\n*F\n+ 1 Lines.java\nLines\n*L\n5#1:{hot - 1},3\n*E\n")
    # The JVM keeps the map only for an agent that was there at its start.
    bare_agent = f"-agentpath:{hotwick.path.parent.parent}/lib/libhotwick.so"
    flags = ["-Xint"] if record == hotwick.launch else ["-Xint", bare_agent]
    *java, folder, main, seconds = jvm.workload("Lines", 1, flags=flags)
    (tmp_path / "Lines.class").write_bytes(
        with_debug_extension(Path(folder, "Lines.class").read_bytes(), source_map.encode()))
    profile = record([*java, tmp_path, main, seconds], *FAST)
    assert_is_the_hot_path(profile, at("inner", 71))
    assert source_files(hotwick, profile) == {b"Lines.java", b"Maths.kt"}


UNLOCK = "-XX:+UnlockDiagnosticVMOptions"


def inexact_share(profile):
    return 100 * profile.report["lost"]["inexact"] / profile.stacks.total()


def warm(start, command):
    target = start(command)
    target.wait_for_cpu(1)
    return target


def test_the_share_in_code_from_before_the_attach_is_reported(jvm, hotwick, start):
    target = warm(start, jvm.workload("Bias", 600, "line"))
    for _ in range(2):
        profile = hotwick.attach(target, *FAST, "-d", "200ms")
        assert inexact_share(profile) > 60
        assert "with inexact inlining" in hotwick.run("report", profile.path).stdout
        assert profile.notes == ""


def test_nothing_is_said_of_exact_code(jvm, hotwick, start):
    target = start(jvm.workload("Bias", 600, "line", flags=[UNLOCK, "-XX:+DebugNonSafepoints"]))
    for profile in (hotwick.attach(target, *FAST, "-d", "200ms"),
                    hotwick.launch(jvm.workload("Bias", 0.2, "line"), *FAST)):
        assert profile.report["lost"]["inexact"] == 0
        assert "inexact" not in hotwick.run("report", profile.path).stdout
        assert profile.notes == ""


def test_a_flag_that_the_user_turned_off_stays_off(jvm, hotwick):
    command = jvm.workload("Bias", 0.5, "line", flags=[UNLOCK, "-XX:-DebugNonSafepoints"])
    profile = hotwick.launch(command, *FAST)
    assert "DebugNonSafepoints is off" in profile.notes
    assert inexact_share(profile) > 20


def recompile(hotwick, target, cpu_seconds):
    with hotwick.recording(target, *FAST, "--recompile") as profile:
        target.wait_for_cpu(cpu_seconds)
    return profile


def test_recompile_makes_inlined_frames_exact(jvm, hotwick, start):
    target = warm(start, jvm.workload("Bias", 600, "line", flags=["-Xcheck:jni"]))
    profile = recompile(hotwick, target, 1.5)
    assert profile.notes == "--recompile had these classes compiled again: Bias."
    assert 0 < inexact_share(profile) < 50

    # The new code stays, and is known to be exact.
    later = hotwick.attach(target, *FAST, "-d", "700ms", "--recompile")
    program = later.collapsed("--thread", "main")
    assert program.share("Bias.hotLine") >= 85
    assert program.share("Bias.main") > 99 and program.share("[unknown]") < 1
    assert inexact_share(later) < 1 and later.notes == ""
    assert target.stdout.endswith("READY\n")


@pytest.mark.parametrize("mode", ["loop", "again"])
def test_recompile_spares_a_running_loop(jvm, hotwick, start, mode):
    target = warm(start, jvm.workload("Edited", mode))
    profile = recompile(hotwick, target, 0.6)
    assert profile.notes.endswith("a running loop would have stayed interpreted: Edited.")


@pytest.mark.parametrize("mode", ["masked", "idle", "virtual"])
def test_recompile_spares_a_loop_that_samples_do_not_show(jvm, hotwick, start, mode):
    if mode == "virtual" and jvm.version < 21:
        pytest.skip("virtual threads came with JDK 21")
    flags = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::brief",
             "-XX:CompileCommand=inline,Loops::poll"]
    target = start(jvm.workload("Loops", mode, flags=flags))
    target.wait_for_cpu(0.4)
    profile = recompile(hotwick, target, 0.6)
    assert re.search(r"would have stayed interpreted: (\S+, )?Loops[.,]", profile.notes)


def test_recompile_spares_what_reflection_needs(jvm, hotwick, start):
    flags = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::work"]
    target = warm(start, jvm.workload("Edited", "local", flags=flags))
    profile = recompile(hotwick, target, 0.6)
    assert "reflection might have lost data about them: Edited$1." in profile.notes


@pytest.mark.parametrize("edits, note", [
    ("once", "another agent's edits would have changed"), ("always", "compiled again")])
def test_recompile_keeps_another_agents_edit(jvm, hotwick, start, tmp_path, edits, note):
    agent = tmp_path / "agent.jar"
    with zipfile.ZipFile(agent, "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF",
                     "Premain-Class: Edited\nCan-Retransform-Classes: true\n")
    flags = [f"-javaagent:{agent}={edits}", "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=dontinline,*::work"]
    target = warm(start, jvm.workload("Edited", "calls", flags=flags))
    profile = recompile(hotwick, target, 0.6)
    assert f"{note}: Edited$Work." in profile.notes
    assert target.wait(stdin="\n") == 0
    assert target.figures["answer"] == 0x4321


def test_recompile_has_nothing_to_do_at_a_launch(jvm, hotwick):
    assert hotwick.launch(jvm.workload("Bias", 0.2, "line"), *FAST, "--recompile").notes == ""


def test_recompile_is_refused_on_dotnet(dotnet, hotwick, start, tmp_path):
    target = start(dotnet.workload("Echo"))
    for arguments in (["record", "--pid", target.pid], ["start", "--pid", target.pid],
                      ["record", "--", *dotnet.workload("Echo")]):
        refusal = hotwick.run(arguments[0], "--recompile", *arguments[1:], check=False)
        assert refusal.returncode == 1 and "--recompile is for HotSpot" in refusal.stderr
    assert not (tmp_path / "hotwick.wick").exists()


def test_generated_classes_have_the_same_names_in_every_run(jvm, hotwick):
    def path(others, walker):
        profile = hotwick.launch(jvm.workload("Generated", 0.3, others), *FAST, env=WALKERS[walker])
        burning = profile.stacks.where(lambda stack: stack[-1] == "Generated.burn")
        stack, _ = burning.most_common(1)[0]
        return stack[stack.index("Generated.main"):]

    first = path(0, "tables")
    assert first == path(3, "tables") == path(2, "fallback")
    for part in ("proxy.$Proxy.run", "Generated$$Lambda.invoke", "LambdaForm$DMH.invokeStatic"):
        assert part in " ".join(first)


def test_compiler_threads_have_whole_names(jvm, hotwick):
    profile = hotwick.launch(jvm.workload("Bias", 0.3, "line", flags=["-Xbatch"]), *FAST)
    assert profile.collapsed("--thread", "C? CompilerThread").share("*CompileBroker::*") > 20
