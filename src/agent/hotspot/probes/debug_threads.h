#pragma once

// The probed calls that are under way. A thread hears of exits and steps as briefly as it can: the
// JVM interprets all its code meanwhile, and from JDK 16 on keeps each object that is returned
// until the thread's next native call.

#include <jvmti.h>

#include <cstdint>
#include <optional>
#include <span>

#include "agent/hotspot/probes/debug_method.h"
#include "base/array.h"
#include "base/mutex.h"
#include "base/pages.h"

namespace hotwick::hotspot {

struct DebugVisit;

struct TypedValue {
  char type = 'V';  // As in DebugVariable.
  jvalue value{};

  bool is_reference() const { return type == 'L' || type == '['; }
};

struct OpenCall {
  const DebugMethod* method;
  jint depth;  // The count of frames, with its own.
  size_t first_saved;
  uint64_t start = 0;
  std::optional<uint64_t> duration;  // What FinishCall has said.
  uint32_t token = 0;
  jlocation last_step = 0;
  bool hears_steps = false;
  bool hears_exit = false;
  bool hears_exceptions = false;
  bool is_second_run = false;
};

// Of one thread, which may be virtual. It has at least one call, and only that thread uses it.
class ThreadCalls : public base::PageAllocated {
 public:
  // Null if the thread has no open call.
  static ThreadCalls* Of(const DebugVisit& visit);
  // Adds a call. Null when there is no room.
  static ThreadCalls* Open(const DebugVisit& visit, const DebugMethod& method, jint depth);
  // Ends the innermost call. With the last, this object passes to other threads.
  void Close(const DebugVisit& visit);

  OpenCall& innermost() { return calls_[calls_.size() - 1]; }
  // Enables the events that the innermost call hears, and disables the rest.
  void Listen(const DebugVisit& visit);

  // Keeps a value until the innermost call ends, and deletes its local reference.
  [[nodiscard]] bool Save(JNIEnv* jni, TypedValue value);
  std::span<const TypedValue> saved() { return saved_.view().subspan(innermost().first_saved); }

  // What is in flight, or null. Every exit is heard meanwhile.
  void SetException(JNIEnv* jni, jobject exception);
  jobject exception() const { return exception_; }

 private:
  friend class DebugThreads;

  void Forget(JNIEnv* jni, size_t first_saved);

  ThreadCalls* made_before_ = nullptr;
  ThreadCalls* next_free_ = nullptr;
  base::Array<OpenCall> calls_{size_t{1} << 20};
  base::Array<TypedValue> saved_{size_t{1} << 22};
  jobject exception_ = nullptr;
  bool hears_steps_ = false;
  bool hears_exit_ = false;
  bool hears_exceptions_ = false;
};

class DebugThreads {
 public:
  static constexpr size_t kMaxThreads = 4096;

  DebugThreads() = default;
  DebugThreads(const DebugThreads&) = delete;
  DebugThreads& operator=(const DebugThreads&) = delete;
  ~DebugThreads();

  // Null when there is no room.
  ThreadCalls* Take();
  void GiveBack(ThreadCalls* calls);
  // Lets go of what the calls in flight have saved. No thread may come afterwards.
  void Release(JNIEnv* jni);

 private:
  base::Mutex mutex_;
  ThreadCalls* last_made_ = nullptr;
  ThreadCalls* first_free_ = nullptr;
  size_t count_ = 0;
};

}  // namespace hotwick::hotspot
