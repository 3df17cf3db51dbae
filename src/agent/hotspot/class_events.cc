#include "agent/hotspot/class_events.h"

#include <span>
#include <utility>

#include "agent/core/shortfalls.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm_lists.h"
#include "agent/signal/events.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

using wire::EventKind;

void PostClass(EventKind kind, std::string_view signature, uint32_t tid = 0) {
  agent::Post({.kind = kind, .tid = tid, .texts = {TypeName(signature).view()}});
}

// The name has dots, or in some builds slashes.
void JNICALL OnUnload(jvmtiEnv* /*jvmti*/, JNIEnv* /*jni*/, const char* name) {
  if (name == nullptr) return;
  Name signature;
  signature.Append('L');
  for (const char letter : std::string_view(name)) signature.Append(letter == '.' ? '/' : letter);
  PostClass(EventKind::kClassUnload, signature.Append(';').view(), wire::kNoThread);
}

}  // namespace

ClassEvents::Unloads ClassEvents::UnloadsOf(const Jvm& jvm) {
  // Before JDK 15, the JVM's own event misses the unloadings of concurrent collections.
  if (jvm.java_version >= 15) return Unloads::kByEvent;
  // Before 11, to test a weak reference while these collectors mark is to mark its class. Without
  // the count of unloaded classes, each pause calls for a test, also the one that begins a marking.
  const bool test_marks =
      jvm.java_version < 11 && (jvm.IsOn("UseG1GC") || jvm.IsOn("UseShenandoahGC"));
  return test_marks && !jvm.IsOn("UsePerfData", true) ? Unloads::kMissed : Unloads::kByFollowing;
}

void ClassEvents::TurnOn(JNIEnv* jni) {
  if (unloads_ == Unloads::kByEvent) SetUnloadEvent(true);
  if (unloads_ != Unloads::kByFollowing) return;
  PostUnloaded(jni, true);  // At a launch, some are followed already.
  unloaded_ = CurrentClassCounts().unloaded;
  for (jclass type : AllClasses(jvmti_, jni)) Follow(jni, type);
}

void ClassEvents::Look(JNIEnv* jni) {
  const uint64_t unloaded = CurrentClassCounts().unloaded;
  if (std::exchange(unloaded_, unloaded) != unloaded) PostUnloaded(jni, false);
}

void ClassEvents::TurnOff(JNIEnv* jni) {
  if (unloads_ == Unloads::kByEvent) SetUnloadEvent(false);
  PostUnloaded(jni, true);
  base::Array<void*> handles(size_t{1} << 16);
  {
    const base::Mutex::Lock lock(mutex_);
    unprepared_.ForEach([&](uint64_t /*key*/, jweak type) { (void)handles.Push(type); });
    unprepared_.Clear();
  }
  for (void* type : handles) jni->DeleteWeakGlobalRef(static_cast<jweak>(type));
}

// The JVM also tells of each loader that merely gets a class from another.
void ClassEvents::OnLoad(JNIEnv* jni, jclass type) {
  jint status = 0;
  JvmtiOwned<char> signature(jvmti_);
  if (jvmti_->GetClassStatus(type, &status) != JVMTI_ERROR_NONE ||
      (status & JVMTI_CLASS_STATUS_PREPARED) != 0 ||
      jvmti_->GetClassSignature(type, signature.out(), nullptr) != JVMTI_ERROR_NONE) {
    return;
  }
  jweak handle = NewWeak(jni, type);
  if (jweak spare = SwapUnprepared(View(signature), handle)) {
    const bool again = spare != handle && jni->IsSameObject(spare, type) == JNI_TRUE;
    jni->DeleteWeakGlobalRef(spare);
    if (again) return;
  }
  PostClass(EventKind::kClassLoad, View(signature));
  if (unloads_ == Unloads::kByFollowing) Follow(jni, type);
}

void ClassEvents::OnPrepare(JNIEnv* jni, jclass type) {
  JvmtiOwned<char> signature(jvmti_);
  if (jvmti_->GetClassSignature(type, signature.out(), nullptr) != JVMTI_ERROR_NONE) return;
  PostClass(EventKind::kClassPrepare, View(signature));
  if (jweak loaded = SwapUnprepared(View(signature), nullptr)) jni->DeleteWeakGlobalRef(loaded);
}

// Returns the handle that is left over: the earlier one, or `type` if it has found no room.
jweak ClassEvents::SwapUnprepared(std::string_view signature, jweak type) {
  const uint64_t key = base::HashText(signature);
  const base::Mutex::Lock lock(mutex_);
  const jweak* stored = unprepared_.Find(key);
  jweak earlier = stored == nullptr ? nullptr : *stored;
  if (type == nullptr) {
    unprepared_.Erase(key);
    return earlier;
  }
  if (unprepared_.Put(key, type) != nullptr) return earlier;
  agent::ReportShortfall(agent::Shortfall::kTrackedClasses);
  return type;
}

void ClassEvents::SetUnloadEvent(bool on) {
  jint count = 0;
  JvmtiOwned<jvmtiExtensionEventInfo> events(jvmti_);
  if (jvmti_->GetExtensionEvents(&count, events.out()) != JVMTI_ERROR_NONE) return;
  for (const jvmtiExtensionEventInfo& event : std::span(events.get(), count)) {
    const JvmtiOwned id(jvmti_, event.id);
    const JvmtiOwned description(jvmti_, event.short_description);
    const JvmtiOwned parameters(jvmti_, event.params);
    for (const jvmtiParamInfo& parameter : std::span(event.params, event.param_count)) {
      const JvmtiOwned name(jvmti_, parameter.name);
    }
    if (View(id) != "com.sun.hotspot.events.ClassUnload" || event.param_count != 2) continue;
    const auto callback = reinterpret_cast<jvmtiExtensionEvent>(reinterpret_cast<void*>(OnUnload));
    jvmti_->SetExtensionEventCallback(event.extension_event_index, on ? callback : nullptr);
    jvmti_->SetEventNotificationMode(on ? JVMTI_ENABLE : JVMTI_DISABLE,
                                     static_cast<jvmtiEvent>(event.extension_event_index), nullptr);
  }
}

void ClassEvents::Follow(JNIEnv* jni, jclass type) {
  jobject loader = nullptr;
  Mortal mortal{};
  if (jvmti_->GetClassLoader(type, &loader) != JVMTI_ERROR_NONE) return;
  auto* system = reinterpret_cast<jobject>(g_capture.system_loader.load());
  const bool loader_stays = loader == nullptr || jni->IsSameObject(loader, system) == JNI_TRUE;
  jni->DeleteLocalRef(loader);
  if (jvmti_->GetClassSignature(type, &mortal.signature, nullptr) != JVMTI_ERROR_NONE) return;
  // Each handle costs every collection. Of those loaders' classes, only anonymous ones ever go:
  // their names end with a number.
  const std::string_view signature = mortal.signature;
  const char last_part = signature[signature.rfind('/') + 1];
  if (signature[0] == 'L' && (!loader_stays || (last_part >= '0' && last_part <= '9'))) {
    mortal.type = NewWeak(jni, type);
    const base::Mutex::Lock lock(mutex_);
    if (mortal.type != nullptr && mortals_.Push(mortal)) return;
    agent::ReportShortfall(agent::Shortfall::kTrackedClasses);
  }
  if (mortal.type != nullptr) jni->DeleteWeakGlobalRef(mortal.type);
  const JvmtiOwned unused(jvmti_, mortal.signature);
}

void ClassEvents::PostUnloaded(JNIEnv* jni, bool forget_others) {
  base::Array<Mortal> mortals(size_t{1} << 18);
  {
    const base::Mutex::Lock lock(mutex_);
    mortals.Swap(mortals_);
  }
  for (const Mortal& mortal : mortals) {
    if (jni->IsSameObject(mortal.type, nullptr) == JNI_TRUE) {
      PostClass(EventKind::kClassUnload, mortal.signature, wire::kNoThread);
    } else if (!forget_others) {
      const base::Mutex::Lock lock(mutex_);
      if (mortals_.Push(mortal)) continue;
      agent::ReportShortfall(agent::Shortfall::kTrackedClasses);
    }
    jni->DeleteWeakGlobalRef(mortal.type);
    const JvmtiOwned signature(jvmti_, mortal.signature);
  }
}

}  // namespace hotwick::hotspot
