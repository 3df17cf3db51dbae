#pragma once

#include <string>

#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::recorder {

// A file that is known to be writable, and is not yet changed: a recording that never starts
// leaves an older file as it was, and no empty one behind.
class OutputFile {
 public:
  static Result<OutputFile> Reserve(const std::string& path);

  OutputFile(OutputFile&&) = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  // Empties the file and hands it over.
  os::Fd Take();
  // Once it has been written: puts it back at its path, if it has been deleted meanwhile.
  Status RestoreIfDeleted();

  const std::string& path() const { return path_; }

 private:
  OutputFile(os::Fd fd, std::string path, bool created)
      : fd_(std::move(fd)), path_(std::move(path)), created_(created) {}

  os::Fd fd_;
  os::Fd taken_;
  std::string path_;
  bool created_;
};

}  // namespace hotwick::recorder
