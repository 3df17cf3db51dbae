#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/recorder/flight/plan.h"
#include "host/recording/event_model.h"

namespace hotwick::recorder {

// Holds one process's events against the rules.
class RuleWatch {
 public:
  struct Met {
    const SaveRule* rule;
    std::string how;  // A clause.
  };
  // The bytes that are 100% for kHeap or kRss; 0 if that is not known.
  using LimitOf = std::function<uint64_t(SaveRule::Kind)>;

  // `rules` outlive it.
  RuleWatch(std::span<const SaveRule> rules, LimitOf limit_of)
      : rules_(rules), limit_of_(std::move(limit_of)), above_since_ns_(rules.size()) {}

  // Each gives the first rule that is met. `now_ns` is monotonic.
  std::optional<Met> OnEvent(const recording::TimedEvent& event, const recording::EventTexts& texts,
                             uint64_t now_ns);
  std::optional<Met> OnCpu(uint64_t total_ns, uint64_t now_ns);

 private:
  struct CpuReading {
    uint64_t total_ns;
    uint64_t time_ns;
  };

  // `value` has held from `from_ns` on.
  std::optional<Met> OnLevel(SaveRule::Kind kind, uint64_t value, uint64_t from_ns,
                             uint64_t now_ns);
  uint64_t Limit(SaveRule::Kind kind, uint64_t now_ns);

  std::span<const SaveRule> rules_;
  LimitOf limit_of_;
  std::vector<std::optional<uint64_t>> above_since_ns_;  // By rule.
  std::optional<CpuReading> cpu_;
  // A container may be resized.
  uint64_t heap_limit_ = 0;
  uint64_t rss_limit_ = 0;
  uint64_t limits_due_ns_ = 0;
};

// `*` and `?` are wild, and the package, the outer types and type arguments may be left out.
bool NameMatches(std::string_view glob, std::string_view name);

}  // namespace hotwick::recorder
