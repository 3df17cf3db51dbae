#pragma once

#include <atomic>
#include <cstdint>

#include "agent/hotspot/probes/class_ledger.h"
#include "agent/hotspot/probes/class_shapes.h"
#include "agent/hotspot/probes/injected_exceptions.h"
#include "agent/hotspot/probes/injected_values.h"
#include "agent/hotspot/probes/loaded_class.h"
#include "agent/hotspot/probes/nearest_lines.h"
#include "agent/hotspot/probes/places.h"
#include "agent/hotspot/probes/watched_fields.h"
#include "base/pages.h"

namespace hotwick::hotspot {

// What a session's prober shares with the program's threads, which come through the JVM's events
// and through the bridge.
struct ProbeState : base::PageAllocated {
  ProbeState(const Jvm& java_vm, jvmtiEnv* environment)
      : jvm(java_vm), jvmti(environment), shapes(java_vm.jvmti) {}

  Java On(JNIEnv* jni) const { return {jvm, jvmti, jni}; }

  // Lets threads in.
  void Publish();
  // Keeps new threads out, and waits a while for the others. False if some are still inside, so
  // that this must never be destroyed: a debugger can hold a thread in any call into the JVM.
  [[nodiscard]] bool Withdraw();
  // Gives the JVM's references back, after a withdrawal.
  void Release(JNIEnv* jni);

  const Jvm& jvm;
  jvmtiEnv* const jvmti;
  Places places;
  ClassShapes shapes;
  ClassLedger ledger;
  WatchedFields fields;
  NearestLines lines;
  InjectedValues values;
  InjectedExceptions exceptions;
  std::atomic<bool> out_of_sites = false;
  std::atomic<uint64_t> last_load_ns = 0;  // When a class was last woven as it was loaded.
};

// Keeps the published state, if there is one, from being destroyed.
class StateUse {
 public:
  StateUse();
  StateUse(const StateUse&) = delete;
  StateUse& operator=(const StateUse&) = delete;
  ~StateUse();

  ProbeState* get() const { return state_; }

 private:
  ProbeState* state_;
};

}  // namespace hotwick::hotspot
