#include "host/store/segment_reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/clock.h"
#include "host/os/file.h"
#include "host/recording/reader.h"

namespace hotwick::store {

Result<recording::Recording> ReadSegment(const std::string& path) {
  constexpr size_t kMostMemory = size_t{128} << 20;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return FailErrno("cannot open {}", path);
  const Result<std::string> bytes = os::ReadFile(path, kMostMemory);
  if (!bytes) return bytes.error();
  Result<recording::Recording> segment = recording::ParseRecording(*bytes, path, kMostMemory);
  if (!segment) return segment;
  if (segment->processes.size() != 1) return Fail("{} is not a daemon's segment", path);
  const uint64_t latest_ns = (static_cast<uint64_t>(status.st_mtime) + 2) * base::kNsPerSecond;
  segment->end_ns = std::min(segment->end_ns, std::max(latest_ns, segment->settings.start_ns));
  return segment;
}

}  // namespace hotwick::store
