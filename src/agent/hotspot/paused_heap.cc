#include "agent/hotspot/paused_heap.h"

#include <algorithm>
#include <span>

#include "agent/core/process_memory.h"
#include "agent/hotspot/class_lifetimes.h"

namespace hotwick::hotspot {
namespace {

const volatile uint64_t* Word(uintptr_t address) {
  return reinterpret_cast<const volatile uint64_t*>(address);
}

}  // namespace

Collector CollectorOf(const Jvm& jvm) {
  if (jvm.IsOn("UseG1GC")) return Collector::kG1;
  if (jvm.IsOn("UseParallelGC")) return Collector::kParallel;
  if (jvm.IsOn("UseConcMarkSweepGC")) return Collector::kCms;
  if (jvm.IsOn("UseZGC")) return Collector::kZ;
  if (jvm.IsOn("UseShenandoahGC")) return Collector::kShenandoah;
  // On a small machine, JDK 8 sets no flag for its choice.
  return jvm.IsOn("UseSerialGC") || jvm.java_version == 8 ? Collector::kSerial : Collector::kOther;
}

PausedHeap::PausedHeap(const Jvm& jvm, Collector collector)
    : tables_(jvm.tables),
      parallel_(collector == Collector::kParallel),
      wary_(jvm.is_newer_than_known()) {
  if (AddExact(collector) && (!wary_ || TermsFitTheHeap())) return;
  size_ = 0;
  AddCounters('0');
  AddCounters('1');
}

uintptr_t PausedHeap::Follow(uintptr_t address) const {
  if (address == 0) return 0;
  return wary_ ? agent::ProcessMemory().Load(address).value_or(0) : *Word(address);
}

bool PausedHeap::TermsFitTheHeap() const {
  const uintptr_t heap = Follow(tables_.StaticAddress("Universe", "_collectedHeap").value_or(0));
  const uintptr_t reserved = Field(heap, {"CollectedHeap"}, "_reserved");
  const uintptr_t start = Follow(Field(reserved, {"MemRegion"}, "_start"));
  const uintptr_t bytes = Follow(Field(reserved, {"MemRegion"}, "_word_size")) * sizeof(uintptr_t);
  const agent::ProcessMemory memory;
  const auto fits = [&](const volatile uint64_t* word, uintptr_t lowest) {
    const auto value = memory.Load(reinterpret_cast<uintptr_t>(word));
    return value && *value - lowest <= bytes;
  };
  return bytes != 0 && std::ranges::all_of(std::span(terms_.data(), size_), [&](const Term& term) {
           return term.minus == nullptr ? fits(term.plus, 0)
                                        : fits(term.plus, start) && fits(term.minus, start);
         });
}

// The counters of these collectors lag behind the program's allocations.
bool PausedHeap::AddExact(Collector collector) {
  const auto root = [&](std::string_view type, std::string_view field) {
    return Follow(tables_.StaticAddress(type, field).value_or(0));
  };
  const uintptr_t heap = root("Universe", "_collectedHeap");
  if (collector == Collector::kParallel) {
    const uintptr_t old = root("ParallelScavengeHeap", "_old_gen");
    return AddYoungSpaces(root("ParallelScavengeHeap", "_young_gen")) &&
           AddSpace(Follow(Field(old, {"PSOldGen"}, "_object_space")));
  }
  if (collector == Collector::kShenandoah) {
    const uintptr_t all = Follow(Field(heap, {"ShenandoahHeap"}, "_global_generation"));
    return AddWord(Field(heap, {"ShenandoahHeap"}, "_used")) ||
           AddWord(Field(all, {"ShenandoahGeneration"}, "_used"));
  }
  if (collector != Collector::kSerial && collector != Collector::kCms) return false;
  const uintptr_t list = Field(heap, {"GenCollectedHeap"}, "_gens");
  const auto generation = [&](size_t index, std::string_view field) {
    return Follow(list != 0 ? list + index * sizeof(uintptr_t)
                            : Field(heap, {"GenCollectedHeap", "SerialHeap"}, field));
  };
  if (!AddYoungSpaces(generation(0, "_young_gen"))) return false;
  if (collector == Collector::kCms) return AddCounters('1');
  return AddSpace(
      Follow(Field(generation(1, "_old_gen"), {"TenuredGeneration", "OneContigSpaceCardGeneration"},
                   "_the_space")));
}

uintptr_t PausedHeap::Field(uintptr_t object, std::initializer_list<std::string_view> types,
                            std::string_view field) const {
  for (const std::string_view type : types) {
    const auto offset = tables_.Offset(type, field);
    if (offset && object != 0) return object + *offset;
  }
  return 0;
}

bool PausedHeap::AddYoungSpaces(uintptr_t generation) {
  const std::string_view type = parallel_ ? "PSYoungGen" : "DefNewGeneration";
  return AddSpace(Follow(Field(generation, {type}, "_eden_space"))) &&
         AddSpace(Follow(Field(generation, {type}, "_from_space"))) &&
         AddSpace(Follow(Field(generation, {type}, "_to_space")));
}

bool PausedHeap::AddSpace(uintptr_t space) {
  const uintptr_t top = Field(space, {parallel_ ? "MutableSpace" : "ContiguousSpace"}, "_top");
  const uintptr_t bottom = parallel_ ? Field(space, {"MutableSpace", "ImmutableSpace"}, "_bottom")
                                     : Field(space, {"ContiguousSpace", "Space"}, "_bottom");
  if (bottom == 0 || !AddWord(top)) return false;
  terms_[size_ - 1].minus = Word(bottom);
  return true;
}

bool PausedHeap::AddWord(uintptr_t address) {
  if (address == 0 || size_ == terms_.size()) return false;
  terms_[size_++] = {Word(address)};
  return true;
}

bool PausedHeap::AddCounters(char generation) {
  bool found = false;
  for (const char space : {'0', '1', '2'}) {
    base::Text<48> name;
    name.Append("sun.gc.generation.").Append(generation).Append(".space.").Append(space);
    found |=
        AddWord(reinterpret_cast<uintptr_t>(FindCounter(tables_, name.Append(".used").view())));
  }
  return found;
}

uint64_t PausedHeap::Bytes() const {
  uint64_t bytes = 0;
  for (const Term& term : std::span(terms_.data(), size_)) {
    bytes += *term.plus - (term.minus == nullptr ? 0 : *term.minus);
  }
  return size_ == 0 ? wire::kNotKnown : bytes;
}

}  // namespace hotwick::hotspot
