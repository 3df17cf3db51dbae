#pragma once

// The names in a daemon's folder. docs/daemon.md has its layout.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace hotwick::store {

// One whole .wick file, of one process. They sort by age.
struct SegmentId {
  uint64_t start_ms = 0;  // Unix.
  uint64_t run = 0;       // Random, for each attach.
  uint32_t sequence = 0;  // Within the run.

  bool operator==(const SegmentId&) const = default;
  bool operator<(const SegmentId& other) const {
    return std::tie(start_ms, run, sequence) < std::tie(other.start_ms, other.run, other.sequence);
  }
};

struct SegmentName {
  SegmentId id;
  // Of a sealed segment, its end in Unix milliseconds; in a spool, the requests that have been
  // delivered. An open segment has none.
  std::optional<uint64_t> mark;

  std::string Spell() const;
  static std::optional<SegmentName> Parse(std::string_view name);
};

// Safe as a file's name, and never hidden. Long names may share one.
std::string FolderOfService(std::string_view service);

// By age. Other files are left out, and a folder that cannot be read has none.
std::vector<SegmentName> ListSegments(const std::string& folder);
// The names of the folders in `root`, but for links and hidden ones.
std::vector<std::string> ListServiceFolders(const std::string& root);

// In whole blocks; 0 if it is gone.
uint64_t SizeOnDisk(const std::string& path);

}  // namespace hotwick::store
