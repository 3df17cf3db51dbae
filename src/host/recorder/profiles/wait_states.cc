#include "host/recorder/profiles/wait_states.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <optional>

#include "arch/host/recorder/machine.h"

namespace hotwick::recorder {
namespace {

using recording::FrameKind;

constexpr std::string_view kBlocked = "blocked";
constexpr std::string_view kWaiting = "waiting";
constexpr std::string_view kSleeping = "sleeping";
constexpr std::string_view kIo = "io";

struct SystemCall {
  int32_t number;
  std::string_view name;
  std::string_view state;
};

// clang-format off
#define CALL(name, state) SystemCall{SYS_##name, #name, state}
constexpr std::array kSystemCalls = {
    CALL(futex, kWaiting), CALL(restart_syscall, kWaiting), CALL(wait4, kWaiting),
    CALL(waitid, kWaiting), CALL(rt_sigsuspend, kWaiting),
    CALL(rt_sigtimedwait, kWaiting), CALL(semop, kWaiting), CALL(semtimedop, kWaiting),
    CALL(clone, kWaiting), CALL(clone3, kWaiting),
    CALL(membarrier, kWaiting),
    CALL(nanosleep, kSleeping), CALL(clock_nanosleep, kSleeping),
    CALL(flock, kBlocked), CALL(fcntl, kBlocked), CALL(mmap, kBlocked), CALL(munmap, kBlocked),
    CALL(mprotect, kBlocked), CALL(madvise, kBlocked), CALL(mremap, kBlocked), CALL(brk, kBlocked),
    CALL(epoll_pwait, kIo), CALL(epoll_pwait2, kIo),
    CALL(ppoll, kIo), CALL(pselect6, kIo),
    CALL(read, kIo), CALL(readv, kIo), CALL(pread64, kIo), CALL(preadv, kIo), CALL(preadv2, kIo),
    CALL(write, kIo), CALL(writev, kIo), CALL(pwrite64, kIo), CALL(pwritev, kIo),
    CALL(pwritev2, kIo), CALL(accept, kIo), CALL(accept4, kIo), CALL(connect, kIo),
    CALL(recvfrom, kIo), CALL(recvmsg, kIo), CALL(recvmmsg, kIo), CALL(sendto, kIo),
    CALL(sendmsg, kIo), CALL(sendmmsg, kIo), CALL(sendfile, kIo), CALL(splice, kIo),
    CALL(copy_file_range, kIo), CALL(fsync, kIo), CALL(fdatasync, kIo), CALL(msync, kIo),
    CALL(sync_file_range, kIo), CALL(fallocate, kIo), CALL(ftruncate, kIo),
    CALL(openat, kIo), CALL(close, kIo), CALL(newfstatat, kIo),
    CALL(statx, kIo), CALL(getdents64, kIo), CALL(renameat, kIo),
    CALL(unlinkat, kIo), CALL(ioctl, kIo),
    CALL(io_getevents, kIo), CALL(io_uring_enter, kIo), CALL(msgrcv, kIo), CALL(msgsnd, kIo),
    CALL(mq_timedreceive, kIo), CALL(mq_timedsend, kIo), CALL(getrandom, kIo),
    HOTWICK_OWN_SYSTEM_CALLS
};
#undef CALL
// clang-format on

struct Sign {
  std::string_view part;  // Of a frame's name.
  std::string_view state;
};

// In the code that the innermost managed frame has called.
constexpr auto kNativeSigns = std::to_array<Sign>({
    {"nanosleep", kSleeping},
    {"pthread_mutex_lock", kBlocked},
    {"pthread_mutex_timedlock", kBlocked},
    {"pthread_rwlock_", kBlocked},
    {"lll_lock_wait", kBlocked},
    {"ObjectMonitor::enter", kBlocked},
    {"ObjectMonitor::EnterI", kBlocked},
    {"ObjectMonitor::ReenterI", kBlocked},
    {"ObjectMonitor::reenter", kBlocked},
    {"SafepointSynchronize::block", kBlocked},
    {"Mutex::lock", kBlocked},
});

// In the class library's frames at the top of the stack.
constexpr auto kLibrarySigns = std::to_array<Sign>({
    {"java.lang.Thread.sleep", kSleeping},
    {"sun.nio.ch.Poller.poll", kIo},
    {"java.util.concurrent.locks.ReentrantLock.", kBlocked},
    {"java.util.concurrent.locks.ReentrantReadWriteLock$ReadLock.", kBlocked},
    {"java.util.concurrent.locks.ReentrantReadWriteLock$WriteLock.", kBlocked},
    {"java.util.concurrent.locks.StampedLock.", kBlocked},
    {"System.Threading.Thread.Sleep", kSleeping},
    {"System.Threading.Monitor.Enter", kBlocked},
    {"System.Threading.Monitor.ReliableEnter", kBlocked},
    {"System.Threading.Monitor.TryEnter", kBlocked},
    {"System.Threading.Lock.", kBlocked},
    {"System.Threading.LowLevelLock.", kBlocked},
    {"System.Threading.SpinLock.", kBlocked},
    {"System.Threading.ReaderWriterLock", kBlocked},
});

// The class library's methods that call the runtime to wait on purpose have one of these.
constexpr auto kWaitWords = std::to_array<std::string_view>({"wait", "Wait", "park", "Join"});

bool Has(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

bool IsInLibrary(std::string_view name) {
  constexpr auto kPrefixes =
      std::to_array<std::string_view>({"java.", "jdk.", "sun.", "System.", "Interop."});
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

const SystemCall* FindSystemCall(int32_t number) {
  const auto* call = std::ranges::find(kSystemCalls, number, &SystemCall::number);
  return call != kSystemCalls.end() ? call : nullptr;
}

// `stack` ends with a managed frame.
std::optional<std::string_view> StateByLibrary(std::span<const uint32_t> stack,
                                               const recording::Writer& writer) {
  for (size_t depth = stack.size(); depth > 0; --depth) {
    const std::string_view name = writer.NameOf(stack[depth - 1]);
    if (!IsInLibrary(name)) break;
    for (const Sign& sign : kLibrarySigns) {
      if (name.starts_with(sign.part)) return sign.state;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view NameOfSystemCall(int32_t number) {
  const SystemCall* call = FindSystemCall(number);
  if (call != nullptr) return call->name;
  return number < 0 ? "page_fault" : "";
}

std::string_view StateOfWait(int32_t system_call, std::span<const uint32_t> stack,
                             const recording::Writer& writer) {
  const SystemCall* call = FindSystemCall(system_call);
  if (call == nullptr) return kIo;
  // A timed wait goes on as restart_syscall once the process has been stopped and continued.
  if (system_call != SYS_futex && system_call != SYS_restart_syscall) return call->state;

  size_t depth = stack.size();
  for (; depth > 0 && writer.KindOf(stack[depth - 1]) != FrameKind::kManaged; --depth) {
    const std::string_view name = writer.NameOf(stack[depth - 1]);
    for (const Sign& sign : kNativeSigns) {
      if (Has(name, sign.part)) return sign.state;
    }
  }
  if (depth == 0 || depth == stack.size()) return kWaiting;
  if (const auto state = StateByLibrary(stack.first(depth), writer)) return *state;

  // A runtime's library may have no symbols. Code that enters it without asking to wait is kept
  // there by a monitor, a class's initialiser or a collection.
  const std::string_view caller = writer.NameOf(stack[depth - 1]);
  const bool asked = IsInLibrary(caller) &&
                     std::ranges::any_of(kWaitWords, [&](auto word) { return Has(caller, word); });
  return !asked && writer.KindOf(stack[depth]) == FrameKind::kRuntime ? kBlocked : kWaiting;
}

std::string_view StateOfPark(std::span<const uint32_t> stack, const recording::Writer& writer) {
  return StateByLibrary(stack, writer).value_or(kWaiting);
}

}  // namespace hotwick::recorder
