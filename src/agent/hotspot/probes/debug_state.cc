#include "agent/hotspot/probes/debug_state.h"

#include <unistd.h>

#include "agent/hotspot/jdk_fields.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;

constinit std::atomic<DebugState*> g_state = nullptr;
constinit std::atomic<uint32_t> g_state_users = 0;

bool Injects(wire::FaultKind fault) {
  return probes::Plan().kind == wire::ProbeKind::kInject && probes::Plan().fault.kind == fault;
}

uint64_t KeyOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

}  // namespace

bool ReturnsEarly() { return Injects(wire::FaultKind::kReturn); }
bool Retries() { return Injects(wire::FaultKind::kRetry); }

template <typename T>
jvmtiError DebugState::Keep(base::FlatMap<const T*>& table, const void* key, const T& item) {
  const base::Mutex::Lock lock(mutex_);
  if (cleared_ || table.Find(KeyOf(key)) != nullptr) return JVMTI_ERROR_DUPLICATE;
  T* kept = arena.Take<T>();
  if (arena.overflowed() || table.Put(KeyOf(key), kept) == nullptr) {
    return JVMTI_ERROR_OUT_OF_MEMORY;
  }
  *kept = item;
  if (item.site != probes::SiteId::kNone) any_site_.store(item.site);
  return JVMTI_ERROR_NONE;
}

jvmtiError DebugState::Add(const DebugMethod& method) {
  jvmtiError error = Keep(methods_, method.id, method);
  if (error == JVMTI_ERROR_NONE && method.breakpoints.empty()) Listen(JVMTI_EVENT_METHOD_ENTRY);
  for (const jlocation location : method.breakpoints) {
    if (error == JVMTI_ERROR_NONE) error = jvmti->SetBreakpoint(method.id, location);
  }
  return error == JVMTI_ERROR_DUPLICATE ? JVMTI_ERROR_NONE : error;
}

jvmtiError DebugState::Add(jclass holder, const DebugField& field) {
  jvmtiError error = Keep(fields_, field.shape, field);
  if (error == JVMTI_ERROR_NONE) {
    Listen(JVMTI_EVENT_FIELD_MODIFICATION);
    error = jvmti->SetFieldModificationWatch(holder, field.shape->id);
  }
  if (error == JVMTI_ERROR_NONE && probes::Plan().reads != 0) {
    Listen(JVMTI_EVENT_FIELD_ACCESS);
    error = jvmti->SetFieldAccessWatch(holder, field.shape->id);
  }
  return error == JVMTI_ERROR_DUPLICATE ? JVMTI_ERROR_NONE : error;
}

const DebugMethod* DebugState::Find(jmethodID method) {
  const base::Mutex::Lock lock(mutex_);
  const auto* found = methods_.Find(KeyOf(method));
  return found == nullptr ? nullptr : *found;
}

const DebugField* DebugState::Find(const FieldShape& field) {
  const base::Mutex::Lock lock(mutex_);
  const auto* found = fields_.Find(KeyOf(&field));
  return found == nullptr ? nullptr : *found;
}

void DebugState::Publish() { g_state.store(this); }

bool DebugState::Withdraw() {
  constexpr int kWaitMs = 1000;
  DebugState* published = this;
  g_state.compare_exchange_strong(published, nullptr);
  for (int waited = 0; waited < kWaitMs; ++waited) {
    if (g_state_users.load() == 0) return true;
    usleep(1000);
  }
  return false;
}

// A breakpoint keeps its class loaded, but a watch does not.
void DebugState::ClearProbes(JNIEnv* jni) {
  {
    const base::Mutex::Lock lock(mutex_);
    cleared_ = true;
  }
  methods_.ForEach([&](uint64_t, const DebugMethod* method) {
    for (const jlocation at : method->breakpoints) jvmti->ClearBreakpoint(method->id, at);
  });
  fields_.ForEach([&](uint64_t, const DebugField* field) {
    const Local loaded(jni, jni->NewLocalRef(field->holder->java_class));
    auto* holder = static_cast<jclass>(loaded.get());
    if (holder == nullptr) return;
    jvmti->ClearFieldModificationWatch(holder, field->shape->id);
    if (probes::Plan().reads != 0) jvmti->ClearFieldAccessWatch(holder, field->shape->id);
  });
}

void DebugState::Release(JNIEnv* jni) {
  threads.Release(jni);
  shapes.Release(jni);
  values.Release(jni);
}

DebugStateUse::DebugStateUse() {
  ++g_state_users;
  state_ = g_state.load();
}

DebugStateUse::~DebugStateUse() { --g_state_users; }

}  // namespace hotwick::hotspot
