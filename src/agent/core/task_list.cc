#include "agent/core/task_list.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "agent/core/shortfalls.h"
#include "base/sort.h"

namespace hotwick::agent {
namespace {

// 0 for the dots.
uint32_t TidOf(const dirent64& entry) {
  const std::string_view name = entry.d_name;
  uint32_t tid = 0;
  std::from_chars(name.begin(), name.end(), tid);
  return tid;
}

}  // namespace

std::span<const uint32_t> TaskList::Read() {
  tids_.Clear();
  if (folder_.Checked() < 0) {
    folder_ = GuardedFd(open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  }
  const int fd = folder_.unchecked();
  lseek(fd, 0, SEEK_SET);
  alignas(dirent64) std::array<char, 16 << 10> buffer;
  for (ssize_t size = 0; (size = syscall(SYS_getdents64, fd, buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry.d_reclen;
      youngest_ = TidOf(entry);
      if (youngest_ != 0 && !tids_.Push(youngest_)) ReportShortfall(Shortfall::kThreads);
    }
  }
  base::HeapSort(tids_);
  return tids_.view();
}

// The kernel lists threads from the oldest on, and a position in the folder is a place in that
// list. So the youngest is alone at the last position only if nothing has changed.
bool TaskList::IsCurrent() const {
  const int fd = folder_.Checked();
  const auto last_position = static_cast<off_t>(tids_.size() + 1);  // After the two dots.
  dirent64 rest;
  if (tids_.empty() || lseek(fd, last_position, SEEK_SET) < 0) return false;
  const ssize_t size = syscall(SYS_getdents64, fd, &rest, sizeof(rest));
  return size > 0 && size == rest.d_reclen && TidOf(rest) == youngest_;
}

}  // namespace hotwick::agent
