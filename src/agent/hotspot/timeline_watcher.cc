#include "agent/hotspot/timeline_watcher.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "agent/core/agent.h"
#include "agent/hotspot/class_events.h"
#include "agent/hotspot/code_events.h"
#include "agent/hotspot/fork_join_pools.h"
#include "agent/hotspot/gc_pauses.h"
#include "agent/hotspot/heap_size.h"
#include "agent/hotspot/known_frames.h"
#include "agent/hotspot/orphaned_states.h"
#include "agent/hotspot/thread_events.h"
#include "wire/flight.h"

namespace hotwick::hotspot {
namespace {

using wire::EventKind;

constexpr uint64_t kPeriodNs = 300 * base::kNsPerMs;
// Safepoints outside collections are known only as totals, so this is how well they are placed.
constexpr uint64_t kSafepointPeriodNs = 50 * base::kNsPerMs;
// Nothing tells of a concurrent cycle's end, which is when to read the heap.
constexpr uint64_t kConcurrentPeriodNs = 20 * base::kNsPerMs;
// What each thread adds to the time between two looks at their names.
constexpr uint64_t kNamePeriodNs = base::kNsPerMs;

constexpr std::array kEarlyEvents = {
    JVMTI_EVENT_VM_START,
    JVMTI_EVENT_VM_INIT,
    JVMTI_EVENT_CLASS_LOAD,
    JVMTI_EVENT_CLASS_PREPARE,
    JVMTI_EVENT_COMPILED_METHOD_LOAD,
    JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
    JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
    JVMTI_EVENT_NATIVE_METHOD_BIND,
};
constexpr std::array kLiveEvents = {
    JVMTI_EVENT_THREAD_START,
    JVMTI_EVENT_THREAD_END,
    JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
    JVMTI_EVENT_GARBAGE_COLLECTION_START,
    JVMTI_EVENT_RESOURCE_EXHAUSTED,
};

// What the callbacks use. It is kept, as one may still be running when a session has ended.
struct Sources : base::PageAllocated {
  Sources(const Jvm& jvm, jvmtiEnv* environment)
      : jvmti(environment),
        release(jvm.release()),
        classes(jvm, environment),
        code(jvm, environment),
        threads(jvm, environment) {}

  jvmtiEnv* jvmti;
  base::JdkRelease release;
  ClassEvents classes;
  CodeEvents code;
  ThreadEvents threads;
  GcPauses* pauses = nullptr;
};
constinit Sources* g_sources = nullptr;

bool IsWanted() { return agent::Wanted(wire::EventGroup::kRuntime); }

// None of these changes the code that the JVM compiles.
jvmtiCapabilities Capabilities() {
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  capabilities.can_generate_native_method_bind_events = 1;
  capabilities.can_generate_garbage_collection_events = 1;
  capabilities.can_generate_resource_exhaustion_heap_events = 1;
  capabilities.can_generate_resource_exhaustion_threads_events = 1;
  return capabilities;
}

bool CanCrash(jvmtiEvent event) {
  switch (event) {
    case JVMTI_EVENT_COMPILED_METHOD_LOAD:
    case JVMTI_EVENT_COMPILED_METHOD_UNLOAD:
      return g_sources->release.CrashesOnCodeEvents();
    case JVMTI_EVENT_CLASS_LOAD:
    case JVMTI_EVENT_CLASS_PREPARE:
    case JVMTI_EVENT_THREAD_END:
      return g_sources->release.CrashesOnThreadEvents();
    default:
      return false;
  }
}

void SetEvents(std::span<const jvmtiEvent> events, jvmtiEventMode mode) {
  for (const jvmtiEvent event : events) {
    if (!CanCrash(event)) g_sources->jvmti->SetEventNotificationMode(mode, event, nullptr);
  }
}

void ReleaseEvents(JNIEnv* jni) {
  SetEvents(kEarlyEvents, JVMTI_DISABLE);
  SetEvents(kLiveEvents, JVMTI_DISABLE);
  g_sources->classes.TurnOff(jni);
  g_sources->threads.TurnOff();
  g_sources->code.End();
  const jvmtiCapabilities capabilities = Capabilities();
  g_sources->jvmti->RelinquishCapabilities(&capabilities);
}

void PostCounter(std::string_view name, uint64_t value) {
  agent::Post({.kind = EventKind::kCounter,
               .tid = wire::kNoThread,
               .texts = {name},
               .numbers = {value, wire::kNotKnown, wire::kNotKnown}});
}

void JNICALL OnExhausted(jvmtiEnv* jvmti, JNIEnv* /*jni*/, jint flags, const void* /*reserved*/,
                         const char* description) {
  if (!IsWanted()) return;
  const std::string_view resource = (flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP) != 0 ? "heap"
                                    : (flags & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0 ? "threads"
                                                                                      : "memory";
  const KnownFrames frames(jvmti);
  agent::PostWithStack({.kind = EventKind::kExhausted,
                        .texts = {resource, description == nullptr ? "" : description}});
}

jvmtiEventCallbacks Callbacks() {
  jvmtiEventCallbacks on{};
  on.VMStart = [](jvmtiEnv*, JNIEnv*) { agent::Post({.kind = EventKind::kVmStart}); };
  // The runtime's own callback has come first. A session that ended earlier could not clear up.
  on.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) {
    if (g_sources->pauses == nullptr) ReleaseEvents(jni);
  };
  on.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
    if (IsWanted()) g_sources->threads.OnStart(jni, thread);
  };
  on.ThreadEnd = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
    if (IsWanted()) g_sources->threads.OnEnd(jni, thread);
  };
  on.ClassLoad = [](jvmtiEnv*, JNIEnv* jni, jthread, jclass type) {
    if (IsWanted()) g_sources->classes.OnLoad(jni, type);
  };
  on.ClassPrepare = [](jvmtiEnv*, JNIEnv* jni, jthread, jclass type) {
    if (IsWanted()) g_sources->classes.OnPrepare(jni, type);
  };
  on.CompiledMethodLoad = [](jvmtiEnv*, jmethodID method, jint bytes, const void* code, jint,
                             const jvmtiAddrLocationMap*, const void*) {
    if (IsWanted()) g_sources->code.OnCompiled(method, reinterpret_cast<uintptr_t>(code), bytes);
  };
  on.CompiledMethodUnload = [](jvmtiEnv*, jmethodID, const void* code) {
    if (IsWanted()) g_sources->code.OnUnloaded(reinterpret_cast<uintptr_t>(code));
  };
  on.DynamicCodeGenerated = [](jvmtiEnv*, const char* name, const void*, jint bytes) {
    agent::Post({.kind = EventKind::kStub,
                 .texts = {name == nullptr ? "" : name},
                 .numbers = {static_cast<uint64_t>(bytes), wire::kNotKnown, wire::kNotKnown}});
  };
  on.NativeMethodBind = [](jvmtiEnv*, JNIEnv* jni, jthread, jmethodID method, void*, void**) {
    if (IsWanted()) g_sources->code.OnBound(jni, method);
  };
  on.GarbageCollectionStart = [](jvmtiEnv*) { g_sources->pauses->OnStart(); };
  on.GarbageCollectionFinish = [](jvmtiEnv*) { g_sources->pauses->OnFinish(); };
  on.ResourceExhausted = OnExhausted;
  return on;
}

class TimelineWatcher final : public JavaWatcher {
 public:
  TimelineWatcher(const Jvm& jvm, EarlyWatchers& early, const agent::WatchContext& context)
      : JavaWatcher(jvm, early, context, "hotwick-runtime") {}

 private:
  void BeforeJvm() override {
    launched_ = true;
    if (!Prepare()) return;
    g_sources->code.Begin();
    SetEvents(kEarlyEvents, JVMTI_ENABLE);
  }

  bool Prepare() {
    void* environment = nullptr;
    if (g_sources == nullptr && jvm_.vm->GetEnv(&environment, JVMTI_VERSION_1_1) == JNI_OK) {
      g_sources = new Sources(jvm_, static_cast<jvmtiEnv*>(environment));
    }
    const jvmtiCapabilities capabilities = Capabilities();
    const jvmtiEventCallbacks callbacks = Callbacks();
    return g_sources != nullptr &&
           g_sources->jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
           g_sources->jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) == JVMTI_ERROR_NONE;
  }

  std::string_view TurnOn(JNIEnv* jni) override {
    if (!Prepare()) return "its JVM does not tell of its work; record without -e runtime";
    if (g_sources->pauses == nullptr) g_sources->pauses = new GcPauses(jvm_);
    if (g_sources->pauses == nullptr) return "it has no memory to spare";
    if (launched_) agent::Post({.kind = EventKind::kVmInit});
    KnownFrames::Prepare();
    g_sources->code.Begin();
    g_sources->classes.TurnOn(jni);
    g_sources->threads.TurnOn(jni);
    GcPauses& pauses = *g_sources->pauses;
    pauses.Restart();
    SetEvents(kEarlyEvents, JVMTI_ENABLE);
    SetEvents(kLiveEvents, JVMTI_ENABLE);
    DisownOrphanedStates(jvm_);
    collections_.emplace(pauses.setup(), pauses.Safepoints(), base::UnixNs(), agent::Post);
    return {};
  }

  uint64_t Look(JNIEnv* jni) override {
    if (!collections_) return kPeriodNs;
    if (!std::exchange(noted_, true)) NoteWhatIsMissing();
    LookAtCollections(*collections_);
    LookAtSafepoints(*collections_, jni);
    const uint64_t now_ns = base::MonotonicNs();
    if (now_ns >= next_look_ns_) {
      next_look_ns_ = now_ns + kPeriodNs;
      PostCounters(jni);
      g_sources->classes.Look(jni);
    }
    if (now_ns >= next_names_ns_) {
      next_names_ns_ = now_ns + std::max(kPeriodNs, g_sources->threads.Look(jni) * kNamePeriodNs);
    }
    return collections_->IsConcurrent() ? kConcurrentPeriodNs : kSafepointPeriodNs;
  }

  void TurnOff(JNIEnv* jni) override {
    next_look_ns_ = next_names_ns_ = 0;
    Look(jni);
    pools_.reset();
    ReleaseEvents(jni);
    if (collections_) {
      LookAtCollections(*collections_);
      collections_->EndCycles({}, wire::kNotKnown);
    }
    g_sources->pauses->Stop();
  }

  void NoteWhatIsMissing() const {
    if (!g_sources->pauses->setup().has_counters) {
      context_.Note(
          "The JVM runs with -XX:-UsePerfData, so collections have no cause or generation, G1's "
          "have no sizes, and concurrent cycles and other safepoints are missing.");
    }
    if (g_sources->classes.MissesUnloads()) {
      context_.Note(
          "Unloaded classes are missing: on this JDK and collector, under -XX:-UsePerfData, to "
          "look for them would keep them loaded.");
    }
    if (g_sources->release.CrashesOnCodeEvents()) {
      context_.Note(
          "Compiled and unloaded code is missing, as its events can crash this JDK; run the "
          "program on 8u382, 11.0.11, 17 or a later update.");
    }
    if (g_sources->release.CrashesOnThreadEvents()) {
      context_.Note(
          "Loaded classes and the ends of threads are missing, as their events can crash this JDK; "
          "run the program on 21.0.2 or later.");
    }
  }

  void PostCounters(JNIEnv* jni) {
    if ((agent::SessionFeatures() & wire::kTellHeapLimit) != 0) {
      PostCounter("heap_limit_bytes", ReadHeapLimit(jvm_).value_or(wire::kNotKnown));
    }
    if (const auto heap = ReadHeapSize(jvm_)) {
      PostCounter("heap_bytes", heap->used);
      PostCounter("heap_committed_bytes", heap->committed);
    }
    if (!pools_ && !agent::SessionIsEnding()) pools_.emplace(jvm_, jni);
    if (const auto load = pools_ ? pools_->Read() : std::nullopt) {
      PostCounter("pool_threads", load->threads);
      PostCounter("pool_queue", load->queued);
    }
  }

  void LookAtCollections(GcTimeline& collections) const {
    GcPauses& pauses = *g_sources->pauses;
    while (const auto pause = pauses.Take()) collections.Add(*pause);
    if (!collections.InCycle()) return;
    const GcCause cause = pauses.Cause();
    const auto heap = ReadHeapSize(jvm_);
    if (pauses.empty()) collections.EndCycles(cause.view(), heap ? heap->used : wire::kNotKnown);
  }

  // A call into the JVM waits for the end of a safepoint, so totals that outlast one are whole.
  static void LookAtSafepoints(GcTimeline& collections, JNIEnv* jni) {
    const GcPauses& pauses = *g_sources->pauses;
    const SafepointTotals totals = pauses.Safepoints();
    jni->ExceptionClear();
    if (pauses.empty() && pauses.Safepoints() == totals) {
      collections.AddOtherSafepoints(totals, base::UnixNs());
    }
  }

  std::optional<ForkJoinPools> pools_;
  std::optional<GcTimeline> collections_;
  bool launched_ = false;
  bool noted_ = false;
  uint64_t next_look_ns_ = 0;
  uint64_t next_names_ns_ = 0;
};

}  // namespace

std::unique_ptr<agent::EventWatcher> NewTimelineWatcher(const Jvm& jvm, EarlyWatchers& early,
                                                        const agent::WatchContext& context) {
  return std::make_unique<TimelineWatcher>(jvm, early, context);
}

}  // namespace hotwick::hotspot
