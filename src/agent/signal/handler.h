#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <string_view>

#include "agent/signal/capture_hook.h"
#include "agent/signal/lanes.h"

namespace hotwick::agent {

// How much of a stack is copied. One that is larger is cut, and its sample reads as truncated.
constexpr size_t StackBytesFor(uint32_t max_depth) {
  return size_t{256} * std::max(max_depth, wire::kDefaultDepth);
}
// A hook may have what the stack leaves of its allowance, for frames that are kept elsewhere.
constexpr size_t CapturedWordsFor(size_t spare_stack_bytes) {
  constexpr size_t kMaxLentBytes = 256 << 10;
  return kMaxCapturedWords + std::min(spare_stack_bytes, kMaxLentBytes) / sizeof(uintptr_t);
}
inline constexpr size_t kMaxEventBytes = 4096;
static_assert(sizeof(RawSample) + kMaxEventBytes + kMaxCapturedWords * sizeof(uintptr_t) +
                  StackBytesFor(wire::kMaxDepth) <=
              Lanes::kBytes);

// The si_value of our timers.
inline constexpr int kTimerMark = 0x57494300;
inline constexpr int kSystemCallTimerMark = kTimerMark + 1;

// All that the handler reads. It is constant-initialised, and outlives every session.
struct HandlerState {
  std::atomic<bool> sampling = false;
  std::atomic<size_t> stack_bytes = 0;
  std::atomic<CaptureHook> hook = nullptr;
  struct sigaction previous = {};  // Gets every signal that is not ours.
  // When a signal that was no sample last came, to any thread, by the monotonic clock.
  std::atomic<uint64_t> passed_on_ns = 0;
  Lanes lanes;
};

extern constinit HandlerState g_handler;

// Copies the thread's registers and stack to a lane. Only the hook reads any other memory.
void HandleSampleSignal(int signal, siginfo_t* info, void* context);

class KnownStacks;

// What a sample is for. The parts are joined as its event, and have at most kMaxEventBytes.
struct Attachment {
  SampleUse use = SampleUse::kCpu;
  std::array<std::string_view, 4> parts;

  // Rounded up to whole words.
  uint32_t size() const;
  void CopyTo(RawSample& sample) const;
};

// Each of these is false when no lane has room.

// The same as the handler for the calling thread, where it is now.
bool TakeEventSample(const Attachment& attachment);
// The same, but a stack that is among `known` is not copied: its number is the record's detail.
bool TakeRepeatedSample(const Attachment& attachment, uint32_t tid, KnownStacks& known);
// The same for the calling thread, where a signal has interrupted it.
bool TakeSampleAt(ucontext_t& context, const Attachment& attachment);
bool AddWithoutStack(const Attachment& attachment);

}  // namespace hotwick::agent
