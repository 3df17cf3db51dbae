"""What only arm64 has. The tests elsewhere that are marked `emulated` cover the rest."""

import re

import pytest

from testbed import arm64
from testbed.process import run

pytestmark = pytest.mark.emulated

AGENT = arm64.CLI.parents[1] / "lib/libhotwick.so"


@pytest.fixture(autouse=True)
def needs_arm64(request):
    if not request.config.getoption("arm64"):
        pytest.skip("scripts/test-arm64 runs it")


def test_the_agent_loads_where_pages_have_64_kb():
    layout = run(["readelf", "--segments", "--wide", AGENT]).stdout
    assert set(re.findall(r"LOAD .* (0x\w+)\n", layout)) == {"0x10000"}


def test_a_fault_has_its_registers_instruction_and_callers(runtime, crasher):
    crash = crasher.launched(runtime, "segv").crash
    assert (crash["name"], crash["address"]) == ("SIGSEGV", "0x10")
    registers = crash["registers"]
    assert (registers["x0"], registers["x1"], registers["pc"]) == ("0x10", "0x1234", crash["pc"])
    assert crash["instruction"] == {"bytes": "01 00 00 b9", "text": "str w1, [x0]"}
    # The function is a leaf, so only the link register leads on from it.
    assert crash["stack"][-2:] == ["die", "die_of_segv"]
    assert runtime.method("Crashes.main") in crash["stack"] and crash["stack"][0][0] != "["


def test_a_jump_to_nowhere_has_its_caller(runtime, crasher):
    stack = crasher.launched(runtime, "jump").crash["stack"]
    assert stack[-3:] == ["die", "die_of_jump", "[unknown]"]


def test_get_stack_trace_agrees_from_the_start(jvm, hotwick):
    stacks = hotwick.launch(jvm.workload("Transitions", 3),
                            env={"HOTWICK_HOTSPOT_WALKER": "oracle"}).stacks
    compared = stacks.under("[walks *]")
    assert compared.total() > 200
    assert compared.share("[walks agree]") >= 99.9, compared.under("[walks differ]")
