#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/recording/tap.h"

namespace hotwick::recording {

// The newest segments of a recording that is being written, which are a recording by themselves.
// Times are Unix.
class RecentBlocks final : public Tap {
 public:
  static constexpr size_t kMostBytes = size_t{16} << 20;

  // It keeps at least the last `span_ns`, if that fits in `most_bytes`, and a `parts`th more at
  // most.
  explicit RecentBlocks(uint64_t span_ns, size_t most_bytes = kMostBytes, size_t parts = 2)
      : span_ns_(span_ns), most_bytes_(most_bytes), parts_(parts) {}

  void Add(std::string_view block, uint64_t segment_start_ns, bool ends_segment) override;
  // Counts memory that the caller holds for as long as the newest segment is kept.
  void Charge(size_t bytes);
  // Only whole segments can be forgotten, so they must be short.
  bool WantsNewSegment(uint64_t now_ns) const override;
  void ForgetOld(uint64_t now_ns);

  // With the file's header.
  std::string Bytes() const;
  // Those that have ended, which never change again.
  std::vector<std::shared_ptr<const std::string>> WholeSegments() const;
  uint64_t forgotten_segments() const { return forgotten_; }
  // What was written before this has been forgotten.
  uint64_t since_ns() const { return segments_.empty() ? 0 : segments_.front().start_ns; }

 private:
  struct Segment {
    uint64_t start_ns = 0;
    std::shared_ptr<std::string> blocks = std::make_shared<std::string>();
    size_t charged = 0;
    bool ended = false;
  };

  uint64_t span_ns_;
  size_t most_bytes_;
  size_t parts_;
  size_t bytes_ = 0;
  uint64_t forgotten_ = 0;
  std::deque<Segment> segments_;
};

}  // namespace hotwick::recording
