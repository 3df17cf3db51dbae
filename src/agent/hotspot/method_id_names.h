#pragma once

#include "agent/core/names.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/line_tables.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

// Lets MethodIdNames give files and lines.
void AskForSources(jvmtiEnv* jvmti);

// Names jmethodIDs, which are never reused. To ask JVMTI, its thread becomes a Java thread, unless
// it is one already.
class MethodIdNames {
 public:
  // `ring` is the lock of `names`, if the caller does not hold it. It is never held in the JVM.
  MethodIdNames(const Jvm& jvm, agent::Names& names, base::Mutex* ring = nullptr)
      : jvm_(jvm), names_(names), ring_(ring), lines_(names) {}
  MethodIdNames(const MethodIdNames&) = delete;
  MethodIdNames& operator=(const MethodIdNames&) = delete;
  ~MethodIdNames();

  wire::SymbolId Symbol(void* method) { return TableOf(method).symbol; }
  wire::FrameId Frame(const CallFrame& frame);

 private:
  LineTables::Table TableOf(void* method);
  bool Attach();
  LineTables::Table Ask(jmethodID method);
  template <typename Use>
  auto WithRing(Use use);

  const Jvm& jvm_;
  agent::Names& names_;
  base::Mutex* ring_;
  JNIEnv* jni_ = nullptr;
  bool attached_ = false;
  uint32_t renewals_ = 0;
  LineTables lines_;
  base::FlatMap<LineTables::Table> tables_{size_t{1} << 17};
};

}  // namespace hotwick::hotspot
