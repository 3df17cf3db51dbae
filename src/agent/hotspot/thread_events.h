#pragma once

// Posts the start, end and renaming of platform threads. The JVM does not tell of a renaming, so
// names are compared now and then, and as a thread ends.

#include <cstdint>

#include "agent/core/process_memory.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

class ThreadEvents {
 public:
  ThreadEvents(const Jvm& jvm, jvmtiEnv* jvmti) : jvm_(jvm), jvmti_(jvmti) {}

  // Comes before the others.
  void TurnOn(JNIEnv* jni);
  // Returns how many threads there are.
  size_t Look(JNIEnv* jni);
  void TurnOff();

  void OnStart(JNIEnv* jni, jthread thread);
  void OnEnd(JNIEnv* jni, jthread thread);

 private:
  enum class Stage : uint8_t { kLives, kEnds };

  Name NameOf(JNIEnv* jni, jthread thread) const;
  // Notes the name, and says whether the thread was known by another.
  bool IsRenamed(JNIEnv* jni, jthread thread, const Name& name, Stage stage);
  uint32_t TidOf(JNIEnv* jni, jthread thread) const;

  const Jvm& jvm_;
  jvmtiEnv* jvmti_;
  jfieldID name_ = nullptr;
  jfieldID id_ = nullptr;
  jfieldID address_ = nullptr;
  uintptr_t os_thread_ = 0;
  uintptr_t os_thread_id_ = 0;
  base::Mutex mutex_;  // The JVM is never called under it.
  base::FlatMap<uint64_t> name_hashes_{size_t{1} << 16};
};

}  // namespace hotwick::hotspot
