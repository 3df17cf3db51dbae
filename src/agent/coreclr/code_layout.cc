#include "agent/coreclr/code_layout.h"

#include <algorithm>
#include <array>

#include "arch/agent/coreclr/machine.h"
#include "base/pages.h"

namespace hotwick::agent::coreclr {
namespace {

using base::kPageSize;

// The word before a method's code points to this. It is the same in .NET 8, 9 and 10.
struct CodeHeader {
  uintptr_t debug_info;
  std::array<uintptr_t, 2> other_tables;
  FunctionId function;
  uint32_t count;
  uint32_t first_entry;  // Where the RuntimeFunctions begin.
};

// In a single-file program an image need not begin where its page does.
std::optional<unwind::PeImage> ImageInPage(const unwind::Memory& memory, uintptr_t page) {
  constexpr size_t kAlignment = 16;
  std::array<char, kPageSize> bytes;
  if (!memory.Read(page, bytes.data(), bytes.size())) return std::nullopt;
  for (size_t offset = kPageSize; offset > 0;) {
    offset -= kAlignment;
    if (bytes[offset] != 'M' || bytes[offset + 1] != 'Z') continue;
    const auto image = unwind::ReadPeImage(memory, page + offset);
    if (!image) continue;
    // Where the header shares a page of the file with the first section, it is mapped twice.
    const auto original = unwind::ReadPeImage(memory, page + offset - image->first_section_shift);
    return original && original->size == image->size ? original : image;
  }
  return std::nullopt;
}

}  // namespace

std::optional<CompiledCode> ReadCodeHeader(const unwind::Memory& memory, uintptr_t start,
                                           FunctionId function) {
  const uintptr_t address = memory.Load(start - sizeof(uintptr_t)).value_or(0);
  const auto header = memory.Load<CodeHeader>(address);
  if (!header || header->function != function || header->count == 0) return std::nullopt;
  // An entry begins with its offset from the table's base.
  const unwind::FunctionTable table{start - header->first_entry,
                                    address + offsetof(CodeHeader, first_entry), header->count};
  const auto body = unwind::RuntimeFunctionAt(memory, table, 0);
  if (!body || body->begin >= body->end) return std::nullopt;
  return {{table, header->debug_info}};
}

// A method's descriptor lies in a chunk that begins with its class, and its third byte is its
// distance from the chunk's header.
ClassId ClassOfMethod(const unwind::Memory& memory, FunctionId function) {
  constexpr size_t kChunkHeaderBytes = 24;
  const auto words = memory.Load<uint8_t>(function + 2);
  if (!words) return 0;
  return memory.Load(function - kChunkHeaderBytes - *words * sizeof(uintptr_t)).value_or(0);
}

std::optional<unwind::PeImage> FindImageAround(const unwind::Memory& memory,
                                               uintptr_t instruction) {
  constexpr uintptr_t kLargestImage = uintptr_t{256} << 20;
  constexpr uintptr_t kUsualAlignment = 64 << 10;
  for (const uintptr_t stride : {kUsualAlignment, kPageSize}) {
    const uintptr_t first = instruction / stride * stride;
    for (uintptr_t back = 0; back <= std::min(first, kLargestImage); back += stride) {
      const auto image = ImageInPage(memory, first - back);
      if (!image) continue;
      if (instruction - image->functions.base < image->size) return image;
      break;
    }
  }
  return std::nullopt;
}

bool HoldsWriteBarrier(const unwind::Memory& memory, uintptr_t page) {
  const auto bytes = memory.Load<std::array<char, 80>>(page);
  return bytes && BeginsWriteBarrier({bytes->data(), bytes->size()});
}

}  // namespace hotwick::agent::coreclr
