#include "agent/coreclr/oracle.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <span>

#include "agent/core/agent.h"
#include "agent/signal/handler.h"

namespace hotwick::agent::coreclr {
namespace {

// The return addresses of the managed frames, the innermost first.
struct Snapshot {
  static constexpr uintptr_t kSeal = 0x6f7261636c655f31;

  uintptr_t seal = 0;  // kSeal plus its own address, only while the rest is true of the stack.
  size_t count = 0;
  std::array<uintptr_t, 1024> addresses;
};

Hresult AddFrame(FunctionId function, uintptr_t address, uintptr_t /*frame*/, uint32_t /*size*/,
                 void* /*context*/, void* data) {
  constexpr Hresult kAbort = 1;
  auto& snapshot = *static_cast<Snapshot*>(data);
  if (snapshot.count == snapshot.addresses.size()) return kAbort;
  if (function != 0) snapshot.addresses[snapshot.count++] = address;
  return kOk;
}

// A thread's signal to itself is handled before the call returns.
void SampleThisThread() {
  siginfo_t tick = {};
  tick.si_code = SI_TIMER;
  tick.si_value.sival_int = kTimerMark;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGRTMIN, &tick);
}

std::optional<Snapshot> FindSnapshot(const unwind::MemoryCopy& stack) {
  constexpr uintptr_t kReach = 2048;
  for (uintptr_t at = stack.start(); at < stack.start() + kReach; at += sizeof(uintptr_t)) {
    if (stack.Load(at) == Snapshot::kSeal + at) return stack.Load<Snapshot>(at);
  }
  return std::nullopt;
}

}  // namespace

bool IsOracleWanted() {
  const char* setting = std::getenv("HOTWICK_CORECLR_WALKER");  // NOLINT(concurrency-mt-unsafe)
  return setting != nullptr && std::string_view(setting) == "compare";
}

void SampleWithSnapshot(ComObject* info) {
  Snapshot snapshot;
  if (!InSession() || !info::kDoStackSnapshot(info, 0, AddFrame, 0, &snapshot, nullptr, 0) ||
      snapshot.count == 0) {
    return;
  }
  volatile uintptr_t& seal = snapshot.seal;
  seal = Snapshot::kSeal + reinterpret_cast<uintptr_t>(&snapshot);
  SampleThisThread();
  seal = 0;
}

void Oracle::Saw(const Site& site) {
  // The runtime leaves out methods that have no metadata.
  if (!site.dynamic) (void)seen_.Push(site.symbol);
}

void Oracle::EndWalk(Walk& walk, Step ending) {
  Judge(walk, ending);
  seen_.Clear();
}

Site Oracle::SiteAt(uintptr_t return_address, const Walk& walk) {
  const auto pc = unwind::ProgramCounter::AfterCall(return_address);
  const CodeMap::Witness witness{walk.time_ns, true};
  if (const auto site = code_.Recall(pc, witness)) return *site;
  return code_.Learn(pc, witness).value_or(Site{});
}

void Oracle::Judge(Walk& walk, Step ending) {
  const auto snapshot = FindSnapshot(walk.stack);
  if (!snapshot) return;
  const auto theirs = std::span(snapshot->addresses).first(snapshot->count);
  // Methods are compared, and not addresses: the runtime's is not exact around a call of native
  // code.
  const auto symbol_at = [&](uintptr_t address) { return SiteAt(address, walk).symbol; };
  const bool same = ending.outcome == Step::Outcome::kRoot &&
                    std::ranges::equal(seen_, theirs, {}, {}, symbol_at);
  const auto is_unnamed = [&](uintptr_t address) {
    return symbol_at(address) == wire::SymbolId::kNone;
  };
  // An unload that did not wait leaves the runtime's own addresses without names to compare.
  if (!same && !code_.IsFresh(walk.time_ns) && std::ranges::any_of(theirs, is_unnamed)) {
    walk.Push(names_.StubFrame("[too old to compare]"));
    return;
  }
  if (!same) {
    walk.Push(names_.StubFrame("[by the tables]"));
    for (const uintptr_t address : theirs) walk.Push(SiteAt(address, walk).frame);
  }
  walk.Push(names_.StubFrame(same ? "[walks agree]" : "[walks differ]"));
}

}  // namespace hotwick::agent::coreclr
