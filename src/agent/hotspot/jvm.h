#pragma once

#include <jvmti.h>

#include <optional>

#include "agent/hotspot/layout.h"
#include "agent/hotspot/signal/capture.h"
#include "agent/hotspot/vm_tables.h"
#include "base/jdk_faults.h"
#include "base/known_runtimes.h"
#include "base/text.h"

namespace hotwick::hotspot {

// What is known of the JVM from the agent's first call on. None of it changes.
struct Jvm {
  Jvm(JavaVM* java_vm, jvmtiEnv* environment);

  // Whether a boolean -XX option is on. The JVM settles some only as it starts.
  bool IsOn(std::string_view option, bool if_absent = false) const {
    const auto flag = tables.BooleanFlag(option);
    return flag ? *flag->value : if_absent;
  }

  bool is_newer_than_known() const { return java_version > base::kNewestJdk; }
  base::JdkRelease release() const { return base::JdkRelease::Of(version.view()); }

  JavaVM* vm;
  jvmtiEnv* jvmti;
  void* library;  // libjvm.so's handle.
  VmTables tables;
  base::Text<48> version;
  int java_version = 0;  // Such as 8 or 21.
  std::optional<Layout> layout;
  CallTraceFunction call_trace = nullptr;
};

// Memory that JVMTI has allocated.
template <typename T>
class JvmtiOwned {
 public:
  explicit JvmtiOwned(jvmtiEnv* jvmti, T* items = nullptr) : jvmti_(jvmti), items_(items) {}
  JvmtiOwned(const JvmtiOwned&) = delete;
  JvmtiOwned& operator=(const JvmtiOwned&) = delete;
  ~JvmtiOwned() { jvmti_->Deallocate(reinterpret_cast<unsigned char*>(items_)); }

  T** out() { return &items_; }
  T* get() const { return items_; }

 private:
  jvmtiEnv* jvmti_;
  T* items_;
};

inline std::string_view View(const JvmtiOwned<char>& text) {
  return text.get() == nullptr ? std::string_view() : text.get();
}

// Where the object of a local reference is, unless a collector has moved it since.
inline uintptr_t AddressOf(jobject local) {
  return *reinterpret_cast<const volatile uintptr_t*>(local);
}

// Null when memory has run out. That OutOfMemoryError is ours, and the program must not get it.
inline jweak NewWeak(JNIEnv* jni, jobject object) {
  jweak weak = jni->NewWeakGlobalRef(object);
  if (weak == nullptr) jni->ExceptionClear();
  return weak;
}

// Frees the local references that are made in its scope.
class LocalFrame {
 public:
  LocalFrame(JNIEnv* jni, jint capacity) : jni_(jni), pushed_(jni->PushLocalFrame(capacity) == 0) {
    if (!pushed_) jni_->ExceptionClear();
  }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() {
    if (pushed_) jni_->PopLocalFrame(nullptr);
  }

 private:
  JNIEnv* jni_;
  bool pushed_;
};

}  // namespace hotwick::hotspot
