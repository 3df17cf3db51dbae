#pragma once

// Posts the loading, preparation and unloading of classes.

#include <cstdint>

#include "agent/hotspot/jvm.h"
#include "base/array.h"
#include "base/flat_map.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

class ClassEvents {
 public:
  ClassEvents(const Jvm& jvm, jvmtiEnv* jvmti) : jvmti_(jvmti), unloads_(UnloadsOf(jvm)) {}

  bool MissesUnloads() const { return unloads_ == Unloads::kMissed; }

  void TurnOn(JNIEnv* jni);
  void Look(JNIEnv* jni);
  void TurnOff(JNIEnv* jni);

  void OnLoad(JNIEnv* jni, jclass type);
  void OnPrepare(JNIEnv* jni, jclass type);

 private:
  struct Mortal {
    jweak type;
    char* signature;  // JVMTI's memory.
  };

  enum class Unloads : uint8_t { kByEvent, kByFollowing, kMissed };

  static Unloads UnloadsOf(const Jvm& jvm);
  void SetUnloadEvent(bool on);
  void Follow(JNIEnv* jni, jclass type);
  void PostUnloaded(JNIEnv* jni, bool forget_others);
  jweak SwapUnprepared(std::string_view signature, jweak type);

  jvmtiEnv* jvmti_;
  const Unloads unloads_;
  uint64_t unloaded_ = 0;
  base::Mutex mutex_;  // The JVM is never called under it.
  base::FlatMap<jweak> unprepared_{size_t{1} << 16};
  base::Array<Mortal> mortals_{size_t{1} << 18};
};

}  // namespace hotwick::hotspot
