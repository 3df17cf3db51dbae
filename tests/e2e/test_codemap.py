"""`hotwick codemap`, judged by what the real perf makes of its files."""

import itertools
import json
import os
import re
import signal
from pathlib import Path

import pytest

from testbed.footprint import footprint
from testbed.paths import REPOSITORY, WORKLOADS
from testbed.perf import PerfData, why_perf_fails
from testbed.process import run

# With this, .NET keeps its code in anonymous memory, for which perf reads a map.
SINGLE_MAPPING = {"DOTNET_EnableWriteXorExecute": "0"}
HOT = {
    "jdk": ["Mapped.arithmetic", "Mapped.dispatch", "Mapped$Dot.area", "Interpreter",
            "vtable chunks"],
    "dotnet": ["Mapped.Arithmetic", "Mapped.Dispatch", "Mapped.Box<T>.Work", "emitted_spin",
               "Plugin.Spin", "call_stub", "IL_STUB_PInvoke"],
}


@pytest.fixture
def perf(tmp_path):
    if why_perf_fails():
        pytest.skip(why_perf_fails())
    return PerfData(tmp_path)


@pytest.fixture
def map_of():
    """The path of a process's map, which is removed after the test, with its jitdump."""
    pids = []

    def path(pid):
        pids.append(pid)
        return Path(f"/tmp/perf-{pid}.map")

    yield path
    for pid in pids:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
        Path(f"/tmp/jit-{pid}.dump").unlink(missing_ok=True)


def mapped_command(runtime, *flags):
    if runtime.family == "dotnet":
        return runtime.workload("Mapped")
    return runtime.workload("Mapped", flags=["-XX:CompileCommand=exclude,Mapped::cold", *flags])


@pytest.fixture
def mapped(start, map_of):
    def start_mapped(runtime, *flags, env=None):
        target = start(mapped_command(runtime, *flags), env=env)
        map_of(target.pid)
        return target

    return start_mapped


@pytest.fixture
def follow(hotwick, start):
    def start_following(target, *options):
        return start([hotwick.path, "codemap", "--follow", "--json", "--pid", target.pid, *options],
                     ready="hotwick: following")

    return start_following


def codemap(hotwick, pid, *options):
    return json.loads(hotwick.run("codemap", "--json", "--pid", pid, *options).stdout)


def refusal(hotwick, pid, *options):
    refused = hotwick.run("codemap", "--pid", pid, *options, check=False)
    assert refused.returncode == 1 and refused.stderr.count("\n") == 1
    return refused.stderr


def finish(follower):
    follower.send_signal(signal.SIGINT)
    follower.wait(check=True)
    return json.loads(follower.stdout)


def names_in(path):
    """Also checks that each line is whole, and that no two ranges overlap."""
    lines = [re.fullmatch(r"([0-9a-f]+) ([0-9a-f]+) ([^\x00-\x1f]{3,})", line)
             for line in Path(path).read_text().split("\n")[:-1]]
    assert all(lines)
    ranges = sorted((int(line[1], 16), int(line[2], 16)) for line in lines if line)
    for (start, size), (after, _) in itertools.pairwise(ranges):
        assert 0 < size <= after - start
    return [line[3] for line in lines if line]


def named_shares(data, excused=0.0):
    shares = data.shares()
    print(f"named: {100 - shares['[unknown]']:.2f}%")
    assert shares["[unknown]"] <= 1 + excused, shares
    return shares


def assert_hot_code_is_named(runtime, data):
    shares = named_shares(data)
    assert all(shares[name] > 0 for name in HOT[runtime.family]), shares
    assert shares[runtime.method("Mapped.arithmetic")] > 5


def test_perf_names_generated_code_by_the_map(runtime, hotwick, mapped, perf):
    target = mapped(runtime, env=SINGLE_MAPPING)
    assert perf.record(target).shares()["[unknown]"] == 100
    result = codemap(hotwick, target.pid)
    assert result["maps"] == [result["map"]] == [f"/tmp/perf-{target.pid}.map"]
    assert result["perf_reads_map"] and result["jitdump"] is None
    assert result["lost"] == {"unnamed": 0, "freed": 0, "dropped": 0}
    assert_hot_code_is_named(runtime, perf)

    names = names_in(result["map"])
    assert any(name.startswith(r"two\nlines\x1b") for name in names)
    assert names.count(runtime.method("Mapped.arithmetic")) > 1, "each tier has its line"
    assert runtime.family == "jdk" or "f  " in names
    assert Path(result["map"]).stat().st_mode & 0o777 == 0o600
    assert target.wait() == 0


def test_a_jitdump_gives_perf_names_code_and_lines(runtime, hotwick, mapped, perf, tmp_path):
    # JDK 8 leaves no safepoint in a counted loop, and so by default no line.
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
    target = mapped(runtime, *(flags if runtime.name == "jdk-8" else []))
    result = codemap(hotwick, target.pid, "--jitdump", "--jitdump-dir", tmp_path)
    assert result["jitdump"] == f"{tmp_path}/jit-{target.pid}.dump"
    injected = perf.record(target).inject()
    assert_hot_code_is_named(runtime, injected)

    source = next(WORKLOADS.glob(f"{'jvm' if runtime.family == 'jdk' else 'dotnet'}/Mapped.*"))
    line = source.read_text().partition("HOT LINE")[0].count("\n") + 1
    listing = injected.run("annotate", "--stdio", "-l", "-s", runtime.method("Mapped.arithmetic"))
    hottest = re.search(r"(\d+)\.\d\d (\S+:\d+)\n", listing)
    assert hottest and hottest[2] == f"{source.name}:{line}" and int(hottest[1]) > 90, listing
    assert re.search(r"sar +\$0x7,", listing)


def test_only_one_page_stays_and_the_next_run_removes_it(runtime, hotwick, mapped):
    target = mapped(runtime)
    codemap(hotwick, target.pid)
    before = footprint(target.pid)
    assert before["threads"] == []

    def jitdump_pages():
        return re.findall(r" (\S+) 0+ \S+ \S+ +(\S*/jit-.*)",
                          Path(f"/proc/{target.pid}/maps").read_text())

    for _ in range(2):
        text = hotwick.run("codemap", "--pid", target.pid, "--jitdump").stdout
        assert jitdump_pages() == [("r-xp", f"/tmp/jit-{target.pid}.dump")]
    assert f"/tmp/jit-{target.pid}.dump (replaced)" in text
    assert f"perf record -k mono -p {target.pid}" in text and "perf inject --jit" in text
    assert footprint(target.pid) == before
    codemap(hotwick, target.pid)
    assert jitdump_pages() == []
    assert target.wait() == 0


def test_says_what_perf_needs_where_dotnet_maps_its_code_twice(dotnet, hotwick, mapped):
    target = mapped(dotnet)
    result = codemap(hotwick, target.pid)
    assert not result["perf_reads_map"] and "--jitdump" in result["next"][0]
    assert "DOTNET_EnableWriteXorExecute=0" in result["notes"][0]
    assert {*HOT["dotnet"], "write_barrier"} <= set(names_in(result["map"]))


def test_a_jitdump_names_precompiled_code(dotnet, follow, mapped, perf, tmp_path):
    # Without tiers the framework's ReadyToRun code is never replaced.
    target = mapped(dotnet, env={"DOTNET_TieredCompilation": "0"})
    follower = follow(target, "--jitdump", "--jitdump-dir", tmp_path)
    perf.record(target)
    assert finish(follower)["precompiled"] > 100
    assert "System.Private.CoreLib.dll" in perf.run("script", "-F", "ip,dso")
    injected = perf.inject()
    assert any(name.startswith("System.Text.") for name in named_shares(injected))
    assert injected.run("script", "-F", "ip,dso").count(".dll") <= 2


def test_follows_new_code_until_the_process_ends(runtime, hotwick, follow, mapped, map_of, perf):
    target = mapped(runtime, env=SINGLE_MAPPING)
    follower = follow(target)
    late = runtime.method("Mapped.late")
    assert late not in names_in(map_of(target.pid))
    assert "another hotwick" in refusal(hotwick, target.pid)
    with perf.recording(target.pid):
        target.write("late\n")
        follower.wait_until(lambda: late in map_of(target.pid).read_text(), "the new method")
        target.wait_for_cpu(0.5)
    assert target.wait() == 0 and follower.wait() == 0
    assert named_shares(perf)[late] > 20
    assert late in names_in(json.loads(follower.stdout)["map"])


def assert_generations_in_order(follower, target, perf, command):
    with perf.recording(target.pid):
        target.write(f"{command}\n")
        target.wait_for("DONE 1")
    result = finish(follower)
    names_in(result["map"])
    injected = perf.inject()
    # On a loaded machine a generation may come and go between two looks, and is then counted.
    named_shares(injected, excused=min(result["lost"]["freed"], 10) * 100 / 30)
    found = (re.match(r"[Cc]hurn_?(\d+)", name) for name in injected.generated())
    generations = [int(match[1]) for match in found if match]
    assert generations == sorted(generations)
    assert len(set(generations)) >= max(20, 30 - result["lost"]["freed"]), result
    assert target.wait() == 0
    return result


@pytest.mark.parametrize("command", ["dynamic", "unload"])
def test_a_jitdump_tells_apart_dotnet_code_at_one_address(dotnet, command, follow, mapped, perf,
                                                          tmp_path):
    target = mapped(dotnet)
    follower = follow(target, "--jitdump", "--jitdump-dir", tmp_path)
    result = assert_generations_in_order(follower, target, perf, command)
    # An assembly's addresses come round again only much later.
    assert command == "unload" or result["reused"] > 0


def test_a_jitdump_tells_apart_java_code_at_one_address(jvm, follow, mapped, perf, tmp_path):
    target = mapped(jvm, "-Xbatch")
    follower = follow(target, "--jitdump", "--jitdump-dir", tmp_path)
    result = assert_generations_in_order(follower, target, perf, "unload")
    # Until JDK 20, code is freed only when the sweeper runs.
    assert jvm.version < 20 or result["reused"] > 0


def test_survives_code_that_is_freed_all_the_time(dotnet, start, follow, map_of):
    target = start(dotnet.workload("Unload", 200))
    map_of(target.pid)
    follower = follow(target, "--jitdump")
    assert target.wait() == 0 and follower.wait() == 0
    assert target.figures["alive"] == 0
    result = json.loads(follower.stdout)
    assert result["reused"] > 10 and result["lost"]["dropped"] == 0


def test_names_the_code_of_a_compiler(runtime, start, follow, map_of, perf, tmp_path):
    (tmp_path / "out").mkdir()
    # What a JVM frees between two looks has no name.
    target = start(runtime.compiler(tmp_path / "out"), ready=None,
                   env={"JAVA_TOOL_OPTIONS": "-XX:-MethodFlushing"})
    map_of(target.pid)
    target.wait_for_cpu(0.5)
    follower = follow(target, "--jitdump", "--jitdump-dir", tmp_path)
    with perf.recording(target.pid):
        assert target.wait() == 0
    follower.wait(check=True)
    result = json.loads(follower.stdout)
    assert result["methods"] + result["precompiled"] > 1000 and result["lost"]["dropped"] == 0
    names_in(result["map"])
    named_shares(perf.inject())


def test_names_the_code_that_a_program_has_named(runtime, start, follow, map_of, perf, tmp_path):
    library = tmp_path / "generator.so"
    run(["cc", "-shared", "-fPIC", f"-I{REPOSITORY / 'api'}", "-o", library,
         WORKLOADS / "native/generator.c"])
    target = start(runtime.workload("Generator", library, 2, 0), env=SINGLE_MAPPING)
    map_of(target.pid)
    follower = follow(target, "--jitdump", "--jitdump-dir", tmp_path)
    with perf.recording(target.pid):
        assert target.wait() == 0
    follower.wait(check=True)
    assert json.loads(follower.stdout)["registered"] > 3
    assert "jit.second" in names_in(map_of(target.pid))
    injected = perf.inject()
    assert named_shares(injected)["call_stub"] < 1
    own = [name for name in injected.generated() if name.startswith("jit.")]
    turn = own.index("jit.second")
    assert {"jit.leaf", "jit.pushes"} <= set(own[:turn]) and "jit.leaf" not in own[turn:]


def test_files_of_a_container_land_where_perf_looks(runtime, hotwick, start, map_of, perf):
    contain = ["unshare", "--pid", "--fork", "--mount-proc"]
    if os.geteuid() != 0 or run([*contain, "true"], check=False).returncode != 0:
        pytest.skip("it takes root to make a container of another user")
    # That user may be unable to reach the runtime or the build, which may also lie in /tmp.
    command = mapped_command(runtime)
    folder = command[-2] if runtime.family == "jdk" else str(Path(command[-1]).parent)
    inside = [word.replace(folder, "/mnt/app").replace(str(runtime.home), "/mnt/home")
              for word in command]
    script = ('mount -t tmpfs none /mnt && mkdir /mnt/home && mount --bind "$1" /mnt/home && '
              'cp -r "$0" /mnt/app && chmod -R a+rX /mnt/app && mount -t tmpfs none /tmp && '
              'cd /tmp && shift && exec setpriv --reuid 4321 --regid 4321 --clear-groups "$@"')
    container = start([*contain, "sh", "-c", script, folder, runtime.home, *inside],
                      env={**SINGLE_MAPPING, "HOME": "/tmp"})
    pid = int(Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text())
    outer, inner = map_of(pid), Path(f"/proc/{pid}/root/tmp/perf-1.map")

    result = codemap(hotwick, pid, "--jitdump")
    assert result["maps"] == [str(outer), str(inner)]
    assert result["jitdump"] == f"/proc/{pid}/root/tmp/jit-1.dump"
    status = inner.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (0, 4321, 0o640)
    perf.record(container, pid)
    assert_hot_code_is_named(runtime, perf.inject())
    aside = outer.read_bytes()
    outer.unlink()
    assert_hot_code_is_named(runtime, perf)
    # Once the container has gone, perf has only its own /tmp.
    outer.write_bytes(aside)
    assert container.wait() == 0
    assert_hot_code_is_named(runtime, perf)


def test_a_link_in_the_files_place_is_replaced_and_not_followed(jvm, hotwick, start, map_of,
                                                                tmp_path):
    target = start(jvm.workload("Echo"))
    other = tmp_path / "other"
    other.write_text("kept")
    links = [map_of(target.pid), tmp_path / f"jit-{target.pid}.dump"]
    for link in links:
        link.symlink_to(other)
    result = codemap(hotwick, target.pid, "--jitdump", "--jitdump-dir", tmp_path)
    assert result["replaced"] == list(map(str, links))
    assert other.read_text() == "kept" and not any(link.is_symlink() for link in links)


def test_leaves_a_map_that_the_runtime_is_writing(dotnet, hotwick, start, map_of):
    target = start(dotnet.workload("Echo"), env={"DOTNET_PerfMapEnabled": "3"})
    own = map_of(target.pid).stat().st_ino
    assert "--force" in refusal(hotwick, target.pid)
    assert map_of(target.pid).stat().st_ino == own
    assert codemap(hotwick, target.pid, "--force")["replaced"] == [str(map_of(target.pid))]
    assert "call_stub" in names_in(map_of(target.pid))


def test_says_when_a_jitdump_cannot_be_mapped_or_written(jvm, hotwick, start, map_of, tmp_path):
    contain = ["unshare", "--map-root-user", "--mount"]
    if run([*contain, "true"], check=False).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    script = ('mkdir data small && mount -t tmpfs -o noexec none data && '
              'mount -t tmpfs -o size=16k none small && exec "$@"')
    target = start([*contain, "sh", "-c", script, "sh", *jvm.workload("Echo")])
    map_of(target.pid)
    for folder, cause in (("data", "noexec"), ("small", "No space left")):
        assert cause in refusal(hotwick, target.pid, "--follow", "--jitdump",
                                "--jitdump-dir", tmp_path / folder)
    assert target.wait(stdin="alive") == 0 and target.stdout.endswith("alive")


def test_refuses_bad_options_before_it_attaches(jvm, hotwick, start, map_of, tmp_path):
    target = start(jvm.workload("Echo"))
    for options in (["-d", "1s"], ["--jitdump-dir", "/tmp"], ["--jitdump", "--jitdump-dir", "x"]):
        assert hotwick.run("codemap", "--pid", target.pid, *options, check=False).returncode == 2
    assert hotwick.run("codemap", check=False).returncode == 2
    assert "no folder" in refusal(hotwick, target.pid, "--jitdump", "--jitdump-dir", tmp_path / "x")
    assert "libhotwick" not in Path(f"/proc/{target.pid}/maps").read_text()
    assert not map_of(target.pid).exists()
    assert codemap(hotwick, target.pid, "--follow", "-d", "100ms")["stubs"] > 100
