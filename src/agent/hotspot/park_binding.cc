#include "agent/hotspot/park_binding.h"

#include <dlfcn.h>

#include <atomic>

#include "agent/core/native_walker.h"
#include "agent/core/process_memory.h"
#include "agent/hotspot/jdk_natives.h"

namespace hotwick::hotspot {
namespace {

using Park = void(JNICALL*)(JNIEnv*, jobject, jboolean, jlong);

// Only ever the JVM's own code. Another agent's might call ours in turn, and so close a loop.
constinit std::atomic<Park> g_jvm_park = nullptr;
constinit std::atomic<const ParkObserver*> g_observer = nullptr;

void JNICALL StandIn(JNIEnv* jni, jobject unsafe, jboolean absolute, jlong time) {
  const Park park = g_jvm_park.load();
  const ParkObserver* observer = g_observer.load();
  const uint64_t waiter = observer != nullptr ? observer->before(jni) : 0;
  if (waiter == 0) return park(jni, unsafe, absolute, time);
  park(jni, unsafe, absolute, time);
  observer->after(jni, waiter);
}

template <typename Function>
const void* FileOf(Function* code) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(code), &info) != 0 ? info.dli_fbase : nullptr;
}

class ParkMethod {
 public:
  ParkMethod(const Jvm& jvm, JNIEnv* jni)
      : jvm_(jvm),
        jni_(jni),
        frame_(jni, 8),
        type_(jni->FindClass(jvm.java_version == 8 ? "sun/misc/Unsafe"
                                                   : "jdk/internal/misc/Unsafe")) {
    if (type_ != nullptr) id_ = jni->GetMethodID(type_, kName, kSignature);
    jni->ExceptionClear();
  }

  // A jmethodID points to a Method's address, and a native method's code pointer follows it.
  Park Code() const {
    const agent::ProcessMemory memory;
    const auto method = memory.Load(reinterpret_cast<uintptr_t>(id_));
    const auto size = jvm_.tables.Size("Method");
    if (!method || !size) return nullptr;
    const uintptr_t code = memory.Load(*method + *size).value_or(0);
    return memory.Load<uint8_t>(code) ? reinterpret_cast<Park>(code) : nullptr;
  }

  void Bind(Park code) const {
    const JNINativeMethod method{const_cast<char*>(kName), const_cast<char*>(kSignature),
                                 reinterpret_cast<void*>(code)};
    RegisterJdkNatives(jvm_, jni_, type_, {&method, 1});
  }

 private:
  static constexpr const char* kName = "park";
  static constexpr const char* kSignature = "(ZJ)V";

  const Jvm& jvm_;
  JNIEnv* jni_;
  LocalFrame frame_;
  jclass type_;
  jmethodID id_ = nullptr;
};

}  // namespace

bool BindPark(const Jvm& jvm, JNIEnv* jni, const ParkObserver& observer) {
  // Even if the method is not ours: another agent may still pass its calls on to us.
  g_observer.store(&observer);
  const ParkMethod method(jvm, jni);
  const Park code = method.Code();
  if (code != nullptr && FileOf(code) == FileOf(jvm.jvmti->functions->GetPhase)) {
    g_jvm_park.store(code);
    agent::NativeWalker::Hide(reinterpret_cast<uintptr_t>(StandIn));
    method.Bind(StandIn);
  }
  return method.Code() == StandIn;
}

bool UnbindPark(const Jvm& jvm, JNIEnv* jni) {
  g_observer.store(nullptr);
  const ParkMethod method(jvm, jni);
  if (method.Code() != StandIn) return false;
  method.Bind(g_jvm_park.load());
  return true;
}

}  // namespace hotwick::hotspot
