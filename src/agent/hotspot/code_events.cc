#include "agent/hotspot/code_events.h"

#include <cstring>
#include <utility>

#include "agent/core/shortfalls.h"
#include "agent/signal/events.h"
#include "base/array.h"

namespace hotwick::hotspot {

using wire::EventKind;

void CodeEvents::Begin() {
  const base::Mutex::Lock lock(mutex_);
  if (std::exchange(on_, true) || !jvm_.layout) return;
  cache_.emplace(*jvm_.layout, memory_.emplace());
  top_tier_is_graal_ = jvm_.IsOn("UseJVMCICompiler");
}

void CodeEvents::End() {
  base::Array<char*> names(size_t{1} << 18);
  {
    const base::Mutex::Lock lock(mutex_);
    on_ = false;
    cache_.reset();
    memory_.reset();
    names_.ForEach([&](uint64_t /*code*/, char* name) { (void)names.Push(name); });
    names_.Clear();
  }
  for (char* name : names) Free(name);
}

void CodeEvents::OnCompiled(jmethodID method, uintptr_t code, uint64_t bytes) {
  void* jni = nullptr;
  if (jvm_.vm->GetEnv(&jni, JNI_VERSION_1_6) != JNI_OK) return;
  const Name name = NameOf(static_cast<JNIEnv*>(jni), method);
  agent::Post({.kind = EventKind::kCompile,
               .tid = wire::kNoThread,
               .texts = {name.view(), TierAt(code).view()},
               .numbers = {bytes, wire::kNotKnown, wire::kNotKnown}});
  unsigned char* memory = nullptr;
  if (jvmti_->Allocate(static_cast<jlong>(name.size()) + 1, &memory) != JVMTI_ERROR_NONE) return;
  char* spare = static_cast<char*>(std::memcpy(memory, name.c_str(), name.size() + 1));
  {
    const base::Mutex::Lock lock(mutex_);
    char** stored = names_.Find(code);
    if (stored == nullptr && on_) stored = names_.Put(code, nullptr);
    if (stored != nullptr) std::swap(*stored, spare);
    if (stored == nullptr && on_) agent::ReportShortfall(agent::Shortfall::kTrackedCode);
  }
  Free(spare);
}

void CodeEvents::OnUnloaded(uintptr_t code) {
  char* name = nullptr;
  {
    const base::Mutex::Lock lock(mutex_);
    if (char* const* stored = names_.Find(code)) name = *stored;
    names_.Erase(code);
  }
  agent::Post({.kind = EventKind::kCodeUnload,
               .tid = wire::kNoThread,
               .texts = {name == nullptr ? "" : name}});
  Free(name);
}

void CodeEvents::OnBound(JNIEnv* jni, jmethodID method) const {
  // Before the JVM's start nothing can be named.
  if (jni == nullptr) return;
  const Name name = NameOf(jni, method);
  if (!name.empty()) agent::Post({.kind = EventKind::kNativeBind, .texts = {name.view()}});
}

Name CodeEvents::NameOf(JNIEnv* jni, jmethodID method) const {
  jclass holder = nullptr;
  if (jvmti_->GetMethodDeclaringClass(method, &holder) != JVMTI_ERROR_NONE) return {};
  JvmtiOwned<char> signature(jvmti_);
  JvmtiOwned<char> name(jvmti_);
  jvmti_->GetClassSignature(holder, signature.out(), nullptr);
  jvmti_->GetMethodName(method, name.out(), nullptr, nullptr);
  jni->DeleteLocalRef(holder);
  return FrameName(ClassInSignature(View(signature)), View(name));
}

// The JVM keeps the code for as long as it tells of it.
CodeEvents::Tier CodeEvents::TierAt(uintptr_t code) {
  constexpr uint8_t kTopLevel = 4;
  const base::Mutex::Lock lock(mutex_);
  Tier tier;
  const auto blob = cache_ ? cache_->FindBlob(code) : std::nullopt;
  if (!blob || !cache_ || !jvm_.layout) return tier;
  const Layout::Nmethod& layout = jvm_.layout->nmethod;
  const auto level = cache_->Get<uint8_t>(*blob + layout.tier);
  if (level == 0) return tier.Append("native");
  tier.Append(level < kTopLevel ? "C1" : top_tier_is_graal_ ? "Graal" : "C2");
  if (cache_->Get<int32_t>(*blob + layout.entry_index) != -1) tier.Append(" OSR");
  return tier;
}

}  // namespace hotwick::hotspot
