"""What a user sees of a real crash."""

import re


def test_the_report_leads_with_a_fault_and_has_each_part(runtime, hotwick, crasher, tmp_path):
    death = crasher.launched(runtime, "segv", "-e", "cpu,exceptions,runtime")
    path, crash = death.profile.path, death.crash
    claim = rf"! Process {crash['pid']} crashed at \S+: SIGSEGV \(SEGV_MAPERR\) at address 0x10\."
    assert re.search(claim, death.profile.target.stderr)
    [library] = [each for each in crash["libraries"] if each["path"].endswith("/libcrashes.so")]

    screen = hotwick.run("report", path).stdout
    everything = hotwick.run("report", path, "-e", "crash").stdout
    for report in (screen, everything):
        assert re.match(claim, report)
        for part in (f"pc {crash['pc']}: mov ", "rsp 0x", "0  die_of_segv  [libcrashes.so]",
                     runtime.method("Crashes.fail"), runtime.method("Crashes.nap"),
                     library["build_id"], "FormatException, last ", "  RSS  "):
            assert part in report
    assert screen.count("\n") <= 60 < everything.count("\n")
    assert all(each["build_id"] in everything for each in crash["libraries"] if "build_id" in each)

    [listed] = death.profile.report["crashes"]
    assert (listed["stack"], listed["registers"]) == (crash["stack"], crash["registers"])
    assert listed["exit_code"] == death.status
    hotwick.export_all(path, but=["collapsed"])
