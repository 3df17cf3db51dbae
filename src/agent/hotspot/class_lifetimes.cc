#include "agent/hotspot/class_lifetimes.h"

#include "agent/core/agent.h"
#include "agent/core/code_mapper.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/signal/capture.h"
#include "base/clock.h"
#include "base/perf_data.h"

namespace hotwick::hotspot {

std::string_view FindCounterBytes(const VmTables& tables, std::string_view name) {
  const auto start_field = tables.StaticAddress("PerfMemory", "_start");
  const auto top_field = tables.StaticAddress("PerfMemory", "_top");
  if (!start_field || !top_field) return {};
  const char* start = *reinterpret_cast<const char* const*>(*start_field);
  const char* top = *reinterpret_cast<const char* const*>(*top_field);
  if (start == nullptr || top < start) return {};
  return base::FindPerfData({start, top}, name);
}

const volatile uint64_t* FindCounter(const VmTables& tables, std::string_view name) {
  const std::string_view value = FindCounterBytes(tables, name);
  if (value.size() < sizeof(uint64_t)) return nullptr;
  return reinterpret_cast<const volatile uint64_t*>(value.data());
}

void UseClassCounters(const VmTables& tables) {
  g_capture.unloaded_classes.store(FindCounter(tables, "java.cls.unloadedClasses"));
  g_capture.loaded_classes.store(FindCounter(tables, "java.cls.loadedClasses"));
}

void ForgetClassCounters() {
  g_capture.unloaded_classes.store(nullptr);
  g_capture.loaded_classes.store(nullptr);
}

void LearnSystemLoader(JNIEnv* jni) {
  if (g_capture.system_loader.load() != 0) return;
  const LocalFrame frame(jni, 4);
  jclass loaders = jni->FindClass("java/lang/ClassLoader");
  jfieldID field = loaders == nullptr
                       ? nullptr
                       : jni->GetStaticFieldID(loaders, "scl", "Ljava/lang/ClassLoader;");
  if (field == nullptr) {
    jni->ExceptionClear();
    return;
  }
  jobject loader = jni->NewGlobalRef(jni->GetStaticObjectField(loaders, field));
  g_capture.system_loader.store(reinterpret_cast<uintptr_t>(loader));
}

void BeforeCollection() {
  g_capture.collecting.store(true);
  agent::LookAtCodeSoon();
  constexpr int kWaitsAfterLoss = 32;
  constexpr uint64_t kPatienceNs = 2 * base::kNsPerMs;
  static constinit std::atomic<int> waits_left = 0;
  if (g_capture.lost_name.exchange(false)) waits_left.store(kWaitsAfterLoss);
  if (waits_left.load() <= 0) {
    agent::WalkSoon();
    return;
  }
  waits_left.fetch_sub(1);
  agent::WalkNow(kPatienceNs);
}

void AfterCollection() {
  g_capture.collections.fetch_add(1);
  g_capture.collecting.store(false);
}

}  // namespace hotwick::hotspot
