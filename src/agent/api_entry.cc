#include <cerrno>
#include <cstdint>

#include "agent/core/first_agent.h"
#include "agent/core/hubs.h"

// api/hotwick.h and Hotwick.cs call this, in a session or between two.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void hotwick_add_hub_v1(uintptr_t hub) {
  const int saved_errno = errno;
  auto* first = hotwick::agent::InFirstAgent<decltype(hotwick_add_hub_v1)>("hotwick_add_hub_v1");
  (first != nullptr ? first : hotwick::agent::AddHub)(hub);
  errno = saved_errno;
}
