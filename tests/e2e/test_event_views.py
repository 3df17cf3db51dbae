"""The views and exports of one recording of every event, of the workload Checkout."""

import gzip
import json
import os
import re

import pytest

from testbed.hotwick import Hotwick
from testbed.process import run

REQUESTS = 40


@pytest.fixture(scope="module")
def profile(runtime, tmp_path_factory):
    hotwick = Hotwick(tmp_path_factory.mktemp("views"))
    return hotwick.launch(runtime.workload("Checkout", REQUESTS), "-e", "all")


def report(profile, *options):
    return run([Hotwick.path, "report", profile.path, *options]).stdout


def report_json(profile, *options):
    return json.loads(report(profile, "--json", *options))


def site_in(method, sites):
    return next(site for site in sites if site["site"]["method"] == method)


def test_one_screen_explains_the_slow_requests(profile, runtime):
    text = report(profile)
    assert text in profile.target.stderr
    assert text.count("\n") <= 50
    reserve, query, redeem = (runtime.method(f"Checkout.{name}")
                              for name in ("reserve", "query", "redeem"))
    assert re.search(rf"Checkout.Stock at {reserve}.*\n.* while the holder was in {query}", text)
    thrown = "Checkout$BadCoupon" if runtime.family == "jdk" else "BadCoupon"
    assert f" {REQUESTS}  {thrown} at {redeem}" in text
    assert r'"coupon \x1b[2J has expired"' in text
    assert "\x1b" not in text


@pytest.mark.parametrize("event, heading", [
    ("wall", "Where the time went"), ("locks", "Waiters' call paths"),
    ("lock-holders", "Holders' call paths"), ("exceptions", "What was thrown"),
    ("runtime", "Resident")])
def test_each_event_has_a_view_of_its_own(profile, event, heading):
    text = report(profile, "-e", event)
    assert heading in text
    assert "Hottest methods" not in text


def test_json_has_the_sites(profile, runtime):
    reserve, query = runtime.method("Checkout.reserve"), runtime.method("Checkout.query")
    waiter = site_in(reserve, profile.report["locks"]["sites"])
    assert waiter["holders"][0]["site"]["method"] == query
    assert site_in(reserve, profile.report["wall"]["sites"])["state"] == "blocked"
    thrower = site_in(runtime.method("Checkout.redeem"), profile.report["exceptions"]["sites"])
    assert thrower["messages"] == [{"text": "coupon \x1b[2J has expired", "count": REQUESTS}]
    assert profile.report["runtime"][0]["collections"]["count"] == len(profile.events("gc")) > 0


@pytest.mark.parametrize("event, kind, key", [
    ("wall", "wall", "wall_ns"), ("locks", "lock", "wait_ns"),
    ("lock-holders", "lock_holder", "wait_ns"), ("exceptions", "exception", "count")])
def test_every_format_has_the_same_total(profile, tmp_path, event, kind, key):
    total = report_json(profile, "--idle")[event.replace("-", "_")][key]
    unit = profile.report["interval_ns"] if event == "wall" else 1
    assert profile.collapsed("-e", event).total() * unit == total > 0
    assert sum(line["weight"] for line in profile.events(kind, "-e", event)) * unit == total

    output = tmp_path / "out.pb.gz"
    profile.export("pprof", "-e", event, "-o", output)
    assert b"Checkout" in gzip.decompress(output.read_bytes())
    top = run(["go", "tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", output]).stdout
    assert re.search(r"of (\d+)", top.partition("accounting")[2])[1] == str(total)


def test_neighbouring_ranges_add_up(profile):
    middle = f"{profile.report['duration_ns'] // 2_000_000}ms"
    halves = [report_json(profile, option, middle) for option in ("--to", "--from")]
    for event, key in {"wall": "wall_ns", "locks": "wait_ns", "exceptions": "count"}.items():
        assert sum(half[event][key] for half in halves) == profile.report[event][key]


def test_a_filter_of_waiters_keeps_their_holders(profile, runtime):
    query = runtime.method("Checkout.query")
    locks = report_json(profile, "-e", "locks", "--exclude", query)["locks"]
    waiter = site_in(runtime.method("Checkout.reserve"), locks["sites"])
    assert waiter["holders"][0]["site"]["method"] == query
    assert f" at {query}" not in report(profile, "-e", "lock-holders", "--exclude", query)


def test_the_kernels_counters_are_there(profile):
    counters = profile.report["runtime"][0]["counters"]
    assert 0 < counters["cpu_ns"]["total"] <= profile.report["duration_ns"] * os.cpu_count()
    assert 16 << 20 < counters["rss_bytes"]["most"] < 1 << 30
    assert 5 <= counters["threads"]["most"] < 1000


def test_the_timeline_is_refused_where_only_stacks_fit(profile, hotwick):
    refused = hotwick.run("export", profile.path, "-e", "runtime", "-f", "collapsed", check=False)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "jsonl" in refused.stderr
