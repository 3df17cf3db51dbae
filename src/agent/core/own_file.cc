#include <dlfcn.h>
#include <fcntl.h>

#include "agent/core/musl.h"

namespace {

// musl finds a loaded library only by opening its file, and a container's copy is deleted at once.
// A later attach reaches it through this descriptor, which is never closed. Without it, each would
// leave one more copy mapped.
__attribute__((constructor)) void HoldOwnFileUnderMusl() {
  Dl_info own;
  if (hotwick::agent::RunsOnMusl() &&
      dladdr(reinterpret_cast<const void*>(HoldOwnFileUnderMusl), &own) != 0) {
    (void)open(own.dli_fname, O_PATH | O_CLOEXEC);
  }
}

}  // namespace
