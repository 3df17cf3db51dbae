#pragma once

// Recordings that run in the background. Each has a ticket: a file in the user's own folder, named
// after the target, which its recorder keeps locked for as long as it lives.

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/os/result.h"

namespace hotwick::recorder {

struct Ticket {
  enum class State : uint8_t { kRecording, kFinished, kFailed };

  pid_t target = 0;
  uint64_t start_ns = 0;  // Unix.
  std::string recording_path;
  std::string page_path;  // May be empty.
  State state = State::kRecording;
  std::string failure;
  // Of a flight recorder, as last posted: a line of text, and a JSON object. Otherwise empty.
  std::string flight_text;
  std::string flight_json;
};

// The same in every shell of one user, which $XDG_RUNTIME_DIR and $TMPDIR are not.
std::string PrivateFolderOf(uid_t user);
// Ours. It is made if need be.
Result<std::string> PrivateFolder();

// Of a recording that no user has started. It runs without a ticket if it must, and nobody comes
// for the ticket of one that has ended well by itself, so that is removed.
struct Unattended {
  std::vector<int> kept_fds;
  bool stopped = false;  // For the job to set.
};

// Runs `job` in a detached process, and returns once it has called its argument or failed.
using BackgroundJob = std::function<Status(const std::function<void()>& on_sampling)>;
Status StartInBackground(const Ticket& ticket, const BackgroundJob& job,
                         const Unattended* unattended = nullptr);

// For the job of a flight recorder. If that fails, the ticket keeps what it had.
void PostFlight(pid_t target, const std::string& text, const std::string& json);

// Also those that have ended by themselves, and have not been stopped since.
Result<std::vector<Ticket>> ListBackground();

// Ends the recording if it still runs, waits for its files, and removes its ticket.
Result<Ticket> StopBackground(pid_t target);

}  // namespace hotwick::recorder
