#include "agent/hotspot/heap_size.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>

namespace hotwick::hotspot {
namespace {

using Gauge = jlong (*)();

constinit std::atomic<Gauge> g_total = nullptr;
constinit std::atomic<Gauge> g_free = nullptr;
constinit std::atomic<Gauge> g_max = nullptr;

Gauge Find(const Jvm& jvm, std::atomic<Gauge>& gauge, const char* name) {
  if (gauge.load() == nullptr && jvm.library != nullptr) {
    gauge.store(reinterpret_cast<Gauge>(dlsym(jvm.library, name)));
  }
  return gauge.load();
}

}  // namespace

std::optional<HeapSize> ReadHeapSize(const Jvm& jvm) {
  const Gauge total_bytes = Find(jvm, g_total, "JVM_TotalMemory");
  const Gauge free_bytes = Find(jvm, g_free, "JVM_FreeMemory");
  if (total_bytes == nullptr || free_bytes == nullptr) return std::nullopt;
  // A collection between the calls may resize the heap.
  for (int attempt = 0; attempt < 3; ++attempt) {
    const jlong total = total_bytes();
    const jlong used = std::max<jlong>(total - free_bytes(), 0);
    if (total_bytes() == total) {
      return HeapSize{static_cast<uint64_t>(used), static_cast<uint64_t>(total)};
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> ReadHeapLimit(const Jvm& jvm) {
  const Gauge max_bytes = Find(jvm, g_max, "JVM_MaxMemory");
  if (max_bytes == nullptr) return std::nullopt;
  return max_bytes();
}

}  // namespace hotwick::hotspot
