#pragma once

#include <atomic>

#include "agent/hotspot/probes/arena.h"
#include "agent/hotspot/probes/class_shapes.h"
#include "agent/hotspot/probes/debug_method.h"
#include "agent/hotspot/probes/debug_threads.h"
#include "agent/hotspot/probes/injected_values.h"
#include "agent/hotspot/probes/loaded_class.h"
#include "agent/hotspot/probes/nearest_lines.h"
#include "base/flat_map.h"
#include "base/mutex.h"
#include "base/pages.h"

namespace hotwick::hotspot {

// Whether the plan is to inject that fault.
bool ReturnsEarly();
bool Retries();

struct DebugField {
  const ClassShape* holder;
  const FieldShape* shape;
  bool is_static;
  agent::probes::SiteId site;
};

// What the prober of --debug shares with the program's threads, which come through JVMTI's events.
class DebugState : public base::PageAllocated {
 public:
  DebugState(const Jvm& java_vm, jvmtiEnv* environment)
      : jvm(java_vm), jvmti(environment), shapes(java_vm.jvmti) {}

  Java On(JNIEnv* jni) const { return {jvm, jvmti, jni}; }
  // Enables an event on all threads.
  void Listen(jvmtiEvent event) const {
    jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr);
  }

  // These two set the probe, unless it is set already. The method's spans must lie in `arena`.
  jvmtiError Add(const DebugMethod& method);
  jvmtiError Add(jclass holder, const DebugField& field);
  const DebugMethod* Find(jmethodID method);
  const DebugField* Find(const FieldShape& field);
  // For a cost that belongs to no site of its own.
  agent::probes::SiteId any_site() const { return any_site_.load(std::memory_order_relaxed); }

  // Lets threads in.
  void Publish();
  // Keeps new threads out, and waits a while for the others. False if some are still inside, so
  // that this must be neither released nor destroyed.
  [[nodiscard]] bool Withdraw();
  // Takes away the breakpoints and the watches. None is added afterwards.
  void ClearProbes(JNIEnv* jni);
  // Gives the JVM's references back.
  void Release(JNIEnv* jni);

  const Jvm& jvm;
  jvmtiEnv* const jvmti;
  Arena arena{size_t{32} << 20};
  ClassShapes shapes;
  NearestLines lines;
  InjectedValues values;
  DebugThreads threads;

 private:
  static constexpr size_t kMaxProbes = size_t{1} << 16;

  template <typename T>
  jvmtiError Keep(base::FlatMap<const T*>& table, const void* key, const T& item);

  std::atomic<agent::probes::SiteId> any_site_ = agent::probes::SiteId::kNone;
  base::Mutex mutex_;  // Never held during a call into the JVM.
  base::FlatMap<const DebugMethod*> methods_{kMaxProbes};
  base::FlatMap<const DebugField*> fields_{kMaxProbes};
  bool cleared_ = false;
};

// Keeps the published state, if there is one, from being released.
class DebugStateUse {
 public:
  DebugStateUse();
  DebugStateUse(const DebugStateUse&) = delete;
  DebugStateUse& operator=(const DebugStateUse&) = delete;
  ~DebugStateUse();

  DebugState* get() const { return state_; }

 private:
  DebugState* state_;
};

// One event, on the thread that caused it.
struct DebugVisit {
  DebugState& state;
  jvmtiEnv* jvmti;
  JNIEnv* jni;
  jthread thread;
};

}  // namespace hotwick::hotspot
