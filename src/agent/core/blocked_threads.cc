#include "agent/core/blocked_threads.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "agent/core/process_memory.h"
#include "agent/signal/labels.h"
#include "agent/signal/stack_extent.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/pages.h"
#include "unwind/lost_frame_pointer.h"

namespace hotwick::agent {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);

constinit std::atomic<BlockedHook> g_hook = nullptr;

uintptr_t RobustListOf(uint32_t tid) {
  uintptr_t head = 0;
  size_t size = 0;
  return syscall(SYS_get_robust_list, tid, &head, &size) == 0 ? head : 0;
}

// glibc tells the kernel of a list in each thread's control block. 0 where it has not.
uintptr_t ThreadPointerOf(uint32_t tid) {
  static constinit std::atomic<uintptr_t> known_offset = 0;
  uintptr_t offset = known_offset.load(std::memory_order_relaxed);
  if (offset == 0) {
    offset = RobustListOf(0) - unwind::ThreadPointer();
    known_offset.store(offset, std::memory_order_relaxed);
  }
  const bool in_block = offset - unwind::kControlBlockOffset < base::kPageSize;
  const uintptr_t head = in_block ? RobustListOf(tid) : 0;
  return head != 0 ? head - offset : 0;
}

// For a stack whose top is not known: what can be read from `sp` on, up to `limit` bytes.
size_t ReadableBytes(uintptr_t sp, size_t limit) {
  uintptr_t end = sp & ~(base::kPageSize - 1);
  while (end < sp + limit && IsReadable(end)) end += base::kPageSize;
  return end > sp ? std::min(end - sp, limit) : 0;
}

unwind::Registers RegistersAt(const KernelWait& wait) {
  return unwind::Registers::Only(
      {unwind::ProgramCounter::Interrupted(wait.pc), wait.sp, unwind::kLostFp});
}

// Of the words that point into mapped memory, as return addresses do and timeouts do not.
uint64_t HashPointers(std::span<const uintptr_t> words) {
  constexpr int kAreaShift = 44;
  const uintptr_t mapped_area = unwind::ThreadPointer() >> kAreaShift;
  uint64_t hash = words.size();
  for (const uintptr_t word : words) {
    if (unwind::WithoutSignature(word) >> kAreaShift == mapped_area) hash = base::Hash(word, hash);
  }
  return hash;
}

}  // namespace

void SetBlockedHook(BlockedHook hook) { g_hook.store(hook); }

size_t CaptureFromOutside(const BlockedThread& thread, std::span<uintptr_t> words) {
  const BlockedHook hook = g_hook.load();
  return hook == nullptr ? 0 : hook(thread, words);
}

std::optional<uint64_t> CopyBlocked(KernelRoute memory, uint32_t tid, uint64_t cpu_ns,
                                    const KernelWait& wait, const Attachment& attachment) {
  constexpr uintptr_t kLargestStack = 256 << 20;
  BlockedThread thread{memory, tid, ThreadPointerOf(tid)};
  const uintptr_t top = MainStackTop(tid).value_or(thread.thread_pointer);
  const uintptr_t start = wait.sp & ~(kWord - 1);
  const size_t limit = g_handler.stack_bytes.load(std::memory_order_relaxed);
  const bool has_top = top - start < kLargestStack;
  const size_t whole = has_top ? (top - start) & ~(kWord - 1) : ReadableBytes(start, limit);
  const size_t bytes = std::min(whole, limit);
  thread.stack_start = start;
  thread.stack_bytes = bytes;
  const size_t room = CapturedWordsFor(limit - bytes);
  const uint32_t event_bytes = attachment.size();

  std::optional<uint64_t> hash;
  const auto fill = [&](RawSample& sample) {
    const size_t words = CaptureFromOutside(thread, {sample.words(), room});
    sample = {{.time_ns = base::UnixNs(), .tid = tid, .truncated = bytes < whole},
              RegistersAt(wait),
              start,
              static_cast<uint32_t>(bytes),
              static_cast<uint32_t>(words),
              event_bytes,
              attachment.use};
    // Where the stack cannot be read, the walk still names the call, and says that it broke.
    if (!memory.Read(start, sample.words() + words, bytes)) sample.stack_bytes = 0;
    attachment.CopyTo(sample);
    AddLabels(sample, thread.thread_pointer);
    if (CpuNsOf(tid) == cpu_ns) {
      hash = HashPointers({sample.words() + words, sample.stack_bytes / kWord});
    } else {
      sample = {.use = SampleUse::kWithdrawn};
    }
  };
  g_handler.lanes.Add(sizeof(RawSample) + room * kWord + bytes + event_bytes + kLabelRoomBytes, 0,
                      fill);
  return hash;
}

bool PostBlocked(const TimedEvent& event, bool whole) {
  if (!Wanted(wire::ShapeOf(event.kind).group)) return false;
  const auto cpu_ns = CpuNsOf(event.tid);
  if (!cpu_ns) return false;
  const KernelWait wait = KernelWaitOf(event.tid);
  if (wait.kind != KernelWait::Kind::kBlocked) return false;
  const ProcessMemory memory;
  const wire::EventRecord record = RecordOf(event);
  const SampleUse use = whole ? SampleUse::kEventAtInterrupt : SampleUse::kEventInCallback;
  return CopyBlocked(memory.route(), event.tid, *cpu_ns, wait, AttachmentOf(event, record, use))
      .has_value();
}

}  // namespace hotwick::agent
