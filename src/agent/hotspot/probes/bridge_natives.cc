#include "agent/hotspot/probes/bridge_natives.h"

#include <array>
#include <atomic>
#include <bit>

#include "agent/hotspot/jdk_natives.h"
#include "agent/hotspot/probes/thread_slot.h"
#include "agent/hotspot/probes/woven_frames.h"
#include "agent/probe/calls.h"
#include "rewrite/bytecode/bridge.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using bytecode::Native;
using probes::SiteId;

constinit jclass g_bridge = nullptr;
constinit jfieldID g_missed_calls = nullptr;
// The session may end after `inject`, and the method must still get what was asked for. So that
// waits here for the thread's next call: a number's bits, or a global reference.
constinit ThreadSlot g_fault_bits;
constinit ThreadSlot g_fault_object;
constinit ThreadSlot g_settling;
constinit std::atomic<JNIEnv*> g_own_thread = nullptr;

// None for the prober's own calls, and for a place of a session that has ended.
SiteId SiteFor(JNIEnv* jni, PlaceId id) {
  return jni == g_own_thread.load(std::memory_order_relaxed) ? SiteId::kNone : Places::SiteOf(id);
}

// Calls use(visit), unless the place is of a session that has ended.
template <typename Use>
void WithPlace(JNIEnv* jni, PlaceId id, Use use) {
  const StateUse state;
  const ProbePlace* place = state.get() == nullptr ? nullptr : state.get()->places.Find(id);
  if (place != nullptr) use(Visit{*state.get(), jni, id, *place});
}

// Calls use(site, frame), likewise.
template <typename Use>
void WithFrame(JNIEnv* jni, PlaceId id, const MethodFrame::Passed& passed, Use use) {
  WithPlace(jni, id, [&](const Visit& visit) {
    MethodFrame frame(visit, passed);
    use(visit.site(), frame);
  });
}

// The start of a call that is counted already. A second native call would double its cost.
constexpr jlong kCounted = -1;

jlong Begin(JNIEnv* jni, jclass, PlaceId id) {
  const SiteId site = SiteFor(jni, id);
  const uint64_t start = probes::BeginCallAt(site);
  return probes::CountIfUntimed(site, start) ? kCounted : static_cast<jlong>(start);
}

jlong Finish(JNIEnv* jni, jclass, PlaceId id, jlong start, jboolean failed) {
  const SiteId site = SiteFor(jni, id);
  if (site == SiteId::kNone) return 0;
  if (start == kCounted) {
    if (failed != JNI_FALSE) probes::CountError(site);
    return 0;
  }
  return static_cast<jlong>(
      probes::FinishCall(site, start != 0 ? start : probes::BeginCall(), failed != JNI_FALSE));
}

void Called(JNIEnv* jni, jclass, PlaceId id, jlong duration, jobjectArray objects,
            jlongArray numbers, jthrowable thrown) {
  WithFrame(jni, id, {objects, numbers, true, thrown},
            [&](SiteId site, MethodFrame& frame) { probes::ReportCall(site, duration, frame); });
}

uint32_t BeginStep(JNIEnv* jni, jclass, PlaceId id) {
  const SiteId site = SiteFor(jni, id);
  return site == SiteId::kNone ? 0 : probes::BeginStep(site);
}

void StepLine(JNIEnv*, jclass, uint32_t token, uint32_t line) { probes::StepLine(token, line); }

void EndStep(JNIEnv* jni, jclass, PlaceId id, uint32_t token, jobjectArray objects,
             jlongArray numbers, jthrowable thrown) {
  WithFrame(jni, id, {objects, numbers, true, thrown},
            [&](SiteId, MethodFrame& frame) { probes::EndStep(token, frame); });
}

void LoadOwner(const Visit& visit) {
  const Java java = visit.java();
  Name name;
  for (const char letter : visit.place.owner) name.Append(letter == '/' ? '.' : letter);
  jstring text = java.jni->NewStringUTF(name.c_str());
  if (java.Threw()) return;
  jclass owner = LoadClass(java, text, LoadedClass(java, visit.Caller()).Loader());
  if (owner != nullptr) visit.state.fields.AddLoaded(LoadedClass(java, owner), true);
}

// Whether a field is watched can be told once its class is loaded. Only the write of a static comes
// here before that, and is about to load it anyway. Its loader may come here too.
[[gnu::noinline]] void SettleAccess(JNIEnv* jni, PlaceId id) {
  WithPlace(jni, id, [&](const Visit& visit) {
    const auto find = [&] { return visit.state.fields.Find(visit.place.owner, visit.place.field); };
    if (!find() && g_settling.Get() == 0 && g_settling.Set(1)) {
      LoadOwner(visit);
      g_settling.Set(0);
    }
    if (const auto site = find()) Places::Settle(id, *site);
  });
}

jboolean Wanted(JNIEnv* jni, jclass, PlaceId id) {
  if (Places::LacksSite(id)) [[unlikely]] {
    SettleAccess(jni, id);
  }
  const SiteId site = SiteFor(jni, id);
  const bool wanted =
      site != SiteId::kNone && !InjectedExceptions::IsMakingOne() && probes::Wanted(site);
  return wanted ? JNI_TRUE : JNI_FALSE;
}

void Log(JNIEnv* jni, jclass, PlaceId id, jint /*tag*/, jobjectArray objects, jlongArray numbers) {
  WithFrame(jni, id, {objects, numbers},
            [](SiteId site, MethodFrame& frame) { probes::ReportLine(site, frame); });
}

void ReportAccess(JNIEnv* jni, PlaceId id, jobject owner, jobject object, jlong bits) {
  WithPlace(jni, id, [&](const Visit& visit) {
    AccessFrame frame(visit, owner, object, bits);
    probes::ReportAccess(visit.site(), visit.place.is_write, frame);
  });
}

void WatchObject(JNIEnv* jni, jclass, PlaceId id, jint /*tag*/, jobject owner, jobject value) {
  ReportAccess(jni, id, owner, value, 0);
}

void WatchLong(JNIEnv* jni, jclass, PlaceId id, jint /*tag*/, jobject owner, jlong value) {
  ReportAccess(jni, id, owner, nullptr, value);
}

void WatchDouble(JNIEnv* jni, jclass, PlaceId id, jint /*tag*/, jobject owner, jdouble value) {
  ReportAccess(jni, id, owner, nullptr, std::bit_cast<jlong>(value));
}

bool HoldObject(JNIEnv* jni, jobject object) {
  // A full stack may have kept woven code from fetching the last one.
  if (auto* stale = std::bit_cast<jobject>(g_fault_object.Take())) jni->DeleteGlobalRef(stale);
  jobject held = jni->NewGlobalRef(object);
  if ((held != nullptr) == (object != nullptr) &&
      g_fault_object.Set(std::bit_cast<uint64_t>(held))) {
    return true;
  }
  if (held != nullptr) jni->DeleteGlobalRef(held);
  return false;
}

// Returns whether the method is to return or throw.
bool HoldFault(const Visit& visit) {
  if (probes::Plan().fault.kind == wire::FaultKind::kThrow) {
    jthrowable made = visit.state.exceptions.Make(visit.java(), visit.Caller());
    return made != nullptr && HoldObject(visit.jni, made);
  }
  const char type = visit.place.type;
  if (type == 'L' || type == '[') {
    return HoldObject(visit.jni, visit.state.values.Object(visit.place.injected));
  }
  if (type == 'F' || type == 'D')
    return g_fault_bits.Set(std::bit_cast<uint64_t>(InjectedValues::Real()));
  return g_fault_bits.Set(InjectedValues::Integer(type));
}

jboolean Inject(JNIEnv* jni, jclass, PlaceId id, jobjectArray objects, jlongArray numbers) {
  bool delays = false;
  bool leaves = false;
  WithPlace(jni, id, [&](const Visit& visit) {
    MethodFrame frame(visit, {objects, numbers});
    if (probes::DecideFault(visit.site(), frame) != probes::Verdict::kTaken) return;
    delays = probes::Plan().fault.kind == wire::FaultKind::kDelay;
    leaves = !delays && HoldFault(visit);
  });
  if (delays) probes::Delay(Places::SiteOf(id));
  return leaves ? JNI_TRUE : JNI_FALSE;
}

jlong InjectedLong(JNIEnv*, jclass, PlaceId) { return std::bit_cast<jlong>(g_fault_bits.Take()); }

jdouble InjectedDouble(JNIEnv* jni, jclass bridge, PlaceId id) {
  return std::bit_cast<jdouble>(InjectedLong(jni, bridge, id));
}

jobject InjectedObject(JNIEnv* jni, jclass, PlaceId) {
  auto* held = std::bit_cast<jobject>(g_fault_object.Take());
  if (held == nullptr) return nullptr;
  jobject object = jni->NewLocalRef(held);
  jni->DeleteGlobalRef(held);
  return object;
}

jlong DoubleBits(JNIEnv*, jclass, jdouble value) { return std::bit_cast<jlong>(value); }
jlong FloatBits(JNIEnv*, jclass, jfloat value) { return std::bit_cast<jlong>(jdouble{value}); }

template <typename Function>
JNINativeMethod Bind(Native native, Function* function) {
  const bytecode::NativeMethod& method = bytecode::kNatives[static_cast<size_t>(native)];
  return {const_cast<char*>(method.name), const_cast<char*>(method.descriptor),
          reinterpret_cast<void*>(function)};
}

bool RegisterNatives(const Java& java, jclass bridge) {
  const std::array methods = {
      Bind(Native::kBegin, Begin),
      Bind(Native::kFinish, Finish),
      Bind(Native::kCalled, Called),
      Bind(Native::kBeginStep, BeginStep),
      Bind(Native::kStepLine, StepLine),
      Bind(Native::kEndStep, EndStep),
      Bind(Native::kWanted, Wanted),
      Bind(Native::kLog, Log),
      Bind(Native::kWatchObject, WatchObject),
      Bind(Native::kWatchLong, WatchLong),
      Bind(Native::kWatchDouble, WatchDouble),
      Bind(Native::kInject, Inject),
      Bind(Native::kInjectedObject, InjectedObject),
      Bind(Native::kInjectedLong, InjectedLong),
      Bind(Native::kInjectedDouble, InjectedDouble),
      Bind(Native::kInjectedThrowable, InjectedObject),
      Bind(Native::kFloatBits, FloatBits),
      Bind(Native::kDoubleBits, DoubleBits),
  };
  static_assert(std::tuple_size_v<decltype(methods)> == bytecode::kNatives.size());
  return RegisterJdkNatives(java.jvm, java.jni, bridge, methods);
}

}  // namespace

bool DefineBridge(const Java& java) {
  if (g_bridge != nullptr) return true;
  JNIEnv* jni = java.jni;
  const LocalFrame frame(jni, 4);
  bytecode::Writer file;
  if (!bytecode::WriteBridgeClass(file) || !g_fault_bits.Prepare() || !g_fault_object.Prepare() ||
      !g_settling.Prepare()) {
    return false;
  }
  jclass bridge = jni->DefineClass(bytecode::kBridgeName, nullptr,
                                   reinterpret_cast<const jbyte*>(file.view().data()),
                                   static_cast<jsize>(file.size()));
  if (java.Threw() || !RegisterNatives(java, bridge)) return false;
  // This initialises the class too.
  g_missed_calls = jni->GetStaticFieldID(bridge, bytecode::kMissedCallsField, "I");
  if (java.Threw()) return false;
  g_bridge = static_cast<jclass>(jni->NewGlobalRef(bridge));
  return g_bridge != nullptr;
}

OwnCalls::OwnCalls(JNIEnv* jni) { g_own_thread.store(jni); }

OwnCalls::~OwnCalls() { g_own_thread.store(nullptr); }

uint32_t TakeMissedCalls(JNIEnv* jni) {
  const jint missed = jni->GetStaticIntField(g_bridge, g_missed_calls);
  jni->SetStaticIntField(g_bridge, g_missed_calls, 0);
  return missed;
}

}  // namespace hotwick::hotspot
