#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "cli/probe/hit_text.h"
#include "cli/probe/outbox.h"
#include "cli/probe/outcome.h"
#include "cli/probe/style.h"
#include "host/recorder/profiles/probe_profile.h"

namespace hotwick::cli {

// Shows a probe's findings as they come: hits and counts on stdout, and all else on stderr.
class ProbeConsole final : public recorder::ProbeListener {
 public:
  ProbeConsole(const probe::Request& request, const ProbeStyle& style);

  void OnHit(const probe::Hit& hit) override;
  void OnProgress(const probe::Progress& progress) override;
  void OnEnd(const probe::Progress& progress, bool whole) override;
  bool armed() const override { return armed_; }
  bool wants_end() const override { return wants_end_ || out_.closed(); }

  // Once the probe is out of every process.
  Status Conclude();

 private:
  // How much of a process's progress has been told.
  struct Told {
    size_t refusals = 0;
    size_t notes = 0;
    bool armed = false;
    bool patience = false;
    uint64_t counts_ns = base::MonotonicNs();
  };

  void Say(std::string_view message);
  void TellNews(const probe::Progress& progress, Told& told);
  void Announce(const probe::Progress& progress);
  void PrintCounts(std::string_view type, const probe::Progress& progress);
  void DrawLive(const probe::Progress& progress);
  void EraseLive();

  const probe::Request& request_;
  ProbeStyle style_;
  bool live_;  // The counts so far stand at the foot of a terminal.
  size_t live_lines_ = 0;
  Outbox out_{STDOUT_FILENO};
  HitText text_;
  ProbeOutcome outcome_;
  std::vector<uint32_t> last_frames_;
  std::string last_stack_;         // As JSON.
  std::map<uint32_t, Told> told_;  // By pid.
  std::set<std::string> notes_;
  uint64_t hits_ = 0;
  uint64_t unprinted_ = 0;
  std::multiset<std::string> reasons_;  // Of the refusals that were told.
  uint64_t untold_refusals_ = 0;
  bool armed_ = false;
  bool wants_end_ = false;
};

}  // namespace hotwick::cli
