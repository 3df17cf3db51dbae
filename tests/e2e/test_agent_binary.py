"""Rules that are checked on what was built, so that nobody has to remember them."""

import re

from testbed.paths import HOTWICK
from testbed.process import run

BUILD = HOTWICK.parents[1]
AGENT = BUILD / "lib/libhotwick.so"

# What code in a signal handler may refer to. None of it allocates, locks or touches dynamic TLS.
SIGNAL_SAFE = {
    "_GLOBAL_OFFSET_TABLE_", "__errno_location", "__stack_chk_fail", "clock_gettime", "getauxval",
    "getpid", "madvise", "memcpy", "memmove", "memset", "mmap", "mremap", "munmap",
    "pthread_getspecific", "syscall",
}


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


def test_the_agent_exports_only_its_entry_points():
    assert symbols("--dynamic", "--defined-only", AGENT) == {
        "Agent_OnLoad", "Agent_OnAttach", "DllGetClassObject",
        "hotwick_add_hub_v1", "Java_hotwick_Hotwick_addPageV1"}


def test_the_agent_needs_only_the_c_library_and_is_never_unloaded():
    layout = run(["readelf", "--dynamic", "--segments", "--wide", AGENT]).stdout
    assert set(re.findall(r"\(NEEDED\).*\[(.*)\]", layout)) == {"libc.so.6"}
    assert "NOW NODELETE" in layout
    assert " TLS " not in layout
