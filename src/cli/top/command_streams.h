#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::cli::top {

// Pipes that stand in for those of a launched command's streams that are the view's terminal.
class CommandStreams {
 public:
  static constexpr size_t kMostHeld = size_t{1} << 20;

  static Result<CommandStreams> Make();

  // One of these follows the fork: in the process that starts the command, and in ours.
  void Adopt();
  void CloseTheirs();

  // Reads what the command has written, and forgets the oldest lines beyond kMostHeld.
  void Collect();
  const std::string& held() const { return held_; }
  std::string TakeHeld() { return std::exchange(held_, {}); }
  uint64_t forgotten_bytes() const { return forgotten_bytes_; }
  // -1 once all who could write have gone.
  int output_fd() const { return output_.get(); }

  // Offers `typed`, behind what the command has not yet taken. None ends its input.
  void Type(std::optional<std::string_view> typed);
  bool wants_input() const { return input_ && typed_.empty(); }

 private:
  CommandStreams() = default;

  std::array<bool, 3> replaced_{};  // By descriptor.
  os::Fd input_;
  os::Fd their_input_;
  os::Fd output_;
  os::Fd their_output_;
  std::string typed_;
  std::string held_;
  uint64_t forgotten_bytes_ = 0;
};

}  // namespace hotwick::cli::top
