#pragma once

#include <cstdint>
#include <map>

#include "cli/probe/outcome.h"
#include "host/recorder/profiles/probe_profile.h"

namespace hotwick::cli {

// Listens to the probe behind a flight recorder's rules about calls. The hits reach the rules
// through the recording, so it only says when a rule cannot work.
class CallWatch final : public recorder::ProbeListener {
 public:
  explicit CallWatch(const wire::ProbePlan& plan) : plan_(plan), outcome_(plan_) {}

  void OnHit(const probe::Hit& /*hit*/) override {}
  void OnProgress(const probe::Progress& progress) override;
  void OnEnd(const probe::Progress& progress, bool whole) override;
  bool armed() const override { return armed_; }
  bool wants_end() const override { return hopeless_; }

  // At the end. It fails only if the recording was given up.
  Status Judge() const;

 private:
  struct Told {
    size_t refusals = 0;
    bool cost = false;
  };

  wire::ProbePlan plan_;
  ProbeOutcome outcome_;
  std::map<uint32_t, Told> told_;  // By pid.
  bool armed_ = false;
  bool hopeless_ = false;
};

}  // namespace hotwick::cli
