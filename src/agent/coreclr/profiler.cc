#include "agent/coreclr/profiler.h"

#include <csignal>

#include "agent/core/code_mapper.h"
#include "agent/coreclr/abort_guard.h"
#include "agent/coreclr/async_watcher.h"
#include "agent/coreclr/contention_watcher.h"
#include "agent/coreclr/exception_watcher.h"
#include "agent/coreclr/exhaustion.h"
#include "agent/coreclr/gc_detail.h"
#include "agent/coreclr/heap_mapper.h"
#include "agent/coreclr/heap_watcher.h"
#include "agent/coreclr/last_words.h"
#include "agent/coreclr/oracle.h"
#include "agent/coreclr/probes/prober.h"
#include "agent/coreclr/signal/thread_capture.h"
#include "agent/coreclr/timeline_watcher.h"
#include "agent/coreclr/walker.h"
#include "base/known_runtimes.h"
#include "base/text.h"

namespace hotwick::agent::coreclr {

constinit ThreadNames g_thread_names;

namespace {

constexpr int kOldestMajor = 8;

// The attach client knows both: the first means success, the second that there is no session.
constexpr auto kCancelActivation = static_cast<Hresult>(0x80131375);
constexpr auto kRecorderUnreachable = static_cast<Hresult>(0x800704c9);

// A walker lives as long as its session.
class SessionWalker final : public Walker {
 public:
  SessionWalker(const void* runtime_code, RuntimeGate& gate, int runtime_major, Names& names,
                const ProcessMemory& memory, bool compare)
      : Walker(gate, runtime_major, names, memory, compare), exhaustion_(runtime_code) {}

 private:
  ExhaustionImports exhaustion_;
};

}  // namespace

Hresult Profiler::Load(ComObject* unknown_info, std::string_view options, Arrival arrival) {
  const bool first = info_.load() == nullptr;
  if (!first && arrival == Arrival::kLaunch) return kCancelActivation;
  if (first && !MoveIn(unknown_info, arrival)) return kNoInterface;
  if (arrival == Arrival::kAttach) GiveWayToAttach(options);
  if (!InSession()) {
    launched_ns_ = arrival == Arrival::kLaunch ? base::UnixNs() : 0;
    pipe_.RenewPatience();
  }
  if (StartSession(*this, options, arrival)) return first ? kOk : kCancelActivation;
  if (first) {
    // The runtime frees the interface of a profiler that fails.
    gate_.SetInfo(nullptr);
    pipe_.Close();
    info_ = nullptr;
  }
  return arrival == Arrival::kLaunch ? kCancelActivation : kRecorderUnreachable;
}

bool Profiler::WantsMainSlot() const { return info_.load() == nullptr && IsGcDetailWanted(); }

bool Profiler::MoveIn(ComObject* unknown_info, Arrival arrival) {
  // None of these events changes how code is compiled or how the heap is collected.
  constexpr uint32_t kEvents =
      info::kMonitorModuleLoads | info::kMonitorAssemblyLoads | info::kMonitorThreads;
  constexpr uint32_t kOracleEvents = info::kEnableStackSnapshot | info::kMonitorJitCompilation |
                                     info::kEnableObjectAllocated | info::kMonitorObjectAllocated;
  // Allocations cannot be watched after an attach.
  compare_ = arrival == Arrival::kLaunch && IsOracleWanted();
  ComObject* info = nullptr;
  uint16_t minor = 0;
  uint16_t patch = 0;
  if (!kQueryInterface(unknown_info, &info::kInterface, &info) ||
      !info::kGetRuntimeInformation(info, nullptr, nullptr, &major_, &minor, &patch, nullptr, 0,
                                    nullptr, nullptr) ||
      !pipe_.Open(info, {kEvents | (compare_ ? kOracleEvents : 0),
                         info::kHighMonitorDynamicFunctionUnloads})) {
    return false;
  }
  // The recorder's word may come too late for this.
  if (arrival == Arrival::kLaunch && IsGcDetailWanted()) pipe_.Enable(kGcDetailEvents);
  base::Text<sizeof(version_) - 1> version;
  version.AppendNumber(major_).Append('.').AppendNumber(minor).Append('.').AppendNumber(patch);
  std::copy_n(version.c_str(), version.size() + 1, version_.begin());
  runtime_code_ = info->methods[0];
  KeepSignalThroughAbort(SIGRTMIN, runtime_code_);
  ListenForLastWords(runtime_code_);
  if (arrival == Arrival::kLaunch) thread_objects_.SetComplete();
  gate_.SetInfo(info);
  info_ = info;
  return true;
}

void Profiler::Attached() {
  ComObject* info = info_.load();
  if (info != nullptr && !shut_down_) thread_objects_.FindExisting(info);
  thread_objects_.SetComplete();
}

void Profiler::Shutdown() {
  TellTimeline(&TimelineListener::OnShutdown);
  pipe_.BeginExit();
  FinishSession();
  pipe_.Close();
  gate_.SetInfo(nullptr);
  shut_down_ = true;
}

void Profiler::ThreadStarted(ThreadId thread, uint32_t tid) {
  ThreadObjects::Started(thread, tid);
  g_thread_names.Started(thread, tid);
}

void Profiler::ThreadNamed(ThreadId thread, std::u16string_view name) {
  ComObject* info = info_.load();
  if (info != nullptr && !shut_down_) g_thread_names.Named(info, thread, name);
}

void Profiler::CollectionStarted(Generations collected, bool induced) {
  may_be_dumping_ = induced && collected.oldest() == Generations::kOldest;
  // A session can end before it has made the watcher that would turn these off.
  if (!InSession() && pipe_.IsEnabled(kGcDetailEvents)) pipe_.Disable(kGcDetailEvents);
  collections_.Call([&](auto& listener) { listener.OnCollectionStarted(collected); });
}

void Profiler::SampleAndCompare() {
  ComObject* info = info_.load();
  if (compare_ && info != nullptr && !shut_down_) SampleWithSnapshot(info);
}

void Profiler::ObjectAllocated() {
  constexpr uint32_t kPeriod = 1009;  // A prime, to fall in step with no loop.
  if (allocations_.fetch_add(1, std::memory_order_relaxed) % kPeriod == 0) SampleAndCompare();
}

Runtime::Description Profiler::Describe() {
  // The runtime blocks this signal while it is on its small alternate stack, where the frame of
  // any other signal would overflow it.
  return {.name = "coreclr",
          .version = version_.data(),
          .shared_signal = SIGRTMIN,
          .hook = CaptureThread,
          .blocked_hook = CaptureBlocked,
          .refusal = major_ < kOldestMajor ? "hotwick needs .NET 8 or later" : ""};
}

std::unique_ptr<ManagedWalker> Profiler::NewWalker(Names& names, const ProcessMemory& memory) {
  if (major_ > base::kNewestDotnet) {
    names.Note(
        "This .NET is newer than hotwick knows, so there are no lines, tiers, inlined methods or "
        "counters of the thread pool, and stacks break at any code whose layout has changed.");
  }
  return std::unique_ptr<ManagedWalker>(
      new SessionWalker(runtime_code_, gate_, major_, names, memory, compare_));
}

std::unique_ptr<HeapWatcher> Profiler::NewHeapWatcher(const HeapSettings& settings,
                                                      HeapReport& report) {
  return std::unique_ptr<HeapWatcher>(
      new ManagedHeapWatcher({major_, pipe_, thread_objects_, collections_}, settings, report));
}

std::unique_ptr<EventWatcher> Profiler::NewEventWatcher(wire::EventGroup group,
                                                        const WatchContext& context) {
  if (group == kCodeGroup) return NewHeapMapper(major_, pipe_, gate_, thread_objects_, context);
  switch (group) {
    case wire::EventGroup::kWall:
      return NewAsyncWatcher(major_, pipe_, context);
    case wire::EventGroup::kLocks:
      return std::unique_ptr<EventWatcher>(
          new ContentionWatcher(context, major_, pipe_, gate_, thread_objects_));
    case wire::EventGroup::kExceptions:
      return std::unique_ptr<EventWatcher>(new ExceptionWatcher(pipe_));
    case wire::EventGroup::kRuntime:
      return std::unique_ptr<EventWatcher>(
          new TimelineWatcher(major_, pipe_, thread_objects_, launched_ns_));
    default:
      return nullptr;
  }
}

std::unique_ptr<EventWatcher> Profiler::NewProber(const WatchContext& /*context*/) {
  return NewRejitProber(major_, launched_ns_ == 0 ? Arrival::kAttach : Arrival::kLaunch);
}

}  // namespace hotwick::agent::coreclr
