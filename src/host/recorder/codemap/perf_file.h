#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "host/os/file.h"
#include "host/os/process.h"
#include "host/os/result.h"

namespace hotwick::recorder {

// A file of a known name in a folder that others may write to. What has that name is never opened,
// and so no link is followed: a new file is made beside it, and renamed.
class PerfFile {
 public:
  // `folder` is an O_PATH descriptor, and `path` how the user reaches the file. It will be ours,
  // and readable by the group of `process` too if we may give it away. On a mount whose user
  // namespace does not know us, it will be that process's user's.
  PerfFile(os::Fd folder, std::string name, std::string path, os::TaskStatus process)
      : folder_(std::move(folder)),
        name_(std::move(name)),
        path_(std::move(path)),
        process_(std::move(process)) {}

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  bool Exists() const;
  bool IsOpenIn(pid_t pid) const;
  bool HasPlaceOf(const PerfFile& other) const;
  // Changes nothing.
  Status CheckWritable() const;

  // A reader sees the old content or the new, whole.
  Status Replace(std::string_view content);
  // These two come after a Replace. An append that fails is taken back.
  Status Append(std::string_view content);
  Result<os::Fd> OpenForReading() const;

 private:
  Status ReplaceAsCurrentUser(std::string_view content);

  os::Fd folder_;
  std::string name_;
  std::string path_;
  os::TaskStatus process_;
  os::Fd file_;
  off_t size_ = 0;
};

}  // namespace hotwick::recorder
