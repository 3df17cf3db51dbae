#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "host/daemon/config.h"
#include "host/daemon/finder.h"
#include "host/recorder/rotation.h"
#include "host/store/archive.h"

namespace hotwick::daemon {

// One attach to one process, and its segments. It has a thread of its own, so a process that is
// slow to answer holds up no other.
class Run final : private recorder::Rotation {
 public:
  // What all runs share.
  struct Host {
    const Config& config;
    store::Archive& archive;
    symbols::Symbolizer& symbolizer;
    int stop_fd;
    Tell tell;
    std::function<void(const Status&)> on_written;  // After a segment was sealed, or failed.
  };

  Run(Match match, const Host& host);
  // Waits for its end.
  ~Run() { thread_.join(); }

  const Match& match() const { return match_; }
  bool recording() const { return began_ns_.load() != 0 && !ended(); }
  bool ended() const { return ended_.load(); }
  // These two once it has ended.
  const std::string& problem() const { return problem_; }
  uint64_t recorded_ns() const { return recorded_ns_; }

 private:
  uint64_t period_ns() const override { return host_.config.segment.count(); }
  const recording::LabelSet& labels() const override { return match_.labels; }
  symbols::Symbolizer& symbolizer() override { return host_.symbolizer; }
  std::string name() const override { return "in " + host_.archive.root(); }
  os::Fd Open(uint64_t start_ns) override;
  void Close(uint64_t end_ns) override;

  Status Record();
  void Work();

  const Match match_;
  const Host& host_;
  const std::string service_;
  store::SegmentId next_;
  std::optional<store::SegmentId> open_;
  Status opened_;
  std::string problem_;
  uint64_t recorded_ns_ = 0;
  std::atomic<uint64_t> began_ns_ = 0;  // Monotonic.
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

}  // namespace hotwick::daemon
