#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/array.h"
#include "unwind/memory.h"
#include "wire/labels.h"

namespace hotwick::agent {

// One thread's copy of the ranges that the program has named with hotwick_name_code.
class NamedCode {
 public:
  struct Range {
    uintptr_t start, end;
    uint64_t added_ns, withdrawn_ns;  // Unix; the second is 0 while it stands.
    uint64_t serial;                  // No two registrations share one.
    uintptr_t entry, name;            // Where the program has them.
    uintptr_t reach;                  // The highest end of this one and those before it.
  };

  explicit NamedCode(const unwind::Memory& memory) : memory_(memory) {}

  // True if anything has changed. Cheap otherwise.
  bool Refresh();
  // By start. One that is withdrawn stays for two seconds or more, unless the table is full.
  std::span<const Range> ranges() const { return ranges_.view(); }
  // The latest that held the address at that time, or null.
  const Range* Find(uintptr_t address, uint64_t time_ns) const;
  // Valid until the next call. Empty if the program has reused its entry.
  std::string_view NameOf(const Range& range);

 private:
  void AddRangesOf(const wire::Hub& hub, uint64_t index);

  const unwind::Memory& memory_;
  uint64_t changes_ = 0;
  base::Array<Range> ranges_{4 * wire::Hub::kMaxRanges};
  std::array<char, wire::Hub::kNameBytes> name_;
};

}  // namespace hotwick::agent
