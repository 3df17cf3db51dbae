#pragma once

#include <string>
#include <string_view>

#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::exports {

// Where an exporter writes. A regular file is written beside its place and renamed at the end, so
// that a failure leaves what was there. A device or a pipe is written directly.
class Output {
 public:
  static Result<Output> Open(const std::string& path);
  static Result<Output> Stdout();
  // It needs no Finish, and TakeBytes gives all that was appended.
  static Output InMemory() { return {os::Fd(), ""}; }

  Output(Output&& other) noexcept = default;
  Output& operator=(Output&& other) = delete;
  ~Output();

  // Buffered. After a failure it does nothing, and Finish tells.
  void Append(std::string_view bytes);
  Status Finish();
  std::string TakeBytes() { return std::move(buffer_); }

  bool failed() const { return !status_; }
  bool IsRegularFile() const;
  bool IsTerminal() const;

 private:
  Output(os::Fd file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  static Result<Output> Replace(const std::string& path);
  void Drain();

  os::Fd file_;
  std::string name_;
  std::string temporary_;    // Empty while the file has no name.
  std::string destination_;  // With links resolved; empty when we write in place.
  std::string buffer_;
  Status status_;
};

}  // namespace hotwick::exports
