#include "agent/coreclr/signal/thread_capture.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "agent/coreclr/signal/await_capture.h"
#include "agent/signal/handler.h"
#include "base/clock.h"

namespace hotwick::agent::coreclr {

constinit ThreadCapture g_thread_capture{};

namespace {

size_t CopyObject(const BlockedThread& thread, std::span<uintptr_t> words) {
  constexpr size_t kWords = 64;
  static_assert(kWords <= kMaxCapturedWords);
  const uintptr_t object = g_thread_capture.ObjectOf(thread.tid);
  return object != 0 && thread.memory.Read(object, words.data(), kWords * sizeof(uintptr_t))
             ? kWords
             : 0;
}

size_t CopyObjectIfHijacked(std::span<uintptr_t> words) {
  // Only the runtime's own signal hijacks, and it is repeated until the thread has stopped.
  constexpr uint64_t kLongestSilenceNs = 100 * base::kNsPerMs;
  const uint64_t signalled_ns = g_handler.passed_on_ns.load(std::memory_order_relaxed);
  if (base::MonotonicNs() > signalled_ns + kLongestSilenceNs) return 0;

  const auto tid = static_cast<uint32_t>(syscall(SYS_gettid));
  return CopyObject({ThreadCapture::route.load(), tid, 0}, words);
}

}  // namespace

size_t CaptureBlocked(const BlockedThread& thread, std::span<uintptr_t> words) {
  return CaptureAwaiters(thread, words, CopyObject(thread, words));
}

size_t CaptureThread(ucontext_t* context, std::span<uintptr_t> words) {
  return CaptureAwaiters(ThreadCapture::route.load(), *context, words, CopyObjectIfHijacked(words));
}

}  // namespace hotwick::agent::coreclr
