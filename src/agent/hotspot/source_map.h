#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/array.h"

namespace hotwick::hotspot {

// A class's source debug extension (JSR 45), which says where the lines in its line tables came
// from: a Kotlin inline function in another file, or a JSP page. Only the default stratum is read.
class SourceMap {
 public:
  struct Origin {
    std::string_view file;
    uint32_t line;
  };

  // `text` may be any bytes, and must outlive the look-ups. What is malformed maps nothing.
  void Parse(std::string_view text);
  std::optional<Origin> Find(uint32_t output_line) const;
  // Whether the last text had more files or ranges than are kept.
  bool overflowed() const { return overflowed_; }

 private:
  struct File {
    uint32_t id;
    std::string_view name;
  };
  // Each of `count` input lines became `step` output lines.
  struct Range {
    uint32_t file, input, count, output, step;
  };

  void AddFile(std::string_view line, std::string_view& rest);
  void AddRange(std::string_view line);

  base::Array<File> files_{size_t{1} << 12};
  base::Array<Range> ranges_{size_t{1} << 16};
  bool overflowed_ = false;
};

}  // namespace hotwick::hotspot
