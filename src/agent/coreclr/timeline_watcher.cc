#include "agent/coreclr/timeline_watcher.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "agent/coreclr/event_fields.h"
#include "agent/coreclr/throw_events.h"
#include "base/known_runtimes.h"

namespace hotwick::agent::coreclr {
namespace {

using wire::EventKind;

constexpr uint64_t kThreadingKeyword = 0x1'0000;
constexpr uint32_t kPoolAdjusted = 55;
constexpr uint64_t kPollPeriodNs = 250 * base::kNsPerMs;
// A program can catch OutOfMemoryException in a loop.
constexpr uint64_t kMostExhaustionsPerPoll = 16;

// None of these changes how code is compiled or how the heap is collected.
constexpr EventMask kCallbacks{info::kMonitorClassLoads | info::kMonitorSuspends};

void PostCounter(std::string_view name, uint64_t value) {
  if (value == wire::kNotKnown) return;
  Post({.kind = EventKind::kCounter,
        .tid = wire::kNoThread,
        .texts = {name},
        .numbers = {value, wire::kNotKnown, wire::kNotKnown}});
}

void OnPoolAdjusted(std::string_view payload) {
  constexpr uint32_t kStarvation = 6;
  EventFields fields(payload);
  fields.Read<double>();  // The throughput.
  const auto threads = fields.Read<uint32_t>();
  if (fields.Read<uint32_t>() != kStarvation) return;
  base::Text<80> message;
  message.Append("Work has waited too long, so the pool grows to ").AppendNumber(threads);
  Post({.kind = EventKind::kExhausted,
        .texts = {"thread pool", message.Append(" threads.").view()}});
}

// The runtime can hear of a thread's end after we have stopped counting it as ours.
bool HasAgentsName() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  return std::string_view(name.data()).starts_with("hotwick-");
}

}  // namespace

TimelineWatcher::TimelineWatcher(int runtime_major, EventPipe& pipe,
                                 const ThreadObjects& thread_objects, uint64_t launched_ns)
    : pipe_(pipe),
      thread_objects_(thread_objects),
      launched_ns_(launched_ns),
      knows_layouts_(runtime_major <= base::kNewestDotnet),
      caught_up_(launched_ns != 0),
      names_(runtime_major, pipe),
      code_(pipe, names_),
      pool_(pipe.info(), runtime_major, gc_.suspensions()),
      mask_(pipe),
      session_(pipe) {}

std::string_view TimelineWatcher::Start() {
  // A verbose level would bring an event for each 100 KB allocated.
  if (!session_.Start(GcTimeline::kKeyword | kThreadingKeyword | kExceptionKeyword,
                      EventSession::Level::kInformational, *this) ||
      !code_.Start()) {
    return "its runtime would not start an EventPipe session; end other traces of it and try again";
  }
  if (!g_notifications.timeline.Fill(*this) || !mask_.Take(kCallbacks)) {
    return "its runtime does not report what it does; leave out -e runtime";
  }
  if (launched_ns_ != 0) {
    Post({.kind = EventKind::kVmStart, .time_ns = launched_ns_, .tid = wire::kNoThread});
  }
  return {};
}

uint64_t TimelineWatcher::Poll() {
  exhaustions_ = 0;
  PostCounters();
  return kPollPeriodNs;
}

void TimelineWatcher::Finish() {
  PostCounters();
  Stop();
}

void TimelineWatcher::Stop() {
  mask_.Release();
  g_notifications.timeline.Empty();
  code_.Stop();
  session_.Stop();
}

// A suspension holds the lock of the list of threads.
bool TimelineWatcher::AwaitResumption() {
  ComObject* info = pipe_.info();
  return info != nullptr && !pipe_.exiting() &&
         ForEachListed(info, info::kEnumThreads, [](ThreadId /*thread*/) {});
}

// After an attach, a collection may be moving objects whose suspension we did not hear of.
bool TimelineWatcher::CatchUp() {
  if (!caught_up_ && thread_objects_.complete() && AwaitResumption()) {
    pool_.FindLoadedClasses();
    caught_up_ = true;
  }
  return caught_up_;
}

void TimelineWatcher::PostCounters() {
  constexpr int kTries = 3;
  PostCounter("heap_bytes", gc_.heap_bytes());
  PostCounter("heap_committed_bytes", gc_.committed_bytes());
  if (!knows_layouts_ || pipe_.exiting() || !CatchUp()) return;
  for (int tries = 0; tries < kTries; ++tries) {
    if (gc_.suspensions() % 2 != 0 && !AwaitResumption()) return;
    const auto reading = pool_.Read();
    if (!reading) continue;
    PostCounter("pool_threads", reading->threads);
    return PostCounter("pool_queue", reading->queued);
  }
}

void TimelineWatcher::OnEvent(const Event& event) {
  if (event.id == kPoolAdjusted) return OnPoolAdjusted(event.payload);
  if (event.id == kExceptionThrown) return OnThrown(event.payload);
  gc_.OnEvent(event, base::UnixNs());
}

// Inlined, its buffers would be on the stack for every event.
[[gnu::noinline]] void TimelineWatcher::OnThrown(std::string_view payload) {
  const Thrown thrown(payload);
  if (!thrown.is_out_of_memory()) return;
  if (++exhaustions_ > kMostExhaustionsPerPoll) return CountDropped(EventKind::kExhausted, 1);
  PostWithStack({.kind = EventKind::kExhausted, .texts = {"heap", thrown.Message().view()}});
}

void TimelineWatcher::OnThreadStarted(ThreadId thread, uint32_t tid, std::string_view name) {
  if (IsAgentThread(tid)) return;
  threads_.Keep(thread, tid, name);
  Post({.kind = EventKind::kThreadStart, .tid = tid, .texts = {name}});
}

void TimelineWatcher::OnThreadRenamed(ThreadId thread, uint32_t tid, std::string_view name) {
  threads_.Keep(thread, tid, name);
  Post({.kind = EventKind::kThreadRename, .tid = tid, .texts = {name}});
}

// A thread that the runtime did not make is buried later, by the finalizer's.
void TimelineWatcher::OnThreadEnded(ThreadId thread) {
  if (const auto kept = threads_.Take(thread)) {
    return Post({.kind = EventKind::kThreadEnd,
                 .tid = static_cast<uint32_t>(kept->owner),
                 .texts = {kept->name.view()}});
  }
  ComObject* info = pipe_.info();
  uint32_t tid = 0;
  if (info != nullptr && info::kGetThreadInfo(info, thread, &tid) &&
      tid == static_cast<uint32_t>(gettid()) && !HasAgentsName()) {
    Post({.kind = EventKind::kThreadEnd});
  }
}

void TimelineWatcher::OnAssemblyLoaded(uintptr_t assembly) {
  // The runtime starts up with the core library alone, and is ready when it loads another.
  if (launched_ns_ != 0 && ++assemblies_ == 2) Post({.kind = EventKind::kVmInit});
  code_.OnAssembly(EventKind::kAssemblyLoad, assembly);
}

void TimelineWatcher::OnClassLoaded(ClassId type) {
  names_.With(EventKind::kClassLoad, [&](CallbackNamer& namer) {
    const MethodName& name = namer.Type(type);
    code_.OnClassLoaded(type, name);
    if (!name.is_collectible) pool_.OnClassLoaded(type, name.text.view());
  });
}

}  // namespace hotwick::agent::coreclr
