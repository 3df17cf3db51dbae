"""What the CoreCLR walker finds: exact stacks and names, also where code is freed or faults."""

import re
import signal

import pytest

FAST = ("-i", "1ms")
TRIGGERS = ("perf", "timer")


def calls(stacks, *frames):
    """The samples whose stack ends in exactly these frames."""
    return stacks.where(lambda stack: stack[-len(frames):] == frames)


def test_deep_stacks_are_exact(dotnet, record):
    stacks = calls(record(dotnet.workload("Deep", 0.5, 700), *FAST).stacks, "Deep.Spin")
    exact = calls(stacks, "Deep.Busy", *["Deep.Descend"] * 700, "Deep.Spin")
    assert exact.total() == stacks.total() > 20
    assert stacks.rooted_share() == 100


def test_generic_methods_are_spelled_as_in_csharp(dotnet, record):
    frames = record(dotnet.workload("Generics", 1), *FAST).stacks.frames()
    assert {name for name in frames if name.startswith(("Box", "Generics.Fold"))} - {
        name for name in frames if name.endswith(".ctor")} == {
        "Box<int>.Work", "Box<T>.Work", "Box<T>.StaticWork", "Box<long>.Inner<U>.Work",
        "Box<System.Collections.Generic.KeyValuePair<int, TValue>>.Work",
        "Generics.Fold<double>", "Generics.Fold<T>"}
    assert not [name for name in frames if "__Canon" in name or "`" in name]


# What may lie between Main and Spin.
SHAPES = [re.compile(pattern) for pattern in (
    r"Shapes.Lambda;Shapes.Invoke;Shapes.Lambda.lambda_0",
    r"Shapes.Outer;Shapes.Outer.Local",
    r"Shapes.Later;(System.Runtime.CompilerServices[^;]*;)*Shapes.Later.MoveNext",
    r"Shapes..cctor.lambda_0;(System.Runtime[^;]*;)*Shapes..cctor.lambda_0.MoveNext",
    r"Shapes.Items.MoveNext",
    r"Shapes.InFinally",
    r"Shapes.InCatch;.*;Shapes.InCatch",
    r"Shapes.VariableFrame",
    r"Shapes.LargeFrame",
    r"Shapes.ThroughNative;.*qsort.*;Shapes.Compare",
    r"Wörk𝒳",
)]


@pytest.mark.parametrize("tiering", ["1", "0"], ids=["tiered", "optimised"])
@pytest.mark.emulated
def test_every_shape_of_frame_has_its_true_callers(dotnet, record, tiering):
    stacks = record(dotnet.workload("Shapes", 1), *FAST,
                    env={"DOTNET_TieredCompilation": tiering}).stacks
    spinning = calls(stacks, "Shapes.Spin")
    assert spinning.rooted_share() == 100
    paths = {";".join(stack[stack.index("Shapes.Main") + 1:-1]) for stack in spinning}
    assert [path for path in paths if not any(shape.fullmatch(path) for shape in SHAPES)] == []
    assert [shape for shape in SHAPES if not any(map(shape.fullmatch, paths))] == []
    assert not [name for name in stacks.frames() if "<>c" in name]
    loop = calls(stacks, "Shapes.LongLoop")
    assert calls(loop, "Shapes.Main", "Shapes.LongLoop").total() == loop.total() > 0


def test_precompiled_code_is_walked(dotnet, record):
    # Without tiering, the class library's precompiled code is never replaced.
    profile = record(dotnet.workload("Library", 1), *FAST, env={"DOTNET_TieredCompilation": "0"})
    sorting = profile.stacks.under("System.Collections.Generic.List<int>.Sort")
    assert sorting.under("Library.Main").total() == sorting.total() > 20
    assert profile.stacks.under(
        "System.Collections.Generic.Dictionary<int, TValue>.TryGetValue").total() > 0
    assert profile.stacks.share("[broken: *") < 0.5, profile.stacks.rootless()


@pytest.mark.parametrize("trigger", TRIGGERS)
def test_survives_and_walks_hardware_exceptions(dotnet, record, trigger):
    profile = record(dotnet.workload("NullStorm", 2), "-i", "200us", "--trigger", trigger)
    assert profile.target.figures["caught"] > 0
    assert profile.stacks.under("NullStorm.*").total() > 0
    assert profile.stacks.share("[broken: *") < 2, profile.stacks.rootless()


def test_unloaded_code_keeps_its_own_name(dotnet, record):
    profile = record(dotnet.workload("Unload", 200), *FAST)
    assert profile.target.figures["alive"] == 0
    spinning = calls(profile.stacks, "Unload.Spin")
    for parity in ("Even", "Odd"):
        callees = {stack[-2] for stack in spinning.under(f"Unload.{parity}")}
        assert {name.rstrip("0123456789") for name in callees} == {
            f"Dynamic{parity}", f"Emitted.{parity}", f"Guest.{parity}"}
    assert spinning.rooted_share() == 100, spinning.rootless()


def test_unloading_goes_on_while_the_recorder_is_stopped(dotnet, hotwick, start):
    target = start(dotnet.workload("Unload", 400))
    recorder = start([hotwick.path, "record", "-i", "100us", "-o", "stopped.wick", "--pid",
                      target.pid], ready="recording")
    recorder.send_signal(signal.SIGSTOP)
    target.wait(check=True)
    assert target.figures["alive"] == 0


def test_threads_have_their_whole_names(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Named"), *FAST)
    for name in ("named before it was started", "named while it runs: größer"):
        assert profile.collapsed("--thread", name).under("Named.Work").total() > 0


@pytest.mark.parametrize("way", ["exit", "native", "failfast", "throw", "overflow", "fault"])
def test_exit_code_is_the_programs_own(dotnet, hotwick, start, way):
    command = dotnet.workload("Ending", way)
    alone = start(command).wait()
    target = start([hotwick.path, "record", "-o", "ending.wick", "-i", "200us", "--",
                    "sh", "-c", '"$@"; echo "RESULT code=$?"', "sh", *command])
    target.wait(check=True)
    assert target.figures["code"] == (alone if alone >= 0 else 128 - alone)
    assert "Ending.Work" in hotwick.run("export", "ending.wick", "-f", "collapsed").stdout


def test_a_return_address_that_a_collection_replaced_is_recovered(dotnet, record):
    profile = record(dotnet.workload("Hijacked", 1), "-i", "200us", "--trigger", "timer")
    # A recovered address is a guess, which is trusted only in code that a sample has shown to last.
    shown_ns = min(sample["time_ns"] for sample in profile.events("cpu")
                   if "Hijacked.Long" in sample["stack"])
    stacks = profile.collapsed("--from", f"{(shown_ns - profile.report['start_ns']) // 1000}us")
    main = stacks.under("Hijacked.Main")
    assert main.share("[unknown]") < 0.5, main.under("[unknown]")
    innermost = stacks.under("Hijacked.Long")
    assert innermost.total() > 20
    chain = ";".join(f"Hijacked.{name}" for name in ("Main", "Outer", "Middle", "Long"))
    assert innermost.share_where(lambda stack: chain in ";".join(stack)) > 99, innermost
