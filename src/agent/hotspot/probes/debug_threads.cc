#include "agent/hotspot/probes/debug_threads.h"

#include <utility>

#include "agent/hotspot/probes/debug_state.h"

namespace hotwick::hotspot {

ThreadCalls* ThreadCalls::Of(const DebugVisit& visit) {
  void* calls = nullptr;
  visit.jvmti->GetThreadLocalStorage(visit.thread, &calls);
  return static_cast<ThreadCalls*>(calls);
}

ThreadCalls* ThreadCalls::Open(const DebugVisit& visit, const DebugMethod& method, jint depth) {
  if (ThreadCalls* calls = Of(visit)) {
    return calls->calls_.Push({&method, depth, calls->saved_.size()}) ? calls : nullptr;
  }
  ThreadCalls* calls = visit.state.threads.Take();
  if (calls == nullptr) return nullptr;
  if (calls->calls_.Push({&method, depth, 0}) &&
      visit.jvmti->SetThreadLocalStorage(visit.thread, calls) == JVMTI_ERROR_NONE) {
    return calls;
  }
  calls->calls_.Clear();
  visit.state.threads.GiveBack(calls);
  return nullptr;
}

void ThreadCalls::Close(const DebugVisit& visit) {
  Forget(visit.jni, innermost().first_saved);
  calls_.Truncate(calls_.size() - 1);
  if (calls_.empty()) SetException(visit.jni, nullptr);
  Listen(visit);
  if (!calls_.empty()) return;
  visit.jvmti->SetThreadLocalStorage(visit.thread, nullptr);
  visit.state.threads.GiveBack(this);
}

void ThreadCalls::Listen(const DebugVisit& visit) {
  const auto set = [&](jvmtiEvent event, bool& is_on, bool wanted) {
    if (std::exchange(is_on, wanted) == wanted) return;
    visit.jvmti->SetEventNotificationMode(wanted ? JVMTI_ENABLE : JVMTI_DISABLE, event,
                                          visit.thread);
  };
  const OpenCall call = calls_.empty() ? OpenCall{} : innermost();
  set(JVMTI_EVENT_METHOD_EXIT, hears_exit_, call.hears_exit || exception_ != nullptr);
  set(JVMTI_EVENT_SINGLE_STEP, hears_steps_, call.hears_steps);
  set(JVMTI_EVENT_EXCEPTION, hears_exceptions_, call.hears_exceptions);
}

bool ThreadCalls::Save(JNIEnv* jni, TypedValue value) {
  if (!saved_.Push(value)) return false;
  if (!value.is_reference() || value.value.l == nullptr) return true;
  jobject held = saved_[saved_.size() - 1].value.l = jni->NewGlobalRef(value.value.l);
  jni->DeleteLocalRef(value.value.l);
  return held != nullptr;
}

void ThreadCalls::SetException(JNIEnv* jni, jobject exception) {
  if (exception_ != nullptr) jni->DeleteGlobalRef(exception_);
  exception_ = exception == nullptr ? nullptr : jni->NewGlobalRef(exception);
}

void ThreadCalls::Forget(JNIEnv* jni, size_t first_saved) {
  for (const TypedValue& saved : saved_.view().subspan(first_saved)) {
    if (saved.is_reference() && saved.value.l != nullptr) jni->DeleteGlobalRef(saved.value.l);
  }
  saved_.Truncate(first_saved);
}

DebugThreads::~DebugThreads() {
  while (last_made_ != nullptr) delete std::exchange(last_made_, last_made_->made_before_);
}

ThreadCalls* DebugThreads::Take() {
  const base::Mutex::Lock lock(mutex_);
  if (first_free_ != nullptr) return std::exchange(first_free_, first_free_->next_free_);
  ThreadCalls* made = count_ < kMaxThreads ? new ThreadCalls : nullptr;
  if (made == nullptr) return nullptr;
  ++count_;
  made->made_before_ = std::exchange(last_made_, made);
  return made;
}

void DebugThreads::GiveBack(ThreadCalls* calls) {
  const base::Mutex::Lock lock(mutex_);
  calls->next_free_ = std::exchange(first_free_, calls);
}

void DebugThreads::Release(JNIEnv* jni) {
  for (ThreadCalls* calls = last_made_; calls != nullptr; calls = calls->made_before_) {
    calls->Forget(jni, 0);
    calls->SetException(jni, nullptr);
  }
}

}  // namespace hotwick::hotspot
