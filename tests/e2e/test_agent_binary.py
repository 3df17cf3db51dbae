"""Rules that are checked on what was built, so that nobody has to remember them."""

import json
import re
from collections import defaultdict

import pytest

from testbed import arm64, c_libraries
from testbed.paths import HOTWICK, WORKLOADS
from testbed.process import run

BUILD = HOTWICK.parents[1]
AGENT = BUILD / "lib/libhotwick.so"

# What code in a signal handler may refer to. None of it allocates, locks or touches dynamic TLS.
SIGNAL_SAFE = {
    "_GLOBAL_OFFSET_TABLE_", "__errno_location", "__stack_chk_fail", "clock_gettime", "getauxval",
    "getpid", "madvise", "memcpy", "memmove", "memset", "mmap", "mremap", "munmap",
    "pthread_getspecific", "syscall",
}


@pytest.fixture
def agent(pytestconfig):
    return arm64.CLI.parents[1] / "lib/libhotwick.so" if pytestconfig.getoption("arm64") else AGENT


def symbols(*arguments):
    listing = run(["nm", "--format=just-symbols", *arguments]).stdout
    return {line for line in listing.splitlines() if line and not line.endswith(":")}


def test_signal_code_calls_only_what_is_safe():
    objects = [*BUILD.glob("src/agent/signal/CMakeFiles/hotwick_*/*.o"),
               *BUILD.glob("src/agent/*/CMakeFiles/hotwick_*/signal/*.o"),
               *BUILD.glob("src/base/CMakeFiles/hotwick_*/*.o")]
    assert any(path.name == "handler.cc.o" for path in objects)
    needed = symbols("--undefined-only", *objects) - symbols("--defined-only", *objects)
    assert needed - SIGNAL_SAFE == set()


def sizes_in(*files):
    sizes = defaultdict(set)
    listing = run(["nm", "--print-size", "--defined-only", *files]).stdout
    for size, name in re.findall(r"^\w+ (\w+) [tW] (\w+)$", listing, re.MULTILINE):
        sizes[name].add(int(size, 16))
    return sizes


def test_fast_code_keeps_its_own_copies_of_inline_functions():
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = [entry["command"] for entry in entries]
    fast = sizes_in(*(BUILD / re.search(r" -o (\S+)", command)[1] for command in commands
                      if " -fno-rtti" in command and " -Os" not in command))
    linked = sizes_in(AGENT)
    shared = fast.keys() & linked.keys()
    assert any("NearbyMemory4Read" in name for name in shared)
    assert [name for name in shared if not fast[name] & linked[name]] == []


@pytest.mark.emulated
def test_the_agent_exports_only_its_entry_points(agent):
    assert symbols("--dynamic", "--defined-only", agent) == {
        "Agent_OnLoad", "Agent_OnAttach", "DllGetClassObject",
        "hotwick_add_hub_v1", "Java_hotwick_Hotwick_addPageV1"}


@pytest.mark.emulated
def test_the_agent_needs_only_the_c_library_and_is_never_unloaded(agent):
    layout = run(["readelf", "--dynamic", "--segments", "--wide", agent]).stdout
    # Before 2.34, glibc had threads and dlopen in files of their own. musl answers to all three.
    assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", layout)) == {
        "libc.so.6", "libpthread.so.0", "libdl.so.2"}
    assert not re.search("RPATH|RUNPATH", layout)
    assert "NOW NODELETE" in layout
    assert " TLS " not in layout


@pytest.mark.emulated
def test_the_agent_needs_no_glibc_past_2_17(agent):
    assert c_libraries.newest_glibc_needed(agent) <= (2, 17)
    imports = run(["nm", "--dynamic", "--undefined-only", agent]).stdout
    required = re.findall(r" U (\S+)", imports)
    assert required and all(re.search(r"@GLIBC_[\d.]+$", name) for name in required)


@pytest.mark.emulated
def test_the_agent_is_under_a_megabyte_when_stripped(agent, tmp_path):
    strip = "strip" if agent == AGENT else "aarch64-linux-gnu-strip"
    run([strip, "-o", tmp_path / "stripped.so", agent])
    assert (tmp_path / "stripped.so").stat().st_size < 1_000_000


@pytest.mark.parametrize("library", ["musl", "libc-2.17.so"])
def test_the_agent_loads_under(library, tmp_path):
    if library != "musl" and not c_libraries.OLD_GLIBC.exists():
        pytest.skip("glibc 2.17 is absent")
    compiler = c_libraries.MUSL_COMPILER if library == "musl" else c_libraries.old_glibc_compiler()
    run([*compiler, "-o", tmp_path / "load", WORKLOADS / "native/load_agent.c", "-ldl"])
    files = set(re.findall(r" (/.*)", run([tmp_path / "load", AGENT]).stdout))
    assert str(AGENT) in files
    [loaded] = (path for path in files if re.search(r"/(libc[.-]|ld-musl)[^/]*$", path))
    assert library in loaded
