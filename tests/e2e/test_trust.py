"""The guards of docs/security.md, against a target that lies and against another user."""

import contextlib
import os
import re
import select
import socket
import stat
import struct
import sys
from pathlib import Path

import pytest

from testbed.paths import WORKLOADS
from testbed.process import run
from testbed.profile import Profile
from testbed.users import AS_NOBODY, NOBODY, workload_in

IMPOSTOR = WORKLOADS / "impostor.py"


def impostor(*act):
    return [sys.executable, IMPOSTOR, *act]


def refusal(process):
    assert (process.returncode, process.stdout) == (1, ""), process
    return process.stderr


def left_out(profile):
    """What the report counts as left out, by its words."""
    note = re.search(r"Left out by the recorder, as [^:]*: ([^.]*)", profile.notes)
    assert note, profile.notes
    return {what: int(count) for count, what in re.findall(r"(\d+) ([^;,]*)", note[1])}


@pytest.fixture
def shared(public):
    """A folder like /tmp, with a copy of hotwick in it."""
    public.chmod(0o1777)
    return public


@pytest.mark.parametrize("seed, options", [
    (1, ["-e", "all"]), (2, ["-e", "all", "--keep", "1m", "--save-when", "pause>1ms"])])
def test_damaged_records_and_packets_leave_a_file_that_every_view_reads(hotwick, seed, options):
    profile = hotwick.launch(impostor("damaged", seed), *options)
    assert profile.target.figures["peak_mb"] < 200
    assert profile.stacks[("main",)] > 0
    assert left_out(profile)["malformed events"] > 0
    assert "damaged" not in hotwick.run("report", profile.path).stderr
    hotwick.export_all(profile.path, but=["jfr"])
    # It has an event for each unit of weight.
    jfr = hotwick.run("export", profile.path, "-o", "a.jfr", check=False)
    assert "over the limit" in refusal(jfr)


def test_damaged_hits_are_counted_and_move_no_cursor(hotwick):
    traced = hotwick.run("trace", "A.b", "--", *impostor("damaged", 3), check=False)
    assert traced.returncode in (0, 1) and "peak_mb" in traced.stdout, traced
    assert "from the agent made no sense" in traced.stderr
    assert not re.search("[\0-\x09\x0b-\x1f\x7f]", traced.stdout + traced.stderr)


def test_garbage_in_the_ring_ends_the_session_and_keeps_what_came_before(hotwick):
    profile = hotwick.launch(impostor("garbage", 1))
    assert "overwrote the memory" in profile.notes
    assert profile.stacks[("main",)] == 1


def test_a_flood_of_names_is_capped_and_counted(hotwick):
    profile = hotwick.launch(impostor("names"))
    assert profile.target.figures["peak_mb"] < 400
    assert 120_000 < left_out(profile)["names and frames"] < 160_000
    assert left_out(profile)["notes"] >= 100 - 32
    assert profile.stacks[("[unknown]",)] == 1


def test_the_names_of_sessions_that_have_ended_are_forgotten(hotwick):
    profile = hotwick.launch(impostor("returning"))
    assert profile.target.figures["peak_mb"] < 500
    assert profile.stacks[("main",)] == len(profile.report["processes"]) == 8


def test_a_flood_of_threads_is_capped_and_counted(hotwick):
    profile = hotwick.launch(impostor("threads"))
    assert profile.target.figures["peak_mb"] < 200
    assert left_out(profile) == {"records of threads": 70_000 + 2 - 65_536,
                                 "names of virtual threads": 70_000 - 65_536}


def test_a_flood_of_stacks_is_capped_and_counted(hotwick):
    profile = hotwick.launch(impostor("stacks"), "-e", "wall,exceptions")
    assert profile.target.figures["peak_mb"] < 400
    assert left_out(profile)["messages or stacks of exceptions"] > 2900
    assert left_out(profile)["stacks of wall time"] > 0


def library(folder, *flags):
    """Builds one with the function `secret`, and returns its path and that address."""
    (folder / "secret.c").write_text("void secret(void) {}")
    path = folder / "libsecret.so"
    run(["cc", "-shared", "-Wl,--build-id=none", *flags, "-o", path, folder / "secret.c"])
    return path, int(re.search(r"(\w+) T secret", run(["nm", "-D", path]).stdout)[1], 16)


def test_records_that_would_take_hours_do_not_hold_the_recorder(hotwick, tmp_path):
    # Each mention has the recorder compute the checksum of half a gigabyte.
    path, _ = library(tmp_path)
    debug = tmp_path / "secret.debug"
    path.rename(debug)
    run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", debug, path])
    os.truncate(debug, 500 << 20)
    profile = hotwick.launch(impostor("costly", path))
    assert left_out(profile) == {"batches that took too long to read": 1}
    assert profile.stacks[("main",)] == 1


@pytest.mark.parametrize("mode, named", [(0o644, True), (0o640, False)])
def test_root_reads_for_a_target_only_what_it_may_read_itself(hotwick, shared, mode, named):
    path, address = library(shared)
    path.chmod(mode)
    (shared / "impostor.py").write_bytes(IMPOSTOR.read_bytes())
    profile = hotwick.launch(
        [*AS_NOBODY, "/usr/bin/python3", shared / "impostor.py", "module", path, address])
    assert ("secret" if named else f"libsecret.so+{address:#x}") in profile.stacks.frames()


def test_no_signal_goes_to_a_thread_of_another_process(hotwick):
    assert hotwick.launch(impostor("foreign_thread")).target.figures["bystander"] == 0


def test_no_signal_goes_to_the_next_owner_of_a_pid(hotwick, tmp_path):
    apart = ["unshare", "--pid", "--fork", "--mount-proc"]
    if run([*apart, "tee", "/proc/sys/kernel/ns_last_pid"], stdin="9", check=False).returncode:
        pytest.skip("cannot choose pids in a namespace")
    ended = run([*apart, hotwick.path, "record", "--", *impostor("reused_pid")], cwd=tmp_path,
                check=False)
    assert ended.figures == {"bystander": 0}, ended


def test_one_process_gets_few_sessions(hotwick):
    ended = hotwick.run("record", "--", *impostor("sessions"), check=False)
    assert ended.figures["rings"] == 4 and "connected 4 times already" in ended.stderr


def test_a_refusal_moves_no_cursor(hotwick):
    told = hotwick.run("record", "--", *impostor("refuse"), check=False).stderr
    assert r"\x1b[2Jgone" in told and "\x1b" not in told


@contextlib.contextmanager
def trap(path):
    """A socket that only we may reach. Nothing must connect to it."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen()
        yield path
        assert not select.select([listener], [], [], 0)[0]


def test_links_in_a_jvms_tmp_are_not_followed(jvm, hotwick, start, shared):
    target = start(jvm.workload("Echo"))
    links = [Path(f"/tmp/.{name}_pid{target.pid}") for name in ("attach", "java")]
    try:
        with trap(shared / "trap") as path:
            links[0].symlink_to(shared / "made")
            links[1].symlink_to(path)
            hotwick.attach(target, "-d", "100ms")
    finally:
        for link in links:
            link.unlink(missing_ok=True)
    assert not (shared / "made").exists()
    assert target.wait(stdin="alive") == 0 and target.stdout == "READY\nalive"


def test_a_link_in_place_of_dotnets_socket_lends_no_rights(dotnet, hotwick, start, shared):
    target = start([*AS_NOBODY, "env", "-C", shared, f"TMPDIR={shared}",
                    *workload_in(shared, dotnet, "Echo")])
    own, = shared.glob("dotnet-diagnostic-*")
    own.unlink()
    with trap(shared / "trap") as path:
        own.symlink_to(path)
        assert "replaced" in refusal(hotwick.run("record", "--pid", target.pid, check=False))


@pytest.mark.parametrize("planted", ["link", "file", "fifo"])
def test_an_output_that_another_user_has_planted_is_refused(hotwick, shared, tmp_path, planted):
    recording = hotwick.launch(impostor("garbage", 1)).path
    kept, output = tmp_path / "kept", shared / "out"
    kept.write_text("kept")
    {"link": lambda: output.symlink_to(kept), "file": output.touch,
     "fifo": lambda: os.mkfifo(output)}[planted]()
    os.lchown(output, NOBODY, NOBODY)
    for command in (["record", "-o", output, "--", "echo", "ran"],
                    ["export", recording, "-f", "jsonl", "-o", output]):
        assert f"user {NOBODY} has put" in refusal(hotwick.run(*command, check=False))
    assert kept.read_text() == "kept"


def test_a_recorder_gives_another_user_nothing(hotwick, start, shared):
    waiting = start([hotwick.path, "record", "--", "sh", "-c",
                     'echo "$HOTWICK_AGENT_OPTIONS READY"; cat'])
    (shared / "impostor.py").write_bytes(IMPOSTOR.read_bytes())
    stranger = run([*AS_NOBODY, "/usr/bin/python3", shared / "impostor.py", "sessions"],
                   env={"HOTWICK_AGENT_OPTIONS": waiting.stdout.split()[0]})
    assert stranger.figures["rings"] == 0


def test_an_agent_tells_another_user_nothing(jvm, hotwick, shared):
    path, agent = shared / "socket", hotwick.path.parents[1] / "lib/libhotwick.so"
    java, *arguments = jvm.workload("Echo")

    def first_packet(user):
        path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(str(path))
            os.seteuid(user)
            try:
                listener.listen()
            finally:
                os.seteuid(0)
            run([java, f"-agentpath:{agent}=socket={path}", *arguments])
            listener.setblocking(False)
            with listener.accept()[0] as channel:
                return channel.recv(1024)

    assert first_packet(0).startswith(struct.pack("I", 0x4b434957))
    assert first_packet(NOBODY) == b""


def test_every_file_with_recorded_values_is_private(jvm, hotwick, start, tmp_path):
    target, folder = start(jvm.workload("Split", 600)), tmp_path / "files"
    folder.mkdir()
    (folder / "old.wick").touch(0o644)
    mask = os.umask(0)
    try:
        hotwick.run("record", "-d", "100ms", "-o", folder / "page.html", "--pid", target.pid)
        hotwick.run("trace", "Split.main", "-d", "100ms", "-o", folder / "old.wick", "--pid",
                    target.pid)
        with hotwick.recording(target, "--keep", "1m") as kept:
            target.wait_for_cpu(0.2)
            saved = Path(hotwick.run("save", "--pid", target.pid).stdout.strip())
            hotwick.run("save", "--pid", target.pid, "-o", folder / "asked.html")
        hotwick.export_all(saved)
    finally:
        os.umask(mask)
    files = [*folder.iterdir(), *tmp_path.glob("exported-*"), saved, kept.path]
    assert len(files) > 10
    assert [file.name for file in files if stat.S_IMODE(file.stat().st_mode) != 0o600] == []


def test_of_commands_that_start_together_one_works_and_the_rest_are_told(
        runtime, hotwick, start, tmp_path):
    target = start(runtime.workload("Echo"))
    rivals = [start([hotwick.path, "record", "-o", f"{n}.wick", "--pid", target.pid], ready=None)
              for n in range(3)]
    for rival in rivals:
        rival.wait_for("hotwick: ")
    assert target.wait(stdin="alive") == 0 and target.stdout == "READY\nalive"
    winner, = (n for n, rival in enumerate(rivals) if rival.wait() == 0)
    assert Profile(tmp_path / f"{winner}.wick").report["processes"][0]["pid"] == target.pid
    rivals.pop(winner)
    assert all("another hotwick is recording it" in refusal(rival) for rival in rivals), rivals
