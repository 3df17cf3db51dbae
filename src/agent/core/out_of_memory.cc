#include "agent/core/out_of_memory.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "agent/core/agent.h"
#include "agent/core/heap_session.h"
#include "agent/signal/events.h"
#include "base/clock.h"
#include "wire/messages.h"

namespace hotwick::agent {
namespace {

// A program can catch the error in a loop.
constexpr uint64_t kMostPerSecond = 16;
constexpr uint64_t kLongestLookNs = 250 * base::kNsPerMs;
constexpr uint64_t kLookPeriodNs = 10 * base::kNsPerSecond;

constinit std::atomic<uint64_t> g_second = 0;
constinit std::atomic<uint64_t> g_in_second = 0;
constinit std::atomic<uint64_t> g_next_look_ns = 0;

bool IsAllowed(uint64_t now_ns) {
  const uint64_t second = now_ns / base::kNsPerSecond;
  if (g_second.exchange(second) != second) g_in_second.store(0);
  return ++g_in_second <= kMostPerSecond;
}

void LookAtHeapIfDue(uint64_t now_ns) {
  uint64_t due_ns = g_next_look_ns.load();
  if (now_ns >= due_ns && g_next_look_ns.compare_exchange_strong(due_ns, now_ns + kLookPeriodNs)) {
    SweepNow(kLongestLookNs);
  }
}

}  // namespace

bool WatchesOutOfMemory() {
  // Acquire: pairs with the store that starts sampling, after the features are set.
  return g_handler.sampling.load(std::memory_order_acquire) && InSession() &&
         (SessionFeatures() & wire::kWatchDeath) != 0;
}

void ReportOutOfMemory(std::string_view resource, std::string_view message) {
  const auto tid = static_cast<uint32_t>(syscall(SYS_gettid));
  if (!WatchesOutOfMemory() || IsAgentThread(tid)) return;
  const TimedEvent event{
      .kind = wire::EventKind::kOutOfMemory, .tid = tid, .texts = {resource, message}};
  const uint64_t now_ns = base::MonotonicNs();
  if (!IsAllowed(now_ns)) return CountDropped(event.kind, event.weight);
  const int saved_errno = errno;
  LookAtHeapIfDue(now_ns);
  // Its time is after the look's, so a reader finds that as the last one before it.
  const wire::EventRecord record = RecordOf(event);
  if (!TakeEventSample(AttachmentOf(event, record, SampleUse::kEventInCallback))) {
    CountDropped(event.kind, event.weight);
  }
  WalkSoon();
  errno = saved_errno;
}

}  // namespace hotwick::agent
