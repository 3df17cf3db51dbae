"""What differs in CoreCLR on arm64, at a pace that an emulator can keep."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.emulated

FAST = ("-i", "1ms")
# Otherwise qemu delivers a signal only after a branch. Its later versions have the second name.
STEPWISE = ("env", "QEMU_SINGLESTEP=1", "QEMU_ONE_INSN_PER_TB=1")


@pytest.fixture(autouse=True)
def needs_arm64(request):
    if not request.config.getoption("arm64"):
        pytest.skip("scripts/test-arm64 runs it")


def test_stacks_agree_with_the_runtimes_own(dotnet, hotwick):
    stacks = hotwick.launch(dotnet.workload("Shapes", 1), *FAST,
                            env={"HOTWICK_CORECLR_WALKER": "compare"}).stacks
    # The runtime leaves out its own dispatch of an exception.
    compared = stacks.under("[walks *]").where(
        lambda stack: not any(frame.startswith("System.Runtime.EH.") for frame in stack))
    assert compared.under("[walks agree]").total() == compared.total() > 10
    assert stacks.under("System.Console.WriteLine").under("Shapes.Main").total() > 0
    assert stacks.share("[broken: *") < 0.5, stacks.rootless()


def test_a_replaced_lr_is_recovered_at_any_instruction(dotnet, hotwick):
    stacks = hotwick.launch([*STEPWISE, *dotnet.workload("Hijacked", 1)], *FAST).stacks
    innermost = stacks.under("Hijacked.Long")
    assert innermost.total() > 200
    chain = ";".join(f"Hijacked.{name}" for name in ("Main", "Outer", "Middle", "Long"))
    assert innermost.share_where(lambda stack: chain in ";".join(stack)) > 95, innermost
    assert stacks.share("[broken: *") < 0.5, stacks.rootless()


def test_the_code_map_has_methods_at_each_alignment(dotnet, hotwick, start):
    target = start(dotnet.workload("Split", 600))
    listing = Path(f"/tmp/perf-{target.pid}.map")
    target.wait_for_cpu(2)
    try:
        hotwick.run("codemap", "--pid", target.pid)
        pieces = [line.split(maxsplit=2) for line in listing.read_text().splitlines()]
    finally:
        listing.unlink(missing_ok=True)
    assert {"Split.Main", "Split.CpuNanos", "Split.Sixty", "Split.Thirty", "Split.Ten",
            "Split.Spin", "System.Console.WriteLine", "write_barrier",
            "call_stub"} <= {name for _, _, name in pieces}
