"""The tarball, the .deb and `cmake --install`, on machines that have nothing else of ours."""

import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from testbed.bare_root import BareRoot
from testbed.paths import BUILD, HOTWICK, REPOSITORY
from testbed.process import run
from testbed.profile import Profile
from testbed.receivers import Reply, serve

KNOWN = REPOSITORY / "tests/recordings/version-1.wick"
# A loader's lists of folders are split at colons.
PREFIX = "/opt/my tools:1/hotwick"
CLI = "/usr/bin/hotwick"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(["sh", "-c", 'umask 077 && exec "$@"', "sh", REPOSITORY / "scripts/package",
         "--from", BUILD / "release", "--to", "."], cwd=folder)
    return folder


@pytest.fixture(scope="module")
def tree(dist, tmp_path_factory):
    """The unpacked tarball."""
    folder = tmp_path_factory.mktemp("unpacked")
    run(["tar", "-xpf", *dist.glob("*.tar.gz"), "--strip-components=1"], cwd=folder)
    folder.chmod(0o755)
    return folder


@pytest.fixture
def empty(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can make a machine")
    return BareRoot(tmp_path / "root")


def install(tree, root):
    shutil.copytree(tree, root.outside(PREFIX), symlinks=True, copy_function=os.link)
    root.outside(CLI).parent.mkdir(parents=True, exist_ok=True)
    root.outside(CLI).symlink_to(f"{PREFIX}/bin/hotwick")
    return root


@pytest.fixture
def machine(tree, empty):
    return install(tree, empty)


def assert_split(runtime, path):
    profile = Profile(path)
    assert profile.report["integrity"] == "complete"
    assert profile.stacks.share(runtime.method("Split.sixty")) > 30


def assert_main_job(runtime, root, command):
    run(root.enter(CLI, "record", "-i", "2ms", "-o", "out.html", "--", *command))
    assert_split(runtime, root.home / "out.wick")
    assert (root.home / "out.html").stat().st_uid != 0
    assert runtime.method("Split.sixty") in run(root.enter(CLI, "report", "out.wick")).stdout


def test_the_files_are_named_for_the_version_and_open_to_all(dist):
    version = run([HOTWICK, "--version"]).stdout.split()[1]
    name = f"hotwick-{version}-linux-{os.uname().machine}"
    architecture = run(["dpkg", "--print-architecture"]).stdout.strip()
    sums = run(["sha256sum", "--check", *sorted(dist.glob("*.sha256"))], cwd=dist).stdout
    assert sums == f"{name}.tar.gz: OK\nhotwick_{version}_{architecture}.deb: OK\n"
    with tarfile.open(dist / f"{name}.tar.gz") as archive:
        assert {member.name.split("/")[0] for member in archive} == {name}
        assert {(member.uid, member.mode) for member in archive if not member.issym()} == {
            (0, 0o644), (0, 0o755)}


def test_all_that_is_linked_has_its_licence(tree):
    folder = tree / "share/doc/hotwick/licenses"
    listed = re.findall(r"^([\w-]+): (?:apt-get source \S+=|npm pack \S+@)\d",
                        (folder / "README").read_text(), re.MULTILINE)
    owners = {"bz2": "bzip2", "dw": "elfutils", "elf": "elfutils", "gcc_s": "gcc", "lzma": "xz",
              "sqlite3": "sqlite", "stdc++": "gcc", "z": "zlib"}
    libraries = [path.name[3:].split(".")[0] for path in tree.glob("lib/hotwick/lib*")]
    assert set(listed) == {owners.get(name, name) for name in libraries} | {
        "glibc", "cli11", "libiberty", "nlohmann-json", "preact", "protozero", "tomlplusplus",
        "xxhash"}
    for name in listed:
        text = (folder / name).read_text()
        assert re.search("copyright", text, re.IGNORECASE)
        for common in re.findall(r"/usr/share/(common-licenses/[-\w.]*\w)", text):
            assert (folder / common).is_file(), name


def test_the_manual_and_what_programs_copy_are_there(tree):
    manual = tree / "share/doc/hotwick"
    for name in ("README.md", "docs/install.md", "api/Hotwick.java", "api/Hotwick.cs",
                 "deploy/hotwick.service"):
        assert (manual / name).read_text() == (REPOSITORY / name).read_text()
    run(["cc", "-fsyntax-only", "-xc", f"-I{tree}/include", "-"], stdin="#include <hotwick.h>\n")


def test_it_launches_where_there_is_only_a_runtime(runtime, machine):
    assert_main_job(runtime, machine, machine.add_workload(runtime, runtime.workload("Split", 1)))


@pytest.mark.parametrize("glibc", ["new", "old", "none"])
def test_it_attaches_on_any_glibc(runtime, glibc, tree, machine, start, tmp_path):
    command = machine.add_workload(runtime, runtime.workload("Split", 600))
    if glibc == "old":
        machine.age_glibc()
    ours = install(tree, BareRoot(tmp_path / "sidecar")) if glibc == "none" else machine
    target = start(machine.enter(*command))
    recorder = start(ours.enter(CLI, "record", "-i", "2ms", "--pid", target.pid), ready="recording")
    [libc] = set(re.findall(r"/.*/libc\.so\.6", Path(f"/proc/{recorder.pid}/maps").read_text()))
    target.wait_for_cpu(0.5)
    recorder.send_signal(signal.SIGINT)
    recorder.wait(check=True)

    assert (PREFIX in libc) == (glibc != "new")
    assert_split(runtime, ours.home / "hotwick.wick")


def test_the_agent_alone_finds_the_cli_through_a_link(runtime, machine):
    command = machine.add_workload(runtime, runtime.workload("Split", 1))
    machine.age_glibc()
    machine.outside("/agent.so").symlink_to(f"{PREFIX}/lib/libhotwick.so")
    ran = run(machine.enter(*command), env={
        "JAVA_TOOL_OPTIONS": "-agentpath:/agent.so", "CORECLR_ENABLE_PROFILING": "1",
        "CORECLR_PROFILER": "{686F7477-6963-4B00-9C1E-5A3D7B0F42C8}",
        "CORECLR_PROFILER_PATH": "/agent.so", "HOTWICK_AGENT_OPTIONS": "output=own.wick"})
    assert "hotwick" not in ran.stderr
    assert_split(runtime, machine.home / "own.wick")


def test_it_reads_and_exports_with_no_library_at_all(machine):
    shutil.copy(KNOWN, machine.home / "known.wick")
    (machine.home / "saved.txt").write_text("main;größe 3\r\n", encoding="utf-16")
    for form in ("html", "pprof", "sqlite"):
        run(machine.enter(CLI, "export", "known.wick", "-f", form, "-o", form))
        assert (machine.home / form).stat().st_size > 0
    assert json.loads(run(machine.enter(CLI, "report", "known.wick", "--json")).stdout) == (
        json.loads(run([HOTWICK, "report", "known.wick", "--json"], cwd=machine.home).stdout))
    assert run(machine.enter(CLI, "export", "saved.txt", "-f", "collapsed")).stdout == (
        "main;größe 3\n")


def test_its_own_glibc_loads_the_systems_libcurl(machine):
    curl = Path(run(["cc", "-print-file-name=libcurl.so.4"]).stdout.strip()).resolve()
    machine.add_libraries_of([curl])
    shutil.copy(curl, machine.outside("/lib/libcurl.so.4"))
    machine.age_glibc()
    with serve(lambda _: Reply(400, b"the server's own words")) as url:
        ran = run(machine.enter(CLI, "fleet", "init", "--url", url), check=False)
    assert ran.returncode == 1 and "the server's own words" in ran.stderr


def test_a_libcurl_for_musl_is_refused(machine):
    folder, musl = machine.outside("/lib"), f"libc.musl-{os.uname().machine}.so.1"
    folder.mkdir()
    build = ["cc", "-shared", "-nostdlib", "-fPIC", "-xc", "-"]
    run([*build, "-o", musl], cwd=folder,
        stdin="__attribute__((constructor)) void clash(void) { __builtin_trap(); }")
    run([*build, "-o", "libcurl.so.4", "-Wl,--no-as-needed", "-L.", f"-l:{musl}"], cwd=folder)
    with serve(lambda _: Reply()) as url:
        ran = run(machine.enter(CLI, "fleet", "init", "--url", url), check=False)
    assert ran.returncode == 1 and "cannot load libcurl" in ran.stderr


@pytest.mark.parametrize("part", ["hotwick/hotwick", "hotwick/hotwick-loader", "libhotwick.so"])
def test_a_missing_part_is_named(machine, part):
    machine.outside(f"{PREFIX}/lib/{part}").unlink()
    ran = run(machine.enter(CLI, "record", "--", CLI, "--version"), check=False)
    assert ran.returncode == 1
    assert re.search(f"the installation is incomplete: .* {PREFIX}/lib/{part}: ", ran.stderr)


def test_dpkg_installs_and_removes_the_deb(runtime, dist, empty):
    command = empty.add_workload(runtime, runtime.workload("Split", 1))
    empty.outside("/var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={empty.folder}", "--log=/dev/null", "--path-include=*"]
    run([*dpkg, "--install", *dist.glob("*.deb")])
    assert run([*dpkg, "--verify", "hotwick"]).stdout == ""
    unit = empty.outside("/usr/lib/systemd/system/hotwick.service").read_text()
    assert f"\nExecStart={CLI} daemon " in unit
    assert_main_job(runtime, empty, command)

    run([*dpkg, "--remove", "hotwick"])
    assert not list(empty.outside("/usr").rglob("*hotwick*"))


def test_cmake_installs_the_same_files_and_lists_them(tree, tmp_path):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*")
                if path.is_symlink() or path.is_file()}

    prefix = tmp_path / "my tools"
    run(["cmake", "--install", BUILD / "release", "--prefix", prefix])
    assert files(prefix) == files(tree)
    run(["xargs", "-d", "\n", "rm"], stdin=(BUILD / "release/install_manifest.txt").read_text())
    assert files(prefix) == set()


@pytest.mark.skipif("HOTWICK_TEST_CLONE" not in os.environ,
                    reason="a whole build; set HOTWICK_TEST_CLONE")
def test_a_fresh_clone_installs(runtime, cloned, empty):
    command = empty.add_workload(runtime, runtime.workload("Split", 1))
    assert_main_job(runtime, install(cloned, empty), command)


@pytest.fixture(scope="module")
def cloned(tmp_path_factory):
    """An installation of the last commit, whose clone is gone."""
    folder = tmp_path_factory.mktemp("cloned")
    clone = folder / "clone"
    run(["git", "clone", f"file://{REPOSITORY}", clone])
    # Not `run`, whose patience is too short for a build. With .ci/run's flag, ccache serves it.
    subprocess.run([clone / "scripts/build", "-DHOTWICK_WERROR=ON"], check=True)
    run(["cmake", "--install", "build/release", "--prefix", folder / "prefix"], cwd=clone)
    shutil.rmtree(clone)
    return folder / "prefix"
