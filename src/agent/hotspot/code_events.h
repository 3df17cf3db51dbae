#pragma once

// Posts what the JVM compiles, frees and binds.

#include <optional>

#include "agent/core/process_memory.h"
#include "agent/hotspot/code_cache.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

class CodeEvents {
 public:
  CodeEvents(const Jvm& jvm, jvmtiEnv* jvmti) : jvm_(jvm), jvmti_(jvmti) {}

  void Begin();
  void End();

  void OnCompiled(jmethodID method, uintptr_t code, uint64_t bytes);
  void OnUnloaded(uintptr_t code);
  void OnBound(JNIEnv* jni, jmethodID method) const;

 private:
  using Tier = base::Text<15>;

  Name NameOf(JNIEnv* jni, jmethodID method) const;
  Tier TierAt(uintptr_t code);
  void Free(char* name) const { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(name)); }

  const Jvm& jvm_;
  jvmtiEnv* jvmti_;
  base::Mutex mutex_;  // The JVM is never called under it.
  bool on_ = false;
  bool top_tier_is_graal_ = false;
  std::optional<agent::ProcessMemory> memory_;
  std::optional<CodeCache> cache_;
  // By the time that code is unloaded, its method may have gone.
  base::FlatMap<char*> names_{size_t{1} << 18};
};

}  // namespace hotwick::hotspot
