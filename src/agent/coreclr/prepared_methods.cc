#include "agent/coreclr/prepared_methods.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <span>

#include "agent/coreclr/ready_to_run.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr size_t kWord = sizeof(uintptr_t);
constexpr size_t kModuleBytes = 2048;
constexpr size_t kImageObjectBytes = 1024;

// The table begins with one more of these, whose first word is their number.
struct Bucket {
  static constexpr size_t kSlots = 4;
  static constexpr uintptr_t kLargestNonKey = 1;  // 0 is a free slot, and 1 a deleted one.

  std::array<uintptr_t, kSlots> keys;
  std::array<uintptr_t, kSlots> values;  // Halved, with a flag in the top bit.
};

}  // namespace

uintptr_t FindImageObject(const unwind::Memory& memory, ModuleId module,
                          const unwind::FunctionTable& functions) {
  for (uintptr_t field = module; field < module + kModuleBytes; field += kWord) {
    const uintptr_t object = memory.Load(field).value_or(0);
    if (object == 0 || object % kWord != 0 || memory.Load(object) != module) continue;
    for (uintptr_t at = object; at < object + kImageObjectBytes; at += kWord) {
      if (memory.Load(at) == functions.entries) return object;
    }
  }
  return 0;
}

uintptr_t FindPreparedTable(const unwind::Memory& memory, uintptr_t object,
                            const unwind::PeImage& image) {
  base::Array<PreparedMethod> methods(image.functions.count);
  for (uintptr_t field = object; field < object + kImageObjectBytes; field += kWord) {
    if (ListPrepared(memory, field, image, methods) && !methods.empty()) return field;
  }
  return 0;
}

bool ListPrepared(const unwind::Memory& memory, uintptr_t field, const unwind::PeImage& image,
                  base::Array<PreparedMethod>& methods) {
  constexpr size_t kMostBuckets = size_t{1} << 20;
  methods.Clear();
  const uintptr_t table = memory.Load(field).value_or(0);
  const size_t count = table == 0 ? 0 : memory.Load(table).value_or(0);
  if (count == 0 || count > kMostBuckets) return false;
  std::array<Bucket, 256> buckets;
  for (size_t done = 0; done < count; done += buckets.size()) {
    const auto some = std::span(buckets).first(std::min(buckets.size(), count - done));
    if (!memory.Read(table + (done + 1) * sizeof(Bucket), some.data(), some.size_bytes()))
      return false;
    for (const Bucket& bucket : some) {
      for (size_t slot = 0; slot < Bucket::kSlots; ++slot) {
        const uintptr_t key = bucket.keys[slot];
        if (key <= Bucket::kLargestNonKey) continue;
        if (key - image.functions.base >= image.size ||
            !methods.Push({key, bucket.values[slot] << 1})) {
          return false;
        }
      }
    }
  }
  // A table that grows is replaced, and then freed.
  std::atomic_thread_fence(std::memory_order_acquire);
  return memory.Load(field) == table;
}

std::optional<PreparedCode> PreparedCodeAt(const unwind::Memory& memory,
                                           const unwind::FunctionTable& functions,
                                           uintptr_t debug_table, uintptr_t start) {
  const auto index = unwind::FindFunctionIndex(memory, functions, start);
  const auto body = index ? unwind::RuntimeFunctionAt(memory, functions, *index) : std::nullopt;
  if (!index || !body || functions.base + body->begin != start) return std::nullopt;
  // Funclets follow their body, which has the debug info for all.
  const uintptr_t debug_info = FindDebugInfo(memory, debug_table, *index).value_or(0);
  uint32_t end = body->end;
  for (uint32_t next = *index + 1; debug_info != 0 && next < functions.count; ++next) {
    const auto funclet = unwind::RuntimeFunctionAt(memory, functions, next);
    if (!funclet || funclet->begin != end || FindDebugInfo(memory, debug_table, next)) break;
    end = funclet->end;
  }
  return PreparedCode{end - body->begin, debug_info};
}

}  // namespace hotwick::agent::coreclr
