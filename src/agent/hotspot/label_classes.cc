#include "agent/hotspot/label_classes.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "agent/core/process_memory.h"
#include "agent/core/wall_sampler.h"
#include "agent/hotspot/jvm_lists.h"
#include "agent/hotspot/lock_layout.h"
#include "agent/hotspot/signal/capture.h"
#include "agent/hotspot/signal/java_labels.h"
#include "base/mutex.h"

namespace hotwick::hotspot {
namespace {

constexpr int kFirstWithHandles = 16;

constinit std::atomic<const Jvm*> g_jvm = nullptr;
constinit std::atomic<bool> g_searched = false;
// Its holders are in native code, and so hold up no safepoint.
constinit base::Mutex g_copies_mutex;
constinit std::array<jweak, std::tuple_size_v<decltype(g_java_labels.copies)>> g_classes{};
constinit std::atomic<uint64_t> g_refused = 0;

wire::LabelLosses Losses(agent::KernelRoute memory) {
  wire::LabelLosses sum{.refused = g_refused.load()};
  for (const JavaLabelState::Pages& pages : g_java_labels.copies) {
    wire::JavaLabelPage page;
    if (!ReadPage(memory, pages[0].load(), page)) continue;
    sum = {sum.refused + page.losses.refused, sum.cut + page.losses.cut};
  }
  return sum;
}

// FindClass could run a class loader. Null if the JVM is ending.
jclass ThreadClass(jvmtiEnv* jvmti, JNIEnv* jni) {
  jthread current = nullptr;
  if (jvmti->GetCurrentThread(&current) != JVMTI_ERROR_NONE || current == nullptr) return nullptr;
  jclass below_object = nullptr;
  for (jclass type = jni->GetObjectClass(current); jclass base = jni->GetSuperclass(type);) {
    below_object = std::exchange(type, base);
  }
  return below_object;
}

// Whether this field of the calling JavaThread holds the id that Java knows it by.
bool HoldsOwnId(jvmtiEnv* jvmti, JNIEnv* jni, jclass threads, uintptr_t field) {
  jthread current = nullptr;
  const uintptr_t thread = CurrentJavaThread();
  if (field == 0 || thread == 0 || jvmti->GetCurrentThread(&current) != JVMTI_ERROR_NONE) {
    return false;
  }
  return agent::ProcessMemory().Load<jlong>(thread + field) ==
         jni->GetLongField(current, jni->GetFieldID(threads, "tid", "J"));
}

bool LearnLayout(JNIEnv* jni) {
  if (agent::g_labels.hook.load() != nullptr) return true;
  const Jvm& jvm = *g_jvm.load();
  const auto in_thread = [&](std::string_view field) {
    return jvm.tables.Offset("JavaThread", field).value_or(0);
  };
  const LocalFrame frame(jni, 64);
  jclass threads = ThreadClass(jvm.jvmti, jni);
  if (threads == nullptr) return false;
  const auto in_object = [&](const char* field) {
    jfieldID id = jni->ExceptionCheck() != 0 ? nullptr : jni->GetFieldID(threads, field, "J");
    return id == nullptr ? 0 : OffsetOf(id);
  };
  const uintptr_t mounted = in_thread("_vthread");
  const ThreadIdLayout layout{.owner_id = in_thread("_monitor_owner_id"),
                              .thread_object = mounted != 0 ? mounted : in_thread("_threadObj"),
                              .has_handles = jvm.java_version >= kFirstWithHandles,
                              .id = in_object("tid"),
                              .java_thread = mounted != 0 ? 0 : in_object("eetop")};
  jni->ExceptionClear();
  if (layout.thread_object == 0 || layout.id == 0) return false;
  // With that field, no other part of the layout is used.
  if (jvm.is_newer_than_known() && !HoldsOwnId(jvm.jvmti, jni, threads, layout.owner_id)) {
    return false;
  }
  g_java_labels.layout = layout;
  agent::g_labels.hook.store(AddJavaLabels);
  return true;
}

// Null when there is no room. A class that has been unloaded gives up its place.
JavaLabelState::Pages* PagesOf(JNIEnv* jni, jclass type) {
  const auto place_of = [&](jobject wanted) -> size_t {
    const auto is_it = [&](jweak known) { return jni->IsSameObject(known, wanted) == JNI_TRUE; };
    return std::ranges::find_if(g_classes, is_it) - g_classes.begin();
  };
  if (const size_t known = place_of(type); known < g_classes.size()) {
    return &g_java_labels.copies[known];
  }
  const size_t place = place_of(nullptr);
  if (place == g_classes.size()) return nullptr;
  if (g_classes[place] != nullptr) jni->DeleteWeakGlobalRef(g_classes[place]);
  g_classes[place] = NewWeak(jni, type);
  if (g_classes[place] == nullptr) return nullptr;
  for (std::atomic<uintptr_t>& page : g_java_labels.copies[place]) page.store(0);
  if (place == g_java_labels.copy_count.load()) ++g_java_labels.copy_count;
  return &g_java_labels.copies[place];
}

void JNICALL AddPage(JNIEnv* jni, jclass type, jint index, jobject buffer) {
  if (g_jvm.load() == nullptr || buffer == nullptr ||
      static_cast<size_t>(index) >= wire::JavaLabelPage::kPages)
    return;
  const auto address = reinterpret_cast<uintptr_t>(jni->GetDirectBufferAddress(buffer));
  agent::g_labels.runtime_losses.store(Losses);
  const base::Mutex::Lock lock(g_copies_mutex);
  JavaLabelState::Pages* pages = LearnLayout(jni) ? PagesOf(jni, type) : nullptr;
  if (pages != nullptr) return (*pages)[index].store(address);
  ++g_refused;
}

// The JVM searches our exports only once the attach is over. A class makes a page before it tells
// of it, and is bound here before its pages are read, so none is missed meanwhile.
void BindIfOurs(jvmtiEnv* jvmti, JNIEnv* jni, jclass type) {
  JvmtiOwned<char> signature(jvmti);
  if (jvmti->GetClassSignature(type, signature.out(), nullptr) != JVMTI_ERROR_NONE) return;
  if (View(signature) != "Lhotwick/Hotwick;") return;
  const JNINativeMethod method{const_cast<char*>("addPageV1"),
                               const_cast<char*>("(ILjava/nio/ByteBuffer;)V"),
                               reinterpret_cast<void*>(AddPage)};
  const LocalFrame frame(jni, wire::JavaLabelPage::kPages + 16);
  if (jni->RegisterNatives(type, &method, 1) != JNI_OK) return jni->ExceptionClear();
  jint status = 0;
  jvmti->GetClassStatus(type, &status);
  if ((status & JVMTI_CLASS_STATUS_INITIALIZED) == 0) return;
  jfieldID field = jni->GetStaticFieldID(type, "PAGES_V1", "[Ljava/nio/ByteBuffer;");
  if (field == nullptr) return jni->ExceptionClear();
  auto* pages = static_cast<jobjectArray>(jni->GetStaticObjectField(type, field));
  const jsize count = pages == nullptr ? 0 : jni->GetArrayLength(pages);
  for (jint index = 0; index < count; ++index) {
    AddPage(jni, type, index, jni->GetObjectArrayElement(pages, index));
  }
  // A thread that stays blocked may have had its only look.
  agent::OnLookLost();
}

}  // namespace

void ExpectLabelClasses(const Jvm& jvm) { g_jvm.store(&jvm); }

void FindLabelClasses(JNIEnv* jni) {
  if (g_searched.exchange(true)) return;
  jvmtiEnv* jvmti = g_jvm.load()->jvmti;
  for (jclass type : AllClasses(jvmti, jni)) BindIfOurs(jvmti, jni, type);
}

}  // namespace hotwick::hotspot

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" JNIEXPORT void JNICALL Java_hotwick_Hotwick_addPageV1(JNIEnv* jni, jclass type,
                                                                 jint index, jobject page) {
  hotwick::hotspot::AddPage(jni, type, index, page);
}
