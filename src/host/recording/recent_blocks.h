#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace hotwick::recording {

// The newest segments of a recording that is being written, which are a recording by themselves.
// Times are Unix.
class RecentBlocks {
 public:
  static constexpr size_t kMostBytes = size_t{16} << 20;

  // It keeps at least the last `span_ns`, if that fits in `most_bytes`.
  explicit RecentBlocks(uint64_t span_ns, size_t most_bytes = kMostBytes)
      : span_ns_(span_ns), most_bytes_(most_bytes) {}

  void Add(std::string_view block, uint64_t segment_start_ns, bool ends_segment);
  // Only whole segments can be forgotten, so they must be short.
  bool WantsNewSegment(uint64_t now_ns) const;
  void ForgetOld(uint64_t now_ns);

  // With the file's header.
  std::string Bytes() const;
  // What was written before this has been forgotten.
  uint64_t since_ns() const { return segments_.empty() ? 0 : segments_.front().start_ns; }

 private:
  struct Segment {
    uint64_t start_ns = 0;
    std::string blocks;
    bool ended = false;
  };

  uint64_t span_ns_;
  size_t most_bytes_;
  size_t bytes_ = 0;
  std::deque<Segment> segments_;
};

}  // namespace hotwick::recording
