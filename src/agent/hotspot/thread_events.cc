#include "agent/hotspot/thread_events.h"

#include <span>
#include <utility>

#include "agent/core/shortfalls.h"
#include "agent/hotspot/java_strings.h"
#include "agent/hotspot/jvm_lists.h"
#include "agent/signal/events.h"
#include "base/hash.h"

namespace hotwick::hotspot {

using wire::EventKind;

void ThreadEvents::TurnOn(JNIEnv* jni) {
  const LocalFrame frame(jni, 4);
  jclass type = jni->FindClass("java/lang/Thread");
  if (type != nullptr) id_ = jni->GetFieldID(type, "tid", "J");
  if (id_ != nullptr) address_ = jni->GetFieldID(type, "eetop", "J");
  if (address_ != nullptr) name_ = jni->GetFieldID(type, "name", "Ljava/lang/String;");
  jni->ExceptionClear();
  const VmTables& tables = jvm_.tables;
  os_thread_ = tables.Offset("JavaThread", "_osthread")
                   .value_or(tables.Offset("Thread", "_osthread").value_or(0));
  os_thread_id_ = tables.Offset("OSThread", "_thread_id").value_or(0);
  Look(jni);
}

size_t ThreadEvents::Look(JNIEnv* jni) {
  const auto threads = AllThreads(jvmti_, jni);
  for (jthread thread : threads) {
    const Name name = NameOf(jni, thread);
    if (!IsRenamed(jni, thread, name, Stage::kLives)) continue;
    agent::Post(
        {.kind = EventKind::kThreadRename, .tid = TidOf(jni, thread), .texts = {name.view()}});
  }
  return threads.view().size();
}

void ThreadEvents::TurnOff() {
  const base::Mutex::Lock lock(mutex_);
  name_hashes_.Clear();
}

void ThreadEvents::OnStart(JNIEnv* jni, jthread thread) {
  const Name name = NameOf(jni, thread);
  IsRenamed(jni, thread, name, Stage::kLives);
  agent::Post({.kind = EventKind::kThreadStart, .texts = {name.view()}});
}

void ThreadEvents::OnEnd(JNIEnv* jni, jthread thread) {
  const Name name = NameOf(jni, thread);
  if (IsRenamed(jni, thread, name, Stage::kEnds)) {
    agent::Post({.kind = EventKind::kThreadRename, .texts = {name.view()}});
  }
  agent::Post({.kind = EventKind::kThreadEnd, .texts = {name.view()}});
}

// GetThreadInfo would hold up every virtual thread that mounts or unmounts meanwhile.
Name ThreadEvents::NameOf(JNIEnv* jni, jthread thread) const {
  return name_ == nullptr ? Name() : ReadTextField(jni, thread, name_);
}

bool ThreadEvents::IsRenamed(JNIEnv* jni, jthread thread, const Name& name, Stage stage) {
  if (name_ == nullptr) return false;
  const auto id = static_cast<uint64_t>(jni->GetLongField(thread, id_));
  const uint64_t hash = base::HashText(name.view());
  const base::Mutex::Lock lock(mutex_);
  const uint64_t* known = name_hashes_.Find(id);
  const bool renamed = known != nullptr && *known != hash;
  // A look can put back a thread that has just ended, so the table may fill.
  if (name_hashes_.full()) {
    name_hashes_.Clear();
    agent::ReportShortfall(agent::Shortfall::kTrackedThreads);
  }
  if (stage == Stage::kEnds) {
    name_hashes_.Erase(id);
  } else {
    name_hashes_.Put(id, hash);
  }
  return renamed;
}

uint32_t ThreadEvents::TidOf(JNIEnv* jni, jthread thread) const {
  const agent::ProcessMemory memory;
  const jlong address = jni->GetLongField(thread, address_);
  const auto os_thread = memory.Load(address + os_thread_).value_or(0);
  const uint32_t tid = memory.Load<uint32_t>(os_thread + os_thread_id_).value_or(0);
  // A thread clears the field before it is freed.
  return tid != 0 && jni->GetLongField(thread, address_) == address ? tid : wire::kNoThread;
}

}  // namespace hotwick::hotspot
