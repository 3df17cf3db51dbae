"""`hotwick daemon` with no back end, and the commands that read its folder."""

import json
import shutil
import socket
import textwrap
import urllib.error
from datetime import datetime, timezone
from pathlib import Path

import pytest

from testbed.clickhouse import fetch
from testbed.containers import contained, pid_inside
from testbed.doctor import checkup
from testbed.footprint import wait_until_released
from testbed.paths import REPOSITORY
from testbed.process import run
from testbed.profile import Profile, Stacks


def has_agent(pid):
    return "libhotwick" in Path(f"/proc/{pid}/maps").read_text()


def test_it_records_what_matches_as_it_comes_and_goes(runtime, daemon, start):
    daemon.configure(rule='labels = { team = "a" }', rest='[labels]\nzone.name = "z"')
    daemon.start({"OTEL_RESOURCE_ATTRIBUTES": "host.name=node-1,service.name=the-daemon"})
    other = start(runtime.workload("Echo"), ready=None)
    target = start(runtime.workload("Split", 5),
                   env=daemon.marked("a/b", "service.version=2, team=b,host.name=x,note=c%2Cd"))
    target.wait(check=True)
    daemon.process.wait_for("stopped recording")
    assert not has_agent(other.pid)
    daemon.stop()

    profile = Profile(daemon.folder)
    (process,) = profile.report["processes"]
    assert process["pid"] == target.pid and profile.report["integrity"] == "complete"
    process["labels"].pop("container", None)
    assert process["labels"] == {"service": "a/b", "version": "2", "host": "node-1", "team": "a",
                                 "zone.name": "z", "note": "c,d"}
    assert profile.report["cpu_ns"] == pytest.approx(process["charged_cpu_ns"], rel=0.05)
    split = profile.stacks.under(runtime.method("Split.main"))
    assert split.share(runtime.method("Split.sixty")) == pytest.approx(60, abs=8)
    segments = [Profile(path) for path in daemon.segments()]
    assert len(segments) >= 3 and {each.report["integrity"] for each in segments} == {"complete"}
    assert sum((each.stacks for each in segments), Stacks()) == profile.stacks


def test_it_gives_way_to_a_user_and_leaves_nothing_behind(runtime, daemon, hotwick, start):
    target = start(runtime.workload("Split", 600), env=daemon.marked())
    daemon.configure()
    daemon.start()
    daemon.wait_for_segments(1)
    assert checkup(target.pid)["recording"]["state"] == "ok"
    assert hotwick.attach(target, "-d", "500ms").stacks.share(runtime.method("Split.sixty")) > 0
    daemon.process.wait_until(lambda: daemon.process.stderr.count(": recording process") == 2,
                              "its return")
    daemon.wait_for_segments(1)
    daemon.stop()
    wait_until_released(target)
    report = Profile(daemon.folder).report
    assert [each["labels"]["service"] for each in report["processes"]] == ["Split"]
    assert "crashes" not in report and "were not recorded" in Profile(daemon.folder).notes


def test_a_second_daemon_waits_for_the_first(runtime, daemon, hotwick, start):
    start(runtime.workload("Split", 600), env=daemon.marked())
    daemon.configure()
    daemon.start()
    daemon.wait_for_metric("targets", 1, "recording")
    second = start([hotwick.path, "daemon", "-c", daemon.config, "--folder", "second"],
                   ready="another hotwick is recording it")
    assert "stopped recording" not in daemon.process.stderr
    daemon.stop()
    second.wait_for(": recording process")


def test_a_killed_daemon_harms_nothing_and_the_next_seals_its_segment(runtime, daemon, start):
    target = start(runtime.workload("Split", 600), env=daemon.marked())
    daemon.configure(segment="10m")
    daemon.start()
    daemon.wait_for_metric("targets", 1, "recording")
    daemon.process.wait_until(lambda: any(path.stat().st_size > 1500
                                          for path in daemon.folder.glob("*/*.open")), "samples")
    daemon.kill()
    target.wait_for_cpu(0.2)
    target.close()
    before = Profile(daemon.folder).stacks
    daemon.start()
    assert list(daemon.folder.glob("*/*.open")) == []
    after = Profile(daemon.folder)
    assert after.stacks == before and "1 segment was cut short" in after.notes


def test_it_reaches_into_a_container(runtime, daemon, start):
    if run(["unshare", "--mount", "--pid", "--net", "--fork", "true"], check=False).returncode != 0:
        pytest.skip("this user cannot make these namespaces")
    command = contained(runtime, runtime.workload("Split", 600), "namespaces")
    pid = pid_inside(start(command, env=daemon.marked("boxed")))
    daemon.configure()
    daemon.start()
    daemon.wait_for_segments(3)
    profile = Profile(daemon.folder / "boxed")
    assert profile.report["processes"][0]["pid"] == pid
    assert profile.stacks.share(runtime.method("Split.sixty")) > 0


def test_the_first_rule_decides_and_check_attaches_to_nothing(jvm, daemon, hotwick, start):
    split, locks = (start(jvm.workload(name, 600), env=daemon.marked())
                    for name in ("Split", "Locks"))
    daemon.configure(rule='command = "Locks"\nignore = true')
    ignoring = daemon.config.read_text()
    daemon.configure(rule='runtime = "hotspot"\nservice = "named"')
    daemon.config.write_text(ignoring + "[[" + daemon.config.read_text().partition("[[")[2])
    listed = json.loads(hotwick.run("daemon", "-c", daemon.config, "--check", "--json").stdout)
    assert [(each["pid"], each["labels"]["service"]) for each in listed["targets"]] == [
        (split.pid, "named")]
    assert not has_agent(split.pid) and not has_agent(locks.pid) and not daemon.folder.exists()


def test_a_process_that_refuses_is_told_of_once(jvm, daemon, start):
    start(jvm.workload("Split", 600, flags=["-XX:+DisableAttachMechanism"]), env=daemon.marked())
    daemon.configure()
    daemon.start()
    daemon.wait_for_metric("attaches_total", 2)
    daemon.wait_for_metric("targets", 1, "failing")
    assert daemon.process.stderr.count("is not recorded") == 1


@pytest.mark.parametrize("cap, value", [("max_size", "40k"), ("max_age", "1s")])
def test_a_cap_deletes_the_oldest_segments_and_nothing_else(recorded, daemon, cap, value):
    shutil.copytree(recorded.folder, daemon.folder)
    mine = daemon.folder / "shop/mine.wick"
    mine.write_text("kept")
    before = [path for path in daemon.segments() if path != mine]
    daemon.configure(**{cap: value})
    daemon.start()
    daemon.wait_for_metric("segments_deleted_total", len(before) if cap == "max_age" else 1, cap)
    left = [path for path in before if path.exists()]
    assert daemon.metric("segments_deleted_total") == len(before) - len(left)
    assert sum(path.stat().st_size for path in left) <= daemon.metric("folder_bytes") <= 40 << 10
    assert before[0] not in left and mine.read_text() == "kept"


def test_health_tells_of_a_folder_that_cannot_be_written(jvm, daemon, hotwick, start):
    daemon.configure()
    daemon.start()
    host, port = daemon.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port))) as silent:
        silent.sendall(b"GET /met")
        assert fetch(f"{daemon.url}/healthz") == b"ok\n"
    second = hotwick.run("daemon", "-c", daemon.config, check=False)
    assert "another hotwick daemon" in second.stderr
    (daemon.folder / "shop").write_text("in the way")
    target = start(jvm.workload("Split", 600), env=daemon.marked("shop"))
    daemon.wait_for_metric("write_failures_total", 1)
    with pytest.raises(urllib.error.HTTPError, match="503"):
        fetch(f"{daemon.url}/healthz")
    (daemon.folder / "shop").unlink()
    daemon.wait_for_segments(2)
    assert fetch(f"{daemon.url}/healthz") == b"ok\n" and target.returncode is None


def test_services_labels_and_time_ranges_divide_a_folder(recorded):
    profile = Profile(recorded.folder)
    shop = profile.collapsed("--service", "shop")
    assert shop + profile.collapsed("--where", "service!=shop") == profile.stacks
    assert profile.collapsed("--where", "a-b.c=it's \\,\"") == profile.stacks
    middle = (profile.report["start_ns"] + profile.report["duration_ns"] // 2) // 10**9
    moment = datetime.fromtimestamp(middle, timezone.utc).isoformat()
    for event in ("cpu", "alloc", "locks"):
        early, late = (profile.collapsed("-e", event, end, moment) for end in ("--to", "--from"))
        assert early + late == profile.collapsed("-e", event)
        assert event != "cpu" or (early and late)
    assert profile.collapsed("--from", "-1d") == profile.stacks


def test_every_format_takes_a_folder(recorded, hotwick):
    hotwick.export_all(recorded.folder)


def test_diff_compares_two_parts_of_a_folder(recorded, hotwick):
    diff = hotwick.run("diff", recorded.folder, "--where", "service=shop", "--fail-above", "20%",
                       check=False)
    assert diff.returncode == 3 and "service!=shop" in diff.stdout and "Split." in diff.stdout


def test_a_missing_or_damaged_segment_is_told(recorded, hotwick, tmp_path):
    shutil.copytree(recorded.folder / "shop", tmp_path / "shop")
    next(tmp_path.glob("shop/*-1_*.wick")).unlink()
    assert "1 segment is missing" in hotwick.run("report", "shop").stdout
    next(tmp_path.glob("shop/*-2_*.wick")).write_text("rubbish")
    assert "using the part that could be read" in hotwick.run("report", "shop").stderr


@pytest.mark.parametrize("arguments, code, message", [
    (["report", "--service", "shap"], 1, "only busy, shop"),
    (["report", "--where", "version=9"], 1, "version=jdk"),
    (["report", "--to", "-1d"], 1, "it reaches from 20"),
    (["report", "--from", "5m"], 2, "is not a moment"),
    (["report", "--where", "version"], 2, "KEY=VALUE"),
    (["diff"], 2, "say what to compare"),
    (["diff", "--before-from", "-1h"], 2, "overlap"),
    (["diff", "--where", "version!=1", "--where", "version=2"], 2, "--before-where"),
])
def test_a_query_that_finds_nothing_says_why(recorded, hotwick, arguments, code, message):
    refused = hotwick.run(*arguments, recorded.folder, check=False)
    assert refused.returncode == code and message in refused.stderr


def test_a_mistyped_folder_is_named(hotwick):
    assert "no file or folder" in hotwick.run("report", "typo", "--from", "-1h", check=False).stderr


def test_a_bad_file_is_refused_with_its_line(daemon, hotwick):
    daemon.configure(rule='intervall = "5ms"')
    refused = hotwick.run("daemon", "-c", daemon.config, check=False)
    assert refused.returncode == 2 and "line 8: unknown key 'intervall'" in refused.stderr
    assert not daemon.folder.exists()


def test_the_files_that_we_ship_are_good(daemon, hotwick):
    manifest = (REPOSITORY / "deploy/daemonset.yaml").read_text()
    daemon.config.write_text(textwrap.dedent(manifest.partition("|\n")[2].partition("---")[0]))
    for path in (daemon.config, REPOSITORY / "deploy/daemon.toml"):
        checked = hotwick.run("daemon", "-c", path, "--check", "--only", daemon.folder)
        assert "The settings are good" in checked.stdout
