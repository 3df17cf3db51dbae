"""`hotwick threads`. The workloads' headers say where each thread is."""

import json
import re

import pytest


def snapshot(hotwick, target):
    return json.loads(hotwick.run("threads", "--pid", target.pid, "--json").stdout)


def group_of(name, threads):
    (group,) = [group for group in threads["groups"]
                if name in (thread["name"] for thread in group["threads"])]
    return group


def test_names_a_deadlock_and_who_is_stuck_behind_it(runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Deadlock", "mixed"))
    threads = snapshot(hotwick, target)
    (ring,) = threads["deadlocks"]
    names = {wait["tid"]: wait["name"] for wait in ring}
    assert {wait["name"]: names[wait["holder"]] for wait in ring} == {"left": "right",
                                                                      "right": "left"}
    assert all(runtime.method("Deadlock.holding") in wait["stack"] for wait in ring)
    bystander, left = group_of("bystander", threads), group_of("left", threads)
    assert (bystander["state"], bystander["deadlocked"]) == ("blocked", False)
    assert names[bystander["waits_for"]["holder"]] == "left"
    assert [(lock["lock"], lock["waiters"]) for lock in left["holds"]] == [
        (bystander["waits_for"]["lock"], 2)]

    text = hotwick.run("threads", "--pid", target.pid)
    assert "Deadlock: 2 threads wait for each other." in text.stdout
    assert re.search(r"^  right \(\d+\) waits for Deadlock.\w+, held by left", text.stdout, re.M)
    assert re.search(r"^bystander \(\d+\) is blocked$", text.stdout, re.M)
    assert (text.stderr, list(tmp_path.iterdir())) == ("", [])
    target.wait(check=True)


def test_shows_each_thread_once_and_groups_the_alike(runtime, hotwick, start):
    target = start(runtime.workload("Standstill"))
    threads = snapshot(hotwick, target)
    assert threads["deadlocks"] == []
    listed = [thread for group in threads["groups"] for thread in group["threads"]]
    assert len({thread["tid"] for thread in listed}) == len(listed)
    assert not [thread for thread in listed
                if thread["tid"] == 0 or thread["name"].startswith("hotwick")]

    sleepers, waiters = group_of("sleeper-0", threads), group_of("waiter-0", threads)
    holder = group_of("holder", threads)
    for group, count, state, method in ((sleepers, 20, "sleeping", "nap"),
                                        (waiters, 3, "blocked", "enter"),
                                        (holder, 1, "sleeping", "keep")):
        assert (group["count"], group["state"], group["idle"]) == (count, state, False)
        assert runtime.method(f"Standstill.{method}") in group["stack"]
    assert waiters["waits_for"]["holder"] == holder["threads"][0]["tid"]
    assert sorted((sleepers, waiters, holder), key=threads["groups"].index) == [
        holder, waiters, sleepers]
    target.wait(check=True)
    assert target.figures["woken"] == 0


@pytest.mark.usefixtures("virtual_threads")
def test_counts_parked_virtual_threads(jvm, hotwick, start):
    groups = snapshot(hotwick, start(jvm.workload("Parked", 100)))["groups"]
    for method, count in {"crowded": 100, "sleeps": 3, "locks": 2}.items():
        assert sum(group["count"] for group in groups
                   if f"Parked.{method}" in group["stack"]) == count


def test_a_wrong_target_gets_one_line(hotwick, start):
    other = start(["cat"], ready=None)
    for arguments, code in (([], 2), (["--pid", other.pid], 1)):
        failed = hotwick.run("threads", *arguments, check=False)
        assert (failed.returncode, failed.stdout, len(failed.stderr.splitlines())) == (code, "", 1)
    assert other.returncode is None
