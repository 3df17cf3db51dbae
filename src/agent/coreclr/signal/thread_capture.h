#pragma once

// To stop a thread, the runtime may *hijack* it: it replaces a return address with that of a trap,
// and keeps the real one in its object for the thread. That is soon overwritten, so the handler
// copies the object's beginning. It reads through the kernel, so a stale entry here is harmless.

#include <sys/ucontext.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/signal/capture_hook.h"
#include "agent/signal/kernel_read.h"

namespace hotwick::agent::coreclr {

struct ThreadCapture {
  // Its first value is not 0, so as a plain member it would put all of this into the file.
  static inline constinit std::atomic<KernelRoute> route;
  std::array<std::atomic<uintptr_t>, 1 << 14> objects;

  // Of two threads that share an entry, the later has it.
  std::atomic<uintptr_t>& ObjectOf(uint32_t tid) { return objects[tid % objects.size()]; }
};

extern ThreadCapture g_thread_capture;

// A CaptureHook.
size_t CaptureThread(ucontext_t* context, std::span<uintptr_t> words);
// A BlockedHook.
size_t CaptureBlocked(const BlockedThread& thread, std::span<uintptr_t> words);

}  // namespace hotwick::agent::coreclr
