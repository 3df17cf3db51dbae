"""What the HotSpot walker finds: exact stacks and names, also where code is freed or unusual."""

import itertools

import pytest

from testbed.process import run

FAST = ("-i", "1ms")
PARTS = {f"Transitions.{name}" for name in (
    "interfaces", "arguments", "handles", "reflection", "strings", "maths", "exceptions",
    "natives", "checksums")}
TRUE_CALLS = {("Transitions.part", part) for part in PARTS}


def after(stack, frame):
    return stack[stack.index(frame) + 1:]


def calls_from_main(stacks):
    parts = stacks.where(PARTS.intersection)
    assert parts.total() > 20
    return {after(stack, "Transitions.main")[:2] for stack in parts.under("Transitions.main")}


def never_inlining(method):
    """The compilers' maps can give an inlined method an instruction that decides not to call it."""
    return ["-XX:CompileCommand=quiet", f"-XX:CompileCommand=dontinline,{method}"]


def deep(jvm, seconds, depth):
    return jvm.workload("Deep", seconds, depth, flags=never_inlining("Deep::leaf"))


def deep_calls(depth):
    return tuple(itertools.islice(itertools.cycle(f"Deep.{name}" for name in "abcd"), depth))


def assert_deep_stacks_are_exact(stacks, depth):
    leaves = stacks.where(lambda stack: stack[-1] == "Deep.leaf")
    exact = ("Deep.main", *deep_calls(depth), "Deep.leaf")
    assert leaves.where(lambda stack: stack[-len(exact):] == exact).total() == leaves.total() > 20
    assert leaves.rooted_share() == 100


def test_deep_stacks_are_exact(jvm, record):
    assert_deep_stacks_are_exact(record(deep(jvm, 0.5, 701), *FAST).stacks, 701)


def test_a_stack_past_the_limit_is_marked(jvm, hotwick):
    leaves = hotwick.launch(deep(jvm, 0.1, 3000), *FAST).stacks.under("Deep.leaf")
    assert {stack[0] for stack in leaves} == {"[truncated]"}


def test_inlined_frames_have_their_true_callers(jvm, hotwick):
    profile = hotwick.launch(jvm.workload("Bias", 1, "line", flags=["-Xbatch"]), *FAST)
    steps = profile.stacks.where(lambda stack: stack[-1] == "Bias.step")
    assert {after(stack, "Bias.main") for stack in steps} == {
        ("Bias.nanosPerRound", "Bias.line", "Bias.hotLine", "Bias.step16", "Bias.step4",
         "Bias.step")}
    assert steps.total() > profile.stacks.under("Bias.main").total() / 2
    assert profile.notes == ""


@pytest.mark.parametrize("flags", [
    ["-Xcheck:jni"],
    ["-Xint"],
    ["-XX:-TieredCompilation", "-XX:+UseSerialGC"],
    ["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Transitions::many"],
], ids=["tiered", "interpreted", "optimised", "mixed"])
@pytest.mark.emulated
def test_stubs_and_transitions_have_their_true_callers(jvm, hotwick, flags):
    flags = ["-XX:-MethodFlushing", *flags]
    profile = hotwick.launch(jvm.workload("Transitions", 1.5, flags=flags), *FAST)
    stacks = profile.collapsed("--exclude", "*Deoptimization::unpack_frames")
    assert calls_from_main(stacks) <= TRUE_CALLS
    assert stacks.share("[broken: *") < 1
    assert profile.target.stdout == run(jvm.workload("Transitions", 0, flags=flags)).stdout


@pytest.mark.parametrize("flags", [
    ["-Xint"],
    ["-Xbatch", "-XX:+UnlockDiagnosticVMOptions", "-XX:-InlineMathNatives", "-XX:-Inline"],
], ids=["interpreted", "compiled"])
@pytest.mark.emulated
def test_a_built_in_of_the_interpreter_has_its_true_caller(jvm, hotwick, flags):
    if jvm.version < 11 or (jvm.version >= 21 and "-Xint" not in flags):
        pytest.skip("this JDK's interpreter calls no helpers here")
    stacks = hotwick.launch(jvm.workload("Maths", 1, flags=flags), *FAST).stacks
    helpers = stacks.where(lambda stack: "Interpreter" in stack[:-1])
    # This helper leaves most of its frame unwritten, so a stale word can hide the true one.
    roomy = helpers.under("__kernel_rem_pio2")
    others = helpers.where(lambda stack: "__kernel_rem_pio2" not in stack)
    assert others.total() > 100 and others.share("[broken: *") < 1
    assert roomy.under("Maths.sines").total() >= roomy.total() / 2
    assert roomy.under("Maths.powers").total() == 0
    assert {after(stack, "Maths.main")[:3] for stack in helpers.under("Maths.main")} == {
        ("Maths.round", "Maths.powers", "Interpreter"),
        ("Maths.round", "Maths.sines", "Interpreter")}


def test_code_that_is_freed_before_its_walk_is_counted_and_not_guessed(jvm, hotwick):
    flags = ["-XX:ReservedCodeCacheSize=3m", "-XX:-PrintWarnings"]
    profile = hotwick.launch(jvm.workload("Transitions", 1.5, flags=flags), *FAST)
    named = profile.collapsed("--exclude", "*Deoptimization::unpack_frames",
                              "--exclude", "[unknown]")
    assert calls_from_main(named) <= TRUE_CALLS
    unknown = profile.stacks.under("[unknown]")
    assert profile.report["lost"]["unnamed"] == unknown.total()
    # What is freed takes at most one batch of samples with it, of six.
    assert profile.stacks.share("[unknown]") + profile.stacks.share("[broken: *") < 20


def test_methods_and_threads_have_their_full_names(jvm, record):
    profile = record(jvm.workload("Names", 1), *FAST)
    stacks = profile.collapsed("--thread", "a name that the kernel cuts 𝛑")
    expected = ("Names$$Lambda.run", "Names.lambda$main$0", "Names$Nested.größe𝛑")
    assert stacks.share_where(lambda stack: stack[-3:] == expected) > 50


@pytest.mark.parametrize("flags", [[], ["-XX:-UsePerfData"]], ids=["counted", "uncounted"])
def test_a_reused_address_never_gets_a_stale_name(jvm, hotwick, flags):
    flags = [*flags, *never_inlining("*::applyAsLong")]
    profile = hotwick.launch(jvm.workload("Unload", 1, flags=flags), *FAST)
    assert profile.target.figures["uncollected"] == 0
    for own, other in (("Even", "Odds"), ("Odds", "Even")):
        stacks = profile.stacks.under(f"Unload.run{own}")
        assert stacks.share(f"Unload${other}.*") == 0
        assert stacks.share(f"Unload${own}.applyAsLong") > 50


def test_a_walk_passes_through_foreign_calls(jvm, hotwick):
    if jvm.version < 22:
        pytest.skip("the foreign function API came with JDK 22")
    comparing = hotwick.launch(jvm.workload("Upcall", 1), *FAST).stacks.under("Upcall.compare")
    assert comparing.share("*qsort*") == comparing.share("Upcall.sort") == 100
    assert comparing.rooted_share() == 100


def test_the_fallback_gives_stacks_and_says_so(jvm, record):
    profile = record(deep(jvm, 0.5, 50), *FAST, env={"HOTWICK_HOTSPOT_WALKER": "asgct"})
    assert_deep_stacks_are_exact(profile.stacks, 50)
    assert "AsyncGetCallTrace" in profile.notes


def test_async_get_call_trace_agrees(jvm, hotwick, tmp_path):
    stacks = hotwick.launch(jvm.compiler(tmp_path), *FAST, "-d", "4s",
                            env={"HOTWICK_HOTSPOT_WALKER": "compare"}).stacks
    compared = stacks.under("[walks *]")
    assert compared.total() > 50

    # It leaves out a method whose frame is being built, and for the first compiled frame it takes
    # the inlining of a later instruction.
    def agrees_but_for_the_leaf(stack):
        if stack[0] == "[walks agree]":
            return True
        theirs = stack[1:stack.index("[by the tables]")]
        ours = iter(after(stack, "[by the tables]"))
        return all(frame in ours for frame in theirs)

    assert compared.share("[walks agree]") > 80
    assert compared.share_where(agrees_but_for_the_leaf) > 95
