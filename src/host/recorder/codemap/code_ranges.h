#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace hotwick::recorder {

// Names by address, as a perf map must have them: perf searches a tree that is sorted by start, so
// of ranges that overlap it may find either, or neither. Dead code keeps what nothing else has
// taken.
class CodeRanges {
 public:
  struct Range {
    uint64_t end;
    uint64_t time_ns;
    std::string_view name;  // Its owner keeps it.
  };
  struct Added {
    // No earlier than was asked, and later than that of all that it replaced.
    uint64_t time_ns;
    bool replaced;        // Anything at all.
    bool replaced_other;  // Something of another name.
  };

  Added Add(uint64_t start, Range range);

  // By start.
  const std::map<uint64_t, Range>& all() const { return ranges_; }

 private:
  std::map<uint64_t, Range> ranges_;
};

// "START SIZE NAME\n". `name` is one line already.
void AppendMapLine(std::string& text, uint64_t start, uint64_t end, std::string_view name);

}  // namespace hotwick::recorder
