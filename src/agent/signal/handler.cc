#include "agent/signal/handler.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>

#include "agent/signal/death.h"
#include "agent/signal/known_stacks.h"
#include "agent/signal/labels.h"
#include "agent/signal/lock_waits.h"
#include "agent/signal/stack_extent.h"
#include "base/clock.h"
#include "base/pages.h"

namespace hotwick::agent {

constinit HandlerState g_handler;

namespace {

constexpr uintptr_t kWordBytes = sizeof(uintptr_t);

// None for a signal that someone else caused.
std::optional<wire::SampleRecord> RecordFor(const siginfo_t& info) {
  // perf says POLL_HUP on the last tick that an event was allowed.
  if (info.si_code == POLL_IN || info.si_code == POLL_HUP) {
    return {{.detail = static_cast<uint32_t>(info.si_fd), .source = wire::SampleSource::kPerf}};
  }
  const int mark = info.si_value.sival_int;
  if (info.si_code != SI_TIMER || (mark != kTimerMark && mark != kSystemCallTimerMark)) {
    return std::nullopt;
  }
  return {{.detail = 1 + static_cast<uint32_t>(info.si_overrun),
           .source = mark == kTimerMark ? wire::SampleSource::kTimer
                                        : wire::SampleSource::kSystemCallTimer}};
}

// The red zone is wanted because an epilog's rules still refer to slots that it has popped. It is
// known to be readable when this handler's frame lies just below it, or it is in the page of `sp`.
uintptr_t CopyStart(uintptr_t sp) {
  constexpr uintptr_t kLargestSignalFrame = 16 << 10;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uintptr_t start = (sp - unwind::kRedZoneBytes) & ~(kWordBytes - 1);
  const bool same_stack = here < sp && sp - here < kLargestSignalFrame;
  return same_stack ? start : std::max(start, sp & ~(base::kPageSize - 1));
}

bool CopyThread(wire::SampleRecord record, const unwind::Registers& registers, ucontext_t& context,
                const Attachment& attachment = {}, KnownStacks* known = nullptr) {
  record.time_ns = base::UnixNs();
  if (record.tid == 0) record.tid = static_cast<uint32_t>(syscall(SYS_gettid));

  const uintptr_t sp = registers.frame().sp;
  record.place = wire::PlaceOf(registers.frame().pc.address(), sp);
  const uintptr_t start = CopyStart(sp);
  const uintptr_t end = ReadableStackEnd(record.tid, sp);
  const size_t readable = end == sp ? 0 : (end - start) & ~(kWordBytes - 1);
  const size_t limit = g_handler.stack_bytes.load(std::memory_order_relaxed);
  const size_t bytes = std::min(readable, limit);
  record.truncated = bytes < readable ? 1 : 0;

  const CaptureHook hook = g_handler.hook.load(std::memory_order_acquire);
  const size_t room = CapturedWordsFor(limit - bytes);
  const uint32_t event_bytes = attachment.size();
  const size_t max_bytes =
      sizeof(RawSample) + room * kWordBytes + bytes + event_bytes + kLabelRoomBytes;
  return g_handler.lanes.Add(
      max_bytes, event_bytes == 0 ? record.ticks() : 0, [&](RawSample& sample) {
        const size_t words = hook == nullptr ? 0 : hook(&context, {sample.words(), room});
        if (known != nullptr) {
          record.detail =
              known->Find({record.tid, sp, {sample.words(), words}}, start + bytes, record.time_ns);
        }
        if (known != nullptr && record.detail != 0) {
          sample = {.record = record, .event_bytes = event_bytes, .use = attachment.use};
          attachment.CopyTo(sample);
          return AddLabels(sample, unwind::ThreadPointer());
        }
        sample = {record,
                  registers,
                  start,
                  static_cast<uint32_t>(bytes),
                  static_cast<uint32_t>(words),
                  event_bytes,
                  attachment.use};
        std::memcpy(sample.words() + words, reinterpret_cast<const void*>(start), bytes);
        attachment.CopyTo(sample);
        AddLabels(sample, unwind::ThreadPointer());
      });
}

void TakeSample(wire::SampleRecord record, ucontext_t& context) {
  const bool leaving = record.source != wire::SampleSource::kPerf &&
                       unwind::IsLeavingSystemCall(context.uc_mcontext, IsReadable);
  record.leaving_system_call = leaving ? 1 : 0;
  if (record.source == wire::SampleSource::kSystemCallTimer && record.leaving_system_call == 0) {
    return;
  }
  CopyThread(record, unwind::Registers::FromSignal(context.uc_mcontext), context);
  SampleRunningHolder(record.ticks(), context);
}

// No lane has this much room.
void CountAsDropped(const wire::SampleRecord& record) {
  g_handler.lanes.Add(Lanes::kBytes + 1, record.ticks(), [](RawSample& /*sample*/) {});
}

void PassOn(int signal, siginfo_t* info, void* context) {
  g_handler.passed_on_ns.store(base::MonotonicNs(), std::memory_order_relaxed);
  const struct sigaction& previous = g_handler.previous;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) return;
  if ((previous.sa_flags & SA_SIGINFO) == 0) {
    previous.sa_handler(signal);
  } else if (info != nullptr) {
    // One without its details may well be ours, and would make that handler fault.
    previous.sa_sigaction(signal, info, context);
  }
}

}  // namespace

uint32_t Attachment::size() const {
  size_t bytes = 0;
  for (const std::string_view part : parts) bytes += part.size();
  return static_cast<uint32_t>((bytes + kWordBytes - 1) & ~(kWordBytes - 1));
}

void Attachment::CopyTo(RawSample& sample) const {
  char* out = reinterpret_cast<char*>(&sample) + sample.event_offset();
  for (const std::string_view part : parts) out = std::copy(part.begin(), part.end(), out);
}

// The context's address escapes, so this frame stays in place while it is copied.
[[gnu::noinline]] bool TakeEventSample(const Attachment& attachment) {
  ucontext_t context{};
  unwind::CaptureFrame(context.uc_mcontext);
  return CopyThread({}, unwind::Registers::FromSignal(context.uc_mcontext), context, attachment);
}

// With a frame pointer of its own, all that a walk starts from follows from the stack's words.
[[gnu::noinline]] bool TakeRepeatedSample(const Attachment& attachment, uint32_t tid,
                                          KnownStacks& known) {
  asm volatile("" : : "r"(__builtin_frame_address(0)));
  ucontext_t context{};
  unwind::CaptureFrame(context.uc_mcontext);
  return CopyThread({.tid = tid}, unwind::Registers::FromSignal(context.uc_mcontext), context,
                    attachment, &known);
}

bool TakeSampleAt(ucontext_t& context, const Attachment& attachment) {
  return CopyThread({}, unwind::Registers::FromSignal(context.uc_mcontext), context, attachment);
}

bool AddWithoutStack(const Attachment& attachment) {
  const uint32_t event_bytes = attachment.size();
  return g_handler.lanes.Add(sizeof(RawSample) + event_bytes, 0, [&](RawSample& sample) {
    sample = {.event_bytes = event_bytes, .use = attachment.use};
    attachment.CopyTo(sample);
  });
}

// A library that has saved this handler may call it with less than the kernel gives.
void HandleSampleSignal(int signal, siginfo_t* info, void* context) {
  auto* const interrupted = static_cast<ucontext_t*>(context);
  if (const auto record = info != nullptr ? RecordFor(*info) : std::nullopt) {
    // Acquire: pairs with the store that starts a session, after the lanes have memory.
    if (!g_handler.sampling.load(std::memory_order_acquire)) return;
    if (interrupted == nullptr) return CountAsDropped(*record);
    const int saved_errno = errno;
    TakeSample(*record, *interrupted);
    errno = saved_errno;
  } else if (info == nullptr || interrupted == nullptr || !AnswerRollCall(*info, *interrupted)) {
    PassOn(signal, info, context);
  }
}

}  // namespace hotwick::agent
