"""The daemon and `hotwick fleet`, on real ClickHouse servers."""

import json
import re
import shutil
import signal
import threading
import time
import uuid
from pathlib import Path

import pytest

from testbed import clickhouse, readers
from testbed.clickhouse import ask
from testbed.paths import HOTWICK, REPOSITORY
from testbed.process import TIMEOUT_SECONDS, run
from testbed.profile import Profile, read_collapsed
from testbed.receivers import forward, serve

EVENTS = ("cpu", "wall", "alloc", "locks", "lock-holders", "exceptions")


class Fleet:
    """A database of its own."""

    def __init__(self, url, *init):
        self.url, self.name = url, f"test_{uuid.uuid4().hex}"
        self.init = [HOTWICK, *init, "--database", self.name]
        run(self.init)

    def run(self, *arguments, **options):
        return run([HOTWICK, "fleet", *arguments, "--url", self.url, "--database", self.name],
                   **options)

    def collapsed(self, *options):
        return read_collapsed(self.run("export", "-f", "collapsed", *options).stdout)

    def count(self, table):
        return int(ask(self.url, f"SELECT count() FROM {self.name}.{table}"))

    def table(self, url=None, more=""):
        return f'[clickhouse]\nurl = "{url or self.url}"\ndatabase = "{self.name}"\n{more}'

    def load(self, daemon, recorded):
        daemon.spool("clickhouse", recorded.segments())
        daemon.configure(rest=self.table())
        daemon.start()
        daemon.wait_until_sent()
        daemon.stop()

    def assert_has(self, folder, events=("cpu",)):
        for event in events:
            local = Profile(folder).collapsed("-e", event)
            assert local and self.collapsed("-e", event) == local, event


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    with clickhouse.cluster(tmp_path_factory.mktemp("clickhouse")) as running:
        yield running


@pytest.fixture
def fleet(shards):
    return Fleet(shards[0].url, *clickhouse.init_arguments(shards))


@pytest.fixture(params=["shards", "one server", "current"])
def any_fleet(request, shards, tmp_path):
    if request.param == "shards":
        yield request.getfixturevalue("fleet")
    elif request.param == "one server":
        yield Fleet(shards[1].url, "fleet", "init", "--url", shards[1].url)
    else:
        with readers.current_clickhouse(tmp_path) as url:
            yield Fleet(url, "fleet", "init", "--url", url)


def is_insert_of(table, request):
    return f"%2E{table}%20" in request.path


def test_sums_equal_the_recordings_however_often_they_are_sent(any_fleet, daemon, recorded):
    fleet, local = any_fleet, Profile(recorded.folder)
    for _ in range(2):
        fleet.load(daemon, recorded)
        fleet.assert_has(recorded.folder, EVENTS)
    for options in (["--service", "shop"], ["--where", "version=jdk", "--where", "service!=shop"],
                    ["--where", "a-b.c=it's \\,\""], ["--include", "Split.*", "--thread", "main"]):
        assert fleet.collapsed(*options) == local.collapsed(*options), options
    assert fleet.count("stacks FINAL") == int(
        ask(fleet.url, f"SELECT uniqExact(service, id) FROM {fleet.name}.stacks"))
    for hostile in ("' OR 1 = 1 --", "\\", "%"):
        for option in ("--service=", "--where=version="):
            assert "has nothing for" in fleet.run("report", option + hostile, check=False).stderr


def test_what_is_past_the_retention_goes(any_fleet, daemon, recorded):
    fleet = any_fleet
    fleet.load(daemon, recorded)
    made = json.loads(run([*fleet.init, "--retention", "3d", "--json"]).stdout)
    assert json.loads(run([*fleet.init, "--json"]).stdout) == made and made["retention_days"] == 3
    local = "_local" if "--cluster" in fleet.init else ""
    for table in ("segments", "stacks"):
        ask(fleet.url, f"INSERT INTO {fleet.name}.{table}{local} (day, service) "
                       "VALUES (today() - 9, 'old'), (today() - 2, 'young')")
        if made["expires_by_itself"]:
            ask(fleet.url, f"OPTIMIZE TABLE {fleet.name}.{table} FINAL")
    fleet.run("expire")
    for table in ("segments", "stacks"):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while fleet.count(f"{table} WHERE service = 'old'"):
            assert time.monotonic() < deadline
        assert fleet.count(f"{table} WHERE service = 'young'") == 1
    fleet.assert_has(recorded.folder)


def test_a_report_has_the_findings_of_the_local_recording(fleet, daemon, recorded, tmp_path):
    fleet.load(daemon, recorded)
    query = ("--service", "shop", "--where", "version=jdk", "-e", "cpu", "--json")
    theirs = json.loads(fleet.run("report", *query).stdout)
    ours = json.loads(run([HOTWICK, "report", recorded.folder, *query]).stdout)
    for key in ("samples", "cpu_ns", "lost", "too_few_samples"):
        assert theirs[key] == ours[key]
    assert [each["claim"] for each in theirs["findings"]] == [
        each["claim"] for each in ours["findings"]] != []
    theirs, ours = (max(map(int, re.findall(r'"longest_ns":(\d+)', report.stdout))) for report in (
        fleet.run("report", "-e", "locks", "--json"),
        run([HOTWICK, "report", recorded.folder, "-e", "locks", "--json"])))
    assert theirs == ours
    assert "2 services" in fleet.run("report").stdout
    for form in ("html", "pprof", "otlp", "speedscope", "jsonl", "sqlite", "jfr"):
        fleet.run("export", "-f", form, "-o", tmp_path / form)
        assert (tmp_path / form).stat().st_size > 0
    diff = fleet.run("diff", "--where", "service=shop", "--fail-above", "20%", check=False)
    assert diff.returncode == 3 and "Split." in diff.stdout


def test_a_lost_reply_doubles_nothing(fleet, daemon, recorded):
    lost = []

    def lose_replies(request):
        reply = forward(request, fleet.url)
        if is_insert_of("segments", request) and len(lost) < 2:
            return lost.append(reply.status)
        return reply

    daemon.spool("clickhouse", recorded.segments())
    with serve(lose_replies) as url:
        daemon.configure(rest=fleet.table(url))
        daemon.start()
        daemon.wait_until_sent()
    assert lost == [200, 200] and daemon.metric("push_failures_total") == 2
    fleet.assert_has(recorded.folder, EVENTS)


@pytest.mark.parametrize("table", ["stacks", "segments"])
@pytest.mark.parametrize("victim", ["daemon", "first shard", "second shard"])
def test_totals_survive_a_kill_in_the_middle_of_a_push(fleet, shards, daemon, start, runtime,
                                                       victim, table):
    struck = threading.Event()
    shard = shards[victim == "second shard"]

    def strike(request):
        if not is_insert_of(table, request) or struck.is_set():
            return forward(request, fleet.url)
        kill = threading.Timer(0.002, daemon.kill if victim == "daemon" else shard.kill)
        kill.start()
        reply = forward(request, fleet.url)
        kill.join()
        struck.set()
        return reply

    start(runtime.workload("Split", 600), env=daemon.marked())
    with serve(strike) as url:
        daemon.configure(rest=fleet.table(url))
        daemon.start()
        assert struck.wait(180)
        if victim == "daemon":
            daemon.start()
        else:
            daemon.wait_for_segments(1)
            shard.start()
        daemon.wait_for_segments(1)
        daemon.stop()
        # What the last seconds did not suffice for.
        daemon.configure(rule='command = "nothing"', rest=fleet.table(url))
        daemon.start()
        daemon.wait_until_sent()
    fleet.assert_has(daemon.folder)


def test_a_full_spool_drops_the_oldest_and_counts_them(fleet, daemon, recorded):
    daemon.spool("clickhouse", recorded.segments())
    daemon.configure(rest=fleet.table(more='spool_size = "64k"'))
    daemon.start()
    daemon.wait_until_sent()
    dropped = daemon.metric("segments_dropped_total", "spool_full")
    assert 0 < dropped == len(recorded.segments()) - fleet.count("segments FINAL")
    assert f"has dropped {dropped} segments" in daemon.process.stderr
    for segment in recorded.segments()[dropped:]:
        shutil.copy(segment, daemon.folder)
    fleet.assert_has(daemon.folder)


def test_segments_wait_for_the_tables_and_the_right_password(shards, daemon, recorded, tmp_path):
    fleet = Fleet(shards[0].url, *clickhouse.init_arguments(shards))
    for shard in shards:
        ask(shard.url, f"DROP DATABASE {fleet.name}")
    assert "hotwick fleet init" in fleet.run("report", check=False).stderr
    password = tmp_path / "password"
    password.write_text("not-the-password\n")
    daemon.spool("clickhouse", recorded.segments())
    daemon.configure(rest=fleet.table(
        more=f'user = "{clickhouse.GUARDED_USER}"\npassword_file = "password"'))
    daemon.start()
    daemon.process.wait_for("Wrong password")
    password.write_text(clickhouse.GUARDED_PASSWORD + "\r\n")
    daemon.wait_for_metric("push_failures_total", daemon.metric("push_failures_total") + 1)
    run(fleet.init)
    daemon.wait_until_sent()
    fleet.assert_has(recorded.folder)
    assert "not-the-password" not in daemon.process.stderr
    fleet.run("report", "--user", clickhouse.GUARDED_USER, "--password-file", password)


def test_init_refuses_half_a_cluster_and_another_layout(shards, fleet, hotwick):
    for options, message in [
            (["--cluster", clickhouse.CLUSTER, "--database", "half"], "give a --url for each"),
            (["--cluster", "other", "--database", "other"], f"only {clickhouse.CLUSTER}"),
            (["--database", fleet.name], "was made with --cluster"),
            (["--database", "a;b"], "is not a name"), (["--retention", "36h"], "whole days")]:
        assert message in hotwick.run("fleet", "init", "--url", fleet.url, *options,
                                      check=False).stderr


def test_the_demo_serves_until_it_is_interrupted(hotwick, start):
    demo = start([REPOSITORY / "scripts/fleet-demo", "--keep-running"], ready="Ctrl-C",
                 env={"HOTWICK": str(HOTWICK)})
    (url,) = re.findall(r"ClickHouse is at (\S+)", demo.stdout)
    assert "Split.sixty" in demo.stdout
    assert "Split.sixty" in hotwick.run("fleet", "report", "--url", url).stdout
    children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
    demo.send_signal(signal.SIGINT)
    demo.wait(check=True)
    assert len(children) >= 4 and not any(Path(f"/proc/{pid}").exists() for pid in children)
