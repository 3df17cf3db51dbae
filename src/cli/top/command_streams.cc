#include "cli/top/command_streams.h"

#include <fcntl.h>
#include <unistd.h>

namespace hotwick::cli::top {
namespace {

Status MakePipe(os::Fd& reading, os::Fd& writing) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FailErrno("cannot make a pipe for the command");
  reading = os::Fd(ends[0]);
  writing = os::Fd(ends[1]);
  return {};
}

}  // namespace

Result<CommandStreams> CommandStreams::Make() {
  CommandStreams streams;
  // Only the controlling terminal answers this.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) streams.replaced_.at(fd) = tcgetpgrp(fd) >= 0;
  if (Status made = MakePipe(streams.output_, streams.their_output_); !made) return made.error();
  fcntl(streams.output_.get(), F_SETFL, O_NONBLOCK);
  // Room for what comes while we count a window.
  fcntl(streams.output_.get(), F_SETPIPE_SZ, static_cast<int>(kMostHeld));
  if (!streams.replaced_[STDIN_FILENO]) return streams;
  // Not /dev/null: many a server ends when its input does.
  if (Status made = MakePipe(streams.their_input_, streams.input_); !made) return made.error();
  fcntl(streams.input_.get(), F_SETFL, O_NONBLOCK);
  return streams;
}

void CommandStreams::Adopt() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (replaced_.at(fd)) dup2((fd == STDIN_FILENO ? their_input_ : their_output_).get(), fd);
  }
  *this = {};
}

void CommandStreams::CloseTheirs() {
  their_input_ = {};
  their_output_ = {};
}

void CommandStreams::Collect() {
  std::array<char, 1 << 16> bytes;
  // A command that floods us cannot keep us from the keys.
  for (size_t taken = 0; output_ && taken < kMostHeld;) {
    const ssize_t count = read(output_.get(), bytes.data(), bytes.size());
    if (count == 0) output_ = {};
    if (count <= 0) break;
    held_.append(bytes.data(), count);
    taken += count;
  }
  // Twice as much may gather, so that cutting is rare.
  if (held_.size() <= 2 * kMostHeld + bytes.size()) return;
  const size_t least = held_.size() - kMostHeld;
  const size_t line_end = std::string_view{held_}.substr(least, bytes.size()).find('\n');
  const size_t cut = least + (line_end == std::string_view::npos ? 0 : line_end + 1);
  held_.erase(0, cut);
  forgotten_bytes_ += cut;
}

void CommandStreams::Type(std::optional<std::string_view> typed) {
  if (!typed) input_ = {};
  if (!input_ || (typed_ += *typed).empty()) return;
  const ssize_t count = write(input_.get(), typed_.data(), typed_.size());
  if (count > 0) typed_.erase(0, count);
  if (count < 0 && errno != EAGAIN) input_ = {};
}

}  // namespace hotwick::cli::top
