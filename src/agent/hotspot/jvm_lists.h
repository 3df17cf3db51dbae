#pragma once

// What JVMTI lists with a local reference for each item. The references last as long as the list,
// and so do those that are made meanwhile. A list is empty if the JVM refuses it.

#include <algorithm>
#include <span>

#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

template <typename Item>
class JvmList {
 public:
  // ask(&count, &items) returns JVMTI's error.
  template <typename Ask>
  JvmList(jvmtiEnv* jvmti, JNIEnv* jni, Ask ask)
      : frame_(jni, 1), items_(jvmti), ok_(ask(&count_, items_.out()) == JVMTI_ERROR_NONE) {
    // Or -Xcheck:jni warns of that many references. It adds those that exist to what is asked for.
    if (jni->EnsureLocalCapacity(std::min(count_ + kSpare, kMostGranted)) != JNI_OK) {
      jni->ExceptionClear();
    }
  }

  bool ok() const { return ok_; }
  std::span<Item> view() const { return {items_.get(), ok_ ? static_cast<size_t>(count_) : 0}; }
  auto begin() const { return view().begin(); }
  auto end() const { return view().end(); }

 private:
  static constexpr jint kSpare = 64;
  static constexpr jint kMostGranted = 65'536;

  LocalFrame frame_;
  JvmtiOwned<Item> items_;
  jint count_ = 0;
  bool ok_;
};

inline JvmList<jclass> AllClasses(jvmtiEnv* jvmti, JNIEnv* jni) {
  return {jvmti, jni,
          [&](jint* count, jclass** all) { return jvmti->GetLoadedClasses(count, all); }};
}

// These two have no virtual threads.
inline JvmList<jthread> AllThreads(jvmtiEnv* jvmti, JNIEnv* jni) {
  return {jvmti, jni, [&](jint* count, jthread** all) { return jvmti->GetAllThreads(count, all); }};
}

inline JvmList<jvmtiStackInfo> AllStacks(jvmtiEnv* jvmti, JNIEnv* jni, jint max_frames) {
  return {jvmti, jni, [&](jint* count, jvmtiStackInfo** all) {
            return jvmti->GetAllStackTraces(max_frames, all, count);
          }};
}

}  // namespace hotwick::hotspot
