#include "agent/hotspot/lock_events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <span>

#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/lock_classes.h"
#include "agent/hotspot/lock_layout.h"
#include "agent/hotspot/orphaned_states.h"
#include "agent/hotspot/park_binding.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

using agent::LockWait;

// It is kept, as a callback may still be running when a session has ended.
constinit jvmtiEnv* g_environment = nullptr;
constinit jint g_mount_event = 0;
constinit jint g_unmount_event = 0;

constexpr std::string_view kParksMissing =
    "Platform threads' waits for the locks of java.util.concurrent may be missing, because "
    "hotwick could not stay bound to Unsafe.park; turn off any other agent's profiling of locks.";

constexpr std::string_view kEventsCrash =
    "Waits for monitors, and virtual threads' waits, are missing unless they began before the "
    "recording, as their events can crash this JDK; run the program on 21.0.2 or later.";

bool Wanted() { return agent::Wanted(wire::EventGroup::kLocks); }

LockWait WaitOf(JNIEnv* jni, jthread current, uint64_t flags) {
  if (g_lock_classes.IsVirtual(jni, current)) {
    return {.waiter = g_lock_classes.IdOf(jni, current) | kVirtualWaiter | flags,
            .tid = wire::kVirtualThreads};
  }
  const auto tid = static_cast<uint32_t>(syscall(SYS_gettid));
  return {.waiter = tid | flags, .tid = tid};
}

// What we do on the way into a wait is part of it, as the program would time it.
LockWait WaitFromNow(JNIEnv* jni, jthread current, uint64_t flags) {
  const uint64_t now_ns = base::MonotonicNs();
  LockWait wait = WaitOf(jni, current, flags);
  wait.began_ns = now_ns;
  return wait;
}

uint64_t LockOf(jvmtiEnv* jvmti, jobject object) {
  jint hash = 0;
  jvmti->GetObjectHashCode(object, &hash);
  return static_cast<uint32_t>(hash);
}

void End(JNIEnv* jni, uint64_t waiter) {
  if (const auto words = agent::EndWait(waiter)) ReleaseWords(jni, *words);
}

uintptr_t OwnField(JNIEnv* jni, uintptr_t offset) {
  const uintptr_t thread = reinterpret_cast<uintptr_t>(jni) - g_capture.jni_offset;
  return *reinterpret_cast<const volatile uintptr_t*>(thread + offset);
}

void JNICALL OnContendedEnter(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread, jobject object) {
  // A thread that still has a monitor to wait on is at the end of Object.wait.
  if (!Wanted() || OwnField(jni, g_lock_layout.waiting_monitor) != 0) return;
  LockWait wait = WaitFromNow(jni, thread, 0);
  JvmtiOwned<char> signature(jvmti);
  jvmti->GetClassSignature(jni->GetObjectClass(object), signature.out(), nullptr);
  const Name type = TypeName(View(signature));
  wait.type = type.view();
  wait.lock = LockOf(jvmti, object);
  BeginWait(jni, thread, {.monitor = OwnField(jni, g_lock_layout.pending_monitor)}, wait);
}

void JNICALL OnContendedEntered(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread,
                                jobject /*object*/) {
  if (Wanted()) End(jni, WaitOf(jni, thread, 0).waiter);
}

// The waiter, or 0 if the thread parks for anything but a lock.
uint64_t OnPark(JNIEnv* jni, jthread thread) {
  const Local blocker(jni, g_lock_classes.BlockerOf(jni, thread));
  const std::string_view type = g_lock_classes.LockType(jni, blocker.get());
  if (type.empty()) return 0;
  LockWait wait = WaitFromNow(jni, thread, kParkedWaiter);
  wait.type = type;
  const jint depth = wait.tid == wire::kVirtualThreads ? LockClasses::kVirtualAwaitDepth
                                                       : LockClasses::kAwaitDepth;
  std::array<jvmtiFrameInfo, LockClasses::kVirtualAwaitDepth> frames;
  jint count = 0;
  if (g_environment->GetStackTrace(thread, 0, depth, frames.data(), &count) == JVMTI_ERROR_NONE &&
      g_lock_classes.IsTakingBack(std::span(frames).first(count))) {
    return 0;
  }
  return BeginParkedWait(g_environment, jni, thread, blocker.get(), wait) ? wait.waiter : 0;
}

constexpr ParkObserver kParkObserver{
    .before = [](JNIEnv* jni) { return OnPark(jni, g_lock_classes.CurrentThread(jni)); },
    .after = End};

void OnUnmount(JNIEnv* jni, jthread thread) { OnPark(jni, thread); }

void OnMount(JNIEnv* jni, jthread thread) {
  End(jni, g_lock_classes.IdOf(jni, thread) | kVirtualWaiter | kParkedWaiter);
}

template <void (*kHandle)(JNIEnv*, jthread)>
void JNICALL OnTransition(jvmtiEnv* jvmti, ...) {
  if (!Wanted()) return;
  va_list arguments;
  va_start(arguments, jvmti);
  JNIEnv* jni = va_arg(arguments, JNIEnv*);
  jthread thread = va_arg(arguments, jthread);
  va_end(arguments);
  kHandle(jni, thread);
}

void FindTransitionEvents(jvmtiEnv* jvmti) {
  jint count = 0;
  JvmtiOwned<jvmtiExtensionEventInfo> events(jvmti);
  if (jvmti->GetExtensionEvents(&count, events.out()) != JVMTI_ERROR_NONE) return;
  for (const jvmtiExtensionEventInfo& event : std::span(events.get(), count)) {
    const JvmtiOwned id(jvmti, event.id);
    const JvmtiOwned description(jvmti, event.short_description);
    const JvmtiOwned parameters(jvmti, event.params);
    for (const jvmtiParamInfo& parameter : std::span(event.params, event.param_count)) {
      const JvmtiOwned name(jvmti, parameter.name);
    }
    if (View(id).ends_with(".VirtualThreadMount")) g_mount_event = event.extension_event_index;
    if (View(id).ends_with(".VirtualThreadUnmount")) g_unmount_event = event.extension_event_index;
  }
}

bool MakeEnvironment(JavaVM* vm) {
  if (g_environment != nullptr) return true;
  void* environment = nullptr;
  if (vm->GetEnv(&environment, JVMTI_VERSION_1_1) != JNI_OK) return false;
  g_environment = static_cast<jvmtiEnv*>(environment);
  jvmtiEventCallbacks callbacks{};
  callbacks.MonitorContendedEnter = OnContendedEnter;
  callbacks.MonitorContendedEntered = OnContendedEntered;
  g_environment->SetEventCallbacks(&callbacks, sizeof(callbacks));
  FindTransitionEvents(g_environment);
  return true;
}

bool HasTransitions() { return g_mount_event != 0 && g_unmount_event != 0; }

jvmtiCapabilities Capabilities() {
  constexpr size_t kVirtualThreadsBit = 44;  // can_support_virtual_threads, which 17 lacks.
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_monitor_events = 1;
  if (HasTransitions()) {
    reinterpret_cast<uint8_t*>(&capabilities)[kVirtualThreadsBit / 8] |= 1
                                                                         << kVirtualThreadsBit % 8;
  }
  return capabilities;
}

// The end of a wait is turned on before its beginning, so that none is left open.
bool SetEvents(jvmtiEventMode mode) {
  bool done = true;
  const auto set = [&](jint event) {
    done &= g_environment->SetEventNotificationMode(mode, static_cast<jvmtiEvent>(event),
                                                    nullptr) == JVMTI_ERROR_NONE;
  };
  set(JVMTI_EVENT_MONITOR_CONTENDED_ENTERED);
  set(JVMTI_EVENT_MONITOR_CONTENDED_ENTER);
  if (!HasTransitions()) return done;
  const bool on = mode == JVMTI_ENABLE;
  g_environment->SetExtensionEventCallback(g_mount_event, on ? OnTransition<OnMount> : nullptr);
  set(g_mount_event);
  g_environment->SetExtensionEventCallback(g_unmount_event, on ? OnTransition<OnUnmount> : nullptr);
  set(g_unmount_event);
  return done;
}

}  // namespace

void StartLockEvents(const Jvm& jvm, JNIEnv* jni, const agent::WatchContext& context) {
  if (!MakeEnvironment(jvm.vm)) {
    return context.Note("No waits for locks were recorded: JVMTI was refused.");
  }
  if (jvm.release().CrashesOnThreadEvents()) {
    context.Note(kEventsCrash);
  } else {
    const jvmtiCapabilities capabilities = Capabilities();
    g_environment->AddCapabilities(&capabilities);
    if (!SetEvents(JVMTI_ENABLE)) {
      context.Note("Some waits for locks are missing, as the JVM refused their events.");
    }
    DisownOrphanedStates(jvm);
  }
  if (!BindPark(jvm, jni, kParkObserver)) context.Note(kParksMissing);
}

void StopLockEvents(const Jvm& jvm, JNIEnv* jni, const agent::WatchContext& context) {
  if (g_environment == nullptr) return;
  if (!UnbindPark(jvm, jni)) context.Note(kParksMissing);
  if (jvm.release().CrashesOnThreadEvents()) return;
  SetEvents(JVMTI_DISABLE);
  const jvmtiCapabilities capabilities = Capabilities();
  g_environment->RelinquishCapabilities(&capabilities);
}

bool BeginParkedWait(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread, jobject blocker, LockWait wait) {
  wait.lock = LockOf(jvmti, blocker);
  const Awaited awaited{.blocker = jni->NewGlobalRef(blocker),
                        .first_reader = OffsetOf(g_lock_classes.FirstReader(jni, blocker))};
  return BeginWait(jni, thread, awaited, wait);
}

bool BeginWait(JNIEnv* jni, jthread thread, Awaited awaited, LockWait wait) {
  if (wait.tid == wire::kVirtualThreads) awaited.virtual_thread = jni->NewGlobalRef(thread);
  wait.words = awaited.words();
  // The JVM leaves out the end of a wait in some of its states.
  if (const auto stale = agent::DropWait(wait.waiter)) ReleaseWords(jni, *stale);
  if (agent::BeginWait(wait)) return true;
  ReleaseWords(jni, wait.words);
  return false;
}

void ReleaseWords(JNIEnv* jni, const agent::LockWords& words) {
  const Awaited awaited = Awaited::From(words);
  for (void* reference : {awaited.blocker, awaited.virtual_thread}) {
    if (reference != nullptr) jni->DeleteGlobalRef(static_cast<jobject>(reference));
  }
}

}  // namespace hotwick::hotspot
