#pragma once

// The sampled exceptions whose message and catcher are still to be read. An exception can hold any
// amount of memory, so it is never kept alive: only the JVM's record of its frames is, within a
// cap.

#include <array>
#include <atomic>
#include <cstdint>

#include "agent/hotspot/catchers.h"
#include "agent/hotspot/jvm.h"
#include "base/array.h"
#include "base/mutex.h"

namespace hotwick::hotspot {

class OpenThrows {
 public:
  explicit OpenThrows(const Jvm& jvm) : jvm_(jvm), catchers_(jvm) {}

  // Comes before the others. False if this JVM's Throwable is not known.
  bool Learn(JNIEnv* jni);

  // These three are for a thread that makes an exception.
  bool HasTrace(JNIEnv* jni, jobject exception) const {
    return jni->GetObjectField(exception, backtrace_) != nullptr;
  }
  // Reads the message of its previous one, which the next collection may free.
  void ReadPrevious(JNIEnv* jni);
  // Once the trace is filled in. The event of `key` will be closed, whatever happens.
  void Add(JNIEnv* jni, uint64_t key, jobject exception, bool of_null);

  // The rest is for the watcher's thread. After the last look, what is added is closed at once.
  void Look(JNIEnv* jni, bool last);
  bool SomeLostTexts() const { return lost_texts_.load(); }

 private:
  static constexpr size_t kMostOpen = size_t{1} << 15;

  struct Open {
    uint64_t key = 0;
    jweak exception = nullptr;
    jweak type = nullptr;
    jobject backtrace = nullptr;  // A global reference, if its `chunks` have found room.
    char* message = nullptr;      // Both are JVMTI's memory.
    char* catcher = nullptr;
    uint32_t chunks = 0;
    uint32_t looks = 0;
    bool of_null = false;   // It is a NullPointerException, which the JVM has yet to describe.
    bool was_read = false;  // It had no message then, if it has none now.
  };
  struct Newest {
    std::atomic<bool> is_there = false;
    Open open;
  };

  Newest& NewestOf(JNIEnv* jni);
  void Queue(JNIEnv* jni, Open open, Newest* newest);
  void KeepBacktrace(JNIEnv* jni, jobject exception, Open& open);
  void DropBacktrace(JNIEnv* jni, Open& open);
  bool ReadMessage(JNIEnv* jni, Open& open) const;
  void DescribeNull(JNIEnv* jni, Open& open);
  void FindCatcher(JNIEnv* jni, Open& open);
  void CloseOrKeep(JNIEnv* jni, Open& open, bool last);
  void Close(JNIEnv* jni, Open& open);
  char* Copy(const Name& text) const;

  const Jvm& jvm_;
  jfieldID message_ = nullptr;
  jfieldID backtrace_ = nullptr;
  jfieldID depth_ = nullptr;
  jint (*depth_on_8_)(JNIEnv*, jobject) = nullptr;
  jstring (*describe_null_)(JNIEnv*, jobject) = nullptr;
  std::atomic<uint32_t> kept_chunks_ = 0;
  std::atomic<bool> lost_texts_ = false;

  base::Mutex mutex_;  // For the next three. The JVM is never called under it.
  bool ended_ = false;
  std::array<Newest, 256> newest_;  // Of each thread; several may share one.
  base::Array<Open> earlier_{kMostOpen};

  // The watcher's own.
  Catchers catchers_;
  base::Array<Open> taken_{kMostOpen};
  base::Array<Open> silent_{kMostOpen};
  int null_messages_at_exit_ = 0;
};

}  // namespace hotwick::hotspot
