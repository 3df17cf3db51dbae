#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "host/store/segment_name.h"

namespace hotwick::store {

// How a segment has left a spool.
enum class Fate : uint8_t { kSent, kSpoolFull, kRejected, kTooOld, kUnreadable, kUnspooled };
inline constexpr auto kFateNames = std::to_array<std::string_view>(
    {"sent", "spool_full", "rejected", "too_old", "unreadable", "unspooled"});

// The segments that one back end has yet to get, as hard links in a folder. Any thread may add, and
// one sends.
class Spool {
 public:
  struct Parcel {
    SegmentId id;
    std::string path;
    uint64_t delivered = 0;  // Requests.
  };
  struct Counts {
    uint64_t segments = 0;
    uint64_t bytes = 0;
    std::array<uint64_t, kFateNames.size()> by_fate{};
  };

  // It takes over what is in `folder`, which must exist.
  Spool(std::string folder, uint64_t most_bytes);

  // The link is made first, and is sent only once it is admitted: in between, the segment is
  // sealed. So one that is sealed again after a crash cannot have been sent already.
  Status Link(const std::string& path, const SegmentId& id);
  // The oldest make room.
  void Admit(const SegmentId& id);

  // Nothing pushes these out until the next call. There is at least one, unless it is empty.
  std::vector<Parcel> TakeOldest(size_t most, uint64_t most_bytes = UINT64_MAX);
  void GiveBack() { TakeOldest(0); }
  void CountDelivered(Parcel& parcel);
  void Remove(const SegmentId& id, Fate fate);

  Counts counts() const;

 private:
  struct Entry {
    uint64_t bytes = 0;
    uint64_t delivered = 0;
  };
  using Entries = std::map<SegmentId, Entry>;

  std::string PathOf(const SegmentId& id, uint64_t delivered) const;
  void Enter(const SegmentId& id, uint64_t delivered);
  Entries::iterator Erase(Entries::iterator entry, Fate fate);
  void KeepToCap();

  const std::string folder_;
  const uint64_t most_bytes_;
  mutable std::mutex mutex_;
  Entries entries_;
  std::vector<SegmentId> taken_;
  Counts counts_;
};

}  // namespace hotwick::store
