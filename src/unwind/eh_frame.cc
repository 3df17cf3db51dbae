#include "unwind/eh_frame.h"

#include <array>

#include "unwind/cfi_program.h"
#include "unwind/dwarf_cursor.h"
#include "unwind/instructions.h"

namespace hotwick::unwind {
namespace {

// Every linker writes the search table as pairs of 32-bit offsets from the header.
constexpr uint8_t kTableEncoding = 0x3b;
struct TableEntry {
  int32_t function;
  int32_t description;
};

// Bounds the work that garbage can cause.
constexpr uint32_t kMaxEntryBytes = 1 << 20;

// What a CIE gives the FDEs that share it.
struct Common {
  DwarfCursor instructions;
  CfiProgram::Units units;
  uint8_t pointer_encoding = 0;
  bool has_augmentation = false;
  bool is_signal_frame = false;
};

DwarfCursor EntryAt(const Memory& memory, uintptr_t address) {
  DwarfCursor cursor(memory, address);
  const auto size = cursor.Fixed<uint32_t>();
  return cursor.Take(size <= kMaxEntryBytes ? size : 0);
}

std::optional<uintptr_t> SearchTable(const Memory& memory, uintptr_t table, uintptr_t instruction) {
  DwarfCursor header(memory, table);
  const auto version = header.Fixed<uint8_t>();
  const auto section_encoding = header.Fixed<uint8_t>();
  const auto count_encoding = header.Fixed<uint8_t>();
  if (version != 1 || header.Fixed<uint8_t>() != kTableEncoding) return std::nullopt;
  header.Pointer(section_encoding);
  uint64_t high = header.Pointer(count_encoding);
  if (header.failed()) return std::nullopt;

  std::optional<uintptr_t> found;
  for (uint64_t low = 0; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    const auto entry = memory.Load<TableEntry>(header.position() + middle * sizeof(TableEntry));
    if (!entry) return std::nullopt;
    if (table + entry->function <= instruction) {
      found = table + entry->description;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

std::optional<Common> ReadCommon(DwarfCursor entry) {
  if (entry.Fixed<uint32_t>() != 0) return std::nullopt;
  const auto version = entry.Fixed<uint8_t>();
  std::array<char, 8> augmentation{};
  for (size_t i = 0; (augmentation[i] = entry.Fixed<char>()) != '\0'; ++i) {
    if (i + 1 == augmentation.size()) return std::nullopt;
  }
  Common common{entry};
  common.units.code = entry.Unsigned();
  common.units.data = entry.Signed();
  const uint64_t return_register = version == 1 ? entry.Fixed<uint8_t>() : entry.Unsigned();
  if (return_register != static_cast<uint8_t>(kReturnAddress)) return std::nullopt;

  common.has_augmentation = augmentation[0] == 'z';
  DwarfCursor data = entry.Take(common.has_augmentation ? entry.Unsigned() : 0);
  for (const char letter : augmentation) {
    if (letter == 'R') common.pointer_encoding = data.Fixed<uint8_t>();
    if (letter == 'P') data.Pointer(data.Fixed<uint8_t>());
    if (letter == 'L') data.Fixed<uint8_t>();
    if (letter == 'S') common.is_signal_frame = true;
  }
  if (data.failed()) return std::nullopt;
  common.instructions = entry;
  return common;
}

// The epilogs of CoreCLR's arm64 assembly count what they free against fp, as if it were sp. That
// puts the return address below the frame pointer, where it never is.
bool LiesBelowFp(const Rule& rule) {
  return rule.cfa == Rule::Cfa::kOffset && rule.base == kFramePointer &&
         rule.cfa_offset + (rule.uses_link_register() ? 0 : int64_t{rule.return_offset}) <= 0;
}

}  // namespace

std::optional<NativeFunction> FindInEhFrame(const Memory& memory, uintptr_t table,
                                            uintptr_t instruction) {
  const auto address = SearchTable(memory, table, instruction);
  if (!address) return std::nullopt;
  DwarfCursor entry = EntryAt(memory, *address);
  const uintptr_t link = entry.position();
  const auto common = ReadCommon(EntryAt(memory, link - entry.Fixed<uint32_t>()));
  if (!common) return std::nullopt;

  constexpr uint8_t kAbsolute = 0x0f;
  const uintptr_t start = entry.Pointer(common->pointer_encoding);
  const uintptr_t size = entry.Pointer(common->pointer_encoding & kAbsolute);
  if (common->has_augmentation) entry.Take(entry.Unsigned());
  if (entry.failed() || instruction < start || instruction - start >= size) return std::nullopt;

  if (common->is_signal_frame) return NativeFunction{start, Rule{.cfa = Rule::Cfa::kSignal}};
  auto rule = CfiProgram(common->units, start, instruction).Run(common->instructions, entry);
  if (kHasLinkRegister && rule && LiesBelowFp(*rule)) {
    rule = rule->uses_link_register() ? Rule::JustCalled()
                                      : EpilogRule(memory, instruction, start, start + size);
  }
  return NativeFunction{start, rule};
}

}  // namespace hotwick::unwind
