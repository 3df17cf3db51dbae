#include "agent/signal/stack_extent.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

#include "base/hash.h"
#include "base/pages.h"
#include "unwind/registers.h"

namespace hotwick::agent {
namespace {

using base::kPageSize;

// An entry holds, for one thread, how many pages below its stack's top were found readable. A
// thread's own stack stays so, and threads that share an entry only probe again.
constexpr uint64_t kPageCountMask = 0xffff;
std::array<std::atomic<uint64_t>, 4096> g_proven_pages;

uint32_t g_main_tid;
uintptr_t g_main_stack_top;

// A coroutine can begin at the very end of its memory, and a large frame can reach into a guard.
uintptr_t EndOfForeignStack(uintptr_t sp) {
  return IsReadable(sp) ? (sp / kPageSize + 1) * kPageSize : sp;
}

}  // namespace

void LearnMainStack() {
  g_main_tid = getpid();
  // The kernel leaves these bytes on the first stack, above every frame.
  g_main_stack_top = getauxval(AT_RANDOM);
}

std::optional<uintptr_t> MainStackTop(uint32_t tid) {
  return tid == g_main_tid ? std::optional(g_main_stack_top) : std::nullopt;
}

bool IsReadable(uintptr_t address) {
  // The kernel copies the new mask in before it rejects the operation.
  constexpr int kNoSuchOperation = -1;
  constexpr size_t kMaskBytes = 8;
  return address >= kPageSize &&
         syscall(SYS_rt_sigprocmask, kNoSuchOperation, address & ~(kMaskBytes - 1), nullptr,
                 kMaskBytes) != 0 &&
         errno == EINVAL;
}

uintptr_t ReadableStackEnd(uint32_t tid, uintptr_t sp) {
  const uintptr_t top = MainStackTop(tid).value_or(unwind::ThreadPointer());
  const uintptr_t top_page = top / kPageSize;
  const uintptr_t needed = top_page - sp / kPageSize;
  if (sp >= top || needed > kPageCountMask) return EndOfForeignStack(sp);

  std::atomic<uint64_t>& entry = g_proven_pages[tid % g_proven_pages.size()];
  const uint64_t owner = base::Hash(top, tid) & ~kPageCountMask;
  const uint64_t stored = entry.load(std::memory_order_relaxed);
  uint64_t proven = (stored & ~kPageCountMask) == owner ? stored & kPageCountMask : 0;
  if (proven >= needed) return top;

  // Probing downwards stops at the guard page when `sp` is on another stack.
  while (proven < needed && IsReadable((top_page - proven - 1) * kPageSize)) ++proven;
  entry.store(owner | proven, std::memory_order_relaxed);
  return proven == needed ? top : EndOfForeignStack(sp);
}

}  // namespace hotwick::agent
