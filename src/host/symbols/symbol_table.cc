#include "host/symbols/symbol_table.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <tuple>
#include <utility>

namespace hotwick::symbols {
namespace {

// These two bound the work of one look-up, whatever the file holds.
constexpr ptrdiff_t kMaxOverlapping = 256;
constexpr size_t kMaxNameSize = 4096;

Elf64_Sym SymbolNumber(std::string_view symbols, size_t index) {
  Elf64_Sym symbol;
  std::memcpy(&symbol, symbols.data() + index * sizeof(symbol), sizeof(symbol));
  return symbol;
}

// Assembly often gives its functions no type.
bool MayBeCode(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
         symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE;
}

// On arm64, "$x" and "$d" only say where code and data begin.
bool IsMappingSymbol(const Elf64_Sym& symbol, std::string_view names) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_NOTYPE && names[symbol.st_name] == '$';
}

// The least is the alias that a programmer would write: `read` before `__read` before
// `__GI___libc_read`.
auto Obscurity(const Elf64_Sym& symbol, std::string_view name) {
  return std::tuple(ELF64_ST_BIND(symbol.st_info) == STB_LOCAL, name.find_first_not_of('_'),
                    name.substr(0, name.find('@')).size(), name);
}

}  // namespace

SymbolTable::SymbolTable(std::string_view symbols, std::string_view names)
    : symbols_(symbols), names_(names) {
  const size_t count = symbols.size() / sizeof(Elf64_Sym);
  functions_.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    const Elf64_Sym symbol = SymbolNumber(symbols, index);
    if (!MayBeCode(symbol) || symbol.st_size > UINT32_MAX) continue;
    if (symbol.st_name == 0 || symbol.st_name >= names.size()) continue;
    if (IsMappingSymbol(symbol, names)) continue;
    (symbol.st_size == 0 ? labels_ : functions_)
        .push_back({symbol.st_value, std::max(static_cast<uint32_t>(symbol.st_size), 1U),
                    static_cast<uint32_t>(index)});
  }
  SortByStart(functions_);
  SortByStart(labels_);
}

// A radix sort: with std::sort, this is most of the time that loading libjvm.so takes.
void SymbolTable::SortByStart(std::vector<Entry>& entries) {
  constexpr int kDigitBits = 8;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  uint64_t used_bits = 0;
  for (const Entry& entry : entries) used_bits |= entry.start;
  std::vector<Entry> sorted(entries.size());
  for (int shift = 0; shift < 64 && (used_bits >> shift) != 0; shift += kDigitBits) {
    std::array<size_t, kDigitMask + 1> next{};
    for (const Entry& entry : entries) ++next[(entry.start >> shift) & kDigitMask];
    size_t total = 0;
    for (size_t& place : next) place = std::exchange(total, total + place);
    for (const Entry& entry : entries) sorted[next[(entry.start >> shift) & kDigitMask]++] = entry;
    entries.swap(sorted);
  }
}

std::string_view SymbolTable::BestAt(const std::vector<Entry>& entries, uint64_t address) const {
  auto entry = std::ranges::upper_bound(entries, address, {}, &Entry::start);
  const auto farthest = entry - std::min(entry - entries.begin(), kMaxOverlapping);
  Elf64_Sym best{};
  std::string_view best_name;
  while (entry != farthest) {
    --entry;
    if (!best_name.empty() && entry->start != best.st_value) break;
    if (address - entry->start >= entry->size) continue;
    const Elf64_Sym symbol = SymbolNumber(symbols_, entry->index);
    std::string_view name = names_.substr(symbol.st_name, kMaxNameSize);
    name = name.substr(0, name.find('\0'));
    if (name.empty()) continue;
    if (best_name.empty() || Obscurity(symbol, name) < Obscurity(best, best_name)) {
      best = symbol;
      best_name = name;
    }
  }
  return best_name;
}

SymbolTable SymbolTable::Read(const os::ElfFile& file, std::string_view symbols,
                              std::string_view names) {
  constexpr size_t kMaxSymbolBytes = size_t{128} << 20;
  constexpr size_t kMaxNameBytes = size_t{512} << 20;
  const std::string_view bytes = file.Section(symbols, kMaxSymbolBytes);
  return bytes.empty() ? SymbolTable() : SymbolTable(bytes, file.Section(names, kMaxNameBytes));
}

// Assembly may mark a function and give it no size. It then reaches to the next function, if that
// is near and in the same section: `_init` must not cover the linkage stubs that follow it.
std::string_view SymbolTable::UnsizedFunctionAt(uint64_t address) const {
  constexpr uint64_t kLongest = 1024;
  Elf64_Sym before{};
  Elf64_Sym after{};
  for (const std::vector<Entry>* entries : {&labels_, &functions_}) {
    auto entry = std::ranges::lower_bound(*entries, address - std::min(address, kLongest), {},
                                          &Entry::start);
    for (size_t seen = 0; entry != entries->end() && seen < kLongest; ++entry, ++seen) {
      const Elf64_Sym symbol = SymbolNumber(symbols_, entry->index);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_NOTYPE) continue;
      if (entry->start > address) {
        if (after.st_value == 0 || entry->start < after.st_value) after = symbol;
        break;
      }
      if (entry->start >= before.st_value) before = symbol;
    }
  }
  const bool covers = before.st_value != 0 && before.st_size == 0 &&
                      before.st_shndx == after.st_shndx &&
                      after.st_value - before.st_value <= kLongest;
  return covers ? BestAt(labels_, before.st_value) : std::string_view();
}

std::string_view SymbolTable::SymbolAt(uint64_t address) const {
  const std::string_view function = BestAt(functions_, address);
  if (!function.empty()) return function;
  const std::string_view unsized = UnsizedFunctionAt(address);
  return unsized.empty() ? BestAt(labels_, address) : unsized;
}

}  // namespace hotwick::symbols
