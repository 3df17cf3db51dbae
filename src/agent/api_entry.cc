#include <cerrno>
#include <cstdint>

#include "agent/core/hubs.h"

// api/hotwick.h and Hotwick.cs call this, in a session or between two.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void hotwick_add_hub_v1(uintptr_t hub) {
  const int saved_errno = errno;
  hotwick::agent::AddHub(hub);
  errno = saved_errno;
}
