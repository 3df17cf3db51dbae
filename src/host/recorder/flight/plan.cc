#include "host/recorder/flight/plan.h"

#include <algorithm>

#include "wire/flight.h"

namespace hotwick::recorder {

uint64_t KeepPlan::AgentFeatures() const {
  const bool needs_limit = std::ranges::any_of(rules, [](const SaveRule& rule) {
    return rule.kind == SaveRule::Kind::kHeap && rule.is_share;
  });
  return wire::kHearDumpRequests | wire::kRenewNames | (needs_limit ? wire::kTellHeapLimit : 0);
}

std::string SaveCounts::DescribeMissed() const {
  std::string text;
  const auto add = [&](uint64_t count, std::string_view what) {
    if (count != 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, what);
  };
  add(cooled, "suppressed by the cool-down");
  add(capped, "suppressed by --max-saves or --max-saved");
  add(failed, "failed");
  return text;
}

}  // namespace hotwick::recorder
