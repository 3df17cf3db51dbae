#include "host/recorder/triggers/thread_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "host/os/process.h"

namespace hotwick::recorder {

std::vector<pid_t> ThreadList::Read() {
  if (!folder_) {
    auto folder = os::Open(fmt::format("/proc/{}/task", pid_), O_RDONLY | O_DIRECTORY);
    if (folder) folder_ = std::move(*folder);
  }
  std::vector<pid_t> threads = os::ListThreads(pid_);
  // A listing can skip a thread when another ends in the middle of it, so it takes two that agree.
  confirmed_ = !threads.empty() && threads == by_age_;
  by_age_ = threads;
  std::ranges::sort(threads);
  return threads;
}

// The kernel lists threads from the oldest on, and a position in the folder is a place in that
// list. A new thread would come after the youngest, and an ended one would move it forward.
bool ThreadList::IsCurrent() const {
  constexpr size_t kDotEntries = 2;
  if (!folder_ || !confirmed_) return false;
  if (lseek(folder_.get(), static_cast<off_t>(kDotEntries + by_age_.size() - 1), SEEK_SET) < 0)
    return false;
  dirent64 first;  // Has room for several short names.
  const ssize_t bytes = getdents64(folder_.get(), &first, sizeof(first));
  return bytes > 0 && bytes == first.d_reclen && std::to_string(by_age_.back()) == first.d_name;
}

}  // namespace hotwick::recorder
