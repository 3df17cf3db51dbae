#include "agent/hotspot/java_threads.h"

#include <pthread.h>

#include <climits>
#include <span>

#include "agent/core/agent.h"
#include "agent/core/process_memory.h"
#include "agent/hotspot/blocked_capture.h"
#include "agent/hotspot/jvm_lists.h"

namespace hotwick::hotspot {
namespace {

constexpr uintptr_t kLargestJavaThread = 16 << 10;

void AddJavaThreadType(uintptr_t vtable) {
  for (std::atomic<uintptr_t>& type : g_capture.java_thread_types) {
    uintptr_t known = 0;
    if (type.compare_exchange_strong(known, vtable) || known == vtable) return;
  }
}

void AddCurrentThreadType(JNIEnv* jni) {
  AddJavaThreadType(
      *reinterpret_cast<const uintptr_t*>(reinterpret_cast<uintptr_t>(jni) - g_capture.jni_offset));
}

bool LayoutIsKnown() { return g_capture.java_thread_types[0].load() != 0; }

}  // namespace

bool JavaThreads::LearnLayout(JNIEnv* jni) {
  if (LayoutIsKnown()) return true;
  // FindClass could run a class loader.
  jthread current = nullptr;
  if (jvm_.jvmti->GetCurrentThread(&current) != JVMTI_ERROR_NONE) return false;
  address_field_ = jni->GetFieldID(jni->GetObjectClass(current), "eetop", "J");
  if (address_field_ == nullptr) {
    jni->ExceptionClear();
    return false;
  }
  const auto thread = static_cast<uintptr_t>(jni->GetLongField(current, address_field_));
  const uintptr_t jni_offset = reinterpret_cast<uintptr_t>(jni) - thread;
  if (jni_offset > kLargestJavaThread) return false;
  // The JVM made its key early, so the search ends before any key that was never made.
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    if (reinterpret_cast<uintptr_t>(pthread_getspecific(key)) != thread) continue;
    LearnThreadSlot(key);
    g_capture.thread_key = key;
    g_capture.jni_offset = jni_offset;
    g_capture.anchor_offset = jvm_.layout ? jvm_.layout->calls.thread_anchor : 0;
    AddCurrentThreadType(jni);
    return true;
  }
  return false;
}

void JavaThreads::CollectAll(JNIEnv* jni) {
  const base::Mutex::Lock lock(mutex_);
  waiting_.Clear();
  const LocalFrame frame(jni, 16);
  if (!LearnLayout(jni)) return;
  const auto os_thread = jvm_.tables.Offset("JavaThread", "_osthread")
                             ? jvm_.tables.Offset("JavaThread", "_osthread")
                             : jvm_.tables.Offset("Thread", "_osthread");
  const auto thread_id = jvm_.tables.Offset("OSThread", "_thread_id");
  const agent::ProcessMemory memory;
  for (jthread thread : AllThreads(jvm_.jvmti, jni)) {
    const jlong address = jni->GetLongField(thread, address_field_);
    const auto vtable = memory.Load(address);
    const uintptr_t os_address = os_thread ? memory.Load(address + *os_thread).value_or(0) : 0;
    const uint32_t tid = thread_id ? memory.Load<uint32_t>(os_address + *thread_id).value_or(0) : 0;
    // A thread clears the field before it is freed, so what was read in between is its own.
    if (!vtable || jni->GetLongField(thread, address_field_) != address) continue;
    AddJavaThreadType(*vtable);
    Waiting named{tid};
    named.name.Append(NameOf(jni, thread).view());
    if (tid != 0 && !waiting_.Push(named)) break;
  }
  any_waiting_.store(true);
}

void JavaThreads::SendNames(agent::Names& names) {
  if (!any_waiting_.exchange(false)) return;
  const base::Mutex::Lock lock(mutex_);
  for (const Waiting& thread : waiting_) names.NameThread(thread.tid, thread.name.view());
  base::DiscardPages(waiting_.data(), waiting_.size() * sizeof(Waiting));
  waiting_.Clear();
}

void JavaThreads::AnnounceCurrent(JNIEnv* jni, jthread thread) const {
  if (LayoutIsKnown()) AddCurrentThreadType(jni);
  const Name name = NameOf(jni, thread);
  // When `main` returns, its thread attaches again to wait for the exit. Its past is still main's.
  if (name.view() != "DestroyJavaVM") agent::AnnounceThread(0, name.view());
}

Name JavaThreads::NameOf(JNIEnv* jni, jthread thread) const {
  jvmtiThreadInfo info{};
  Name name;
  if (jvm_.jvmti->GetThreadInfo(thread, &info) == JVMTI_ERROR_NONE) {
    AppendUtf8(name, View(JvmtiOwned(jvm_.jvmti, info.name)));
    jni->DeleteLocalRef(info.thread_group);
    jni->DeleteLocalRef(info.context_class_loader);
  }
  return name;
}

}  // namespace hotwick::hotspot
