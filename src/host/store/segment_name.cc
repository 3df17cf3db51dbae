#include "host/store/segment_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

namespace hotwick::store {
namespace {

namespace fs = std::filesystem;

// With the character that follows it.
template <typename Number>
Number TakeNumber(std::string_view& text, int base = 10) {
  Number number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number, base).ptr;
  text.remove_prefix(std::min<size_t>(end - text.data() + 1, text.size()));
  return number;
}

template <typename Visit>
void ForEachEntry(const std::string& folder, const Visit& visit) {
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::end(entry);
       entry.increment(failure)) {
    visit(*entry);
  }
}

}  // namespace

std::string SegmentName::Spell() const {
  return fmt::format("{}_{:016x}-{}{}", id.start_ms, id.run, id.sequence,
                     mark ? fmt::format("_{}.wick", *mark) : ".open");
}

std::optional<SegmentName> SegmentName::Parse(std::string_view name) {
  std::string_view rest = name;
  SegmentName parsed;
  parsed.id.start_ms = TakeNumber<uint64_t>(rest);
  parsed.id.run = TakeNumber<uint64_t>(rest, 16);
  parsed.id.sequence = TakeNumber<uint32_t>(rest);
  if (name.ends_with(".wick")) parsed.mark = TakeNumber<uint64_t>(rest);
  if (parsed.Spell() != name) return std::nullopt;
  return parsed;
}

std::string FolderOfService(std::string_view service) {
  constexpr size_t kMostBytes = 64;
  std::string name;
  for (const char letter : service.substr(0, kMostBytes)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || letter == '-' || letter == '_' ||
                       (letter == '.' && !name.empty());
    name += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return name.empty() ? "%" : name;
}

std::vector<SegmentName> ListSegments(const std::string& folder) {
  std::vector<SegmentName> names;
  ForEachEntry(folder, [&](const fs::directory_entry& entry) {
    if (const auto name = SegmentName::Parse(entry.path().filename().native()))
      names.push_back(*name);
  });
  std::ranges::sort(names, std::less(), &SegmentName::id);
  return names;
}

std::vector<std::string> ListServiceFolders(const std::string& root) {
  std::vector<std::string> names;
  ForEachEntry(root, [&](const fs::directory_entry& entry) {
    std::error_code gone;
    std::string name = entry.path().filename();
    if (!name.starts_with('.') && fs::is_directory(entry.symlink_status(gone))) {
      names.push_back(std::move(name));
    }
  });
  std::ranges::sort(names);
  return names;
}

uint64_t SizeOnDisk(const std::string& path) {
  constexpr uint64_t kBlock = 4096;
  std::error_code gone;
  const uint64_t size = fs::file_size(path, gone);
  return gone ? 0 : (size + kBlock - 1) / kBlock * kBlock;
}

}  // namespace hotwick::store
