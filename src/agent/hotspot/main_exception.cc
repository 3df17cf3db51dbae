#include "agent/hotspot/main_exception.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "agent/core/uncaught_exception.h"
#include "agent/hotspot/java_strings.h"
#include "agent/signal/death.h"
#include "agent/signal/events.h"

namespace hotwick::hotspot {
namespace {

using agent::UncaughtException;

constexpr const char* kString = "Ljava/lang/String;";

constinit JNIInvokeInterface_ g_functions{};
constinit std::atomic<const JNIInvokeInterface_*> g_original = nullptr;
constinit bool g_swapped = false;
constinit jvmtiEnv* g_jvmti = nullptr;
// The exception is written first, and kept for the rest of the process's life.
constinit UncaughtException* g_exception = nullptr;
constinit std::atomic<uint32_t> g_main_tid = 0;

uint32_t OwnTid() { return static_cast<uint32_t>(syscall(SYS_gettid)); }

bool IsInLauncher(const void* code) {
  Dl_info file{};
  return dladdr(code, &file) != 0 && file.dli_fname != nullptr &&
         std::string_view(file.dli_fname).ends_with("libjli.so");
}

bool Failed(JNIEnv* jni) {
  if (jni->ExceptionCheck() == JNI_FALSE) return false;
  jni->ExceptionClear();
  return true;
}

// FindClass could run a class loader.
jclass ThrowableAbove(JNIEnv* jni, jclass type) {
  jclass below = nullptr;
  for (jclass above = nullptr; (above = jni->GetSuperclass(type)) != nullptr; type = above) {
    below = type;
  }
  return below;
}

Name TextField(JNIEnv* jni, jobject object, jclass type, const char* name) {
  jfieldID field = jni->GetFieldID(type, name, kString);
  return Failed(jni) ? Name() : ReadTextField(jni, object, field);
}

// Always the JDK's own method, so that none of the program's code runs once more than without us.
jobject CallOf(JNIEnv* jni, jobject object, jclass type, const char* name, const char* signature) {
  jmethodID method = jni->GetMethodID(type, name, signature);
  if (Failed(jni)) return nullptr;
  jobject result = jni->CallNonvirtualObjectMethod(object, type, method);
  return Failed(jni) ? nullptr : result;
}

UncaughtException::Place PlaceOf(JNIEnv* jni, jobject element) {
  jclass type = jni->GetObjectClass(element);
  UncaughtException::Place place;
  place.method.Append(FrameName(TextField(jni, element, type, "declaringClass").view(),
                                TextField(jni, element, type, "methodName").view())
                          .view());
  place.file.Append(TextField(jni, element, type, "fileName").view());
  jfieldID line = jni->GetFieldID(type, "lineNumber", "I");
  if (!Failed(jni)) place.line = std::max(jni->GetIntField(element, line), 0);
  return place;
}

void Describe(JNIEnv* jni, jthrowable thrown, UncaughtException& out) {
  const LocalFrame frame(jni, 64);
  jclass type = jni->GetObjectClass(thrown);
  jclass throwable = ThrowableAbove(jni, type);
  JvmtiOwned<char> signature(g_jvmti);
  g_jvmti->GetClassSignature(type, signature.out(), nullptr);
  out.type.Append(TypeName(View(signature)).view());
  // Its helpful message is made on demand.
  jclass speaker = out.type.view() == "java.lang.NullPointerException" ? type : throwable;
  jobject message = CallOf(jni, thrown, speaker, "getMessage", "()Ljava/lang/String;");
  out.message.Append(TakeText(jni, static_cast<jstring>(message)).view());

  auto* trace = static_cast<jobjectArray>(
      CallOf(jni, thrown, throwable, "getStackTrace", "()[Ljava/lang/StackTraceElement;"));
  const jsize depth = trace == nullptr ? 0 : jni->GetArrayLength(trace);
  // The JVM keeps no more than this either, by default.
  out.truncated = static_cast<size_t>(depth) >= UncaughtException::kMaxPlaces;
  for (jsize index = 0; index < depth; ++index) {
    const LocalFrame inner(jni, 8);
    jobject element = jni->GetObjectArrayElement(trace, index);
    if (Failed(jni) || element == nullptr || !out.places.Push(PlaceOf(jni, element))) break;
  }
}

void KeepPendingException(JNIEnv* jni) {
  auto* exception = new UncaughtException;
  if (exception == nullptr) return;
  jthrowable thrown = jni->ExceptionOccurred();
  jni->ExceptionClear();
  agent::SetAgentThread(OwnTid(), true);
  Describe(jni, thrown, *exception);
  agent::SetAgentThread(OwnTid(), false);
  jni->Throw(thrown);
  jni->DeleteLocalRef(thrown);
  g_exception = exception;
  g_main_tid.store(OwnTid());
}

jint JNICALL DetachCurrentThread(JavaVM* vm) {
  void* jni = nullptr;
  if (vm->GetEnv(&jni, JNI_VERSION_1_6) == JNI_OK &&
      static_cast<JNIEnv*>(jni)->ExceptionCheck() == JNI_TRUE &&
      IsInLauncher(__builtin_return_address(0))) {
    KeepPendingException(static_cast<JNIEnv*>(jni));
  }
  return g_original.load()->DetachCurrentThread(vm);
}

// On a full heap this fails, and the launcher exits without the JVM's death.
jint JNICALL DestroyJavaVm(JavaVM* vm) {
  const jint result = g_original.load()->DestroyJavaVM(vm);
  if (result != JNI_OK) ReportMainsException();
  return result;
}

}  // namespace

void WatchMainsEnd(const Jvm& jvm) {
  if (g_swapped) return;
  g_jvmti = jvm.jvmti;
  const JNIInvokeInterface_* original = std::atomic_ref(jvm.vm->functions).load();
  // A thread may still be reading the copy from the session before.
  if (g_original.exchange(original) != original) {
    JNIInvokeInterface_ functions = *original;
    functions.DetachCurrentThread = DetachCurrentThread;
    functions.DestroyJavaVM = DestroyJavaVm;
    g_functions = functions;
  }
  g_swapped = std::atomic_ref(jvm.vm->functions).compare_exchange_strong(original, &g_functions);
}

// Another tool that has swapped the table since may call ours, which then stays for good.
void StopWatchingMainsEnd(const Jvm& jvm) {
  const JNIInvokeInterface_* ours = &g_functions;
  if (std::atomic_ref(jvm.vm->functions).compare_exchange_strong(ours, g_original.load())) {
    g_swapped = false;
  }
}

void ReportMainsException() {
  if (g_main_tid.load() == OwnTid()) agent::ReportDeath({.exception = g_exception});
}

}  // namespace hotwick::hotspot
