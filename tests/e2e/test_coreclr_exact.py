"""CoreCLR's frames in detail: lines, inlined methods, tiers, and the runtime's own walk."""

import json
import re
import shutil
from pathlib import Path

from testbed.paths import WORKLOADS

FAST = ("-i", "1ms")
COMPARE = {"HOTWICK_CORECLR_WALKER": "compare"}
PLACES = WORKLOADS / "dotnet" / "Places.cs"


def at(method, mark):
    (number,) = (number for number, text in enumerate(PLACES.read_text().splitlines(), 1)
                 if text.endswith(f"// {mark}"))
    return f"Places.{method}:{number}"


def assert_ends_in(stacks, *frames):
    below = stacks.under(frames[1].partition(":")[0] + "*")
    assert below.total() > 20
    assert below.share_where(lambda stack: stack[-len(frames):] == frames) > 90, below


def forms(profile, name):
    """The forms and tiers that the page knows a method in."""
    page = json.loads(re.search(r'type="application/json">(.*?)</script>',
                                profile.export("html"))[1])["events"][0]
    frames = page["frames"]
    names = ["unknown", "interpreted", "inlined", "precompiled", "compiled"]
    return {(names[form], tier)
            for method, form, tier in zip(frames["method"], frames["form"], frames["tier"])
            if page["methods"]["name"][method] == name}


def test_hot_lines_and_call_lines_come_from_the_pdb(dotnet, record):
    stacks = record(dotnet.workload("Places", 0.5), *FAST,
                    env={"DOTNET_RichDebugInfo": "1"}).collapsed("--lines")
    assert_ends_in(stacks, at("Main", "calls Plain"), at("Plain", "hot: Plain"))
    # The JIT of .NET 10 does not say where one inlined method calls another.
    middle = at("Mix", "calls Stir") if dotnet.version < 10 else "Places.Mix"
    assert_ends_in(stacks, at("Main", "calls Optimised"), at("Optimised", "calls Mix"), middle,
                   at("Stir", "hot: Stir"))


def test_lines_come_from_an_embedded_pdb(dotnet, hotwick, tmp_path):
    host, built, seconds = dotnet.workload("Places", 0.5)
    shutil.copy(Path(built).with_suffix(".runtimeconfig.json"), tmp_path)
    dotnet.compile(PLACES, tmp_path / "Places.dll", "-debug:embedded")
    assert not list(tmp_path.glob("*.pdb"))
    stacks = hotwick.launch([host, tmp_path / "Places.dll", seconds], *FAST).collapsed("--lines")
    assert_ends_in(stacks, at("Main", "calls Plain"), at("Plain", "hot: Plain"))


def test_inlined_methods_are_frames_or_else_a_note_says_why_not(dotnet, hotwick, start):
    launched = hotwick.launch(dotnet.workload("Places", 0.5), *FAST)
    optimised = launched.stacks.under("Places.Optimised")
    assert optimised.share_where(lambda stack: stack[-4:] == (
        "Places.Main", "Places.Optimised", "Places.Mix", "Places.Stir")) > 90
    assert forms(launched, "Places.Stir") == {("inlined", 0)}
    assert "Inlined methods" not in str(launched.report["processes"][0]["notes"])

    attached = hotwick.attach(start(dotnet.workload("Places", 0.5)), *FAST)
    assert attached.stacks.under("Places.Optimised").self_share("Places.Optimised") > 90
    assert "Inlined methods count as their callers" in str(attached.report["processes"][0]["notes"])


def test_frames_know_their_tier(dotnet, hotwick):
    profile = hotwick.launch(dotnet.workload("Shapes", 0), *FAST)
    # It is replaced on the stack while it runs.
    assert ("compiled", 1) in forms(profile, "Shapes.LongLoop")
    assert forms(profile, "Shapes.Main") == {("compiled", 0)}


def test_stacks_agree_with_the_runtimes_own(dotnet, hotwick, tmp_path):
    stacks = hotwick.launch(dotnet.compiler(tmp_path), env=COMPARE).stacks
    compared = stacks.under("[walks *]")
    assert compared.under("Microsoft.CodeAnalysis.*").total() > 2000
    assert compared.share("[walks agree]") >= 99.9, compared.under("[walks differ]")
    assert stacks.under("[too old to compare]").total() < compared.total() / 10
