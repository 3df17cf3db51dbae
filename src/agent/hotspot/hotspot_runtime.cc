#include "agent/hotspot/hotspot_runtime.h"

#include <cstdlib>
#include <utility>

#include "agent/core/code_mapper.h"
#include "agent/hotspot/agent_threads.h"
#include "agent/hotspot/blob_mapper.h"
#include "agent/hotspot/blocked_capture.h"
#include "agent/hotspot/call_trace_walker.h"
#include "agent/hotspot/chunk_layout.h"
#include "agent/hotspot/class_lifetimes.h"
#include "agent/hotspot/exception_watcher.h"
#include "agent/hotspot/fatal_errors.h"
#include "agent/hotspot/known_frames.h"
#include "agent/hotspot/label_classes.h"
#include "agent/hotspot/oracle.h"
#include "agent/hotspot/orphaned_states.h"
#include "agent/hotspot/parked_watcher.h"
#include "agent/hotspot/probes/debug_prober.h"
#include "agent/hotspot/probes/prober.h"
#include "agent/hotspot/recompiler.h"
#include "agent/hotspot/signal/capture.h"
#include "agent/hotspot/table_walker.h"
#include "agent/hotspot/timeline_watcher.h"
#include "wire/messages.h"

namespace hotwick::hotspot {

using agent::Step;
using agent::Walk;

// A walker lives as long as its session, so its end is when to put the JVM back.
class HotSpotRuntime::SessionWalker final : public agent::ManagedWalker {
 public:
  SessionWalker(HotSpotRuntime& runtime, agent::Names& names, const unwind::Memory& process,
                std::unique_ptr<ManagedWalker> walker, std::unique_ptr<Recompiler> recompiler)
      : runtime_(runtime),
        names_(names),
        process_(process),
        walker_(std::move(walker)),
        recompiler_(std::move(recompiler)) {
    runtime_.OnWalkerMade(names, process);
  }
  ~SessionWalker() override { runtime_.OnWalkerGone(process_); }

  void BeginBatch() override {
    runtime_.threads_.SendNames(names_);
    walker_->BeginBatch();
    if (recompiler_ != nullptr) recompiler_->Advance();
  }
  Step StepOut(Walk& walk) override { return walker_->StepOut(walk); }
  bool Resume(Walk& walk) override { return walker_->Resume(walk); }
  Step EndWalk(Walk& walk, Step ending) override { return walker_->EndWalk(walk, ending); }
  wire::SymbolId NameType(agent::Names& names, std::string_view signature) override {
    return names.Symbol(wire::SymbolRole::kType, TypeName(signature).view());
  }

 private:
  HotSpotRuntime& runtime_;
  agent::Names& names_;
  const unwind::Memory& process_;
  std::unique_ptr<ManagedWalker> walker_;
  std::unique_ptr<Recompiler> recompiler_;
};

HotSpotRuntime::HotSpotRuntime(JavaVM* vm, jvmtiEnv* jvmti)
    : jvm_(vm, jvmti),
      walking_(ChooseWalking(jvm_)),
      threads_(jvm_),
      debug_non_safepoints_(jvm_.tables.BooleanFlag("DebugNonSafepoints")) {
  ExpectLabelClasses(jvm_);
  ListenForFatalErrors(jvm_);
  if (walking_ == Walking::kTables) return;
  AskForSources(jvmti);
  KnownFrames::Prepare();
}

HotSpotRuntime::Walking HotSpotRuntime::ChooseWalking(const Jvm& jvm) {
  const char* setting = std::getenv("HOTWICK_HOTSPOT_WALKER");
  const std::string_view wanted = setting == nullptr ? "" : setting;
  if (!jvm.layout || wanted == "asgct") return Walking::kCallTrace;
  if (wanted == "oracle") return Walking::kOracle;
  return wanted == "compare" ? Walking::kBoth : Walking::kTables;
}

bool HotSpotRuntime::Start(std::string_view options, agent::Arrival arrival) {
  const bool attached = arrival == agent::Arrival::kAttach;
  void* jni = nullptr;
  if (attached) {
    agent::GiveWayToAttach(options);
    if (jvm_.vm->GetEnv(&jni, JNI_VERSION_1_6) == JNI_OK) {
      LearnSystemThreadGroup(jvm_.jvmti, static_cast<JNIEnv*>(jni));
    }
    live_.store(true);
    heap_watchers_.OnLive();
    early_watchers_.OnLive(nullptr);
  } else {
    heap_watchers_.OnLaunch();
  }
  if (!agent::InSession()) stubs_known_.store(false);
  if (!agent::StartSession(*this, options, arrival)) return false;
  // It was refused, and the session that goes on needs nothing done again.
  if (attached && !agent::InSessionOf(options)) return true;
  {
    const base::Mutex::Lock lock(events_mutex_);
    if (!agent::InSession()) return true;
    SetEvents(JVMTI_ENABLE);
  }
  if (!attached) early_watchers_.OnLaunched();
  if (jni != nullptr) OnLive(static_cast<JNIEnv*>(jni));
  return true;
}

void HotSpotRuntime::OnLive(JNIEnv* jni) {
  OnJvmHasHandlers();
  LearnSystemThreadGroup(jvm_.jvmti, jni);
  live_.store(true);
  if (StopEventsIfIdle()) return;
  UseClassCounters(jvm_.tables);
  LearnSystemLoader(jni);
  jvm_.jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  stubs_known_.store(true);
  LearnChunkLayout(jvm_, jni);
  if (walking_ != Walking::kTables) {
    MakeAllMethodIds(jvm_.jvmti, jni);
    g_capture.call_trace.store(walking_ == Walking::kOracle ? CopyGivenTrace : jvm_.call_trace);
  }
  threads_.CollectAll(jni);
  if (walking_ != Walking::kTables) DisownOrphanedStates(jvm_);
  FindLabelClasses(jni);
  lock_watchers_.OnLive();
  heap_watchers_.OnLive();
  early_watchers_.OnLive(jni);
}

void HotSpotRuntime::OnThreadStart(JNIEnv* jni, jthread thread) {
  if (!StopEventsIfIdle()) threads_.AnnounceCurrent(jni, thread);
}

void HotSpotRuntime::OnClassPrepare(jclass java_class) {
  if (!StopEventsIfIdle()) MakeMethodIds(jvm_.jvmti, java_class);
}

void HotSpotRuntime::OnExhausted(jint flags, const char* description) {
  if (!StopEventsIfIdle()) OnResourceExhausted(jvm_.jvmti, flags, description);
}

void HotSpotRuntime::SetEvents(jvmtiEventMode mode) {
  if (mode == JVMTI_ENABLE && !exhaustion_imports_) exhaustion_imports_.emplace(jvm_);
  const auto set = [&](jvmtiEvent event) {
    jvm_.jvmti->SetEventNotificationMode(mode, event, nullptr);
  };
  for (const jvmtiEvent event :
       {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START,
        JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_EVENT_GARBAGE_COLLECTION_START,
        JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_RESOURCE_EXHAUSTED,
        JVMTI_EVENT_DATA_DUMP_REQUEST}) {
    set(event);
  }
  if (mode == JVMTI_DISABLE) exhaustion_imports_.reset();
  if (walking_ == Walking::kTables) return;
  set(JVMTI_EVENT_CLASS_LOAD);  // AsyncGetCallTrace refuses to work without it.
  set(JVMTI_EVENT_CLASS_PREPARE);
  if (walking_ == Walking::kOracle) SetOracleEvents(jvm_.jvmti, mode);
}

// Only a Java thread may turn events off, and none is at hand when a session ends. So the first
// event that comes on one afterwards does it.
bool HotSpotRuntime::StopEventsIfIdle() {
  if (agent::InSession()) return false;
  const base::Mutex::Lock lock(events_mutex_);
  if (agent::InSession()) return false;
  SetEvents(JVMTI_DISABLE);
  return true;
}

agent::Runtime::Description HotSpotRuntime::Describe() {
  Description description{.name = "hotspot",
                          .version = jvm_.version.view(),
                          .hook = Capture,
                          .blocked_hook = CaptureBlocked};
  if (walking_ != Walking::kTables && jvm_.call_trace == nullptr) {
    description.refusal = "its JVM is not HotSpot; run the program on one, such as OpenJDK";
  } else if (JvmtiOwned<char> name(jvm_.jvmti);
             jvm_.jvmti->GetSystemProperty("java.vm.name", name.out()) == JVMTI_ERROR_NONE &&
             View(name).find("J9") != std::string_view::npos) {
    description.refusal = "it runs OpenJ9; run the program on a HotSpot JVM, such as OpenJDK";
  }
  return description;
}

std::unique_ptr<agent::ManagedWalker> HotSpotRuntime::NewWalker(
    agent::Names& names, const agent::ProcessMemory& memory) {
  std::unique_ptr<agent::ManagedWalker> walker;
  std::unique_ptr<Recompiler> recompiler;
  const bool recompile = WillRecompile(names);
  if (!jvm_.layout || walking_ == Walking::kCallTrace) {
    names.Note(jvm_.layout ? "Java stacks come from AsyncGetCallTrace, as HOTWICK_HOTSPOT_WALKER "
                             "asks; it fails more often, and can cut a stack without saying so."
                           : "This JVM's structures are not known to hotwick, so Java stacks come "
                             "from AsyncGetCallTrace; it fails more often, and can cut a stack "
                             "without saying so.");
    walker = NewCallTraceWalker(jvm_, names);
  } else if (walking_ != Walking::kTables) {
    if (walking_ == Walking::kOracle) {
      names.Note("HOTWICK_HOTSPOT_WALKER adds samples for checking, which stand for no CPU time.");
    }
    walker = NewComparingWalker(jvm_, *jvm_.layout, names, memory, old_code_);
  } else {
    auto tables = std::make_unique<TableWalker>(*jvm_.layout, names, memory, old_code_);
    if (tables != nullptr && recompile) {
      recompiler = std::make_unique<Recompiler>(jvm_.vm, memory, names, tables->methods());
      tables->sites().SetObserver(recompiler.get());
    }
    walker = std::move(tables);
  }
  if (walker == nullptr) return nullptr;
  g_capture.heap.store(memory.route());
  return std::make_unique<SessionWalker>(*this, names, memory, std::move(walker),
                                         std::move(recompiler));
}

std::unique_ptr<agent::EventWatcher> HotSpotRuntime::NewEventWatcher(
    wire::EventGroup group, const agent::WatchContext& context) {
  if (group == agent::kCodeGroup) return NewBlobMapper(jvm_, stubs_known_, context);
  switch (group) {
    case wire::EventGroup::kWall:
      return NewParkedWatcher(jvm_, live_, context);
    case wire::EventGroup::kLocks:
      return lock_watchers_.New(context);
    case wire::EventGroup::kExceptions:
      return NewExceptionWatcher(jvm_, early_watchers_, context);
    case wire::EventGroup::kRuntime:
      return NewTimelineWatcher(jvm_, early_watchers_, context);
    default:
      return nullptr;
  }
}

std::unique_ptr<agent::EventWatcher> HotSpotRuntime::NewProber(const agent::WatchContext& context) {
  if (UsesDebugEvents()) return NewDebugProber(jvm_, early_watchers_, context);
  return NewWeavingProber(jvm_, early_watchers_, context);
}

bool HotSpotRuntime::WillRecompile(agent::Names& names) const {
  if ((agent::SessionFeatures() & wire::kRecompile) == 0) return false;
  if (walking_ != Walking::kTables) {
    names.Note("--recompile did nothing, as it does not work with AsyncGetCallTrace.");
    return false;
  }
  if (debug_non_safepoints_ &&
      (debug_non_safepoints_->is_default || *debug_non_safepoints_->value)) {
    return true;
  }
  names.Note("--recompile did nothing, as new code would be no more exact.");
  return false;
}

// The compilers read the flag at the start of each compilation.
void HotSpotRuntime::OnWalkerMade(agent::Names& names, const unwind::Memory& process) {
  if (debug_non_safepoints_ && *debug_non_safepoints_->value) return;
  if (!debug_non_safepoints_ || !debug_non_safepoints_->is_default) {
    names.Note(
        "DebugNonSafepoints is off, so time in inlined methods may be given to their neighbours; "
        "start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
    old_code_.IncludeAll();
    return;
  }
  *debug_non_safepoints_->value = true;
  debug_non_safepoints_is_ours_ = true;
  if (!live_.load()) return;
  if (jvm_.layout && walking_ != Walking::kCallTrace) {
    old_code_.AfterFlagWentOn(*jvm_.layout, process);
  } else {
    names.Note(
        "In code that was compiled before the attach, time in inlined methods may be given to "
        "their neighbours; launch the program under hotwick, or start it with "
        "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
  }
}

void HotSpotRuntime::OnWalkerGone(const unwind::Memory& process) {
  g_capture.call_trace.store(nullptr);
  g_capture.heap.store({});
  ForgetClassCounters();
  if (std::exchange(debug_non_safepoints_is_ours_, false) && debug_non_safepoints_) {
    if (jvm_.layout) old_code_.BeforeFlagGoesOff(*jvm_.layout, process);
    *debug_non_safepoints_->value = false;
  }
  old_code_.EndSession();
}

}  // namespace hotwick::hotspot
