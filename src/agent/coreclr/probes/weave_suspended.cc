#include "agent/coreclr/probes/weave_suspended.h"

#include <array>
#include <atomic>
#include <cerrno>

#include "agent/probe/calls.h"
#include "base/hash.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr size_t kMaxCalls = 1 << 17;
constexpr size_t kMaxDistance = 64;
constexpr int kSessionShift = 48;

// Only the call itself reads its start, and its task orders that after the write.
struct Call {
  std::atomic<uint64_t> key;
  uint64_t start;
};

constinit std::array<Call, kMaxCalls> g_calls{};
constinit std::atomic<uint64_t> g_noted_session = 0;

uint64_t KeyOf(PointId point, uint32_t task) { return uint64_t{point} << 32 | task; }
Call& CallAt(uint64_t key, size_t distance) {
  return g_calls[(base::Hash(key) + distance) % kMaxCalls];
}

}  // namespace

void SuspendCall(PointId point, uint32_t task, uint64_t start) {
  const probes::SiteUse use(Points::SiteOf(point));
  if (point == 0 || !use) return;
  const uint64_t key = KeyOf(point, task);
  const uint64_t session = key >> kSessionShift;
  for (size_t distance = 0; distance < kMaxDistance; ++distance) {
    Call& call = CallAt(key, distance);
    uint64_t old = call.key.load();
    if ((old == 0 || old >> kSessionShift != session) &&
        call.key.compare_exchange_strong(old, key)) {
      call.start = start;
      return;
    }
  }
  if (g_noted_session.exchange(session) == session) return;
  const int saved = errno;
  probes::Note("About 100,000 async calls were under way at once; some beyond that are not seen.");
  errno = saved;
}

uint64_t FindCall(PointId point, uint32_t task, uint32_t ends) {
  // While this is held, no other session writes over the call.
  const probes::SiteUse use(Points::SiteOf(point));
  if (point == 0 || !use) return 0;
  const uint64_t key = KeyOf(point, task);
  for (size_t distance = 0; distance < kMaxDistance; ++distance) {
    Call& call = CallAt(key, distance);
    if (call.key.load() != key) continue;
    const uint64_t start = call.start;
    if (ends != 0) call.key.store(0);
    return start;
  }
  return 0;
}

}  // namespace hotwick::agent::coreclr
