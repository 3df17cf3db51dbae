#include "agent/core/dying_thread.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "agent/core/blocked_threads.h"
#include "agent/core/uncaught_exception.h"
#include "agent/signal/death.h"
#include "agent/signal/stack_extent.h"

namespace hotwick::agent {
namespace {

using base::kPageSize;
using unwind::Registers;

constexpr uintptr_t kWord = sizeof(uintptr_t);

// After an overflow, the stack pointer lies in the guard pages or beyond.
uintptr_t FirstReadable(const unwind::Memory& memory, uintptr_t address) {
  constexpr uintptr_t kLargestOvershoot = 1 << 20;
  for (uintptr_t at = address; at - address < kLargestOvershoot; at = (at | (kPageSize - 1)) + 1) {
    if (memory.Load(at)) return at;
  }
  return address;
}

// A handler may run on a stack that is not the thread's own, and whose top is not known.
size_t ReadableBytesAt(const unwind::Memory& memory, uintptr_t start, size_t limit) {
  uintptr_t end = start;
  while (end - start < limit && memory.Load(end)) end = (end | (kPageSize - 1)) + 1;
  return std::min(end - start, limit);
}

}  // namespace

DyingThread::DyingThread(RingOutput& output, const ProcessMemory& memory, StackWalker& walker)
    : output_(output),
      memory_(memory),
      walker_(walker),
      sample_(static_cast<RawSample*>(base::AllocatePages(Lanes::kBytes))) {}

DyingThread::~DyingThread() {
  if (sample_ != nullptr) base::FreePages(sample_, Lanes::kBytes);
}

bool DyingThread::Write() {
  if (g_death.death.exception != nullptr) {
    WriteException();
    return true;
  }
  if (sample_ == nullptr) return true;
  const RawSample& own = CopyStack(Registers::Only(g_death.death.caller));
  const auto signal = FindSignal(own);
  if (signal && WillSurvive(*signal)) return false;
  const StackWalker::Stack stack = walker_.WalkSample(own);
  WritePart(Part::kStack, BytesOfItems(stack.frames), stack.truncated);
  if (signal) {
    WritePart(Part::kSignal, wire::BytesOf(*signal));
    WriteSignalStack(*signal);
  }
  return true;
}

const RawSample& DyingThread::CopyStack(const Registers& registers) {
  const uintptr_t start =
      FirstReadable(memory_, (registers.frame().sp - unwind::kRedZoneBytes) & ~(kWord - 1));
  const size_t limit = g_handler.stack_bytes.load();
  const uintptr_t top = MainStackTop(g_death.tid).value_or(g_death.thread_pointer);
  const size_t whole =
      ReadableBytesAt(memory_, start, std::min(top - start, limit + kWord)) & ~(kWord - 1);
  const size_t bytes = std::min(whole, limit);

  const BlockedThread thread{memory_.route(), g_death.tid, g_death.thread_pointer, start, bytes};
  const size_t words =
      CaptureFromOutside(thread, {sample_->words(), CapturedWordsFor(limit - bytes)});
  *sample_ = {{.time_ns = base::UnixNs(), .tid = thread.tid, .truncated = bytes < whole},
              registers,
              start,
              static_cast<uint32_t>(bytes),
              static_cast<uint32_t>(words)};
  if (!memory_.Read(start, sample_->words() + words, bytes)) sample_->stack_bytes = 0;
  return *sample_;
}

// A stack has stale signal frames in its gaps, so only one that the walk comes to counts.
std::optional<wire::CrashSignal> DyingThread::FindSignal(const RawSample& sample) {
  const auto found = walker_.FindInterruption(sample);
  if (!found) return std::nullopt;
  const auto matches = [&](const std::optional<wire::CrashSignal>& signal) {
    return signal && Registers{signal->registers}.frame().pc.address() == found->pc;
  };
  if (const auto signal = SignalAt(found->callee_sp); matches(signal)) return signal;

  // .NET leaves the kernel's frame at the top of the alternate stack, and goes on elsewhere.
  const stack_t& alternate = g_death.alternate_stack;
  if ((alternate.ss_flags & SS_DISABLE) != 0) return std::nullopt;
  constexpr uintptr_t kAlignment = 16;
  constexpr uintptr_t kSmallestSignalFrame = sizeof(mcontext_t) / kAlignment * kAlignment;
  constexpr uintptr_t kLargestSignalFrame = 16 << 10;
  constexpr uintptr_t kStackOffset =
      unwind::kSignalUserContextOffset + offsetof(ucontext_t, uc_stack);
  const uintptr_t top =
      (reinterpret_cast<uintptr_t>(alternate.ss_sp) + alternate.ss_size) & ~(kAlignment - 1);
  for (uintptr_t depth = kSmallestSignalFrame;
       depth < std::min<uintptr_t>(alternate.ss_size, kLargestSignalFrame); depth += kAlignment) {
    const uintptr_t context = top - depth;
    // The kernel notes the alternate stack in each context.
    if (memory_.Load<void*>(context + kStackOffset) != alternate.ss_sp) continue;
    if (const auto signal = SignalAt(context); matches(signal)) return signal;
  }
  return std::nullopt;
}

std::optional<wire::CrashSignal> DyingThread::SignalAt(uintptr_t context) const {
  const auto machine = memory_.Load<mcontext_t>(context + unwind::kSignalContextOffset);
  const auto info = memory_.Load<siginfo_t>(context + unwind::kSignalInfoOffset);
  if (!machine || !info || !IsFatal(info->si_signo)) return std::nullopt;
  const Registers registers = Registers::FromSignal(*machine);
  wire::CrashSignal signal{.number = info->si_signo,
                           .code = info->si_code,
                           .registers = registers.values,
                           .flags = unwind::SavedFlags(*machine)};
  if (info->si_code > 0) {
    signal.address = reinterpret_cast<uintptr_t>(info->si_addr);
  } else {
    signal.sender = info->si_pid;
    signal.sent_by_itself = info->si_pid == getpid() ? 1 : 0;
  }
  const uintptr_t pc = registers.frame().pc.address();
  const size_t in_page = std::min(signal.instruction.size(), kPageSize - pc % kPageSize);
  for (const size_t size : {in_page, signal.instruction.size()}) {
    if (memory_.Read(pc, signal.instruction.data(), size)) signal.instruction_size = size;
  }
  return signal;
}

bool DyingThread::WillSurvive(const wire::CrashSignal& signal) const {
  if (signal.number != g_death.death.surrendered || signal.code > 0) return false;
  if (signal.number != SIGABRT) return true;
  // But abort() raises it again. Its return address is a few frames up.
  constexpr uintptr_t kAbortBytes = 512;
  constexpr uintptr_t kSearchBytes = 1024;
  const uintptr_t sp = Registers{signal.registers}.frame().sp;
  for (uintptr_t at = sp; at < sp + kSearchBytes; at += kWord) {
    const uintptr_t offset = unwind::WithoutSignature(memory_.Load(at).value_or(0)) -
                             reinterpret_cast<uintptr_t>(&abort);
    if (offset > 0 && offset < kAbortBytes) return false;
  }
  return true;
}

void DyingThread::WriteSignalStack(const wire::CrashSignal& signal) {
  const Registers registers{signal.registers};
  const bool jumped_astray = signal.number == SIGSEGV && signal.code > 0 &&
                             signal.code != SI_KERNEL &&
                             signal.address == registers.frame().pc.address();
  const RawSample& sample = CopyStack(registers);
  const auto stack = jumped_astray ? walker_.WalkFromCaller(sample) : walker_.WalkSample(sample);
  WritePart(Part::kSignalStack, BytesOfItems(stack.frames), stack.truncated);
}

void DyingThread::WriteException() {
  const UncaughtException& exception = *g_death.death.exception;
  Names& names = output_.names();
  std::array<wire::FrameId, UncaughtException::kMaxPlaces> frames;
  size_t count = 0;
  for (const UncaughtException::Place& place : exception.places.view()) {
    const auto symbol =
        names.Symbol(wire::SymbolRole::kMethod, place.method.view(), place.file.view());
    frames[count++] = names.Frame(symbol, wire::CodeForm::kUnknown, 0, place.line);
  }
  WritePart(Part::kExceptionType, exception.type.view());
  WritePart(Part::kExceptionMessage, exception.message.view());
  WritePart(Part::kStack, BytesOfItems<wire::FrameId>({frames.data(), count}), exception.truncated);
}

// The recorder says what is missing.
void DyingThread::WritePart(Part part, std::string_view tail, bool truncated) {
  (void)output_.Write(wire::CrashRecord{part, static_cast<uint8_t>(truncated ? 1 : 0)}, tail);
}

}  // namespace hotwick::agent
