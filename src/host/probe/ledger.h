#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "host/probe/model.h"
#include "wire/ring.h"

namespace hotwick::probe {

// Keeps what one process's agent says of a probe. The agent is not trusted: what is out of turn,
// past a cap or of the wrong shape is counted as malformed.
class Ledger {
 public:
  Ledger(const wire::ProbePlan& plan, uint32_t pid) : plan_(plan), progress_{.pid = pid} {}

  // False for a record that is not a probe's, or is a hit.
  bool Add(const wire::RecordView& record);
  // All of the hit but its thread and its stack. It lasts until the next Add.
  std::optional<Hit> ReadHit(const wire::HitRecord& record, std::string_view values);

  const Progress& progress() const { return progress_; }

 private:
  bool AddSite(const wire::SiteRecord& record, std::string_view tail);
  bool AddNotice(const wire::NoticeRecord& record, std::string_view tail);
  bool AddTally(const wire::TallyRecord& record, std::string_view tail);
  bool AddSteps(const wire::StepsRecord& record, std::string_view tail);
  bool AddNearName(uint32_t pattern, std::string_view name);
  bool HasShapeOf(wire::HitKind kind, const std::vector<Value>& values) const;

  const wire::ProbePlan& plan_;
  Progress progress_;
  // Near names are sent twice, and the second list replaces the first.
  std::set<uint32_t> renewed_;
  // The lines of the call whose hit comes next.
  wire::StepsRecord followed_{};
  std::vector<wire::LineStep> steps_;
};

}  // namespace hotwick::probe
