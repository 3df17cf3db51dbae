"""Real JVMs verify, run and compile what the rewriter makes. A Java class stands in for the
agent's bridge, so nothing here needs the agent."""

from pathlib import Path

import pytest

from testbed import class_files
from testbed.cache import cached_folder
from testbed.class_files import read_folder, read_jar, write_jar
from testbed.paths import WORKLOADS
from testbed.process import run

SOURCES = WORKLOADS / "jvm" / "woven"
H2 = Path("/usr/share/java/h2.jar")
PROBES = ["count watch", "record log", "step"]
FAULTS = ["return", "throw", "delay"]  # They add only to a method's entry.
BUSIEST = ["record log watch", "step log watch"]
EXPECTED_REFUSALS = ("native or abstract", "a constructor cannot return", "without line numbers")


class Bench:
    """Runs the programs of SOURCES with classes of the test's choice."""

    def __init__(self, jvm, scratch):
        self.jvm, self.scratch = jvm, scratch
        texts = "".join(file.read_text() for file in sorted(SOURCES.iterdir()))
        self.built = cached_folder(f"{jvm.name}-woven", f"{jvm.home}{texts}", self._build)
        self.bridge = read_folder(self.built / "bridge")
        self.subject = {"Subject.class": (self.built / "Subject.class").read_bytes()}

    def _build(self, output):
        (output / "bridge").mkdir()
        modular = self.jvm.version > 8
        self.javac(*(["--patch-module", f"java.base={SOURCES}"] if modular else []),
                   "-d", output / "bridge", SOURCES / "HotwickProbe.java")
        self.javac(*(["--patch-module", f"java.base={output / 'bridge'}"] if modular
                     else ["-cp", output / "bridge"]),
                   "-d", output, *(SOURCES / f"{name}.java"
                                   for name in ("Classes", "Queries", "Scenes", "Subject")))

    def javac(self, *arguments):
        run([self.jvm.tool("javac"), "-J-XX:TieredStopAtLevel=1", "-g", *arguments])

    def weave(self, classes, probes):
        return class_files.weave(classes, probes, self.scratch)

    def java(self, *arguments, base=None, classes=None, libraries=(), verify="all"):
        patch = write_jar(self.scratch / "base.jar", {**(base or {}), **self.bridge})
        path = [write_jar(self.scratch / "app.jar", classes or {}), self.built, *libraries]
        return run([self.jvm.tool("java"), f"-Xverify:{verify}", "-XX:+UseSerialGC",
                    f"--patch-module=java.base={patch}" if self.jvm.version > 8
                    else f"-Xbootclasspath/p:{patch}",
                    "-cp", ":".join(map(str, path)), *arguments], cwd=self.scratch)

    def unlinkable(self, names, **classes):
        listing = self.scratch / "names"
        listing.write_text("".join(name[:-6].replace("/", ".") + "\n" for name in names))
        output = self.java("-XX:TieredStopAtLevel=1", "Classes", "link", listing, **classes).stdout
        return dict(line.split(" ", 1) for line in output.splitlines())

    def scene(self, name, probes, *flags):
        classes = self.weave(self.subject, probes).classes if probes else {}
        return self.java(*flags, "Scenes", name, classes=classes)


@pytest.fixture(scope="module")
def bench(jvm, tmp_path_factory):
    return Bench(jvm, tmp_path_factory.mktemp("woven"))


@pytest.fixture(scope="module")
def java_base(bench):
    if bench.jvm.version == 8:
        return read_jar(bench.jvm.home / "jre/lib/rt.jar")
    bench.java("Classes", "copy", bench.scratch / "copy.jar", verify="remote")
    return read_jar(bench.scratch / "copy.jar")


@pytest.fixture(scope="module")
def h2(bench):
    """Debian builds it for JDK 11. Relabelled, JDK 8 can verify it, though not run it."""
    return class_files.with_version(read_jar(H2), 52) if bench.jvm.version == 8 else read_jar(H2)


@pytest.fixture(scope="module")
def h2_lacks(bench, h2):
    """The classes that need a library which H2 only suggests."""
    return bench.unlinkable(h2, classes=h2)


@pytest.fixture(scope="module")
def h2_output(bench):
    if bench.jvm.version == 8:
        pytest.skip("Debian's build of H2 needs JDK 11")
    return bench.java("-XX:TieredStopAtLevel=1", "Queries", libraries=[H2]).stdout


def results(process):
    return [line for line in process.stdout.splitlines() if line.startswith("= ")]


def noted(process):
    return [line[1:-1] for line in process.stdout.splitlines() if line.startswith("[")]


@pytest.mark.parametrize("probes", PROBES)
def test_every_method_of_the_jdk_and_of_h2_verifies(bench, java_base, h2, h2_lacks, probes):
    base, library = bench.weave(java_base, probes), bench.weave(h2, probes)
    assert base.methods > 40_000 and library.methods > 10_000
    refused = [(name, why) for name, why in base.refused + library.refused
               if not any(reason in why for reason in EXPECTED_REFUSALS)]
    # Only tables that are written as code, with a probe on each of their lines.
    assert all("65,535 bytes" in why for _, why in refused) and len(refused) < 30, refused
    failed = bench.unlinkable([*java_base, *h2], base=base.classes, classes=library.classes)
    assert len(h2_lacks) < len(h2) / 20
    assert not any("VerifyError" in why for why in h2_lacks.values())
    # Which of its missing classes one asks for first differs from run to run.
    assert failed.keys() == h2_lacks.keys()
    assert all(why.split()[0] == h2_lacks[name].split()[0] for name, why in failed.items())


@pytest.mark.parametrize("probes", FAULTS)
def test_every_method_of_h2_verifies_with_a_fault(bench, h2, h2_lacks, probes):
    assert bench.unlinkable(h2, classes=bench.weave(h2, probes).classes).keys() == h2_lacks.keys()


def test_the_check_notices_a_class_of_the_jdk_that_does_not_verify(bench, java_base):
    name = "java/util/PriorityQueue.class"
    broken = class_files.without_frames({name: java_base[name]})
    assert "VerifyError" in bench.unlinkable(broken, base=broken)["java.util.PriorityQueue"]


@pytest.mark.parametrize("probes", BUSIEST)
def test_h2_gives_the_same_rows_errors_and_stacks(bench, h2, h2_output, probes):
    assert "city 3|" in h2_output and "at org.h2.command.Parser" in h2_output
    woven = bench.weave(h2, probes).classes
    queries = bench.java("-XX:TieredStopAtLevel=1", "Queries", classes=woven, libraries=[H2])
    assert queries.stdout == h2_output


def test_the_jdk_runs_when_woven_without_its_frames(bench, java_base):
    woven = bench.weave(class_files.without_frames(java_base), "record watch")
    assert all("native or abstract" in why or "65,535" in why for _, why in woven.refused)
    hot = bench.java("-XX:TieredStopAtLevel=1", "Scenes", "hot", base=woven.classes,
                     verify="remote")
    assert hot.figures["finished"] > 100_000 and hot.figures["missed"] == 0


@pytest.mark.parametrize("probes", BUSIEST)
def test_the_old_verifier_takes_h2_as_java_5(bench, h2, probes):
    old = class_files.with_version(h2, 49)
    too_new = bench.unlinkable(old, classes=old)
    assert len(too_new) < len(old) * 0.9
    woven = bench.weave({name: content for name, content in old.items()
                         if name[:-6].replace("/", ".") not in too_new}, probes)
    assert not [why for _, why in woven.refused if "cannot follow" in why]
    failed = bench.unlinkable(old, classes={**old, **woven.classes})
    # It loads the classes of locals that meet at a handler, and some of those are too new.
    added = [why for name, why in failed.items() if name not in too_new]
    assert len(added) < len(old) / 50
    assert all("does not support constant tag" in why for why in added), added


ODD_CODE = {
    "Subroutine": (46, ["1a 3c", "a8 0008",  # b = a; jsr
                        "a8 0005", "1b ac",  # jsr; return b
                        "4d", "84 01 05", "a9 02"]),  # The subroutine: b += 5
    "Leftovers": (52, ["0a 01 0e", "1a", "ac"]),  # Returns above a long, a null and a double.
    "Abandoned": (49, ["bb 0004", "57", "84 00 ff 1a 9d fff8",  # Drops a new Object, in a loop.
                       "1a ac", "00 1a ac"]),  # Code that nothing reaches.
}


@pytest.mark.parametrize("name", ODD_CODE)
def test_code_that_javac_does_not_make(bench, name):
    classes = class_files.assemble(name, *ODD_CODE[name])
    expected = results(bench.java("Scenes", name, classes=classes))
    for probes in BUSIEST:
        woven = bench.weave(classes, probes)
        assert (woven.methods, len(expected)) == (1, 3)
        assert results(bench.java("Scenes", name, classes=woven.classes)) == expected


def test_far_jumps_and_wide_locals(bench, tmp_path):
    wide = "".join(f"long v{i} = {i};" for i in range(150))
    steps = "".join(f"v149 = v149 * 3 + {i};\n" for i in range(1100))
    (tmp_path / "Far.java").write_text(f"""public class Far {{ public static long run(int n) {{
        {wide} if (n == 0) return -1;
        do {{ switch (n) {{ case 1: case 2: case 3: {steps} }} }} while (--n > 0 && v149 != 7);
        return v149; }} }}""")
    bench.javac(tmp_path / "Far.java")
    classes = read_folder(tmp_path)
    woven = bench.weave(classes, "step")
    assert woven.methods == 2 and len(woven.classes["Far.class"]) > 65536
    assert (results(bench.java("Scenes", "Far", classes=woven.classes))
            == results(bench.java("Scenes", "Far", classes=classes)))


def test_a_call_brings_its_arguments_as_they_were_at_entry(bench):
    # The objects, the numbers (reals in hundredths), and the exception.
    assert noted(bench.scene("calls", "record")) == [
        "called, [1], [subject, null, null, text], [0, -3, 8589934592, 0, 50, 858993459200], null",
        "called, [1], [subject, n3], null, null",
        "called, [1], [subject], [0, 2], null",
        "called, [1], null, [0, 0], ArithmeticException: / by zero",
        "called, [1], [null, lock, null, ###], [0, 0, 2], null",
        "called, [1], [null, lock, null, zero], [0, 0, 0], null"]


def test_a_step_has_the_lines_of_constructors_handlers_and_finally(bench):
    steps = [note.split(", ") for note in noted(bench.scene("calls", "step"))]
    assert " ".join(number[1:-1] if what == "line" else "end" for what, number, *_ in steps) == (
        "16 17 18 19 end 8 11 12 13 end 9 end 8 end 23 25 26 30 25 end 23 25 27 28 30 28 end")


def test_a_line_brings_the_locals_as_they_are_there(bench):
    lines = noted(bench.scene("calls", "log"))
    assert lines[:3] == [
        "log, [16], [subject, null, null, text], [0, -3, 8589934592, 0, 50], null",
        "log, [17], [subject, null, null, text], [0, 0, 8589934592, 0, 50], null",
        "log, [18], [subject, null, null, null], [0, 0, 8589934592, 0, 50], null"]
    assert "log, [8], null, [2], null" in lines  # Before super, there is no `this`.
    assert any(line.startswith("log, [27]") and "/ by zero" in line for line in lines)


def test_an_access_brings_its_owner_and_value(bench):
    assert noted(bench.scene("calls", "watch")) == [
        "write, [50], subject, null, null", "read, [50], subject, null, null",
        "write, [0], subject, null, n3",
        "read, [0], null, null, null", "write, [1], null, null, null",
        "read, [1], null, null, null", "write, [2], null, null, null"]


@pytest.mark.parametrize("probes", BUSIEST + ["throw"])
def test_errors_in_our_calls_never_reach_the_program(bench, probes):
    troubled = bench.scene("trouble", probes)
    assert results(troubled) == 2 * results(bench.scene("calls", ""))
    assert troubled.figures["missed"] >= (12 if "record" in probes else 0)


@pytest.mark.parametrize("probes", BUSIEST)
def test_a_full_stack_overflows_only_in_the_programs_own_call(bench, probes):
    assert results(bench.scene("overflow", probes, "-Xss256k")) == ["= 0 1"]


def test_a_null_pointer_keeps_its_message_and_line(bench):
    assert results(bench.scene("null", "step log watch")) == results(bench.scene("null", ""))


def test_injects_results_and_exceptions(bench):
    assert results(bench.scene("inject", "return")) == ["= 4.5 ###", "= 4.5 made up", "= 4.5 null"]


@pytest.mark.parametrize("probes", BUSIEST)
def test_both_jits_compile_methods_with_monitors(bench, probes):
    log = bench.scene("hot", probes, "-Xbatch", "-XX:+PrintCompilation",
                      "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Subject::*",
                      "-XX:CompileCommand=dontinline,Subject::*").stdout
    assert "SKIPPED" not in log and "not compilable" not in log
    compiled = {tuple(line.partition(" (")[0].split()[-2:]) for line in log.splitlines()}
    assert compiled >= {(tier, f"Subject::{method}") for tier in "34"
                        for method in ("guarded", "locked", "<init>")}
