#include "host/symbols/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <array>
#include <cstddef>
#include <map>

#include "host/symbols/module_files.h"

namespace hotwick::symbols {
namespace {

constexpr int kMaxBlockDepth = 64;
constexpr uint64_t kMaxDwarfBytes = uint64_t{4} << 30;
constexpr uint64_t kUsualInflation = 8;

using DwarfHandle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;

// libdw reads and inflates all sections at once. The size of the older .zdebug form is estimated.
DwarfHandle BeginDwarf(const os::ElfFile& file) {
  const uint64_t bytes = file.InflatedSizeOf(".debug") + file.InflatedSizeOf(".gnu") +
                         kUsualInflation * file.InflatedSizeOf(".zdebug");
  return {bytes > kMaxDwarfBytes ? nullptr : dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr),
          dwarf_end};
}

// DWARF without content.
std::optional<os::ElfFile> MakeEmptyFile() {
  struct Image {
    Elf64_Ehdr header;
    std::array<Elf64_Shdr, 3> sections;
    std::array<char, 16> names{"\0.debug_line"};
  } image{};
  image.header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                  .e_version = EV_CURRENT,
                  .e_shoff = offsetof(Image, sections),
                  .e_shentsize = sizeof(Elf64_Shdr),
                  .e_shnum = 3,
                  .e_shstrndx = 1};
  image.sections[1] = {
      .sh_type = SHT_STRTAB, .sh_offset = offsetof(Image, names), .sh_size = image.names.size()};
  image.sections[2] = {
      .sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = offsetof(Image, names), .sh_size = 1};
  return ElfFromBytes({reinterpret_cast<const char*>(&image), sizeof(image)});
}

// Entries by the addresses of their code. libdw's own look-ups need .debug_aranges, which clang
// does not write, or scan a whole unit each time.
class CodeIndex {
 public:
  void Add(Dwarf_Die& entry) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;) {
      // The linker leaves code that it has discarded at 0 or 1.
      if (start > 1 && start < end) ranges_.try_emplace(start, Range{end, entry});
    }
  }

  Dwarf_Die* Find(uint64_t address) {
    auto after = ranges_.upper_bound(address);
    if (after == ranges_.begin()) return nullptr;
    Range& range = (--after)->second;
    return address < range.end ? &range.entry : nullptr;
  }

 private:
  struct Range {
    uint64_t end;
    Dwarf_Die entry;
  };

  std::map<uint64_t, Range> ranges_;
};

int AddFunction(Dwarf_Die* function, void* index) {
  static_cast<CodeIndex*>(index)->Add(*function);
  return DWARF_CB_OK;
}

// The outermost one.
std::optional<Dwarf_Die> FindInlinedCall(Dwarf_Die& scope, uint64_t address, int depth = 0) {
  Dwarf_Die child;
  if (depth == kMaxBlockDepth || dwarf_child(&scope, &child) != 0) return std::nullopt;
  do {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) == 1) return child;
    if (tag != DW_TAG_lexical_block) continue;
    if (auto call = FindInlinedCall(child, address, depth + 1)) return call;
  } while (dwarf_siblingof(&child, &child) == 0);
  return std::nullopt;
}

std::optional<Dwarf_Word> NumberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

std::optional<SourceLine> MakeLine(const char* file, uint64_t line) {
  if (file == nullptr || line == 0 || line > INT32_MAX) return std::nullopt;
  return SourceLine{file, static_cast<uint32_t>(line)};
}

std::optional<SourceLine> LineOfCall(Dwarf_Die& unit, Dwarf_Die& call) {
  Dwarf_Files* files = nullptr;
  const auto file = NumberOf(call, DW_AT_call_file);
  if (!file || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return std::nullopt;
  return MakeLine(dwarf_filesrc(files, *file, nullptr, nullptr),
                  NumberOf(call, DW_AT_call_line).value_or(0));
}

}  // namespace

struct DwarfLines::State {
  bool Share(std::optional<os::ElfFile> file) {
    shared_file = std::move(file);
    if (shared_file) shared = BeginDwarf(*shared_file);
    return shared != nullptr;
  }

  std::optional<os::ElfFile> shared_file;
  DwarfHandle shared{nullptr, dwarf_end};
  DwarfHandle dwarf{nullptr, dwarf_end};
  CodeIndex units;
  std::map<Dwarf_Off, CodeIndex> functions;  // Of the units that have been asked about.
};

DwarfLines::DwarfLines(const os::ElfFile& file) : state_(std::make_unique<State>()) {
  state_->dwarf = BeginDwarf(file);
  if (!state_->dwarf) return;
  // Unless it is given one, libdw opens whatever .gnu_debugaltlink names, be it a FIFO or a device.
  if (!state_->Share(FindSharedDwarfFile(file)) && !state_->Share(MakeEmptyFile())) return;
  dwarf_setalt(state_->dwarf.get(), state_->shared.get());
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(state_->dwarf.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
    state_->units.Add(entry);
  }
}

DwarfLines::~DwarfLines() = default;

std::optional<SourceLine> DwarfLines::LineAt(uint64_t address) {
  Dwarf_Die* unit = state_->units.Find(address);
  if (unit == nullptr) return std::nullopt;
  const auto [functions, added] = state_->functions.try_emplace(dwarf_dieoffset(unit));
  if (added) dwarf_getfuncs(unit, AddFunction, &functions->second, 0);
  if (Dwarf_Die* function = functions->second.Find(address)) {
    if (auto call = FindInlinedCall(*function, address)) return LineOfCall(*unit, *call);
  }
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return std::nullopt;
  return MakeLine(dwarf_linesrc(row, nullptr, nullptr), line);
}

}  // namespace hotwick::symbols
