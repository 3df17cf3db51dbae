#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "agent/hotspot/gc_timeline.h"
#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// It needs a live JVM.
Collector CollectorOf(const Jvm& jvm);

// The bytes in use at the start or the end of a pause, where the JVM may not be called. At other
// times, ReadHeapSize is the way.
class PausedHeap {
 public:
  PausedHeap(const Jvm& jvm, Collector collector);

  // Or wire::kNotKnown.
  uint64_t Bytes() const;

 private:
  // A space's top and bottom, or else a count of bytes.
  struct Term {
    const volatile uint64_t* plus = nullptr;
    const volatile uint64_t* minus = nullptr;
  };

  uintptr_t Follow(uintptr_t address) const;
  bool TermsFitTheHeap() const;
  // The first of the fields that exists; 0 if none does, or `object` is 0.
  uintptr_t Field(uintptr_t object, std::initializer_list<std::string_view> types,
                  std::string_view field) const;
  bool AddSpace(uintptr_t space);
  bool AddYoungSpaces(uintptr_t generation);
  bool AddWord(uintptr_t address);
  bool AddCounters(char generation);
  bool AddExact(Collector collector);

  const VmTables& tables_;
  const bool parallel_;
  // The tables tell where a field is, but not whether a newer JVM still has a pointer there.
  const bool wary_;
  std::array<Term, 8> terms_;
  size_t size_ = 0;
};

}  // namespace hotwick::hotspot
