#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host/os/result.h"
#include "host/recorder/output_file.h"
#include "host/recorder/session.h"
#include "host/recorder/settings.h"

namespace hotwick::recorder {

class FlightRecorder;

// Writes one recording, from every agent that connects and is let in.
class Recorder final : private Session::Owner {
 public:
  struct Source {
    int listener;
    bool attached;
    std::function<bool(const ucred&)> admits;
  };

  // There is an output unless the settings have a rotation.
  Recorder(Settings settings, std::optional<OutputFile> output, Source source);
  ~Recorder();

  // Begins a session with the agent on `socket`, which does not block, if that is let in.
  void Admit(os::Fd socket);
  // Waits for work, or until one of `wake_fds` is readable, and does it. The error is the output's.
  Status Step(std::span<const int> wake_fds);
  // Ends every session, and completes the file if any process was sampled. `interrupted` reads
  // what is on `signal_fd`, and says whether the walks of heaps should be given up.
  Status Finish(int signal_fd, const std::function<bool()>& interrupted);

  bool started() const { return writer_.has_value(); }
  // The duration is over, the probe has no more to tell, or the follower has seen enough.
  bool is_due_to_end() const;
  bool has_refused() const { return has_refused_; }
  // With those whose process is still dying.
  size_t open_sessions() const { return sessions_.size() + deaths_.pending(); }
  Deaths& deaths() override { return deaths_; }
  // Why processes could not be recorded, since the last call.
  std::vector<Error> TakeRefusals() { return std::exchange(refusals_, {}); }

 private:
  recording::Writer& writer() override;
  symbols::Symbolizer& symbolizer() override;
  const Settings& settings() const override { return settings_; }

  void Serve(std::span<const int> wake_fds);
  void StartClock(uint64_t delay_ns);
  Status Rotate();
  void PlanCut();
  void RemoveEndedSessions();
  void ForgetUnused();
  void GiveUpWalks();
  uint64_t NextDueNs() const;
  Status CheckRoomFor(uint32_t pid) const;

  Settings settings_;
  std::optional<OutputFile> output_;
  Source source_;
  std::optional<recording::Writer> writer_;
  std::unique_ptr<FlightRecorder> flight_;  // Null unless only the recent past is kept.
  symbols::Symbolizer symbolizer_;
  Deaths deaths_;
  std::list<Session> sessions_;
  std::vector<Error> refusals_;
  // Unix. The recording's time stands still once nothing is sampled, and only walks or deaths go
  // on.
  std::optional<uint64_t> stopped_ns_;
  bool has_refused_ = false;
  bool armed_ = false;
  uint64_t flush_period_ns_;
  uint64_t file_start_ns_ = 0;  // Unix.
  // Monotonic.
  uint64_t next_cut_ns_ = UINT64_MAX;
  uint64_t next_flush_ns_ = UINT64_MAX;
  uint64_t end_ns_ = UINT64_MAX;
};

}  // namespace hotwick::recorder
