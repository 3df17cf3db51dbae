#include "agent/coreclr/ready_to_run.h"

#include <algorithm>
#include <bit>

#include "unwind/pe_file.h"

namespace hotwick::agent::coreclr {
namespace {

struct Header {
  uint32_t magic;
  uint32_t version;
  uint32_t flags;
  uint32_t section_count;
};

struct Section {
  uint32_t type;
  uint32_t address;
  uint32_t size;
};

// An assembly's CLI header points to it. A composite image has none, and exports it instead.
uintptr_t HeaderAddress(const unwind::Memory& memory, uintptr_t base, const unwind::PeFile& file) {
  constexpr size_t kNativeHeaderField = 64;
  constexpr size_t kExportedAddressesField = 28;
  const auto follow = [&](uintptr_t at) { return base + memory.Load<uint32_t>(at).value_or(0); };
  const uint32_t cli = file.DirectoryAt(unwind::PeFile::kCliHeader).address;
  if (cli != 0) return follow(base + cli + kNativeHeaderField);
  const uint32_t exports = file.DirectoryAt(unwind::PeFile::kExportTable).address;
  return follow(follow(base + exports + kExportedAddressesField));
}

// The ones at the low end of a number's first byte count the bytes that follow.
uint32_t TakeNumber(const unwind::Memory& memory, uintptr_t& at) {
  const int size = std::min(std::countr_one(memory.Load<uint8_t>(at).value_or(0)), 4) + 1;
  uint64_t value = 0;
  if (!memory.Read(at, &value, size)) value = 0;
  at += size;
  return static_cast<uint32_t>(value >> (size == 5 ? 8 : size));
}

// A sparse array has a binary tree for each 16 indices.
std::optional<uintptr_t> FindElement(const unwind::Memory& memory, uintptr_t at, uint32_t index) {
  constexpr uint32_t kTreeSize = 16;
  const uint32_t header = TakeNumber(memory, at);
  const size_t offset_bytes = size_t{1} << std::min(header & 3, 2U);
  uint32_t tree = 0;
  if (index >= header >> 2 ||
      !memory.Read(at + index / kTreeSize * offset_bytes, &tree, offset_bytes)) {
    return std::nullopt;
  }
  at += tree;
  for (uint32_t bit = kTreeSize / 2; bit > 0; bit /= 2) {
    const uintptr_t node = at;
    const uint32_t value = TakeNumber(memory, at);
    // A node without branches is the only element below it, and says which.
    if ((value & 3) == 0 && value >> 2 == index % kTreeSize) return at;
    const bool high = (index & bit) != 0;
    if ((value & (high ? 2 : 1)) == 0) return std::nullopt;
    if (high) at = node + (value >> 2);
  }
  return at;
}

}  // namespace

std::optional<uintptr_t> FindDebugTable(const unwind::Memory& memory, uintptr_t base) {
  constexpr uint32_t kMagic = 0x525452;  // "RTR"
  constexpr uint32_t kDebugInfoSection = 105;
  constexpr uint32_t kMaxSections = 256;
  const auto file = unwind::PeFile::At(memory, base);
  if (!file) return std::nullopt;
  const uintptr_t address = HeaderAddress(memory, base, *file);
  const auto header = memory.Load<Header>(address);
  if (!header || header->magic != kMagic) return std::nullopt;
  for (size_t i = 0; i < std::min(header->section_count, kMaxSections); ++i) {
    const auto section = memory.Load<Section>(address + sizeof(Header) + i * sizeof(Section));
    if (section && section->type == kDebugInfoSection) return base + section->address;
  }
  return std::nullopt;
}

std::optional<uintptr_t> FindDebugInfo(const unwind::Memory& memory, uintptr_t table,
                                       uint32_t index) {
  const auto element = FindElement(memory, table, index);
  if (!element) return std::nullopt;
  // Methods with equal debug info share the first copy.
  uintptr_t after = *element;
  const uint32_t back = TakeNumber(memory, after);
  return back == 0 ? after : *element - back;
}

}  // namespace hotwick::agent::coreclr
