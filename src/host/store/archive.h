#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "host/os/file.h"
#include "host/os/result.h"
#include "host/store/segment_name.h"
#include "host/store/spool.h"

namespace hotwick::store {

struct Caps {
  uint64_t bytes = uint64_t{1} << 30;
  uint64_t age_ms = uint64_t{7} * 24 * 3600 * 1000;
};

// A daemon's folder, for writing. One process has it at a time, and once that has called Recover,
// any of its threads may write.
class Archive {
 public:
  struct Counts {
    uint64_t bytes = 0;
    uint64_t sealed = 0;
    uint64_t too_old = 0;
    uint64_t too_many = 0;
  };

  // It makes the folder if need be.
  static Result<std::unique_ptr<Archive>> Open(const std::string& root, Caps caps);

  // It gets each segment that is sealed from now on.
  Result<Spool*> AddSpool(const std::string& name, uint64_t most_bytes);
  // Learns what the folder holds, and seals what a killed daemon has left open.
  Status Recover();

  Result<os::Fd> Create(const std::string& service, const SegmentId& id);
  Status Seal(const std::string& service, const SegmentId& id, uint64_t end_ms);
  // Deletes the oldest while a cap is passed.
  void Trim(uint64_t now_ms);

  const std::string& root() const { return root_; }
  Counts counts() const;

 private:
  struct Sealed {
    SegmentId id;
    uint64_t end_ms;
    uint64_t bytes;
    const std::string* folder;
  };

  Archive(std::string root, Caps caps, os::Fd lock)
      : root_(std::move(root)), caps_(caps), lock_(std::move(lock)) {}

  std::string PathOf(const std::string& folder, const SegmentName& name) const;
  Status SealIn(const std::string& folder, const SegmentId& id, uint64_t end_ms);
  void Enter(const std::string& folder, const SegmentId& id, uint64_t end_ms);

  const std::string root_;
  const Caps caps_;
  os::Fd lock_;
  std::list<Spool> spools_;
  mutable std::mutex mutex_;
  std::deque<Sealed> sealed_;              // The oldest first.
  std::map<std::string, size_t> folders_;  // With the number of those in each.
  Counts counts_;
};

}  // namespace hotwick::store
