#include "agent/coreclr/collections.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "base/sort.h"

namespace hotwick::agent::coreclr {

bool GenerationBounds::Read(ComObject* info) {
  // The heap can gain a few regions between two calls.
  constexpr uint32_t kSpare = 64;
  for (size_t room = ranges_.size() + kSpare; info != nullptr && ranges_.Resize(room);) {
    uint32_t count = 0;
    if (!info::kGetGenerationBounds(info, static_cast<uint32_t>(room), &count, ranges_.data())) {
      break;
    }
    if (count <= room) return ranges_.Resize(count);
    room = count + kSpare;
  }
  ranges_.Clear();
  return false;
}

std::span<const info::GenerationRange> GenerationBounds::Sorted() {
  const auto is_empty = [](const auto& range) { return range.reserved_bytes == 0; };
  ranges_.Truncate(std::remove_if(ranges_.begin(), ranges_.end(), is_empty) - ranges_.begin());
  base::HeapSort(ranges_, {}, &info::GenerationRange::start);
  return ranges_.view();
}

uint64_t GenerationBounds::used_bytes() const {
  uint64_t bytes = 0;
  for (const info::GenerationRange& range : ranges_) bytes += range.used_bytes;
  return bytes;
}

uint64_t PrivateResidentBytes() {
  std::array<char, 128> text{};
  const int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (fd < 0) return 0;
  const ssize_t size = read(fd, text.data(), text.size() - 1);
  close(fd);
  std::array<uint64_t, 3> pages{};  // Mapped, resident, and resident but shared.
  const char* next = text.data();
  const char* end = &text.back();
  for (uint64_t& count : pages) next = std::min(std::from_chars(next, end, count).ptr + 1, end);
  return size > 0 ? (pages[1] - std::min(pages[1], pages[2])) * sysconf(_SC_PAGESIZE) : 0;
}

}  // namespace hotwick::agent::coreclr
