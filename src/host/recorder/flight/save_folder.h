#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "host/os/file.h"
#include "host/os/result.h"
#include "host/recorder/flight/past.h"

namespace hotwick::recorder {

// The ends of file names that are no rule's.
inline constexpr std::string_view kCrashTag = "crash";
inline constexpr std::string_view kOutOfMemoryTag = "oom";
inline constexpr std::string_view kAskedTag = "asked";

// The saves beside one output: for NAME.wick, they are NAME-20261230-110501-TAG.wick, in UTC.
class SaveFolder {
 public:
  struct Usage {
    uint64_t files = 0;
    uint64_t bytes = 0;
  };

  explicit SaveFolder(const std::string& output);

  // That files can be made there.
  Status Check() const;
  // Of the files that share a cap with `tag`, whichever recorder made them. Crashes and running out
  // of memory have one, so that nothing else can use it up.
  Usage UsageLike(std::string_view tag) const;
  // Gives the path. The file appears whole or not at all, and never replaces another.
  Result<std::string> Write(std::string_view tag, uint64_t time_ns, const Pieces& pieces) const;

 private:
  std::filesystem::path output_;
  std::filesystem::path folder_;
  std::string stem_;
};

Status WritePieces(int fd, const Pieces& pieces, std::string_view name);

}  // namespace hotwick::recorder
