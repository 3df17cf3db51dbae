#include "host/recorder/profiles/walk_memory.h"

#include <fcntl.h>

#include <algorithm>
#include <string_view>

#include "host/os/file.h"
#include "host/os/machine.h"
#include "host/recorder/cgroups.h"

namespace hotwick::recorder {
namespace {

// When /proc/meminfo cannot be read.
constexpr uint64_t kAssumedBytes = uint64_t{512} << 20;
constexpr const char* kOomScorePath = "/proc/self/oom_score_adj";

struct CgroupFiles {
  const char* mount;
  const char* limit;
  const char* soft_limit;  // Past it, all in the group are throttled.
  const char* usage;
  const char* idle_cache;  // In memory.stat: what the kernel can take back without harm.
};
constexpr CgroupFiles kVersion1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                                "/memory.limit_in_bytes", "/memory.usage_in_bytes",
                                "total_inactive_file "};
constexpr CgroupFiles kVersion2{"/sys/fs/cgroup", "/memory.max", "/memory.high", "/memory.current",
                                "inactive_file "};

// Each ancestor has a limit too. In a container, only the top of the path may be there.
uint64_t CgroupHeadroom(const std::string& root, const CgroupFiles& files,
                        const std::string& group) {
  uint64_t least = UINT64_MAX;
  for (const std::string& folder : FoldersUpFrom(root + files.mount, group)) {
    if (const auto usage = ReadNumber(folder + files.usage)) {
      const uint64_t limit = std::min(ReadNumber(folder + files.limit).value_or(UINT64_MAX),
                                      ReadNumber(folder + files.soft_limit).value_or(UINT64_MAX));
      const uint64_t idle = ReadNumber(folder + "/memory.stat", files.idle_cache).value_or(0);
      least = std::min(least, limit - std::min(limit, *usage - std::min(*usage, idle)));
    }
  }
  return least;
}

void SetOomScore(std::string_view score) {
  if (const auto file = os::Open(kOomScorePath, O_WRONLY)) {
    (void)os::WriteAll(file->get(), score, kOomScorePath);
  }
}

}  // namespace

uint64_t MemoryHeadroom(const std::string& root) {
  const auto available_kib = ReadNumber(root + "/proc/meminfo", "MemAvailable:");
  uint64_t least = available_kib ? *available_kib * 1024 : kAssumedBytes;
  for (const auto& [version_2, path] : ListCgroups(root + "/proc/self/cgroup", "memory")) {
    least = std::min(least, CgroupHeadroom(root, version_2 ? kVersion2 : kVersion1, path));
  }
  return least;
}

std::shared_ptr<heap::MemoryPool> WalkMemory() {
  static std::weak_ptr<heap::MemoryPool> current;
  if (auto pool = current.lock()) return pool;
  const uint64_t headroom = MemoryHeadroom();
  const auto still_free = [headroom] { return MemoryHeadroom() >= headroom / 4; };
  const auto release = [score = os::TextOf(kOomScorePath)](heap::MemoryPool* pool) {
    delete pool;
    SetOomScore(score);
  };
  SetOomScore("1000");
  std::shared_ptr<heap::MemoryPool> pool(new heap::MemoryPool(headroom / 2, still_free), release);
  current = pool;
  return pool;
}

}  // namespace hotwick::recorder
