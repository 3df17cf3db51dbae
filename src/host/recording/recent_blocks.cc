#include "host/recording/recent_blocks.h"

#include "host/recording/blocks.h"

namespace hotwick::recording {

void RecentBlocks::Add(std::string_view block, uint64_t segment_start_ns, bool ends_segment) {
  if (segments_.empty() || segments_.back().ended) segments_.push_back({segment_start_ns});
  *segments_.back().blocks += block;
  if (ends_segment) segments_.back().blocks->shrink_to_fit();
  segments_.back().ended = ends_segment;
  Charge(block.size());
}

void RecentBlocks::Charge(size_t bytes) {
  segments_.back().charged += bytes;
  bytes_ += bytes;
}

bool RecentBlocks::WantsNewSegment(uint64_t now_ns) const {
  if (segments_.empty() || segments_.back().ended) return false;
  const Segment& current = segments_.back();
  return now_ns >= current.start_ns + span_ns_ / parts_ ||
         current.charged >= most_bytes_ / parts_ / 2;
}

void RecentBlocks::ForgetOld(uint64_t now_ns) {
  while (segments_.size() > 1 &&
         (bytes_ > most_bytes_ || segments_[1].start_ns + span_ns_ <= now_ns)) {
    bytes_ -= segments_.front().charged;
    ++forgotten_;
    segments_.pop_front();
  }
}

std::string RecentBlocks::Bytes() const {
  std::string bytes = MakeFileHeader();
  for (const Segment& segment : segments_) bytes += *segment.blocks;
  return bytes;
}

std::vector<std::shared_ptr<const std::string>> RecentBlocks::WholeSegments() const {
  std::vector<std::shared_ptr<const std::string>> whole;
  for (const Segment& segment : segments_) {
    if (segment.ended) whole.push_back(segment.blocks);
  }
  return whole;
}

}  // namespace hotwick::recording
