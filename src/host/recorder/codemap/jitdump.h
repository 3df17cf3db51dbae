#pragma once

// The bytes of a jitdump, as tools/perf/Documentation/jitdump-specification.txt has them. Times are
// on CLOCK_MONOTONIC.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace hotwick::recorder {

struct JitLine {
  uint32_t offset;  // Where its code begins.
  uint32_t line;
  std::string_view file;
};

struct JitLoad {
  uint32_t pid;
  uint64_t index;  // Unique in the file.
  uint64_t time_ns;
  uint64_t start;
  std::string_view name;
  std::string_view code;
  std::span<const JitLine> lines;  // By offset.
};

std::string JitdumpHeader(uint32_t pid, uint64_t time_ns);
// No text in `load` has a NUL.
void AppendJitLoad(std::string& file, const JitLoad& load);

}  // namespace hotwick::recorder
