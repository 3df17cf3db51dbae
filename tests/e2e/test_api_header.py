"""api/hotwick.h in C and C++ programs that have no runtime and no agent."""

import pytest

from testbed.paths import REPOSITORY
from testbed.process import run

API = REPOSITORY / "api"

PROGRAM = r"""
#include "hotwick.h"
static char code[HOTWICK_MAX_RANGES + 1];
int main(void) {
  int named = 0, at;
  for (at = 0; at <= HOTWICK_MAX_RANGES; ++at) named += hotwick_name_code(code + at, 1, "f");
  hotwick_clear_label("never set");
  return !(hotwick_set_label("key", "value") == KEPT && !hotwick_set_label("", "value") &&
           named == KEPT * HOTWICK_MAX_RANGES && hotwick_forget_code(code) == KEPT &&
           !hotwick_forget_code(code) && hotwick_name_code(code, 2, "g") == KEPT);
}
"""


@pytest.mark.parametrize("compiler", [
    ["cc", "-std=c99", "-DKEPT=1", "-Wstrict-prototypes"],
    ["c++", "-xc++", "-std=c++11", "-DKEPT=1", "-Wold-style-cast"],
    ["cc", "-std=c99", "-DKEPT=0", "-DHOTWICK_DISABLE"]])
def test_the_header_needs_no_library_and_no_agent(compiler, tmp_path):
    (tmp_path / "program.c").write_text(PROGRAM)
    run([*compiler, "-O2", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror",
         f"-I{API}", tmp_path / "program.c", "-o", tmp_path / "program"])
    program = run([tmp_path / "program"])
    assert program.stdout + program.stderr == ""


def test_libraries_share_one_table(tmp_path):
    (tmp_path / "library.c").write_text(
        '#include "hotwick.h"\nint name(void* at) { return hotwick_name_code(at, 1, "f"); }')
    (tmp_path / "program.c").write_text(
        '#include "hotwick.h"\nint name(void*);\nchar code;\n'
        'int main(void) { return !(name(&code) && hotwick_forget_code(&code)); }')
    run(["cc", "-shared", "-fPIC", f"-I{API}", "library.c", "-o", "library.so"], cwd=tmp_path)
    run(["cc", f"-I{API}", "program.c", "./library.so", "-o", "program"], cwd=tmp_path)
    assert run(["./program"], cwd=tmp_path, check=False).returncode == 0


OWN_ALLOCATOR = r"""
#include "hotwick.h"
static long pool[1024];
void* calloc(size_t count, size_t size) { return pool; }
void free(void* block) {}
int label(void) { return hotwick_set_label("key", "value"); }
"""
UNLOADER = r"""
#include <dlfcn.h>
#include <pthread.h>
static void* use(void* path) {
  void* library = dlopen(path, RTLD_NOW);
  const int kept = ((int (*)(void))dlsym(library, "label"))();
  dlclose(library);
  return kept && !dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? path : 0;
}
int main(void) {
  pthread_t thread;
  void* done = 0;
  pthread_create(&thread, 0, use, "./library.so");
  pthread_join(thread, &done);
  return !done;
}
"""


def test_a_thread_outlives_a_library_with_an_allocator_of_its_own(tmp_path):
    (tmp_path / "library.c").write_text(OWN_ALLOCATOR)
    (tmp_path / "exports").write_text("{ global: label; local: *; };")
    (tmp_path / "program.c").write_text(UNLOADER)
    run(["cc", "-shared", "-fPIC", f"-I{API}", "-Wl,--version-script=exports", "library.c", "-o",
         "library.so"], cwd=tmp_path)
    run(["cc", "-pthread", "program.c", "-ldl", "-o", "program"], cwd=tmp_path)
    assert run(["./program"], cwd=tmp_path, check=False).returncode == 0


def test_the_header_is_harmless_in_a_static_program(tmp_path):
    (tmp_path / "program.c").write_text(
        '#include <pthread.h>\n#include "hotwick.h"\npthread_key_t key;\n'
        'int main(void) { hotwick_set_label("a", "b"); return pthread_key_create(&key, 0); }')
    run(["cc", "-static", "-pthread", f"-I{API}", "program.c", "-o", "program"], cwd=tmp_path)
    assert run(["./program"], cwd=tmp_path, check=False).returncode == 0
