#include "agent/coreclr/code_heaps.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "agent/core/shortfalls.h"
#include "base/pages.h"
#include "base/text.h"
#include "unwind/windows_unwind.h"

namespace hotwick::agent::coreclr {
namespace {

using base::kPageSize;

constexpr size_t kWord = sizeof(uintptr_t);

std::string_view TakeField(std::string_view& line, char separator = ' ') {
  const std::string_view field = base::Head(line, line.find(separator));
  line = base::Tail(line, line.find_first_not_of(separator, field.size()));
  return field;
}

uintptr_t Hexadecimal(std::string_view digits) {
  uintptr_t number = 0;
  for (const char digit : digits)
    number = number * 16 + (digit >= 'a' ? digit - 'a' + 10 : digit - '0');
  return number;
}

// Calls visit(line), with as much of its start as matters.
template <typename Visit>
bool ForEachLine(const char* path, Visit visit) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  std::array<char, 16 << 10> buffer;
  base::Text<127> line;
  ssize_t size = 0;
  while ((size = read(fd, buffer.data(), buffer.size())) > 0) {
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const size_t end = rest.find('\n');
      line.Append(base::Head(rest, end));
      if (end == std::string_view::npos) break;
      visit(line.view());
      line.Truncate(0);
      rest = base::Tail(rest, end + 1);
    }
  }
  close(fd);
  return size == 0;
}

// The block of a DynamicMethod holds its header too. It begins with its size and with its heap's
// object, which the link to the next free block replaces.
bool IsFreed(const unwind::Memory& memory, AddressRange mapping, const HeapMethod& method) {
  const uintptr_t block = memory.Load(method.start - 2 * kWord).value_or(0);
  if (block < method.heap || block >= method.start) return true;
  const uintptr_t owner = memory.Load(block).value_or(0);
  return owner == 0 || mapping.Holds(owner) ||
         memory.Load(block + kWord).value_or(0) < method.end - block;
}

}  // namespace

bool ListCodeMappings(base::Array<AddressRange>& mappings) {
  mappings.Clear();
  bool mapped_twice = false;
  return ForEachLine("/proc/self/maps", [&](std::string_view line) {
    const AddressRange range{Hexadecimal(TakeField(line, '-')), Hexadecimal(TakeField(line))};
    const std::string_view access = TakeField(line);
    if (!access.starts_with('r') || access.find('x') == std::string_view::npos) return;
    for (int field = 0; field < 3; ++field) TakeField(line);
    const bool is_twice = line.starts_with("/memfd:doublemapper");
    if (is_twice && !std::exchange(mapped_twice, true)) mappings.Clear();
    if ((is_twice || (line.empty() && !mapped_twice)) && !mappings.Push(range)) {
      ReportShortfall(Shortfall::kCodeMap);
    }
  });
}

bool MappingWindow::Read(uintptr_t address, void* out, size_t size) const {
  if (address < held_.start || address + size > held_.end) {
    if (!mapping_.Holds(address)) return false;
    const uintptr_t start = address - (address - mapping_.start) % bytes_.size();
    held_ = {start, std::min(mapping_.end, start + bytes_.size())};
    // A mapping that has just gone reads as unused.
    if (!source_.Read(start, bytes_.data(), held_.end - start)) bytes_.fill(0);
    if (address + size > held_.end) return source_.Read(address, out, size);
  }
  std::memcpy(out, &bytes_[address - held_.start], size);
  return true;
}

std::optional<HeapMethod> HeapMethodAt(const unwind::Memory& memory, AddressRange mapping,
                                       uintptr_t start) {
  constexpr size_t kFunctionField = 3 * kWord;
  const uintptr_t header = memory.Load(start - kWord).value_or(0);
  const auto function = memory.Load(header + kFunctionField);
  const auto code = function ? ReadCodeHeader(memory, start, *function) : std::nullopt;
  // A heap begins at a page, or just after the first block's header.
  if (!function || !code || code->functions.base % kPageSize > 2 * kWord) return std::nullopt;
  const unwind::FunctionTable& table = code->functions;
  // Its entries are filled in once the code is written.
  const auto last = unwind::RuntimeFunctionAt(memory, table, table.count - 1);
  if (!last || table.base + last->end <= start || table.base + last->end > mapping.end ||
      !mapping.Holds(table.base + last->unwind_info) ||
      !unwind::IsUnwindInfo(memory, table.base + last->unwind_info)) {
    return std::nullopt;
  }
  HeapMethod method{start, table.base + last->end, *function, table.base, code->debug_info};
  method.freeable = mapping.Holds(header);
  method.freed = method.freeable && IsFreed(memory, mapping, method);
  return method;
}

std::optional<AddressRange> StubsIn(const unwind::Memory& memory, AddressRange gap) {
  constexpr uintptr_t kLargestKind = 0x3f;
  const auto word_at = [&](uintptr_t address) { return memory.Load(address).value_or(0); };
  uintptr_t start = (gap.start + kWord - 1) / kWord * kWord;
  for (; start < gap.end; start += kWord) {
    const bool whole_page = start % kPageSize == 0 && start + kPageSize <= gap.end;
    if (whole_page || (start - kWord >= gap.start && word_at(start - kWord) - 1 < kLargestKind))
      break;
  }
  // What is zero at the end is not in use yet, and may become a method.
  uintptr_t end = gap.end / kWord * kWord;
  while (end > start && word_at(end - kWord) == 0) end -= kWord;
  if (end <= start) return std::nullopt;
  return AddressRange{start, end};
}

}  // namespace hotwick::agent::coreclr
