#include "agent/hotspot/object_handles.h"

#include <atomic>
#include <optional>
#include <span>
#include <utility>

#include "base/mutex.h"
#include "base/pages.h"

namespace hotwick::hotspot {
namespace {

using agent::ObjectHandle;

// G1's table of regions, which stays where it is.
struct Regions {
  const volatile uintptr_t* table;
  uintptr_t first;  // The number of the region at the heap's start.
  uintptr_t count;
  uint32_t shift;
  uintptr_t bottom, kind;  // Offsets in a region.
};

struct LargeArray {
  // 0 once it is dead. No pause ends before this is true, so it can serve as a local reference.
  std::atomic<uintptr_t> address;
  const volatile uint32_t* region_kind;
  uint32_t first_kind;
  LargeArray* next_free;
};

constexpr size_t kMostArrays = size_t{1} << 17;
// Added to a LargeArray's address. No JNI reference has both bits.
constexpr uintptr_t kArrayTag = 3;

// `g_regions` and `g_arrays` are written before the first sample, and never again.
constinit std::optional<Regions> g_regions;
constinit LargeArray* g_arrays = nullptr;
constinit base::Mutex g_mutex;  // Its holder never calls the JVM.
constinit size_t g_used = 0;
constinit LargeArray* g_free = nullptr;

template <typename T = uintptr_t>
T At(uintptr_t address) {
  return *reinterpret_cast<const volatile T*>(address);
}

std::optional<Regions> FindRegions(const Jvm& jvm) {
  // Between 11 and 17, the heap points to its regions in another way. -Xcheck:jni would refuse a
  // reference that the JVM has not made.
  const int version = jvm.java_version;
  if ((version != 11 && version < 17) || jvm.is_newer_than_known() || !jvm.IsOn("UseG1GC") ||
      jvm.IsOn("CheckJNICalls")) {
    return std::nullopt;
  }
  bool complete = true;
  // Later versions have "G1" before every type's name.
  const auto offset = [&](std::string_view type, std::string_view field) {
    auto found = jvm.tables.Offset(type, field);
    if (!found) found = jvm.tables.Offset(base::Tail(type, 2), field);
    complete &= found.has_value();
    return found.value_or(0);
  };
  const auto heap = jvm.tables.StaticAddress("Universe", "_collectedHeap");
  const uintptr_t table =
      offset("G1CollectedHeap", "_hrm") + offset("G1HeapRegionManager", "_regions");
  const uintptr_t items = table + offset("G1HeapRegionTable", "_base");
  const uintptr_t first = table + offset("G1HeapRegionTable", "_bias");
  const uintptr_t count = table + offset("G1HeapRegionTable", "_length");
  const uintptr_t shift = table + offset("G1HeapRegionTable", "_shift_by");
  const uintptr_t bottom =
      version == 11 ? offset("Space", "_bottom") : offset("G1HeapRegion", "_bottom");
  const uintptr_t kind = offset("G1HeapRegion", "_type") + offset("G1HeapRegionType", "_tag");
  if (!heap || !complete) return std::nullopt;
  const uintptr_t g1 = At(*heap);
  return Regions{At<uintptr_t*>(g1 + items), At(g1 + first), At(g1 + count),
                 At<uint32_t>(g1 + shift),   bottom,         kind};
}

LargeArray* FollowByAddress(uintptr_t address, uint64_t size) {
  if (size <= uint64_t{1} << (g_regions->shift - 1)) return nullptr;
  const uintptr_t index = (address >> g_regions->shift) - g_regions->first;
  const uintptr_t region = index < g_regions->count ? g_regions->table[index] : 0;
  if (region == 0 || At(region + g_regions->bottom) != address) return nullptr;
  const base::Mutex::Lock lock(g_mutex);
  if (g_free == nullptr && g_used == kMostArrays) return nullptr;
  LargeArray* array = g_free != nullptr ? g_free : &g_arrays[g_used++];
  g_free = array->next_free;
  array->region_kind = reinterpret_cast<const volatile uint32_t*>(region + g_regions->kind);
  array->first_kind = *array->region_kind;
  array->address.store(address);
  return array;
}

LargeArray* ArrayOf(ObjectHandle handle) {
  const auto bits = static_cast<uintptr_t>(handle);
  return (bits & kArrayTag) == kArrayTag ? reinterpret_cast<LargeArray*>(bits - kArrayTag)
                                         : nullptr;
}

ObjectHandle NewWeakReference(JNIEnv* jni, jobject object) {
  return ObjectHandle{reinterpret_cast<uintptr_t>(NewWeak(jni, object))};
}

}  // namespace

void LearnRegions(const Jvm& jvm) {
  if (g_arrays != nullptr) return;
  const auto regions = FindRegions(jvm);
  if (!regions) return;
  g_arrays = static_cast<LargeArray*>(base::AllocatePages(kMostArrays * sizeof(LargeArray)));
  if (g_arrays != nullptr) g_regions = regions;
}

std::string_view SideEffectOfFollowing(const Jvm& jvm) {
  if (jvm.IsOn("UseG1GC") && !g_regions) {
    return "Following made this JVM's G1 keep dead arrays of over half a region until it marked "
           "the whole heap, so they may count as live.";
  }
  if (jvm.IsOn("UseZGC") && (jvm.java_version >= 24 || jvm.IsOn("ZGenerational"))) {
    return "Generational ZGC keeps a followed object until a major collection, so only those are "
           "counted.";
  }
  return {};
}

void ForgetFreedArrays() {
  const base::Mutex::Lock lock(g_mutex);
  for (LargeArray& array : std::span(g_arrays, g_used)) {
    if (array.address.load() != 0 && *array.region_kind != array.first_kind) array.address.store(0);
  }
}

ObjectHandle Follow(JNIEnv* jni, jobject object, std::string_view signature, uint64_t size) {
  const bool of_primitives = signature.size() == 2 && signature[0] == '[';
  if (LargeArray* array =
          g_regions && of_primitives ? FollowByAddress(AddressOf(object), size) : nullptr) {
    return ObjectHandle{reinterpret_cast<uintptr_t>(array) + kArrayTag};
  }
  return NewWeakReference(jni, object);
}

// Unlike making a strong reference, comparing does not keep an object through a marking.
bool IsAlive(JNIEnv* jni, ObjectHandle handle) {
  if (const LargeArray* array = ArrayOf(handle)) return array->address.load() != 0;
  return jni->IsSameObject(reinterpret_cast<jweak>(handle), nullptr) == JNI_FALSE;
}

void Release(JNIEnv* jni, ObjectHandle handle) {
  if (LargeArray* array = ArrayOf(handle)) {
    const base::Mutex::Lock lock(g_mutex);
    array->address.store(0);
    array->next_free = std::exchange(g_free, array);
  } else if (handle != ObjectHandle::kNone) {
    jni->DeleteWeakGlobalRef(reinterpret_cast<jweak>(handle));
  }
}

ObjectHandle AsWeakReference(JNIEnv* jni, ObjectHandle handle) {
  LargeArray* array = ArrayOf(handle);
  if (array == nullptr) return handle;
  return NewWeakReference(jni, reinterpret_cast<jobject>(&array->address));
}

}  // namespace hotwick::hotspot
