#include "agent/hotspot/class_refresh.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "agent/hotspot/agent_threads.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/jvm_lists.h"
#include "agent/hotspot/running_loops.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

using Outcome = ClassToRefresh::Outcome;

// The retransformation under way. The hook is called for other threads' classes too.
struct Attempt {
  uint64_t name_hash;
  bool differs = false;
};

std::string_view Bytes(const unsigned char* bytes, jint size) {
  return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)};
}

// A class file has each method's bytecode after its length, in four bytes.
bool HasCode(std::string_view file, std::string_view code) {
  const uint32_t length = __builtin_bswap32(static_cast<uint32_t>(code.size()));
  for (size_t at = sizeof(length); (at = file.find(code, at)) != std::string_view::npos; ++at) {
    if (std::memcmp(&file[at - sizeof(length)], &length, sizeof(length)) == 0) return true;
  }
  return false;
}

bool HasMethod(jvmtiEnv* jvmti, std::string_view file, jmethodID method) {
  // The JVM makes bridges of its own for default methods, which no class file has.
  constexpr jint kBridge = 0x40;
  constexpr jint kNative = 0x100;
  constexpr jint kAbstract = 0x400;
  jint modifiers = 0;
  jvmti->GetMethodModifiers(method, &modifiers);
  if ((modifiers & (kBridge | kNative | kAbstract)) != 0) return true;
  jint size = 0;
  JvmtiOwned<unsigned char> code(jvmti);
  return jvmti->GetBytecodes(method, &size, code.out()) == JVMTI_ERROR_NONE &&
         HasCode(file, Bytes(code.get(), size));
}

bool IsWhatRuns(jvmtiEnv* jvmti, jclass java_class, std::string_view file) {
  constexpr size_t kPoolOffset = 10;
  jint count = 0;
  jint size = 0;
  JvmtiOwned<unsigned char> pool(jvmti);
  JvmtiOwned<jmethodID> methods(jvmti);
  return jvmti->GetConstantPool(java_class, &count, &size, pool.out()) == JVMTI_ERROR_NONE &&
         base::Tail(file, kPoolOffset).starts_with(Bytes(pool.get(), size)) &&
         jvmti->GetClassMethods(java_class, &count, methods.out()) == JVMTI_ERROR_NONE &&
         std::ranges::all_of(std::span(methods.get(), count),
                             [&](jmethodID method) { return HasMethod(jvmti, file, method); });
}

// The newest environment's hook is called last, so `file` has passed through all other agents.
void JNICALL CheckClassFile(jvmtiEnv* jvmti, JNIEnv* /*jni*/, jclass java_class, jobject /*loader*/,
                            const char* name, jobject /*domain*/, jint size,
                            const unsigned char* file, jint* new_size, unsigned char** new_file) {
  void* stored = nullptr;
  if (java_class == nullptr || name == nullptr) return;
  jvmti->GetThreadLocalStorage(nullptr, &stored);
  auto* attempt = static_cast<Attempt*>(stored);
  if (attempt == nullptr || base::HashText(name) != attempt->name_hash ||
      IsWhatRuns(jvmti, java_class, Bytes(file, size))) {
    return;
  }
  // A hook can refuse only by handing back what is no class file.
  constexpr jint kRefusalBytes = 16;
  attempt->differs = true;
  if (jvmti->Allocate(kRefusalBytes, new_file) != JVMTI_ERROR_NONE) return;
  std::memset(*new_file, 0, kRefusalBytes);
  *new_size = kRefusalBytes;
}

// The JVM writes the class file anew from its own structures, and some versions leave these out.
bool MayLoseAttribute(jvmtiEnv* jvmti, jclass java_class) {
  jint count = 0;
  jint size = 0;
  JvmtiOwned<unsigned char> pool(jvmti);
  if (jvmti->GetConstantPool(java_class, &count, &size, pool.out()) != JVMTI_ERROR_NONE)
    return true;
  const std::string_view bytes = Bytes(pool.get(), size);
  const auto has = [&](std::string_view name) {
    return bytes.find(name) != std::string_view::npos;
  };
  return has("MethodParameters") || has("EnclosingMethod") || has("RuntimeVisibleTypeAnnotations");
}

bool Prepare(jvmtiEnv* jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  capabilities.can_get_constant_pool = 1;
  capabilities.can_get_bytecodes = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = CheckClassFile;
  return jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
         jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) == JVMTI_ERROR_NONE;
}

Outcome Retransform(jvmtiEnv* jvmti, const RunningLoops& loops, jclass java_class,
                    uint64_t name_hash) {
  if (MayLoseAttribute(jvmti, java_class)) return Outcome::kWouldLoseAttribute;
  if (loops.AnyIn(java_class)) return Outcome::kHasRunningLoop;
  const auto set_hook = [&](jvmtiEventMode mode) {
    return jvmti->SetEventNotificationMode(mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr);
  };
  Attempt attempt{name_hash};
  const bool done = jvmti->SetThreadLocalStorage(nullptr, &attempt) == JVMTI_ERROR_NONE &&
                    set_hook(JVMTI_ENABLE) == JVMTI_ERROR_NONE &&
                    jvmti->RetransformClasses(1, &java_class) == JVMTI_ERROR_NONE;
  set_hook(JVMTI_DISABLE);
  jvmti->SetThreadLocalStorage(nullptr, nullptr);
  if (attempt.differs) return Outcome::kEditedByAnother;
  return done ? Outcome::kRefreshed : Outcome::kFailed;
}

// A jmethodID points to its Method.
bool Declares(jvmtiEnv* jvmti, const unwind::Memory& process, jclass java_class, uintptr_t method) {
  jint count = 0;
  JvmtiOwned<jmethodID> methods(jvmti);
  return jvmti->GetClassMethods(java_class, &count, methods.out()) == JVMTI_ERROR_NONE &&
         std::ranges::any_of(std::span(methods.get(), count), [&](jmethodID id) {
           return process.Load(reinterpret_cast<uintptr_t>(id)) == method;
         });
}

// The class is initialised when the first virtual thread is made.
bool ShowsVirtualThreads(jvmtiEnv* jvmti, jclass java_class) {
  JvmtiOwned<char> signature(jvmti);
  jvmti->GetClassSignature(java_class, signature.out(), nullptr);
  jint status = 0;
  return View(signature) == "Ljava/lang/VirtualThread;" &&
         jvmti->GetClassStatus(java_class, &status) == JVMTI_ERROR_NONE &&
         (status & JVMTI_CLASS_STATUS_INITIALIZED) != 0;
}

void RefreshAmongLoaded(jvmtiEnv* jvmti, JNIEnv* jni, const Layout::Methods& layout,
                        const unwind::Memory& process, std::span<ClassToRefresh> classes) {
  const auto all = AllClasses(jvmti, jni);
  const RunningLoops loops{jvmti, jni, layout, process, std::ranges::any_of(all, [&](jclass one) {
                             return ShowsVirtualThreads(jvmti, one);
                           })};
  for (jclass java_class : all) {
    JvmtiOwned<char> signature(jvmti);
    jvmti->GetClassSignature(java_class, signature.out(), nullptr);
    const uint64_t name_hash = base::HashText(ClassInSignature(View(signature)));
    for (ClassToRefresh& wanted : classes) {
      if (wanted.name_hash == name_hash && Declares(jvmti, process, java_class, wanted.method)) {
        wanted.outcome = Retransform(jvmti, loops, java_class, name_hash);
      }
    }
  }
}

}  // namespace

void RefreshClasses(JavaVM* vm, const Layout::Methods& layout, const unwind::Memory& process,
                    std::span<ClassToRefresh> classes) {
  JNIEnv* jni = AttachAgentThread(vm, "hotwick-recompile");
  if (jni == nullptr) return;
  if (void* environment = nullptr; vm->GetEnv(&environment, JVMTI_VERSION_1_1) == JNI_OK) {
    auto* jvmti = static_cast<jvmtiEnv*>(environment);
    if (Prepare(jvmti)) RefreshAmongLoaded(jvmti, jni, layout, process, classes);
    jvmti->DisposeEnvironment();
  }
  vm->DetachCurrentThread();
}

}  // namespace hotwick::hotspot
